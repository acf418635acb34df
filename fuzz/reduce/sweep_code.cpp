// Dead code of a test that is being reduced; see tidy.h.
#include "compiler/analysis/cfg.h"
#include "compiler/ir/edit.h"
#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "fuzz/reduce/tidy.h"
#include "oracle/test/interface.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

using VariableFlags = Arena<Variable, uint8_t>;

bool writes_through_first_operand(Op op) { return op == Op::store || op == Op::copy; }

// The outputs of a vertex shader that a draw needs, even if nothing writes them.
VariableFlags needed_outputs(const Test& test, uint32_t program) {
  const Module& module = test.programs[program].module;
  VariableFlags needed(module.variables.size());
  for (const Command& command : test.commands) {
    const auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch || !dispatch->launch.draw || dispatch->launch.draw->vertex_program != program) continue;
    const Varyings inputs = varyings_in(test.programs[dispatch->program].module, Space::input);
    for (Variable id : module.variables.ids()) {
      const VariableData& output = module.variables[id];
      if (output.space != Space::output) continue;
      const auto next = inputs.lower_bound(output.slot);
      needed[id] |=
          output.slot >= Slots::user ||
          (next != inputs.end() && next->first / 4 < output.slot / 4 + locations_taken(module.types, output.type));
    }
  }
  return needed;
}

// Buffers, outputs that something takes, and variables whose address is used for anything but writing.
VariableFlags observed_variables(const Module& module, const VariableFlags& needed) {
  VariableFlags observed(module.variables.size());
  for (Variable id : module.variables.ids()) {
    const VariableData& variable = module.variables[id];
    const bool is_passed_on = variable.space == Space::output && module.stage == ShaderStage::vertex;
    observed[id] = is_passed_on ? needed[id] != 0 : variable.space > Space::shared || variable.aliased;
  }
  observed[Variable::none] = true;  // The root of a pointer of unknown origin.
  for (const Function& fn : module.functions.items()) {
    for (Value id : instrs(fn)) {
      const Op op = fn.op(id);
      const bool keeps_root = is_deref(op) && root_variable(fn, id) != Variable::none;
      for (unsigned i = keeps_root || writes_through_first_operand(op); i < fn[id].num_srcs; ++i) {
        if (fn.type(fn.operand(id, i)).is_pointer()) observed[root_variable(fn, fn.operand(id, i))] = true;
      }
    }
  }
  return observed;
}

// The one value that a plain copy or a phi can have; none if there is no such value.
Value sole_value(const Function& fn, Value id) {
  if (fn.op(id) == Op::mov) {
    const bool plain = !fn[id].has(Flag::saturate) && is_plain(fn, fn.src(id, 0), fn.type(id).components);
    return plain ? fn.operand(id, 0) : Value::none;
  }
  if (fn.op(id) != Op::phi) return Value::none;
  Value sole = Value::none;
  for (const Src& src : fn.srcs(id)) {
    if (src.value == id || src.value == sole) continue;
    if (sole != Value::none) return Value::none;
    sole = src.value;
  }
  return sole;
}

void forward_copies(Function& fn) {
  Replacements replacements;
  for (Value id : instrs(fn)) {
    if (const Value sole = sole_value(fn, id); sole != Value::none) replacements.add(id, sole);
  }
  replacements.apply(fn);
}

// A live instruction keeps its operands and the nodes around it. A live node keeps its branch and its own jumps.
class Sweep {
 public:
  explicit Sweep(Function& fn)
      : fn_(fn), live_(fn.instrs.size()), live_nodes_(fn.nodes.size()), jumps_(fn.nodes.size()) {}

  bool run(const VariableFlags& observed) {
    const analysis::Cfg cfg(fn_);
    for (Block block : cfg.order()) {
      if (ends_in_jump(fn_, block)) jumps_[jump_scope(fn_, block)].push_back(fn_[block].last);
    }
    for (Value exit : jumps_[Node::none]) keep(exit);
    for (Value id : instrs(fn_)) {
      if (cfg.reachable(fn_[id].block) && is_root(id, observed)) keep(id);
    }
    while (!pending_.empty()) {
      const Value id = pending_.back();
      pending_.pop_back();
      keep_around(fn_[id].block);
      for (const Src& src : fn_.srcs(id)) {
        keep(src.value);
        if (fn_.op(id) == Op::phi) keep_around(src.pred());
      }
    }
    return remove_dead();
  }

 private:
  bool is_root(Value id, const VariableFlags& observed) const {
    const Op op = fn_.op(id);
    if (writes_through_first_operand(op)) return observed[root_variable(fn_, fn_.operand(id, 0))];
    return has_effect(op) && !is_terminator(op);
  }

  void keep(Value id) {
    if (fn_[id].block == Block::none || live_[id]) return;
    live_[id] = true;
    pending_.push_back(id);
  }

  void keep_around(Block block) {
    for (Node node = parent(fn_, block); node != Node::none && !live_nodes_[node]; node = parent(fn_, node)) {
      live_nodes_[node] = true;
      if (fn_.op(branch_of(fn_, node)) == Op::branch) keep(branch_of(fn_, node));
      for (Value jump : jumps_[node]) keep(jump);
    }
  }

  bool remove_dead() {
    bool changed = false;
    for (Value id : instrs_safe(fn_)) {
      if (live_[id] || is_terminator(fn_.op(id))) continue;
      remove(fn_, id);
      changed = true;
    }
    for (Node node : fn_.nodes.ids()) {
      // A phi stays behind a node when its only predecessor is the block ahead of a switch without a default.
      if (live_nodes_[node] || fn_[node].kind == NodeKind::none || fn_.op(fn_[fn_[node].after].first) == Op::phi)
        continue;
      remove_node(fn_, node);
      changed = true;
    }
    return changed;
  }

  Function& fn_;
  Arena<Value, uint8_t> live_;
  Arena<Node, uint8_t> live_nodes_;
  Arena<Node, std::vector<Value>> jumps_;  // By the node that they belong to; none for returns.
  std::vector<Value> pending_;
};

bool drop_uncalled_functions(Module& module) {
  Arena<FunctionId, FunctionId> renamed(module.functions.size());
  std::vector<FunctionId> called{module.entry};
  renamed[module.entry] = module.entry;
  for (size_t i = 0; i < called.size(); ++i) {
    const Function& fn = module.functions[called[i]];
    for (Value id : instrs(fn)) {
      if (fn.op(id) != Op::call || renamed[fn[id].callee()] != FunctionId::none) continue;
      called.push_back(renamed[fn[id].callee()] = fn[id].callee());
    }
  }
  if (called.size() + 1 == module.functions.size()) return false;

  Arena<FunctionId, Function> kept;
  for (FunctionId id : module.functions.ids()) {
    if (renamed[id] != FunctionId::none) renamed[id] = kept.add(std::move(module.functions[id]));
  }
  for (FunctionId function : kept.ids()) {
    Function& fn = kept[function];
    for (Value id : instrs(fn)) {
      if (fn.op(id) == Op::call) fn[id].imm = index_of(renamed[fn[id].callee()]);
    }
  }
  for (Variable id : module.variables.ids()) module.variables[id].owner = renamed[module.variables[id].owner];
  module.entry = renamed[module.entry];
  module.functions = std::move(kept);
  return true;
}

void drop_unused_variables(Module& module, VariableFlags used) {
  for (const Function& fn : module.functions.items()) {
    for (Value id : instrs(fn)) {
      if (fn.op(id) == Op::deref_var) used[fn[id].variable()] = true;
    }
  }
  for (Variable id : module.variables.ids()) {
    if (!used[id]) module.variables[id] = {};
  }
}

void sweep(Module& module, const VariableFlags& needed) {
  for (bool changed = true; changed;) {
    changed = drop_uncalled_functions(module);
    const VariableFlags observed = observed_variables(module, needed);
    for (FunctionId id : module.functions.ids()) {
      forward_copies(module.functions[id]);
      changed |= Sweep(module.functions[id]).run(observed);
    }
  }
  drop_unused_variables(module, needed);
}

}  // namespace

void sweep_code(Test& test) {
  for (const bool vertex_shaders : {false, true}) {
    for (uint32_t i = 0; i < test.programs.size(); ++i) {
      if (test.programs[i].is_vertex_shader() == vertex_shaders)
        sweep(test.programs[i].module, needed_outputs(test, i));
    }
  }
  repair(test);  // What followed an endless loop is reachable once that is gone.
}

}  // namespace lockstep::reduce
