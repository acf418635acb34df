// The ranges of the results of operations on integers and booleans.
#include <algorithm>

#include "compiler/analysis/range.h"

namespace lockstep::analysis {

using namespace ir;

namespace {

__extension__ using Wide = __int128;

// Narrows `range` to bounds that were worked out without wrapping, unless they would wrap.
void bound(Range& range, Wide low, Wide high) {
  if (low < 0 || high > low_mask(range.type.bits)) return;
  range.low = static_cast<uint64_t>(low);
  range.high = static_cast<uint64_t>(high);
}

void bound_signed(Range& range, Wide low, Wide high) {
  const Wide limit = sign_bit(range.type.bits);
  if (low < -limit || high >= limit) return;
  range.signed_low = static_cast<int64_t>(low);
  range.signed_high = static_cast<int64_t>(high);
}

unsigned trailing_zeros(const Range& range) { return std::countr_one(range.zeros); }

void clear_low_bits(Range& range, unsigned count) { range.zeros |= low_mask(count) & low_mask(range.type.bits); }

void arithmetic(Range& r, Op op, const Range& a, const Range& b) {
  switch (op) {
    case Op::iadd:
      bound(r, Wide{a.low} + b.low, Wide{a.high} + b.high);
      bound_signed(r, Wide{a.signed_low} + b.signed_low, Wide{a.signed_high} + b.signed_high);
      return clear_low_bits(r, std::min(trailing_zeros(a), trailing_zeros(b)));
    case Op::isub:
      bound(r, Wide{a.low} - b.high, Wide{a.high} - b.low);
      bound_signed(r, Wide{a.signed_low} - b.signed_high, Wide{a.signed_high} - b.signed_low);
      return clear_low_bits(r, std::min(trailing_zeros(a), trailing_zeros(b)));
    case Op::imul:
      if (std::bit_width(a.high) + std::bit_width(b.high) < 128) bound(r, Wide{a.low} * b.low, Wide{a.high} * b.high);
      return clear_low_bits(r, trailing_zeros(a) + trailing_zeros(b));
    case Op::ineg: return bound_signed(r, -Wide{a.signed_high}, -Wide{a.signed_low});
    // As unsigned: the size of the most negative number is itself.
    case Op::iabs: return bound(r, 0, std::max<Wide>(-Wide{a.signed_low}, a.signed_high));
    case Op::isign: return bound_signed(r, -1, 1);
    case Op::imin: return bound_signed(r, std::min(a.signed_low, b.signed_low), std::min(a.signed_high, b.signed_high));
    case Op::imax: return bound_signed(r, std::max(a.signed_low, b.signed_low), std::max(a.signed_high, b.signed_high));
    case Op::umin: return bound(r, std::min(a.low, b.low), std::min(a.high, b.high));
    case Op::umax: return bound(r, std::max(a.low, b.low), std::max(a.high, b.high));
    // A division by zero may give anything.
    case Op::udiv: return b.low != 0 ? bound(r, a.low / b.high, a.high / b.low) : void();
    case Op::umod: return b.low != 0 ? bound(r, 0, std::min(a.high, b.high - 1)) : void();
    case Op::irem: return b.signed_low > 0 ? bound_signed(r, 1 - b.signed_high, b.signed_high - 1) : void();
    case Op::imod: return b.signed_low > 0 ? bound(r, 0, b.high - 1) : void();
    case Op::umul_high: return bound(r, 0, std::min(a.high, b.high));
    case Op::uadd_carry: return bound(r, 0, Wide{a.high} + b.high > low_mask(a.type.bits));
    case Op::usub_borrow: return bound(r, 0, a.low < b.high);
    default: return;
  }
}

void shift(Range& r, Op op, const Range& a, const Range& count) {
  const unsigned bits = a.type.bits;
  if (!count.constant()) return op == Op::ushr ? bound(r, 0, a.high) : void();
  const auto by = static_cast<unsigned>(count.ones & (bits - 1));
  if (op == Op::ishl) {
    r.zeros = (a.zeros << by | low_mask(by)) & low_mask(bits);
    r.ones = (a.ones << by) & low_mask(bits);
    bound(r, Wide{a.low} << by, Wide{a.high} << by);
  } else if (op == Op::ushr) {
    r.zeros = a.zeros >> by;
    r.ones = a.ones >> by;
    bound(r, a.low >> by, a.high >> by);
  } else {
    bound_signed(r, a.signed_low >> by, a.signed_high >> by);
  }
}

void bitwise(Range& r, Op op, std::span<const Range> operands) {
  const Range &a = operands.front(), &b = operands.back();
  const auto known = [&](uint64_t zeros, uint64_t ones) {
    r.zeros = zeros & low_mask(r.type.bits);
    r.ones = ones & low_mask(r.type.bits);
  };
  switch (op) {
    case Op::iand: return known(a.zeros | b.zeros, a.ones & b.ones), bound(r, 0, std::min(a.high, b.high));
    case Op::ior: return known(a.zeros & b.zeros, a.ones | b.ones), bound(r, std::max(a.low, b.low), r.high);
    case Op::ixor: return known((a.zeros & b.zeros) | (a.ones & b.ones), (a.zeros & b.ones) | (a.ones & b.zeros));
    case Op::inot: return known(a.ones, a.zeros);
    case Op::ishl:
    case Op::ishr:
    case Op::ushr: return shift(r, op, a, b);
    case Op::ubfe: return bound(r, 0, low_mask(static_cast<unsigned>(b.high)));
    case Op::bit_count: return bound(r, 0, a.type.bits);
    case Op::find_lsb:
    case Op::ufind_msb:
    case Op::ifind_msb: return bound_signed(r, -1, a.type.bits - 1);
    case Op::pack64: return known(a.zeros | b.zeros << 32, a.ones | b.ones << 32);
    case Op::unpack64_hi: return known(a.zeros >> 32, a.ones >> 32);
    case Op::b2i:
    case Op::unpack64_lo:
    case Op::u2u: return known(a.zeros, a.ones), bound(r, a.low, a.high);
    case Op::i2i: return known(a.zeros, a.ones), bound_signed(r, a.signed_low, a.signed_high);
    default: return;
  }
}

// The comparison's result, if the ranges decide it.
std::optional<bool> known_comparison(Op op, const Range& a, const Range& b) {
  const auto decide = [](bool always, bool never) { return always || never ? std::optional(always) : std::nullopt; };
  const bool below = a.high < b.low, less = a.signed_high < b.signed_low;
  const bool differ =
      below || less || b.high < a.low || b.signed_high < a.signed_low || ((a.zeros & b.ones) | (a.ones & b.zeros)) != 0;
  switch (op) {
    case Op::ieq: return decide(false, differ);
    case Op::ine: return decide(differ, false);
    case Op::ilt: return decide(less, a.signed_low >= b.signed_high);
    case Op::ige: return decide(a.signed_low >= b.signed_high, less);
    case Op::ult: return decide(below, a.low >= b.high);
    default: return decide(a.low >= b.high, below);
  }
}

}  // namespace

Range transfer(const AluForm& form, Type result, std::span<const Range> operands) {
  const Op op = form.op;
  const Range &a = operands.front(), &b = operands.back();
  if (op == Op::mov) return a;
  if (op == Op::select) return a.constant() ? operands[a.ones ? 1 : 2] : operands[1].joined(operands[2]);
  if (result.is_float() || a.type.is_float()) return transfer_float(form, result, operands);

  if (std::all_of(operands.begin(), operands.end(), [](const Range& range) { return range.constant().has_value(); })) {
    std::array<uint64_t, 4> bits{};
    for (size_t i = 0; i < operands.size(); ++i) bits[i] = operands[i].ones;
    return Range::exactly(result, evaluate(form, bits));
  }
  Range range = Range::any(result);
  if (op >= Op::ieq && op <= Op::uge) {
    const std::optional<bool> decided = known_comparison(op, a, b);
    return decided ? Range::exactly(result, *decided) : range;
  }
  if (op < Op::iand) {
    arithmetic(range, op, a, b);
  } else {
    bitwise(range, op, operands);
  }
  return range.tightened();
}

}  // namespace lockstep::analysis
