// Compiled code is checked in tests/intel_devices_test.cpp. These are the forms that it may not reach.
#include "interpreter/eu/decoder.h"

#include <gtest/gtest.h>

#include "compiler/eu/isa/iga_testing.h"
#include "compiler/eu/isa/native.h"
#include "compiler/eu/isa/xe/device.h"

namespace lockstep::eu::xe {
namespace {

// Each value of each index in turn, in `add` and in `mad`. An entry that fits neither is an error to a decoder.
void expect_tables_to_agree(const Device& device, std::span<const Field> basic, std::span<const Field> ternary) {
  constexpr uint64_t compact_add = 0x20000040, compact_mad = 0x2000005B, registers = 0x2000'2000'0000'0000;
  const bool is_wide = device.generation >= Generation::xe2;
  unsigned compared = 0, all = 0;
  for (const auto& [opcode, indices] : {std::pair(compact_add, basic), std::pair(compact_mad, ternary)}) {
    for (const Field index : indices) {
      for (uint64_t value = 0; value < 1U << index.bits(); ++value) {
        Native native{{opcode | registers, 0}};
        native.set(is_wide ? Field{39, 32} : Field{23, 16}, 0x20);
        native.set(index, value);
        if (native.get({29, 29}) == 0) continue;
        Bytes binary(compact_bytes);
        write_bytes(binary.data(), compact_bytes, native.words[0]);
        ++all;
        if (!simulator::decode(device, binary)) continue;
        const std::string problem = iga::decoding_problem(device, binary);
        if (problem.starts_with("iga64: ")) continue;
        ++compared;
        EXPECT_EQ(problem, "") << std::hex << native.words[0];
      }
    }
  }
  EXPECT_GT(compared, all * 3 / 4);
}

TEST(XeDecoder, CompactionTablesAreThoseOfIga64) {
  constexpr std::array<Field, 5> basic{{{28, 24}, {34, 30}, {39, 35}, {51, 48}, {55, 52}}};
  for (const Device* device : {&gen12, &hpg}) expect_tables_to_agree(*device, basic, std::span(basic).first(3));
}

TEST(XeDecoder, CompactionTablesOfXe2AreThoseOfIga64) {
  constexpr std::array<Field, 5> basic{{{22, 18}, {31, 26}, {51, 48}, {25, 23}, {55, 52}}};
  constexpr std::array<Field, 3> ternary{{{21, 18}, {25, 22}, {31, 26}}};
  expect_tables_to_agree(xe2, basic, ternary);
}

// A code that the generation lacks is the compiler's fault, and must not pass for a gap of ours.
void expect_types_to_agree(const Device& device) {
  for (const char* text : {"mov (8) r2<1>:f r4<1;1,0>:f", "cmp (8) (ne)f0.0 r2<1>:f r4<1;1,0>:f r6<1;1,0>:f"}) {
    Bytes binary = iga::assemble(device, text).or_throw();
    constexpr size_t source_type_byte = 5;
    for (const unsigned type : {8, 12, 13, 14, 15}) {
      binary[source_type_byte] = static_cast<uint8_t>((binary[source_type_byte] & 0xF0) | type);
      const auto code = simulator::decode(device, binary);
      ASSERT_FALSE(code);
      EXPECT_EQ(code.error().kind == ErrorKind::unsupported, bool(iga::disassemble(device, binary)))
          << text << ": " << code.error().message;
    }
  }
}

TEST(XeDecoder, ATypeIsUnsupportedOnlyIfIga64HasIt) {
  for (const Device* device : {&gen12, &hpg, &xe2, &xe3}) expect_types_to_agree(*device);
}

std::string problem_of(const Device& device, const std::string& text) {
  const auto code = simulator::load(device, iga::assemble(device, text).or_throw(), Level::outside);
  return code ? "" : code.error().message.substr(0, code.error().message.find(", at instruction"));
}

TEST(XeRules, EachGenerationHasItsOwn) {
  const std::string doubles = "add (4) r2<1>:df r4<4;4,1>:df r6<4;4,1>:df",
                    moved = "add (8) r2<1>:f r4.1<1;1,0>:f r6<1;1,0>:f";
  EXPECT_EQ(problem_of(hpg, doubles), "this device has no doubles");
  EXPECT_EQ(problem_of(lpg, doubles), "");
  EXPECT_EQ(problem_of(lpg, "add (4) r2<1>:q r4<4;4,1>:q r6<4;4,1>:q"), "this device has no 64-bit integers");
  EXPECT_EQ(problem_of(gen12, moved), "");
  EXPECT_TRUE(problem_of(hpg, moved).starts_with("a source of a float or 64-bit operation is scalar"));
  EXPECT_EQ(problem_of(gen12, "add (8) r2<1>:w r4<8;8,1>:w r6<8;8,1>:b"), "only src0 may be bytes");
  EXPECT_EQ(problem_of(gen12, "mov (32) r2<1>:d r4<8;8,1>:w"), "the destination spans more than two registers");
}

TEST(XeRules, Xe2HasWiderRegistersAndPacksLess) {
  EXPECT_EQ(problem_of(xe2, "mov (32) r2<1>:d r4<16;16,1>:w"), "");
  EXPECT_EQ(problem_of(xe2, "mov (8) r2.1<1>:w r4.2<2;1,0>:w"), "");
  EXPECT_TRUE(problem_of(xe2, "mov (8) r2.1<1>:w r4<2;1,0>:w").starts_with("bytes or words at a stride"));
}

}  // namespace
}  // namespace lockstep::eu::xe
