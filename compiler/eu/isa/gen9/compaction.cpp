// The tables come from probing iga64: set one index, disassemble, and assemble the text again without compaction.
// The entries that its text cannot show (Align16 modes, odd byte offsets, two type combinations) are Mesa's.
#include "compiler/eu/isa/gen9/compaction.h"

#include <span>

#include "compiler/eu/isa/compact_form.h"
#include "compiler/eu/isa/gen9/fields.h"

namespace lockstep::eu::gen9 {
namespace {

constexpr std::array<uint64_t, 32> controls{0x00002, 0x04000, 0x04001, 0x04002, 0x04003, 0x04004, 0x04005, 0x04007,
                                            0x04008, 0x04009, 0x0400D, 0x06000, 0x06001, 0x06002, 0x06003, 0x06004,
                                            0x06005, 0x06007, 0x06009, 0x0600D, 0x06010, 0x06100, 0x08000, 0x08002,
                                            0x08004, 0x08100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100};
constexpr std::array<uint64_t, 32> type_patterns{
    0x40001, 0x40040, 0x40041, 0x400C1, 0x4015D, 0x405DD, 0x40741, 0x40745, 0x4075D, 0x41041, 0x43040,
    0x43041, 0x45145, 0x47144, 0x47145, 0x5C75D, 0x5D71D, 0x5D75C, 0x5D75D, 0x5F75C, 0x0040C, 0x4005D,
    0x40145, 0x41040, 0x45144, 0x47104, 0x49209, 0x5775D, 0x5F75D, 0x4F34C, 0x49248, 0x4B248};
constexpr std::array<uint64_t, 32> offsets{0x0000, 0x0001, 0x0008, 0x000F, 0x0010, 0x0080, 0x0100, 0x0180,
                                           0x0200, 0x0210, 0x0280, 0x1000, 0x1001, 0x1081, 0x1082, 0x1083,
                                           0x1084, 0x1087, 0x1088, 0x108E, 0x108F, 0x1180, 0x11E8, 0x2000,
                                           0x2180, 0x3000, 0x3C87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701C};
constexpr std::array<uint64_t, 32> regions{0x000, 0x002, 0x010, 0x012, 0x018, 0x020, 0x028, 0x048, 0x050, 0x070, 0x078,
                                           0x300, 0x302, 0x308, 0x310, 0x312, 0x320, 0x328, 0x338, 0x340, 0x342, 0x348,
                                           0x350, 0x360, 0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46A, 0x588};
constexpr std::array<uint64_t, 4> ternary_controls{0x06003, 0x06001, 0x08001, 0x08021};
constexpr std::array<uint64_t, 4> ternary_negations{0b000, 0b100, 0b010, 0b001};

// The native fields that an entry fills, from its high bits down.
constexpr std::array<Field, 5> control_fields{{{33, 31}, {23, 12}, {10, 9}, field::no_mask, field::align16}};
constexpr std::array<Field, 3> type_fields{{{63, 61}, {94, 89}, {46, 35}}};
constexpr std::array<Field, 3> offset_fields{{{100, 96}, {68, 64}, {52, 48}}};
constexpr std::array<Field, 1> src0_fields{{{88, 77}}}, src1_fields{{{120, 109}}};
constexpr std::array<Field, 4> ternary_control_fields{{{23, 12}, {10, 9}, field::no_mask, field::align16}};
constexpr std::array<Field, 3> negation_fields{{{38, 38}, {40, 40}, {42, 42}}};

// In both arrays src1's entry comes last, so that `immediate_form` can drop it: an immediate takes over its bits.
constexpr std::array<IndexedFields, 5> basic_indexed{{{{12, 8}, controls, control_fields},
                                                      {{17, 13}, type_patterns, type_fields},
                                                      {{22, 18}, offsets, offset_fields},
                                                      {{34, 30}, regions, src0_fields},
                                                      {{39, 35}, regions, src1_fields}}};
constexpr std::array<CopiedField, 7> basic_copied{{{field::opcode, field::opcode},
                                                   {{7, 7}, {30, 30}},
                                                   {{23, 23}, field::writes_accumulator},
                                                   {field::condition, field::condition},
                                                   {{47, 40}, field::dst.number},
                                                   {{55, 48}, field::src[0].place.number},
                                                   {{63, 56}, field::src[1].place.number}}};
constexpr Field immediate_high{39, 35}, immediate_low{63, 56};

constexpr std::array<IndexedFields, 2> ternary_indexed{
    {{{9, 8}, ternary_controls, ternary_control_fields}, {{11, 10}, ternary_negations, negation_fields}}};
constexpr std::array<CopiedField, 13> ternary_copied{{{field::opcode, field::opcode},
                                                      {{18, 12}, {62, 56}},
                                                      {{28, 28}, field::ternary::src[0].replicate},
                                                      {{30, 30}, {30, 30}},
                                                      {field::saturate, field::saturate},
                                                      {{32, 32}, field::ternary::src[1].replicate},
                                                      {{33, 33}, field::ternary::src[2].replicate},
                                                      {{36, 34}, field::ternary::src[0].dword},
                                                      {{39, 37}, field::ternary::src[1].dword},
                                                      {{42, 40}, field::ternary::src[2].dword},
                                                      {{49, 43}, {82, 76}},
                                                      {{56, 50}, {103, 97}},
                                                      {{63, 57}, {124, 118}}}};

constexpr CompactForm basic_form{basic_indexed, basic_copied};
constexpr CompactForm immediate_form{std::span(basic_indexed).first(4), std::span(basic_copied).first(6)};
constexpr CompactForm ternary_form{ternary_indexed, ternary_copied};

bool has_immediate(const Native& native) {
  return native.get(field::src[0].place.file) == code::immediate_file ||
         native.get(field::src[1].place.file) == code::immediate_file;
}

}  // namespace

Native expand(uint64_t compacted, Format format) {
  const Native from{{compacted, 0}};
  Native native;
  if (format == Format::ternary) {
    expand_fields<ternary_form>(from, native);
    native.set(field::ternary::write_mask, code::all_components);
    for (const auto& source : field::ternary::src) native.set(source.swizzle, code::swizzle_xyzw);
    return native;
  }
  expand_fields<basic_form>(from, native);
  if (has_immediate(native)) {
    native.set(field::immediate32, sign_extend(from.get(immediate_high) << 8 | from.get(immediate_low), 13));
  }
  return native;
}

std::optional<uint64_t> compact(const Native& native, Format format) {
  Native compacted;
  if (format == Format::ternary) {
    if (!compact_fields<ternary_form>(native, compacted)) return std::nullopt;
  } else if (format != Format::basic) {
    return std::nullopt;
  } else if (has_immediate(native)) {
    compacted.set(immediate_high, native.get(field::immediate32) >> 8);
    compacted.set(immediate_low, native.get(field::immediate32));
    Native rest = native;
    rest.set(field::immediate32, 0);
    if (!compact_fields<immediate_form>(rest, compacted)) return std::nullopt;
  } else if (!compact_fields<basic_form>(native, compacted)) {
    return std::nullopt;
  }
  compacted.set(field::compacted, 1);
  // Expanding shows whether a bit that has no place in the compact form was set.
  if (expand(compacted.words[0], format) != native) return std::nullopt;
  return compacted.words[0];
}

}  // namespace lockstep::eu::gen9
