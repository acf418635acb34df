// What is new from Gen12 on, in programs that iga64 assembles.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numeric>

#include "compiler/eu/isa/iga_testing.h"
#include "compiler/eu/isa/xe/device.h"
#include "interpreter/eu/decoder.h"
#include "interpreter/eu/device.h"

namespace lockstep::simulator {
namespace {

using Words = std::vector<uint32_t>;
using eu::xe::gen12;
using eu::xe::hpg;

// Surface 0 is the output. Every other one, and the address 0x1000, starts as 100, 101, ... 131.
struct TwoBuffers final : DeviceMemory {
  Words output = Words(8), data = Words(32);

  TwoBuffers() { std::iota(data.begin(), data.end(), 100); }
  static std::span<uint8_t> bytes(Words& words) { return {reinterpret_cast<uint8_t*>(words.data()), 4 * words.size()}; }
  std::span<uint8_t> from(uint64_t address) override {
    return address - 0x1000 < 128 ? bytes(data).subspan(address - 0x1000) : std::span<uint8_t>();
  }
  Surface surface(uint32_t index) override { return {bytes(index == 0 ? output : data)}; }
  Surface surface_at(eu::Addressing, uint32_t offset) override { return surface(offset == 0x40); }
};

Outcome run_text(const eu::Device& device, const std::string& text, TwoBuffers& memory, Model model = Model::usual,
                 const Grid& grid = {}) {
  const char* end = device.generation == eu::Generation::gen12 ? "ts" : "gtwy";
  const Bytes binary =
      eu::iga::assemble(device, fmt::format("{}\n(W) send.{} (8) null r127 null 0x0 0x02000010 {{EOT}}", text, end))
          .or_throw();
  const std::vector<eu::Inst> code = load(device, binary, eu::Level::outside).or_throw();
  return run({.device = device, .code = code, .grid = grid, .payloads = {Bytes()}}, memory,
             {.step_limit = 1000, .model = model});
}

// The body finds the lane in r10 and four times that in r12, and leaves its result in r20. Each of its lines waits for
// all before it. The result must be the same on the vector path and the general one, which other models take.
Words result_of(const eu::Device& device, const std::vector<std::string>& body) {
  std::vector<std::string> lines{"(W) mov (8) r9<1>:uw 0x76543210:uv", "(W) mov (8) r10<1>:d r9<1;1,0>:uw",
                                 "(W) shl (8) r12<1>:d r10<1;1,0>:d 2:w"};
  lines.insert(lines.end(), body.begin(), body.end());
  lines.emplace_back("send.ugm (8) null r12 r20:1 0x0 0x62000504 {$0}");
  std::string text;
  for (const std::string& line : lines) text += line + "\n(W) sync.allwr null {A@1}\n";
  std::array<TwoBuffers, 2> memories;
  for (const Model model : {Model::usual, Model::lower}) {
    const Outcome outcome = run_text(device, text, memories[static_cast<size_t>(model)], model);
    EXPECT_EQ(outcome.status, Status::ok) << outcome.message;
  }
  EXPECT_EQ(memories[0].output, memories[1].output);
  return memories[0].output;
}

TEST(XeCode, NewInstructions) {
  const std::vector<std::pair<std::string, Words>> cases{
      {"add3 (8) r20<1>:d r10<1;0>:d -r12<1;0>:d 30:w", {30, 27, 24, 21, 18, 15, 12, 9}},
      {"mad (8) r20<1>:d 100:w r10<1;0>:d -3:w", {100, 97, 94, 91, 88, 85, 82, 79}},
      {"bfn.0xCA (8) r20<1>:ud r10<1;0>:ud r12<1;0>:ud 0xC:uw", {0, 5, 10, 15, 0, 5, 10, 15}},
      {"ror (8) r20<1>:ud r10<1;1,0>:ud 1:uw", {0, 0x80000000, 1, 0x80000001, 2, 0x80000002, 3, 0x80000003}},
      {"rol (8) r20<1>:ud r10<1;1,0>:ud 63:uw", {0, 0x80000000, 1, 0x80000001, 2, 0x80000002, 3, 0x80000003}},
      {"csel (8) (gt)f0.0 r20<1>:d r12<1;0>:d r10.7<0;0>:d r10<1>:d", {7, 4, 8, 12, 16, 20, 24, 28}},
  };
  for (const auto& [line, expected] : cases) EXPECT_EQ(result_of(hpg, {line}), expected) << line;
  // 0xFF is -1 as a signed byte, and 255 as an unsigned one.
  EXPECT_EQ(result_of(hpg, {"mov (8) r14<1>:d 0x02FF:d", "dp4a (8) r20<1>:d r10<1;0>:d r14<1;0>:d r14<1>:ud"})[3],
            static_cast<uint32_t>(3 - 255 + 4));
}

TEST(XeCode, AnInstructionThatDoesNothingMayReadNull) {
  TwoBuffers memory;
  EXPECT_EQ(run_text(hpg, "(W) add (1) null<1>:uw null<0;1,0>:uw 1:uw", memory).message, "");
  EXPECT_THROW(run_text(hpg, "(W) add (1) r2<1>:uw null<0;1,0>:uw 1:uw", memory), ErrorException);
}

TEST(XeCode, AForwardGotoTakesTheTrueChannels) {
  EXPECT_EQ(result_of(hpg, {"mov (8) r20<1>:d 1:d", "cmp (8) (lt)f0.0 null<1>:d r10<1;1,0>:d 3:w",
                            "(f0.0) goto (8) Over Over", "mov (8) r20<1>:d 2:d", "Over: \n join (8) Over"}),
            (Words{1, 1, 1, 2, 2, 2, 2, 2}));
}

TEST(XeCode, LoadsStoresAndAtomics) {
  const std::vector<std::pair<std::vector<std::string>, Words>> cases{
      {{"send.ugm (8) r19 r12 null:0 0x01000000 0x62201500 {$1}"}, {101, 102, 103, 104, 105, 106, 107, 108}},
      {{"send.ugm (8) r19 r12 null:0 0x01000000 0x62209502 {$1}"}, {103, 104, 105, 106, 107, 108, 109, 110}},
      {{"send.ugm (8) r20 r10 null:0 0x01000000 0x62100900 {$1}"}, {100, 0, 0, 0, 101, 0, 0, 0}},
      {{"(W) mov (1) r14<1>:d 0x1008:d", "(W) send.ugm (1) r20 r14 null:0 0x0 0x0210C500 {$1}"},
       {102, 103, 104, 105, 106, 107, 108, 109}},
      {{"(W) mov (1) a0.2<1>:ud 0x40:ud", "send.ugm (8) r20 r12 null:0 a0.2 0x22100500 {ExBSO,$1}"},
       {100, 101, 102, 103, 104, 105, 106, 107}},
      {{"mov (8) r14<1>:d 0:d", "send.ugm (8) r20 r14 r10:1 0x01000000 0x6210050C {$1}"},
       {100, 100, 101, 103, 106, 110, 115, 121}},
  };
  for (const auto& [lines, expected] : cases) EXPECT_EQ(result_of(hpg, lines), expected) << lines.back();
}

TEST(XeCode, Xe2HasMoreFlagsAndOffsetsInDescriptors) {
  const eu::Device& xe2 = eu::xe::xe2;
  EXPECT_EQ(result_of(xe2, {"cmp (8) (gt)f3.1 null<1>:d r10<1;1,0>:d 5:w",
                            "cmp (8) (gt)f1.1 null<1>:d r10<1;1,0>:d 9:w", "(f3.1) sel (8) r20<1>:d r10<1;1,0>:d 1:w"}),
            (Words{1, 1, 1, 1, 1, 1, 6, 7}));
  EXPECT_EQ(result_of(xe2, {"send.ugm (8) r20 r12 null:0 0x01FFC000 0x62100500 {$1}"}),
            (Words{0, 100, 101, 102, 103, 104, 105, 106}));
  EXPECT_EQ(result_of(xe2, {"mov (8) r14<1>:ud 0x10001:ud", "mul (8) acc0<1>:ud r10<1;1,0>:ud r14<2;1,0>:uw",
                            "macl (8) r20<1>:ud r10<1;1,0>:ud r14<1;1,0>:ud"})[7],
            0x70007U);
}

struct Waiting {
  const char* what;
  const eu::Device& device;
  const char* text;  // It is right with `wait` in place of the percent sign, and wrong without it.
  const char* wait;
};

TEST(Scoreboard, FindsAMissingWait) {
  const std::vector<Waiting> cases{
      {"a read", gen12, "mov (8) r2<1>:d 1:d \n mov (8) r3<1>:f 1.0:f \n mov (8) r4<1>:d r2<8;8,1>:d %", "{@2}"},
      {"another pipe", hpg, "mov (8) r2<1>:f 1.0:f \n mov (8) r4<1>:d r2<1;1,0>:d {I@1} \n %", nullptr},
      {"too far", hpg, "mov (8) r2<1>:d 1:d \n mov (8) r4<1>:d r2<1;1,0>:d {I@2} \n %", nullptr},
      {"a write after a write", hpg, "mov (8) r2<1>:f 1.0:f \n mov (8) r2<1>:d 1:d %", "{F@1}"},
      {"a write after a read", hpg, "mov (8) r3<1>:f r2<1;1,0>:f \n mov (8) r2<1>:d 1:d %", "{A@1}"},
      {"a result", gen12,
       "math.inv (8) r2<1>:f r3<8;8,1>:f {$3} \n (W) sync.nop null {$3.src} \n mov (8) r4<1>:f r2<8;8,1>:f %",
       "{$3.dst}"},
      {"a source", gen12, "math.inv (8) r2<1>:f r3<8;8,1>:f {$3} \n mov (8) r3<1>:f 1.0:f %", "{$3.src}"},
      {"several tokens", hpg, "math.inv (8) r2<1>:f r3<1;1,0>:f {$3} \n % \n mov (8) r2<1>:f 1.0:f",
       "(W) sync.allwr ($1,$3)"},
      {"a flag", hpg, "cmp (8) (lt)f0.0 null<1>:f r2<1;1,0>:f 1.0:f \n cmp (8) (lt)f0.0 null<1>:d r2<1;1,0>:d 1:d %",
       "{F@1}"},
      {"the accumulator", hpg, "mov (8) r2<1>:f acc0<1;1,0>:f \n mov (8) acc0<1>:d 1:d %", "{F@1}"},
      {"a0", hpg, "(W) mov (1) a0.0<1>:uw 64:uw \n mov (8) r4<1>:f r[a0.0]<0;1,0>:f \n (W) mov (1) a0.0<1>:uw 0:uw %",
       "{F@1}"},
      {"a new rounding mode", hpg,
       "(W) or (1) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x30:uw \n add (8) r2<1>:f r3<1;1,0>:f 1.0:f %", "{I@1}"},
      {"the old one", hpg, "add (8) r2<1>:f r3<1;1,0>:f 1.0:f \n (W) or (1) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x30:uw %",
       "{F@1}"},
      {"an indirect read", hpg,
       "(W) mov (1) a0.0<1>:uw 64:uw \n mov (8) r2<1>:f 1.0:f \n mov (8) r4<1>:d r[a0.0]<0;1,0>:d %", "{F@1}"},
      {"a branch that is not taken", hpg,
       "(W) mov (1) f0.0<1>:uw 0:uw \n mov (8) r2<1>:f 1.0:f \n (W&f0.0) jmpi Over \n mov (8) r4<1>:d r2<1;1,0>:d % \n "
       "Over:",
       "{F@1}"},
      {"a jump", hpg,
       "math.inv (8) r2<1>:f r3<1;1,0>:f {$3} \n (W) jmpi Over \n (W) sync.allwr null \n Over: \n mov (8) r4<1>:d "
       "r2<1;1,0>:d %",
       "{$3.dst}"},
      {"the end of a branch", hpg,
       "(W) mov (1) f0.0<1>:uw 3:uw \n (f0.0) if (8) Else End \n math.inv (8) r2<1>:f r3<1;1,0>:f {$3} \n else (8) End "
       "End \n"
       "Else: \n mov (8) r4<1>:d r2<1;1,0>:d \n End: \n endif (8) Next \n Next: \n mov (8) r5<1>:d r2<1;1,0>:d %",
       "{$3.dst}"},
      {"the way back", hpg,
       "mov (8) r3<1>:d 0:d \n Loop: \n mov (8) r4<1>:d r2<1;1,0>:d % \n add (8) r3<1>:d r3<1;1,0>:d 1:w {I@1} \n"
       "cmp (8) (lt)f0.0 null<1>:d r3<1;1,0>:d 3:w {I@1} \n math.inv (8) r2<1>:f r5<1;1,0>:f {$3} \n (f0.0) while (8) "
       "Loop",
       "{$3.dst}"},
  };
  for (const auto& [what, device, text, wait] : cases) {
    const auto with = [&, &text = text](const char* filling) {
      std::string whole = text;
      return whole.replace(whole.find('%'), 1, filling);
    };
    TwoBuffers memory;
    EXPECT_EQ(run_text(device, with(""), memory).status, Status::invalid) << what;
    if (!wait) continue;
    EXPECT_EQ(run_text(device, with(wait), memory).message, "") << what;
  }
}

TEST(Scoreboard, LetsAScalarReadStrayForAnIdleHalf) {
  const auto status = [](uint32_t invocations, uint32_t simd) {
    TwoBuffers memory;
    const char* text =
        "math.inv (8) r2<1>:f r3<8;8,1>:f {$3} \n (W) mov (1) a0.0<1>:uw 92:uw \n (W) mov (1) r6<1>:d r[a0.0]<0;1,0>:d";
    return run_text(gen12, text, memory, Model::usual, grid_of({1, 1, 1}, invocations, simd)).status;
  };
  EXPECT_NE(status(8, 32), Status::invalid);
  EXPECT_EQ(status(20, 32), Status::invalid);
  EXPECT_EQ(status(8, 16), Status::invalid);
}

TEST(Scoreboard, NamesBothInstructions) {
  TwoBuffers memory;
  EXPECT_EQ(run_text(hpg, "mov (8) r2<1>:d 1:d \n mov (8) r4<1>:d r2<1;1,0>:d", memory).message,
            "a read does not wait for an earlier write, at instruction 1 `mov (8|M0) r4.0<1>:d r2.0<1;1,0>:d`, after "
            "instruction 0 `mov (8|M0) r2.0<1>:d 1:d`, in r2");
}

// The lower channels wait at Near. The upper ones load, and all leave for Far under a predicate.
TEST(Scoreboard, ForgetsAWriteWhoseChannelsAllJumpedUnderAPredicate) {
  const auto status = [](const std::string& before_leaving) {
    TwoBuffers memory;
    const std::string text =
        "(W) mov (1) f0.0<1>:uw 0xF:uw \n (W) mov (1) f0.1<1>:uw 0x10:uw \n (f0.0) goto (8) Near Near \n"
        "send.ugm (8) r4 r2 null:0 0x01000000 0x62100500 {$1} \n" +
        before_leaving +
        "(~f0.0) goto (8) Near Far \n nop \n Near: \n join (8) Far \n mov (8) r6<1>:d r4<1;1,0>:d \n"
        "Far: \n join (8) Far";
    return run_text(hpg, text, memory).status;
  };
  EXPECT_EQ(status(""), Status::ok);
  EXPECT_EQ(status("(f0.1) goto (8) Near Near \n"), Status::invalid);  // One of them comes to Near after all.
}

TEST(Scoreboard, AMessageToTheGatewayReadsOnlyItsHeader) {
  const auto waits_for = [](const std::string& written) {
    TwoBuffers memory;
    const std::string text =
        "(W) mov (1) " + written + "<1>:d 1:d \n (W) send.gtwy (1) null r126 null:0 0x0 0x02000010 {EOT}";
    return run_text(eu::xe::xe2, text, memory).message.find("does not wait") != std::string::npos;
  };
  EXPECT_TRUE(waits_for("r126.7"));
  EXPECT_FALSE(waits_for("r126.8"));
}

TEST(Scoreboard, AllowsWhatACompilerReliesOn) {
  std::string ten_more;
  for (int i = 0; i < 10; ++i) ten_more += "mov (8) r3<1>:d 1:d \n";
  const std::string set_flag = "cmp (8) (ne)f0.0 null<1>:d r2<1;1,0>:d r2<1;1,0>:d \n";
  const std::string load = "send.ugm (8) r4 r2 null:0 0x01000000 0x62100500 {$1} \n";
  for (const std::string& text : std::vector<std::string>{
           "mov (8) r2<1>:d 1:d \n" + ten_more + "mov (8) r4<1>:d r2<1;1,0>:d",
           "mov (8) r3<1>:d r2<1;1,0>:d \n mov (8) r2<1>:d 1:d \n mov (8) r2<1>:d 2:d",
           "mov (8) r2<2>:hf 1.0:hf \n mov (8) r2.1<2>:w 1:w",
           "cmp (8) (lt)f0.0 null<1>:f r2<1;1,0>:f 1.0:f \n (f0.0) mov (8) r3<1>:d 1:d",
           "mov (8) r2<1>:f 1.0:f \n (W) jmpi Over \n nop \n Over: \n mov (8) r4<1>:d r2<1;1,0>:d",
           set_flag + "(W&f0.0) jmpi Over \n Over: \n cmp (8) (lt)f0.0 null<1>:f r2<1;1,0>:f 1.0:f",
           load + "cmp (8) (eq)f0.0 null<1>:uw r4<0;1,0>:uw r4<0;1,0>:uw",
           load + "(W) mov (1) a0.0<1>:uw 128:uw \n (W) mov (1|M16) r6<1>:d r[a0.0]<0;1,0>:d",
           load + "send.ugm (8) r2 r3 null:0 0x01000000 0x62100500 {$2}",
           load + "send.ugm (8) r5 r3 null:0 0x01000000 0x62100500 {$1} \n mov (8) r6<1>:d r4<1;1,0>:d",
           load + "send.ugm (8) r5 r2 null:0 0x01000000 0x62100500 {$2} \n mov (8) r2<1>:d 1:d {$2.src}",
       }) {
    TwoBuffers memory;
    EXPECT_EQ(run_text(hpg, text, memory).message, "") << text;
  }
}

}  // namespace
}  // namespace lockstep::simulator
