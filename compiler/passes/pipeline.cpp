// The order of the passes; docs/internals/pipeline.md gives the reasons.
#include "compiler/passes/pipeline.h"

#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/passes/runner.h"

namespace lockstep::passes {
namespace {

constexpr unsigned audited_one_in = 8;
constexpr unsigned max_unroll_rounds = 3;

bool takes_aggregates_apart(const ir::Module& module) {
  const std::vector<ir::Instr>& instrs = module.main().instrs.items();
  return std::any_of(instrs.begin(), instrs.end(), [](const ir::Instr& instr) { return instr.op == ir::Op::extract; });
}

void lower_language(Runner& runner, const ir::Module& module, bool is_standard) {
  const bool draws = module.stage != ir::ShaderStage::compute;
  if (draws) runner.run("lower_varyings");
  runner.run({"lower_returns", "inline_functions"});
  if (draws) runner.run("lower_discard");
  runner.run({"lower_samplers", "lower_switch", "lower_continue"});
  runner.run({"lower_macros", "split_var_copies", "lower_var_copies"});
  if (is_standard && takes_aggregates_apart(module)) runner.run("opt_copy_prop");
  runner.run({"lower_aggregates", "globals_to_locals", "lower_system_values", "lower_subgroups"});
}

void optimize_vectors(Runner& runner) {
  runner.run({"structurize", "vars_to_ssa", "regs_to_ssa", "opt_trivial_phis", "opt_copy_prop", "opt_constant_fold"});
  runner.run({"opt_algebraic", "opt_copy_prop", "opt_dead_cf", "opt_loop"});
  for (unsigned round = 0; round < max_unroll_rounds && runner.run("opt_unroll"); ++round) {
    runner.run({"opt_constant_fold", "vars_to_ssa"});
  }
  runner.run({"opt_cse", "opt_forward_stores", "opt_dead_stores", "opt_dead_variables", "opt_uniform_subgroups"});
  runner.run({"opt_dce", "opt_if", "opt_peephole_select", "opt_split_phi_alu"});
}

void lower_to_pieces(Runner& runner) {
  runner.run({"locals_to_regs", "lower_robust_access", "lower_io", "lower_helper_writes", "lower_atomics"});
  runner.run({"scalarize_alu", "scalarize_phis", "lower_alu", "lower_doubles", "lower_int64"});
}

void optimize_scalars(Runner& runner) {
  runner.run({"opt_copy_prop", "opt_constant_fold", "opt_algebraic", "opt_divide_by_constant", "opt_cse", "opt_dce"});
  runner.run({"opt_dead_cf", "opt_hoist", "opt_sink", "opt_fuse_ffma", "opt_merge_stores"});
}

void lower_for_back_end(Runner& runner, bool optimize) {
  const bool lowered = runner.run(
      {"scalarize_alu", "lower_alu", "lower_doubles_late", "lower_packing", "lower_small_sizes", "lower_int64_late"});
  if (optimize && lowered) runner.run({"opt_copy_prop", "opt_constant_fold"});
  if (optimize && runner.run("opt_source_modifiers")) runner.run("opt_copy_prop");
  runner.run("lower_continue");
  runner.require("opt_dce");  // A lowering may leave behind dead code that the back end cannot select.
  runner.run({"out_of_ssa", "lower_vec_to_movs"});
}

void run_each(Runner& runner, std::span<const std::string> names) {
  for (const std::string& name : names) runner.run(name);
}

}  // namespace

bool run_pipeline(ir::Module& module, const CompileOptions& options, const Plants& plants, Observer& observer) {
  Runner runner(module, options, plants, observer);
  if (scramble(ir::count_instructions(module)) % audited_one_in == 0) runner.audit();
  const bool is_standard = options.passes.empty(), optimize = is_standard || options.passes[0] != "none";
  const std::span<const std::string> chosen(options.passes.data(), optimize ? options.passes.size() : 0);
  const size_t half = (chosen.size() + 1) / 2;
  lower_language(runner, module, is_standard);
  is_standard ? optimize_vectors(runner) : run_each(runner, chosen.first(half));
  lower_to_pieces(runner);
  is_standard ? optimize_scalars(runner) : run_each(runner, chosen.subspan(half));
  lower_for_back_end(runner, optimize);
  return !runner.stopped();
}

bool run_passes(ir::Module& module, std::span<const std::string> names, const CompileOptions& options,
                const Plants& plants, Observer& observer) {
  Runner runner(module, options, plants, observer);
  runner.audit();
  run_each(runner, names);
  return !runner.stopped();
}

}  // namespace lockstep::passes
