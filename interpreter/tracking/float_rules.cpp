// Operations that take or give floats.
#include <cmath>

#include "interpreter/tracking/alu_rules.h"
#include "interpreter/tracking/approximations.h"
#include "interpreter/tracking/trees.h"

namespace lockstep::interpreter {

using ir::Op;
using ir::Rounding;

namespace {

// The values of a set at which an operation that is monotonic on each side of zero takes its extremes.
struct Samples {
  std::array<uint64_t, 5> values{};
  unsigned count = 0;

  explicit Samples(uint64_t only) { add(only); }
  Samples(const FloatSet& set, unsigned bits) {
    if (has_interval(set)) add(ir::from_double(set.low, bits));
    if (set.low < set.high) add(ir::from_double(set.high, bits));
    if (set.plus_zero) add(0);
    if (set.minus_zero) add(sign_bit(bits));
    if (set.nan) add(low_mask(bits));
  }
  void add(uint64_t value) { values[count++] = value; }
  const uint64_t* begin() const { return values.data(); }
  const uint64_t* end() const { return values.data() + count; }
};

bool is_arithmetic(Op op) { return op >= Op::fadd && op <= Op::ffma; }
bool is_comparison(Op op) { return op >= Op::feq && op <= Op::fge; }

bool is_ordinary(uint64_t value, unsigned bits) {
  return ir::is_finite(value, bits) && (value & low_mask(bits - 1)) > uint64_t{1} << ir::fraction_bits(bits);
}

}  // namespace

// The common case: operands and result exact, normal and not zero, and only one way to round.
bool AluRules::plainly_exact(const Operands& operands, uint64_t result) const {
  if (ir::is_approximate(op_) || has_free_ties() || op_ == Op::fldexp || op_ == Op::f2i || op_ == Op::f2u) return false;
  const bool may_round = is_arithmetic(op_) || op_ == Op::ffract || op_ == Op::fquantize16 || op_ >= Op::i2f;
  if (may_round && (!rounds_as_machine_ || (op_ == Op::ffma && rules_ == Rules::vulkan))) return false;
  for (unsigned i = 0; i < sources_; ++i) {
    if (operands[i].tag != Tag::exact) return false;
    if (i < float_sources_ && !is_ordinary(operands[i].bits, form_.source_bits)) return false;
  }
  return !float_result_ || is_ordinary(result, form_.result_bits);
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
    sets[i] = tag == Tag::exact ? set_of(operands[i].bits, form_.source_bits) : facts_[tag].set;
    if (is_sign_operation && rules_ == Rules::ieee) continue;
    if (!preserve_ && !is_finite(sets[i])) doubt = Tag::undefined;
    if (may_flush_sources_ && has_denormal(sets[i], form_.source_bits)) include_zeros(sets[i]);
    if (!preserve_ && has_zero(sets[i])) include_zeros(sets[i]);
  }
  if (doubt != Tag::exact) {
    return {doubt, converts_to_integer && partial_ ? "converts a float that may not fit the integer" : nullptr};
  }
  if (is_sign_operation) return sign_operation(operands[0], sets[0], result);
  if (is_comparison(op_)) return comparison(operands, sets);
  if (!float_result_) return to_integer(operands, sets);
  const bool all_finite = std::all_of(sets.begin(), sets.begin() + float_sources_, is_finite);
  if (!exact_ && (is_arithmetic(op_) || op_ == Op::fdiv)) {
    if (all_finite) return rearranged(operands, sets, result);
    if (std::any_of(operands.begin(), operands.end(), [&](Operand one) { return is_tree(one); })) return Tag::ambiguous;
  }
  if (ir::is_approximate(op_)) return all_finite ? approximated(sets, result) : Tag::ambiguous;
  return rounded(operands, sets, result);
}

Tag AluRules::conclude(FloatSet set, uint64_t result, const Tree& tree) const {
  const unsigned bits = form_.result_bits;
  if (!preserve_ && !is_finite(set)) return Tag::undefined;
  if ((may_flush_result_ && has_denormal(set, bits)) || (!preserve_ && has_zero(set))) include_zeros(set);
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
  return is_tree(operand) ? facts_[operand.tag].tree : leaf(hull(set));
}

Tag AluRules::rearranged(const Operands& operands, const Sets& sets, uint64_t result) const {
  const unsigned bits = form_.result_bits;
  const Tree a = tree_of(operands[0], sets[0]), b = tree_of(operands[1], sets[1]);
  Tree tree;
  if (op_ == Op::fadd || op_ == Op::fsub) {
    tree = sum(a, op_ == Op::fadd ? b : negated(b), bits);
  } else if (op_ != Op::fdiv) {
    tree = product(a, b, bits);
    if (op_ == Op::ffma) tree = sum(tree, tree_of(operands[2], sets[2]), bits);
  } else if (const auto reciprocal = approximate(Op::frcp, hull(sets[1]), {}, bits, rules_)) {
    tree = product(a, leaf(*reciprocal), bits);
    tree.roundings += 2;  // A true division may err by 2.5 ulps of its own result.
  } else {
    return Tag::ambiguous;
  }
  const std::optional<FloatSet> set = results_of(tree, bits);
  return set ? conclude(*set, result, tree) : Tag::ambiguous;
}

Tag AluRules::approximated(const Sets& sets, uint64_t result) const {
  const auto range = approximate(op_, hull(sets[0]), hull(sets[1]), form_.result_bits, rules_);
  if (!range || !(range->low <= range->high)) return Tag::ambiguous;
  return conclude(set_of(*range, form_.result_bits), result);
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
  if (out_of_range < samples.count) return {Tag::ambiguous, "converts a float that may not fit the integer"};
  return {Tag::undefined, "converts a float that does not fit the integer"};
}

Tag AluRules::comparison(const Operands& operands, Sets sets) const {
  const unsigned bits = form_.source_bits;
  if (!exact_ && (is_tree(operands[0]) || is_tree(operands[1])) && is_finite(sets[0]) && is_finite(sets[1])) {
    // A compiler may move terms across: a + b < c may become a < c - b.
    const Tree difference = sum(tree_of(operands[0], sets[0]), negated(tree_of(operands[1], sets[1])), bits);
    if (const auto set = results_of(difference, bits)) sets = {*set, set_of(0, bits)};
  }
  const Interval a = hull(sets[0]), b = hull(sets[1]);
  const bool are_points = a.low == a.high && b.low == b.high;
  if ((op_ == Op::feq || op_ == Op::fneu) && !are_points && a.low <= b.high && b.low <= a.high) return Tag::ambiguous;
  const ir::AluForm form{op_, form_.source_bits, 1};
  std::array<bool, 2> seen{};
  for (const uint64_t x : Samples(sets[0], bits)) {
    for (const uint64_t y : Samples(sets[1], bits)) seen[ir::evaluate(form, {x, y})] = true;
  }
  return seen[0] && seen[1] ? Tag::ambiguous : Tag::exact;
}

// The results of a correctly rounded operation, before any flush.
FloatSet AluRules::sampled(Op op, const Operands& operands, const Sets& sets) const {
  const auto samples = [&](unsigned i) {
    const bool is_float = i < float_sources_ && i < static_cast<unsigned>(ir::info(op).sources);
    return is_float ? Samples(sets[i], form_.source_bits) : Samples(operands[i].bits);
  };
  const bool mode_is_given = form_.rounding > Rounding::toward_zero || rounds_as_machine_;
  ir::AluForm form{op, form_.source_bits, form_.result_bits, form_.rounding};
  FloatSet set;
  const auto try_rounding = [&](Rounding rounding, std::array<uint64_t, 4> values) {
    form.rounding = rounding;
    include(set, ir::evaluate(form, values), form.result_bits);
  };
  for (const uint64_t a : samples(0)) {
    for (const uint64_t b : samples(1)) {
      for (const uint64_t c : samples(2)) {
        try_rounding(mode_is_given ? form_.rounding : Rounding::up, {a, b, c});
        if (!mode_is_given) try_rounding(Rounding::down, {a, b, c});
        if (op == Op::fmin || op == Op::fmax) try_rounding(form_.rounding, {b, a});  // Opposite zeros.
      }
    }
  }
  return set;
}

Tag AluRules::rounded(const Operands& operands, const Sets& sets, uint64_t result) const {
  const unsigned bits = form_.result_bits;
  FloatSet set = sampled(op_, operands, sets);
  const Interval a = hull(sets[0]);
  bool is_exhaustive = std::all_of(sets.begin(), sets.end(), is_listed);  // The samples were all the values.
  switch (op_) {
    case Op::ffma:
      if (rules_ == Rules::vulkan) {  // It need not be fused.
        FloatSet product = sampled(Op::fmul, operands, sets);
        if (may_flush_result_ && has_denormal(product, bits)) include_zeros(product);
        is_exhaustive &= is_listed(product);
        if (!is_exhaustive) close_gaps(product, bits);
        include(set, sampled(Op::fadd, operands, {product, sets[2]}));
      }
      break;
    case Op::ffract:
      if (!is_exhaustive && std::floor(a.low) != std::floor(a.high)) include(set, FloatSet{1, 1, false, true, true});
      break;
    case Op::fround_even:
      for (const double end : {a.low, a.high}) {
        if (!has_free_ties() || end - std::floor(end) != 0.5) continue;
        include(set, ir::from_double(std::floor(end), bits), bits);
        include(set, ir::from_double(std::ceil(end), bits), bits);
      }
      break;
    case Op::fmin:
    case Op::fmax:
      set.nan |= partial_ && (sets[0].nan || sets[1].nan);
      // The winner's tree goes on growing: min(a * b, c) + d may become min(a * b + d, c + d).
      for (const Operand operand : {operands[0], operands[1]}) {
        if (is_tree(operand) && operand.bits == result && is_single(set)) return operand.tag;
      }
      break;
    case Op::fsign:
      if (sets[0].nan) return Tag::undefined;
      [[fallthrough]];
    case Op::fsat:
    case Op::fquantize16:
      if (has_zero(set) && (op_ != Op::fsat || sets[0].minus_zero)) include_zeros(set);
      break;
    case Op::frexp_sig:
      if (!is_finite(sets[0])) return Tag::undefined;
      if (a.low != a.high) return Tag::ambiguous;
      break;
    case Op::fldexp: {
      const int64_t exponent = sign_extend(operands[1].bits, 32);
      if (partial_ && (exponent > ir::max_exponent(bits) + 1 || !is_finite(set))) return Tag::undefined;
      if (partial_ && exponent < ir::min_exponent(bits)) include_zeros(set);
      break;
    }
    default: break;
  }
  // A result that is tiny before rounding may be flushed, even if it rounds up to a normal number.
  if (may_flush_result_ && is_arithmetic(op_) &&
      (set.low == smallest_normal(bits) || set.high == -smallest_normal(bits))) {
    include_zeros(set);
  }
  if (!is_exhaustive || !is_listed(set)) close_gaps(set, bits);
  if (form_.flush_result && is_arithmetic(op_) && has_denormal(set, bits) &&
      hull(set).magnitude() < smallest_normal(bits)) {
    set = {.nan = set.nan, .plus_zero = true, .minus_zero = true};
  }
  return conclude(set, result);
}

}  // namespace lockstep::interpreter
