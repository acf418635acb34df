// The passes on ALU instructions. Each works on one function, and takes vectors, swizzles, modifiers and saturate.
// They leave what they make unused for dead-code elimination, and keep control flow intact unless noted.
#pragma once

#include "compiler/passes/pass.h"

namespace lockstep::passes {

// Optimizations, in algebra/. All are optional, in any order and any number of times.

// These three make no new kind of instruction, so they may also clean up after the late lowerings.
bool opt_copy_prop(ir::Function& fn, const PassContext& ctx);
bool opt_cse(ir::Function& fn, const PassContext& ctx);
bool opt_constant_fold(ir::Function& fn, const PassContext& ctx);

// These may make any ALU operation, so the late lowerings must follow them.
bool opt_algebraic(ir::Function& fn, const PassContext& ctx);
bool opt_divide_by_constant(ir::Function& fn, const PassContext& ctx);
bool opt_fuse_ffma(ir::Function& fn, const PassContext& ctx);  // Best last: it hides products from the rules.

// Folds fneg, fabs and fsat into their neighbours. Best just before leaving SSA: it hides them from the rules.
bool opt_source_modifiers(ir::Function& fn, const PassContext& ctx);

// Lowerings, in numeric/. They run in the order in which they stand here.

// Before the optimizer.
bool lower_macros(ir::Function& fn, const PassContext& ctx);  // All but fdot, all and any, which `scalarize_alu` takes.
bool lower_system_values(ir::Function& fn, const PassContext& ctx);
bool lower_subgroups(ir::Function& fn, const PassContext& ctx);

// Between two rounds of the optimizer, so that it sees both vectors and pieces. The last three lower what the switches
// in `CompileOptions` ask for.
bool scalarize_alu(ir::Function& fn, const PassContext& ctx);
bool scalarize_phis(ir::Function& fn, const PassContext& ctx);
bool lower_alu(ir::Function& fn, const PassContext& ctx);
bool lower_doubles(ir::Function& fn, const PassContext& ctx);
bool lower_int64(ir::Function& fn, const PassContext& ctx);

// The late lowerings, after every pass that can make an ALU instruction or a bitcast, I/O lowering included. First
// `scalarize_alu` and `lower_alu` run again. Together they leave only what the back end selects.
bool lower_doubles_late(ir::Function& fn, const PassContext& ctx);
bool lower_packing(ir::Function& fn, const PassContext& ctx);
bool lower_small_sizes(ir::Function& fn, const PassContext& ctx);
bool lower_int64_late(ir::Function& fn, const PassContext& ctx);  // Division adds loops and phis: changes control flow.

// After leaving SSA.
bool lower_vec_to_movs(ir::Function& fn, const PassContext& ctx);

}  // namespace lockstep::passes
