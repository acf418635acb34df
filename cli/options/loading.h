// The options that say how the user's files are read.
#pragma once

#include <string>
#include <vector>

#include "cli/options/options.h"
#include "oracle/formats/load_options.h"

namespace lockstep::cli {

// -I, -D, --stage, --entry, --target-env, --cl-options and --spec.
void declare_compiling(Options& options, LoadOptions& to);
void declare_loading(Options& options, LoadOptions& to);  // Those, --push and --groups.
void declare_input_seed(Options& options, LoadOptions& to);

// Completes the options for these arguments. If one is "-", it reads standard input, which workers could not share.
LoadOptions for_paths(LoadOptions options, const std::vector<std::string>& paths);

}  // namespace lockstep::cli
