// The library runs its whole search in one call, and may abort. So it runs in a worker, which leaves its best module in
// a file for the parent to pick up, and has a worker of its own for the trials.
#include "fuzz/reduce/fallback.h"

#include "compiler/spirv/shrink.h"
#include "support/files.h"

namespace lockstep::reduce {
namespace {

struct Progress {
  std::vector<uint32_t> words;
  uint64_t trials = 0;
};
auto fields(Progress& progress) { return std::tie(progress.words, progress.trials); }

bool replace_spirv(Program& program, std::vector<uint32_t> words) {
  spirv::Binary binary{std::move(words), program.spirv.path};
  Result<ir::Module> module = spirv::read(binary, program.entry);
  if (!module) return false;
  program.module = *std::move(module);
  program.spirv = std::move(binary);
  return true;
}

void search(const Test& test, size_t program, const Goal& goal, const std::string& path) {
  Worker judge([&](std::string_view request, Activity& activity) {
    activity.enter(HarnessStage::reducer);
    Test candidate = test;
    return wire::pack(replace_spirv(candidate.programs[program], wire::unpack<std::vector<uint32_t>>(request)) &&
                      goal.is_met(candidate, activity));
  });
  Progress progress{test.programs[program].spirv.words};
  spirv::shrink(test.programs[program].spirv.words, [&](const std::vector<uint32_t>& words) {
    const bool is_met = goal.is_met(judge.call(wire::pack(words), goal.timeout(), {.after_interrupt = never}).value());
    ++progress.trials;
    if (is_met && words.size() <= progress.words.size()) progress.words = words;
    write_file(path, wire::pack(progress)).or_throw();
    return is_met;
  });
}

}  // namespace

void reduce_with_spirv_tools(Reduction& reduction, const Goal& goal, Deadline deadline,
                             const std::function<void()>& on_progress) {
  const TemporaryFolder scratch;
  for (size_t i = 0; i < reduction.test.programs.size(); ++i) {
    const std::string path = scratch.file(std::to_string(i));
    const uint64_t earlier_trials = reduction.trials;
    std::deque<Worker> workers;
    Worker& worker = workers.emplace_back([&](std::string_view, Activity& activity) {
      activity.enter("SPIRV-Tools' reducer");
      search(reduction.test, i, goal, path);
      return std::string();
    });
    worker.send("", never);
    while (worker.busy() && !deadline.passed()) {
      wait_for_any(workers);
      worker.take_reply();
      const Result<std::string> saved = read_file(path);
      if (!saved) continue;
      auto progress = wire::unpack<Progress>(*saved);
      Program& program = reduction.test.programs[i];
      reduction.trials = earlier_trials + progress.trials;
      if (progress.words != program.spirv.words && replace_spirv(program, std::move(progress.words))) {
        ++reduction.improvements;
      }
      on_progress();
    }
  }
}

}  // namespace lockstep::reduce
