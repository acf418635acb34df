// What the command line says about how to read the user's files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/spirv/tools.h"
#include "oracle/formats/known_inputs.h"

namespace lockstep {

inline constexpr const char* standard_input_name = "<stdin>";  // The path of a test that was read from "-".

// A test with inputs of its own takes only `flags`. A reproducer holds no GLSL or OpenCL C, and so takes nothing.
struct LoadOptions {
  spirv::BuildFlags flags;
  std::string environment;               // As AmberScript's TARGET_ENV; empty for the default.
  std::optional<ir::ShaderStage> stage;  // Of GLSL whose name does not tell, or to choose among entry points.
  std::string entry;                     // Empty: all entry points.
  KnownInputs inputs;
  std::vector<std::string> words;  // All of the above but the seed, for another command line.

  std::string standard_input;  // The contents of the file "-".
  std::string only_file;       // If the command is given just one. It must have a use for all of `inputs`.
};

}  // namespace lockstep
