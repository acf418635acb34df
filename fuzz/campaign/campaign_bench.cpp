// Whole campaigns, as the program runs them, beside the usual loop: spirv-opt -O, and a fresh lavapipe before and
// after.
#include <fmt/format.h>
#include <sys/resource.h>

#include <nlohmann/json.hpp>

#include "compiler/ir/query.h"
#include "compiler/spirv/tools.h"
#include "fuzz/campaign/campaign.h"
#include "oracle/reference/reference.h"
#include "oracle/targets/vulkan/vulkan.h"
#include "support/process.h"
#include "support/table_bench.h"

namespace lockstep::bench {
namespace {

constexpr uint64_t seed = 1, usual_tests = 30;
constexpr double patience = 5;  // A test that takes the usual loop longer is left out, in the peer's favour.

struct Run {
  double judged = 0, cpu_seconds = 0, seconds = 0, live_share = 0;
};

std::string program() {
  const char* chosen = std::getenv("LOCKSTEP");
  return chosen ? chosen : program_folder() + "/lockstep";
}

Run campaign(const std::string& target, uint64_t count, unsigned jobs) {
  const TemporaryFolder out;
  const double cpu = children_cpu_seconds(), start = now();
  const ProcessResult result =
      run_process({program(), "fuzz", "--target", target, "--seed", std::to_string(seed), "--count",
                   std::to_string(count), "--jobs", std::to_string(jobs), "--no-reduce", "--out", out.path(), "--json"},
                  never)
          .or_throw();
  if (result.exit_status > 1) unsupported(result.err.substr(0, result.err.find('\n')));
  const nlohmann::json summary = nlohmann::json::parse(result.out);
  const auto number = [&](const char* name) { return summary[name].get<double>(); };
  return {number("tests") - number("inconclusive") - number("unsupported"), children_cpu_seconds() - cpu, now() - start,
          number("live_share")};
}

bool run_on_fresh_lavapipe(const Test& test, const vulkan::DeviceInfo& device) {
  const vulkan::Driver driver({"lavapipe"}, patience);
  const auto route = [&](const Program&, const Settings&, vulkan::Job&) -> const vulkan::Driver& { return driver; };
  return execute(test, *make_device_target(device, "", route)).verdict.judgement == Judgement::pass;
}

// Only the peers' own processes are timed, so generating and comparing cost it nothing.
double usual_rate(const GeneratorPolicy& policy) {
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);  // A fuzzer never meets a shader twice.
  const vulkan::DeviceInfo device = *vulkan::Driver({"lavapipe"}, patience).device();
  double seconds = 0;
  for (uint64_t index = 0, done = 0; done < usual_tests; ++index) {
    if (index == 20 * usual_tests) unsupported("the usual loop takes too few of the tests");
    Test test = generate(seed, index, policy);
    std::vector<uint32_t>& words = test.programs[0].spirv.words;
    const double start = children_cpu_seconds();
    if (!run_on_fresh_lavapipe(test, device)) continue;
    const std::string_view bytes(reinterpret_cast<const char*>(words.data()), 4 * words.size());
    const ProcessResult optimized = run_process({"spirv-opt", "-O", "-", "-o", "-"}, patience, bytes).or_throw();
    const Result<spirv::Binary> binary = spirv::from_bytes(optimized.out, "");
    if (!optimized.succeeded() || !binary) continue;
    words = binary->words;
    if (!run_on_fresh_lavapipe(test, device)) continue;
    seconds += children_cpu_seconds() - start;
    ++done;
  }
  return usual_tests / seconds;
}

std::string describe(const GeneratorPolicy& policy, uint64_t count, double live_share) {
  std::vector<double> sizes;
  for (uint64_t index = 0; index < std::min<uint64_t>(count, 200); ++index) {
    const std::vector<uint32_t> words = generate(seed, index, policy).programs[0].spirv.words;
    if (!words.empty()) sizes.push_back(spirv::count_body_instructions(words));
  }
  return fmt::format("{} tests; median {} SPIR-V instructions, {:.0f}% live", count, median(sizes), 100 * live_share);
}

GeneratorPolicy policy_of(const std::string& name) { return policy_for({.target = make_target(name)->get()}); }

std::vector<Row> throughput(const std::string& target, uint64_t count) {
  const Run run = campaign(target, count, 1);
  const GeneratorPolicy policy = policy_of(target);
  // A driver's process is not waited for, so its CPU time shows only on the clock.
  const double ours = run.judged / std::max(run.cpu_seconds, run.seconds), peer = usual_rate(policy);
  return {{fmt::format("Tests per core-second, `{}`", target), fmt::format("{:.1f}", ours), fmt::format("{:.2f}", peer),
           ours / peer, describe(policy, count, run.live_share)}};
}

// The most that any process of `work` held, in MiB. A worker of its own keeps earlier benchmarks out of it.
double peak_memory(int whose, const std::function<void()>& work) {
  Worker worker([&](std::string_view, Activity&) {
    work();
    rusage usage{};
    getrusage(whose, &usage);
    return wire::pack(static_cast<uint64_t>(usage.ru_maxrss));
  });
  const Reply reply = worker.call("", never).value();
  if (!reply.answered()) unsupported(reply.text);
  return static_cast<double>(wire::unpack<uint64_t>(reply.text)) / 1024;
}

std::vector<Row> two_cores() {
  constexpr uint64_t count = 2000;
  const Run one = campaign("self", count, 1), two = campaign("self", count, 2);
  const double memory = peak_memory(RUSAGE_CHILDREN, [] { campaign("self", count / 2, 2); });
  return {
      {"Tests a second, 2 cores against 1", fmt::format("{:.0f}", two.judged / two.seconds),
       fmt::format("{:.0f}", one.judged / one.seconds), one.seconds / two.seconds,
       describe(policy_of("self"), count, one.live_share)},
      {"Peak MiB of a worker on `self`", fmt::format("{:.0f}", memory), "", 0, fmt::format("{} of them", count / 2)}};
}

struct Cost {
  double instructions = 0, seconds = 0, memory = 0, live_share = 0;
};

Cost cost_at(uint32_t scale, uint64_t count) {
  const std::unique_ptr<Target> self = make_target("self").or_throw();
  GeneratorPolicy policy = policy_for({.target = self.get()});
  policy.scale = scale;
  const auto check_all = [&] {
    for (uint64_t index = 0; index < count; ++index) {
      const Verdict verdict = check(generate(seed, index, policy), *self);
      if (verdict.judgement == Judgement::finding) unsupported(fmt::format("test {}: {}", index, verdict.message));
    }
  };
  const double start = children_cpu_seconds();
  Cost cost{.memory = peak_memory(RUSAGE_SELF, check_all)};
  cost.seconds = (children_cpu_seconds() - start) / static_cast<double>(count);
  for (uint64_t index = 0; index < count; ++index) {
    const Test test = generate(seed, index, policy);
    cost.instructions += ir::count_instructions(test.programs[0].module) / static_cast<double>(count);
    cost.live_share += run_reference(test, {.measure_live_share = true}).live_share / static_cast<double>(count);
  }
  return cost;
}

std::vector<Row> ten_times_the_size() {
  constexpr uint64_t count = 60;
  const Cost usual = cost_at(1, count), large = cost_at(10, count);
  const std::string tests =
      fmt::format("{} tests; mean {:.0f} and {:.0f} IR instructions, {:.0f}% and {:.0f}% live", count,
                  large.instructions, usual.instructions, 100 * large.live_share, 100 * usual.live_share);
  return {{"Milliseconds a test, ten times the size against the usual", fmt::format("{:.0f}", 1000 * large.seconds),
           fmt::format("{:.0f}", 1000 * usual.seconds), large.seconds / usual.seconds, tests},
          {"Peak MiB, likewise", fmt::format("{:.0f}", large.memory), fmt::format("{:.0f}", usual.memory),
           large.memory / usual.memory, "The same"}};
}

[[maybe_unused]] const bool registered = compare("large_shaders", ten_times_the_size) &&
                                         compare("two_cores", two_cores) &&
                                         compare("self", [] { return throughput("self", 1000); }) &&
                                         compare("spirv-opt", [] { return throughput("spirv-opt", 400); }) &&
                                         compare("anv", [] { return throughput("anv", 200); });

}  // namespace
}  // namespace lockstep::bench
