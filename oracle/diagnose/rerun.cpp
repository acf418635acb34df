#include "oracle/diagnose/rerun.h"

#include <array>

#include "interpreter/ir/interpreter.h"

namespace lockstep {
namespace {

using ModuleRunner = std::function<Outcome(const ir::Module&, const Launch&, Memory&, RunOptions)>;

constexpr uint64_t longest_run = 1'000'000;  // In steps.

ScriptRun rerun_with(const Failure& failure, const Dispatcher& failed, const ModuleRunner& other) {
  const ReferenceModules modules(failure.test);
  const RunOptions options{mix(failure.test.settings.garbage_seed, failure.stage), longest_run};
  return run_script(failure.test, *failure.run.script, RacePolicy::ignore,
                    {.dispatch =
                         [&](const Dispatch& dispatch, Memory& memory) {
                           return dispatch.program == failure.program
                                      ? failed(dispatch.launch, memory, options)
                                      : other(*modules.all()[dispatch.program], dispatch.launch, memory, options);
                         },
                     .module_of = std::cref(modules),
                     .under_test = failure.program});
}

}  // namespace

ScriptRun rerun(const Failure& failure, const Dispatcher& failed) {
  return rerun_with(failure, failed, interpreter::run);
}

ScriptRun rerun_observed(const Failure& failure, const ir::Module& module, interpreter::Observer& observer,
                         const std::function<void(bool is_failed_program)>& starting) {
  const auto run = [&](const ir::Module& code, const Launch& launch, Memory& memory, RunOptions options) {
    starting(&code == &module);
    return interpreter::run_observed(code, launch, memory, options, std::array<interpreter::Observer*, 1>{&observer});
  };
  return rerun_with(
      failure,
      [&](const Launch& launch, Memory& memory, RunOptions options) { return run(module, launch, memory, options); },
      run);
}

}  // namespace lockstep
