// IR to SPIR-V: a Vulkan shader or an OpenCL kernel, by the module's language.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/spirv/reader.h"
#include "compiler/spirv/style.h"

namespace lockstep::spirv {

struct Written {
  std::vector<uint32_t> words;
  EntryPoint entry;                   // Reading `words` with it gives a module of the same meaning.
  std::vector<std::string> features;  // What a device needs, by AmberScript's DEVICE_FEATURE names.
  std::vector<std::string> extensions;
};

// Where SPIR-V has several ways to say a thing, `style` chooses. IR that SPIR-V cannot express is `unsupported`, by
// name.
Result<Written> write(const ir::Module& module, Style style = {});

}  // namespace lockstep::spirv
