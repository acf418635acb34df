// One plain run of a test.
#include <fmt/format.h>

#include "compiler/eu/backend.h"
#include "compiler/passes/pipeline.h"
#include "interpreter/eu/simulator.h"
#include "interpreter/ir/interpreter.h"
#include "oracle/check.h"
#include "oracle/reference/compare.h"
#include "oracle/reference/tracked_run.h"

namespace lockstep {
namespace {

eu::Kernel compile_to_binary(ir::Module module, const CompileOptions& options, const Plants& plants) {
  class Strict final : public eu::Observer {
    void invalid(std::string_view pass, std::string_view why) override {
      throw InternalError(fmt::format("{}: {}", pass, why));
    }
  } back_end;
  passes::Observer nobody;
  passes::run_pipeline(module, options, plants, nobody);
  return eu::compile(module, options, plants, back_end)->kernel;
}

Verdict verdict_on(const Test& test, const ScriptRun& run, std::string_view stage) {
  Verdict verdict{.stages = 1};
  if (run.warning) verdict.warnings.push_back(*run.warning);
  if (run.outcome.status == Status::crashed || run.outcome.status == Status::invalid) {
    verdict.judgement = Judgement::finding;
    verdict.kind = run.outcome.status == Status::crashed ? FindingKind::crash : FindingKind::invalid;
    verdict.blame = stage;
    verdict.message = run.outcome.message;
  } else if (run.outcome.status != Status::ok) {
    verdict.judgement = run.outcome.status == Status::unsupported ? Judgement::unsupported : Judgement::inconclusive;
    verdict.message = run.outcome.message;
  } else if (run.failed) {
    describe_failed_expectation(test, *run.failed, stage, verdict);
  }
  return verdict;
}

}  // namespace

Execution execute(const Test& test, Executor executor, const Plants& plants, Trace* trace) {
  const ReferenceModules modules(test);
  const Result<std::vector<eu::Kernel>> kernels = guarded([&] {
    std::vector<eu::Kernel> compiled;
    for (const ir::Module* module : modules.all()) {
      const bool is_interpreted = executor == Executor::ir || module->stage == ir::ShaderStage::vertex;
      compiled.push_back(is_interpreted ? eu::Kernel() : compile_to_binary(*module, test.settings.compile, plants));
    }
    return compiled;
  });
  if (!kernels) {
    const bool is_unsupported = kernels.error().kind == ErrorKind::unsupported;
    return {
        {.judgement = is_unsupported ? Judgement::unsupported : Judgement::error, .message = kernels.error().message}};
  }
  const RunOptions options{.garbage_seed = test.settings.garbage_seed, .trace = trace};
  const auto dispatch = [&](const Dispatch& command, Memory& memory) {
    if (executor == Executor::eu) return simulator::run((*kernels)[command.program], command.launch, memory, options);
    return interpreter::run(*modules.all()[command.program], command.launch, memory, options);
  };
  std::vector<Watch> watches = trace ? std::vector<Watch>() : closest_affordable_watches(test);
  ScriptRun run = run_script(test, whole_script(test), race_policy(test),
                             {.dispatch = dispatch, .module_of = std::cref(modules)}, watches);
  return {verdict_on(test, run, executor == Executor::eu ? "eu" : "ir"), std::move(run.buffers)};
}

Execution execute(const Test& test, const Target& device, Trace* trace) {
  class Runner final : public StageSink {
   public:
    Runner(const Launch& launch, Memory& memory, const RunOptions& options)
        : launch_(launch), memory_(memory), options_(options) {}
    bool stage(std::string_view /*name*/, const Stage& stage) override {
      outcome = stage.run(launch_, memory_, options_);
      return false;
    }
    void failed(std::string_view /*name*/, FindingKind kind, std::string_view why) override {
      outcome = {kind == FindingKind::invalid ? Status::invalid : Status::crashed, std::string(why)};
      failure = kind;
    }
    Outcome outcome;
    std::optional<FindingKind> failure;  // Of the compiler.

   private:
    const Launch& launch_;
    Memory& memory_;
    const RunOptions& options_;
  };
  const Settings settings = device.settle(test);
  const RunOptions options{.garbage_seed = settings.garbage_seed, .trace = trace};
  std::optional<FindingKind> failure;
  const auto dispatch = [&](const Dispatch& command, Memory& memory) {
    Runner runner(command.launch, memory, options);
    const Result<Done> compiled = device.compile(test.programs[command.program], settings, runner);
    if (compiled) failure = runner.failure;
    return compiled ? runner.outcome : Outcome{Status::unsupported, compiled.error().message};
  };
  ScriptRun run = run_script(test, whole_script(test), RacePolicy::ignore, {dispatch});
  Verdict verdict = verdict_on(test, run, "driver");
  verdict.kind = failure.value_or(verdict.kind);
  return {std::move(verdict), std::move(run.buffers)};
}

}  // namespace lockstep
