// The commands. Each has a file here, with a struct for its arguments, the options that fill that, and what it does.
#pragma once

#include <memory>

#include "cli/options/options.h"

namespace lockstep::cli {

Action prepare_bugs(Options& options);
Action prepare_capture(Options& options);  // Its action gives the program's own status.
Action prepare_check(Options& options);
Action prepare_compare(Options& options);
Action prepare_compile(Options& options);
Action prepare_doctor(Options& options);
Action prepare_exec(Options& options);  // Its action may give the program's own status.
Action prepare_file(Options& options);
Action prepare_fuzz(Options& options);
Action prepare_gate(Options& options);
Action prepare_gen(Options& options);
Action prepare_keep(Options& options);
Action prepare_merge(Options& options);
Action prepare_probe(Options& options);
Action prepare_recheck(Options& options);
Action prepare_reduce(Options& options);
Action prepare_report(Options& options);
Action prepare_run(Options& options);

// The arguments live as long as the action, since the options fill them in between.
template <class Arguments>
Action prepare(Options& options, void (*declare)(Options&, Arguments&), ExitStatus (*run)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  declare(options, *arguments);
  return [arguments, run] { return run(*arguments); };
}

}  // namespace lockstep::cli
