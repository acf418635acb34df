// Operations whose result is the real one, rounded.
#include <algorithm>
#include <cmath>

#include "interpreter/tracking/alu_rules.h"
#include "interpreter/tracking/samples.h"

namespace lockstep::interpreter {

using ir::Op;
using ir::Rounding;

// The results of a correctly rounded operation, before any flush.
FloatSet AluRules::sampled(Op op, const Operands& operands, const Sets& sets) const {
  const auto samples = [&](unsigned i) {
    const bool is_float = i < float_sources_ && i < static_cast<unsigned>(ir::info(op).sources);
    return is_float ? Samples(sets[i], form_.source_bits) : Samples(operands[i].bits);
  };
  const bool mode_is_given = form_.rounding > Rounding::toward_zero || mode_binds_;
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
        if (may_truncate_) try_rounding(Rounding::toward_zero, {a, b, c});
        if (op == Op::fmin || op == Op::fmax) try_rounding(form_.rounding, {b, a});  // Opposite zeros.
      }
    }
  }
  return set;
}

// Adds what a product and a sum give, to the fused results in `set`. Returns whether the products could be listed.
bool AluRules::include_unfused(FloatSet& set, const Operands& operands, const Sets& sets) const {
  const unsigned bits = form_.result_bits;
  FloatSet product = sampled(Op::fmul, operands, sets);
  if (coarsens_doubles_) product = with_single_precision(product);
  if (may_flush_result_ && has_denormal(product, bits)) include_zeros(product);
  const bool is_exhaustive = std::all_of(sets.begin(), sets.end(), is_listed) && is_listed(product);
  if (!is_exhaustive) close_gaps(product, bits);
  const Interval fused = hull(set);
  include(set, sampled(Op::fadd, operands, {product, sets[2]}));
  const Interval all = hull(set);
  if (rules_ != Rules::vulkan || !is_finite(set) || (all.low == fused.low && all.high == fused.high)) {
    return is_exhaustive;
  }
  // Vulkan's fma inherits from the two steps, so their error is legal on the other side of the real result too. With a
  // declared mode, that result is up to an ulp from the fused one.
  const long double slack = mode_binds_ ? 2 * spacing(fused.magnitude(), bits) : 0;
  if (all.high > fused.high) include(set, set_within(2.0L * fused.low - all.high - slack, all.high, bits));
  if (all.low < fused.low) include(set, set_within(all.low, 2.0L * fused.high - all.low + slack, bits));
  return false;
}

Tag AluRules::rounded(const Operands& operands, const Sets& sets, uint64_t result, const Tree& tree) const {
  const unsigned bits = form_.result_bits;
  FloatSet set = sampled(op_, operands, sets);
  const Interval a = hull(sets[0]);
  bool is_exhaustive = std::all_of(sets.begin(), sets.end(), is_listed);  // The samples were all the values.
  switch (op_) {
    case Op::ffma:
      if (may_split()) is_exhaustive &= include_unfused(set, operands, sets);
      break;
    case Op::f2f:
      // Without `exact`, widening may undo the narrowing that made the operand.
      is_exhaustive &= exact_ || rules_ != Rules::vulkan || form_.source_bits > bits || a.low == a.high;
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
  if (may_flush_result_ && is_arithmetic() &&
      (set.low == smallest_normal(bits) || set.high == -smallest_normal(bits))) {
    include_zeros(set);
  }
  if (!is_exhaustive || !is_listed(set)) close_gaps(set, bits);
  if (coarsens_doubles_ && bits == 64) set = with_single_precision(set);
  // OpenCL's option to flush is only a hint.
  const bool must_flush = is_arithmetic() ? rules_ != Rules::opencl : op_ == Op::f2f && rules_ == Rules::vulkan;
  if (form_.flush_result && must_flush && !in_formula_ && has_denormal(set, bits) &&
      hull(set).magnitude() < smallest_normal(bits)) {
    set = {.nan = set.nan, .plus_zero = true, .minus_zero = true};
  }
  return conclude(set, result, consumer_decides_ && tree.roundings == 0 ? tree_of_one_step(operands, sets, set) : tree);
}

}  // namespace lockstep::interpreter
