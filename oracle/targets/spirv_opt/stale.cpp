#include "oracle/targets/spirv_opt/stale.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/spirv/tools.h"
#include "oracle/check.h"

namespace lockstep {
namespace {

// The passes `first` and then `last`, in one process or in two.
class TwoRuns final : public VulkanSpirvTarget {
 public:
  TwoRuns(const Optimizer& optimizer, const Validator& validator, Optimizer::Flags first, std::string last, bool apart)
      : optimizer_(optimizer), validator_(validator), first_(std::move(first)), last_(std::move(last)), apart_(apart) {}

  std::string description() const override { return "spirv-opt"; }

  ToolOutput run(const Program& program) const {
    Optimizer::Flags all = first_;
    all.push_back(last_);
    if (!apart_) return optimizer_.run(program.spirv.words, all);
    const ToolOutput between = optimizer_.run(program.spirv.words, first_);
    return between.words.empty() ? between : optimizer_.run(between.words, {last_});
  }

  Judgement judge(const Test& test) const { return check(test, *this, {.investigate = false}).judgement; }

 private:
  void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const override {
    yield(run(program), "spirv-opt", program, settings, sink, validator_.for_input(program.spirv));
  }

  const Optimizer& optimizer_;
  const Validator& validator_;
  Optimizer::Flags first_;
  std::string last_;
  bool apart_;
};

// Whether `last` goes wrong after the first `count` passes, but only in their process.
bool is_misled(const Optimizer& optimizer, const Validator& validator, const Test& test, size_t count,
               const std::string& last) {
  Optimizer::Flags first = test.settings.tool_passes;
  first.resize(count);
  const TwoRuns together(optimizer, validator, first, last, false), apart(optimizer, validator, first, last, true);
  const auto differs = [&](const Program& program) { return together.run(program).words != apart.run(program).words; };
  return std::ranges::any_of(test.programs, differs) && apart.judge(test) == Judgement::pass &&
         together.judge(test) == Judgement::finding;
}

void list_culprit(const Optimizer& optimizer, const Test& test, size_t culprit, size_t victim, Explanation& into) {
  if (test.programs.size() != 1) return;
  const auto after = [&](size_t count) {
    Optimizer::Flags first = test.settings.tool_passes;
    first.resize(count);
    const std::vector<uint32_t> words = optimizer.run(test.programs[0].spirv.words, first).words;
    return words.empty() ? "" : spirv::disassemble(words);
  };
  into.before = after(culprit);
  into.after = after(culprit + 1);
  if (std::string last = after(victim + 1); !last.empty())
    into.attachments.push_back({"output.spvasm", std::move(last)});
}

}  // namespace

std::string stage_name(const std::string& flag) {
  const size_t start = std::min(flag.find_first_not_of('-'), flag.size());
  return flag.substr(start, flag.find('=') - start);
}

void blame_stale_analysis(const Optimizer& optimizer, const Validator& validator, const Test& test, Verdict& finding,
                          bool in_full) {
  if (finding.kind == FindingKind::hang || finding.kind == FindingKind::refusal) return;  // Each run takes a timeout.
  const Optimizer::Flags& flags = test.settings.tool_passes;
  for (size_t victim = 1; victim < flags.size(); ++victim) {
    const auto is_misled_after = [&](size_t count) {
      return is_misled(optimizer, validator, test, count, flags[victim]);
    };
    if (stage_name(flags[victim]) != finding.blame || !is_misled_after(victim)) continue;
    // The passes between the two only failed to drop the analysis, so the fault stays without them.
    size_t culprit = victim - 1;
    while (culprit > 0 && is_misled_after(culprit)) --culprit;
    finding.message += fmt::format("{}it leaves an analysis stale for {}, which is right in a process of its own",
                                   between_lines, finding.blame);
    finding.blame = stage_name(flags[culprit]);
    if (in_full) list_culprit(optimizer, test, culprit, victim, finding.explanation);
    return;
  }
}

}  // namespace lockstep
