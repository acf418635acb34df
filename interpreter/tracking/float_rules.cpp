// Operations that take or give floats.
#include <cmath>

#include "interpreter/tracking/alu_rules.h"
#include "interpreter/tracking/approximations.h"
#include "interpreter/tracking/opencl_results.h"
#include "interpreter/tracking/samples.h"
#include "interpreter/tracking/trees.h"

namespace lockstep::interpreter {

using ir::FastMath;
using ir::Op;

namespace {

bool is_comparison(Op op) { return op >= Op::feq && op <= Op::fge; }

bool is_ordinary(uint64_t value, unsigned bits) {
  return ir::is_finite(value, bits) && (value & low_mask(bits - 1)) > uint64_t{1} << ir::fraction_bits(bits);
}

// Where OpenCL's fast division has a bound.
bool is_moderate(const FloatSet& set) {
  const Interval range = hull(set);
  return range.magnitude() == 0 || (range.magnitude() >= 0x1p-62 && range.magnitude() <= 0x1p62);
}

// The built-in that a kernel's SPIR-V has for an approximate operation.
const OpenclBound* opencl_row(Op op) {
  static const auto rows = [] {
    constexpr std::pair<Op, std::string_view> names[] = {
        {Op::fdiv, "divide"},       {Op::frcp, "divide"},       {Op::fsqrt, "sqrt"},      {Op::frsq, "rsqrt"},
        {Op::fexp2, "native_exp2"}, {Op::flog2, "native_log2"}, {Op::fexp, "native_exp"}, {Op::flog, "native_log"},
        {Op::fpow, "native_powr"},  {Op::fsin, "native_sin"},   {Op::fcos, "native_cos"}};
    std::array<const OpenclBound*, ir::op_count> by_op{};
    for (const auto& [operation, name] : names) by_op[index_of(operation)] = opencl_bound(name);
    return by_op;
  }();
  return rows[index_of(op)];
}

}  // namespace

// The common case: operands and result exact, normal and not zero, and only one way to round.
bool AluRules::plainly_exact(const Operands& operands, uint64_t result) const {
  if (ir::is_approximate(op_) || has_free_ties() || op_ == Op::fldexp || op_ == Op::f2i || op_ == Op::f2u) return false;
  const bool may_round = is_arithmetic() || op_ == Op::ffract || op_ == Op::fquantize16 || op_ >= Op::i2f;
  if (may_round && (!mode_binds_ || may_truncate_ || may_split() || consumer_decides_)) return false;
  if (coarsens_doubles_ || (is_arithmetic() && !exact_)) return false;
  for (unsigned i = 0; i < sources_; ++i) {
    if (operands[i].tag != Tag::exact) return false;
    if (i < float_sources_ && !is_ordinary(operands[i].bits, form_.source_bits)) return false;
  }
  return !float_result_ || is_ordinary(result, form_.result_bits);
}

FloatSet AluRules::operand_set(Operand operand) const {
  if (operand.tag == Tag::exact) return set_of(operand.bits, form_.source_bits);
  const FloatFact& fact = facts_[operand.tag];
  FloatSet set = fact.set;
  if (may_be_unrounded(operand)) {
    if (const auto merged = results_of(fact.tree, precision(fact.bits))) include(set, *merged);
  }
  return set;
}

Ruling AluRules::floating(const Operands& operands, uint64_t result) const {
  if (plainly_exact(operands, result)) return Tag::exact;
  const bool converts_to_integer = op_ == Op::f2i || op_ == Op::f2u;
  const bool is_sign_operation = op_ == Op::fneg || op_ == Op::fabs;
  Tag doubt = Tag::exact;
  Sets sets;
  for (unsigned i = 0; i < sources_; ++i) {
    const Tag tag = operands[i].tag;
    if (i >= float_sources_ || !Facts::names_fact(tag)) doubt = std::max(doubt, facts_.doubt(tag));
    if (i >= float_sources_ || doubt != Tag::exact) continue;
    sets[i] = operand_set(operands[i]);
    if (coarsens_doubles_ && form_.source_bits == 64) sets[i] = with_single_precision(sets[i]);
    if (is_sign_operation && rules_ == Rules::ieee) continue;
    if (consumer_decides_ && may_be_unrounded(operands[i]) &&
        !results_of(facts_[tag].tree, precision(form_.source_bits)))
      doubt = Tag::ambiguous;  // It overflows only if it is rounded.
    if (breaks_promise(sets[i], fast_math_)) doubt = Tag::undefined;
    if (may_flush_sources_ && has_denormal(sets[i], form_.source_bits)) include_zeros(sets[i]);
    if (allows(FastMath::no_signed_zeros) && has_zero(sets[i])) include_zeros(sets[i]);
  }
  if (doubt != Tag::exact) {
    return {doubt,
            converts_to_integer && partial_ && !is_kernel_ ? "converts a float that may not fit the integer" : nullptr};
  }
  if (is_sign_operation) return sign_operation(operands[0], sets[0], result);
  if (is_comparison(op_)) return comparison(operands, sets);
  if (!float_result_) return to_integer(operands, sets);
  const bool all_finite = std::all_of(sets.begin(), sets.begin() + float_sources_, is_finite);
  if (is_arithmetic() || op_ == Op::fdiv) {
    const bool reorders =
        std::any_of(operands.begin(), operands.end(), [&](Operand one) { return may_reorder_with(one); });
    const bool multiplies_instead = op_ == Op::fdiv && allows(FastMath::reciprocal);
    if (all_finite && (!exact_ || reorders || multiplies_instead)) return rearranged(operands, sets, result);
    if (reorders) return Tag::ambiguous;
    if (!exact_ && is_arithmetic() && rules_ != Rules::ieee) return with_special_operands(operands, sets, result);
  }
  if (is_kernel_ && rules_ == Rules::opencl && opencl_row(op_)) return by_opencl_table(sets, result);
  if (ir::is_approximate(op_)) return all_finite ? approximated(sets, result) : Tag::ambiguous;
  return rounded(operands, sets, result);
}

Tag AluRules::conclude(FloatSet set, uint64_t result, const Tree& tree) const {
  const unsigned bits = form_.result_bits;
  if (breaks_promise(set, fast_math_)) return Tag::undefined;
  if ((may_flush_result_ && has_denormal(set, bits)) || (allows(FastMath::no_signed_zeros) && has_zero(set)))
    include_zeros(set);
  const bool pinned = is_single(set) && set.contains(result, bits);
  return pinned && tree.roundings == 0 ? Tag::exact : facts_.add({set, tree, form_.result_bits, pinned});
}

Tag AluRules::sign_operation(Operand operand, FloatSet set, uint64_t result) const {
  if (rules_ == Rules::ieee && operand.tag == Tag::exact) return Tag::exact;
  Tree tree = operand.tag == Tag::exact ? Tree{} : facts_[operand.tag].tree;
  tree = op_ == Op::fneg ? negated(tree) : absolute(tree);
  set = op_ == Op::fneg ? negated(set) : absolute(set, form_.source_bits);
  if (rules_ != Rules::ieee) return conclude(set, result, tree);
  return facts_.add({set, tree, form_.result_bits, is_single(set)});
}

Tree AluRules::tree_of(Operand operand, const FloatSet& set) const {
  return may_reorder_with(operand) ? facts_[operand.tag].tree : leaf(hull(set));
}

// Keeping infinities and NaNs does not forbid an identity that removes one: x - x, x * 0, and a + b - a.
Tag AluRules::with_special_operands(const Operands& operands, const Sets& sets, uint64_t result) const {
  const bool may_cancel = op_ == Op::fmul ? has_zero(sets[0]) || has_zero(sets[1])
                                          : op_ == Op::ffma || (!is_finite(sets[0]) && !is_finite(sets[1]));
  // As a tree that overflows, it leaves open whatever is computed from it without `exact`.
  return may_cancel ? Tag::ambiguous : rounded(operands, sets, result, {.ceiling = HUGE_VAL, .roundings = 1});
}

// A single step on operands that no other step made has no other form, and is correctly rounded.
std::optional<FloatSet> AluRules::rounded_once(const Operands& operands, const Sets& sets) const {
  if (rules_ != Rules::vulkan || in_formula_ || op_ > Op::fmul) return std::nullopt;
  if (operands[0].tag != Tag::exact || operands[1].tag != Tag::exact) return std::nullopt;
  FloatSet set = sampled(op_, operands, sets);
  const Interval range = hull(set);
  const double tiny = smallest_normal(form_.result_bits);
  if (form_.flush_result && range.magnitude() < tiny && !set.nan) {
    // x * 1 and x + 0 may become x, which nothing flushes.
    const auto is_identity = [&](Operand one) {
      return std::fabs(ir::to_double(one.bits, form_.source_bits)) == (op_ == Op::fmul ? 1 : 0);
    };
    if (!is_identity(operands[0]) && !is_identity(operands[1])) return FloatSet{.plus_zero = true, .minus_zero = true};
  }
  if (!is_finite(set) || has_zero(set)) return std::nullopt;
  if (may_flush_result_ && range.low <= tiny && range.high >= -tiny) return std::nullopt;
  if (!is_listed(sets[0]) || !is_listed(sets[1])) close_gaps(set, form_.result_bits);
  return coarsens_doubles_ ? with_single_precision(set) : set;
}

Tag AluRules::rearranged(const Operands& operands, const Sets& sets, uint64_t result) const {
  const unsigned bits = form_.result_bits;
  const Precision held = precision(bits);
  const Tree a = tree_of(operands[0], sets[0]), b = tree_of(operands[1], sets[1]);
  Tree tree;
  if (op_ == Op::fadd || op_ == Op::fsub) {
    tree = sum(a, op_ == Op::fadd ? b : negated(b), held);
  } else if (op_ != Op::fdiv) {
    tree = product(a, b, held);
    if (op_ == Op::ffma) tree = sum(tree, tree_of(operands[2], sets[2]), held);
  } else if (rules_ == Rules::opencl && bits == 32 && !(is_moderate(sets[0]) && is_moderate(sets[1]))) {
    return Tag::ambiguous;
  } else if (const auto reciprocal = approximate(Op::frcp, hull(sets[1]), {}, bits, rules_, may_flush_result_)) {
    tree = product(a, leaf(*reciprocal), held);
    tree.roundings += 2;  // A true division may err by 2.5 ulps of its own result.
  } else {
    return Tag::ambiguous;
  }
  const std::optional<FloatSet> set = results_of(tree, held);
  if (!set) return Tag::ambiguous;
  return conclude(tree.is_exact ? *set : rounded_once(operands, sets).value_or(*set), result, tree);
}

Tag AluRules::by_opencl_table(const Sets& sets, uint64_t result) const {
  const Sets operands = op_ == Op::frcp ? Sets{FloatSet{1, 1}, sets[0]} : sets;
  const size_t count = op_ == Op::frcp ? 2 : sources_;
  const auto set =
      opencl_results({*opencl_row(op_), {.bits = form_.result_bits}, may_flush_result_}, {operands.data(), count});
  return set ? conclude(*set, result) : Tag::ambiguous;
}

Tag AluRules::approximated(const Sets& sets, uint64_t result) const {
  const auto range = approximate(op_, hull(sets[0]), hull(sets[1]), form_.result_bits, rules_, may_flush_result_);
  if (!range || !(range->low <= range->high)) return Tag::ambiguous;
  const unsigned bits = form_.result_bits;
  return conclude(rules_ == Rules::vulkan ? set_within(range->low, range->high, bits) : set_of(*range, bits), result);
}

// Conversions, classification and frexp's exponent.
Ruling AluRules::to_integer(const Operands& operands, const Sets& sets) const {
  const bool is_conversion = op_ == Op::f2i || op_ == Op::f2u;
  if (op_ == Op::frexp_exp && !is_finite(sets[0])) return Tag::undefined;
  const double limit = static_cast<double>(sign_bit(form_.result_bits)) * (op_ == Op::f2u ? 2 : 1);
  const Samples samples(sets[0], form_.source_bits);
  const ir::AluForm form{op_, form_.source_bits, form_.result_bits};
  const uint64_t result = ir::evaluate(form_, {operands[0].bits});
  unsigned out_of_range = 0;
  bool varies = false;
  for (const uint64_t sample : samples) {
    const double whole = std::trunc(ir::to_double(sample, form_.source_bits));
    out_of_range += !(whole < limit && whole >= (op_ == Op::f2u ? 0 : -limit));
    varies |= ir::evaluate(form, {sample}) != result;
  }
  if (!is_conversion || !partial_ || out_of_range == 0) return varies ? Tag::ambiguous : Tag::exact;
  if (is_kernel_) return Tag::ambiguous;
  if (out_of_range < samples.count) return {Tag::ambiguous, "converts a float that may not fit the integer"};
  return {Tag::undefined, "converts a float that does not fit the integer"};
}

Tag AluRules::comparison(const Operands& operands, Sets sets) const {
  const unsigned bits = form_.source_bits;
  const bool may_move_terms = may_reorder_with(operands[0]) || may_reorder_with(operands[1]);
  const bool all_finite = is_finite(sets[0]) && is_finite(sets[1]);
  if (may_move_terms && !all_finite && rules_ != Rules::ieee) return Tag::ambiguous;
  if (may_move_terms && all_finite) {
    // A compiler may move terms across: a + b < c may become a < c - b.
    const Tree difference = sum(tree_of(operands[0], sets[0]), negated(tree_of(operands[1], sets[1])), precision(bits));
    if (const auto set = results_of(difference, precision(bits))) sets = {*set, set_of(0, bits)};
  }
  const Interval a = hull(sets[0]), b = hull(sets[1]);
  const bool are_listed = is_listed(sets[0]) && is_listed(sets[1]);  // Then the samples are all that they can be.
  if ((op_ == Op::feq || op_ == Op::fneu) && !are_listed && a.low <= b.high && b.low <= a.high) return Tag::ambiguous;
  const ir::AluForm form{op_, form_.source_bits, 1};
  std::array<bool, 2> seen{};
  for (const uint64_t x : Samples(sets[0], bits)) {
    for (const uint64_t y : Samples(sets[1], bits)) seen[ir::evaluate(form, {x, y})] = true;
  }
  return seen[0] && seen[1] ? Tag::ambiguous : Tag::exact;
}

}  // namespace lockstep::interpreter
