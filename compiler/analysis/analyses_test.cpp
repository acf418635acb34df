// Holds the analyses to their definitions on seeded goto graphs, most of them irreducible.
#include "compiler/analysis/analyses.h"

#include <gtest/gtest.h>

#include "compiler/analysis/divergence.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"
#include "compiler/ir/text.h"
#include "support/random.h"

namespace lockstep::analysis {
namespace {

using namespace ir;

// Each arm defines a value, and uses those of some arms that dominate it.
Module random_graph(uint64_t seed) {
  Random random(seed);
  Module module;
  module.entry = module.functions.add({});
  Function& fn = module.main();
  Builder builder(module, fn);
  const Node region = builder.begin_region();
  std::vector<Arm> all(random.between(2, 10));
  for (Arm& arm : all) arm = add_arm(fn, region);
  std::vector<Value> values;
  for (Arm arm : all) {
    builder.enter(arm);
    values.push_back(builder.system_value(Op::local_index));
    const Node choice = builder.begin_if(builder.boolean(true));
    builder.jump(Op::jump_goto, random.pick(all));
    builder.end(choice);
    if (random.percent(50)) builder.jump(Op::jump_goto, random.pick(all));
  }
  Analyses analyses(fn);
  for (Arm arm : all) {
    const Value value = random.pick(values);
    builder.enter(arm);
    if (analyses.dominance().dominates(fn[value].block, fn[arm].last)) builder.alu(Op::inot, value);
  }
  return module;
}

// The blocks that paths from `start` come to without entering `avoided`.
Arena<Block, uint8_t> reached(const Function& fn, Block start, Block avoided) {
  Arena<Block, uint8_t> seen(fn.blocks.size());
  for (std::vector<Block> pending{start}; !pending.empty();) {
    const Block block = pending.back();
    pending.pop_back();
    if (block != avoided && !std::exchange(seen[block], true)) append_successors(fn, block, pending);
  }
  return seen;
}

TEST(Dominance, MeansThatEveryPathPasses) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Module module = random_graph(seed);
    const Function& fn = module.main();
    Analyses analyses(fn);
    const Dominance& dominance = analyses.dominance();
    const auto reachable = reached(fn, first_block(fn), Block::none);
    for (Block a : blocks(fn)) {
      ASSERT_EQ(analyses.cfg().reachable(a), reachable[a]) << seed;
      const auto bypassing = reached(fn, first_block(fn), a);
      for (Block b : blocks(fn)) {
        ASSERT_EQ(dominance.dominates(a, b), reachable[b] && !bypassing[b]) << seed;
        bool dominates_a_pred = false;
        for (Block pred : analyses.cfg().predecessors(b)) dominates_a_pred |= dominance.dominates(a, pred);
        const auto frontier = dominance.frontier(a);
        ASSERT_EQ(std::count(frontier.begin(), frontier.end(), b), dominates_a_pred && (a == b || bypassing[b]))
            << seed;
      }
    }
  }
}

TEST(Liveness, MeansThatAPathReachesAUseFirst) {
  unsigned live = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Module module = random_graph(seed);
    const Function& fn = module.main();
    Analyses analyses(fn);
    for (Value id : instrs(fn)) {
      for (Block block : analyses.cfg().order()) {
        const auto ahead = reached(fn, block, fn[id].block);
        bool expected = false;
        for (Use use : analyses.uses().of(id)) expected |= ahead[block_of(fn, use)];
        ASSERT_EQ(analyses.liveness().is_live_in(id, block), expected) << seed;
        live += expected;
      }
    }
  }
  EXPECT_GT(live, 100U);
}

// One letter for each value in source order: d if it is divergent, else u.
std::string divergence_of(std::string_view text) {
  const Module module = parse(text, "test.ir").or_throw();
  const Divergence divergence(module.main());
  std::string letters;
  for (Value id : instrs(module.main())) {
    if (!module.main().type(id).is_none()) letters += divergence.divergent(id) ? 'd' : 'u';
  }
  return letters;
}

TEST(Divergence, FollowsBranchesIntoPhis) {
  EXPECT_EQ(divergence_of(R"(
    %lane = subgroup_lane
    %first = ieq %lane, 0
    if %first {
    }
    %x = phi.u32 1, 2
    %any = vote_any %first
    if %any {
    }
    %y = phi.u32 1, 2)"),
            "ddduu");
}

TEST(Divergence, ACounterDivergesOnlyIfItIsReadAfterTheLoop) {
  const std::string loop = R"(
    %lane = subgroup_lane
    loop {
      %i = phi.u32 0, %next
      %done = uge %i, %lane
      if %done { break }
      %next = iadd %i, 1
    }
  )";
  EXPECT_EQ(divergence_of(loop), "dudu");
  EXPECT_EQ(divergence_of(loop + "%late = inot %i"), "ddddd");
}

TEST(Divergence, ARegisterDivergesIfOnlySomeLanesWriteIt) {
  EXPECT_EQ(divergence_of(R"(
    register $all u32
    register $some u32
    store_reg $all, 1
    store_reg $some, 1
    %one = elect
    if %one { store_reg $some, 2 }
    %a = load_reg $all
    %b = load_reg $some)"),
            "dud");
}

}  // namespace
}  // namespace lockstep::analysis
