// Makes a private variable that only the entry point uses a local of it. Any other function may be called twice, and
// would have to remember the value between.
#include "compiler/ir/walk.h"
#include "compiler/passes/structure.h"
#include "compiler/passes/variables/locals.h"

namespace lockstep::passes {

using namespace ir;

namespace {

Variable private_root_of(const Module& module, const Function& fn, Value id) {
  return fn.type(id).space == Space::private_ ? analysis::place_of_pointer(module, fn, id).variable : Variable::none;
}

}  // namespace

bool globals_to_locals(Module& module, const PassContext&) {
  Arena<Variable, uint8_t> stays(module.variables.size());
  std::vector<std::pair<Value, Variable>> derefs;
  for (FunctionId owner : module.functions.ids()) {
    const Function& fn = module.functions[owner];
    for (Value id : instrs(fn)) {
      if (const Variable root = private_root_of(module, fn, id); root != Variable::none) {
        stays[root] |= owner != module.entry;
        derefs.emplace_back(id, root);
      }
      // A pointer that escapes cannot change its type.
      for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
        const Variable root = private_root_of(module, fn, fn.operand(id, i));
        if (root != Variable::none && !follows_pointer(fn, id, i)) stays[root] = true;
      }
    }
  }
  bool progress = false;
  for (const auto& [id, variable] : derefs) {
    if (stays[variable]) continue;
    module.main()[id].type = module.types.pointer(Space::function, module.types.pointee(module.main().type(id)));
    module.variables[variable].space = Space::function;
    module.variables[variable].owner = module.entry;
    progress = true;
  }
  return progress;
}

}  // namespace lockstep::passes
