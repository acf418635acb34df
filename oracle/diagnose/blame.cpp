#include "oracle/diagnose/blame.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "compiler/ir/text.h"
#include "compiler/ir/walk.h"
#include "compiler/skipping.h"
#include "compiler/spirv/tools.h"
#include "oracle/diagnose/false_ranges.h"
#include "oracle/diagnose/first_wrong_value.h"
#include "oracle/targets/rule_based.h"
#include "oracle/test/write_glsl.h"
#include "support/bits.h"

namespace lockstep {
namespace {

struct Snapshot {
  uint32_t index;
  std::string name;
  ir::Module module;
};

struct Allowance {
  FindingKind kind;
  std::string why;
  bool is_only_unknown = false;  // Tracking lost sight of the result, as it does of the bits of a float with a range.
};

// With `module` for the failed program.
TrackedRun track(const Failure& failure, const ir::Module& module) {
  const ReferenceModules reference(failure.test);
  std::vector<const ir::Module*> modules = reference.all();
  modules[failure.program] = &module;
  return run_tracked(failure.test, *failure.run.script, modules, failure.options);
}

// How the stage of that run allows what went wrong, if it does.
std::optional<Allowance> allows_failure(const Failure& failure, const TrackedRun& run) {
  if (run.reference.outcome.status == Status::undefined)
    return Allowance{FindingKind::undefined, run.reference.outcome.message};
  if (run.reference.outcome.status != Status::ok || !failure.run.mismatch) return std::nullopt;
  const Mismatch& wrong = *failure.run.mismatch;
  const auto* range = range_at(run.reference.expectations[wrong.buffer], failure.run.wrong_byte);
  if (range &&
      range->legal.contains((failure.run.around >> (range->offset % 8 * 8)) & low_mask(range->bits), range->bits)) {
    return Allowance{FindingKind::wrong_result, "it widens the legal results to " + range->legal.to_string()};
  }
  // A float's range often grows by a correct lowering into steps that we cannot follow; a fixed word never may.
  if (!wrong.range && run.free_bytes[wrong.buffer][wrong.offset])
    return Allowance{FindingKind::undefined, "it leaves the result undefined", true};
  return std::nullopt;
}

// The least count from 1 to `high` that `fails`, given that 0 does not and `high` does; or another that ends in the
// same rule.
size_t bisect(const std::vector<std::string_view>& rules, size_t high, const std::function<bool(size_t)>& fails) {
  size_t low = 0;
  const auto is_last = [&](std::string_view rule) { return rule == rules[high - 1]; };
  while (!std::all_of(&rules[low], &rules[high - 1], is_last)) {
    const size_t middle = (low + high) / 2;
    if (fails(middle)) {
      high = middle;
    } else {
      low = middle;
    }
  }
  return low + 1;
}

// Whether only the flags `exact` and `preserve` forbid what went wrong.
bool is_allowed_without_strict_flags(const Failure& failure, ir::Module module) {
  for (const ir::FunctionId function : module.functions.ids()) {
    ir::Function& fn = module.functions[function];
    for (const ir::Value id : ir::instrs(fn)) fn[id].flags &= static_cast<ir::Flags>(~ir::Flag::strict);
  }
  const TrackedRun run = track(failure, module);
  if (allows_failure(failure, run) || run.reference.outcome.status == Status::undecided) return true;
  const std::optional<Mismatch>& wrong = failure.run.mismatch;
  return run.reference.outcome.status == Status::ok && wrong && run.free_bytes[wrong->buffer][wrong->offset];
}

// A rule can be right, and yet be misled by what all rules share. This gives that part, or nothing. The rule was
// applied to `module`, and `is_harmless_without` runs the stage as far again.
std::string shared_part_at_fault(const Failure& failure, const RuleBased& target, const ir::Module& module,
                                 const std::function<bool(std::string_view part)>& is_harmless_without) {
  for (const ir::Op op : operations_with_false_ranges(failure, target, module)) {
    if (is_harmless_without(range_part_of(op))) return range_part_of(op);
  }
  // The rule does only what it declares that it may, but to instructions whose flags forbid that.
  if (is_harmless_without(inexact_rules) && is_allowed_without_strict_flags(failure, module))
    return std::string(inexact_rules);
  return "";
}

}  // namespace

void blame_first_cause(Failure& failure, Verdict& verdict) {
  if (failure.stage == 0) return;
  std::vector<Snapshot> earlier;
  revisit(failure, [&](uint32_t index, std::string_view name, const Stage& stage) {
    if (!stage.module()) return false;
    earlier.push_back({index, std::string(name), *stage.module()});
    return index + 1 < failure.stage;
  });
  // The cause is where the unbroken run of stages that allow the failure starts.
  std::optional<Allowance> allowance;
  const Snapshot* cause = nullptr;
  for (auto snapshot = earlier.rbegin(); snapshot != earlier.rend(); ++snapshot) {
    std::optional<Allowance> reason = allows_failure(failure, track(failure, snapshot->module));
    if (!reason) break;
    allowance = std::move(reason);
    cause = &*snapshot;
  }
  // The first stage reads SPIR-V, which can promise less than the IR that it was written from.
  if (!cause || (cause->index == 0 && allowance->is_only_unknown)) return;
  verdict.kind = allowance->kind;
  verdict.promise = Promise::no_new_results;
  verdict.rule = wording_of(verdict.promise, failure.options.rules);
  verdict.message = allowance->why + "; after " + verdict.blame + ", " + verdict.message;
  verdict.blame = cause->name;
  failure.stage = cause->index;
}

void blame_rule(const Failure& failure, Verdict& verdict, const std::function<bool(const ir::Module&)>& is_right) {
  const auto* target = dynamic_cast<const RuleBased*>(&failure.target);
  const std::optional<ir::Module> input = target ? input_of_stage(failure) : std::nullopt;
  if (!input) return;
  ir::Module output;
  const auto apply = [&](size_t most) {
    output = *input;
    return target->apply_rules(output, verdict.blame, failure.test.settings, most);
  };
  const std::vector<std::string_view> rules = apply(std::numeric_limits<size_t>::max());
  if (rules.empty()) return;
  const auto is_wrong = [&](size_t count) {
    apply(count);
    return !is_right(output);
  };
  const auto allows = [&](size_t count) {
    apply(count);
    return allows_failure(failure, track(failure, output)).has_value();
  };

  // Plain runs are the cheaper, so tracking only asks whether an earlier rule opened the way, by dropping `exact`, say.
  size_t count = is_right(output) ? rules.size() + 1 : bisect(rules, rules.size(), is_wrong);
  const auto was_allowed_before = [&] { return allows_failure(failure, track(failure, *input)).has_value(); };
  if (count > 1 && failure.run.script && allows(count - 1) && !was_allowed_before())
    count = bisect(rules, count - 1, allows);
  if (count > rules.size()) return;
  verdict.rewrite = rules[count - 1];
  if (!failure.run.script) return;

  output = *input;
  if (count > 1) apply(count - 1);
  const std::string part = shared_part_at_fault(failure, *target, output, [&](std::string_view skipped) {
    Settings settings = failure.test.settings;
    settings.compile.skipped.emplace_back(skipped);
    ir::Module module = *input;
    target->apply_rules(module, verdict.blame, settings, count);
    return is_right(module) && (!allows_failure(failure, track(failure, module)) || was_allowed_before());
  });
  if (part.empty()) return;
  verdict.message += fmt::format("; it misleads the rule {}", verdict.rewrite);
  verdict.rewrite = part;
}

spirv::Binary spirv_of_failed_stage(const Failure& failure) {
  spirv::Binary binary;
  revisit(failure, [&](uint32_t index, std::string_view /*name*/, const Stage& stage) {
    if (index == failure.stage && stage.spirv()) binary = *stage.spirv();
    return true;
  });
  return binary;
}

void add_listings(const Failure& failure, Verdict& verdict) {
  const Program& program = failure.test.programs[failure.program];
  const bool is_listed = !verdict.explanation.after.empty();  // By the target, more closely than its stages can.
  if (!is_listed) {
    verdict.explanation.before =
        failure.target.is_outside() ? spirv::disassemble(program.spirv.words) : ir::print(program.module);
    if (failure.target.limits().starts_from_glsl)
      verdict.explanation.before = glsl_for(program, failure.test.settings).or_throw().text;
  }
  ir::Module input = *ReferenceModules(failure.test).all()[failure.program];
  revisit(failure, [&](uint32_t index, std::string_view name, const Stage& stage) {
    verdict.explanation.stage_names.emplace_back(name);
    if (is_listed) return true;
    if (index + 1 == failure.stage) verdict.explanation.before = stage.listing();
    if (index + 1 == failure.stage && stage.module()) input = *stage.module();
    if (index < failure.stage) return true;
    verdict.explanation.after = stage.listing();
    verdict.explanation.first_wrong_value = first_wrong_value(failure, input, stage, verdict);
    return true;
  });
  if (verdict.explanation.stage_names.size() <= failure.stage) verdict.explanation.stage_names.push_back(verdict.blame);
}

}  // namespace lockstep
