// The walk that the passes on ALU instructions share.
#pragma once

#include <vector>

#include "compiler/ir/builder.h"
#include "compiler/ir/walk.h"

namespace lockstep::passes {

// Offers each instruction, with its operands up to date, to `step(builder, id)`. That returns none, or a replacement
// which it may have built at the builder's cursor; what it built is offered next. Returns whether any was replaced.
template <class Step>
bool rewrite_instrs(ir::Module& module, ir::Function& fn, Step step) {
  using ir::Value;
  ir::Builder builder(module, fn, {});
  ir::Replacements replacements;
  // They stay until the end: in a region, a use can precede its definition in source order.
  std::vector<Value> replaced;

  for (Value id = ir::first_instr_from(fn, ir::first_block(fn)); id != Value::none;) {
    const Value previous = fn[id].prev;
    const ir::Block block = fn[id].block;
    Value with = Value::none;
    if (replaced.empty() || replacements.resolve(id) == id) {
      if (!replaced.empty()) replacements.apply(fn, id);
      builder.replace_at(id);
      with = step(builder, id);
    }
    if (with == Value::none) {
      id = ir::next_instr_anywhere(fn, id);
      continue;
    }
    replacements.add(id, with);
    replaced.push_back(id);
    id = previous != Value::none ? ir::next_instr_anywhere(fn, previous) : ir::first_instr_from(fn, block);
  }

  for (Value id : replaced) ir::remove(fn, id);
  return replacements.apply(fn);
}

// Completes `result`, if there is one, as the replacement of an instruction that may saturate.
inline ir::Value with_saturate_of(ir::Builder& builder, ir::Value id, ir::Value result) {
  const bool saturates = result != ir::Value::none && builder.fn[id].has(ir::Flag::saturate);
  return saturates ? builder.alu(ir::Op::fsat, result) : result;
}

// Whether the operation only moves bits, whatever its flags and the float controls.
constexpr bool is_bit_exact(ir::Op op) {
  using ir::Op;
  return op == Op::mov || op == Op::vec || op == Op::select || op == Op::bitcast || op == Op::fneg || op == Op::fabs;
}

}  // namespace lockstep::passes
