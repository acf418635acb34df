// Programs assembled by iga64. Each starts with the lane in r10, 4 * the local index in r12 and 0 in r20, and ends by
// storing r20 to its own dword of buffer 0.
#include "interpreter/eu/simulator.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "compiler/eu/isa/gen9/descriptors.h"
#include "compiler/eu/isa/gen9/device.h"
#include "compiler/eu/isa/iga_testing.h"

namespace lockstep::simulator {
namespace {

using eu::AtomicOp;
using eu::MessageKind;
using eu::PayloadKind;
using Words = std::vector<uint32_t>;

constexpr const char* prologue = R"(
  (W) mov (8) r9<1>:uw 0x76543210:uv
  (W) mov (8) r10<1>:d r9<8;8,1>:uw
  (W) shl (1) r11<1>:d r1.0<0;1,0>:d 3:d
  (W) add (8) r12<1>:d r10<8;8,1>:d r11<0;1,0>:d
  (W) shl (8) r12<1>:d r12<8;8,1>:d 2:d
  (W) mov (8) r20<1>:d 0:d
)";
constexpr const char* epilogue = R"(
  end:
  sends (8) null r12 r20 0x4C 0x02026E00
  (W) send (8) null r127 0x27 0x02000010 {EOT})";
const std::string barrier = R"(
  (W) and (8) r30<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud
  (W) send (1) null r30 0x3 0x02000004
  (W) wait n0.0<0;1,0>:ud
)";

// `operands` are the reply and both payloads.
std::string send(const char* operands, const eu::Message& message, const char* guard = "") {
  const eu::Descriptor descriptor = eu::gen9::pack(message, eu::Opcode::sends);
  return fmt::format("\n{} sends (8) {} 0x{:X} 0x{:X}\n", guard, operands, descriptor.extended, descriptor.message);
}

struct Ran {
  Outcome outcome;
  Words output, data;
};

// Buffer 1 starts as 100, 101, ... Its address is in r2.0:uq and its size in r2.2; the constants' address is in
// r3.0:uq.
Ran run_text(const std::string& body, uint32_t invocations = 8, std::array<uint32_t, 3> groups = {1, 1, 1},
             RunOptions options = {.step_limit = 10000}) {
  const ir::Resource output{0, 0}, data{0, 1};
  // Apart from the kernel, because GCC destroys a nested aggregate twice if a later initializer throws.
  const Bytes binary = eu::iga::assemble(prologue + body + epilogue, true).or_throw();
  const eu::Kernel kernel{.device = &eu::gen9::device,
                          .interface = {.workgroup_size = {invocations, 1, 1},
                                        .shared_bytes = 256,
                                        .scratch_bytes = 128,
                                        .constants = {7, 8, 9, 10},
                                        .binding_table = {output, data, {0, 2}},
                                        .payload = {{32, PayloadKind::subgroup_id},
                                                    {36, PayloadKind::num_workgroups},
                                                    {64, PayloadKind::resource_address, data},
                                                    {72, PayloadKind::resource_size, data},
                                                    {96, PayloadKind::constants_address}}},
                          .binary = binary};
  Bytes numbers(64);
  for (size_t i = 0; i < 16; ++i) write_bytes(&numbers[4 * i], 4, 100 + i);
  Memory memory({Bytes(size_t{4} * invocations), numbers}, groups[2] == 1 ? RacePolicy::report : RacePolicy::ignore);
  Ran ran{run(kernel, {groups, {{output, 0}, {data, 1}}}, memory, options), Words(invocations), Words(16)};
  std::memcpy(ran.output.data(), memory.buffer(0).data(), memory.buffer(0).size());
  std::memcpy(ran.data.data(), memory.buffer(1).data(), memory.buffer(1).size());
  return ran;
}

Words output(const std::string& body, uint32_t invocations = 8) {
  const Ran ran = run_text(body, invocations);
  EXPECT_EQ(ran.outcome.status, Status::ok) << ran.outcome.message;
  return ran.output;
}

void expect_stop(const std::string& body, uint32_t invocations, Status status, const std::string& reason) {
  const Outcome outcome = run_text(body, invocations).outcome;
  EXPECT_EQ(outcome.status, status) << reason;
  EXPECT_NE(outcome.message.find(reason), std::string::npos) << outcome.message;
}

TEST(Branches, IfElse) {
  EXPECT_EQ(output(R"(
    cmp (8) (lt)f0.0 null<1>:d r10<8;8,1>:d 3:d
    (f0.0) if (8) other done
      mov (8) r20<1>:d 1:d
    else (8) done done
    other:
      mov (8) r20<1>:ud ce<0;1,0>:ud
    done:
    endif (8) next
    next:
    add (8) r20<1>:d r20<8;8,1>:d 0x100:d)"),
            (Words{0x101, 0x101, 0x101, 0x1F8, 0x1F8, 0x1F8, 0x1F8, 0x1F8}));
}

TEST(Branches, NoMaskCodeRunsOnlyWhereJipLeads) {
  const auto with_jip = [](const char* jip) {
    return output(fmt::format(R"(
      cmp (8) (lt)f0.0 null<1>:d r10<8;8,1>:d 0:d
      (f0.0) goto (8) {} done
      (W) add (8) r20<1>:d r20<8;8,1>:d 1:d
      early:
      (W) add (8) r20<1>:d r20<8;8,1>:d 2:d
      add (8) r20<1>:d r20<8;8,1>:d 4:d
      done:
      join (8) end)",
                              jip));
  };
  EXPECT_EQ(with_jip("done"), Words(8, 0));
  EXPECT_EQ(with_jip("early"), Words(8, 2));
}

TEST(Branches, LoopWithBreakAndContinue) {  // Sums the even numbers up to the lane.
  EXPECT_EQ(output(R"(
    mov (8) r21<1>:d 0:d
    top:
      add (8) r21<1>:d r21<8;8,1>:d 1:d
      cmp (8) (gt)f0.0 null<1>:d r21<8;8,1>:d r10<8;8,1>:d
      (f0.0) if (8) inner inner
        break (8) inner last
      inner:
      endif (8) last
      and (8) (ne)f1.0 null<1>:d r21<8;8,1>:d 1:d
      (f1.0) cont (8) last last
      add (8) r20<1>:d r20<8;8,1>:d r21<8;8,1>:d
    last:
    while (8) top)"),
            (Words{0, 0, 2, 2, 6, 6, 12, 12}));
}

TEST(Branches, BackwardGotoRepeatsTheTrueChannels) {
  EXPECT_EQ(output(R"(
    top:
    add (8) r20<1>:d r20<8;8,1>:d 2:d
    cmp (8) (lt)f0.0 null<1>:d r20<8;8,1>:d r10<8;8,1>:d
    (f0.0) goto.b (8) done top
    done:
    join (8) end)"),
            (Words{2, 2, 2, 4, 4, 6, 6, 8}));
}

TEST(Branches, HaltAndJmpi) {
  EXPECT_EQ(output(R"(
    cmp (8) (ge)f0.0 null<1>:d r10<8;8,1>:d 6:d
    (W&f0.0) jmpi end
    (f0.0) halt (8) end end
    mov (8) r20<1>:d 1:d
    (W&f0.0.any8h) jmpi end
    mov (8) r20<1>:d 2:d)"),
            (Words{1, 1, 1, 1, 1, 1, 0, 0}));
}

TEST(Branches, AnEndlessLoopRunsOutOfSteps) {
  expect_stop("top:\nnop\nwhile (8) top", 8, Status::out_of_steps, "step limit");
  EXPECT_EQ(run_text("nop", 16).outcome.steps, 2 * 9U);
}

TEST(Channels, PredicateModes) {
  const std::vector<std::pair<std::string, uint32_t>> cases{
      {"f0.0", 0x2F},        {"~f0.0", 0xD0},      {"f0.1", 0x81},       {"f0.0.anyv", 0x6F},
      {"f0.0.allv", 0x03},   {"f0.0.any2h", 0x3F}, {"f0.0.all2h", 0x0F}, {"f0.0.any4h", 0xFF},
      {"~f0.0.all4h", 0xF0}, {"f0.0.all8h", 0},    {"f1.1.any16h", 0},   {"f1.1.any32h", 0xFF}};
  for (const auto& [predicate, mask] : cases) {
    Words expected;
    for (unsigned lane = 0; lane < 8; ++lane) expected.push_back(mask >> lane & 1);
    const std::string flags = "(W) mov (1) f0.0<1>:ud 0x81002F:ud\n(W) mov (1) f1.0<1>:ud 0x43:ud\n";
    EXPECT_EQ(output(flags + "(" + predicate + ") mov (8) r20<1>:d 1:d"), expected) << predicate;
  }
}

TEST(Channels, TheFirstChannelMovesMasksButNotOperands) {
  EXPECT_EQ(output("mov (4|M4) r20<1>:d 1:d", 6), (Words{1, 1, 0, 0, 0, 0}));
  EXPECT_EQ(output("mov (8) r20<1>:ud sr0.2<0;1,0>:ud", 10), (Words{255, 255, 255, 255, 255, 255, 255, 255, 3, 3}));
}

TEST(Regions, DirectAndIndirect) {
  EXPECT_EQ(output("mov (8) r20<1>:d r10.1<2;2,0>:d"), (Words{1, 1, 3, 3, 5, 5, 7, 7}));
  EXPECT_EQ(output("mov (4) r20.1<2>:d r10.4<1;2,2>:d"), (Words{0, 4, 0, 6, 0, 5, 0, 7}));
  EXPECT_EQ(output("add (8) a0<1>:uw -r12<2;1,0>:w 352:w\nmov (8) r20<1>:d r[a0.0,-4]<1,0>:d"),
            (Words{7, 6, 5, 4, 3, 2, 1, 0}));
  EXPECT_EQ(output("mov (1) a0.3<1>:uw 640:uw\nmov (4) r[a0.3,8]<1>:d r[a0.3,-316]<2;1,0>:d"),
            (Words{0, 0, 1, 3, 5, 7, 0, 0}));
  expect_stop("mov (1) a0<1>:uw 4096:uw\nmov (8) r20<1>:d r[a0.0]<0;1,0>:d", 8, Status::undefined, "outside the GRF");
}

TEST(Threads, PayloadAndGarbage) {
  const std::string header = R"(
    mov (1) r20.0<1>:d r0.1<0;1,0>:d
    mov (2) r20.1<1>:d r0.6<2;2,1>:d
    mov (4) r20.3<1>:d r1.1<4;4,1>:d
    mov (1) r20.6<1>:d r2.2<0;1,0>:d)";
  EXPECT_EQ(run_text(header, 8, {2, 3, 4}).output, (Words{1, 2, 3, 2, 3, 4, 64, 0}));

  const auto unwritten = [](uint64_t seed) {
    return run_text("mov (8) r20<1>:d r90<8;8,1>:d", 16, {1, 1, 1}, {.garbage_seed = seed}).output;
  };
  EXPECT_EQ(unwritten(1), unwritten(1));
  EXPECT_NE(unwritten(1), unwritten(2));
  EXPECT_NE(unwritten(1)[0], unwritten(1)[8]);
}

const std::string wide_addresses = "mov (8) r14<1>:uq r12<8;8,1>:ud\nadd (8) r14<1>:uq r14<4;4,1>:uq r2<0;1,0>:uq";

TEST(Messages, UntypedComponentsComeInBlocks) {
  const std::string add_blocks = "add (8) r20<1>:d r21<8;8,1>:d r22<8;8,1>:d";
  const Words sums{204, 206, 208, 210, 212, 214, 216, 218};
  EXPECT_EQ(output(send("r21 r12 null", {.kind = MessageKind::untyped_read, .surface = 1, .components = 0b1010}) +
                   add_blocks),
            sums);
  EXPECT_EQ(output(wide_addresses +
                   send("r21 r14 null", {.kind = MessageKind::a64_untyped_read, .components = 0b1010}) + add_blocks),
            sums);
}

TEST(Messages, DisabledLanesAreLeftAlone) {
  const std::string odd = "and (8) (ne)f0.0 null<1>:d r10<8;8,1>:d 1:d";
  EXPECT_EQ(output(odd + send("r20 r12 null", {.kind = MessageKind::untyped_read, .surface = 1}, "(f0.0)")),
            (Words{0, 101, 0, 103, 0, 105, 0, 107}));
}

TEST(Messages, BytesAndQwords) {
  const Ran bytes = run_text("mov (8) r22<1>:d r10<8;8,1>:d" +
                             send("null r10 r22", {.kind = MessageKind::byte_write, .surface = 1, .element_bytes = 1}) +
                             send("r21 r10 null", {.kind = MessageKind::byte_read, .surface = 1, .element_bytes = 2}) +
                             "mov (8) r20<1>:d r21<2;1,0>:uw");
  EXPECT_EQ(bytes.output, (Words{0x100, 0x201, 0x302, 0x403, 0x504, 0x605, 0x706, 0x6607}));
  EXPECT_EQ(
      output(wide_addresses + send("r22 r14 null", {.kind = MessageKind::a64_scattered_read, .element_bytes = 8}) +
             "mov (8) r20<1>:d r22.1<2;1,0>:d"),
      (Words{101, 102, 103, 104, 105, 106, 107, 108}));
  EXPECT_EQ(output("mov (8) r14<1>:uq r3<0;1,0>:uq" +
                   send("r20 r14 null", {.kind = MessageKind::a64_scattered_read, .element_bytes = 1, .count = 4})),
            Words(8, 0x0A090807));
}

TEST(Messages, Atomics) {
  // One lane, on a word that holds 100, with the operands -3 and 9.
  const std::vector<std::pair<AtomicOp, int>> cases{{AtomicOp::and_, 100},
                                                    {AtomicOp::or_, -3},
                                                    {AtomicOp::xor_, -103},
                                                    {AtomicOp::exchange, -3},
                                                    {AtomicOp::increment, 101},
                                                    {AtomicOp::decrement, 99},
                                                    {AtomicOp::add, 97},
                                                    {AtomicOp::subtract, 103},
                                                    {AtomicOp::imax, 100},
                                                    {AtomicOp::imin, -3},
                                                    {AtomicOp::umax, -3},
                                                    {AtomicOp::umin, 100},
                                                    {AtomicOp::fmax, 100},
                                                    {AtomicOp::reverse_subtract, -103},
                                                    {AtomicOp::compare_exchange, 100}};
  for (const auto& [op, updated] : cases) {
    const eu::Message message{.kind = MessageKind::atomic, .surface = 1, .atomic = op, .reply = true};
    const Ran ran = run_text("mov (8) r22<1>:d -3:d\nmov (8) r23<1>:d 9:d" +
                                 send(operand_count(op) == 0 ? "r20 r12 null" : "r20 r12 r22", message),
                             1);
    EXPECT_EQ(ran.output, Words{100}) << ran.outcome.message;
    EXPECT_EQ(static_cast<int>(ran.data[0]), updated) << static_cast<int>(op);
  }
  for (const AtomicOp op : {AtomicOp::compare_exchange, AtomicOp::fcompare_exchange}) {
    const Ran ran = run_text("mov (8) r22<1>:d 102:d\nmov (8) r23<1>:d 9:d" +
                             send("null r12 r22", {.kind = MessageKind::atomic, .surface = 1, .atomic = op}));
    EXPECT_EQ(Words(&ran.data[1], &ran.data[4]), (Words{101, 9, 103}));
  }
}

TEST(Messages, WideAtomicsCarryAndDoNotRace) {
  const eu::Message add{.kind = MessageKind::a64_atomic, .element_bytes = 8, .atomic = AtomicOp::add};
  const Ran ran =
      run_text("mov (8) r14<1>:uq r2<0;1,0>:uq\nmov (8) r22<1>:uq 0x80000000:uq" + send("null r14 r22", add), 16);
  EXPECT_EQ(ran.outcome.status, Status::ok) << ran.outcome.message;
  EXPECT_EQ(Words(&ran.data[0], &ran.data[2]), (Words{100, 109}));
}

TEST(Messages, SpillsAndPrivateArraysShareScratch) {
  const std::string spill = send("null r0 r12", {.kind = MessageKind::scratch_write, .scratch_offset = 96});
  const std::string load = "and (8) r21<1>:ud r0.5<0;1,0>:ud 0xFFFFFC00:ud\nadd (8) r21<1>:ud r21<8;8,1>:ud 100:ud" +
                           send("r20 r21 null", {.kind = MessageKind::untyped_read, .surface = eu::stateless_surface});
  EXPECT_EQ(output(spill + load, 10), (Words{4, 4, 4, 4, 4, 4, 4, 4, 36, 36}));

  const std::string masked = "cmp (8) (lt)f0.0 null<1>:d r10<8;8,1>:d 2:d" +
                             send("null r0 r20", {.kind = MessageKind::scratch_write, .scratch_offset = 96}, "(f0.0)") +
                             send("r20 r0 null", {.kind = MessageKind::scratch_read, .simd = 0, .scratch_offset = 96});
  EXPECT_EQ(output(spill + masked), (Words{0, 0, 8, 12, 16, 20, 24, 28}));
  expect_stop(send("r20 r0 null", {.kind = MessageKind::scratch_read, .scratch_offset = 128}), 8, Status::undefined,
              "bytes of scratch");
}

TEST(Messages, OwordBlocks) {
  const Ran ran = run_text("(W) mov (8) r21<1>:d 1:d" +
                           send("r20 r21 null", {.kind = MessageKind::block_read, .surface = 1, .count = 2}) +
                           send("null r21 r10", {.kind = MessageKind::block_write, .surface = 1}));
  EXPECT_EQ(ran.output, (Words{104, 105, 106, 107, 108, 109, 110, 111}));
  EXPECT_EQ(Words(&ran.data[3], &ran.data[9]), (Words{103, 0, 1, 2, 3, 108}));
}

TEST(Messages, BadAccessesAreUndefined) {
  const auto read = [](const char* operands, uint8_t surface) {
    return send(operands, {.kind = MessageKind::untyped_read, .surface = surface});
  };
  expect_stop(read("r20 r12 null", 1), 24, Status::undefined, "thread 2");
  expect_stop(read("r20 r12 null", 2), 8, Status::undefined, "nothing is bound to surface 2");
  expect_stop(read("r20 r10 null", 1), 8, Status::undefined, "not aligned to 4");
}

TEST(Binaries, WhatIsMissingOrIllegalIsNamed) {
  expect_stop("line (8) r20<1>:f r4<0;1,0>:f r6<8;8,1>:f", 8, Status::unsupported, "line");
  expect_stop("send (8) r20 r4 0x2 0x0443F000", 8, Status::unsupported, "0x0443F000");
  expect_stop("(W) mov (1) cr0<1>:ud 1:ud {Switch}", 8, Status::unsupported, "alternative floating-point mode");
  expect_stop("mov (8) r20<1>:d r10.1<8;8,1>:d", 8, Status::undefined, "row crosses a register boundary");
}

// Each invocation stores its address, and loads what the one eight places away stored.
std::string exchange(uint8_t surface, const std::string& between) {
  return "mov (8) r22<1>:d r12<8;8,1>:d" +
         send("null r12 r22", {.kind = MessageKind::untyped_write, .surface = surface}) + between +
         "xor (8) r21<1>:d r12<8;8,1>:d 32:d" +
         send("r20 r21 null", {.kind = MessageKind::untyped_read, .surface = surface});
}

TEST(Barriers, OrderSharedMemoryAndFencedBuffers) {
  const Words swapped{32, 36, 40, 44, 48, 52, 56, 60, 0, 4, 8, 12, 16, 20, 24, 28};
  EXPECT_EQ(output(exchange(eu::shared_surface, barrier), 16), swapped);
  EXPECT_EQ(output(exchange(1, send("r31 r0 null", {.kind = MessageKind::fence, .reply = true}) + barrier), 16),
            swapped);
  expect_stop(exchange(eu::shared_surface, ""), 16, Status::undefined, "race");
  expect_stop(exchange(1, barrier), 16, Status::undefined, "race");
}

TEST(Barriers, AllThreadsMustMeetAtOne) {
  const std::string second_thread = "(W) cmp (1) (eq)f0.0 null<1>:d r1.0<0;1,0>:d 1:d\n(W&f0.0) jmpi ";
  expect_stop(second_thread + "end" + barrier, 16, Status::undefined, "another thread has ended");
  expect_stop(barrier + second_thread + "end" + barrier, 24, Status::undefined, "another thread has ended");
  expect_stop(second_thread + "other" + barrier + "(W) jmpi end\nother:" + barrier, 16, Status::undefined,
              "but thread 0 at instruction");
  expect_stop("(W) wait n0.0<0;1,0>:ud", 8, Status::undefined, "without having sent");
  expect_stop("(W) not (8) r30<1>:ud r0<8;8,1>:ud\n(W) send (1) null r30 0x3 0x02000004", 8, Status::undefined,
              "barrier id");
}

}  // namespace
}  // namespace lockstep::simulator
