// Replaces every call with a copy of its function, and leaves the entry point alone in the module. The copies of a
// function share its variables: there is no recursion, so their lifetimes never overlap.
#include "compiler/ir/query.h"
#include "compiler/passes/control/jumps.h"
#include "compiler/passes/structure.h"
#include "support/result.h"

namespace lockstep::passes {

using namespace ir;

namespace {

// Forty functions that each call the next twice would fill any memory.
constexpr uint32_t max_instructions = 4'000'000;

void inline_call(Surgery& surgery, Value call, Replacements& results, std::vector<Value>& calls) {
  Function& fn = surgery.fn;
  const Function& callee = surgery.module.functions[fn[call].callee()];
  if (fn.instrs.size() > max_instructions) unsupported("a shader of more than 4 million instructions once inlined");
  CloneMap map;
  for (unsigned i = 0; i < callee.params.size(); ++i) map.values.grown_to(callee.params[i]) = fn.operand(call, i);
  const Arm body = surgery.clone(callee, callee.body, map);
  for (Block block : blocks(fn, body)) {
    for (Value id : instrs(fn, block)) {
      if (fn.op(id) == Op::call) calls.push_back(id);
    }
  }
  if (const Value exit = terminator(fn, fn[body].last); exit != Value::none) {
    results.add(call, fn.operand(exit, 0));
    remove(fn, exit);
  }
  surgery.splice(before(fn, call), body);
  remove(fn, call);
}

void keep_only_entry(Module& module) {
  Arena<FunctionId, Function> functions;
  module.entry = functions.add(std::move(module.main()));
  module.functions = std::move(functions);
  for (Variable id : module.variables.ids()) {
    if (module.variables[id].owner != FunctionId::none) module.variables[id].owner = module.entry;
  }
}

}  // namespace

bool inline_functions(Module& module, const PassContext&) {
  if (module.functions.size() == 2) return false;
  for (FunctionId id : module.functions.ids()) {
    if (id == module.entry) continue;
    Surgery callee(module, module.functions[id]);  // Never closed, since only its copies live on.
    remove_early_exits(callee);
  }
  Function& fn = module.main();
  Surgery surgery(module, fn);
  std::vector<Value> calls;
  for (Value id : instrs(fn)) {
    if (fn.op(id) == Op::call) calls.push_back(id);
  }
  Replacements results;
  while (!calls.empty()) {
    const Value call = calls.back();
    calls.pop_back();
    inline_call(surgery, call, results, calls);
  }
  results.apply(fn);
  surgery.close();
  keep_only_entry(module);
  return true;
}

}  // namespace lockstep::passes
