// Where each field lies in the 16-byte form of an instruction from Gen12 on, and the codes that the fields hold.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "compiler/eu/isa/device.h"
#include "compiler/eu/isa/native.h"

namespace lockstep::eu::xe {

namespace field {

// The fields that have moved between generations.
struct Layout {
  Field waits, exec_size, first_channel, flag, predicate;
  uint8_t channel_step;   // What `first_channel` counts.
  uint8_t offset_step;    // What an operand's offset counts, in bytes.
  uint8_t vertical_bits;  // With all of them set, each row has an address.
};
inline constexpr Layout narrow{{15, 8}, {18, 16}, {21, 19}, {23, 22}, {27, 24}, 4, 1, 4};  // Before Xe2.
inline constexpr Layout wide{{17, 8}, {20, 18}, {25, 24}, {23, 21}, {27, 26}, 8, 2, 3};

inline constexpr Field opcode{6, 0}, invert_predicate{28, 28}, compacted{29, 29}, no_mask{31, 31}, atomic{32, 32};
inline constexpr Field writes_accumulator{33, 33};  // The `.b` of a branch.
inline constexpr Field saturate{34, 34};
inline constexpr Field condition{95, 92};  // The function of `math` and `sync`, and the unit that a send addresses.
inline constexpr Field immediate_low{127, 96}, immediate_high{95, 64}, jip = immediate_low, uip = immediate_high;

// An indirect operand has `address` and `indirect_offset` in place of the first three.
struct Place {
  Field is_general, offset, number, address, indirect_offset;
};
constexpr Place place_from(uint8_t first) {
  const auto bits = [first](int high, int low) {
    return Field{static_cast<uint8_t>(first + high), static_cast<uint8_t>(first + low)};
  };
  return {bits(0, 0), bits(5, 1), bits(13, 6), bits(13, 10), bits(9, 0)};
}
inline constexpr Place dst_place = place_from(50);
inline constexpr std::array source_places{place_from(66), place_from(98), place_from(114)};

struct Access {
  Field type, indirect, horizontal;
  std::optional<Field> odd_byte;  // Where offsets count words.
};
struct Source {
  Access access;
  Field is_immediate, abs, negate, width, vertical;
};
inline constexpr Access dst{{39, 36}, {35, 35}, {49, 48}, Field{33, 33}};
inline constexpr std::array<Source, 2> src{{
    {{{43, 40}, {80, 80}, {65, 64}, Field{87, 87}}, {46, 46}, {44, 44}, {45, 45}, {83, 81}, {87, 84}},
    {{{91, 88}, {112, 112}, {97, 96}, std::nullopt}, {47, 47}, {120, 120}, {121, 121}, {115, 113}, {119, 116}},
}};

namespace ternary {
inline constexpr Field dst_type{38, 36}, is_float{39, 39}, dst_stride{48, 48};
struct Source {
  Field type, abs, negate, horizontal;
  std::optional<Field> is_immediate;
  Field immediate;
};
inline constexpr std::array<Source, 3> src{{
    {{42, 40}, {44, 44}, {45, 45}, {65, 64}, Field{46, 46}, {79, 64}},
    {{90, 88}, {86, 86}, {87, 87}, {97, 96}, std::nullopt, {}},
    {{82, 80}, {84, 84}, {85, 85}, {113, 112}, Field{47, 47}, {127, 112}},
}};
// Values that lie in several pieces, from their high bits down.
inline constexpr std::array<std::array<Field, 2>, 2> vertical{{{{{43, 43}, {35, 35}}}, {{{91, 91}, {83, 83}}}}};
inline constexpr std::array<Field, 2> truth_table{{{95, 92}, {87, 84}}};
inline constexpr Field bfn_condition{45, 44};
}  // namespace ternary

namespace send {
inline constexpr Field ends_thread{34, 34}, message_in_a0{48, 48}, extended_in_a0{49, 49};
inline constexpr Field second_length{103, 99};  // With a payload in s0, the word at which its list starts.
inline constexpr std::array<Field, 5> message{{{123, 122}, {71, 67}, {55, 51}, {121, 113}, {91, 81}}};
inline constexpr std::array<Field, 4> extended_from_11{{{127, 124}, {97, 96}, {65, 64}, {47, 35}}};
// With the extended descriptor in a0, these take the place of some of its bits.
inline constexpr Field a0_dword{42, 40}, is_offset{39, 39};
}  // namespace send

}  // namespace field

namespace code {

struct OpcodeNumber {
  Opcode op;
  uint8_t number;
  Generation since = Generation::gen12;
};
inline constexpr auto opcodes = std::to_array<OpcodeNumber>({
    {Opcode::sync, 0x01},
    {Opcode::jmpi, 0x20},
    {Opcode::if_, 0x22},
    {Opcode::else_, 0x24},
    {Opcode::endif, 0x25},
    {Opcode::while_, 0x27},
    {Opcode::break_, 0x28},
    {Opcode::cont, 0x29},
    {Opcode::halt, 0x2A},
    {Opcode::call, 0x2C},
    {Opcode::ret, 0x2D},
    {Opcode::goto_, 0x2E},
    {Opcode::join, 0x2F},
    {Opcode::sends, 0x31},
    {Opcode::math, 0x38},
    {Opcode::add, 0x40},
    {Opcode::mul, 0x41},
    {Opcode::avg, 0x42},
    {Opcode::frc, 0x43},
    {Opcode::rndu, 0x44},
    {Opcode::rndd, 0x45},
    {Opcode::rnde, 0x46},
    {Opcode::rndz, 0x47},
    {Opcode::mac, 0x48},
    {Opcode::mach, 0x49},
    {Opcode::lzd, 0x4A},
    {Opcode::fbh, 0x4B},
    {Opcode::fbl, 0x4C},
    {Opcode::cbit, 0x4D},
    {Opcode::addc, 0x4E},
    {Opcode::subb, 0x4F},
    {Opcode::dp4a, 0x58},
    {Opcode::mad, 0x5B},
    {Opcode::madm, 0x5D},
    {Opcode::nop, 0x60},
    {Opcode::mov, 0x61},
    {Opcode::sel, 0x62},
    {Opcode::not_, 0x64},
    {Opcode::and_, 0x65},
    {Opcode::or_, 0x66},
    {Opcode::xor_, 0x67},
    {Opcode::shr, 0x68},
    {Opcode::shl, 0x69},
    {Opcode::asr, 0x6C},
    {Opcode::ror, 0x6E},
    {Opcode::rol, 0x6F},
    {Opcode::cmp, 0x70},
    {Opcode::csel, 0x72},
    {Opcode::bfrev, 0x77},
    {Opcode::bfe, 0x78},
    {Opcode::bfi1, 0x79},
    {Opcode::bfi2, 0x7A},
    {Opcode::add3, 0x52, Generation::xe_hpg},
    {Opcode::bfn, 0x6B, Generation::xe_hpg},
    {Opcode::macl, 0x53, Generation::xe2},
});
inline constexpr uint8_t send = 0x31;

// By their codes. The two low bits give the size, and an immediate of size 0 is a vector.
inline constexpr std::array<std::optional<Type>, 16> types{Type::ub,     Type::uw, Type::ud, Type::uq,
                                                           Type::b,      Type::w,  Type::d,  Type::q,
                                                           std::nullopt, Type::hf, Type::f,  Type::df};
// The floats that the hardware has and we lack.
struct MissingType {
  unsigned number;
  std::string_view name;
  Generation since;
  bool is_only_moved;  // `mov` converts it, and no other instruction that we decode takes it.
};
inline constexpr std::array<MissingType, 4> missing_types{{{13, "bf", Generation::xe_hpg, false},
                                                           {8, "bf8", Generation::xe2, true},
                                                           {14, "tf32", Generation::xe2, true},
                                                           {12, "hf8", Generation::xe3, true}}};
inline constexpr std::array vector_types{Type::uv, Type::v, Type::vf};

// The units that a send can address.
inline constexpr uint8_t sampler = 2, gateway = 3, spawner = 7, typed_memory = 13, shared_memory = 14,
                         global_memory = 15;

}  // namespace code
}  // namespace lockstep::eu::xe
