// Iteration over blocks, arms and instructions for range-for. A step needs only the tree and the current id: there is
// no stack and no callback, so `break` and `return` just work.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::ir {

inline Block first_block(const Function& fn) { return fn[fn.body].first; }
inline Block last_block(const Function& fn) { return fn[fn.body].last; }
inline Block first_block(const Function& fn, Node node) { return fn[fn[node].first].first; }
inline Block last_block(const Function& fn, Node node) { return fn[fn[node].last].last; }

// Source order; none maps to none.
inline Block next_block(const Function& fn, Block block) {
  if (fn[block].after != Node::none) return first_block(fn, fn[block].after);
  const ArmData& arm = fn[fn[block].arm];
  return arm.next != Arm::none ? fn[arm.next].first : fn[arm.node].after;
}

inline Block prev_block(const Function& fn, Block block) {
  if (fn[block].before != Node::none) return last_block(fn, fn[block].before);
  const ArmData& arm = fn[fn[block].arm];
  return arm.prev != Arm::none ? fn[arm.prev].last : fn[arm.node].before;
}

inline Block next_sibling(const Function& fn, Block block) { return fn[fn[block].after].after; }
inline Arm next_arm(const Function& fn, Arm arm) { return fn[arm].next; }
inline Value next_instr(const Function& fn, Value id) { return fn[id].next; }
inline Value prev_instr(const Function& fn, Value id) { return fn[id].prev; }
inline Value next_phi(const Function& fn, Value id) {
  return fn.op(fn[id].next) == Op::phi ? fn[id].next : Value::none;
}

// The first instruction in or after `block`, in source order.
inline Value first_instr_from(const Function& fn, Block block) {
  while (block != Block::none && fn[block].first == Value::none) block = next_block(fn, block);
  return fn[block].first;
}
inline Value next_instr_anywhere(const Function& fn, Value id) {
  return fn[id].next != Value::none ? fn[id].next : first_instr_from(fn, next_block(fn, fn[id].block));
}

// Safe: the loop's body may remove the current item, but not the next. What it inserts before the next is skipped.
template <class Id, Id (*Step)(const Function&, Id), bool Safe = false>
class Walk {
 public:
  struct End {};

  Walk(const Function& fn, Id first, Id stop = Id::none) : fn_(fn), at_(first), stop_(stop) { look_ahead(); }
  Walk begin() const { return *this; }
  End end() const { return {}; }
  bool operator==(End) const { return at_ == stop_; }
  Id operator*() const { return at_; }
  void operator++() {
    at_ = Safe ? ahead_ : Step(fn_, at_);
    look_ahead();
  }

 private:
  void look_ahead() {
    if constexpr (Safe) ahead_ = Step(fn_, at_);
  }

  const Function& fn_;
  Id at_, stop_, ahead_ = Id::none;
};

inline auto blocks(const Function& fn) { return Walk<Block, next_block>(fn, first_block(fn)); }
inline auto blocks_safe(const Function& fn) { return Walk<Block, next_block, true>(fn, first_block(fn)); }
inline auto blocks_reverse(const Function& fn) { return Walk<Block, prev_block>(fn, last_block(fn)); }
inline auto blocks_reverse_safe(const Function& fn) { return Walk<Block, prev_block, true>(fn, last_block(fn)); }

// The blocks inside one node or arm, at any depth.
inline auto blocks(const Function& fn, Node node) {
  return Walk<Block, next_block>(fn, first_block(fn, node), fn[node].after);
}
inline auto blocks_reverse(const Function& fn, Node node) {
  return Walk<Block, prev_block>(fn, last_block(fn, node), fn[node].before);
}
inline auto blocks(const Function& fn, Arm arm) {
  return Walk<Block, next_block>(fn, fn[arm].first, next_block(fn, fn[arm].last));
}

// The blocks directly in an arm. Its nodes are their `after`.
inline auto top_blocks(const Function& fn, Arm arm) { return Walk<Block, next_sibling>(fn, fn[arm].first); }
inline auto arms(const Function& fn, Node node) { return Walk<Arm, next_arm>(fn, fn[node].first); }

inline auto instrs(const Function& fn, Block block) { return Walk<Value, next_instr>(fn, fn[block].first); }
inline auto instrs_safe(const Function& fn, Block block) { return Walk<Value, next_instr, true>(fn, fn[block].first); }
inline auto instrs_reverse(const Function& fn, Block block) { return Walk<Value, prev_instr>(fn, fn[block].last); }
inline auto instrs_reverse_safe(const Function& fn, Block block) {
  return Walk<Value, prev_instr, true>(fn, fn[block].last);
}
inline auto phis(const Function& fn, Block block) {  // Safe.
  return Walk<Value, next_phi, true>(fn, fn.op(fn[block].first) == Op::phi ? fn[block].first : Value::none);
}

// Every instruction in a block of the function.
inline auto instrs(const Function& fn) {
  return Walk<Value, next_instr_anywhere>(fn, first_instr_from(fn, first_block(fn)));
}
inline auto instrs_safe(const Function& fn) {
  return Walk<Value, next_instr_anywhere, true>(fn, first_instr_from(fn, first_block(fn)));
}

}  // namespace lockstep::ir
