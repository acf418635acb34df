// What each fast-math flag lets an instruction do with those that make its operands.
#include <algorithm>
#include <cmath>

#include "interpreter/tracking/alu_rules.h"
#include "interpreter/tracking/trees.h"

namespace lockstep::interpreter {

using ir::FastMath;
using ir::Op;

bool breaks_promise(const FloatSet& set, uint8_t fast_math) {
  const bool has_infinity = has_interval(set) && (std::isinf(set.low) || std::isinf(set.high));
  return (set.nan && fast_math & FastMath::no_nans) || (has_infinity && fast_math & FastMath::no_infinities);
}

Tag after_move(Operand value, unsigned bits, uint8_t fast_math, Facts& facts) {
  const bool is_exact = value.tag == Tag::exact;
  if (is_exact && ir::is_finite(value.bits, bits) && (value.bits & ~sign_bit(bits)) != 0) return Tag::exact;
  if (!is_exact && (!Facts::names_fact(value.tag) || facts[value.tag].set.integers)) return value.tag;
  FloatFact fact = is_exact ? FloatFact{set_of(value.bits, bits), {}, static_cast<uint8_t>(bits)} : facts[value.tag];
  if (breaks_promise(fact.set, fast_math)) return Tag::undefined;
  const bool may_lose_sign = fast_math & FastMath::no_signed_zeros && has_zero(fact.set);
  if (!may_lose_sign && !(is_exact && fact.set.nan)) return value.tag;
  if (may_lose_sign) include_zeros(fact.set);
  fact.pinned = false;
  return facts.add(fact);
}

// A promise about NaNs and infinities covers the operand that a select does not choose, too.
Tag AluRules::moved(const Operands& operands) const {
  Operands after = operands;
  for (unsigned i = op_ == Op::select ? 1 : 0; i < sources_; ++i) {
    after[i].tag = after_move(operands[i], form_.result_bits, specials_of_move_, facts_);
    if (after[i].tag == Tag::undefined && operands[i].tag != Tag::undefined) return Tag::undefined;
  }
  return op_ == Op::select ? select(after).tag : after[0].tag;
}

// Associativity alone joins only sums with sums, and products with products.
bool AluRules::may_reorder_with(Operand operand) const {
  if (!is_tree(operand)) return false;
  if (allows(FastMath::transform)) return true;
  if (!allows(FastMath::reassociate)) return false;
  if (facts_[operand.tag].tree.is_product) return op_ == Op::fmul || op_ == Op::fdiv || op_ == Op::ffma;
  return op_ == Op::fadd || op_ == Op::fsub || op_ == Op::ffma;
}

bool AluRules::may_be_unrounded(Operand operand) const {
  if (!is_tree(operand) || facts_[operand.tag].tree.is_exact || op_ == Op::fneg || op_ == Op::fabs) return false;
  if (consumer_decides_) return allows(FastMath::contract) && facts_[operand.tag].tree.may_be_rounded;
  // One step that rounds as declared where it is stored may still merge with the step that uses it.
  return rules_ == Rules::vulkan && facts_[operand.tag].tree.roundings == 1;
}

// For an instruction that is not rearranged itself, but that one of its users may merge with.
Tree AluRules::tree_of_one_step(const Operands& operands, const Sets& sets, const FloatSet& results) const {
  const bool converts = op_ >= Op::i2f && op_ <= Op::f2f;
  if (!is_arithmetic() && !converts) return {};
  const auto towards = [&](ir::Rounding rounding) {
    const ir::AluForm form{op_, form_.source_bits, form_.result_bits, rounding};
    return ir::to_double(ir::evaluate(form, {operands[0].bits, operands[1].bits, operands[2].bits}), form_.result_bits);
  };
  const bool is_real =
      hull(results).low == hull(results).high && towards(ir::Rounding::up) == towards(ir::Rounding::down);
  const bool widens = op_ == Op::f2f && form_.source_bits <= form_.result_bits;
  if (converts && (is_real || widens)) return {};
  if (!std::all_of(sets.begin(), sets.begin() + float_sources_, is_finite) || (converts && !is_finite(results)))
    return {.ceiling = HUGE_VAL, .roundings = 1, .is_product = op_ == Op::fmul};
  const Precision held = precision(form_.result_bits);
  if (converts) {
    Tree converted = leaf(hull(results));
    converted.roundings = 1;
    converted.is_exact = false;
    return converted;
  }
  const Tree a = leaf(hull(sets[0])), b = leaf(hull(sets[1]));
  Tree tree = op_ == Op::fadd || op_ == Op::fsub ? sum(a, op_ == Op::fadd ? b : negated(b), held) : product(a, b, held);
  if (op_ == Op::ffma) tree = sum(tree, leaf(hull(sets[2])), held);
  tree.may_be_rounded = !is_real || op_ == Op::ffma;
  return tree;
}

}  // namespace lockstep::interpreter
