// SPIR-V lets only the back edge's block leave a continue construct. A loop whose continue arm has another way out
// becomes `loop { if (again) { continue arm } again = true; body }`. Values no longer dominate their uses in that
// order, so those of the loop go through variables.
#include <algorithm>
#include <vector>

#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/write/legalize.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Block;
using ir::Node;
using ir::Op;
using ir::Value;

// The jump that is all there is in the arm, or `Op::none`.
Op sole_jump(const ir::Function& fn, ir::Arm arm) {
  const Op op = fn.op(fn[fn[arm].first].first);
  return ir::is_jump(op) ? op : Op::none;
}

Op exit_of(const ir::Function& fn, Node node) {
  if (fn[node].kind != ir::NodeKind::if_) return Op::none;
  if (is_empty(fn, fn[node].first)) return sole_jump(fn, fn[node].last);
  return is_empty(fn, fn[node].last) ? sole_jump(fn, fn[node].first) : Op::none;
}

bool has_irregular_exit(const ir::Function& fn, Node loop) {
  std::vector<Block> reached{fn[fn[loop].last].first};
  for (Block block : ir::blocks(fn, fn[loop].last)) {
    if (std::find(reached.begin(), reached.end(), block) != reached.end()) {
      ir::append_successors(fn, block, reached);
    } else if (fn[block].before != Node::none) {
      return true;  // A merge block that nothing reaches, as after `if (c) continue; else break;`, is an OpUnreachable.
    }
    const Op last = fn.op(fn[block].last);
    if (last == Op::jump_return || last == Op::unreachable) return true;
    if (last == Op::jump_break && ir::jump_scope(fn, block) == loop && !is_latch(fn, ir::parent(fn, block)))
      return true;
  }
  return false;
}

class Rotation {
 public:
  Rotation(ir::Module& module, ir::FunctionId function, Node loop)
      : function_(function), fn_(module.functions[function]), b_(module, fn_), loop_(loop) {}

  void run() {
    demote_phis(ir::first_block(fn_, loop_));
    demote_phis(fn_[fn_[loop_].last].first);
    demote_phis(fn_[loop_].after);
    demote_values();
    move_continue_arm();
  }

 private:
  ir::Variable add_variable(ir::Type type) {
    return b_.module.variables.add({.type = type, .space = ir::Space::function, .owner = function_});
  }
  void store(ir::Variable variable, Value value) { b_.store(b_.deref_var(variable), value); }

  void demote_phis(Block block) {
    ir::Replacements loads;
    for (Value phi : ir::phis(fn_, block)) {
      const ir::Variable variable = add_variable(fn_.type(phi));
      for (unsigned i = 0; i < fn_[phi].num_srcs; ++i) {
        const ir::Src src = fn_.src(phi, i);
        b_.cursor = ir::before_terminator(fn_, src.pred());
        store(variable, src.value);
      }
      b_.cursor = ir::after_phis(fn_, block);
      loads.add(phi, b_.load(b_.deref_var(variable)));
    }
    loads.apply(fn_);
    for (Value phi : ir::phis(fn_, block)) ir::remove(fn_, phi);
  }

  bool is_in_loop(Value id) const { return fn_[id].block != Block::none && ir::contains(fn_, loop_, fn_[id].block); }

  // The value again, at the cursor. A variable cannot hold a deref, so that is built anew.
  Value reload(Value id) {
    if (!is_in_loop(id) || fn_[id].block == b_.cursor.block) return id;
    if (ir::is_deref(fn_.op(id))) {
      std::vector<ir::Src> srcs(fn_.srcs(id).begin(), fn_.srcs(id).end());
      for (ir::Src& src : srcs) src.value = reload(src.value);
      const ir::Instr& old = fn_[id];
      return b_.emit({.op = old.op, .flags = old.flags, .type = old.type, .imm = old.imm}, srcs);
    }
    if (homes_.grown_to(id) == ir::Variable::none) {
      homes_[id] = add_variable(fn_.type(id));
      const ir::Cursor use = b_.cursor;
      b_.cursor = fn_.op(id) == Op::phi ? ir::after_phis(fn_, fn_[id].block) : ir::after(fn_, id);
      store(homes_[id], id);
      b_.cursor = use;
    }
    return b_.load(b_.deref_var(homes_[id]));
  }

  void demote_values() {
    for (Value id : ir::instrs(fn_)) {
      for (unsigned i = 0; i < fn_[id].num_srcs; ++i) {
        b_.cursor = fn_.op(id) == Op::phi ? ir::before_terminator(fn_, fn_.src(id, i).pred()) : ir::before(fn_, id);
        const Value reloaded = reload(fn_.operand(id, i));
        fn_.srcs(id)[i].value = reloaded;
      }
    }
  }

  void move_continue_arm() {
    const ir::Variable again = add_variable(ir::b1);
    b_.cursor = ir::before_terminator(fn_, fn_[loop_].before);
    store(again, b_.boolean(false));
    b_.cursor = ir::after_phis(fn_, ir::first_block(fn_, loop_));
    const Node guard = b_.begin_if(b_.load(b_.deref_var(again)));
    b_.end(guard);
    store(again, b_.boolean(true));

    const ir::Arm from = fn_[loop_].last, to = fn_[guard].first;
    std::swap(fn_[from].first, fn_[to].first);
    std::swap(fn_[from].last, fn_[to].last);
    for (ir::Arm arm : {from, to}) {
      for (Block block : ir::top_blocks(fn_, arm)) fn_[block].arm = arm;
    }
  }

  const ir::FunctionId function_;
  ir::Function& fn_;
  ir::Builder b_;
  const Node loop_;
  Arena<Value, ir::Variable> homes_;
};

}  // namespace

bool is_empty(const ir::Function& fn, ir::Arm arm) {
  return fn[arm].first == fn[arm].last && fn[fn[arm].first].first == Value::none;
}

bool is_conditional_exit(const ir::Function& fn, Node node) {
  const Op exit = exit_of(fn, node);
  return exit >= Op::jump_break && exit <= Op::jump_leave;
}

bool is_latch(const ir::Function& fn, Node node) {
  if (exit_of(fn, node) != Op::jump_break) return false;
  const Node loop = ir::parent(fn, node);
  return fn[loop].kind == ir::NodeKind::loop && ir::last_block(fn, loop) == fn[node].after &&
         fn[fn[node].after].first == Value::none;
}

void legalize_loops(ir::Module& module, ir::FunctionId function) {
  const ir::Function& fn = module.functions[function];
  // Demoting a phi puts stores into its predecessors, which can spoil the latch of a loop that was already seen.
  for (bool changed = true; changed;) {
    changed = false;
    for (Node node : fn.nodes.ids()) {
      if (fn[node].kind != ir::NodeKind::loop || !has_irregular_exit(fn, node)) continue;
      Rotation(module, function, node).run();
      changed = true;
    }
  }
}

}  // namespace lockstep::spirv::writing
