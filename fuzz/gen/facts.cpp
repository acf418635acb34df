#include "fuzz/gen/facts.h"

#include <algorithm>

#include "compiler/ir/floats.h"
#include "fuzz/gen/numbers.h"

namespace lockstep::gen {
namespace {

using ir::Op;

constexpr uint64_t unbounded = ~uint64_t{0};

uint64_t saturating_add(uint64_t a, uint64_t b) { return a + b < a ? unbounded : a + b; }
uint64_t saturating_multiply(uint64_t a, uint64_t b) { return a != 0 && b > unbounded / a ? unbounded : a * b; }
uint64_t units_at(const Facts& small, unsigned scale) {
  return saturating_multiply(small.max, uint64_t{1} << (scale - small.scale));
}

uint64_t integer_bound(Op op, unsigned bits, const OperandFacts& operands, std::optional<uint64_t> constant) {
  const uint64_t a = operands[0].max, b = operands[1].max;
  const bool are_positive = a < sign_bit(bits) && b < sign_bit(bits);
  const uint64_t count = constant.value_or(0) & (bits - 1);
  switch (op) {
    case Op::select: return std::max(b, operands[2].max);
    case Op::iadd: return saturating_add(a, b);
    case Op::imul: return saturating_multiply(a, b);
    case Op::iand:
    case Op::umin: return std::min(a, b);
    case Op::umax: return std::max(a, b);
    case Op::imin:
    case Op::imax: return are_positive ? std::max(a, b) : unbounded;
    case Op::ior:
    case Op::ixor: return low_mask(static_cast<unsigned>(std::bit_width(a | b)));
    case Op::udiv: return a / std::max<uint64_t>(constant.value_or(1), 1);
    case Op::umod: return std::min(a, b - 1);
    case Op::ushr: return a >> count;
    case Op::ishl: return constant ? saturating_multiply(a, uint64_t{1} << count) : unbounded;
    case Op::ubfe: return low_mask(static_cast<unsigned>(std::min<uint64_t>(operands[2].max, 64)));
    case Op::u2u: return a;
    case Op::bit_count: return static_cast<uint64_t>(std::bit_width(a));
    case Op::b2i:
    case Op::uadd_carry:
    case Op::usub_borrow: return 1;
    default: return unbounded;
  }
}

}  // namespace

Facts constant_facts(ir::Type type, uint64_t bits) {
  if (!type.is_float()) return {.max = bits, .nonzero = bits != 0, .uniform = true};
  const double magnitude = ir::to_double(bits & ~sign_bit(type.bits), type.bits);
  for (uint8_t scale = 0; scale <= 4 && magnitude <= 1024; ++scale) {
    const double units = magnitude * power_of_two(scale);
    const auto whole = static_cast<uint64_t>(units);
    if (static_cast<double>(whole) == units) return {.max = whole, .scale = scale, .small = true, .raw = true};
  }
  return {.raw = true};
}

Facts either(const Facts& a, const Facts& b) {
  const uint8_t scale = std::max(a.scale, b.scale);
  return {.max = std::max(units_at(a, scale), units_at(b, scale)),
          .scale = scale,
          .small = a.small && b.small,
          .raw = a.raw && b.raw,
          .nonzero = a.nonzero && b.nonzero,
          .uniform = a.uniform && b.uniform};
}

Facts integer_facts(Op op, unsigned bits, const OperandFacts& operands, std::optional<uint64_t> constant) {
  const uint64_t bound = integer_bound(op, bits, operands, constant);
  const bool keeps_nonzero = op == Op::ior || op == Op::umax || (op == Op::iadd && bound < low_mask(bits));
  return {.max = std::min(bound, low_mask(bits)),
          .nonzero = keeps_nonzero && (operands[0].nonzero || operands[1].nonzero),
          .uniform = std::all_of(operands.begin(), operands.begin() + ir::info(op).sources,
                                 [](const Facts& facts) { return facts.uniform; })};
}

Facts sum(const Facts& a, const Facts& b) {
  if (!a.small || !b.small) return {};
  const unsigned scale = std::max(a.scale, b.scale);
  return small_facts(saturating_add(units_at(a, scale), units_at(b, scale)), scale);
}

// A factor of zero does not shrink the bound: a * (b + c) may be evaluated as written whatever a is.
Facts product(const Facts& a, const Facts& b) {
  if (!a.small || !b.small) return {};
  return small_facts(saturating_multiply(std::max<uint64_t>(a.max, 1), std::max<uint64_t>(b.max, 1)),
                     a.scale + b.scale);
}

Facts sum_of(unsigned count, const Facts& each) { return product(small_facts(count, 0), each); }

uint64_t whole_bound(const Facts& small) { return (small.max + low_mask(small.scale)) >> small.scale; }

bool is_within(const Facts& facts, const Facts& bound) {
  return facts.small && facts.scale <= bound.scale && units_at(facts, bound.scale) <= bound.max;
}

Facts storage_bound(unsigned bits) { return bits == 16 ? small_facts(31, 1) : small_facts(1023, 2); }

}  // namespace lockstep::gen
