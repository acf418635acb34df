#include "interpreter/garbage.h"

#include <gtest/gtest.h>

#include <set>

namespace lockstep {
namespace {

TEST(Garbage, StartsWithTheBytesOfItsSeedAndStaysVaried) {
  Random random(7), same(7);
  GarbageSource source;
  std::vector<uint8_t> bytes(5000), expected(5000);
  for (int i = 0; i < 200; ++i) {
    source.fill(bytes.data(), bytes.size(), random);
    same.fill(expected.data(), expected.size());
    ASSERT_EQ(bytes, expected);
  }
  std::set<std::vector<uint8_t>> different;
  for (int i = 0; i < 200; ++i) {
    std::vector<uint8_t> later(5000);
    source.fill(later.data(), later.size(), random);
    EXPECT_GT(std::set(later.end() - 400, later.end()).size(), 150U);
    different.insert(later);
  }
  EXPECT_GT(different.size(), 195U);
}

}  // namespace
}  // namespace lockstep
