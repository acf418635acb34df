// Removes a variable that nothing reads, with all the stores to it. Bound buffers stay, as the shader's interface.
// Leaves control flow intact.
#include "compiler/ir/edit.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"
#include "compiler/passes/variables/locals.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool is_write(const Function& fn, Value id) { return fn.op(id) == Op::store || fn.op(id) == Op::copy; }

Variable root_of(const Module& module, const Function& fn, Value pointer) {
  return is_deref(fn.op(pointer)) ? analysis::place_of_pointer(module, fn, pointer).variable : Variable::none;
}

Arena<Variable, uint8_t> find_live_variables(const Module& module, const PassContext& ctx) {
  Arena<Variable, uint8_t> live(module.variables.size());
  live[Variable::none] = true;
  for (Variable id : module.variables.ids()) {
    const VariableData& data = module.variables[id];
    // One that is aliased may be read by another name.
    const bool has_alias = data.aliased && !(data.space == Space::shared && ctx.planted(Bug::shared_block_unread));
    live[id] = has_alias || (data.space >= Space::storage && data.space != Space::global);
  }
  for (const Function& fn : module.functions.items()) {
    for (Value id : instrs(fn)) {
      for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
        const bool is_harmless = i == 0 && (is_write(fn, id) || (is_deref(fn.op(id)) && follows_pointer(fn, id, i)));
        if (!is_harmless) live[root_of(module, fn, fn.operand(id, i))] = true;
      }
    }
  }
  return live;
}

}  // namespace

bool opt_dead_variables(Module& module, const PassContext& ctx) {
  const Arena<Variable, uint8_t> live = find_live_variables(module, ctx);
  std::vector<Variable> dead;
  for (Variable id : module.variables.ids()) {
    if (!live[id] && !module.variables[id].type.is_none()) dead.push_back(id);
  }
  if (dead.empty()) return false;
  for (FunctionId owner : module.functions.ids()) {
    Function& fn = module.functions[owner];
    for (Value id : instrs_safe(fn)) {
      if (is_write(fn, id) && !live[root_of(module, fn, fn.operand(id, 0))]) remove(fn, id);
    }
    remove_unused_derefs(fn);
  }
  for (Variable id : dead) module.variables[id] = {};
  return true;
}

}  // namespace lockstep::passes
