#include "oracle/judge/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compiler/ir/walk.h"
#include "compiler/spirv/output_checks.h"
#include "compiler/spirv/tools.h"
#include "support/activity.h"

namespace lockstep {
namespace {

// Takes the stages of one program.
class Judge final : public StageSink {
 public:
  Judge(const StagePlace& start, const CheckOptions& options, Examiner& examiner)
      : place_(start), options_(options), examiner_(examiner), current_(start.target.description()) {}

  Ruling compile() {
    try {
      const Result<Done> compiled = place_.target.compile(program(), place_.test.settings, *this);
      if (!compiled && is_right_so_far()) found_ = {verdict_on_error(compiled.error())};
    } catch (const std::logic_error& error) {
      if (is_in_own_code()) throw;
      failed(current_, FindingKind::crash, error.what());
    }
    found_.verdict.stages = examined_;
    return {std::move(found_), place_, std::move(stages_with_rules_), follows_machine_code_};
  }

  void entering(std::string_view name) override {
    current_ = name;
    if (options_.on_entering) options_.on_entering(name);
  }

  void rule_fired(std::string_view rule) override {
    if (stages_with_rules_.empty() || stages_with_rules_.back() != place_.stage)
      stages_with_rules_.push_back(place_.stage);
    if (options_.on_rule) options_.on_rule(rule);
  }

  void failed(std::string_view name, FindingKind kind, std::string_view why) override {
    found_ = {failure_of_compiler(kind, name, std::string(why))};
  }

  bool approves(const Stage& stage) override {
    // With no earlier stage to compare with, being sure of a hang takes longer than the time limit. The steps follow.
    const Certainty certainty = place_.stage == 0 ? Certainty::suspicion : usual_certainty();
    const Judgement judgement = examiner_.examine(place_, current_, stage, certainty).verdict.judgement;
    if (judgement == Judgement::pass) approved_ = &stage;
    return judgement != Judgement::finding;
  }

  bool stage(std::string_view name, const Stage& stage) override {
    current_ = name;
    if (options_.on_stage) options_.on_stage(name);
    if (!is_right_so_far()) return false;
    const bool is_approved = std::exchange(approved_, nullptr) == &stage;
    const bool is_wanted = options_.only_stage.empty() || options_.only_stage == name;
    if (is_approved || is_wanted) ++examined_;
    if (is_wanted && !is_approved) found_ = examiner_.examine(place_, name, stage, usual_certainty());
    if (found_.verdict.judgement == Judgement::finding && has_frozen_made_up_constants(stage)) {
      found_ = {};
      examiner_.set_aside(place_.program,
                          fmt::format("{} freezes the specialization constants at their defaults", name));
      return false;
    }
    if (!is_right_so_far()) return false;
    ++place_.stage;
    follows_machine_code_ = !stage.module();
    return true;
  }

 private:
  const Program& program() const { return place_.test.programs[place_.program]; }
  bool is_right_so_far() const { return found_.verdict.judgement == Judgement::pass; }
  Certainty usual_certainty() const { return options_.only_stage.empty() ? Certainty::proof : Certainty::suspicion; }

  // A tool may be meant to do that, and the values that it then ignores are not the file's.
  bool has_frozen_made_up_constants(const Stage& stage) const {
    return place_.test.made_up != MadeUp::nothing && !program().entry.specializations.empty() && stage.spirv() &&
           stage.module() && !spirv::has_specialization_constants(stage.spirv()->words);
  }

  Verdict verdict_on_error(const Error& error) const {
    if (error.kind == ErrorKind::unsupported) {
      // Our reader takes all that our writer spells, so it has lost something.
      if (place_.test.generated && !place_.target.is_outside() && current_ == "read_spirv")
        return make_finding(FindingKind::refusal, Promise::accepts_valid_programs, current_, error.message);
      if (!options_.must_compile) return {.judgement = Judgement::unsupported, .message = error.message};
      return make_finding(FindingKind::refusal, Promise::keeps_accepting, current_, error.message);
    }
    // A user's file can pass the validator and still be at fault, by naming an entry point that it lacks. An outside
    // target's error may come from its own set-up.
    const bool is_known_to_be_valid = place_.test.generated && !place_.target.is_outside() &&
                                      !program().spirv.words.empty() && spirv::validate(program().spirv);
    if (!is_known_to_be_valid) return {.judgement = Judgement::error, .message = error.message};
    return make_finding(FindingKind::crash, Promise::accepts_valid_programs, current_, error.message);
  }

  StagePlace place_;
  const CheckOptions& options_;
  Examiner& examiner_;
  std::string current_;
  Examination found_;
  uint32_t examined_ = 0;
  std::vector<uint32_t> stages_with_rules_;
  bool follows_machine_code_ = false;
  const Stage* approved_ = nullptr;  // So that a pipeline that was tried as a whole does not run twice.
};

// By its code alone, whatever the inputs.
bool has_no_output(const Program& program) {
  for (const ir::Function& fn : program.module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      const ir::Traits traits = ir::info(fn.op(id)).traits;
      if (traits != ir::Traits::writes && traits != ir::Traits::updates) continue;
      const ir::Space space = fn[id].num_srcs == 0 ? ir::Space::none : fn.type(fn.operand(id, 0)).space;
      if (space == ir::Space::none || space > ir::Space::shared) return false;
    }
  }
  return true;
}

// For a test whose stages were all right: why that is no pass, if it is not.
std::optional<std::string> why_no_pass(const Test& test, const Examiner& examiner, bool lacks_stages) {
  if (std::optional<std::string> doubt = examiner.doubt(true)) return doubt;
  const std::optional<std::string> other = examiner.doubt(false);
  const std::string remark = other ? "; on other inputs, " + *other : "";
  const auto is_silent = [](const Program& program) { return program.is_scaffold || has_no_output(program); };
  if (!examiner.has_something_to_check() && test.made_up != MadeUp::nothing &&
      std::ranges::all_of(test.programs, is_silent))
    return "nothing to check: the shader has no store to a buffer, an image or an output";
  if (!examiner.has_something_to_check())
    return "nothing to check: no dispatch leaves a defined result in a buffer" + remark;
  if (lacks_stages) return "nothing to check: the target gave no stage to run";
  // The author of a file with inputs has chosen what to check, and is only told how much that is.
  const Thoroughness shown = examiner.thoroughness();
  if (test.made_up == MadeUp::nothing || !shown.is_weak()) return std::nullopt;
  return "too little was checked: a fault in most of the shader would not have shown" + remark;
}

Ruling judge_programs(const Test& test, const Target& target, const CheckOptions& options, Examiner& examiner) {
  Verdict so_far = examiner.learn();
  if (so_far.judgement != Judgement::pass) return {{std::move(so_far)}};
  const ReferenceOptions reference = reference_options(test, target, options);
  for (uint32_t program = 0; program < test.programs.size(); ++program) {
    if (!is_compiled_by(target, test.programs[program])) continue;
    if (test.made_up != MadeUp::nothing && !examiner.runs(program)) continue;
    Ruling ruling = Judge({test, target, reference, program}, options, examiner).compile();
    Verdict& verdict = ruling.examination.verdict;
    so_far.stages += verdict.stages;
    if (verdict.judgement == Judgement::pass) continue;
    verdict.stages = so_far.stages;
    verdict.warnings = std::move(so_far.warnings);
    return ruling;
  }
  const bool lacks_stages = so_far.stages == 0 && !test.programs.empty() && options.only_stage.empty();
  if (std::optional<std::string> why = why_no_pass(test, examiner, lacks_stages)) {
    so_far.judgement = Judgement::inconclusive;
    so_far.message = *std::move(why);
  } else if (const std::optional<std::string> doubt = examiner.doubt(false)) {
    so_far.warnings.push_back("some made-up inputs were left out, because " + *doubt);
  }
  if (test.made_up != MadeUp::nothing && test.settings.compile.robustness.images != Robustness::Level::none)
    so_far.warnings.emplace_back("some made-up inputs lead outside an image, so robustImageAccess is enabled");
  return {{std::move(so_far)}};
}

}  // namespace

ReferenceOptions reference_options(const Test& test, const Target& target, const CheckOptions& options) {
  return {.rules = options.rules.value_or(test.settings.rules.value_or(target.rules())),
          .step_limit = options.step_limit,
          .dialect = target.limits().dialect,
          .surveys = options.surveys};
}

Ruling judge(const Test& test, const Target& target, const CheckOptions& options, Examiner& examiner) {
  Ruling ruling = judge_programs(test, target, options, examiner);
  ruling.examination.verdict.thoroughness = examiner.thoroughness();
  return ruling;
}

}  // namespace lockstep
