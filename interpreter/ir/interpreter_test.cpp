#include <gtest/gtest.h>

#include "oracle/check.h"
#include "oracle/test/snippet_testing.h"

namespace lockstep {
namespace {

using Words = std::vector<uint32_t>;

Words run(const std::string& body, const Words& words, uint32_t groups = 1) {
  const Execution execution = execute(testing::snippet(body, words, groups), Executor::ir);
  EXPECT_EQ(execution.verdict.message, "");
  return testing::words_of(execution.buffers[0]);
}

void expect_fault(const std::string& body, const std::vector<std::string>& phrases, uint32_t groups = 1) {
  const Verdict verdict = execute(testing::snippet(body, Words(8), groups), Executor::ir).verdict;
  EXPECT_EQ(verdict.judgement, Judgement::inconclusive);
  for (const std::string& phrase : phrases)
    EXPECT_NE(verdict.message.find(phrase), std::string::npos) << verdict.message;
}

TEST(Interpreter, LanesLeaveALoopWithTheirOwnValuesAndPhisSwap) {
  EXPECT_EQ(run(R"(workgroup_size 4
    %id = local_index
    loop {
      %i = phi.u32 0, %next
      %a = phi.u32 10, %b
      %b = phi.u32 20, %a
      %sum = iadd %a, %i
      %done = ieq %i, %id
      if %done { break }
      %next = iadd %i, 1
    }
    store @words[%id], %sum)",
                Words(4)),
            (Words{10, 21, 12, 23}));
}

TEST(Interpreter, SwitchFallsThrough) {
  EXPECT_EQ(run(R"(workgroup_size 4
    %id = local_index
    switch %id {
    case 0:
      atomic iadd @words[%id], 1
    case 1:
      atomic iadd @words[%id], 10
      leave
    case 3:
      atomic iadd @words[%id], 100
    })",
                Words(4)),
            (Words{11, 10, 0, 100}));
}

TEST(Interpreter, RunsAnIrreducibleGraph) {
  EXPECT_EQ(run(R"(workgroup_size 2
    %id = local_index
    %second = ieq %id, 1
    region {
    arm ^entry:
      if %second { goto ^double }
    arm ^increment:
      atomic iadd @words[%id], 1
    arm ^double:
      %old = load @words[%id]
      %new = iadd %old, %old
      store @words[%id], %new
      %again = ult %new, 8
      if %again { goto ^increment }
    })",
                {1, 1}),
            (Words{10, 14}));
}

TEST(Interpreter, LanesMeetAgainAfterAnEarlyReturn) {
  EXPECT_EQ(run(R"(workgroup_size 3
    subgroup_size 8
    function @clamp(%x: u32) -> u32 {
      %big = ult 1, %x
      if %big { return 1 }
      return %x
    }
    %id = local_index
    %r = call @clamp(%id)
    %total = reduce iadd %r
    store @words[%id], %total)",
                Words(3)),
            (Words{2, 2, 2}));
}

TEST(Interpreter, AFunctionsVariableLosesItsValueBetweenCalls) {
  const Words words = run(R"(function @kept(%is_first: b1) -> u32 {
      variable @local function u32
      if %is_first { store @local, 5 }
      %value = load @local
      return %value
    }
    %first = call @kept(true)
    %second = call @kept(false)
    store @words[0], %first
    store @words[1], %second)",
                          Words(2));
  EXPECT_EQ(words[0], 5U);
  EXPECT_NE(words[1], 5U);
}

TEST(Interpreter, SubgroupOperationsSeeActiveLanesOnly) {
  EXPECT_EQ(run(R"(workgroup_size 11
    subgroup_size 8
    %id = local_index
    %in = ine %id, 1
    if %in {
      %before = exclusive_scan iadd %id
      store @words[%id], %before
    })",
                Words(11)),
            (Words{0, 0, 0, 2, 5, 9, 14, 20, 0, 8, 17}));
}

TEST(Interpreter, UnwrittenStorageIsGarbageThatFollowsTheSeed) {
  lockstep::Test test = testing::snippet("variable @p private u32\n%x = load @p\nstore @words[0], %x", {0});
  const Bytes first = execute(test, Executor::ir).buffers[0];
  EXPECT_EQ(execute(test, Executor::ir).buffers[0], first);
  test.settings.garbage_seed = 1;
  EXPECT_NE(execute(test, Executor::ir).buffers[0], first);
}

std::string exchange(const std::string& between) {
  return R"(workgroup_size 2
    variable @s shared [2 x u32]
    %id = local_index
    store @s[%id], %id
    )" + between +
         R"(
    %other = ixor %id, 1
    %seen = load @s[%other]
    store @words[%id], %seen)";
}

TEST(Races, ABarrierOrdersOnlyTheMemoryThatItNames) {
  EXPECT_EQ(run(exchange("barrier shared"), Words(2)), (Words{1, 0}));
  EXPECT_EQ(run(exchange("memory_barrier shared\nbarrier"), Words(2)), (Words{1, 0}));
  EXPECT_EQ(run(exchange("subgroup_barrier shared"), Words(2)), (Words{1, 0}));
  expect_fault(exchange("barrier buffers"), {"race on byte 4 of shared memory"});
  expect_fault(exchange(""), {"invocation 0 reads it at line 10", "invocation 1 wrote it at line 7"});
}

TEST(Races, AWriteRacesWithAnyEarlierReader) {
  expect_fault(R"(workgroup_size 2
    %x = load @words[0]
    %id = local_index
    %first = ieq %id, 0
    if %first { store @words[0], 1 })",
               {"invocation 0 writes", "invocation 1 read"});
}

TEST(Races, BarriersDoNotOrderWorkgroups) {
  expect_fault("barrier buffers\nstore @words[0], 1\nbarrier buffers", {"of another workgroup"}, 2);
}

TEST(Races, AtomicsRaceOnlyWithPlainAccesses) {
  EXPECT_EQ(run("workgroup_size 4\natomic iadd @words[0], 2", {0}, 3), Words{24});
  expect_fault("workgroup_size 2\natomic iadd @words[0], 2\n%x = load @words[0]", {"atomically wrote"});
}

TEST(Races, NeighbouringBytesDoNotRace) {
  EXPECT_EQ(run(R"(workgroup_size 4
    variable @bytes storage [u8] binding=0 aliased
    %id = local_index
    %byte = u2u.u8 %id
    store @bytes[%id], %byte)",
                {0}),
            Words{0x03020100});
}

TEST(Races, EqualValuesOnlyWarnInAUsersFile) {
  const std::string body = "workgroup_size 2\nstore @words[0], 7";
  expect_fault(body, {"race"});
  lockstep::Test test = testing::snippet(body, {0});
  test.generated = false;
  const Verdict verdict = execute(test, Executor::ir).verdict;
  EXPECT_EQ(verdict.judgement, Judgement::pass);
  EXPECT_EQ(verdict.warnings.size(), 1U);
}

TEST(Interpreter, ReportsOtherUndefinedBehaviour) {
  expect_fault("workgroup_size 4\n%id = local_index\n%c = ult %id, 3\nif %c { barrier }", {"3 of 4 invocations"});
  expect_fault("store @words[8], 1", {"out of bounds", "offset 32"});
  expect_fault("store @words[-1], 1", {"out of bounds", "offset -4"});
  expect_fault("variable @a private [2 x u32]\nvariable @b private u32\nstore @a[2], 1", {"out of bounds"});
  expect_fault("variable @other storage u32 binding=3\nstore @other, 1", {"binding 3, where nothing is bound"});
  expect_fault("unreachable", {"unreachable"});
}

}  // namespace
}  // namespace lockstep
