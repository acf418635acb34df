#include "compiler/eu/isa/gen9/encoder.h"

#include <gtest/gtest.h>

#include "compiler/eu/isa/gen9/compaction.h"
#include "compiler/eu/isa/gen9/descriptors.h"
#include "compiler/eu/isa/gen9/device.h"
#include "compiler/eu/isa/gen9/fields.h"
#include "compiler/eu/isa/iga_testing.h"
#include "compiler/eu/isa/listing.h"
#include "compiler/eu/isa/random_inst_testing.h"
#include "interpreter/eu/decoder.h"

namespace lockstep::eu::gen9 {
namespace {

using simulator::decode;

Bytes bytes_of(const std::vector<uint32_t>& dwords) {
  const auto* first = reinterpret_cast<const uint8_t*>(dwords.data());
  return {first, first + 4 * dwords.size()};
}

TEST(Encoding, KnownWords) {
  const std::vector<std::pair<std::string, std::vector<uint32_t>>> cases{
      {"(~f1.1) add (16|M16) (lt)f1.1 (sat)r10.0<1>:f -r12.0<8;8,1>:f (abs)r14.3<0;1,0>:f",
       {0x85912040, 0x21403aeb, 0x3a8d4180, 0x000021cc}},
      {"mov (8|M0) r8.0<1>:w -2:w", {0x00600001, 0x21001e68, 0, 0xfffefffe}},
      {"mov (4|M0) r8.0<1>:df 0x3FF8000000000000:df", {0x00400001, 0x210056c8, 0, 0x3ff80000}},
      {"mov (8|M0) r8.0<1>:ud r[a0.2,-4]<1,0>:ud", {0x00600001, 0x21000208, 0x81e085fc, 0}},
      {"mad (8|M0) r8.0<1>:f r16.0<2;1>:f r32.0<2;1>:f r64.5<0>:f", {0x0060015b, 0x081e0000, 0x390101c8, 0x102f2440}},
      {"sends (16|M0) null r12 r16 0x8C 0x04025E00", {0x0c800033, 0x00010010, 0x00000182, 0x04025e00}},
      {"(W) send (8|M0) null r127 0x27 0x02000010 {EOT}", {0x07600031, 0x20000204, 0x06000fe0, 0x82000010}},
      {"(W) wait n0.0<0;1,0>:ud", {0x00000030, 0x32000004, 0x00001200, 0}},
  };
  for (const auto& [text, dwords] : cases) {
    const std::vector<Inst> code = decode(device, bytes_of(dwords)).or_throw();
    EXPECT_EQ(to_string(device, code.at(0)), text);
    EXPECT_EQ(encode(code, Compaction::off), bytes_of(dwords)) << text;
  }
}

TEST(Encoding, RandomInstructionsAgreeWithIga) {
  Random random(1);
  int compacted = 0;
  for (int i = 0; i < 3000; ++i) {
    const std::vector code{random_alu_inst(random, Level::allocated, hardware_registers)};
    SCOPED_TRACE(listing(device, code));
    const Bytes native = encode(code, Compaction::off), compact = encode(code, Compaction::on);
    const Result<Bytes> assembled = iga::assemble(listing(device, code));
    ASSERT_TRUE(assembled) << assembled.error().message;
    ASSERT_EQ(*assembled, native);
    ASSERT_EQ(iga::round_trip_problem(native), "");
    ASSERT_EQ(decode(device, native).or_throw(), code);
    if (compact == native) continue;
    ++compacted;
    ASSERT_EQ(iga::round_trip_problem(compact), "");
    ASSERT_EQ(decode(device, compact).or_throw(), code);
  }
  EXPECT_GT(compacted, 50);
}

// Changes one index of a compact instruction at a time. iga64 must read the same from it as from our expansion.
TEST(Compaction, EveryTableEntryAgreesWithIga) {
  const auto text_of = [](const Native& native, size_t size) {
    const auto* first = reinterpret_cast<const uint8_t*>(native.words.data());
    const Result<std::string> shown = iga::disassemble({first, first + size});
    const std::string text = shown ? *shown : "";  // It has no text for most of Align16.
    std::string operation = text.substr(0, text.find('{'));
    std::erase_if(operation, [](char c) { return c == ' ' || c == '\n'; });
    return operation;
  };
  int shown = 0;
  for (const Field index : {Field{12, 8}, Field{17, 13}, Field{22, 18}, Field{34, 30}, Field{39, 35}}) {
    for (unsigned entry = 0; entry < 32; ++entry) {
      Native compacted{{0x202020e72103cb40, 0}};  // add (8) (eq)f0.0 acc0:uw r32:uw r32:uw
      compacted.set(index, entry);
      if (index.low == 13 && entry < 9) compacted.set(field::opcode, code::of(Opcode::mov));
      if (index.low == 13 && (entry == 21 || entry == 22)) compacted.set(field::opcode, code::of(Opcode::mov));
      const std::string expected = text_of(compacted, compact_bytes);
      shown += !expected.empty();
      EXPECT_EQ(text_of(expand(compacted.words[0], Format::basic), native_bytes), expected)
          << int{index.low} << " " << entry;
    }
  }
  EXPECT_GE(shown, 20 + 30 + 32 + 32 + 32);
}

TEST(Encoding, BranchOffsetsSurviveMixedSizes) {
  const std::string text = R"(
    top:
    (f0.0) if (16|M0) other done
      add (16|M0) r8.0<1>:d r8.0<8;8,1>:d 1:d
      (~f0.1) break (16|M0) turn last
    turn:
    else (16|M0) done done
    other:
      mad (8|M0) r8.0<1>:f -r16.0<2;1>:f r32.0<2;1>:f r64.5<0>:f
      (f1.0) cont (16|M0) done last
    done:
    endif (16|M0) last
    mov (8|M0) r9.0<1>:ud r8.0<8;8,1>:ud
    last:
    (f0.0) while (16|M0) top
    (f0.0) goto.b (16|M0) meet top
    meet:
    join (16|M0) end
    (W&f0.0.any16h) jmpi top
    (f0.0) halt (16|M0) end end
    nop
    end:
    (W) send (8|M0) null r127 0x27 0x02000010 {EOT})";
  const Bytes native = iga::assemble(text).or_throw();
  const std::vector<Inst> code = decode(device, native).or_throw();
  EXPECT_EQ(validate(device, code, Level::allocated, hardware_registers), std::nullopt);
  EXPECT_EQ(std::pair(code[0].jip, code[0].uip), std::pair(4U, 6U));
  EXPECT_EQ(encode(code, Compaction::off), native);
  EXPECT_EQ(iga::assemble(listing(device, code)).or_throw(), native);

  const Bytes compact = encode(code, Compaction::on);
  EXPECT_EQ(compact.size(), native.size() - 3 * compact_bytes);
  EXPECT_EQ(compact, iga::assemble(text, true).or_throw());
  EXPECT_EQ(decode(device, compact).or_throw(), code);
}

TEST(Message, KnownDescriptors) {
  using enum MessageKind;
  const std::vector<std::pair<Message, Descriptor>> cases{
      {{.kind = untyped_read, .simd = 16}, {0x04205E00, 0x0C}},
      {{.kind = untyped_write, .simd = 16}, {0x04025E00, 0x8C}},
      {{.kind = untyped_read}, {0x02106E00, 0x0C}},
      {{.kind = untyped_write}, {0x02026E00, 0x4C}},
      {{.kind = byte_read, .simd = 16, .element_bytes = 1}, {0x04210100, 0x0A}},
      {{.kind = byte_write, .simd = 16, .element_bytes = 1}, {0x04030100, 0x8A}},
      {{.kind = a64_scattered_read}, {0x041401FF, 0x0C}},
      {{.kind = a64_scattered_write}, {0x040681FF, 0x4C}},
      {{.kind = a64_atomic, .atomic = AtomicOp::compare_exchange, .reply = true}, {0x0414AEFF, 0x8C}},
      {{.kind = scratch_write, .count = 2, .scratch_offset = 64}, {0x020F1002, 0x8A}},
      {{.kind = fence, .reply = true}, {0x0219E000, 0x0A}},
      {{.kind = barrier}, {0x02000004, 0x03}},
      {{.kind = MessageKind::end_of_thread}, {0x02000010, 0x27}},
  };
  for (const auto& [message, descriptor] : cases) {
    EXPECT_EQ(pack(message, Opcode::sends), descriptor) << name(message.kind);
    EXPECT_EQ(unpack(descriptor).or_throw(), message) << name(message.kind);
  }
}

TEST(Message, ErrorsSayWhetherItIsWrongOrMissing) {
  EXPECT_EQ(unpack({0x02206E00, 0x0C}).error().message,
            "message 0xC 0x02206E00 has the wrong lengths for untyped read");
  EXPECT_EQ(unpack({0x02206E00, 0x0C}).error().kind, ErrorKind::bad_input);
  EXPECT_EQ(unpack({0x0443F000, 0x02}).error().kind, ErrorKind::unsupported);  // A rare sampler message.
  EXPECT_EQ(unpack({0x02104E00, 0x0C}).error().kind, ErrorKind::unsupported);  // SIMD4x2.
}

TEST(Decoder, NamesWhatItRejects) {
  const std::vector<std::tuple<std::vector<uint32_t>, ErrorKind, std::string>> cases{
      {{0x7E, 0, 0, 0, 0, 0, 0, 0}, ErrorKind::bad_input, "byte 16: 0x00 is not an opcode"},
      {{0x00600001, 0x21001e68}, ErrorKind::bad_input, "byte 0: the last instruction is cut short"},
      {{0x00E00001, 0x21001e68, 0, 0}, ErrorKind::bad_input, "byte 0: 7 is not a code for an execution size"},
      {{0x00800025, 0x20000000, 0x0e000000, 8},
       ErrorKind::bad_input,
       "byte 0: a branch target is not the start of an instruction"},
      {{0x59, 0, 0, 0}, ErrorKind::unsupported, "byte 0: the instruction line"},
      {{0x20024240, 0x201008e7}, ErrorKind::unsupported, "byte 0: an Align16 add"},
  };
  for (const auto& [dwords, kind, message] : cases) {
    const Error error = decode(device, bytes_of(dwords)).error();
    EXPECT_EQ(error.message, message);
    EXPECT_EQ(error.kind, kind) << message;
  }
}

TEST(Decoder, DamagedCodeIsRejectedOrMeansItself) {
  Random random(2);
  int accepted = 0;
  for (int i = 0; i < 4000; ++i) {
    const std::vector code{random_alu_inst(random, Level::allocated, hardware_registers), end_of_thread(127)};
    Bytes binary = encode(code, static_cast<Compaction>(i % 2));
    for (int flips = 0; flips < 2; ++flips) {
      const uint32_t bit = random.below(8 * binary.size());
      binary[bit / 8] ^= static_cast<uint8_t>(1 << bit % 8);
    }
    const auto damaged = decode(device, binary);
    if (!damaged || validate(device, *damaged, Level::allocated, hardware_registers)) continue;
    ++accepted;
    ASSERT_EQ(listing(device, decode(device, encode(*damaged, Compaction::on)).or_throw()), listing(device, *damaged));
  }
  EXPECT_GT(accepted, 400);
}

}  // namespace
}  // namespace lockstep::eu::gen9
