// Views of an operand: other types, other channels, modifiers. Each works on immediates and scalars too.
#pragma once

#include "compiler/eu/isa/operand.h"
#include "compiler/eu/program/hardware.h"
#include "support/bits.h"

namespace lockstep::eu {

constexpr Type unsigned_type(unsigned bytes) {
  return bytes == 4 ? Type::ud : bytes == 8 ? Type::uq : bytes == 2 ? Type::uw : Type::ub;
}
constexpr Type signed_type(unsigned bytes) {
  return bytes == 4 ? Type::d : bytes == 8 ? Type::q : bytes == 2 ? Type::w : Type::b;
}
constexpr Type real_type(unsigned bytes) { return bytes == 4 ? Type::f : bytes == 8 ? Type::df : Type::hf; }

constexpr bool is_register(const Operand& operand) { return operand.file == File::grf; }
constexpr bool is_immediate(const Operand& operand) { return operand.file == File::immediate; }
constexpr unsigned size_of(const Operand& operand) { return size_of(operand.type); }
constexpr unsigned bits_of(const Operand& operand) { return 8 * size_of(operand.type); }
// A source keeps its stride in `vertical` and a destination in `horizontal`. The other is 0, so the sum serves both.
constexpr unsigned stride_of(const Operand& operand) { return operand.region.vertical + operand.region.horizontal; }
constexpr unsigned pitch_of(const Operand& operand) { return stride_of(operand) * size_of(operand); }

constexpr Operand word(uint32_t value) { return immediate(Type::ud, value); }
// `bits`, cut to the operand's type.
constexpr Operand constant_like(const Operand& operand, uint64_t bits) {
  return immediate(operand.type, bits & low_mask(bits_of(operand)));
}

constexpr Operand with_stride(Operand operand, unsigned stride) {
  operand.region = strided(stride);
  return operand;
}
constexpr Operand as_source(const Operand& operand) { return with_stride(operand, stride_of(operand)); }
constexpr Operand as_destination(Operand operand) {
  const unsigned stride = stride_of(operand);
  operand.region = {0, 1, static_cast<uint8_t>(stride == 0 ? 1 : stride)};
  return operand;
}

constexpr Operand retyped(Operand operand, Type type) {  // To a type of the same size.
  operand.type = type;
  return operand;
}
constexpr Operand as_unsigned(const Operand& operand) { return retyped(operand, unsigned_type(size_of(operand))); }
constexpr Operand as_signed(const Operand& operand) { return retyped(operand, signed_type(size_of(operand))); }

// The operand, advanced so that it starts at the element of `channel`.
constexpr Operand from_channel(Operand operand, unsigned channel) {
  if (is_register(operand)) operand.offset += static_cast<int32_t>(channel * pitch_of(operand));
  return operand;
}
constexpr Operand channel_of(const Operand& operand, unsigned channel) {
  return with_stride(from_channel(operand, channel), 0);
}

// A source that is one narrower part of each element, the lowest being 0.
constexpr Operand part_of(Operand operand, Type type, unsigned index) {
  const unsigned size = size_of(type);
  if (is_immediate(operand)) return immediate(type, operand.bits >> (8 * size * index) & low_mask(8 * size));
  operand.offset += static_cast<int32_t>(size * index);
  return retyped(with_stride(operand, pitch_of(operand) / size), type);
}

// Immediates take no modifiers, so these two compute the new value.
constexpr Operand negated(Operand operand) {
  if (!is_immediate(operand)) {
    operand.negate = !operand.negate;
    return operand;
  }
  return constant_like(operand, is_float(operand.type) ? operand.bits ^ sign_bit(bits_of(operand)) : 0 - operand.bits);
}
constexpr Operand absolute(Operand operand) {
  if (is_immediate(operand)) return operand.bits & sign_bit(bits_of(operand)) ? negated(operand) : operand;
  operand.abs = true;
  operand.negate = false;
  return operand;
}

constexpr Operand flag_register(uint8_t flag) { return source(File::flag, flag / 2U, Type::ud); }

// Whether a send can take it as a payload, or give its reply there.
constexpr bool is_whole_registers(const Operand& operand) {
  return is_register(operand) && stride_of(operand) == 1 && operand.offset % register_bytes == 0 &&
         !operand.has_modifier();
}

}  // namespace lockstep::eu
