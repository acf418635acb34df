// The passes on variables, memory, control flow and SSA. The comment that opens the file of each says what it does,
// and pipeline.cpp says when it runs.
// Each is right on any valid IR; one whose input is not ready for it changes nothing.
#pragma once

#include "compiler/passes/pass.h"

namespace lockstep::passes {

// In variables/.
bool globals_to_locals(ir::Module& module, const PassContext& ctx);
bool split_var_copies(ir::Function& fn, const PassContext& ctx);
bool lower_var_copies(ir::Function& fn, const PassContext& ctx);
bool lower_aggregates(ir::Function& fn, const PassContext& ctx);
bool vars_to_ssa(ir::Function& fn, const PassContext& ctx);
bool locals_to_regs(ir::Function& fn, const PassContext& ctx);
bool lower_robust_access(ir::Function& fn, const PassContext& ctx);
bool lower_io(ir::Module& module, const PassContext& ctx);
bool lower_atomics(ir::Function& fn, const PassContext& ctx);
bool opt_dead_variables(ir::Module& module, const PassContext& ctx);
bool opt_forward_stores(ir::Function& fn, const PassContext& ctx);
bool opt_dead_stores(ir::Function& fn, const PassContext& ctx);
bool opt_merge_stores(ir::Function& fn, const PassContext& ctx);

// In graphics/.
bool lower_varyings(ir::Module& module, const PassContext& ctx);
bool lower_discard(ir::Function& fn, const PassContext& ctx);
bool lower_helper_writes(ir::Function& fn, const PassContext& ctx);
bool lower_samplers(ir::Module& module, const PassContext& ctx);

// In control/.
bool inline_functions(ir::Module& module, const PassContext& ctx);
bool lower_returns(ir::Function& fn, const PassContext& ctx);
bool lower_switch(ir::Function& fn, const PassContext& ctx);
bool lower_continue(ir::Function& fn, const PassContext& ctx);
bool structurize(ir::Function& fn, const PassContext& ctx);
bool opt_dead_cf(ir::Function& fn, const PassContext& ctx);
bool opt_if(ir::Function& fn, const PassContext& ctx);
bool opt_peephole_select(ir::Function& fn, const PassContext& ctx);
bool opt_loop(ir::Function& fn, const PassContext& ctx);
bool opt_unroll(ir::Function& fn, const PassContext& ctx);
bool opt_split_phi_alu(ir::Function& fn, const PassContext& ctx);
bool opt_hoist(ir::Function& fn, const PassContext& ctx);
bool opt_sink(ir::Function& fn, const PassContext& ctx);

// In ssa/.
bool regs_to_ssa(ir::Function& fn, const PassContext& ctx);
bool opt_dce(ir::Function& fn, const PassContext& ctx);
bool opt_trivial_phis(ir::Function& fn, const PassContext& ctx);
bool opt_uniform_subgroups(ir::Function& fn, const PassContext& ctx);
bool out_of_ssa(ir::Function& fn, const PassContext& ctx);

}  // namespace lockstep::passes
