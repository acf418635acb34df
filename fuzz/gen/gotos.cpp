// Goto graphs: arbitrary ones, and structured programs spelled with gotos as a C compiler leaves them.
#include <algorithm>

#include "compiler/ir/query.h"
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

using ir::Arm;
using ir::Block;

// The arm that the next one jumps to, given those of the earlier arms. Each arm also falls into the next.
size_t draw_target(Context& c, const std::vector<size_t>& targets, size_t arms) {
  const size_t from = targets.size();
  size_t to = c.random.below(arms + 1);
  if (to > from || c.profile.rules != Rules::opencl) return to;
  // OpenCL need not take irreducible control flow, so the loop grows until no earlier jump enters it past its start.
  for (size_t earlier = to; earlier-- > 0;) {
    if (targets[earlier] > to && targets[earlier] <= from) to = earlier;
  }
  return to;
}

// A backward jump spends fuel, and is not taken without any.
void jump(Context& c, const std::vector<Arm>& arms, size_t from, size_t to, const Local& fuel, Value test) {
  ir::Builder& b = c.b();
  if (to == from + 1) return observe(c, test);
  const Value left = to <= from ? read(c, fuel) : Value::none;
  if (to <= from) test = apply(c, Op::iand, {test, apply_constant(c, Op::ine, left, 0)});
  const ir::Node node = b.begin_if(test);
  if (to <= from) write(c, fuel, apply_constant(c, Op::isub, left, 1));
  if (to == arms.size()) {
    b.jump(Op::jump_leave);
  } else {
    b.jump(Op::jump_goto, arms[to]);
  }
  b.end(node);
}

struct FlatBlock {
  std::vector<Value> instrs;
  Value terminator = Value::none;
  std::vector<Block> targets;  // Of a branch, one for each case and then the default.
  Block merged_into = Block::none;
  Arm arm = Arm::none;
};

class Flattening {
 public:
  Flattening(ir::Module& module, ir::Function& fn) : module_(module), fn_(fn), flat_(fn.blocks.size()) {}

  void run(bool skip_empty_blocks) {
    std::vector<Block> order;
    for (Block block : ir::blocks(fn_)) order.push_back(block);
    for (Block block : order) find_targets(block);
    for (Block block : order) take_instructions(block);
    if (skip_empty_blocks) forward_empty_blocks(order);
    const std::vector<Block> kept = reachable_blocks(order);

    const ir::Function blank;
    fn_.blocks = blank.blocks;
    fn_.nodes = blank.nodes;
    fn_.arms = blank.arms;
    fn_.body = blank.body;
    ir::Builder b(module_, fn_);
    const ir::Node region = b.begin_region();
    for (Block block : kept) flat_[block].arm = ir::add_arm(fn_, region);
    for (Block block : kept) fill_arm(b, flat_[block]);
    b.end(region);
    if (!fn_.result.is_none()) b.jump(Op::unreachable);
  }

 private:
  void find_targets(Block block) {
    FlatBlock& flat = flat_[block];
    flat.terminator = ir::terminator(fn_, block);
    const ir::NodeData& node = fn_[fn_[block].after];
    if (fn_.op(flat.terminator) != Op::branch) {
      if (const Block next = ir::sole_successor(fn_, block); next != Block::none) flat.targets = {next};
    } else if (node.kind == ir::NodeKind::if_) {
      flat.targets = {fn_[node.first].first, fn_[node.last].first};
    } else {
      for (ir::Src label : fn_.srcs(flat.terminator).subspan(1)) flat.targets.push_back(fn_[label.target()].first);
      const Arm otherwise = fn_[flat.terminator].arm();
      flat.targets.push_back(otherwise == Arm::none ? node.after : fn_[otherwise].first);
    }
  }

  void take_instructions(Block block) {
    for (Value id : ir::instrs_safe(fn_, block)) {
      ir::unlink(fn_, id);
      if (id != flat_[block].terminator) flat_[block].instrs.push_back(id);
    }
  }

  // Only forward: lanes that skipped a loop's last block would run ahead of the others into the next iteration.
  void forward_empty_blocks(const std::vector<Block>& order) {
    Arena<Block, uint8_t> is_later(flat_.size());
    for (size_t i = order.size(); i-- > 1;) {
      FlatBlock& flat = flat_[order[i]];
      if (flat.instrs.empty() && flat.targets.size() == 1 && is_later[flat.targets[0]] != 0)
        flat.merged_into = flat.targets[0];
      is_later[order[i]] = 1;
    }
    for (Block block : order) {
      for (Block& target : flat_[block].targets) {
        while (flat_[target].merged_into != Block::none) target = flat_[target].merged_into;
      }
    }
  }

  std::vector<Block> reachable_blocks(std::vector<Block> order) const {
    Arena<Block, uint8_t> reached(flat_.size());
    for (std::vector<Block> work{order[0]}; !work.empty();) {
      const Block block = work.back();
      work.pop_back();
      if (std::exchange(reached[block], 1) == 0)
        work.insert(work.end(), flat_[block].targets.begin(), flat_[block].targets.end());
    }
    std::erase_if(order, [&](Block block) { return reached[block] == 0; });
    return order;
  }

  void fill_arm(ir::Builder& b, const FlatBlock& flat) {
    b.enter(flat.arm);
    for (Value id : flat.instrs) ir::insert(fn_, b.cursor, id);
    if (flat.targets.empty()) {
      if (flat.terminator == Value::none) {
        b.jump(Op::jump_leave);
      } else {
        ir::insert(fn_, b.cursor, flat.terminator);
      }
      return;
    }
    for (unsigned i = 0; i + 1 < flat.targets.size(); ++i) {
      Value test = fn_.operand(flat.terminator, 0);
      if (!fn_.type(test).is_bool()) test = b.alu(Op::ieq, test, fn_.operand(flat.terminator, i + 1));
      const ir::Node node = b.begin_if(test);
      b.jump(Op::jump_goto, flat_[flat.targets[i]].arm);
      b.end(node);
    }
    b.jump(Op::jump_goto, flat_[flat.targets.back()].arm);
  }

  ir::Module& module_;
  ir::Function& fn_;
  Arena<Block, FlatBlock> flat_;
};

}  // namespace

bool goto_graph(Context& c, uint32_t room) {
  if (room < 40 || c.scope().weight > 3) return false;
  const Local fuel = new_local(c, ir::u32);
  write(c, fuel, c.b().word(odds::gotos::backward_jumps.draw(c.random)));
  const ir::Node node = c.b().begin_region();
  std::vector<Arm> arms(odds::gotos::blocks.draw(c.random));
  for (Arm& arm : arms) arm = ir::add_arm(c.fn(), node);

  Nested graph(c);
  Scope& scope = c.scope();
  forbid_jumps(scope);
  scope.uniform = scope.convergent = false;
  scope.repeats = true;
  scope.iteration = Value::none;
  scope.weight *= 4;
  ++scope.depth;
  std::vector<size_t> targets;
  for (size_t i = 0; i < arms.size(); ++i) {
    c.b().enter(arms[i]);
    Nested arm(c);
    statements(c, std::min(room, odds::gotos::most_size) / static_cast<uint32_t>(2 * arms.size()));
    const Value test = condition(c);
    arm.close();
    targets.push_back(draw_target(c, targets, arms.size()));
    jump(c, arms, i, targets.back(), fuel, test);
  }
  graph.forget();
  c.b().end(node);
  return true;
}

void flatten_to_gotos(Context& c, ir::Function& fn) { Flattening(c.module, fn).run(c.random.percent(60)); }

}  // namespace lockstep::gen
