// The glslang that we link, run as its command would run: nothing is added, validated or mended.
#pragma once

#include <string>
#include <vector>

#include "compiler/ir/ir.h"
#include "support/result.h"

namespace lockstep::spirv {

struct ShaderText {
  std::string text;
  ir::ShaderStage stage = ir::ShaderStage::compute;
  unsigned minor = 3;  // Of the SPIR-V version to write.
  bool is_hlsl = false;
};

// If it refuses the shader, the error is its whole log.
Result<std::vector<uint32_t>> run_linked_glslang(const ShaderText& shader);
std::string name_of_linked_glslang();

}  // namespace lockstep::spirv
