#include "interpreter/graphics/formats.h"

#include <gtest/gtest.h>

#include "support/random.h"

namespace lockstep::graphics {
namespace {

const Format& bgra() { return format_of(format_named("B8G8R8A8_UNORM").value()); }

TEST(Formats, ABatchIsPackedAsEachOfItsTexelsIs) {
  Random random(3);
  for (int round = 0; round < 200; ++round) {
    std::array<Row, 4> rows{};
    for (uint32_t lane = 0; lane < ir::batch_lanes; ++lane) {
      const float halfway = (static_cast<float>(random.below(255)) + 0.5F) / 255;
      rows[0][lane] = std::bit_cast<uint32_t>(halfway) + random.below(3) - 1;
      rows[1][lane] = static_cast<uint32_t>(random.next());
      rows[2][lane] = random.pick({0U, 0x80000000U, 0x3f000000U, 0x3f800000U, 0x7f800000U, 0x7fc00000U, 0xffc00000U});
    }
    const Row words = pack_texels(bgra(), {&rows.at(0), &rows.at(1), &rows.at(2), &rows.at(3)}, ir::batch_lanes)[0];
    for (uint32_t lane = 0; lane < ir::batch_lanes; ++lane) {
      std::array<uint8_t, 4> texel{};
      for (const Channel& channel : bgra().channels) write_bits(channel, texel.data(), rows[channel.component][lane]);
      ASSERT_EQ(words[lane], std::bit_cast<uint32_t>(texel));
    }
  }
}

TEST(Formats, AByteReadsAsItsShareOf255) {
  const std::array<uint8_t, 4> texel{0, 51, 255, 1};
  std::vector<float> read;
  for (const Channel& channel : bgra().channels) read.push_back(Known{read_bits(channel, texel.data())}.real());
  EXPECT_EQ(read, (std::vector{0.0F, 0.2F, 1.0F, 0.003921569F}));
}

}  // namespace
}  // namespace lockstep::graphics
