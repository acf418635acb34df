#include "compiler/eu/backend.h"

#include "compiler/eu/alloc/allocation.h"
#include "compiler/eu/passes/passes.h"
#include "compiler/eu/program/hardware.h"
#include "compiler/eu/program/lay_out.h"
#include "compiler/eu/select/select.h"
#include "compiler/skipping.h"

namespace lockstep::eu {
namespace {

struct Stage {
  std::string_view name;
  Pass run = nullptr;
  bool is_needed = false;
  std::span<const std::string_view> rules = {};
};

// Each runs once.
constexpr std::string_view selection = "select";
constexpr std::array<Stage, 10> on_virtual_registers{{
    {"eu_copy_propagation", propagate_copies, false, CopyRule::all},
    {"eu_saturate_propagation", propagate_saturates},
    {"eu_cse", eliminate_common_expressions},
    {"eu_cmod_propagation", propagate_conditions, false, FlagRule::all},
    {"eu_dead_code", eliminate_dead_code},
    {"eu_csel", fuse_selects},
    {"eu_coalesce", coalesce_registers},
    {"eu_split", split_wide_instructions, true},
    {"eu_legalize", legalize_operands, true},
    {"eu_schedule", schedule_instructions},
}};
constexpr std::string_view allocation = "eu_allocate", encoding = "encode";

// Each step returns false if the back end must stop.
class Compilation {
 public:
  Compilation(const PassContext& context, Observer& observer) : context_(context), observer_(observer) {}

  Compiled run(const ir::Module& module) {
    result_.finished = select(module) && optimize() && allocate() && assemble();
    return std::move(result_);
  }

 private:
  bool passes_check(std::string_view pass, const std::optional<std::string>& complaint) {
    if (complaint) observer_.invalid(pass, *complaint);
    return !complaint;
  }

  bool show(std::string_view pass) {
    Kernel& kernel = result_.kernel;
    lay_out(program_, kernel);
    return passes_check(pass, validate(hardware, kernel.code, kernel.level, kernel.registers)) &&
           observer_.changed(pass, kernel);
  }

  bool select(const ir::Module& module) {
    observer_.entering(selection);
    program_ = select_instructions(module, choose_simd(module, context_.options), context_.plants);
    result_.statistics.simd = program_.simd();
    return show(selection);
  }

  bool optimize() {
    for (const Stage& stage : on_virtual_registers) {
      if (skips(context_.options, stage.name)) continue;
      observer_.entering(stage.name);
      if (stage.run(program_, context_) && !show(stage.name)) return false;
    }
    return true;
  }

  bool allocate() {
    observer_.entering(allocation);
    const Assignment assignment = colour_registers(program_, context_);
    Allocated allocated = apply_assignment(program_, assignment, context_);
    if (!passes_check(allocation, check_allocation(program_, allocated))) return false;
    result_.statistics.spills = allocated.spills;
    result_.statistics.fills = allocated.fills;
    result_.statistics.registers = assignment.registers;
    program_ = std::move(allocated.program);
    return show(allocation);
  }

  bool assemble() {
    observer_.entering(encoding);
    Kernel& kernel = result_.kernel;
    kernel.binary = encode(kernel.code, context_.options.compact ? Compaction::on : Compaction::off);
    result_.statistics.instructions = static_cast<uint32_t>(kernel.code.size());
    result_.statistics.bytes = static_cast<uint32_t>(kernel.binary.size());
    return observer_.changed(encoding, kernel);
  }

  const PassContext& context_;
  Observer& observer_;
  MachineProgram program_;
  Compiled result_;
};

}  // namespace

Result<Compiled> compile(const ir::Module& module, const CompileOptions& options, const Plants& plants,
                         Observer& observer) {
  const PassContext context{options, plants};
  return guarded([&] { return Compilation(context, observer).run(module); });
}

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names{selection};
  for (const Stage& stage : on_virtual_registers) names.push_back(stage.name);
  names.insert(names.end(), {allocation, encoding});
  return names;
}

std::vector<std::string_view> optional_pass_names() {
  std::vector<std::string_view> names;
  for (const Stage& stage : on_virtual_registers) {
    if (!stage.is_needed) names.push_back(stage.name);
  }
  return names;
}

std::vector<std::string_view> rule_names(std::string_view pass) {
  for (const Stage& stage : on_virtual_registers) {
    if (stage.name == pass) return {stage.rules.begin(), stage.rules.end()};
  }
  return {};
}

}  // namespace lockstep::eu
