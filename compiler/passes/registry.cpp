#include "compiler/passes/registry.h"

#include "compiler/passes/arithmetic.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {
namespace {

// The last column is what the pass leaves intact.
#define LOCKSTEP_PASS(name, role, kept) Pass(#name, name, Role::role, analysis::Kept::kept)

constexpr std::array passes{
    LOCKSTEP_PASS(inline_functions, lowering, nothing),
    LOCKSTEP_PASS(lower_returns, lowering, nothing),
    LOCKSTEP_PASS(lower_switch, lowering, nothing),
    LOCKSTEP_PASS(lower_continue, lowering, nothing),
    LOCKSTEP_PASS(lower_varyings, lowering, nothing),
    LOCKSTEP_PASS(lower_discard, lowering, nothing),
    LOCKSTEP_PASS(lower_helper_writes, lowering, nothing),
    LOCKSTEP_PASS(lower_samplers, lowering, control_flow),
    LOCKSTEP_PASS(lower_macros, lowering, control_flow),
    LOCKSTEP_PASS(split_var_copies, lowering, control_flow),
    LOCKSTEP_PASS(lower_var_copies, lowering, nothing),
    LOCKSTEP_PASS(lower_aggregates, lowering, control_flow),
    LOCKSTEP_PASS(globals_to_locals, lowering, control_flow),
    LOCKSTEP_PASS(lower_system_values, lowering, control_flow),
    LOCKSTEP_PASS(lower_subgroups, lowering, control_flow),
    LOCKSTEP_PASS(locals_to_regs, lowering, control_flow),
    LOCKSTEP_PASS(lower_robust_access, lowering, nothing),
    LOCKSTEP_PASS(lower_io, lowering, control_flow),
    LOCKSTEP_PASS(lower_atomics, lowering, nothing),
    LOCKSTEP_PASS(scalarize_alu, lowering, control_flow),
    LOCKSTEP_PASS(scalarize_phis, lowering, control_flow),
    LOCKSTEP_PASS(lower_alu, lowering, control_flow),
    LOCKSTEP_PASS(lower_doubles, lowering, control_flow),
    LOCKSTEP_PASS(lower_int64, lowering, control_flow),
    LOCKSTEP_PASS(lower_doubles_late, lowering, control_flow),
    LOCKSTEP_PASS(lower_packing, lowering, control_flow),
    LOCKSTEP_PASS(lower_small_sizes, lowering, control_flow),
    LOCKSTEP_PASS(lower_int64_late, lowering, nothing),
    LOCKSTEP_PASS(out_of_ssa, lowering, control_flow),
    LOCKSTEP_PASS(lower_vec_to_movs, lowering, control_flow),

    LOCKSTEP_PASS(structurize, optimization, nothing),
    LOCKSTEP_PASS(vars_to_ssa, optimization, control_flow),
    LOCKSTEP_PASS(regs_to_ssa, optimization, control_flow),
    LOCKSTEP_PASS(opt_dead_variables, optimization, control_flow),
    LOCKSTEP_PASS(opt_forward_stores, optimization, control_flow),
    LOCKSTEP_PASS(opt_dead_stores, optimization, control_flow),
    LOCKSTEP_PASS(opt_merge_stores, optimization, control_flow),
    LOCKSTEP_PASS(opt_copy_prop, optimization, control_flow),
    LOCKSTEP_PASS(opt_cse, optimization, control_flow),
    LOCKSTEP_PASS(opt_dce, optimization, control_flow),
    LOCKSTEP_PASS(opt_constant_fold, optimization, control_flow),
    LOCKSTEP_PASS(opt_algebraic, optimization, control_flow),
    LOCKSTEP_PASS(opt_divide_by_constant, optimization, control_flow),
    LOCKSTEP_PASS(opt_fuse_ffma, optimization, control_flow),
    LOCKSTEP_PASS(opt_source_modifiers, optimization, control_flow),
    LOCKSTEP_PASS(opt_trivial_phis, optimization, control_flow),
    LOCKSTEP_PASS(opt_uniform_subgroups, optimization, control_flow),
    LOCKSTEP_PASS(opt_dead_cf, optimization, nothing),
    LOCKSTEP_PASS(opt_if, optimization, nothing),
    LOCKSTEP_PASS(opt_peephole_select, optimization, nothing),
    LOCKSTEP_PASS(opt_loop, optimization, nothing),
    LOCKSTEP_PASS(opt_unroll, optimization, nothing),
    LOCKSTEP_PASS(opt_split_phi_alu, optimization, control_flow),
    LOCKSTEP_PASS(opt_hoist, optimization, control_flow),
    LOCKSTEP_PASS(opt_sink, optimization, control_flow),
};

#undef LOCKSTEP_PASS

}  // namespace

std::span<const Pass> all_passes() { return passes; }

const Pass* pass_named(std::string_view name) {
  for (const Pass& pass : passes) {
    if (pass.name == name) return &pass;
  }
  return nullptr;
}

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names;
  for (const Pass& pass : passes) names.push_back(pass.name);
  return names;
}

}  // namespace lockstep::passes
