// What a campaign's tests reach between them: every chain, every pair of features, and edge values inside.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "compiler/ir/floats.h"
#include "compiler/ir/query.h"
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

template <class Visit>
void in_a_thousand_tests(const Visit& visit) {
  for (uint64_t index = 0; index < 1000; ++index) {
    const ir::Module module = generate(13, index).programs.at(0).module;
    for (const ir::Function& fn : module.functions.items()) {
      for (const Value id : ir::instrs(fn)) visit(module, fn, id);
    }
  }
}

// 0 to 6: below -1, at it, between it and 0, and so on to above 1.
int region_of(const ir::Instr& constant) {
  const double number = ir::to_double(constant.imm, constant.type.bits);
  int region = 0;
  for (const double landmark : {-1.0, 0.0, 1.0}) region += (number >= landmark) + (number > landmark);
  return region;
}

TEST(Kinds, TwoBoundsLieInNearlyEveryWayAroundTheLandmarks) {
  const auto is_bound = [](const ir::Function& fn, Value id) {
    return (fn.op(id) == Op::fmin || fn.op(id) == Op::fmax) && fn.op(fn.operand(id, 1)) == Op::constant;
  };
  std::set<std::pair<int, int>> met;
  in_a_thousand_tests([&](const ir::Module&, const ir::Function& fn, Value id) {
    if (is_bound(fn, id) && is_bound(fn, fn.operand(id, 0)))
      met.emplace(region_of(fn[fn.operand(id, 1)]), region_of(fn[fn.operand(fn.operand(id, 0), 1)]));
  });
  EXPECT_GE(met.size(), 40U);  // Of 49.
}

TEST(Kinds, InexactFunctionsAreRoundedAndCompared) {
  std::set<Op> rounded, compared;
  in_a_thousand_tests([&](const ir::Module&, const ir::Function& fn, Value id) {
    if (!ir::is_alu(fn.op(id)) || !ir::is_approximate(fn.op(fn.operand(id, 0)))) return;
    if (fn.op(id) >= Op::ffloor && fn.op(id) <= Op::fround_even) rounded.insert(fn.op(fn.operand(id, 0)));
    if (fn.type(id).is_bool()) compared.insert(fn.op(fn.operand(id, 0)));
  });
  for (const Op op : {Op::fexp2, Op::flog2, Op::fsqrt, Op::frsq, Op::frcp, Op::fsin, Op::fpow, Op::fdiv})
    EXPECT_TRUE(rounded.contains(op) && compared.contains(op)) << ir::name_of(op);
}

TEST(Kinds, CountersOfEveryWidthStartJustBelowZero) {
  std::set<unsigned> widths;
  in_a_thousand_tests([&](const ir::Module&, const ir::Function& fn, Value id) {
    if (fn.op(id) != Op::phi || !fn.type(id).is_int() || fn[id].num_srcs != 2) return;
    const ir::Instr& start = fn[fn.operand(id, 0)];
    const Value next = fn.operand(id, 1);
    const bool steps =
        fn.op(next) == Op::iadd && fn.operand(next, 0) == id && fn.op(fn.operand(next, 1)) == Op::constant;
    if (steps && start.op == Op::constant && start.imm >= low_mask(start.type.bits) - 4) widths.insert(start.type.bits);
  });
  EXPECT_EQ(widths, (std::set<unsigned>{8, 16, 32, 64}));
}

TEST(Kinds, ALoadFollowsAStoreThroughAnAlias) {
  unsigned count = 0;
  ir::Variable written = ir::Variable::none;
  in_a_thousand_tests([&](const ir::Module& module, const ir::Function& fn, Value id) {
    if (fn.op(id) != Op::store && fn.op(id) != Op::load) return;
    const ir::Variable variable = ir::root_variable(fn, fn.operand(id, 0));
    const bool is_aliased =
        module.variables[variable].aliased && module.variables[variable].space == ir::Space::storage;
    count += fn.op(id) == Op::load && is_aliased && written != ir::Variable::none && written != variable;
    written = fn.op(id) == Op::store && is_aliased ? variable : ir::Variable::none;
  });
  EXPECT_GE(count, 20U);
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
