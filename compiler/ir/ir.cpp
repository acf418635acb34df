#include "compiler/ir/ir.h"

#include <algorithm>

#include "support/check.h"
#include "support/random.h"

namespace lockstep::ir {
namespace {

// The slot that holds an instruction equal to `wanted`, or the empty one where it belongs.
size_t find_slot(const Function& fn, const std::vector<Value>& table, const Instr& wanted) {
  size_t slot = scramble(wanted.imm ^ std::bit_cast<uint64_t>(wanted.type) * golden_ratio);
  for (;; ++slot) {
    slot &= table.size() - 1;
    const Instr& there = fn[table[slot]];
    if (table[slot] == Value::none) return slot;
    if (there.op == wanted.op && there.type == wanted.type && there.imm == wanted.imm) return slot;
  }
}

}  // namespace

Function::Function() : body(arms.add({})) {
  const Block block = blocks.add({.arm = body});
  arms[body].first = arms[body].last = block;
}

Value Function::intern(Op op, Type type, uint64_t bits) {
  if (interned_count_ * size_t{2} >= interned_.size()) {
    std::vector<Value> larger(std::max<size_t>(128, interned_.size() * 4));
    for (const Value id : interned_) {
      if (id != Value::none) larger[find_slot(*this, larger, instrs[id])] = id;
    }
    interned_ = std::move(larger);
  }
  const Instr wanted{.op = op, .type = type, .imm = bits};
  Value& slot = interned_[find_slot(*this, interned_, wanted)];
  if (slot == Value::none) {
    slot = instrs.add(wanted);
    ++interned_count_;
  }
  return slot;
}

Value Function::constant(Type type, uint64_t bits) {
  LOCKSTEP_CHECK(type.components == 1);
  return intern(Op::constant, type, bits & low_mask(type.bits));
}

Value Function::undef(Type type) { return intern(Op::undef, type, 0); }

Value Function::add_param(Type type) {
  params.push_back(instrs.add({.op = Op::param, .type = type, .imm = params.size()}));
  return params.back();
}

}  // namespace lockstep::ir
