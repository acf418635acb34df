// The parts of what Mesa prints under INTEL_DEBUG=cs and, in a debug build, NIR_DEBUG=print.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::intel {

// One run of a NIR pass that changed the shader.
struct NirChange {
  std::string pass, before, after;
};

struct MesaLog {
  std::string final_nir, assembly;  // Of each SIMD width that was compiled.
  std::string complaint;            // A failed assertion, or NIR's validator.
  std::vector<NirChange> changes;
};

MesaLog read_mesa_log(std::string_view text);

// The passes that changed something, each once, the likeliest culprit of a miscompile first.
std::vector<std::string> suspects(const MesaLog& log);

}  // namespace lockstep::intel
