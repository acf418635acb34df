// Questions about the IR that need no analysis.
#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/walk.h"

namespace lockstep::ir {

inline Value terminator(const Function& fn, Block block) {
  return is_terminator(fn.op(fn[block].last)) ? fn[block].last : Value::none;
}
inline bool ends_in_jump(const Function& fn, Block block) { return is_jump(fn.op(fn[block].last)); }

// The `branch` that chooses an arm of an if or a switch.
inline Value branch_of(const Function& fn, Node node) { return fn[fn[node].before].last; }
inline Value condition(const Function& fn, Node node) { return fn.operand(branch_of(fn, node), 0); }

inline Node parent(const Function& fn, Block block) { return fn[fn[block].arm].node; }
inline Node parent(const Function& fn, Node node) { return parent(fn, fn[node].before); }
Node enclosing(const Function& fn, Block block, NodeKind kind);  // The innermost, or none.
bool contains(const Function& fn, Node node, Block block);

// The node that the jump ending `block` belongs to; none for a return.
Node jump_scope(const Function& fn, Block block);

// The edges of the control-flow graph, without repeats. They follow from the tree and the terminators.
void append_successors(const Function& fn, Block block, std::vector<Block>& successors);
// The successor of a block that does not end in a `branch`; none if the function ends there.
Block sole_successor(const Function& fn, Block block);

// What a phi takes from a predecessor, or none.
Value phi_source(const Function& fn, Value phi, Block pred);

// How many components an instruction reads of source `i`.
unsigned components_read(const Function& fn, Value id, unsigned i);
// Whether reading `components` through `src` gives its value whole and unchanged.
bool is_plain(const Function& fn, Src src, unsigned components);
// Reading through `outer` a value that is `inner`: the combined swizzle and modifiers.
Src compose(Src outer, Src inner);
// Where component `i` of `src` comes from, looking through movs and vecs. The result is a `channel`.
Src trace_component(const Function& fn, Src src, unsigned i);
// Its bits, modifiers applied, if that is a constant.
std::optional<uint64_t> constant_component(const Function& fn, Src src, unsigned i = 0);

// The variable at the root of a chain of derefs; none if it starts at a cast, an offset, a phi or the like.
Variable root_variable(const Function& fn, Value pointer);

// Whether the result depends on the subgroup size. If so, it is pinned before the first stage.
bool observes_subgroups(const Module& module);

// Instructions in blocks, so constants aside.
uint32_t count_instructions(const Module& module);

// Of the representation, so it depends on the order of past edits. Compare printed text to compare programs.
uint64_t hash(const Module& module);

}  // namespace lockstep::ir
