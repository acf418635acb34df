// The search: finds a form in which the test can be edited, takes large bites, and then goes round all steps until
// none helps.
#include "fuzz/reduce/reducer.h"

#include <algorithm>

#include "compiler/spirv/tools.h"
#include "compiler/spirv/validation.h"
#include "fuzz/reduce/fallback.h"
#include "fuzz/reduce/schedule.h"
#include "fuzz/reduce/trials.h"
#include "oracle/formats/formats.h"

namespace lockstep::reduce {
namespace {

constexpr uint32_t all_pieces = ~0U;

bool has_spirv(const Test& test) {
  return std::all_of(test.programs.begin(), test.programs.end(),
                     [](const Program& program) { return !program.spirv.words.empty(); });
}

bool has_valid_spirv(const Test& test) {
  return std::ranges::all_of(test.programs, [](const Program& program) {
    const bool may_be_illegal = program.module.has(ir::Mode::before_legalization);
    return spirv::validate(program.spirv) || (may_be_illegal && spirv::needs_legalization(program.spirv));
  });
}

class Reducer {
 public:
  Reducer(const Test& test, const Verdict& finding, const Checker& checker, Deadline deadline,
          const ProgressListener& on_progress, const ReduceOptions& options)
      : finding_(finding),
        checker_(checker),
        target_(*checker.target),
        deadline_(deadline),
        on_progress_(on_progress),
        options_(options),
        goal_(finding, checker, options.condition),
        result_{test} {}

  Reduction run() {
    Test test = result_.test;
    test.settings = target_.settle(test);
    // An outside compiler does not know our passes' names; only "none" can apply to it.
    std::vector<std::string>& passes = test.settings.compile.passes;
    if (target_.is_outside()) std::erase_if(passes, [](const std::string& name) { return name != "none"; });
    expectation_ = KeptExpectation::take_from(test, finding_, checker_);
    goal_.keep(expectation_ ? &*expectation_ : nullptr);
    std::erase_if(test.commands, [](const Command& command) { return std::holds_alternative<Expect>(command); });
    if (!search_in_a_hurry(test) && !search_in_ir(test)) search_around_spirv(test);
    result_.finished = !deadline_.passed();
    return with_expectation(std::move(result_));
  }

 private:
  Reduction with_expectation(Reduction reduction) const {
    if (!expectation_ || reduction.improvements == 0) return reduction;
    reduction.test = expectation_->added_to(reduction.test).value_or(reduction.test);
    return reduction;
  }

  bool can_hold_spirv(const Test& test) const {
    return options_.holder != Holder::ir || ir_text_keeps_spirv(test.programs.at(0).module);
  }

  // Returns false if that is of no use, or ends at a test that is only slow to compile.
  bool search_in_a_hurry(const Test& test) {
    if (finding_.promise != Promise::compiler_finishes || !target_.is_outside()) return false;
    const Test given = result_.test;
    // ANV's timeout is five times as long while it must spill, and every trial that still hangs would pay for that.
    Test roomy = test;
    roomy.settings.compile.registers = CompileOptions().registers;
    goal_.hurry(true);
    const bool has_searched =
        (roomy.settings.compile != test.settings.compile && search_in_ir(roomy)) || search_in_ir(test);
    goal_.hurry(false);
    if (has_searched && (deadline_.passed() || adopt(result_.test, draft_->code()) || deadline_.passed())) return true;
    goal_.forget_limits();
    result_.test = given;
    return false;
  }

  // Returns false if the round trip through the IR loses the finding.
  bool search_in_ir(Test test) {
    constexpr uint64_t other_styles = 4;
    const Settings own = test.settings;

    const bool writes_spirv = has_spirv(test) && can_hold_spirv(test);
    for (uint64_t i = 0; writes_spirv && i <= other_styles; ++i) {
      test.settings.style = own.style + i;
      if (i > 0) {
        test.settings.spellings = spirv::all_spellings;
        test.settings.glsl_spellings.reset();
        test.settings = target_.settle(test);
      }
      if (!search(test, Code::rewritten)) continue;
      // Once it need not be SPIR-V, a shader in an IR file can also lose its draw and its images.
      const bool is_shader = test.programs[0].module.language == ir::Language::vulkan;
      if (options_.holder == Holder::ir && is_shader && !target_.limits().needs_spirv)
        search(result_.test, Code::ir_only);
      return true;
    }
    test.settings = own;
    const bool needs_spirv = target_.limits().needs_spirv || (writes_spirv && options_.holder == Holder::spirv);
    return !needs_spirv && search(test, Code::ir_only);
  }

  void search_around_spirv(const Test& test) {
    if (!has_spirv(test) || options_.holder == Holder::ir || !search(test, Code::untouched)) {
      if (deadline_.passed()) return;
      unsupported(test.path + (options_.holder == Holder::ir
                                   ? ": the finding does not recur in the IR's form, without the file's expected values"
                                   : ": the finding does not recur without the file's own expected values"));
    }
    const uint64_t before = result_.improvements;
    reduce_with_spirv_tools(result_, goal_, deadline_, [this] { report("SPIRV-Tools' reducer"); });
    if (result_.improvements != before && !search_in_ir(result_.test)) search(result_.test, Code::untouched);
  }

  bool search(const Test& test, Code code) {
    if (!begin(test, code)) return false;
    for (const uint32_t pieces : {4U, 16U, all_pieces}) go_round(pieces);
    return true;
  }

  // Starts a search from the test in this form, and returns false if that does not show the finding. It first marks the
  // test as `generated`, which forbids even races that write equal values, so that reduction introduces none. The mark
  // is dropped if the test has such races already.
  bool begin(Test test, Code code) {
    if (deadline_.passed() || !put_in_form(test, code)) return false;
    if (code == Code::rewritten && !has_valid_spirv(test)) return false;
    const bool was_generated = std::exchange(test.generated, true);
    goal_.screen(false);
    if (!adopt(test, code)) {
      test.generated = false;
      if (was_generated || !adopt(test, code)) return false;
    }
    improve();
    goal_.calibrate(test);
    if (!target_.is_outside()) {  // An outside target has few stages, so screening would only compile twice.
      goal_.screen(true);
      goal_.screen(adopt(test, code));
    }
    trials_->restart();
    return true;
  }

  // Makes the test the draft, and returns whether it meets the goal unedited.
  bool adopt(const Test& test, Code code) {
    trials_.reset();
    draft_.emplace(test, code, finding_);
    trials_.emplace(*draft_, goal_, options_.jobs, target_.is_outside());
    bool is_met = false;
    ++result_.trials;
    trials_->run(std::vector<Move>(1), deadline_, [&](size_t, bool met) {
      is_met = met;
      return met;
    });
    return is_met;
  }

  // Goes through the steps until none helps. Unless `pieces` is `all_pieces`, only the drastic steps run, and their
  // batches stop halving at about 1/`pieces` of their edits.
  void go_round(uint32_t pieces) {
    const auto count = static_cast<uint32_t>(all_steps().size());
    for (uint32_t i = 0, fruitless = 0; fruitless < count && !deadline_.passed(); i = (i + 1) % count) {
      const Step& step = all_steps()[i];
      const bool applies = (pieces == all_pieces || step.is(Step::drastic)) &&
                           (draft_->code() != Code::untouched || step.is(Step::around_code)) &&
                           !(target_.is_outside() && step.is(Step::own_compiler));
      const bool helped = applies && take(i, pieces);
      fruitless = helped ? 0 : fruitless + 1;
    }
  }

  bool take(uint32_t step, uint32_t pieces) {
    const size_t moves_before = draft_->moves().size();
    const auto edit_count = [&] { return static_cast<uint32_t>(draft_->edits(step).size()); };
    uint32_t batch = all_steps()[step].is(Step::batched) ? edit_count() : 1;
    while (batch > 0) {
      for (uint32_t end = edit_count(); end > 0;) {
        end = try_batches(step, batch, end);
        end = std::min(end, edit_count());  // An accepted edit can take others away with it.
      }
      if (batch == 1 || batch <= edit_count() / pieces) break;
      batch = (std::min(batch, edit_count()) + 1) / 2;
    }
    return draft_->moves().size() != moves_before;
  }

  // Tries batches of edits backward from `end` until one helps. Returns where that batch began, or 0 if none helped.
  uint32_t try_batches(uint32_t step, uint32_t batch, uint32_t end) {
    std::vector<Move> moves;
    while (end > 0) {
      const uint32_t begin = end - std::min(batch, end);
      moves.push_back({step, begin, end});
      end = begin;
    }
    trials_->run(moves, deadline_, [&](size_t i, bool is_met) {
      ++result_.trials;
      const bool helps = is_met && accept(moves[i]);
      if (helps) end = moves[i].begin;
      report(all_steps()[step].name);
      return helps;
    });
    return end;
  }

  bool accept(Move move) {
    std::optional<Test> candidate = draft_->candidate(move);
    if (!candidate) return false;
    // The SPIR-V validator is too slow for every trial, so it sees only the candidates that meet the goal.
    if (draft_->code() == Code::rewritten && !(can_hold_spirv(*candidate) && has_valid_spirv(*candidate))) return false;
    draft_->advance(move, *std::move(candidate));
    improve();
    return true;
  }

  void improve() {
    result_.test = draft_->test();
    ++result_.improvements;
  }

  void report(std::string_view step) const {
    if (!on_progress_) return;
    expectation_ ? on_progress_(with_expectation(result_), step) : on_progress_(result_, step);
  }

  const Verdict& finding_;
  const Checker& checker_;
  const Target& target_;
  Deadline deadline_;
  const ProgressListener& on_progress_;
  const ReduceOptions& options_;

  std::optional<KeptExpectation> expectation_;
  Goal goal_;
  Reduction result_;
  std::optional<Draft> draft_;
  std::optional<Trials> trials_;
};

}  // namespace

Result<Reduction> reduce(const Test& test, const Verdict& finding, const Checker& checker, Deadline deadline,
                         const ProgressListener& on_progress, const ReduceOptions& options) {
  return guarded([&] { return Reducer(test, finding, checker, deadline, on_progress, options).run(); });
}

}  // namespace lockstep::reduce
