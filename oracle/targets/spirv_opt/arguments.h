// What follows "spirv-opt:", sorted by what each flag is for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

struct SpirvOptArguments {
  std::vector<std::string> pipeline;  // Passes, and flags such as -O that stand for several.
  std::vector<std::string> extra;     // Those marked with +, for random pipelines.
  std::vector<std::string> options;   // For each run of the optimizer, whatever its passes.
  std::vector<std::string> for_validator;
  bool legalizes = false;
};

// Rejects what makes no sense. The file of an -Oconfig= is read only if `reads_files`, and is otherwise left out.
SpirvOptArguments parse_spirv_opt_arguments(std::string_view text, bool reads_files);

}  // namespace lockstep
