// Instructions with integer sources. Each source is extended by its own type, and the result is exact until it is
// truncated or clamped to the destination.
//
// Public sources leave these open, so they are a model, and hardware may differ:
// - Negating the least signed integer wraps at the source's width, and an unsigned source is negated exactly. Intel's
//   compiler counts on a byte or a word being widened first, so its code gets that. Where both compilers leave the
//   order open, the other models widen first.
// - Division by zero gives a quotient of all ones, and the dividend as the remainder.
// - A flag together with saturation tests the clamped result.
// - The accumulator has 64 bits for each channel, whatever the type.
#include <bit>

#include "interpreter/eu/alu.h"
#include "interpreter/eu/conditions.h"

namespace lockstep::simulator {
namespace {

using eu::Opcode;

constexpr Wide no_such_bit = 0xFFFFFFFF;

uint32_t dword(Wide value) { return static_cast<uint32_t>(value); }

// Mesa counts on bytes and words wrapping, except that it emits a move from w to d for both orders. Neither compiler
// shows what a dword does for a result of 64 bits.
bool widens_before_modifier(const Operation& operation, eu::Type type) {
  if (operation.widens_first && size_of(type) < 4) return true;
  if (operation.model == Model::usual) return false;
  const eu::Inst& inst = operation.inst;
  if (size_of(inst.dst.type) == 8) return type == eu::Type::d;
  return inst.op == Opcode::mov && type == eu::Type::w && inst.dst.type == eu::Type::d;
}

void apply_modifiers(const Operation& operation, const eu::Operand& operand, Wide& value) {
  const eu::Inst& inst = operation.inst;
  if (is_logic(inst.op)) {
    value = ~value;
    return;
  }
  if (operand.abs && value < 0) value = -value;
  if (operand.negate) value = -value;
  if (widens_before_modifier(operation, operand.type)) return;
  if (is_signed(operand.type)) value = IntegerRange(operand.type).wrap(value);  // -INT_MIN is INT_MIN.
}

Wide multiply(Wide a, Wide b) {
  Wide result = 0;
  if (!__builtin_mul_overflow(a, b, &result)) return result;
  // Only uq * uq gets here. The low bits stay right, and the value stays beyond every type's range.
  return static_cast<uint64_t>(result) + ((a < 0) == (b < 0) ? 1 : -1) * (Wide{1} << 126);
}

Wide shift(const eu::Inst& inst, Wide value, Wide count) {
  const unsigned bits = size_of(inst.dst.type) == 8 || size_of(inst.src[0].type) == 8 ? 64 : 32;
  const unsigned distance = dword(count) % bits;
  if (inst.op == Opcode::shl) return value * (Wide{1} << distance);
  return (inst.op == Opcode::shr ? value & low_mask(bits) : value) >> distance;
}

uint32_t reverse_bits(uint32_t x) {
  x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
  x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
  x = (x >> 4 & 0x0F0F0F0F) | (x & 0x0F0F0F0F) << 4;
  return __builtin_bswap32(x);
}

Wide extract_field(bool extend_sign, unsigned width, unsigned offset, Wide value) {
  if (width == 0) return 0;
  const uint64_t field = static_cast<uint64_t>(value >> offset) & low_mask(width);
  return extend_sign ? Wide{sign_extend(field, width)} : Wide{field};
}

Wide divide(eu::MathFunction function, Wide a, Wide b) {
  const bool quotient = function == eu::MathFunction::iqot;
  if (b == 0) return quotient ? -1 : a;
  return quotient ? a / b : a % b;
}

Wide rotate(const eu::Inst& inst, Wide value, Wide count) {
  const unsigned bits = 8 * size_of(inst.src[0].type);
  const unsigned left = dword(inst.op == Opcode::rol ? count : -count) % bits;
  const UnsignedWide own = static_cast<uint64_t>(value) & low_mask(bits);
  return static_cast<uint64_t>(own << left | own >> (bits - left)) & low_mask(bits);
}

Wide apply_truth_table(uint8_t table, Wide a, Wide b, Wide c) {
  Wide result = 0;
  for (const unsigned row : SetBits{table})
    result |= ((row & 1) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 4) != 0 ? c : ~c);
  return result;
}

// Each source's type says whether its bytes are signed.
Wide dot_product_of_bytes(const eu::Inst& inst, Wide b, Wide c) {
  const auto byte = [](const eu::Operand& operand, Wide value, unsigned shift) -> int64_t {
    const uint32_t bits = dword(value) >> shift & 0xFF;
    return is_signed(operand.type) ? sign_extend(bits, 8) : int64_t{bits};
  };
  int64_t sum = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) sum += byte(inst.src[1], b, shift) * byte(inst.src[2], c, shift);
  return sum;
}

// `accumulated` starts as the channel's accumulator, and ends as what AccWrEn would store if that is not the result.
Wide evaluate(const eu::Inst& inst, Wide a, Wide b, Wide c, Wide& accumulated) {
  switch (inst.op) {
    case Opcode::mov:
    case Opcode::smov: return a;
    case Opcode::not_: return ~a;
    case Opcode::and_: return a & b;
    case Opcode::or_: return a | b;
    case Opcode::xor_: return a ^ b;
    case Opcode::shl:
    case Opcode::shr:
    case Opcode::asr: return shift(inst, a, b);
    case Opcode::rol:
    case Opcode::ror: return rotate(inst, a, b);
    case Opcode::bfn: return apply_truth_table(inst.truth_table, a, b, c);
    case Opcode::cmp: return holds(inst.condition, a, b) ? -1 : 0;
    case Opcode::csel: return holds(inst.condition, c, Wide{0}) ? a : b;
    case Opcode::add: return a + b;
    case Opcode::add3: return a + b + c;
    case Opcode::mad: return a + multiply(b, c);
    case Opcode::dp4a: return a + dot_product_of_bytes(inst, b, c);
    case Opcode::avg: return (a + b + 1) >> 1;
    case Opcode::mul: return multiply(a, b);
    case Opcode::mac: return multiply(a, b) + accumulated;
    case Opcode::mach:
    case Opcode::macl:
      accumulated += Wide{static_cast<int64_t>(a)} * (b >> 16) * 0x10000;
      return inst.op == Opcode::mach ? accumulated >> 32 : accumulated;
    case Opcode::addc: accumulated = (Wide{dword(a)} + dword(b)) >> 32; return dword(a + b);
    case Opcode::subb: accumulated = dword(a) < dword(b); return dword(a - b);
    case Opcode::math: return divide(inst.function, a, b);
    case Opcode::lzd: return std::countl_zero(dword(a));
    case Opcode::cbit: return std::popcount(dword(a));
    case Opcode::fbl: return dword(a) == 0 ? no_such_bit : std::countr_zero(dword(a));
    case Opcode::fbh: return a == 0 || a == -1 ? no_such_bit : std::countl_zero(dword(a < 0 ? ~a : a));
    case Opcode::bfrev: return reverse_bits(dword(a));
    case Opcode::bfe: return extract_field(is_signed(inst.dst.type), dword(a) % 32, dword(b) % 32, c);
    case Opcode::bfi1: return dword(low_mask(dword(a) % 32) << dword(b) % 32);
    case Opcode::bfi2: return (Wide{dword(b)} << std::countr_zero(dword(a)) & a) | (c & ~a);
    default: LOCKSTEP_UNREACHABLE("the opcode takes no integers");
  }
}

// Converts a result to the destination's type and tests it.
void finish(Operation& operation, const IntegerRange& range, unsigned channel, Wide value) {
  const eu::Inst& inst = operation.inst;
  const eu::Type type = inst.dst.type;
  bool flag = false;
  if (inst.op == Opcode::cmp) {
    operation.results[channel] = static_cast<uint64_t>(value);
    flag = value != 0;
  } else if (is_float(type)) {
    const uint64_t bits = round_to(real_from_integer(value), type, rounding_of(operation.control));
    operation.results[channel] = inst.saturate ? saturate_float(bits, type) : bits;
    flag = writes_flag(inst) && holds(inst.condition, double_from_bits(operation.results[channel], type), 0.0);
  } else {
    if (inst.saturate) value = range.clamp(value);
    operation.results[channel] = static_cast<uint64_t>(value);
    flag = writes_flag(inst) && holds(inst.condition, range.wrap(value), Wide{0});
  }
  operation.flags |= uint32_t{flag} << channel;
}

}  // namespace

void compute_integers(Operation& operation) {
  const eu::Inst& inst = operation.inst;
  std::array<std::array<Wide, 32>, 3> values;
  const unsigned count = source_count(inst);
  for (unsigned k = 0; k < count; ++k) {
    const eu::Operand& operand = inst.src[k];
    const uint64_t sign = is_signed(operand.type) ? sign_bit(8 * size_of(operand.type)) : 0;
    for (const unsigned i : SetBits{operation.enabled}) values[k][i] = Wide{operation.sources[k][i] ^ sign} - sign;
    if (!operand.has_modifier()) continue;
    for (const unsigned i : SetBits{operation.enabled}) apply_modifiers(operation, operand, values[k][i]);
  }

  const IntegerRange range(inst.dst.type);
  const bool accumulates = reads_accumulator_implicitly(inst);
  const bool has_own_accumulation = inst.op == Opcode::mach || inst.op == Opcode::addc || inst.op == Opcode::subb;
  for (const unsigned i : SetBits{operation.enabled}) {
    const Wide a = values[0][i], b = count > 1 ? values[1][i] : 0, c = count > 2 ? values[2][i] : 0;
    Wide accumulated = accumulates ? static_cast<int64_t>(operation.accumulator_of(i)) : 0;
    if (inst.op == Opcode::sel) {
      const bool by_predicate = inst.condition == eu::Condition::none;
      const bool first = by_predicate ? (operation.predicate >> i & 1) != 0 : holds(inst.condition, a, b);
      finish(operation, range, i, first ? a : b);
    } else {
      finish(operation, range, i, evaluate(inst, a, b, c, accumulated));
    }
    if (!inst.writes_accumulator) continue;
    operation.accumulator_of(i) = has_own_accumulation ? static_cast<uint64_t>(accumulated) : operation.results[i];
  }
}

}  // namespace lockstep::simulator
