// What a campaign's tests reach between them: every chain, every pair of features, and edge values inside.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "compiler/ir/text.h"
#include "compiler/ir/walk.h"
#include "fuzz/gen/chain_lists.h"
#include "fuzz/gen/contents.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

using ChainKey = std::vector<std::tuple<const Link*, uint8_t, uint8_t>>;

ChainKey key_of(const Chain& chain) {
  ChainKey key;
  for (unsigned i = 0; i < chain.length; ++i) {
    const auto& [link, user, place] = chain.nodes[i];
    key.emplace_back(link, user, place);
  }
  return key;
}

// With `a - b` and `-a` an inner operation has 2 + 1 places to stand in. Three stand in a line in 3 * 3 * 2 ways, and
// side by side in 2 * 2.
TEST(Chains, AreEachListedOnce) {
  const ChainList list(std::array{Op::isub, Op::ineg});
  for (const auto& [length, count] : {std::pair(1U, 2U), {2, 6}, {3, 22}}) {
    ASSERT_EQ(list.size(length), count);
    std::set<ChainKey> different;
    for (uint32_t i = 0; i < count; ++i) different.insert(key_of(list.at(length, i)));
    EXPECT_EQ(different.size(), count);
  }
}

TEST(Chains, AThousandFiveHundredTestsTakeEveryPairOfOperations) {
  std::set<ChainKey> taken;
  for (uint64_t index = 0; index < 1500; ++index) {
    const Aim aim = aim_of(11, index);
    if (!aim.sweeps_chains) continue;
    for (const Chain& chain : chains_of_turn(aim.turn)) taken.insert(key_of(chain));
  }
  for (uint32_t i = 0; i < all_chains().size(2); ++i) ASSERT_TRUE(taken.contains(key_of(all_chains().at(2, i)))) << i;
}

TEST(Aims, EveryShardGetsSweeps) {
  std::array<uint32_t, 4> sweeps{};
  for (uint64_t index = 0; index < 1600; ++index) sweeps[index % 4] += aim_of(3, index).sweeps_chains;
  EXPECT_GT(std::ranges::min(sweeps), 70U);
}

std::vector<std::string> pairs_in(const std::string& text) {
  std::vector<uint8_t> flags;
  note_pairs(ir::parse(text, "test.ir").or_throw(), flags);
  std::vector<std::string> names;
  for (size_t i = 0; i < flags.size(); ++i) {
    if (flags[i] != 0) names.push_back(name_of(facet_pairs()[i]));
  }
  return names;
}

TEST(Pairs, MeetOnlyAlongAShortDataflow) {
  const std::string atomic = "variable @b storage [u32]\n%a = atomic iadd @b[0], 1\n%b = iadd %a, 1\n%c = iadd %b, 1\n";
  EXPECT_EQ(pairs_in(atomic + "%q = udiv %c, 3"), std::vector<std::string>{"atomics to divisions"});
  EXPECT_TRUE(pairs_in(atomic + "%d = iadd %c, 1\n%q = udiv %d, 3").empty());
  EXPECT_TRUE(pairs_in(atomic + "%q = udiv 7, 3").empty());
}

TEST(Pairs, MostMeetInOneRoundOfTests) {
  std::vector<uint8_t> flags;
  for (uint64_t index = 0; index < 500; ++index) {
    for (const Program& program : generate(5, index, {.limits = {.takes_graphics = true}}).programs)
      note_pairs(program.module, flags);
  }
  EXPECT_GT(100 * std::ranges::count(flags, 1), 85 * std::ssize(flags));
}

// No input that is drawn by itself would make this product the least integer.
TEST(Inputs, BringAComputedOperandToItsEdges) {
  const GeneratorPolicy policy{.allowed = Features()};
  Context c(Random(1), policy, {.sweeps_chains = true});
  c.module.entry = c.module.functions.add({});
  Frame frame(c.module, c.module.entry);
  c.frame = &frame;
  Value x = input(c, ir::u32);
  while (c.input_loads.empty()) x = input(c, ir::u32);
  constexpr uint32_t factor = 0x9E3779B1, term = 12345;
  c.b().alu(Op::iabs, c.b().alu_imm(Op::imul, c.b().alu_imm(Op::iadd, x, term), factor));

  std::set<uint32_t> products;
  for (int run = 0; run < 20; ++run) {
    const Bytes bytes = contents(c, RecordKind::input, 32);
    for (size_t at = 0; at < bytes.size(); at += 4)
      products.insert((static_cast<uint32_t>(read_bytes(&bytes[at], 4)) + term) * factor);
  }
  for (const uint32_t edge : {1U, 0x7FFFFFFFU, 0x80000000U, 0xFFFFFFFFU}) EXPECT_TRUE(products.contains(edge)) << edge;
}

}  // namespace
}  // namespace lockstep::gen
