// Our own compiler as a target.
#include "compiler/eu/backend.h"
#include "compiler/passes/pipeline.h"
#include "compiler/skipping.h"
#include "compiler/tgsi/tgsi.h"
#include "oracle/check.h"
#include "oracle/target_kind.h"
#include "oracle/targets/rule_based.h"
#include "oracle/targets/stages.h"

namespace lockstep {
namespace {

// Hands the stages of both halves of the compiler on, and knows whether anything told it to stop.
class Relay final : public passes::Observer, public eu::Observer {
 public:
  explicit Relay(StageSink& sink) : sink_(sink) {}
  void entering(std::string_view pass, const ir::Module& /*module*/) override { entering(pass); }
  void entering(std::string_view pass) override {
    last_pass_ = pass;
    sink_.entering(pass);
  }
  bool changed(std::string_view pass, const ir::Module& module) override { return hand_on(pass, IrStage(module)); }
  bool changed(std::string_view pass, const eu::Kernel& kernel) override { return hand_on(pass, EuStage(kernel)); }
  void rule_fired(std::string_view rule) override { sink_.rule_fired(rule); }
  void invalid(std::string_view pass, std::string_view why) override {
    is_stopped_ = true;
    sink_.failed(pass, FindingKind::invalid, why);
  }

  // Whether the compiler goes on. If it has ended by itself, its good stages so far must not count as a pass.
  bool goes_on(bool has_finished) {
    if (!has_finished && !is_stopped_) invalid(last_pass_, "the compiler ends here, without an error or a result");
    return !is_stopped_;
  }

 private:
  bool hand_on(std::string_view pass, const Stage& stage) {
    is_stopped_ = !sink_.stage(pass, stage);
    return !is_stopped_;
  }

  StageSink& sink_;
  std::string last_pass_;
  bool is_stopped_ = false;
};

// A branch off the pipeline. It comes last, so that it is never taken for the cause of a later stage's result.
void take_through_tgsi(const ir::Module& lowered, const ir::Module& source, StageSink& sink) {
  constexpr std::string_view name = "tgsi_round_trip";
  sink.entering(name);
  const Result<tgsi::Written> written = tgsi::write(lowered, source);
  if (written) sink.stage(name, TgsiStage(*written, lowered.subgroup_size));
}

// Lets a pass apply so many rules, and then has the options, which the matcher reads afresh each time, skip them all.
class RuleQuota final : public passes::Observer {
 public:
  RuleQuota(const CompileOptions& given, size_t quota) : options(given), quota_(quota) {}
  void rule_fired(std::string_view rule) override {
    fired.push_back(rule);
    if (fired.size() != quota_) return;
    for (std::string_view name : passes::rule_names()) options.skipped.emplace_back(name);
    for (std::string_view name : passes::fold_names()) options.skipped.emplace_back(name);
  }

  CompileOptions options;
  std::vector<std::string_view> fired;

 private:
  size_t quota_;
};

class SelfTarget final : public Target, public RuleBased {
 public:
  explicit SelfTarget(const Plants& plants) : plants_(plants) {}

  std::string description() const override { return "self"; }
  Rules rules() const override { return Rules::ieee; }
  TargetLimits limits() const override { return {.takes_graphics = true}; }

  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    return guarded([&] {
      std::optional<ir::Module> module = run_front_end(program, settings, sink, plants_);
      Relay relay(sink);
      if (!module || !relay.goes_on(passes::run_pipeline(*module, settings.compile, plants_, relay))) return Done{};
      const bool has_finished = eu::compile(*module, settings.compile, plants_, relay).or_throw().finished;
      if (relay.goes_on(has_finished)) take_through_tgsi(*module, program.module, sink);
      return Done{};
    });
  }

  std::optional<Settings> without(const Verdict& finding, const Settings& settings) const override {
    const std::string& cause = finding.rewrite.empty() ? finding.blame : finding.rewrite;
    if (!can_skip(cause)) return std::nullopt;
    Settings avoiding = settings;
    if (!skips(avoiding.compile, cause)) avoiding.compile.skipped.push_back(cause);
    return avoiding;
  }

  // For a pass of the back end: the rule that is wrong by itself, or else one that the failure needs.
  void investigate(const Test& test, Verdict& finding, bool /*in_full*/) const override {
    const std::vector<std::string_view> rules = eu::rule_names(finding.blame);
    for (const bool alone : {true, false}) {
      for (std::string_view rule : rules) {
        Test trial = test;
        for (std::string_view other : rules) {
          if ((other != rule) == alone) trial.settings.compile.skipped.emplace_back(other);
        }
        const Verdict verdict = check(trial, *this, {.investigate = false, .only_stage = finding.blame});
        if ((verdict.judgement == Judgement::finding && verdict.blame == finding.blame) != alone) continue;
        finding.rewrite = rule;
        return;
      }
    }
  }

  std::vector<std::string_view> apply_rules(ir::Module& module, const std::string& stage, const Settings& settings,
                                            size_t most) const override {
    RuleQuota quota(settings.compile, most);
    passes::run_passes(module, {&stage, 1}, quota.options, plants_, quota);
    return std::move(quota.fired);
  }

  analysis::Ranges ranges_of(const ir::Module& module, const ir::Function& fn) const override {
    return {module, fn, plants_};
  }

 private:
  Plants plants_;
};

Result<std::unique_ptr<Target>> make_self_target(const TargetOptions& options) {
  if (!options.argument.empty()) return Error{ErrorKind::bad_input, "the target 'self' takes no argument"};
  if (!options.tool.empty())
    return Error{ErrorKind::bad_input, "the target 'self' is built in, so --tool cannot name another build"};
  return std::unique_ptr<Target>(std::make_unique<SelfTarget>(options.plants));
}

StageKind kind_of_own_stage(std::string_view stage) {
  if (stage == "eu_allocate") return StageKind::register_allocator;
  return stage.starts_with("eu_") ? StageKind::back_end_pass : StageKind::pass;
}

std::vector<std::string_view> all_passes() {
  std::vector<std::string_view> names;
  for (std::string_view pass : passes::pass_names()) names.push_back(pass);
  for (std::string_view pass : eu::pass_names()) names.push_back(pass);
  return names;
}

std::vector<std::string_view> all_rules() {
  std::vector<std::string_view> names;
  for (std::string_view rule : passes::rule_names()) names.push_back(rule);
  for (std::string_view rule : passes::fold_names()) names.push_back(rule);
  return names;
}

}  // namespace

TargetKind self_kind() {
  return {.name = "self",
          .make = make_self_target,
          .is_lockstep_itself = true,
          .kind_of_stage = kind_of_own_stage,
          .passes = all_passes,
          .rules = all_rules};
}

}  // namespace lockstep
