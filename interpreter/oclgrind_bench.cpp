// The interpreter and the simulator beside Oclgrind, on one thread each. All three run optimized code.
#include <fmt/format.h>

#include "compiler/eu/backend.h"
#include "compiler/passes/pipeline.h"
#include "interpreter/eu/simulator.h"
#include "interpreter/ir/interpreter.h"
#include "oracle/formats/formats.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/process.h"
#include "support/table_bench.h"

namespace lockstep::bench {
namespace {

constexpr uint32_t items = 1024, group = 256, rounds = 400;

// Each changes `x` once a round.
constexpr std::array bodies{
    "x ^= x << 13; x ^= x >> 17; x ^= x << 5; x = x * 0x9E3779B1u + i; x = (x >> 7 | x << 21) + (x & 0xFF00FFu);",
    "float t = as_float(x >> 9 | 0x3F800000u) - 1.5f, p = ((0.3f * t - 0.7f) * t + 0.2f) * t + 0.9f;"
    "float q = (t * t - p) * (t + p); x = as_uint(q < 0 ? p - q : p * q) << 9 ^ i;",
};

std::string source_of(std::string_view body) {
  return fmt::format(
      "kernel void work(global uint* data, uint rounds) {{\n  uint x = data[get_global_id(0)] + get_global_id(0);\n"
      "  for (uint i = 0; i < rounds; ++i) {{ {} }}\n  data[get_global_id(0)] = x;\n}}\n",
      body);
}

// Less a run of no rounds, which takes out its start and its compiler.
double oclgrind_seconds(const std::string& source) {
  const TemporaryFolder folder;
  write_file(folder.file("work.cl"), source).or_throw();
  const auto seconds_for = [&](uint32_t count) {
    write_file(folder.file("work.sim"), fmt::format("{}\nwork\n{} 1 1\n{} 1 1\n<size={} fill=1>\n<size=4> {}\n",
                                                    folder.file("work.cl"), items, group, 4 * items, count))
        .or_throw();
    const double start = children_cpu_seconds();
    const ProcessResult result =
        run_process({"oclgrind-kernel", "--num-threads", "1", folder.file("work.sim")}, never).or_throw();
    if (!result.succeeded() || !result.err.empty()) unsupported("oclgrind-kernel: " + result.err);
    return children_cpu_seconds() - start;
  };
  return seconds_for(rounds) - seconds_for(0);
}

template <class Code, class Run>
double seconds_of(const Code& code, const Test& test, Run run, std::vector<Bytes>& results, uint64_t& steps) {
  constexpr unsigned repeats = 20;
  const double start = own_cpu_seconds();
  for (unsigned i = 0; i < repeats; ++i) {
    std::vector<Bytes> buffers;
    for (const Buffer& buffer : test.buffers) buffers.push_back(buffer.bytes);
    Memory memory(std::move(buffers));
    const Outcome outcome = run(code, std::get<Dispatch>(test.commands.at(0)).launch, memory, {});
    if (outcome.status != Status::ok) unsupported(outcome.message);
    results = memory.take_buffers();
    steps = outcome.steps;
  }
  return (own_cpu_seconds() - start) / repeats;
}

std::vector<Row> beside_oclgrind() {
  double operations = 0, interpreted = 0, simulated = 0, peer = 0;
  for (const std::string_view body : bodies) {
    const std::string header = fmt::format(
        "/*!\n[config]\nkernel_name: work\n[test]\nglobal_size: {0} 0 0\nlocal_size: {1} 0 0\n"
        "arg_in: 0 buffer uint[{0}] repeat 1\narg_in: 1 uint {2}\n!*/\n",
        items, group, rounds);
    const Test test = parse_test(header + source_of(body), "work.cl").or_throw();
    ir::Module module = test.programs.at(0).module;
    passes::Observer pass_observer;
    eu::Observer observer;
    passes::run_pipeline(module, {}, {}, pass_observer);
    const eu::Kernel kernel = eu::compile(module, {}, {}, observer)->kernel;
    const auto simulate = [](const eu::Kernel& code, const Launch& launch, Memory& memory, const RunOptions& options) {
      return simulator::run(code, launch, memory, options);
    };
    std::vector<Bytes> expected, actual;
    uint64_t steps = 0;
    simulated += seconds_of(kernel, test, simulate, actual, steps);
    interpreted += seconds_of(module, test, interpreter::run, expected, steps);
    LOCKSTEP_CHECK(actual == expected);
    operations += static_cast<double>(steps) * group;
    peer += oclgrind_seconds(source_of(body));
  }
  const auto rate = [&](double seconds) { return fmt::format("{:.0f}", operations / seconds / 1e6); };
  const std::string tests = fmt::format("An integer and a float loop; {} invocations, {} rounds", items, rounds);
  return {{"Million operations a second, interpreter against Oclgrind", rate(interpreted), rate(peer),
           peer / interpreted, tests},
          {"Likewise, simulator", rate(simulated), rate(peer), peer / simulated, "The same"}};
}

[[maybe_unused]] const bool registered = compare("oclgrind", beside_oclgrind);

}  // namespace
}  // namespace lockstep::bench
