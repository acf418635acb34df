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

// Of several files each takes the values that it has a use for, so this rejects a name that none of them has.
void require_use_of_names(const LoadOptions& options, const std::vector<std::string>& files, double timeout);

}  // namespace lockstep::cli
