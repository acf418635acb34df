#include <gtest/gtest.h>

#include <algorithm>

#include "support/bits.h"
#include "support/files.h"
#include "support/random.h"

namespace lockstep {
namespace {

TEST(Random, IsSplitMix64) {
  Random random(0);  // The published first outputs for a state of 0.
  EXPECT_EQ(random.next(), 0xe220a8397b1dcdaf);
  EXPECT_EQ(random.next(), 0x6e789e6aa1b965f4);
}

TEST(Random, ReachesBothEndsOfARange) {
  Random random(1);
  std::vector<uint32_t> draws(200);
  for (uint32_t& draw : draws) draw = random.between(3, 7);
  EXPECT_EQ(*std::min_element(draws.begin(), draws.end()), 3U);
  EXPECT_EQ(*std::max_element(draws.begin(), draws.end()), 7U);
}

TEST(Bits, SignExtendsAtEveryWidth) {
  EXPECT_EQ(sign_extend(0x80, 8), -128);
  EXPECT_EQ(sign_extend(0x7FFF, 16), 32767);
  EXPECT_EQ(sign_extend(1, 1), -1);
  EXPECT_EQ(sign_extend(low_mask(64), 64), -1);
}

TEST(Files, RoundTrip) {
  const TemporaryFolder folder;
  const std::string contents("a\0b", 3);
  ASSERT_TRUE(write_file(folder.file("with space"), contents));
  EXPECT_EQ(read_file(folder.file("with space")).or_throw(), contents);
}

TEST(Files, ErrorsNameFileAndCause) {
  const TemporaryFolder folder;
  const std::string path = folder.file("missing/file");
  EXPECT_EQ(read_file(path).error().message, path + ": cannot read: No such file or directory");
  EXPECT_EQ(write_file(path, "").error().message, path + ": cannot write: No such file or directory");
  EXPECT_EQ(read_file(folder.path()).error().message, folder.path() + ": cannot read: Is a directory");
}

TEST(Files, NormalizesTextFromOtherSystems) { EXPECT_EQ(normalize_text("\xEF\xBB\xBFx\r\ny\rz"), "x\ny\nz"); }

TEST(Result, GuardedTurnsARejectionIntoAValue) {
  const auto result = guarded([]() -> int { unsupported("images"); });
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().kind, ErrorKind::unsupported);
  EXPECT_EQ(result.error().message, "images");
}

}  // namespace
}  // namespace lockstep
