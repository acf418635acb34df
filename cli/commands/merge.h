#pragma once

#include "cli/commands/all.h"

namespace lockstep::cli {

struct MergeArguments {
  std::vector<std::string> files;
  std::string out;
  bool json = false;
};

ExitStatus merge_command(const MergeArguments& arguments);

}  // namespace lockstep::cli
