// Our own compiler as a target.
#include "compiler/eu/backend.h"
#include "compiler/passes/pipeline.h"
#include "compiler/skipping.h"
#include "oracle/check.h"
#include "oracle/rule_based.h"
#include "oracle/targets/built_in.h"
#include "oracle/targets/stages.h"

namespace lockstep {
namespace {

class PassRelay final : public passes::Observer {
 public:
  explicit PassRelay(StageSink& sink) : sink_(sink) {}
  void entering(std::string_view pass, const ir::Module& /*module*/) override { sink_.entering(pass); }
  bool changed(std::string_view pass, const ir::Module& module) override { return sink_.stage(pass, IrStage(module)); }
  void rule_fired(std::string_view rule) override { sink_.rule_fired(rule); }

 private:
  StageSink& sink_;
};

class BackEndRelay final : public eu::Observer {
 public:
  explicit BackEndRelay(StageSink& sink) : sink_(sink) {}
  void entering(std::string_view pass) override { sink_.entering(pass); }
  bool changed(std::string_view pass, const eu::Kernel& kernel) override { return sink_.stage(pass, EuStage(kernel)); }
  void invalid(std::string_view pass, std::string_view why) override { sink_.failed(pass, FindingKind::invalid, why); }

 private:
  StageSink& sink_;
};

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

  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    return guarded([&] {
      std::optional<ir::Module> module = run_front_end(program, settings, sink);
      PassRelay passes(sink);
      BackEndRelay back_end(sink);
      if (module && passes::run_pipeline(*module, settings.compile, plants_, passes)) {
        *eu::compile(*module, settings.compile, plants_, back_end);
      }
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

 private:
  Plants plants_;
};

}  // namespace

Result<std::unique_ptr<Target>> make_self_target(const TargetOptions& options) {
  if (!options.argument.empty()) return Error{ErrorKind::bad_input, "the target 'self' takes no argument"};
  if (!options.tool.empty())
    return Error{ErrorKind::bad_input, "the target 'self' is built in, so --tool cannot name another build"};
  return std::unique_ptr<Target>(std::make_unique<SelfTarget>(options.plants));
}

}  // namespace lockstep
