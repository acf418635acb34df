// Sets of scalars, and the search through a function that finds them.
#include "compiler/analysis/range.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/floats.h"
#include "compiler/ir/query.h"

namespace lockstep::analysis {

using namespace ir;

namespace {

constexpr unsigned max_depth = 12;

Range modified(const Range& range, Op op) { return transfer_float({.op = op}, range.type, {&range, 1}); }

// For `Bug::range_mul_underflow`: the least positive result, if the operands of this product are all positive.
double least_positive_product(const AluForm& form, const std::array<Range, 4>& operands) {
  const bool multiplies = form.op == Op::fmul || (form.op == Op::ffma && operands[2].min >= 0);
  if (!multiplies || operands[0].min <= 0 || operands[1].min <= 0) return -HUGE_VAL;
  return to_double(uint64_t{1} << (form.flush_result ? fraction_bits(form.result_bits) : 0), form.result_bits);
}

// For `Bug::range_across_bitcast`: any number that has the sign of those in `from`.
Range of_same_sign(const Range& from, Type type) {
  Range range = Range::any(type);
  if (from.type.is_float()) {
    if (from.min >= 0) range.signed_low = from.min > 0 ? 1 : 0;
    if (from.max <= 0) range.signed_high = from.max < 0 ? -1 : 0;
    return range.tightened();
  }
  const double least = to_double(1, type.bits);
  if (from.signed_low >= 0) range.min = from.signed_low > 0 ? least : 0;
  if (from.signed_high <= 0) range.max = from.signed_high < 0 ? -least : 0;
  range.nan = from.signed_low < 0 && from.signed_high > 0;
  return range.tightened();
}

// For `Bug::range_min_max_nan`: the bounds as if no operand were a NaN.
Range bounded_without_nans(const AluForm& form, std::span<Range> operands, bool gives_nan) {
  for (Range& operand : operands) operand.nan = false;
  Range range = transfer(form, operands[0].type, operands);
  range.nan = gives_nan;
  range.zeros = range.ones = 0;
  return range;
}

// For `Bug::range_shift_unmasked`: the bound of a right shift that is done in 32 bits, if that is another one.
std::optional<Range> shifted_as_word(Op op, const Range& value, const Range& count) {
  const unsigned bits = value.type.bits;
  if ((op != Op::ushr && op != Op::ishr) || !count.constant() || count.ones % 32 < bits) return std::nullopt;
  return Range::between(value.type, 0, value.high >> count.ones % 32);
}

}  // namespace

Range Range::any(Type type) {
  if (type.is_float()) return {.type = type, .min = -HUGE_VAL, .max = HUGE_VAL, .nan = true};
  const auto largest = static_cast<int64_t>(low_mask(type.bits - 1));
  return {.type = type, .high = low_mask(type.bits), .signed_low = -largest - 1, .signed_high = largest};
}

Range Range::exactly(Type type, uint64_t bits) {
  Range range{.type = type, .zeros = ~bits & low_mask(type.bits), .ones = bits};
  if (type.is_float()) {
    range.nan = is_nan(bits, type.bits);
    range.min = range.max = range.nan ? 0 : to_double(bits, type.bits);
  } else {
    range.low = range.high = bits;
    range.signed_low = range.signed_high = sign_extend(bits, type.bits);
  }
  return range;
}

Range Range::between(Type type, uint64_t low, uint64_t high) {
  Range range = any(type);
  range.low = low;
  range.high = high;
  return range.tightened();
}

bool Range::contains(uint64_t bits) const {
  if ((bits & zeros) != 0 || (~bits & ones) != 0) return false;
  if (type.is_float()) {
    const double value = to_double(bits, type.bits);
    return std::isnan(value) ? nan : min <= value && value <= max;
  }
  const int64_t value = sign_extend(bits, type.bits);
  return low <= bits && bits <= high && signed_low <= value && value <= signed_high;
}

Range Range::joined(const Range& other) const {
  return {.type = type,
          .zeros = zeros & other.zeros,
          .ones = ones & other.ones,
          .low = std::min(low, other.low),
          .high = std::max(high, other.high),
          .signed_low = std::min(signed_low, other.signed_low),
          .signed_high = std::max(signed_high, other.signed_high),
          .min = std::min(min, other.min),
          .max = std::max(max, other.max),
          .nan = nan || other.nan};
}

Range Range::tightened() const {
  Range range = *this;
  const uint64_t mask = low_mask(type.bits), sign = sign_bit(type.bits);
  if (type.is_float()) {
    if (zeros & sign) range.min = std::max(min, 0.0);
    if (ones & sign) range.max = std::min(max, 0.0);
    // A zero or a NaN may have either sign.
    if (!nan && min > 0) range.zeros |= sign;
    if (!nan && max < 0) range.ones |= sign;
    return range;
  }

  range.low = std::max(low, ones);
  range.high = std::min(high, ~zeros & mask);
  if ((signed_low < 0) == (signed_high < 0)) {
    range.low = std::max(range.low, static_cast<uint64_t>(signed_low) & mask);
    range.high = std::min(range.high, static_cast<uint64_t>(signed_high) & mask);
  }
  if ((range.low & sign) == (range.high & sign)) {
    range.signed_low = std::max(signed_low, sign_extend(range.low, type.bits));
    range.signed_high = std::min(signed_high, sign_extend(range.high, type.bits));
  }
  const uint64_t shared = mask & ~low_mask(static_cast<unsigned>(std::bit_width(range.low ^ range.high)));
  range.zeros |= ~range.low & shared;
  range.ones |= range.low & shared;
  return range;
}

Range Range::reinterpreted(Type as) const {
  if (const std::optional<uint64_t> bits = constant()) return exactly(as, *bits);
  Range range = any(as);
  range.zeros = zeros;
  range.ones = ones;
  return range.tightened();
}

Range Ranges::of(Src src, unsigned component, unsigned depth) {
  src = trace_component(fn_, src, component);
  const Instr& instr = fn_[src.value];
  if (instr.op == Op::constant) return Range::exactly(instr.type, apply_modifiers(src, instr.imm, instr.type.bits));
  Range range = of_value(src.value, depth);
  if (src.tag & Src::abs) range = modified(range, Op::fabs);
  return src.tag & Src::negate ? modified(range, Op::fneg) : range;
}

Range Ranges::of_value(Value id, unsigned depth) {
  if (const uint32_t slot = slots_.grown_to(id)) return known_[slot - 1];
  const Type type = fn_.type(id);
  if (depth == max_depth || std::ranges::count(ignored_, fn_.op(id)) != 0) return Range::any(type.scalar());

  // A phi that depends on itself meets this entry.
  const size_t index = known_.size();
  known_.push_back(Range::any(type.scalar()));
  slots_[id] = static_cast<uint32_t>(index + 1);
  Range range = of_component(id, 0, depth + 1);
  for (unsigned i = 1; i < type.components; ++i) range = range.joined(of_component(id, i, depth + 1));
  return known_[index] = range;
}

Range Ranges::of_component(Value id, unsigned component, unsigned depth) {
  const Instr& instr = fn_[id];
  const Type type = instr.type.scalar();
  switch (instr.op) {
    case Op::local_index: return Range::between(type, 0, module_.invocations() - 1);
    case Op::local_id: return Range::between(type, 0, module_.workgroup_size[component] - 1);
    case Op::subgroup_lane: return Range::between(type, 0, module_.subgroup_size ? module_.subgroup_size - 1 : 31);
    case Op::bitcast: {
      if (fn_.type(fn_.operand(id, 0)).bits != type.bits) return Range::any(type);
      const Range source = of(fn_.operand(id, 0), component, depth);
      const bool keeps_sign = plants_.planted(Bug::range_across_bitcast) && source.type.is_float() != type.is_float();
      return keeps_sign ? of_same_sign(source, type) : source.reinterpreted(type);
    }
    case Op::phi: {
      if (plants_.planted(Bug::range_vector_phi) && type.is_int()) component = 0;
      std::optional<Range> range;
      for (const Src& src : fn_.srcs(id)) {
        Range one = of(src.value, component, depth);
        if (plants_.planted(Bug::range_phi_of_select) && type.is_int() && fn_.op(src.value) == Op::select) {
          one = Range::between(type, 0, 1).joined(of(fn_.src(src.value, 1), component, depth));
        }
        range = range ? range->joined(one) : one;
      }
      return range.value_or(Range::any(type));
    }
    default: return is_alu(instr.op) ? of_alu(id, component, depth) : Range::any(type);
  }
}

Range Ranges::of_alu(Value id, unsigned component, unsigned depth) {
  const Instr& instr = fn_[id];
  std::array<Range, 4> operands;
  for (unsigned i = 0; i < instr.num_srcs; ++i) operands[i] = of(fn_.src(id, i), component, depth);
  const AluForm form = alu_form(module_, fn_, id);
  if (plants_.planted(Bug::range_compare_nan) && (form.op == Op::flt || form.op == Op::fge)) {
    operands[0].nan = operands[1].nan = false;
  }
  Range range = transfer(form, instr.type.scalar(), {operands.data(), instr.num_srcs});
  if (plants_.planted(Bug::range_mul_underflow)) {
    range.min = std::max(range.min, least_positive_product(form, operands));
    range.max = std::max(range.max, range.min);
  }
  if (plants_.planted(Bug::range_min_max_nan) && (form.op == Op::fmin || form.op == Op::fmax || form.op == Op::fsat)) {
    range = bounded_without_nans(form, {operands.data(), instr.num_srcs}, range.nan);
  }
  if (plants_.planted(Bug::range_shift_unmasked)) {
    range = shifted_as_word(form.op, operands[0], operands[1]).value_or(range);
  }
  if (instr.has(Flag::saturate)) range = modified(range, Op::fsat);

  const bool computes_float = instr.type.is_float() && instr.op > Op::fabs;
  if (!computes_float || instr.has(Flag::preserve)) return range;
  // A zero may have either sign. A NaN is undefined here, but still counts: shaders that ask for no float controls
  // rely on isnan(double(x)) all the same.
  range.zeros = range.ones = 0;
  return range.tightened();
}

}  // namespace lockstep::analysis
