// The tables are the hardware's. decoder_test.cpp checks their entries against iga64.
#include "compiler/eu/isa/xe/compaction.h"

#include "compiler/eu/isa/compact_form.h"
#include "compiler/eu/isa/xe/fields.h"

namespace lockstep::eu::xe {
namespace {

template <size_t size>
using Table = std::array<uint64_t, size>;
// The native fields that an entry fills, from its high bits down.
template <size_t size>
using Fields = std::array<Field, size>;

constexpr Fields<7> type_fields{{{98, 98}, {91, 88}, {66, 66}, {50, 46}, {43, 40}, {39, 36}, {35, 35}}};
constexpr Fields<9> ternary_source_fields{
    {{114, 112}, {98, 96}, {91, 91}, {87, 83}, {66, 64}, {47, 46}, {45, 44}, {43, 43}, {35, 35}}};
constexpr Fields<4> ternary_offset_fields{{{119, 115}, {103, 99}, {71, 67}, {55, 51}}};

constexpr Field compact_immediate{63, 52};

// The last of these is for three sources only.
constexpr std::array<CopiedField, 6> copied_fields(Field waits, Field dst_number) {
  return {{{field::opcode, field::opcode},
           {waits, waits},
           {dst_number, field::dst_place.number},
           {{47, 40}, field::source_places[0].number},
           {{63, 56}, field::source_places[1].number},
           {{55, 48}, field::source_places[2].number}}};
}

namespace gen12_forms {

constexpr Table<32> controls{0x000004, 0x000003, 0x002000, 0x002004, 0x002003, 0x080004, 0x000024, 0x0A0004,
                             0x000000, 0x010004, 0x000013, 0x060004, 0x020004, 0x022004, 0x040004, 0x000104,
                             0x0A0003, 0x000184, 0x002001, 0x000144, 0x0001C4, 0x082004, 0x000023, 0x000033,
                             0x0A2004, 0x080003, 0x022000, 0x010003, 0x0A0084, 0x020003, 0x008003, 0x002024};
constexpr Table<32> types{0xD6954, 0x06954, 0x02B54, 0x56D54, 0xD4954, 0xD2954, 0x54D54, 0x00800,
                          0xD0954, 0x2ECCC, 0xB68CC, 0x52D54, 0x96844, 0x50D54, 0x36CCC, 0x16C44,
                          0x07154, 0x2CCCC, 0x00822, 0x02844, 0x26C2A, 0x0EC22, 0x97044, 0x0694C,
                          0x8C8CC, 0x06854, 0x2EC4C, 0x02822, 0x06834, 0x06814, 0x068D4, 0x02954};
constexpr Table<32> offsets{0x0000, 0x4000, 0x1000, 0x3000, 0x0080, 0x2000, 0x5000, 0x0008, 0x0100, 0x6000, 0x7000,
                            0x0200, 0x0004, 0x0300, 0x0280, 0x0180, 0x0380, 0x001C, 0x0010, 0x000C, 0x0018, 0x0014,
                            0x0002, 0x0140, 0x0040, 0x0084, 0x005C, 0x0042, 0x018C, 0x0020, 0x0060, 0x6300};
constexpr Table<16> first_regions{0x464, 0x000, 0x466, 0x465, 0x002, 0x200, 0x240, 0x340,
                                  0x224, 0x300, 0x226, 0x344, 0x467, 0x100, 0x001, 0xF10};
constexpr Table<16> second_regions{0x119, 0x000, 0x919, 0x800, 0x519, 0x8D0, 0x080, 0x089,
                                   0x889, 0x0D0, 0x0D1, 0x0C0, 0xD19, 0x400, 0xC00, 0x8D1};
constexpr Table<32> ternary_controls{
    0x04A540004, 0x04A540003, 0x048540003, 0x04A542003, 0x048542003, 0x048540013, 0x04A540013, 0x048542013,
    0x04A542013, 0x04A542004, 0x048540004, 0x04A550004, 0x04A540024, 0x048542004, 0x04A542000, 0x04A550003,
    0x048542033, 0x048542023, 0x04A542033, 0x04A542023, 0x048540023, 0x048540033, 0x04A540023, 0x04A540033,
    0x048550004, 0x04A552004, 0x04A542024, 0x04A442000, 0x048540024, 0x04A550024, 0x04A542002, 0x048550003};
constexpr Table<32> ternary_sources{0x12C300, 0x12C242, 0x16C343, 0x12C343, 0x160143, 0x16C34B, 0x14C343, 0x10C300,
                                    0x16C300, 0x16CB43, 0x16E343, 0x160100, 0x10C343, 0x12E300, 0x12E343, 0x12C34B,
                                    0x120143, 0x12C308, 0x120100, 0x16E300, 0x12CB00, 0x14C300, 0x12CB43, 0x16CB4B,
                                    0x14C34B, 0x16E34B, 0x162143, 0x160943, 0x16C308, 0x16CB00, 0x120943, 0x14CB43};
constexpr Table<32> ternary_offsets{0x00000, 0x20000, 0x00180, 0xA0000, 0x80380, 0x60000, 0x40000, 0x02000,
                                    0x01000, 0xC0000, 0x80000, 0xE0000, 0x06000, 0x00080, 0x04000, 0x03000,
                                    0x05000, 0x07000, 0x00100, 0x00200, 0x00300, 0x00280, 0x00380, 0xC0380,
                                    0x20100, 0x20180, 0x40180, 0x80300, 0x80280, 0x60080, 0xA0380, 0x40080};

constexpr Fields<3> control_fields{{{95, 92}, {34, 31}, {28, 16}}}, offset_fields{{{103, 99}, {71, 67}, {55, 51}}};
constexpr Fields<3> first_fields{{{87, 80}, {65, 64}, {45, 44}}};
constexpr Fields<2> second_fields{{{121, 112}, {97, 96}}};
constexpr Fields<8> ternary_control_fields{
    {{95, 92}, {90, 88}, {82, 80}, {50, 50}, {48, 48}, {42, 36}, {34, 31}, {28, 16}}};

constexpr std::array<IndexedFields, 5> basic_indexed{{{{28, 24}, controls, control_fields},
                                                      {{34, 30}, types, type_fields},
                                                      {{39, 35}, offsets, offset_fields},
                                                      {{51, 48}, first_regions, first_fields},
                                                      {{55, 52}, second_regions, second_fields}}};
constexpr std::array<IndexedFields, 3> ternary_indexed{{{{28, 24}, ternary_controls, ternary_control_fields},
                                                        {{34, 30}, ternary_sources, ternary_source_fields},
                                                        {{39, 35}, ternary_offsets, ternary_offset_fields}}};
constexpr auto copied = copied_fields(field::narrow.waits, {23, 16});
constexpr CompactForm basic{basic_indexed, std::span(copied).first(5)}, ternary{ternary_indexed, copied};

}  // namespace gen12_forms

// Xe-HPG has other regions, and one more bit of control for three sources.
namespace hpg_forms {

constexpr Table<16> first_regions{0x100, 0x000, 0x102, 0x101, 0x002, 0x200, 0x240, 0x340,
                                  0x300, 0x103, 0x001, 0xF10, 0x460, 0x140, 0x448, 0x202};
constexpr Table<16> second_regions{0x040, 0x000, 0x840, 0x800, 0x440, 0x8D0, 0x080, 0x0D0,
                                   0x0C0, 0xC40, 0x400, 0xC00, 0x118, 0x880, 0x809, 0x844};
constexpr Table<32> ternary_controls{
    0x0094540004, 0x0094540003, 0x0090540003, 0x0094542003, 0x0090542003, 0x0090540013, 0x0094540013, 0x0090542013,
    0x0094542013, 0x0094542004, 0x0090540004, 0x0094550004, 0x0094540024, 0x0090542004, 0x0094542000, 0x0094550003,
    0x0090542023, 0x0090542033, 0x0094542023, 0x0094542033, 0x0090540033, 0x0090540023, 0x0027CC0003, 0x0007CC4003,
    0x0127CC4003, 0x0107CC4003, 0x0127CC0003, 0x0007CC0003, 0x0027CC4003, 0x0107CC0003, 0x016F544003, 0x016F540003};
constexpr Table<32> ternary_sources{0x120300, 0x120201, 0x160301, 0x120301, 0x160101, 0x160309, 0x140301, 0x160300,
                                    0x100300, 0x160B01, 0x162301, 0x160100, 0x100301, 0x122300, 0x122301, 0x120309,
                                    0x120101, 0x120308, 0x120100, 0x162300, 0x120B00, 0x140300, 0x120B01, 0x160B09,
                                    0x122100, 0x120900, 0x122900, 0x121100, 0x121900, 0x120500, 0x121500, 0x122500};

constexpr Fields<7> ternary_control_fields{{{95, 92}, {90, 88}, {82, 80}, {50, 48}, {42, 36}, {34, 31}, {28, 16}}};

constexpr std::array<IndexedFields, 5> basic_indexed{{gen12_forms::basic_indexed[0],
                                                      gen12_forms::basic_indexed[1],
                                                      gen12_forms::basic_indexed[2],
                                                      {{51, 48}, first_regions, gen12_forms::first_fields},
                                                      {{55, 52}, second_regions, gen12_forms::second_fields}}};
constexpr std::array<IndexedFields, 3> ternary_indexed{{{{28, 24}, ternary_controls, ternary_control_fields},
                                                        {{34, 30}, ternary_sources, ternary_source_fields},
                                                        gen12_forms::ternary_indexed[2]}};
constexpr CompactForm basic{basic_indexed, gen12_forms::basic.copied}, ternary{ternary_indexed, gen12_forms::copied};

}  // namespace hpg_forms

namespace xe2_forms {

constexpr Table<32> controls{0x00004, 0x00800, 0x00084, 0x00000, 0x00804, 0x10004, 0x14004, 0x00802,
                             0x00005, 0x00803, 0x0C800, 0x02004, 0x04004, 0x00801, 0x0C004, 0x04800,
                             0x14802, 0x10800, 0x10802, 0x14800, 0x08004, 0x00124, 0x14803, 0x0011C,
                             0x10803, 0x0010C, 0x00114, 0x00134, 0x0013C, 0x0012C, 0x00104, 0x14024};
constexpr Table<32> types{0xD6954, 0xD4954, 0x06954, 0x06844, 0x56D54, 0xD2954, 0xBE8EE, 0x00800,
                          0x56954, 0x02A44, 0x2ECCC, 0xD0954, 0x54954, 0x54D54, 0x02B54, 0x068CC,
                          0x2ECEE, 0x06866, 0x50954, 0xB68CC, 0x52954, 0x07044, 0x36CCE, 0x2CCCC,
                          0xDE976, 0x52D54, 0x96844, 0x02844, 0x0EC44, 0x02AAC, 0x50D54, 0x04844};
constexpr Table<16> offsets{0x000, 0x080, 0x004, 0x400, 0x200, 0x008, 0x100, 0x500,
                            0x600, 0x180, 0x010, 0x680, 0x300, 0x700, 0x580, 0x480};
constexpr Table<8> first_regions{0x100, 0x000, 0x200, 0x102, 0x300, 0x101, 0x002, 0x240};
constexpr Table<16> second_regions{0x0800, 0x0000, 0x8800, 0x0010, 0x0008, 0x0018, 0x0050, 0x0040,
                                   0x0020, 0x0078, 0x0038, 0x0028, 0x0058, 0x0048, 0x0070, 0x0030};
constexpr Table<16> ternary_controls{0x0128A8004, 0x0120A8004, 0x0128A8804, 0x0120A8804, 0x01B8EC004, 0x01B8EC084,
                                     0x01B0EC004, 0x0128A8005, 0x0120A8005, 0x0120AA004, 0x0128AA004, 0x01B0EC084,
                                     0x0128A8800, 0x012888004, 0x036998005, 0x01B0EC003};
constexpr Table<16> ternary_sources{0x160301, 0x160201, 0x120300, 0x120201, 0x120301, 0x100300, 0x100301, 0x160B01,
                                    0x140301, 0x140201, 0x100201, 0x120100, 0x120101, 0x160A01, 0x122301, 0x122201};
constexpr Table<32> ternary_offsets{0x00000, 0x20000, 0x80000, 0x10000, 0xE0000, 0x50000, 0xB0000, 0x400C0,
                                    0x60000, 0xA0000, 0xC0000, 0x40000, 0x70180, 0xA0240, 0xD0300, 0x70000,
                                    0xF0000, 0x90000, 0x30000, 0x20080, 0x10040, 0x300C0, 0xD0000, 0x00040,
                                    0x05800, 0x04000, 0x00080, 0x00300, 0x00340, 0x06800, 0x00200, 0x003C0};

constexpr Fields<4> control_fields{{{95, 92}, {34, 34}, {32, 31}, {28, 18}}};
constexpr Fields<4> offset_fields{{{87, 87}, {71, 67}, {55, 51}, {33, 33}}};
constexpr Fields<3> first_fields{{{86, 80}, {65, 64}, {45, 44}}};
constexpr Fields<4> second_fields{{{121, 120}, {118, 112}, {103, 99}, {97, 96}}};
constexpr Fields<8> ternary_control_fields{
    {{95, 92}, {90, 88}, {82, 80}, {50, 48}, {42, 36}, {34, 34}, {32, 31}, {28, 18}}};

// One index lies on both sides of the bit that marks the form. `expand` closes that gap first.
constexpr Field upper_part{31, 30}, upper_part_moved{30, 29}, joined_index{30, 26};

constexpr std::array<IndexedFields, 5> basic_indexed{{{{22, 18}, controls, control_fields},
                                                      {joined_index, types, type_fields},
                                                      {{51, 48}, offsets, offset_fields},
                                                      {{25, 23}, first_regions, first_fields},
                                                      {{55, 52}, second_regions, second_fields}}};
constexpr std::array<IndexedFields, 3> ternary_indexed{{{{21, 18}, ternary_controls, ternary_control_fields},
                                                        {{25, 22}, ternary_sources, ternary_source_fields},
                                                        {joined_index, ternary_offsets, ternary_offset_fields}}};
constexpr auto copied = copied_fields(field::wide.waits, {39, 32});
constexpr CompactForm basic{basic_indexed, std::span(copied).first(5)}, ternary{ternary_indexed, copied};

}  // namespace xe2_forms

// A float keeps its 12 high bits, and an integer its 12 low ones.
uint64_t expand_immediate(uint64_t bits, std::optional<Type> type) {
  if (type == Type::f) return bits << 20;
  if (type == Type::hf) return bits << 4;
  return type == Type::d || type == Type::w ? sign_extend(bits, compact_immediate.bits()) : bits;
}

template <const CompactForm& basic, const CompactForm& ternary>
Native expand_by(const Native& from, Format format) {
  Native native;
  if (format == Format::ternary) {
    expand_fields<ternary>(from, native);
    return native;
  }
  expand_fields<basic>(from, native);
  for (const field::Source& source : field::src) {
    if (native.get(source.is_immediate) == 0) continue;
    native.set(field::immediate_low,
               expand_immediate(from.get(compact_immediate), code::types[native.get(source.access.type)]));
  }
  return native;
}

}  // namespace

Native expand(Generation generation, uint64_t compacted, Format format) {
  Native from{{compacted, 0}};
  if (generation == Generation::gen12) return expand_by<gen12_forms::basic, gen12_forms::ternary>(from, format);
  if (generation == Generation::xe_hpg) return expand_by<hpg_forms::basic, hpg_forms::ternary>(from, format);
  from.set(xe2_forms::upper_part_moved, from.get(xe2_forms::upper_part));
  return expand_by<xe2_forms::basic, xe2_forms::ternary>(from, format);
}

}  // namespace lockstep::eu::xe
