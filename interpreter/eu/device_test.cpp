// What only other compilers' code needs, in programs that iga64 assembles. Each starts with the lane in r10, four times
// that in r12 and 0 in r20, and ends by storing r20 to surface 0.
#include "interpreter/eu/device.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "compiler/eu/isa/gen9/device.h"
#include "compiler/eu/isa/gen9/fields.h"
#include "compiler/eu/isa/iga_testing.h"
#include "interpreter/eu/decoder.h"
#include "interpreter/trace.h"
#include "support/random.h"

namespace lockstep::simulator {
namespace {

using Words = std::vector<uint32_t>;

// Surface 1, which is also at the address 0x1000, starts as 100, 101, ... 111.
struct SmallDevice final : DeviceMemory {
  Words output = Words(8), data{100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111};

  static std::span<uint8_t> bytes(Words& words) { return {reinterpret_cast<uint8_t*>(words.data()), 4 * words.size()}; }
  std::span<uint8_t> from(uint64_t address) override {
    return address - 0x1000 < 48 ? bytes(data).subspan(address - 0x1000) : std::span<uint8_t>();
  }
  Surface surface(uint32_t index) override {
    return {bytes(index == 0 ? output : data), 3, 16, {.format = graphics::format_named("R32G32B32A32_UINT").value()}};
  }
};

Bytes assemble(const std::string& body, const std::string& subroutines = "") {
  return eu::iga::assemble(fmt::format(R"(
    (W) mov (8) r9<1>:uw 0x76543210:uv
    (W) mov (8) r10<1>:d r9<8;8,1>:uw
    (W) shl (8) r12<1>:d r10<8;8,1>:d 2:d
    (W) mov (8) r20<1>:d 0:d
    {}
    sends (8) null r12 r20 0x4C 0x02026E00
    (W) send (8) null r127 0x27 0x02000010 {{EOT}}
    {})",
                                       body, subroutines))
      .or_throw();
}

Outcome run_on(SmallDevice& device, const Bytes& binary, Trace* trace = nullptr) {
  const std::vector<eu::Inst> code = load(eu::gen9::device, binary, eu::Level::outside).or_throw();
  return run({.device = eu::gen9::device, .code = code, .scratch_bytes = 1024, .payloads = {Bytes()}}, device,
             {.step_limit = 1000, .trace = trace});
}

Words output(const Bytes& binary) {
  SmallDevice device;
  const Outcome outcome = run_on(device, binary);
  EXPECT_EQ(outcome.status, Status::ok) << outcome.message;
  return device.output;
}

TEST(OutsideCode, ANegatedByteIsWidenedFirstOnlyForACompilerThatCountsOnIt) {
  const Bytes binary = assemble("(W) mov (1) r30<1>:d 128:d \n mov (8) r20<1>:d -r30<0;1,0>:b");
  EXPECT_EQ(output(binary)[0], 0xFFFFFF80);
  const std::vector<eu::Inst> code = load(eu::gen9::device, binary, eu::Level::outside).or_throw();
  SmallDevice device;
  EXPECT_EQ(
      run({.device = eu::gen9::device, .code = code, .payloads = {Bytes()}, .widens_first = true}, device, {}).status,
      Status::ok);
  EXPECT_EQ(device.output[0], 128U);
}

TEST(OutsideCode, TheOtherModelsWidenAWordBeforeTheyNegateIt) {
  const Bytes binary = assemble("(W) mov (1) r30<1>:d 0x8000:d \n mov (8) r20<1>:d -r30<0;1,0>:w");
  EXPECT_EQ(output(binary)[0], 0xFFFF8000);
  const std::vector<eu::Inst> code = load(eu::gen9::device, binary, eu::Level::outside).or_throw();
  SmallDevice device;
  EXPECT_EQ(
      run({.device = eu::gen9::device, .code = code, .payloads = {Bytes()}}, device, {.model = Model::lower}).status,
      Status::ok);
  EXPECT_EQ(device.output[0], 0x8000U);
}

TEST(OutsideCode, InstructionsAndMessages) {
  const std::vector<std::tuple<const char*, const char*, Words>> cases{
      {"a read past the surface",
       "add (8) r13<1>:d r12<8;8,1>:d 28:d \n send (8) r20 r13 0xC 0x02106E01",
       {107, 108, 109, 110, 111, 0, 0, 0}},
      {"a read across its end",
       "add (8) r13<1>:d r10<8;8,1>:d 43:d \n send (8) r20 r13 0xA 0x02110801",
       {111 << 8, 111, 0, 0, 0, 0, 0, 0}},
      {"a descriptor in a0",
       "(W) mov (1) a0.0<1>:ud 0x02106E01:ud \n send (8) r20 r12 0xC a0.0",
       {100, 101, 102, 103, 104, 105, 106, 107}},
      {"a constant block",
       "(W) mov (8) r30<1>:d 1:d \n (W) send (8) r20 r30 0x9 0x02180201",
       {104, 105, 106, 107, 108, 109, 110, 111}},
      {"an unaligned block",
       "(W) mov (8) r30<1>:d 4:d \n (W) send (4) r20 r30 0xA 0x02184001",
       {101, 102, 103, 104, 0, 0, 0, 0}},
      {"an A64 block",
       "(W) mov (4) r30<1>:uq 0x1008:uq \n (W) send (8) r20 r30 0xC 0x021D0AFD",
       {102, 103, 104, 105, 106, 107, 108, 109}},
      {"the sampler's ld",
       "send (8) r30 r10 0x2 0x02427001 \n mov (8) r20<1>:d r31<8;8,1>:d",
       {101, 105, 109, 0, 0, 0, 0, 0}},
      {"resinfo", "send (8) r20 r10 0x2 0x0242A001", {3, 3, 3, 3, 3, 3, 3, 3}},
      {"dwords of scratch, from the header's base",
       "shl (8) r11<1>:d r10<8;8,1>:d 3:d \n sends (8) null r0 r10 0x8A 0x020AC2FD \n (W) and (1) r30<1>:ud "
       "r0.5<0;1,0>:ud 0xFFFFFC00:ud \n"
       "add (8) r31<1>:ud r12<8;8,1>:ud r30<0;1,0>:ud \n send (8) r20 r31 0xC 0x02106EFF",
       {0, 8, 16, 24, 32, 40, 48, 56}},
      {"smov", "(W) mov (1) a0.0<1>:uw 640:uw \n smov (8) r[a0.0]<1>:d r10<8;8,1>:d 0x24:ud", {0, 0, 2, 0, 0, 5, 0, 0}},
      {"nibbles for dwords", "(W) mov (4) r20<1>:ud 0x0C080401:uv", {1, 4, 8, 12, 0, 0, 0, 0}},
      {"a source that the first half overwrites",
       "(W) mov (8) r30<1>:uw r9<8;8,1>:uw \n (W) add (8) r30.8<1>:uw r9<8;8,1>:uw 8:uw \n"
       "(W) shl (16) r30<1>:d r30<16;16,1>:uw 1:w \n mov (8) r20<1>:d r31<8;8,1>:d",
       {16, 18, 20, 22, 24, 26, 28, 30}},
  };
  for (const auto& [name, body, expected] : cases) {
    SCOPED_TRACE(name);
    EXPECT_EQ(output(assemble(body)), expected);
  }
}

TEST(OutsideCode, AWritePastASurfaceVanishesButOneToNoBufferStops) {
  SmallDevice device;
  const Bytes past_the_end = assemble("add (8) r13<1>:d r12<8;8,1>:d 44:d \n sends (8) null r13 r10 0x4C 0x02026E01");
  EXPECT_EQ(run_on(device, past_the_end).status, Status::ok);
  EXPECT_EQ(device.data.back(), 0U);
  const Bytes wild = assemble("mov (8) r30<1>:uq 0x2000:uq \n sends (8) null r30 r10 0x4C 0x040681FF");
  EXPECT_EQ(run_on(device, wild).status, Status::undefined);
}

TEST(OutsideCode, CallsNestAndTakeOnlyTheirChannels) {
  const Bytes binary = assemble(R"(
    cmp (8) (lt)f0.0 null<1>:d r10<8;8,1>:d 6:d
    (f0.0) call (8) r40.0:ud outer
    add (8) r20<1>:d r20<8;8,1>:d 0x100:d)",
                                R"(
    outer:
    cmp (8) (lt)f0.0 null<1>:d r10<8;8,1>:d 2:d
    (f0.0) ret (8) r40.0:ud
    call (8) r41.2:ud inner
    add (8) r20<1>:d r20<8;8,1>:d 0x10:d
    ret (8) r40.0:ud
    inner:
    add (8) r20<1>:d r20<8;8,1>:d 1:d
    ret (8) r41.2:ud)");
  EXPECT_EQ(output(binary), (Words{0x100, 0x100, 0x111, 0x111, 0x111, 0x111, 0x100, 0x100}));
  EXPECT_FALSE(load(eu::gen9::device, binary, eu::Level::allocated));
}

// iga64 has no text for a swizzle.
TEST(OutsideCode, AnAlign16MoveSwizzles) {
  Bytes binary = assemble("mov (8) r20<1>:d r10<4;4,1>:d");
  eu::Native move;
  uint8_t* place = &binary[size_t{4} * eu::native_bytes];
  std::memcpy(move.words.data(), place, eu::native_bytes);
  move.set(eu::gen9::field::align16, 1);
  move.set(eu::gen9::field::write_mask, 0xF);
  move.set(eu::gen9::field::swizzle_xy, 0b1011);
  move.set(eu::gen9::field::swizzle_zw, 0b0001);
  std::memcpy(place, move.words.data(), eu::native_bytes);
  EXPECT_EQ(output(binary), (Words{3, 2, 1, 0, 7, 6, 5, 4}));
}

TEST(OutsideCode, TheDivideMacroRoundsCorrectly) {
  const Bytes binary = assemble(R"(
    (W) or (1) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x4C0:uw {Switch}
    send (8) r30 r12 0xC 0x02106E01
    send (8) r31 r12 0xC 0x02106E00
    mov (8) r32<1>:f 0.0:f
    mov (8) r33<1>:f 1.0:f
    math.invm (8) (eo)f0.0 r20.mme0:f r30.nomme:f r31.nomme:f
    (~f0.0) if (8) done done
      madm (8) r41.mme1:f r32.nomme:f r30.nomme:f r20.mme0:f
      madm (8) r42.mme2:f r33.nomme:f -r31.nomme:f r20.mme0:f
      madm (8) r43.mme3:f r20.mme0:f r42.mme2:f r20.mme0:f
      madm (8) r44.mme4:f r30.nomme:f -r31.nomme:f r41.mme1:f
      madm (8) r45.mme5:f r41.mme1:f r44.mme4:f r43.mme3:f
      madm (8) r46.mme6:f r30.nomme:f -r31.nomme:f r45.mme5:f
      madm (8) r20.nomme:f r45.mme5:f r46.mme6:f r43.mme3:f
    done:
    endif (8) next
    next:)");
  Random random(1);
  const auto some_float = [&] {
    return random.percent(50) ? static_cast<uint32_t>(random.next()) : random.between(0x38000000, 0x48000000);
  };
  for (int round = 0; round < 200; ++round) {
    SmallDevice device;
    Words expected(8);
    for (size_t i = 0; i < 8; ++i) {
      device.data[i] = some_float();
      device.output[i] = some_float();
      const float quotient = std::bit_cast<float>(device.data[i]) / std::bit_cast<float>(device.output[i]);
      expected[i] = std::isnan(quotient) ? 0x7FC00000 : std::bit_cast<uint32_t>(quotient);
    }
    ASSERT_EQ(run_on(device, binary).status, Status::ok);
    ASSERT_EQ(device.output, expected);
  }
}

TEST(OutsideCode, AnIllegalRegionIsWrongAndFilteringABufferIsUnsupported) {
  const Error illegal = load(eu::gen9::device, assemble("mov (8) r20<1>:d r10.4<8;8,1>:d"), eu::Level::outside).error();
  EXPECT_EQ(illegal.kind, ErrorKind::bad_input);
  EXPECT_TRUE(illegal.message.starts_with("a source row crosses a register boundary, at instruction 4"))
      << illegal.message;
  SmallDevice device;
  const Outcome image = run_on(device, assemble("send (8) r20 r4 0x2 0x04420000"));
  EXPECT_EQ(image.status, Status::unsupported);
  EXPECT_NE(image.message.find("filtering a buffer"), std::string::npos);
}

TEST(Debugging, NamesUnwrittenStorageOnlyIfItReachesAnOutput) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"add (8) r21<1>:d r57<8;8,1>:d 1:d \n and (8) r20<1>:d r21<8;8,1>:d 1:d", "r57"},
      {"(f1.0) mov (8) r20<1>:d 1:d", "a flag"},
      {"mov (8) r21<1>:d r57<8;8,1>:d \n mov (8) r21<2>:w r9<8;8,1>:w \n and (8) r20<1>:d r21<8;8,1>:d 0xFFFF:ud",
       nullptr},
  };
  for (const auto& [body, place] : cases) {
    SmallDevice device;
    Trace trace;
    ASSERT_EQ(run_on(device, assemble(body), &trace).status, Status::ok);
    std::vector<std::string> expected;
    if (place) expected.push_back(fmt::format("what {} holds before it is written reaches an output", place));
    EXPECT_EQ(trace.warnings, expected);
    EXPECT_EQ(device.output, output(assemble(body))) << "the search must leave the first run's results";
  }
}

TEST(Debugging, TracesMasksAndResults) {
  std::vector<std::string> lines;
  Trace trace{.print = [&](std::string_view line) { lines.emplace_back(line); }};
  SmallDevice device;
  run_on(device, assemble("cmp (8) (lt)f0.0 null<1>:d r10<8;8,1>:d 2:d \n (f0.0) add (8) r20<1>:d r10<8;8,1>:d 9:d"),
         &trace);
  ASSERT_EQ(lines.size(), 9U);
  EXPECT_EQ(lines[6],
            "thread 0     5  mask 00000003  (f0.0) add (8|M0) r20.0<1>:d r10.0<8;8,1>:d 9:d  -> 9 a - - - - - -");
  EXPECT_EQ(trace.forms,
            (std::set<std::string>{"add", "cmp", "mov", "send: end of thread", "send: untyped write", "shl"}));
}

}  // namespace
}  // namespace lockstep::simulator
