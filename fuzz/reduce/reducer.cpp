// The search. A worker process makes and checks each candidate, from its own snapshot of the best test so far. Only
// edits that it accepts are repeated here, so neither a target nor a bad edit can take the search down.
#include "fuzz/reduce/reducer.h"

#include <algorithm>
#include <array>

#include "compiler/ir/validate.h"
#include "compiler/spirv/tools.h"
#include "compiler/spirv/writer.h"
#include "fuzz/reduce/size.h"
#include "fuzz/reduce/steps.h"
#include "fuzz/reduce/tidy.h"
#include "oracle/reference.h"
#include "support/wire.h"

namespace lockstep::reduce {
namespace {

struct Step {
  std::string_view name;
  Edits (*list)(const Test&);
  bool in_batches;  // Its edits combine: delta debugging tries all at once, then halves, and so on.
};

Edits sweep_only(const Test&) {
  return {[](Test& test) {
    sweep_code(test);
    sweep_resources(test);
  }};
}

// The cheap and drastic come first. Each round goes through all of them.
constexpr std::array steps{
    Step{"sweep", sweep_only, false},
    Step{"drop the tool's passes", drop_tool_passes, true},
    Step{"drop commands", drop_commands, true},
    Step{"shrink dispatches", shrink_dispatches, false},
    Step{"keep one workgroup", keep_one_workgroup, false},
    Step{"shrink workgroups", shrink_workgroups, false},
    Step{"simplify settings", simplify_settings, true},
    Step{"delete effects", delete_effects, true},
    Step{"delete nodes", delete_nodes, true},
    Step{"output one value", output_one_value, false},
    Step{"replace nodes by arms", replace_nodes_by_arms, false},
    Step{"zero values", zero_values, true},
    Step{"keep one invocation", keep_one_invocation, false},
    Step{"simplify with passes", simplify_with_passes, false},
    Step{"values to inputs", values_to_inputs, false},
    Step{"bypass values", bypass_values, true},
    Step{"values to constants", values_to_constants, false},
    Step{"bypass values further", bypass_values_far, false},
    Step{"delete jumps", delete_jumps, false},
    Step{"delete cases", delete_cases, false},
    Step{"delete empty arms", delete_empty_arms, false},
    Step{"redirect stores", redirect_stores, false},
    Step{"output one component", output_one_component, false},
    Step{"narrow vectors", narrow_vectors, false},
    Step{"reuse values", reuse_values, false},
    Step{"simplify operands", simplify_operands, false},
    Step{"drop passes", drop_passes, true},
    Step{"drop addresses", drop_addresses, true},
    Step{"truncate buffers", truncate_buffers, false},
    Step{"zero inputs", zero_inputs, true},
};

// These leave the code alone, so they serve even when the finding needs the very SPIR-V that the test came with.
constexpr std::array steps_around_code{
    Step{"drop the tool's passes", drop_tool_passes, true},
    Step{"drop commands", drop_commands, true},
    Step{"shrink dispatches", shrink_dispatches, false},
    Step{"drop passes", drop_passes, true},
    Step{"drop addresses", drop_addresses, true},
    Step{"truncate buffers", truncate_buffers, false},
    Step{"zero inputs", zero_inputs, true},
};

// Where a candidate's SPIR-V comes from.
enum class Code : uint8_t { rewritten, ir_only, untouched };

void rewrite_spirv(Test& test) {
  const auto add_missing = [](std::vector<std::string>& to, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (std::find(to.begin(), to.end(), name) == to.end()) to.push_back(name);
    }
  };
  test.features.clear();
  test.extensions.clear();
  for (Program& program : test.programs) {
    spirv::Written written = *spirv::write(program.module, test.settings.style);
    program.spirv = {.words = std::move(written.words), .path = program.spirv.path};
    program.entry = std::move(written.entry);
    add_missing(test.features, written.features);
    add_missing(test.extensions, written.extensions);
  }
}

bool has_spirv(const Test& test) {
  return std::all_of(test.programs.begin(), test.programs.end(),
                     [](const Program& program) { return !program.spirv.words.empty(); });
}

class Reducer {
 public:
  Reducer(const Test& test, const Verdict& finding, const Checker& checker, Deadline deadline,
          const ProgressListener& on_progress)
      : finding_(finding), checker_(checker), deadline_(deadline), on_progress_(on_progress), result_{test} {}

  Reduction run() {
    if (!begin()) {
      if (deadline_.passed()) return std::move(result_);
      unsupported(result_.test.path + ": the finding does not recur without the file's own expected values");
    }
    const std::span<const Step> round = code_ == Code::untouched ? std::span<const Step>(steps_around_code) : steps;
    for (size_t i = 0, fruitless = 0; fruitless < round.size() && !deadline_.passed(); ++i) {
      fruitless = take(round[i % round.size()]) ? 0 : fruitless + 1;
    }
    result_.finished = !deadline_.passed();
    return std::move(result_);
  }

 private:
  struct Range {
    size_t begin = 0, end = 0;  // Of `edits_`.
  };

  // To be sure of a hang takes seconds, so trials settle for a suspicion and leave that to the replay of the result.
  bool is_hang() const { return finding_.kind == FindingKind::hang; }
  double trial_timeout() const {  // An outside target times its tool itself, and only then names the pass.
    return is_hang() && !checker_.target->is_outside() ? std::min(checker_.timeout, 0.5) : checker_.timeout;
  }

  // Finds the freest form in which the test still fails. `generated` forbids even races of equal values.
  bool begin() {
    result_.test.settings = checker_.target->settle(result_.test);
    for (Code code : {Code::rewritten, Code::ir_only, Code::untouched}) {
      if (code == Code::ir_only ? checker_.target->limits().needs_spirv : !has_spirv(result_.test)) continue;
      for (bool generated : {true, result_.test.generated}) {
        code_ = code;
        use({[generated](Test& test) {
          std::erase_if(test.commands, [](const Command& command) { return std::holds_alternative<Expect>(command); });
          test.generated = generated;
        }});
        if (try_edits({0, 1})) return calibrate(), true;
      }
    }
    return false;
  }

  void calibrate() {
    if (finding_.blame != HarnessStage::reference) {
      // Deleting a loop's exit is a common edit, and must not cost the whole of the usual limit.
      const Reference reference = run_reference(result_.test, {checker_.rules_for(result_.test)});
      step_limit_ = std::min(step_limit_, 2 * reference.outcome.steps + 2000);
      needs_output_ = finding_.kind != FindingKind::wrong_result && reference.checked_words > 0;
    }
    if (!is_hang()) {  // A stage that adds undefined behaviour may be blamed only when a later one shows it.
      use({[](Test&) {}});
      only_blamed_stage_ = true;
      only_blamed_stage_ = try_edits({0, 1});
    }
    size_ = size_of(result_.test);
  }

  bool take(const Step& step) {
    bool progress = false;
    use(step.list(result_.test));
    for (size_t batch = step.in_batches ? edits_.size() : 1; batch > 0; batch = batch == 1 ? 0 : (batch + 1) / 2) {
      for (size_t end = edits_.size(); end > 0 && !deadline_.passed();) {
        const size_t begin = end - std::min(batch, end);
        if (try_edits({begin, end})) {
          progress = true;
          use(step.list(result_.test));
        }
        end = std::min(begin, edits_.size());
        if (on_progress_) on_progress_(result_, step.name);
      }
    }
    // If the finding needs dead code, sweeping after each edit would lose it every time.
    if (step.list == sweep_only) sweeps_ = progress || !make_candidate({0, 1});
    return progress;
  }

  void use(Edits edits) {
    worker_.stop();  // Its snapshot is out of date.
    edits_ = std::move(edits);
  }

  bool try_edits(Range range) {
    ++result_.trials;
    const std::optional<Reply> reply = worker_.call(wire::pack(range), trial_timeout(), deadline_);
    if (!reply) return false;
    const bool fails =
        reply->answered() ? wire::unpack<bool>(reply->text) : same_finding(verdict_of_death(*reply), finding_);
    std::optional<Test> candidate = fails ? make_candidate(range) : std::nullopt;
    if (!candidate || !has_valid_spirv(*candidate)) return false;
    result_.test = std::move(*candidate);
    if (size_) size_ = size_of(result_.test);
    return true;
  }

  // Too slow for every trial, so it waits until all else is known.
  bool has_valid_spirv(const Test& test) const {
    const auto is_valid = [](const Program& program) { return static_cast<bool>(spirv::validate(program.spirv)); };
    return code_ != Code::rewritten || std::all_of(test.programs.begin(), test.programs.end(), is_valid);
  }

  std::optional<Test> make_candidate(Range range) const {
    Test test = result_.test;
    const Result<bool> usable = guarded([&] {
      for (size_t i = range.begin; i < range.end; ++i) edits_[i](test);
      if (size_ && code_ != Code::untouched) tidy(test);
      if (size_ && size_of(test) >= *size_) return false;
      for (Program& program : test.programs) {
        if (ir::validate(program.module)) return false;
        if (code_ == Code::ir_only) program.spirv = {};
      }
      if (code_ == Code::rewritten) rewrite_spirv(test);
      return true;
    });
    return usable && *usable ? std::optional(std::move(test)) : std::nullopt;
  }

  void tidy(Test& test) const {
    repair(test);
    if (sweeps_) sweep_code(test);
    sweep_resources(test);
    for (Program& program : test.programs) {
      for (ir::FunctionId id : program.module.functions.ids()) ir::compact(program.module.functions[id]);
    }
  }

  bool has_output(const Test& test) const {
    return run_reference(test, {checker_.rules_for(test), step_limit_}).checked_words > 0;
  }

  // In the worker.
  bool still_fails(Range range, Activity& activity) const {
    activity.enter(HarnessStage::reducer);
    const std::optional<Test> candidate = make_candidate(range);
    // A crash needs no output, but a test without one could not pass once the crash is fixed.
    if (!candidate || (needs_output_ && !has_output(*candidate))) return false;
    const auto fails = [&](std::string_view only_stage) {
      Verdict verdict = checker_.check(*candidate, activity, {.only_stage = only_stage, .step_limit = step_limit_});
      if (!only_stage.empty()) verdict.rewrite = finding_.rewrite;
      return same_finding(verdict, finding_);
    };
    if (is_hang()) return fails(finding_.blame);
    return (!only_blamed_stage_ || fails(finding_.blame)) && fails({});
  }

  const Verdict& finding_;
  const Checker& checker_;
  Deadline deadline_;
  const ProgressListener& on_progress_;

  Reduction result_;
  std::optional<Size> size_;  // That a candidate must be below; none until the search starts.
  Code code_ = Code::rewritten;
  bool sweeps_ = false, only_blamed_stage_ = false, needs_output_ = false;
  uint64_t step_limit_ = CheckOptions().step_limit;
  Edits edits_;
  Worker worker_{[this](std::string_view request, Activity& activity) {
    return wire::pack(still_fails(wire::unpack<Range>(request), activity));
  }};
};

}  // namespace

Result<Reduction> reduce(const Test& test, const Verdict& finding, const Checker& checker, Deadline deadline,
                         const ProgressListener& on_progress) {
  return guarded([&] { return Reducer(test, finding, checker, deadline, on_progress).run(); });
}

}  // namespace lockstep::reduce
