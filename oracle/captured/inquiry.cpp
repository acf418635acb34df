#include "oracle/captured/inquiry.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/ir/query.h"
#include "oracle/captured/differences.h"
#include "oracle/captured/doubts.h"
#include "oracle/captured/excerpts.h"
#include "oracle/check.h"
#include "oracle/judge/thoroughness.h"
#include "oracle/reference/addresses.h"
#include "oracle/reference/memory_rules.h"

namespace lockstep {
namespace {

// In steps of single invocations. The first two take about a second each.
constexpr uint64_t tracked_budget = 10'000'000, plain_budget = 400'000'000, budget_before_blame = 100'000'000'000;
constexpr uint64_t overrun = 16;  // How much more a run may take, since its cost is only estimated.
constexpr RacePolicy usual_races = RacePolicy::allow_early_reads;

Verdict undecided_because(std::string why) { return {.judgement = Judgement::inconclusive, .message = std::move(why)}; }

Verdict fault_of_shader(std::string what) {
  Verdict verdict = make_finding(FindingKind::undefined, Promise::none, shader_stage, std::move(what));
  verdict.rule = "Vulkan gives this dispatch no meaning, so the driver may do anything";
  return verdict;
}

// Adds workgroups until there are `size`, which is fewer than all. The corners come first, where bounds go wrong, and
// then pairs of neighbours, which are the likeliest to race.
void fill_sample(WorkgroupIndices& sample, const Workgroup& counts, uint64_t size) {
  const uint64_t total = count_workgroups(counts), row = counts[0], plane = row * counts[1];
  const auto add = [&](uint64_t index) {
    if (sample.size() < size && index < total) sample.insert(index);
  };
  for (const uint64_t index : {uint64_t{0}, total - 1, uint64_t{1}, row, plane, row - 1, plane - row, total - plane})
    add(index);
  for (Random random(total); sample.size() < size;) {
    const uint64_t index = random.below(total);
    add(index);
    add(index + 1);
  }
}

class Inquiry {
 public:
  Inquiry(CapturedTest& captured, const InquiryOptions& options)
      : captured_(captured),
        options_(options),
        runner_(captured, options.on_progress),
        total_(count_workgroups(captured.recording.groups)) {}

  CapturedVerdict hold() {
    Verdict verdict = rule();
    if (verdict.blame != shader_stage) verdict.warnings = lapses_;
    verdict.warnings.insert(verdict.warnings.end(), warnings_.begin(), warnings_.end());
    verdict.thoroughness = thoroughness_;
    return {std::move(verdict), suspect_};
  }

 private:
  Verdict rule() {
    const CapturedRun pilot =
        runner_.plain(total_ > 1 ? WorkgroupIndices{0} : WorkgroupIndices{}, overrun * plain_budget, usual_races);
    if (auto stopped = verdict_if_stopped(pilot)) return *stopped;
    mean_cost_ = std::max<uint64_t>(pilot.cost, 1);
    if (total_ == 1) whole_ = pilot;
    if (auto stopped = run_whole(options_.sample >= total_ ? budget_before_blame : plain_budget)) return *stopped;

    const WorkgroupIndices sample = choose_sample();
    const CapturedRun plain =
        sample.empty() && whole_ ? *whole_ : runner_.plain(sample, limit_for(plain_budget), usual_races);
    if (auto stopped = verdict_if_stopped(plain)) return *stopped;
    const CapturedRun tracked = runner_.tracked(sample, limit_for(tracked_budget));
    if (auto fault = judge_undefined_values(tracked)) return *fault;
    if (std::optional<std::string> race = apply_memory_rules()) return fault_of_shader(*race);
    if (!captured_.recording.is_finished) {
      return undecided_because(
          fmt::format("the program or its device died before this dispatch had finished, and the shader shows no fault "
                      "in {}; `--target vulkan` runs it again",
                      extent_of(sample)));
    }
    return tracked.status() == Status::ok ? judge(tracked) : judge_by_one_result(plain, tracked.reference.outcome);
  }

  uint64_t limit_for(uint64_t budget) const { return options_.sample != 0 ? budget_before_blame : overrun * budget; }

  std::optional<Verdict> verdict_if_stopped(const CapturedRun& run) {
    const std::string& why = run.reference.outcome.message;
    has_stray_store_ |= run.has_stray_store;
    if (!run.reference.warnings.empty() && !std::exchange(has_harmless_race_, true))
      lapses_.push_back(run.reference.warnings[0]);
    // Vulkan first promised that such a write vanishes, and only later made that a matter of robustness.
    if (run.stray_texel_write && !std::exchange(has_stray_texel_write_, true))
      lapses_.push_back(run.stray_texel_write->message + "; that needs robustImageAccess");
    if (run.status() == Status::ok) return std::nullopt;
    if (run.status() == Status::unsupported) return Verdict{.judgement = Judgement::unsupported, .message = why};
    if (run.status() != Status::undefined) return undecided_because("the shader is " + why);
    if (!run.used_an_atomic) return fault_of_shader(why);
    const CapturedRun again = runner_.plain(run.workgroups, 2 * run.cost, RacePolicy::ignore);
    if (again.status() == Status::undefined) return fault_of_shader(again.reference.outcome.message);
    return undecided_because("the shader has a race unless its atomics order the accesses, which is not modelled: " +
                             why);
  }

  // Undefined arithmetic is a fault only if something comes of it. Shaders often divide by a size that they do not use.
  std::optional<Verdict> judge_undefined_values(const CapturedRun& by_vulkan) {
    // Vulkan also calls an infinity undefined, unless the shader asks to keep it. Nobody takes that for a fault.
    std::optional<CapturedRun> by_ieee;
    if (by_vulkan.status() == Status::undefined || !by_vulkan.undefined_words.empty() || by_vulkan.stray_texel_read)
      by_ieee = runner_.tracked(by_vulkan.workgroups, limit_for(tracked_budget), Rules::ieee);
    const CapturedRun& tracked = by_ieee ? *by_ieee : by_vulkan;
    const std::string& cause = tracked.undefined_arithmetic;
    if (tracked.status() == Status::undefined) {
      const std::string& what = tracked.reference.outcome.message;
      return fault_of_shader(cause.empty() ? what : fmt::format("{}; later, {}", cause, what));
    }
    if (auto fault = judge_stray_read(tracked)) return fault;
    if (!tracked.undefined_words.empty()) {
      const std::string what = undefined_at(*tracked.undefined_words.begin());
      if (!cause.empty()) return fault_of_shader(fmt::format("{}, and {}", cause, what));
      warnings_.push_back(what + ", such as one from storage that was never written");
    } else if (!cause.empty()) {
      lapses_.push_back(cause + "; no result was seen to depend on it");
    }
    return std::nullopt;
  }

  // Likewise, the edge of a filter often reads a texel that it then does not use.
  std::optional<Verdict> judge_stray_read(const CapturedRun& lenient) {
    if (!lenient.stray_texel_read) return std::nullopt;
    const std::string& cause = lenient.stray_texel_read->message;
    const CapturedRun strict =
        runner_.tracked(lenient.workgroups, limit_for(tracked_budget), Rules::ieee, graphics::Doubt::undefined);
    if (strict.status() == Status::undefined)
      return fault_of_shader(fmt::format("{}; later, {}", cause, strict.reference.outcome.message));
    for (const WordPlace& word : strict.undefined_words) {
      if (!lenient.undefined_words.contains(word))
        return fault_of_shader(fmt::format("{}, and {}", cause, undefined_at(word)));
    }
    lapses_.push_back(cause + "; no result was seen to depend on it");
    return std::nullopt;
  }

  std::string undefined_at(WordPlace word) const {
    return fmt::format("an undefined value is written to byte {} of buffer {}", word.offset,
                       captured_.test.buffers[word.buffer].name);
  }

  // Leaves `whole_` empty if that costs too much.
  std::optional<Verdict> run_whole(uint64_t budget) {
    if (whole_ || mean_cost_ > budget / total_) return std::nullopt;
    CapturedRun run = runner_.plain({}, 4 * budget, usual_races);
    if (run.status() == Status::out_of_steps) {
      mean_cost_ = std::max(mean_cost_, run.cost / total_);
      return std::nullopt;
    }
    if (auto stopped = verdict_if_stopped(run)) return stopped;
    mean_cost_ = std::max<uint64_t>(run.cost / total_, 1);
    whole_ = std::move(run);
    return std::nullopt;
  }

  WorkgroupIndices choose_sample() {
    const uint64_t size = options_.sample != 0 ? options_.sample : std::max<uint64_t>(tracked_budget / mean_cost_, 2);
    if (size >= total_) return {};
    WorkgroupIndices sample = whole_ && captured_.recording.is_finished ? suspects() : WorkgroupIndices();
    while (sample.size() > (size + 1) / 2) sample.erase(std::prev(sample.end()));
    if (whole_ && whole_->stray_texel_read && sample.size() < size) sample.insert(whole_->stray_texel_read->workgroup);
    fill_sample(sample, captured_.recording.groups, size);
    return sample;
  }

  // The workgroups whose results look least like the plain run's.
  WorkgroupIndices suspects() {
    const std::vector<WordPlace> words = most_different_words(captured_, *whole_);
    if (words.empty()) return {};
    const CapturedRun run = runner_.plain({}, 2 * whole_->cost, RacePolicy::ignore, words);
    WorkgroupIndices found;
    for (const WordPlace& word : words) {
      if (const auto writer = run.writers.find(word); writer != run.writers.end()) {
        found.insert(writer->second);
      } else {
        stray_ = word;
      }
    }
    return found;
  }

  // For the workgroups of the last run. Gives a race, if the barriers lack the fences to prevent one.
  std::optional<std::string> apply_memory_rules() {
    const Test& test = captured_.test;
    const Script script = whole_script(test);
    const uint64_t steps = limit_for(tracked_budget) / lanes_of(test);
    // These runs move the buffers, which the shader would not survive if it makes an address from parts.
    if (find_fixed_address(test, script, steps)) return std::nullopt;
    if (options_.on_progress) options_.on_progress();
    if (auto aliasing = find_broken_memory_rule(test, script, {.step_limit = steps, .checks_fences = false}))
      lapses_.push_back(*std::move(aliasing));
    if (options_.on_progress) options_.on_progress();
    return find_broken_memory_rule(test, script, {.step_limit = steps, .checks_aliasing = false});
  }

  std::string extent_of(const WorkgroupIndices& sample) const {
    if (sample.empty()) return total_ == 1 ? "its one workgroup" : fmt::format("all {} workgroups", total_);
    return fmt::format("a sample of {} of its {} workgroups{}", sample.size(), total_,
                       whole_ ? ", and all of them for races and bounds" : "");
  }

  Verdict passed(const CapturedRun& run, const Differences& found) {
    if (stray_) {
      return undecided_because(
          fmt::format("byte {} of buffer {} changed, and no workgroup writes it; `--sample {}` judges that",
                      stray_->offset, captured_.test.buffers[stray_->buffer].name, total_));
    }
    if (found.written_words == 0)
      return undecided_because("nothing to check: nothing is written by " + extent_of(run.workgroups));
    if (found.decided_words == 0)
      return undecided_because(
          "the shader shows no fault, but no word that it writes has a result that can be checked");
    Verdict verdict{.stages = 1, .message = extent_of(run.workgroups)};
    if (!thoroughness_.is_known())
      verdict.message += fmt::format("; {} of {} changed words are exactly the interpreter's", found.decided_words,
                                     found.written_words);
    return verdict;
  }

  // The tracker cannot follow the shader, but the result of the plain run is a legal one all the same.
  Verdict judge_by_one_result(const CapturedRun& plain, const Outcome& tracked) {
    const CapturedRun& widest = whole_ ? *whole_ : plain;
    const Differences found = differences_from_plain(captured_, widest);
    if (!found.first) return passed(widest, found);
    return undecided_because(fmt::format("the shader shows no fault in {}, but the result is undecided: {}",
                                         extent_of(widest.workgroups), tracked.message));
  }

  Verdict judge(const CapturedRun& tracked) {
    thoroughness_ = thoroughness_of(captured_.test, std::array{&tracked.reference});
    Differences found = differences_from(captured_, tracked);
    thoroughness_.written_words = found.written_words;
    thoroughness_.decided_words = found.decided_words;
    if (!found.first) return passed(tracked, found);

    const auto writers =
        runner_.plain(tracked.workgroups, 2 * tracked.cost, RacePolicy::ignore, {*found.first}).writers;
    if (!writers.empty()) suspect_ = writers.begin()->second;
    if (auto stopped = run_whole(budget_before_blame)) return *stopped;
    Verdict verdict = std::move(found.finding);
    verdict.stages = 1;
    verdict.message = fmt::format("{}: {}", device_of(captured_.recording), verdict.message);
    if (!writers.empty() && total_ > 1) {
      const Workgroup id = workgroup_at(suspect_, captured_.recording.first_group, captured_.recording.groups);
      verdict.message += fmt::format(", in workgroup ({})", fmt::join(id, ", "));
    }
    if (!tracked.workgroups.empty())
      warnings_.push_back(fmt::format("the wrong words are those in a sample of {} of its {} workgroups",
                                      tracked.workgroups.size(), total_));
    const std::string doubt = doubt_about(found, tracked);
    if (doubt.empty()) return verdict;
    if (is_confirmed_by_device()) {
      verdict.explanation.opinions.emplace_back(
          "the same driver is wrong again when lockstep runs the dispatch itself");
      return verdict;
    }
    return undecided_because(
        fmt::format("the result is not the expected one, but {}{}{}", doubt, between_lines, verdict.message));
  }

  // What else than a fault of the driver could explain the wrong word.
  std::string doubt_about(const Differences& found, const CapturedRun& tracked) const {
    if (!lapses_.empty()) return "the shader breaks a rule, as the warning says";
    if (!whole_) return "the dispatch is too large to rule out a race with another workgroup";
    if (has_stray_store_) return "a store out of bounds may land anywhere in its buffer, under robustBufferAccess";
    for (uint32_t i = 0; i < captured_.results.size(); ++i) {
      const Bytes& before = captured_.test.buffers[i].bytes;
      const bool is_unexplained = (found.is_only_stray && i == found.first->buffer) ||
                                  (!captured_.results[i].empty() && whole_->reference.buffers[i] == before);
      if (is_unexplained && captured_.recording.regions[i].is_shared)
        return fmt::format("the host or another queue may have written to buffer {} meanwhile",
                           captured_.test.buffers[i].name);
    }
    return freedom_of_driver(captured_, !tracked.workgroups.empty());
  }

  // The usual check puts each of those doubts to the test, or does not have it.
  bool is_confirmed_by_device() const {
    const Target* device = options_.find_device ? options_.find_device() : nullptr;
    if (!device) return false;
    const auto report = [&](std::string_view) {
      if (options_.on_progress) options_.on_progress();
    };
    return std::ranges::any_of(excerpts_of(captured_, suspect_), [&](const Test& excerpt) {
      return check(excerpt, *device, {.investigate = false, .on_entering = report}).kind == FindingKind::wrong_result;
    });
  }

  CapturedTest& captured_;
  const InquiryOptions& options_;
  CapturedRunner runner_;
  uint64_t total_, mean_cost_ = 1, suspect_ = 0;
  std::optional<CapturedRun> whole_;  // A plain run of all workgroups, which ended well.
  std::optional<WordPlace> stray_;
  bool has_stray_store_ = false, has_stray_texel_write_ = false, has_harmless_race_ = false;
  // Breaches of rules that programs break on purpose, and that drivers forgive. They keep the driver from being blamed.
  std::vector<std::string> lapses_;
  std::vector<std::string> warnings_;
  Thoroughness thoroughness_;
};

}  // namespace

CapturedVerdict inquire_into(CapturedTest captured, const InquiryOptions& options) {
  ir::Module& module = captured.test.programs[0].module;
  if (!ir::observes_subgroups(module)) return Inquiry(captured, options).hold();
  // The recording cannot tell which size the driver chose, so a finding must hold for each.
  constexpr uint32_t widest_subgroup = 64;
  std::optional<CapturedVerdict> mildest;
  std::vector<std::string> faults;
  for (const uint32_t size : captured.recording.subgroup_sizes) {
    module.subgroup_size = size;
    CapturedVerdict ruling{{.judgement = Judgement::unsupported,
                            .message = fmt::format("not supported: subgroups of {} invocations", size)}};
    if (std::has_single_bit(size) && size <= widest_subgroup) ruling = Inquiry(captured, options).hold();
    Verdict& verdict = ruling.verdict;
    if (verdict.blame == shader_stage)
      faults.push_back(fmt::format("with subgroups of {}, which the driver may choose: {}", size, verdict.message));
    const bool is_milder =
        verdict.judgement == Judgement::pass || !mildest ||
        (mildest->verdict.judgement == Judgement::finding && verdict.judgement != Judgement::finding);
    if (is_milder) mildest = std::move(ruling);
    if (mildest->verdict.judgement == Judgement::pass) break;
  }
  if (!mildest) return {undecided_because("the size of the device's subgroups is not known")};
  std::vector<std::string>& warnings = mildest->verdict.warnings;
  if (mildest->verdict.blame != shader_stage) warnings.insert(warnings.end(), faults.begin(), faults.end());
  return *std::move(mildest);
}

}  // namespace lockstep
