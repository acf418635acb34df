// Where each field lies in the 16-byte form of a Gen9 instruction, and the codes that the fields hold.
#pragma once

#include <array>
#include <cstdint>

#include "compiler/eu/isa/native.h"
#include "compiler/eu/isa/opcodes.h"
#include "compiler/eu/isa/operand.h"

namespace lockstep::eu::gen9 {

namespace field {

inline constexpr Field opcode{6, 0}, align16{8, 8}, nibble{11, 11}, quarter{13, 12}, thread_control{15, 14};
inline constexpr Field predicate{19, 16}, invert_predicate{20, 20}, exec_size{23, 21};
inline constexpr Field condition{27, 24};           // The function of `math`, and the unit that a send addresses.
inline constexpr Field writes_accumulator{28, 28};  // The `.b` of a branch.
inline constexpr Field compacted{29, 29}, saturate{31, 31}, flag{33, 32}, no_mask{34, 34};
inline constexpr Field immediate32{127, 96}, immediate64{127, 64}, jip{127, 96}, uip{95, 64};

// An indirect operand has `address` and a 10-bit offset in place of `number` and `offset`.
struct Place {
  Field file, type, offset, number, indirect, horizontal, address, indirect_sign, indirect_low;
};
struct Source {
  Place place;
  Field abs, negate, width, vertical;
};
inline constexpr Place dst{{36, 35}, {40, 37}, {52, 48}, {60, 53}, {63, 63}, {62, 61}, {60, 57}, {47, 47}, {56, 48}};
inline constexpr std::array<Source, 2> src{{
    {{{42, 41}, {46, 43}, {68, 64}, {76, 69}, {79, 79}, {81, 80}, {76, 73}, {95, 95}, {72, 64}},
     {77, 77},
     {78, 78},
     {84, 82},
     {88, 85}},
    {{{90, 89}, {94, 91}, {100, 96}, {108, 101}, {111, 111}, {113, 112}, {108, 105}, {121, 121}, {104, 96}},
     {109, 109},
     {110, 110},
     {116, 114},
     {120, 117}},
}};

// Two-source Align16: an operand's offset is a multiple of 16, and its other bits hold these.
inline constexpr Field write_mask{51, 48}, swizzle_xy{67, 64}, swizzle_zw{83, 80};

namespace ternary {
inline constexpr Field dst_type{48, 46}, write_mask{52, 49}, dst_dword{55, 53}, dst_number{63, 56};
inline constexpr Field source_type{45, 43};
inline constexpr std::array<Field, 2> later_source_is_half{{{36, 36}, {35, 35}}};
struct Source {
  Field abs, negate, replicate, swizzle, dword, odd_word, number;
};
inline constexpr std::array<Source, 3> src{{
    {{37, 37}, {38, 38}, {64, 64}, {72, 65}, {75, 73}, {84, 84}, {83, 76}},
    {{39, 39}, {40, 40}, {85, 85}, {93, 86}, {96, 94}, {105, 105}, {104, 97}},
    {{41, 41}, {42, 42}, {106, 106}, {114, 107}, {117, 115}, {126, 126}, {125, 118}},
}};
}  // namespace ternary

namespace send {
inline constexpr Field message{126, 96}, ends_thread{127, 127};
// Those of `sends` alone.
inline constexpr Field dst_in_grf{35, 35}, second_in_grf{36, 36}, second_number{51, 44}, second_length{67, 64};
inline constexpr Field message_in_register{77, 77}, extended_in_register{61, 61}, extended_dword{82, 80};
}  // namespace send

}  // namespace field

namespace code {

struct OpcodeNumber {
  Opcode op;
  uint8_t number;
};
inline constexpr std::array<OpcodeNumber, 54> opcodes{{
    {Opcode::nop, 0x7E},   {Opcode::mov, 0x01},    {Opcode::smov, 0x0A},   {Opcode::sel, 0x02},   {Opcode::not_, 0x04},
    {Opcode::and_, 0x05},  {Opcode::or_, 0x06},    {Opcode::xor_, 0x07},   {Opcode::shr, 0x08},   {Opcode::shl, 0x09},
    {Opcode::asr, 0x0C},   {Opcode::cmp, 0x10},    {Opcode::csel, 0x12},   {Opcode::bfrev, 0x17}, {Opcode::bfe, 0x18},
    {Opcode::bfi1, 0x19},  {Opcode::bfi2, 0x1A},   {Opcode::jmpi, 0x20},   {Opcode::if_, 0x22},   {Opcode::else_, 0x24},
    {Opcode::endif, 0x25}, {Opcode::while_, 0x27}, {Opcode::break_, 0x28}, {Opcode::cont, 0x29},  {Opcode::halt, 0x2A},
    {Opcode::call, 0x2C},  {Opcode::ret, 0x2D},    {Opcode::goto_, 0x2E},  {Opcode::join, 0x2F},  {Opcode::wait, 0x30},
    {Opcode::send, 0x31},  {Opcode::sendc, 0x32},  {Opcode::sends, 0x33},  {Opcode::math, 0x38},  {Opcode::add, 0x40},
    {Opcode::mul, 0x41},   {Opcode::avg, 0x42},    {Opcode::frc, 0x43},    {Opcode::rndu, 0x44},  {Opcode::rndd, 0x45},
    {Opcode::rnde, 0x46},  {Opcode::rndz, 0x47},   {Opcode::mac, 0x48},    {Opcode::mach, 0x49},  {Opcode::lzd, 0x4A},
    {Opcode::fbh, 0x4B},   {Opcode::fbl, 0x4C},    {Opcode::cbit, 0x4D},   {Opcode::addc, 0x4E},  {Opcode::subb, 0x4F},
    {Opcode::pln, 0x5A},   {Opcode::mad, 0x5B},    {Opcode::madm, 0x5D},   {Opcode::lrp, 0x5C},
}};

// An opcode that Gen9 lacks has 0, which does not decode.
inline constexpr auto number_by_opcode = [] {
  std::array<uint8_t, opcode_table.size()> table{};
  for (const auto& [op, number] : opcodes) table[static_cast<size_t>(op)] = number;
  return table;
}();
constexpr uint8_t of(Opcode op) { return number_by_opcode[static_cast<size_t>(op)]; }

inline constexpr unsigned architecture_file = 0, general_file = 1, immediate_file = 3;
inline constexpr unsigned address_per_row = 15, instruction_pointer = 0xA0;
inline constexpr unsigned all_components = 0xF, swizzle_xyzw = 0xE4, swizzle_xyxy = 0x44, swizzle_zwzw = 0xEE;

// Each type's code is its index. `Type` lists the register types in their own order.
inline constexpr unsigned register_types = 11;
inline constexpr std::array immediate_types{Type::ud, Type::d, Type::uw, Type::w, Type::uv, Type::vf,
                                            Type::v,  Type::f, Type::uq, Type::q, Type::df, Type::hf};
inline constexpr std::array ternary_types{Type::f, Type::d, Type::ud, Type::df, Type::hf};

struct ArchitectureFile {
  File file;
  uint8_t first, registers;
};
inline constexpr std::array<ArchitectureFile, 8> architecture_files{{
    {File::null, 0x00, 1},
    {File::address, 0x10, 1},
    {File::accumulator, 0x20, 2},
    {File::flag, 0x30, 2},
    {File::channel_enable, 0x40, 1},
    {File::state, 0x70, 1},
    {File::control, 0x80, 1},
    {File::notification, 0x90, 1},
}};

}  // namespace code
}  // namespace lockstep::eu::gen9
