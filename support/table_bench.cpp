#include "support/table_bench.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>

#include "support/clock.h"

namespace lockstep::bench {
namespace {

std::string table;
bool is_complete = true;

}  // namespace

bool compare(const char* name, std::function<std::vector<Row>()> measure) {
  const auto run = [name, measure = std::move(measure)](benchmark::State& state) {
    while (state.KeepRunning()) {
      try {
        for (const Row& row : measure()) {
          const std::string ratio = row.ratio == 0 ? "" : fmt::format("{:.{}f}", row.ratio, row.ratio < 20 ? 2 : 0);
          table += fmt::format("| {} | {} | {} | {} | {} |\n", row.measure, row.ours, row.peer, ratio, row.tests);
          state.counters[row.measure] = row.ratio;
        }
      } catch (const std::exception& error) {
        table += fmt::format("| {} | Not measured: {} | | | |\n", name, error.what());
        is_complete = false;
      }
    }
  };
  return benchmark::RegisterBenchmark(name, run)->Iterations(1)->Unit(benchmark::kSecond) != nullptr;
}

double own_cpu_seconds() { return seconds_on(CLOCK_PROCESS_CPUTIME_ID); }

double children_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values.at(values.size() / 2);
}

}  // namespace lockstep::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  fmt::print("\n| Measure | Ours | Peer | Ratio | On |\n|---|--:|--:|--:|---|\n{}", lockstep::bench::table);
  return lockstep::bench::is_complete ? 0 : 3;
}
