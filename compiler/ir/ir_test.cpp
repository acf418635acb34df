#include <gtest/gtest.h>

#include <functional>

#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "support/random.h"

namespace lockstep::ir {
namespace {

template <class Range>
auto listed(Range range) {
  std::vector<decltype(*range.begin())> items;
  for (const auto item : range) items.push_back(item);
  return items;
}

template <class T>
std::vector<T> reversed(std::vector<T> items) {
  std::reverse(items.begin(), items.end());
  return items;
}

// Builds random nests of every kind of node, and notes the blocks in the order that they appear.
void grow(Builder& b, Random& random, int depth, std::vector<Block>& order) {
  order.push_back(b.cursor.block);
  for (uint32_t nodes = depth > 0 ? random.below(3) : 0; nodes > 0; --nodes) {
    const Value id = b.system_value(Op::local_index);
    const uint32_t kind = random.below(4);
    const Node node = kind == 0   ? b.begin_if(b.alu_imm(Op::ieq, id, 0))
                      : kind == 1 ? b.begin_loop()
                      : kind == 2 ? b.begin_switch(id)
                                  : b.begin_region();
    for (uint32_t i = 0; kind >= 2 && i < 3; ++i) kind == 2 ? b.begin_case(node, {i}) : add_arm(b.fn, node);
    for (const Arm arm : arms(b.fn, node)) {
      b.enter(arm);
      grow(b, random, depth - 1, order);
    }
    b.end(node);
    order.push_back(b.cursor.block);
  }
}

Module random_nest(uint64_t seed, std::vector<Block>& order) {
  Module module;
  module.entry = module.functions.add({});
  Builder b(module, module.main());
  Random random(seed);
  grow(b, random, 3, order);
  return module;
}

TEST(Walk, VisitsBlocksInSourceOrderBothWays) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    std::vector<Block> order;
    const Module module = random_nest(seed, order);
    const Function& fn = module.main();
    ASSERT_FALSE(validate(module));
    EXPECT_EQ(listed(blocks(fn)), order);
    EXPECT_EQ(listed(blocks_safe(fn)), order);
    EXPECT_EQ(listed(blocks_reverse(fn)), reversed(order));
    EXPECT_EQ(listed(blocks_reverse_safe(fn)), reversed(order));
    for (const Node node : fn.nodes.ids()) {
      std::vector<Block> inside = order;
      std::erase_if(inside, [&](Block block) { return !contains(fn, node, block); });
      EXPECT_EQ(listed(blocks(fn, node)), inside);
      EXPECT_EQ(listed(blocks_reverse(fn, node)), reversed(inside));
    }
  }
}

TEST(Walk, SafeWalksSurviveRemoval) {
  Module module =
      parse("%a = local_index\nloop {\n%b = iadd %a, 1\n%c = iadd %a, 2\n}\n%d = iadd %a, 3", "t.ir").or_throw();
  unsigned seen = 0;
  for (const Value id : instrs_safe(module.main())) {
    remove(module.main(), id);
    ++seen;
  }
  EXPECT_EQ(seen, 4U);
  EXPECT_EQ(count_instructions(module), 0U);
}

TEST(Edit, RemovingNodesAndCompactingKeepTheModuleValid) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    std::vector<Block> order;
    Module module = random_nest(seed, order);
    Function& fn = module.main();
    for (const Node node : fn.nodes.ids()) {
      if (fn[node].kind != NodeKind::none && scramble(seed + index_of(node)) % 3 == 0) remove_node(fn, node);
    }
    ASSERT_FALSE(validate(module));
    const std::string text = print(module);
    compact(fn);
    ASSERT_FALSE(validate(module));
    EXPECT_EQ(print(module), text);
    EXPECT_EQ(fn.blocks.size() - 1, listed(blocks(fn)).size());
  }
}

const char* const diamond = R"(
%id = local_index
%c = ult %id, 4
if %c {
  %a = iadd %id, 1
} else {
  %b = imul %id, 2
}
%p = phi.u32 %a, %b
%r = isub %p, %id
)";

Value find(const Function& fn, Op op) {
  for (const Value id : instrs(fn)) {
    if (fn.op(id) == op) return id;
  }
  return Value::none;
}

TEST(Edit, SplittingABlockKeepsLaterPhisRight) {
  Module module = parse(diamond, "t.ir").or_throw();
  Builder b(module, module.main(), before(module.main(), find(module.main(), Op::iadd)));
  b.begin_if(b.boolean(true));
  EXPECT_FALSE(validate(module));
}

TEST(Module, ACopyIsASnapshot) {
  Module module = parse(diamond, "t.ir").or_throw();
  const Module saved = module;
  module.main()[find(module.main(), Op::iadd)].op = Op::isub;
  EXPECT_NE(hash(module), hash(saved));
  EXPECT_EQ(print(saved), print(parse(diamond, "t.ir").or_throw()));
}

TEST(Validate, NamesEachKindOfDamage) {
  using Damage = std::function<void(Function&)>;
  const auto source = [](Function& fn, Op op, unsigned i) -> Src& { return fn.srcs(find(fn, op))[i]; };
  const std::vector<std::pair<Damage, std::string>> cases{
      {[&](Function& fn) { source(fn, Op::isub, 1).value = find(fn, Op::iadd); }, "does not dominate"},
      {[&](Function& fn) { source(fn, Op::ult, 0).value = find(fn, Op::isub); }, "does not dominate"},
      {[&](Function& fn) { source(fn, Op::phi, 0).value = find(fn, Op::imul); }, "does not dominate its predecessor"},
      {[&](Function& fn) { remove_src(fn, find(fn, Op::phi), 1); }, "a predecessor has no source"},
      {[&](Function& fn) { source(fn, Op::phi, 0).tag = index_of(first_block(fn)); }, "from no predecessor"},
      {[&](Function& fn) { remove(fn, find(fn, Op::iadd)); }, "was removed"},
      {[&](Function& fn) { remove(fn, find(fn, Op::branch)); }, "a branch comes exactly before"},
      {[&](Function& fn) { source(fn, Op::iadd, 1).value = fn.constant(u64, 1); }, "types do not fit"},
      {[&](Function& fn) { source(fn, Op::iadd, 0).set_component(0, 1); }, "swizzle is out of range"},
      {[&](Function& fn) { source(fn, Op::iadd, 0).tag = Src::negate; }, "a modifier on no float"},
      {[&](Function& fn) { insert(fn, {last_block(fn)}, create(fn, {.op = Op::jump_break}, {})); }, "in no loop"},
  };
  for (const auto& [damage, expected] : cases) {
    Module module = parse(diamond, "t.ir").or_throw();
    damage(module.main());
    const auto violation = validate(module);
    ASSERT_TRUE(violation) << expected;
    EXPECT_NE(violation->message.find(expected), std::string::npos) << violation->message;
  }
}

TEST(Types, EachIsInternedOnceHoweverManyThereAre) {
  TypeTable types;
  for (int round = 0; round < 2; ++round) {
    for (uint32_t i = 0; i < 300; ++i) EXPECT_EQ(types.structure({types.array(u32, i + 1)}).index, 2 * i + 1);
  }
}

TEST(Types, LayoutsAndValueTypes) {
  TypeTable types;
  const Type row_major = types.matrix(f32.vector(3), 2, 16, true);
  std::vector<Leaf> leaves;
  types.append_leaves(row_major, 0, leaves);
  std::vector<uint32_t> offsets;
  for (const Leaf& leaf : leaves) offsets.push_back(leaf.offset);
  EXPECT_EQ(offsets, (std::vector<uint32_t>{0, 16, 32, 4, 20, 36}));
  EXPECT_EQ(types.value_type(row_major), types.matrix(f32.vector(3), 2));
  EXPECT_TRUE(types.same_shape(row_major, types.matrix(f32.vector(3), 2)));
  EXPECT_FALSE(types.same_shape(row_major, types.array(f32.vector(3), 2)));
  EXPECT_EQ(types.size(types.structure({u8, f64, b1})), 24U);
}

}  // namespace
}  // namespace lockstep::ir
