// Matches a pattern against the instructions that lead to a value, through their swizzles, trying each order of
// commutative sources. A guard is evaluated on the ranges of what was matched, one component at a time.
#include "compiler/passes/algebra/matcher.h"

#include "compiler/ir/query.h"
#include "compiler/passes/rewrite.h"
#include "compiler/skipping.h"
#include "support/check.h"

namespace lockstep::passes {

using namespace ir;
using analysis::Range;

namespace {

template <class Test>
bool each_component(const Function& fn, const Operand& operand, Test test) {
  for (unsigned i = 0; i < operand.type.components; ++i) {
    if (!test(trace_component(fn, operand.src, i), i)) return false;
  }
  return true;
}

bool same(const Function& fn, const Operand& a, const Operand& b) {
  return a.type == b.type &&
         each_component(fn, a, [&](Src part, unsigned i) { return part == trace_component(fn, b.src, i); });
}

bool all_from(const Function& fn, const Operand& operand, Op op) {
  return each_component(fn, operand, [&](Src part, unsigned) { return fn.op(part.value) == op; });
}

// A quick test of the root's sources, which turns away most rules.
bool may_match(const ParsedRule& rule, bool commutes, Op first, Op second) {
  const auto fits = [](Op wanted, Op actual) { return wanted == Op::none || wanted == actual; };
  const auto [left, right] = rule.source_ops;
  return (fits(left, first) && fits(right, second)) || (commutes && fits(left, second) && fits(right, first));
}

Op source_op(const Function& fn, Value id, unsigned i) {
  if (i >= fn[id].num_srcs) return Op::none;
  const Op op = fn.op(fn.operand(id, i));
  return op == Op::vec || op == Op::mov ? Op::constant : op;  // As a constant vector would be.
}

// Constants are computed exactly, floats too; `transfer` does not, since an instruction may round differently.
Range guard_operation(const AluForm& form, Type type, std::span<const Range> operands) {
  std::array<uint64_t, 4> bits{};
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].constant()) return analysis::transfer(form, type, operands);
    bits[i] = operands[i].ones;
  }
  return Range::exactly(type, evaluate(form, bits));
}

}  // namespace

Matcher::Matcher(const Function& fn, const PassContext& ctx)
    : fn_(fn),
      ctx_(ctx),
      ranges_(ctx.module, fn, ctx.plants),
      assumed_flags_(skips(ctx.options, inexact_rules) ? Flag::strict : 0) {
  for (const std::string& name : ctx.options.skipped) {
    if (const std::optional<Op> op = op_of_range_part(name)) ranges_.ignore(*op);
  }
}

const ParsedRule* Matcher::find(const RuleSet& rules, Value id) {
  const std::span<const ParsedRule> candidates = rules.rules_for(fn_.op(id));
  if (candidates.empty() || !fn_.type(id).is_numeric()) return nullptr;
  const bool commutes = is_commutative(fn_.op(id));
  const Op first = source_op(fn_, id, 0), second = source_op(fn_, id, 1);
  for (const ParsedRule& rule : candidates) {
    if (may_match(rule, commutes, first, second) && matches(rule, id) && !skips(ctx_.options, rule.rule.name))
      return &rule;
  }
  return nullptr;
}

bool Matcher::matches(const ParsedRule& rule, Value id) {
  for (uint32_t order = 0; order < 1U << rule.commutative_terms.size(); ++order) {
    bound_ = swapped_ = 0;
    flags_ = assumed_flags_;
    flushes_ = false;
    for (size_t i = 0; i < rule.commutative_terms.size(); ++i)
      swapped_ |= (order >> i & 1) << rule.commutative_terms[i];
    if (!match(rule.pattern, rule.pattern.root(), whole(fn_, id))) continue;

    const uint8_t required = (flags_ & Flag::exact ? Fp::rounded_value : 0) |
                             (flags_ & Flag::preserve ? Fp::specials : 0) | (flushes_ ? Fp::denormals : 0);
    if (rule.rule.changes & required) continue;

    arguments_.clear();
    for (uint8_t term : rule.argument_terms) arguments_.push_back(matched_[term]);
    bool guarded = true;
    for (const Formula& guard : rule.guards) guarded = guarded && holds(guard, fn_.type(id).components);
    if (guarded) return true;
  }
  return false;
}

bool Matcher::match(const Formula& pattern, uint8_t index, const Operand& operand) {
  const Term& term = pattern.terms()[index];
  if (!term.admits(operand.type)) return false;
  if (bound_ >> index & 1) return same(fn_, matched_[index], operand);
  bound_ |= 1U << index;
  matched_[index] = operand;

  switch (term.kind) {
    case Term::Kind::operation: return match_operation(pattern, index, operand);
    case Term::Kind::parameter: return !term.constant || all_from(fn_, operand, Op::constant);
    case Term::Kind::undef: return all_from(fn_, operand, Op::undef);
    default:
      return each_component(fn_, operand, [&](Src part, unsigned) {
        const Instr& instr = fn_[part.value];
        return instr.op == Op::constant &&
               apply_modifiers(part, instr.imm, instr.type.bits) == term.literal(instr.type);
      });
  }
}

bool Matcher::match_operation(const Formula& pattern, uint8_t index, const Operand& operand) {
  const Term& term = pattern.terms()[index];
  const Value id = operand.src.value;
  const Instr& instr = fn_[id];
  if (instr.op != term.op || operand.src.tag != 0) return false;
  if (instr.has(Flag::saturate) && index != pattern.root()) return false;
  const bool reduces = is_reduction(instr.op);
  if (!reduces && instr.mode != static_cast<uint8_t>(term.rounding)) return false;
  if (instr.op == Op::bitcast && fn_.type(fn_.operand(id, 0)).bits != instr.type.bits) return false;

  // The rules are proved for the symmetric roundings: rounding up, -(a * b) is not a * -b.
  if (instr.type.is_float() && ctx_.module.controls(instr.type.bits).rounding > Rounding::toward_zero) return false;

  // Every instruction counts: an inexact comparison may not take apart the exact sum that it reads.
  if (index == pattern.root() || !ctx_.planted(Bug::exact_root_only)) flags_ |= instr.flags & Flag::strict;
  for (unsigned i = 0; i < term.arity; ++i) {
    const Src src = fn_.src(id, i < 2 && (swapped_ >> index & 1) ? 1 - i : i);
    const Type type = fn_.type(src.value).vector(reduces ? instr.mode : operand.type.components);
    flushes_ |= type.is_float() && ctx_.module.controls(type.bits).denormals == Denormals::flush;
    const bool direct = reduces || operand.src.swizzle == identity_swizzle;
    if (!match(pattern, term.srcs[i], {direct ? src : compose(operand.src, src), type})) return false;
  }
  return !term.single_use || ctx_.analyses.uses().count(id) <= 1;
}

bool Matcher::holds(const Formula& guard, unsigned components) {
  const std::vector<Term>& terms = guard.terms();
  guard.infer_types(arguments_, b1, guard_types_);
  if (guard_values_.size() < terms.size()) guard_values_.resize(terms.size());

  const auto value_of = [&](const Term& term, Type type, unsigned component) {
    if (term.kind == Term::Kind::parameter) return ranges_.of(arguments_[term.value].src, component);
    if (term.kind == Term::Kind::width) return Range::exactly(type, arguments_[term.value].type.bits);
    if (term.is_literal()) return Range::exactly(type, term.literal(type));
    if (term.op == Op::bitcast) return guard_values_[term.srcs[0]].reinterpreted(type);
    std::array<Range, 4> operands;
    for (unsigned i = 0; i < term.arity; ++i) operands[i] = guard_values_[term.srcs[i]];
    return guard_operation(guard.form(ctx_.module, guard_types_, term, type), type, {operands.data(), term.arity});
  };
  for (unsigned component = 0; component < components; ++component) {
    for (size_t i = 0; i < terms.size(); ++i) {
      if (terms[i].live) guard_values_[i] = value_of(terms[i], guard_types_[i], component);
    }
    if (guard_values_[guard.root()].constant() != 1) return false;
  }
  return true;
}

Value Matcher::build_replacement(const ParsedRule& rule, Builder& builder, Value id) const {
  builder.flags = rule.replacement_flags(flags_);
  builder.promised_fast_math = 0;
  return with_saturate_of(builder, id, rule.replacement.build(builder, arguments_, fn_.type(id), {.fold = true}));
}

bool apply_rules(Function& fn, const PassContext& ctx, const RuleSet& rules) {
  Matcher matcher(fn, ctx);
  // What a rule builds is matched in turn, so rules that undid each other would never end.
  uint32_t budget = 16 * fn.instrs.size();
  return rewrite_instrs(ctx.module, fn, [&](Builder& builder, Value id) {
    const ParsedRule* rule = matcher.find(rules, id);
    if (!rule) return Value::none;
    LOCKSTEP_CHECK(budget-- != 0);
    ctx.observer.rule_fired(rule->rule.name);
    return matcher.build_replacement(*rule, builder, id);
  });
}

}  // namespace lockstep::passes
