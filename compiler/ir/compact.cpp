// Rebuilds a function with only what is still in it.
#include "compiler/ir/edit.h"
#include "compiler/ir/walk.h"

namespace lockstep::ir {
namespace {

class Compactor {
 public:
  explicit Compactor(const Function& from)
      : from_(from), values_(from.instrs.size()), blocks_(from.blocks.size()), arms_(from.arms.size()) {}

  Function build() {
    to_.name = from_.name;
    to_.result = from_.result;
    to_.regs = from_.regs;
    for (const Value param : from_.params) values_[param] = to_.add_param(from_.type(param));
    copy_arm(from_.body, to_.body);
    for (const Value id : instrs(from_)) {
      values_[id] = create(to_, from_[id], from_.srcs(id));
      insert(to_, {blocks_[from_[id].block]}, values_[id]);
    }
    for (const Value id : instrs(to_)) renumber(id);
    return std::move(to_);
  }

 private:
  void copy_arm(Arm arm, Arm copy) {
    arms_[arm] = copy;
    for (const Block block : top_blocks(from_, arm)) {
      blocks_[block] = to_[copy].last;
      const Node node = from_[block].after;
      if (node != Node::none) copy_arms(node, insert_node(to_, {blocks_[block]}, from_[node].kind));
    }
  }

  void copy_arms(Node node, Node copy) {
    to_[copy].hint = from_[node].hint;
    Arm next = to_[copy].first;
    for (const Arm arm : arms(from_, node)) {
      const Arm here = next != Arm::none ? next : add_arm(to_, copy);
      next = to_[here].next;
      copy_arm(arm, here);
    }
  }

  Value value(Value old) {
    if (values_[old] != Value::none) return values_[old];
    const Instr& instr = from_[old];
    if (instr.op == Op::constant) return values_[old] = to_.constant(instr.type, instr.imm);
    return instr.op == Op::undef ? to_.undef(instr.type) : Value::none;
  }

  void renumber(Value id) {
    const Op op = to_.op(id);
    for (Src& src : to_.srcs(id)) {
      src.value = value(src.value);
      if (op == Op::phi) src.tag = index_of(blocks_[src.pred()]);
      if (op == Op::branch) src.tag = index_of(arms_[src.target()]);
    }
    if (op == Op::branch || op == Op::jump_goto) to_[id].imm = index_of(arms_[to_[id].arm()]);
  }

  const Function& from_;
  Function to_;
  Arena<Value, Value> values_;
  Arena<Block, Block> blocks_;
  Arena<Arm, Arm> arms_;
};

}  // namespace

void compact(Function& fn) { fn = Compactor(fn).build(); }

}  // namespace lockstep::ir
