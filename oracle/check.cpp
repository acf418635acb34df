#include "oracle/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "compiler/spirv/tools.h"
#include "interpreter/ir/interpreter.h"
#include "oracle/diagnose/blame.h"
#include "oracle/diagnose/pictures.h"
#include "oracle/diagnose/second_opinion.h"
#include "oracle/excuse/latitude.h"
#include "oracle/judge/step_limits.h"
#include "oracle/reference/addresses.h"
#include "oracle/reference/memory_rules.h"
#include "oracle/targets/stages.h"
#include "support/activity.h"

namespace lockstep {
namespace {

// One independent script and what its stages must give.
struct Part {
  Script script;
  Reference reference;
  RacePolicy races = RacePolicy::report;
  std::vector<Watch> watches;  // What the runs so far have needed.
  StepLimits limits;
};

class Judge final : public StageSink {
 public:
  Judge(const Test& test, const Target& target, const CheckOptions& options)
      : test_(test),
        options_(options),
        modules_(test),
        failure_{
            test, target, {options.rules.value_or(test.settings.rules.value_or(target.rules())), options.step_limit}} {}

  Verdict run() {
    failure_.options.dialect = failure_.target.limits().dialect;
    for (Script& script : independent_scripts(test_)) {
      if (!learn(std::move(script))) return std::move(verdict_);
    }
    for (uint32_t& program = failure_.program; program < test_.programs.size(); ++program) {
      const Program& shader = test_.programs[program];
      if (!is_compiled_by(failure_.target, shader)) continue;
      compile();
      if (verdict_.judgement == Judgement::finding) follow_up();
      if (verdict_.judgement == Judgement::pass) continue;
      if (shader.is_vertex_shader()) verdict_.message += fmt::format(" (in the vertex shader {})", shader.name);
      return std::move(verdict_);
    }
    if (!can_fail_ && !checks_pixels(test_)) {
      conclude(Judgement::inconclusive, "nothing to check: no dispatch leaves a defined result in a buffer");
    } else if (verdict_.stages == 0 && !test_.programs.empty() && options_.only_stage.empty()) {
      conclude(Judgement::inconclusive, "nothing to check: the target gave no stage to run");
    }
    return std::move(verdict_);
  }

  void entering(std::string_view name) override {
    current_ = name;
    if (options_.on_entering) options_.on_entering(name);
  }

  void rule_fired(std::string_view rule) override {
    if (rule_stages_.empty() || rule_stages_.back() != failure_.stage) rule_stages_.push_back(failure_.stage);
    if (options_.on_rule) options_.on_rule(rule);
  }

  void failed(std::string_view name, FindingKind kind, std::string_view why) override {
    current_ = name;
    find(kind,
         kind == FindingKind::invalid ? "a stage must pass its validator"
         : kind == FindingKind::hang  ? "a compiler must finish"
                                      : "a compiler may not crash",
         std::string(why));
  }

  bool approves(const Stage& stage) override {
    const Verdict verdict = std::exchange(verdict_, {});
    const Failure::Run run = failure_.run;
    // With no earlier stage to compare with, being sure of a hang takes longer than the time limit. The steps follow.
    is_hasty_ = failure_.stage == 0;
    examine(stage);
    is_hasty_ = false;
    failure_.run = run;
    if (verdict_.judgement == Judgement::pass) approved_ = &stage;
    return std::exchange(verdict_, verdict).judgement != Judgement::finding;
  }

  bool stage(std::string_view name, const Stage& stage) override {
    current_ = name;
    if (options_.on_stage) options_.on_stage(name);
    if (std::exchange(approved_, nullptr) == &stage) {
      ++verdict_.stages;
    } else if (options_.only_stage.empty() || options_.only_stage == name) {
      examine(stage);
    }
    if (verdict_.judgement != Judgement::pass) return false;
    ++failure_.stage;
    follows_machine_code_ = !stage.module();
    return true;
  }

 private:
  bool conclude(Judgement judgement, std::string message) {
    verdict_.judgement = judgement;
    verdict_.message = std::move(message);
    return false;
  }

  void find(FindingKind kind, std::string_view rule, std::string message) {
    conclude(Judgement::finding, std::move(message));
    verdict_.kind = kind;
    verdict_.blame = current_;
    verdict_.rule = rule;
  }

  // With no stage, every program runs as the reference has it.
  ScriptRun run_plain(Part& part, const Stage* stage, uint64_t step_limit, uint64_t retry = 0,
                      Model model = Model::usual) const {
    const RunOptions options{mix(test_.settings.garbage_seed + retry, failure_.stage), step_limit, nullptr, model};
    const auto dispatch = [&](const Dispatch& command, Memory& memory) {
      if (stage && command.program == failure_.program) return stage->run(command.launch, memory, options);
      return interpreter::run(*modules_.all()[command.program], command.launch, memory, options);
    };
    const ScriptHooks hooks{.dispatch = dispatch, .module_of = std::cref(modules_), .under_test = failure_.program};
    return run_script(test_, part.script, part.races, hooks, part.watches);
  }

  // Makes the reference run. Returns false if that settles the verdict.
  bool learn(Script script) {
    TrackedRun tracked = run_tracked(test_, script, modules_.all(), failure_.options);
    Part& part = parts_.emplace_back(Part{std::move(script), std::move(tracked.reference), race_policy(test_)});
    part.watches = cheapest_watches(part.reference.is_written);
    Outcome& outcome = part.reference.outcome;
    if (outcome.status == Status::undecided && part.script.has_expect && !test_.generated) {
      // The file's author knows more than we can prove, such as that a loop of atomics ends the same in any order.
      part.reference.warnings.push_back("only the file's own expectations are checked, because " + outcome.message);
      part.races = RacePolicy::ignore;
      ScriptRun plain = run_plain(part, nullptr, options_.step_limit);
      outcome = std::move(plain.outcome);
      tracked.failed = std::move(plain.failed);
    }
    if (outcome.status == Status::ok) apply_memory_rules(part);
    for (const std::string& warning : part.reference.warnings) {
      if (verdict_.warnings.size() < 3) verdict_.warnings.push_back(warning);
    }
    if (outcome.status == Status::unsupported) return conclude(Judgement::unsupported, outcome.message);
    if (outcome.status != Status::ok) {
      const char* cause =
          outcome.status == Status::undefined ? "the shader is undefined: " : "the result is undecided: ";
      return conclude(Judgement::inconclusive, cause + outcome.message);
    }
    current_ = "reference";
    if (tracked.failed) return fail_expectation(part, *tracked.failed);
    can_fail_ |= part.script.has_dispatch && (part.reference.checked_words > 0 || part.script.has_expect);
    part.limits = StepLimits(test_, outcome.steps);
    return true;
  }

  void apply_memory_rules(Part& part) const {
    std::optional<std::string> why = find_broken_memory_rule(
        test_, part.script, {failure_.options.rules, options_.step_limit, part.races != RacePolicy::ignore});
    if (!why) why = find_fixed_address(test_, part.script, options_.step_limit);
    if (why) part.reference.outcome = {Status::undefined, *std::move(why)};
    if (!why && failure_.target.is_device()) free_bytes_from_addresses(test_, part.script, part.reference);
  }

  void judge_memory_rules(const Part& part, const Stage& stage) {
    const auto why = find_broken_memory_rule(
        test_, part.script,
        {failure_.options.rules, options_.step_limit, part.races != RacePolicy::ignore, &stage, failure_.program});
    if (why) find(FindingKind::undefined, "a stage may not add undefined behaviour", *why);
  }

  bool fail_expectation(const Part& part, const FailedExpect& unmet) {
    const auto& expectations = part.reference.expectations;
    // A stage gets here only with every word legal, so a word that has several values has another than the file's.
    const interpreter::Expectation::Range* range = nullptr;
    for (uint32_t i = 0; i < unmet.size && !range && !expectations.empty(); ++i) {
      range = range_at(expectations[unmet.buffer], unmet.offset + i);
    }
    if (range && current_ != "reference") {
      return conclude(Judgement::inconclusive,
                      fmt::format("after {}, {}; but the {} rules allow {}", current_, unmet.message,
                                  name_of(failure_.options.rules), range->legal.to_string()));
    }
    if (failure_.options.rules != Rules::ieee && expects_free_value(part.reference, unmet)) {
      return conclude(
          Judgement::inconclusive,
          fmt::format("the file expects a value that is undefined or left open by the {} rules: after {}, {}",
                      name_of(failure_.options.rules), current_, unmet.message));
    }
    describe_failed_expectation(test_, unmet, current_, verdict_);
    return false;
  }

  void examine(const Stage& stage) {
    ++verdict_.stages;
    const std::optional<std::string> fault = stage.validate();
    // SPIR-V that only has the wrong interface can run, and a wrong result tells more.
    if (fault && !(stage.spirv() && stage.module())) return failed(current_, FindingKind::invalid, *fault);
    for (Part& part : parts_) {
      if (verdict_.judgement == Judgement::pass && part.script.uses_program[failure_.program]) judge(part, stage);
    }
    if (fault && verdict_.judgement != Judgement::finding) failed(current_, FindingKind::invalid, *fault);
  }

  ScriptRun run_stage(Part& part, const Stage& stage) const {
    ScriptRun run = run_plain(part, &stage, part.limits.suspicious());
    // An outcome without steps is a device's, which has its own time limit.
    if (run.outcome.status == Status::out_of_steps && run.outcome.steps != 0 && options_.only_stage.empty() &&
        !is_hasty_) {
      const uint64_t limit = part.limits.certain(failure_, stage);
      if (limit > part.limits.suspicious()) run = run_plain(part, &stage, limit);
    }
    if (run.outcome.status == Status::ok) part.limits.note_run(failure_, stage, run.outcome.steps);
    return run;
  }

  // Outside code is written for the hardware, of which the simulator has only a model in places.
  bool rests_on_model(Part& part, const Stage& stage, const ScriptRun& run, std::vector<Mismatch>& mismatches) {
    if (!failure_.target.is_outside() || stage.module() || run.outcome.steps == 0) return false;
    drop_artefacts_of_model(part.reference, mismatches, [&](Model model) {
      ScriptRun other = run_plain(part, &stage, 2 * run.outcome.steps + part.limits.suspicious(), 0, model);
      return other.outcome.status == Status::ok ? std::optional(std::move(other.buffers)) : std::nullopt;
    });
    if (!mismatches.empty()) return false;
    conclude(Judgement::inconclusive, "the result is wrong or right by how the simulator models a float instruction");
    return true;
  }

  void judge(Part& part, const Stage& stage) {
    const ScriptRun run = run_stage(part, stage);
    switch (run.outcome.status) {
      case Status::ok: break;
      case Status::unsupported:
        conclude(Judgement::unsupported, fmt::format("{}: {}", current_, run.outcome.message));
        return;
      case Status::out_of_steps:
        return find(FindingKind::hang, "a program that ends must still end", run.outcome.message);
      case Status::crashed: return failed(current_, FindingKind::crash, run.outcome.message);
      default:
        failure_.run.script = &part.script;
        return find(FindingKind::undefined, "a stage may not add undefined behaviour", run.outcome.message);
    }
    std::vector<Mismatch> mismatches = find_mismatches(part.reference, run.buffers);
    if (mismatches.empty()) {
      if (run.failed) fail_expectation(part, *run.failed);
      if (!run.failed && stage.spirv() && stage.module()) judge_memory_rules(part, stage);
      return;
    }
    if (rests_on_model(part, stage, run, mismatches)) return;
    const std::string_view rules = name_of(failure_.options.rules);
    find(FindingKind::wrong_result,
         mismatches[0].range ? fmt::format("the {} rules bound this float", rules)
                             : fmt::format("the {} rules fix these bits", rules),
         {});
    describe_mismatches(test_, part.reference, run.buffers, mismatches, verdict_);
    if (options_.explain) verdict_.attachments = pictures_of(test_, part.reference, run.buffers, mismatches);
    failure_.run.script = &part.script;
    failure_.run.mismatch = mismatches[0];
    failure_.run.actual = verdict_.words[0].actual;
  }

  // A user's file can pass the validator and still be at fault, by naming an entry point that it lacks. An outside
  // target's error may be its own set-up's.
  bool is_known_to_be_valid(const Program& program) const {
    return test_.generated && !failure_.target.is_outside() && !program.spirv.words.empty() &&
           spirv::validate(program.spirv);
  }

  void compile() {
    failure_.stage = 0;
    follows_machine_code_ = false;
    rule_stages_.clear();
    current_ = failure_.target.description();
    try {
      const Result<Done> compiled = failure_.target.compile(test_.programs[failure_.program], test_.settings, *this);
      if (compiled || verdict_.judgement != Judgement::pass) return;
      const bool is_unsupported = compiled.error().kind == ErrorKind::unsupported;
      if (is_unsupported && options_.must_compile) {
        return find(FindingKind::refusal, "a compiler must go on accepting a program", compiled.error().message);
      }
      if (!is_unsupported && is_known_to_be_valid(test_.programs[failure_.program])) {
        return find(FindingKind::crash, "a compiler must accept a valid program", compiled.error().message);
      }
      conclude(is_unsupported ? Judgement::unsupported : Judgement::error, compiled.error().message);
    } catch (const std::logic_error& error) {
      if (is_in_own_code()) throw;
      failed(current_, FindingKind::crash, error.what());
    }
  }

  // Says so when only our own, stricter rules forbid the result: that decides whom the finding concerns.
  void note_if_vulkan_allows() {
    if (!failure_.run.mismatch || failure_.options.rules == Rules::vulkan) return;
    const Mismatch& wrong = *failure_.run.mismatch;
    const Reference loose =
        run_tracked(test_, *failure_.run.script, modules_.all(), {Rules::vulkan, options_.step_limit}).reference;
    if (loose.outcome.status != Status::ok) return;
    std::vector<Bytes> buffers = loose.buffers;
    write_bytes(&buffers[wrong.buffer][wrong.offset], wrong.size, failure_.run.actual);
    if (find_mismatches(loose, buffers).empty()) verdict_.rule += " (Vulkan's would allow the result)";
  }

  void investigate() {
    const bool applied_rules = std::count(rule_stages_.begin(), rule_stages_.end(), failure_.stage) != 0;
    if (applied_rules && verdict_.kind != FindingKind::crash) {
      blame_rule(failure_, verdict_, [this](const ir::Module& module) { return approves(IrStage(module)); });
    }
    failure_.target.investigate(test_, verdict_, options_.explain);
  }

  bool fails_on_other_garbage(const Stage& stage) {
    constexpr uint64_t retries = 12;
    for (Part& part : parts_) {
      for (uint64_t retry = 1; retry <= retries && &part.script == failure_.run.script; ++retry) {
        const ScriptRun run = run_plain(part, &stage, part.limits.suspicious(), retry);
        if (run.outcome.status == Status::undefined) return true;
        if (run.outcome.status == Status::ok && !find_mismatches(part.reference, run.buffers).empty()) return true;
      }
    }
    return false;
  }

  // Machine code has no tracked run, and if it reads what it never wrote it can be right by luck for several stages.
  void blame_lucky_stage() {
    const Failure late = failure_;
    revisit(late, [&](uint32_t index, std::string_view name, const Stage& stage) {
      if (index == late.stage || stage.module() || !fails_on_other_garbage(stage)) return true;
      verdict_.message =
          fmt::format("its result depends on unwritten registers; after {}, {}", verdict_.blame, verdict_.message);
      verdict_.blame = name;
      failure_.stage = index;
      return false;
    });
  }

  void follow_up() {
    if (failure_.target.is_outside() && !options_.judges.empty())
      add_second_opinions(failure_, options_.judges, verdict_);
    if (failure_.run.script && options_.only_stage.empty()) {
      if (follows_machine_code_) blame_lucky_stage();
      blame_first_cause(failure_, verdict_);
    }
    if (options_.investigate && options_.only_stage.empty()) investigate();
    if (!options_.explain) return;
    if (verdict_.kind == FindingKind::wrong_result) note_if_vulkan_allows();
    add_listings(failure_, verdict_);
  }

  const Test& test_;
  const CheckOptions& options_;
  ReferenceModules modules_;
  Failure failure_;  // Also the place that the compilation has reached.
  std::vector<Part> parts_;
  std::string current_;
  std::vector<uint32_t> rule_stages_;  // Those that applied any.
  bool can_fail_ = false, is_hasty_ = false, follows_machine_code_ = false;
  const Stage* approved_ = nullptr;  // So that a pipeline that was tried as a whole does not run twice.
  Verdict verdict_;
};

}  // namespace

Verdict check(const Test& test, const Target& target, const CheckOptions& options) {
  Settings settled = target.settle(test);
  if (settled == test.settings) return allow_for_latitude(Judge(test, target, options).run(), test, target, options);
  Test copy = test;
  copy.settings = std::move(settled);
  return allow_for_latitude(Judge(copy, target, options).run(), copy, target, options);
}

}  // namespace lockstep
