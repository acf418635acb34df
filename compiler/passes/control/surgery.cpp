#include "compiler/passes/control/surgery.h"

#include "compiler/ir/query.h"
#include "compiler/passes/ssa/promote.h"
#include "support/result.h"

namespace lockstep::passes {

using namespace ir;

// Makes single uses independent of where their value is defined.
class Surgery::Demotion {
 public:
  explicit Demotion(Surgery& surgery) : surgery_(surgery), fn_(surgery.fn) {}

  void reload(Value user, unsigned i) {
    const Value value = fn_.operand(user, i);
    const Value loaded = is_deref(fn_.op(value)) ? recompute(value, user) : load(value, user);
    fn_.srcs(user)[i].value = loaded;
  }

 private:
  // A pointer that went through a phi could no longer be traced to its variable.
  Value recompute(Value deref, Value user) {
    const Value copy = surgery_.at(before(fn_, user)).emit(fn_[deref], fn_.srcs(deref));
    for (unsigned i = 0; i < fn_[copy].num_srcs; ++i) {
      if (fn_[fn_.operand(copy, i)].block != Block::none) reload(copy, i);
    }
    return copy;
  }

  Value load(Value value, Value user) {
    Reg& reg = regs_.grown_to(value);
    if (reg == Reg::none) {
      reg = surgery_.temporary(fn_.type(value));
      surgery_.at(after(fn_, value)).store_reg(reg, value);
    }
    return surgery_.at(before(fn_, user)).load_reg(reg);
  }

  Surgery& surgery_;
  Function& fn_;
  Arena<Value, Reg> regs_;
};

bool is_empty(const Function& fn, Arm arm) {
  return fn[arm].first == fn[arm].last && fn[fn[arm].first].first == Value::none;
}

// Each phi has a register of its own, which only it reads, so a store on a critical edge harms no other path.
Surgery::Surgery(Module& in_module, Function& in_function)
    : module(in_module), fn(in_function), first_temporary_(fn.regs.size()) {
  for (Block block : blocks(fn)) {
    for (Value phi : phis(fn, block)) {
      const Reg reg = temporary(fn.type(phi));
      for (unsigned i = 0; i < fn[phi].num_srcs; ++i) {
        const Src src = fn.src(phi, i);
        at(before_terminator(fn, src.pred())).store_reg(reg, src.value);
      }
      fn[phi].op = Op::load_reg;
      fn[phi].imm = index_of(reg);
      fn[phi].num_srcs = 0;
    }
  }
}

void Surgery::close() {
  // Inlining adds up the depths of its functions. The validator would take too deep a result for the pass's mistake.
  constexpr uint32_t max_depth = 1000;
  Arena<Node, uint32_t> depths(fn.nodes.size());
  for (Block block : blocks(fn)) {
    const Node node = fn[block].after;
    if (node != Node::none && (depths[node] = depths[parent(fn, block)] + 1) == max_depth)
      unsupported("control flow that nests 1,000 deep once calls are inlined and jumps lowered");
  }
  analysis::Analyses analyses(fn);
  repair(analyses);
  promote_registers(module, fn, analyses, first_temporary_);
}

void Surgery::repair(analysis::Analyses& analyses) {
  const analysis::Dominance& dominance = analyses.dominance();
  std::vector<analysis::Use> broken;
  for (Block block : blocks(fn)) {
    const bool reachable = analyses.cfg().reachable(block);
    for (Value id : instrs(fn, block)) {
      for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
        const Instr& def = fn[fn.operand(id, i)];
        if (def.block == block || is_blockless(def.op)) continue;
        if (def.op == Op::none || !analyses.cfg().reachable(def.block)) {
          const Value undef = fn.undef(def.type);
          fn.srcs(id)[i].value = undef;
        } else if (reachable && !dominance.dominates(def.block, block)) {
          broken.push_back({id, i});
        }
      }
    }
  }
  Demotion demotion(*this);
  for (analysis::Use use : broken) demotion.reload(use.user, use.index);
}

void Surgery::seal(std::span<const Node> nodes) {
  Arena<Block, Node> inside(fn.blocks.size());
  for (Node node : nodes) {
    for (Block block : blocks(fn, node)) inside[block] = node;
  }
  Demotion demotion(*this);
  for (Value id : instrs(fn)) {
    for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
      const Node home = inside[fn[fn.operand(id, i)].block];
      if (home != Node::none && home != inside[fn[id].block]) demotion.reload(id, i);
    }
  }
}

Arm Surgery::new_piece() {
  const Arm piece = fn.arms.add({});
  fn[piece].first = fn[piece].last = fn.blocks.add({.arm = piece});
  return piece;
}

// Makes the arm end with `first` and the blocks that follow it.
void Surgery::adopt(Arm arm, Block first) {
  for (Block block = first; block != Block::none; block = next_sibling(fn, block)) {
    fn[block].arm = arm;
    fn[arm].last = block;
  }
}

namespace {

void move_tail(Function& fn, Cursor from, Block to) {
  for (Value id = from.ahead_of; id != Value::none;) move(fn, {to}, std::exchange(id, fn[id].next));
  const Node next = fn[to].after = std::exchange(fn[from.block].after, Node::none);
  if (next != Node::none) fn[next].before = to;
}

}  // namespace

Arm Surgery::cut(Cursor from) {
  const Arm piece = new_piece();
  move_tail(fn, from, fn[piece].first);
  adopt(piece, fn[piece].first);
  fn[fn[from.block].arm].last = from.block;
  return piece;
}

void Surgery::append(Arm to, Arm piece) {
  const Block end = fn[to].last, start = fn[piece].first;
  if (ends_in_jump(fn, end)) return discard(piece);
  move_tail(fn, {start, fn[start].first}, end);
  adopt(to, end);
  fn[start] = {};
  fn[piece] = {};
}

// It does not visit the later blocks of the arm, and moves the rest of the cursor's block only past a node.
void Surgery::splice(Cursor at, Arm piece) {
  const Arm arm = fn[at.block].arm;
  const Block start = fn[piece].first, end = fn[piece].last;
  if (ends_in_jump(fn, end) || (at.ahead_of == Value::none && ends_in_jump(fn, at.block))) {
    discard(cut(at));
    return append(arm, piece);
  }
  if (start == end) {
    for (Value id : instrs_safe(fn, start)) move(fn, at, id);
  } else {
    for (Block block : top_blocks(fn, piece)) fn[block].arm = arm;
    if (fn[arm].last == at.block) fn[arm].last = end;
    move_tail(fn, at, end);
    move_tail(fn, {start, fn[start].first}, at.block);
  }
  fn[start] = {};
  fn[piece] = {};
}

void Surgery::replace(Node node, Arm piece) {
  const Block head = fn[node].before, rest = fn[node].after;
  if (const Value branch = terminator(fn, head); branch != Value::none) remove(fn, branch);
  discard_arms(node);
  fn[node] = {};
  const Cursor seam{head, fn[rest].first};
  move_tail(fn, {rest, seam.ahead_of}, head);
  if (Block& last = fn[fn[head].arm].last; last == rest) last = head;
  fn[rest] = {};
  splice(seam, piece);
}

void Surgery::discard_arms(Node node) {
  for (Arm arm = fn[node].first; arm != Arm::none;) discard(std::exchange(arm, fn[arm].next));
}

void Surgery::discard(Arm piece) {
  for (Block block = fn[piece].first; block != Block::none;) {
    for (Value id : instrs_safe(fn, block)) remove(fn, id);
    const Node node = std::exchange(fn[block], {}).after;
    discard_arms(node);
    block = std::exchange(fn[node], {}).after;
  }
  fn[piece] = {};
}

void Surgery::clone_into(Arm to, const Function& source, Arm arm, CloneMap& map) {
  for (Block block : top_blocks(source, arm)) {
    const Block copy = fn[to].last;
    for (Value id : instrs(source, block)) {
      const Value made = create(fn, source[id], source.srcs(id));
      insert(fn, {copy}, made);
      map.values.grown_to(id) = made;
    }
    const Node node = source[block].after;
    if (node == Node::none) break;
    const Block rest = fn[to].last = fn.blocks.add({.arm = to});
    const Node made = fn.nodes.add({source[node].kind, source[node].hint, copy, rest});
    map.nodes.grown_to(node) = fn[copy].after = fn[rest].before = made;
    for (Arm inner : arms(source, node)) {
      const Arm inner_copy = map.arms.grown_to(inner) = add_arm(fn, made);
      clone_into(inner_copy, source, inner, map);
    }
  }
}

Arm Surgery::clone(const Function& source, Arm arm, CloneMap& map) {
  const Arm piece = new_piece();
  const bool is_foreign = &source != &fn;
  const auto map_arm = [&](Arm old) { return index_of(map.arms.grown_to(old) != Arm::none ? map.arms[old] : old); };
  const auto map_value = [&](Value old) {
    if (map.values.contains(old) && map.values[old] != Value::none) return map.values[old];
    if (!is_foreign) return old;
    return source.op(old) == Op::constant ? fn.constant(source.type(old), source[old].imm) : fn.undef(source.type(old));
  };
  clone_into(piece, source, arm, map);
  // Only now, since in a region a use may stand ahead of its definition.
  for (Block block : blocks(fn, piece)) {
    for (Value id : instrs(fn, block)) {
      const Op op = fn.op(id);
      for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
        const Value value = map_value(fn.operand(id, i));
        Src& src = fn.srcs(id)[i];
        src.value = value;
        if (op == Op::branch && i > 0) src.tag = map_arm(src.target());
      }
      if (op == Op::branch || op == Op::jump_goto) fn[id].imm = map_arm(fn[id].arm());
      if (is_foreign && (op == Op::load_reg || op == Op::store_reg)) {
        Reg& reg = map.regs.grown_to(fn[id].reg());
        if (reg == Reg::none) reg = fn.regs.add(source.regs[fn[id].reg()]);
        fn[id].imm = index_of(reg);
      }
    }
  }
  return piece;
}

}  // namespace lockstep::passes
