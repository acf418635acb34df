#include "oracle/test/workgroups.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/walk.h"
#include "oracle/test/write_spirv.h"

namespace lockstep {

Workgroup workgroup_at(uint64_t index, const Workgroup& first, const Workgroup& counts) {
  Workgroup id = first;
  for (size_t axis = 0; axis < 3; index /= counts[axis++]) id[axis] += static_cast<uint32_t>(index % counts[axis]);
  return id;
}

void renumber_workgroups(Test& test, uint32_t program, const Workgroup& first, const Workgroup& counts) {
  using ir::Op;
  ir::Module& module = test.programs[program].module;
  const Workgroup size = module.workgroup_size;
  const Workgroup first_invocation{first[0] * size[0], first[1] * size[1], first[2] * size[2]};
  for (const ir::FunctionId function : module.functions.ids()) {
    ir::Function& fn = module.functions[function];
    ir::Replacements replacements;
    for (const ir::Value id : ir::instrs_safe(fn)) {
      const Op op = fn.op(id);
      if (op != Op::workgroup_id && op != Op::global_id && op != Op::num_workgroups) continue;
      const Workgroup& values = op == Op::num_workgroups ? counts : op == Op::global_id ? first_invocation : first;
      ir::Builder b(module, fn, ir::before(fn, id));
      const ir::Value constant = b.vec({b.word(values[0]), b.word(values[1]), b.word(values[2])});
      replacements.add(id, op == Op::num_workgroups ? constant : b.alu(Op::iadd, b.system_value(op), constant));
      ir::remove(fn, id);
    }
    replacements.apply(fn);
  }
  write_spirv(test.programs[program], test.settings.spirv_style()).or_throw().add_to(test);
}

}  // namespace lockstep
