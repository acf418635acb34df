// Elementary changes to a function. None looks at uses: a caller replaces those first.
#pragma once

#include <span>

#include "compiler/ir/ir.h"

namespace lockstep::ir {

// A place in a block: ahead of an instruction, or at the very end if that is none.
struct Cursor {
  Block block = Block::none;
  Value ahead_of = Value::none;
};

inline Cursor before(const Function& fn, Value id) { return {fn[id].block, id}; }
inline Cursor after(const Function& fn, Value id) { return {fn[id].block, fn[id].next}; }
Cursor after_phis(const Function& fn, Block block);
Cursor before_terminator(const Function& fn, Block block);

// A new instruction in no block. `srcs` may point into the function's own pool.
Value create(Function& fn, Instr instr, std::span<const Src> srcs);
void insert(Function& fn, Cursor at, Value id);
void unlink(Function& fn, Value id);  // It can be inserted again.
void move(Function& fn, Cursor to, Value id);
void remove(Function& fn, Value id);

void set_srcs(Function& fn, Value id, std::span<const Src> srcs);
void add_src(Function& fn, Value id, Src src);
void remove_src(Function& fn, Value id, unsigned i);

// Makes the phis of `block` take from `to` what they took from `from`; or forget it, if `to` is none.
void retarget_phis(Function& fn, Block block, Block from, Block to);

// Splits the block at the cursor and puts a node between the halves. An if or a loop gets its two empty arms, any
// other node none. The block keeps the first half; later phis follow the second. The caller adds the `branch`.
Node insert_node(Function& fn, Cursor at, NodeKind kind);
Arm add_arm(Function& fn, Node node);  // A new last arm, of one empty block.

// Deletes a node, all inside it and its `branch`, and joins the blocks around it into the earlier one. The later
// block must have no phis left. Phis elsewhere forget the deleted blocks.
void remove_node(Function& fn, Node node);

// Collects replacements of values, to be made in one sweep over the function.
class Replacements {
 public:
  void add(Value old, Value with);
  bool empty() const { return empty_; }
  Value resolve(Value id) const;  // Follows chains of replacements.
  // Updates one instruction, so that a pass in source order sees current operands.
  void apply(Function& fn, Value id) const;
  bool apply(Function& fn) const;  // Returns whether there were any.

 private:
  Arena<Value, Value> with_;
  bool empty_ = true;
};

// Drops what was removed and renumbers the rest in source order. Every id changes.
void compact(Function& fn);

}  // namespace lockstep::ir
