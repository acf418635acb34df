#include "oracle/formats/limits.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/walk.h"

namespace lockstep::formats {
namespace {

// Sizes are doubles here, so that no product overflows.
constexpr double max_operations = 1 << 20, max_workgroup_bytes = 128 << 20, max_workgroups = 1 << 24;
constexpr uint32_t max_descriptors = 4096, max_framebuffer_side = 4096;

[[noreturn]] void refuse(const Test& test, const Program& program, std::string_view what) {
  unsupported(fmt::format("{}: shader {}: not supported: {}", test.path, program.name, what));
}

double scalars_in(const ir::Module& module, const ir::Function& fn, ir::Value id) {
  const ir::Type moved = fn.op(id) == ir::Op::store ? fn.type(fn.operand(id, 1)) : fn.type(id);
  return moved.is_aggregate() ? std::max(module.types.scalar_count(moved), 1U) : 1;
}

class InlinedSizes {
 public:
  explicit InlinedSizes(const ir::Module& module) : module_(module), sizes_(module.functions.size()) {}

  double of(ir::FunctionId function) {
    if (sizes_[function] != 0) return sizes_[function];
    const ir::Function& fn = module_.functions[function];
    double size = 1;
    for (const ir::Value id : ir::instrs(fn)) {
      size += fn.op(id) == ir::Op::call ? of(fn[id].callee()) : scalars_in(module_, fn, id);
    }
    return sizes_[function] = size;
  }

 private:
  const ir::Module& module_;
  Arena<ir::FunctionId, double> sizes_;
};

double workgroup_bytes(const ir::Module& module) {
  constexpr uint32_t least_lanes = 8;
  double own = module.scratch_bytes, shared = module.shared_bytes;
  for (const ir::VariableData& variable : module.variables.items()) {
    if (variable.space <= ir::Space::shared)
      (variable.space == ir::Space::shared ? shared : own) += module.types.size(variable.type);
  }
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::RegData& reg : fn.regs.items()) own += 1.0 * module.types.size(reg.type) * reg.length;
    for (const ir::Value id : ir::instrs(fn)) own += module.types.size(fn.type(id));
  }
  return shared + own * std::max(module.invocations(), least_lanes);
}

}  // namespace

void require_modest_programs(const Test& test) {
  for (const Program& program : test.programs) {
    if (InlinedSizes(program.module).of(program.module.entry) > max_operations) {
      refuse(test, program, "more than a million instructions, once calls are inlined and aggregates taken apart");
    }
    for (const ir::VariableData& variable : program.module.variables.items()) {
      if (variable.descriptors > max_descriptors)
        refuse(test, program, fmt::format("an array of more than {} descriptors", max_descriptors));
    }
  }
}

void require_modest_dispatches(const Test& test) {
  for (const Program& program : test.programs) {
    if (workgroup_bytes(program.module) > max_workgroup_bytes) {
      refuse(test, program, "more than 128 MiB of variables and values in a workgroup");
    }
  }
  for (const Command& command : test.commands) {
    const auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch) continue;
    const Program& program = test.programs[dispatch->program];
    const std::optional<graphics::Draw>& draw = dispatch->launch.draw;
    if (program.module.stage != (draw ? ir::ShaderStage::fragment : ir::ShaderStage::compute)) {
      reject(fmt::format("{}: shader {} is no {} shader", test.path, program.name, draw ? "fragment" : "compute"));
    }
    if (draw && std::max(draw->width, draw->height) > max_framebuffer_side) {
      refuse(test, program, fmt::format("a framebuffer of more than {} pixels a side", max_framebuffer_side));
    }
    const auto [x, y, z] = dispatch->launch.groups;
    if (1.0 * x * y * z > max_workgroups)
      refuse(test, test.programs[dispatch->program], "a dispatch of more than 16 million workgroups");
  }
}

}  // namespace lockstep::formats
