#include "compiler/ir/edit.h"

#include <algorithm>

#include "compiler/ir/query.h"
#include "support/result.h"

namespace lockstep::ir {
namespace {

uint32_t append_to_pool(Function& fn, std::span<const Src> srcs) {
  if (srcs.size() > UINT16_MAX) unsupported("an instruction with more than 65535 operands");
  const size_t first = fn.pool.size();
  if (first + srcs.size() > fn.pool.capacity()) {
    const std::vector<Src> saved(srcs.begin(), srcs.end());  // Growing would move them.
    fn.pool.insert(fn.pool.end(), saved.begin(), saved.end());
  } else {
    for (const Src& src : srcs) fn.pool.push_back(src);
  }
  return static_cast<uint32_t>(first);
}

// Gives the end of `from` to `to`: the instructions from `first` on, the node that follows, and the outgoing edges.
void move_tail(Function& fn, Block from, Value first, Block to) {
  std::vector<Block> successors;
  append_successors(fn, from, successors);
  while (first != Value::none) move(fn, {to}, std::exchange(first, fn[first].next));
  const Node after = fn[to].after = std::exchange(fn[from].after, Node::none);
  if (after != Node::none) {
    fn[after].before = to;
  } else {
    fn[fn[to].arm].last = to;
  }
  for (const Block successor : successors) retarget_phis(fn, successor, from, to);
}

}  // namespace

Cursor after_phis(const Function& fn, Block block) {
  Value at = fn[block].first;
  while (fn.op(at) == Op::phi) at = fn[at].next;
  return {block, at};
}

Cursor before_terminator(const Function& fn, Block block) { return {block, terminator(fn, block)}; }

Value create(Function& fn, Instr instr, std::span<const Src> srcs) {
  instr.block = Block::none;
  instr.prev = instr.next = Value::none;
  instr.first_src = append_to_pool(fn, srcs);
  instr.num_srcs = static_cast<uint16_t>(srcs.size());
  return fn.instrs.add(instr);
}

void insert(Function& fn, Cursor at, Value id) {
  LOCKSTEP_CHECK(at.block != Block::none && (at.ahead_of == Value::none || fn[at.ahead_of].block == at.block));
  Instr& instr = fn[id];
  instr.block = at.block;
  instr.next = at.ahead_of;
  instr.prev = std::exchange(at.ahead_of == Value::none ? fn[at.block].last : fn[at.ahead_of].prev, id);
  (instr.prev == Value::none ? fn[at.block].first : fn[instr.prev].next) = id;
}

void unlink(Function& fn, Value id) {
  Instr& instr = fn[id];
  LOCKSTEP_CHECK(instr.block != Block::none);
  (instr.prev == Value::none ? fn[instr.block].first : fn[instr.prev].next) = instr.next;
  (instr.next == Value::none ? fn[instr.block].last : fn[instr.next].prev) = instr.prev;
  instr.block = Block::none;
  instr.prev = instr.next = Value::none;
}

void move(Function& fn, Cursor to, Value id) {
  if (to.ahead_of == id) return;
  unlink(fn, id);
  insert(fn, to, id);
}

void remove(Function& fn, Value id) {
  unlink(fn, id);
  fn[id].op = Op::none;
}

void set_srcs(Function& fn, Value id, std::span<const Src> srcs) {
  if (srcs.size() > fn[id].num_srcs) {
    fn[id].first_src = append_to_pool(fn, srcs);
  } else {
    for (size_t i = 0; i < srcs.size(); ++i) fn.srcs(id)[i] = srcs[i];
  }
  fn[id].num_srcs = static_cast<uint16_t>(srcs.size());
}

void add_src(Function& fn, Value id, Src src) {
  if (fn[id].num_srcs == UINT16_MAX) unsupported("an instruction with more than 65535 operands");
  // A long list that has to move keeps as much room again behind it, in entries that bear its mark.
  constexpr size_t long_list = 16;
  Src room;
  room.tag = index_of(id);
  room.swizzle = 0;
  const size_t count = fn[id].num_srcs, end = fn[id].first_src + count;
  if (end == fn.pool.size()) {
    fn.pool.emplace_back();
  } else if (count < long_list || fn.pool[end] != room) {
    fn[id].first_src = append_to_pool(fn, fn.srcs(id));
    fn.pool.insert(fn.pool.end(), count < long_list ? 1 : count, room);
  }
  ++fn[id].num_srcs;
  fn.srcs(id).back() = src;
}

void remove_src(Function& fn, Value id, unsigned i) {
  const auto srcs = fn.srcs(id);
  std::copy(srcs.begin() + i + 1, srcs.end(), srcs.begin() + i);
  --fn[id].num_srcs;
}

void retarget_phis(Function& fn, Block block, Block from, Block to) {
  for (const Value phi : phis(fn, block)) {
    for (unsigned i = fn[phi].num_srcs; i-- > 0;) {
      if (fn.src(phi, i).pred() != from) continue;
      if (to == Block::none) {
        remove_src(fn, phi, i);
      } else {
        fn.srcs(phi)[i].tag = index_of(to);
      }
    }
  }
}

Node insert_node(Function& fn, Cursor at, NodeKind kind) {
  LOCKSTEP_CHECK(fn.op(at.ahead_of) != Op::phi);
  LOCKSTEP_CHECK(at.ahead_of != Value::none || terminator(fn, at.block) == Value::none);
  const Block rest = fn.blocks.add({.arm = fn[at.block].arm});
  move_tail(fn, at.block, at.ahead_of, rest);
  const Node node = fn.nodes.add({.kind = kind, .before = at.block, .after = rest});
  fn[at.block].after = fn[rest].before = node;
  if (kind == NodeKind::if_ || kind == NodeKind::loop) {
    add_arm(fn, node);
    add_arm(fn, node);
  }
  return node;
}

Arm add_arm(Function& fn, Node node) {
  const Arm previous = fn[node].last;
  const Arm arm = fn.arms.add({.node = node, .prev = previous});
  const Block block = fn.blocks.add({.arm = arm});
  fn[arm].first = fn[arm].last = block;
  (previous == Arm::none ? fn[node].first : fn[previous].next) = fn[node].last = arm;
  return arm;
}

void remove_node(Function& fn, Node node) {
  const Block head = fn[node].before, rest = fn[node].after;
  LOCKSTEP_CHECK(fn.op(fn[rest].first) != Op::phi);
  std::vector<Block> inside;
  if (fn[node].first != Arm::none) {
    for (const Block block : blocks(fn, node)) inside.push_back(block);
  }
  for (const Block block : inside) {
    if (!ends_in_jump(fn, block)) continue;
    if (const Block target = sole_successor(fn, block); target != Block::none) {
      retarget_phis(fn, target, block, Block::none);
    }
  }
  for (const Block block : inside) {
    for (const Value id : instrs_safe(fn, block)) remove(fn, id);
    if (fn[block].after != Node::none) fn[fn[block].after] = {};
    fn[fn[block].arm] = {};
    fn[block] = {};
  }
  if (fn.op(fn[head].last) == Op::branch) remove(fn, fn[head].last);
  move_tail(fn, rest, fn[rest].first, head);
  fn[rest] = {};
  fn[node] = {};
}

void Replacements::add(Value old, Value with) {
  with = resolve(with);
  if (with == old) return;
  with_.grown_to(old) = with;
  empty_ = false;
}

Value Replacements::resolve(Value id) const {
  while (with_.contains(id) && with_[id] != Value::none) id = with_[id];
  return id;
}

void Replacements::apply(Function& fn, Value id) const {
  if (empty_) return;
  for (Src& src : fn.srcs(id)) src.value = resolve(src.value);
}

bool Replacements::apply(Function& fn) const {
  if (empty_) return false;
  for (const Value id : instrs(fn)) apply(fn, id);
  return true;
}

}  // namespace lockstep::ir
