#include "interpreter/memory.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

constexpr uint32_t size = 32;

// Makes a seeded run of accesses and barriers in two workgroups. Returns whether it reported or suspected a race.
bool objects(uint64_t seed, Watch watch) {
  Random random(seed);
  Memory memory({Bytes(size)});
  memory.watch(0, watch);
  memory.watch(memory.shared_region(), watch);
  memory.begin_dispatch({.shared_bytes = size, .agents_per_subgroup = 2, .describe = [](uint32_t) { return ""; }});
  try {
    for (unsigned step = 0; step < 10; ++step) {
      if (step % 5 == 0) memory.begin_workgroup();
      if (random.percent(25)) memory.barrier(static_cast<uint8_t>(random.between(1, 3)));
      const Window window = random.percent(50) ? memory.whole(0) : memory.shared();
      const unsigned width = random.pick({1U, 2U, 4U, 4U, 8U});
      const auto lane = static_cast<uint16_t>(random.below(3));
      std::array<uint32_t, 3> offsets{};
      offsets[lane] = random.percent(80) ? width * random.below(size / width) : random.below(size - width);
      const Memory::Lanewise lanewise{{&lane, 1}, offsets.data(), width};
      const Access access{lane, 0, random.percent(40)};
      std::array<uint64_t, 3> values{};
      switch (random.below(4)) {
        case 0: memory.load(window, offsets[lane], width, access); break;
        case 1: memory.store(window, offsets[lane], width, 1, access); break;
        case 2: memory.load(window, lanewise, values.data()); break;
        default: memory.store(window, lanewise, values.data());
      }
    }
  } catch (const StopRun&) {
    return true;
  }
  return memory.assumption_failed();
}

TEST(RaceScreen, SuspectsEveryRaceAndClearsMostOtherRuns) {
  for (const Watch watch : {Watch::words, Watch::bytes}) {
    unsigned races = 0, others = 0, cleared = 0;
    for (uint64_t seed = 0; seed < 20'000; ++seed) {
      const bool suspected = objects(seed, watch);
      if (objects(seed, Watch::exact)) {
        ++races;
        ASSERT_TRUE(suspected) << "seed " << seed;
      } else {
        ++others;
        cleared += !suspected;
      }
    }
    EXPECT_GT(races, 2000U);
    EXPECT_GT(cleared, others / 2);
  }
}

TEST(RaceScreen, AsksForBytesWhereInvocationsShareAWord) {
  Memory memory({Bytes(4)});
  memory.watch(0, Watch::words);
  memory.begin_dispatch({});
  memory.begin_workgroup();
  memory.store(memory.whole(0), 0, 1, 7, {.agent = 0});
  EXPECT_EQ(memory.watch_needed(0), Watch::words);
  memory.store(memory.whole(0), 1, 1, 7, {.agent = 1});
  EXPECT_EQ(memory.watch_needed(0), Watch::bytes);
}

}  // namespace
}  // namespace lockstep
