// Throughput on one core. Each iteration is one generated test, so items per second are tests per core-second.
#include <benchmark/benchmark.h>

#include <algorithm>

#include "compiler/spirv/optimizer.h"
#include "compiler/spirv/tools.h"
#include "fuzz/gen/generator.h"
#include "oracle/check.h"
#include "oracle/reference.h"
#include "support/wire.h"
#include "support/worker.h"

namespace lockstep {
namespace {

constexpr uint64_t seed = 1;
constexpr int64_t tests = 500;  // The same ones for both benchmarks, however fast each is.

// Those that have SPIR-V, since spirv-opt can take no others.
Test test_number(uint64_t index) {
  return generate(seed, index, {.allowed = Features::all().without(Feature::opencl).without(Feature::gotos)});
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

double invocations_of(const Test& test) {
  double invocations = 0;
  for (const Command& command : test.commands) {
    const auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch) continue;
    const auto& groups = dispatch->launch.groups;
    invocations += test.programs[dispatch->program].module.invocations() * groups[0] * groups[1] * groups[2];
  }
  return invocations;
}

void describe_tests(benchmark::State& state) {
  std::vector<double> instructions, invocations, live_shares;
  for (int64_t index = 0; index < tests; ++index) {
    const Test test = test_number(index);
    instructions.push_back(spirv::count_body_instructions(test.programs[0].spirv.words));
    invocations.push_back(invocations_of(test));
    live_shares.push_back(run_reference(test, {.measure_live_share = true}).live_share);
  }
  state.counters["median_spirv_instructions"] = median(instructions);
  state.counters["median_invocations"] = median(invocations);
  state.counters["median_live_share"] = median(live_shares);
}

// Generation, the reference run, and the whole compiler with every stage validated, run and compared.
void fully_checked_tests(benchmark::State& state) {
  const std::unique_ptr<Target> target = *make_target("self");
  std::vector<double> stages;
  int64_t passed = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const Verdict verdict = check(test_number(stages.size()), *target);
    stages.push_back(verdict.stages);
    passed += verdict.judgement == Judgement::pass;
  }
  state.SetItemsProcessed(passed);  // A test that ended early takes time and does not count.
  state.counters["not_passed"] = static_cast<double>(tests - passed);
  state.counters["median_stages"] = median(stages);
  describe_tests(state);
}

// The usual loop runs spirv-opt -O and then a driver before and after. This is its first step alone: it
// generates nothing, runs nothing and checks nothing, so it is an upper bound on that loop's rate.
void spirv_opt_step_alone(benchmark::State& state) {
  std::vector<std::vector<uint32_t>> modules;
  for (int64_t index = 0; index < tests; ++index) modules.push_back(test_number(index).programs[0].spirv.words);
  // Some tests crash spirv-opt, so it runs in a worker and is timed by the wall clock.
  Worker worker([&](std::string_view index, Activity&) {
    return wire::pack(static_cast<bool>(spirv::optimize(modules[wire::unpack<size_t>(index)], {"-O"})));
  });
  size_t next = 0;
  int64_t optimized = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const Reply reply = worker.call(wire::pack(next++), 1).value();
    optimized += reply.answered() && wire::unpack<bool>(reply.text);
  }
  state.SetItemsProcessed(optimized);
  state.counters["failed"] = static_cast<double>(tests - optimized);
  state.SetLabel("spirv-opt -O only; nothing is run or checked");
}

BENCHMARK(fully_checked_tests)->Iterations(tests)->Unit(benchmark::kMillisecond);
BENCHMARK(spirv_opt_step_alone)->UseRealTime()->Iterations(tests)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace lockstep
