#include "fuzz/reduce/size.h"

#include <algorithm>
#include <bit>

#include "compiler/ir/query.h"
#include "compiler/ir/restrictions.h"
#include "oracle/target_kind.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

constexpr uint64_t standard_pipeline = 1000;  // Longer than any list.

void add_type(Size& size, const TypeTable& types, Type type) {
  size.components += type.components;
  size.odd_widths += (type.is_int() || type.is_float()) && type.bits != 32;
  if (!type.is_aggregate()) return;
  const TypeInfo& info = types.info(type);
  size.declarations += 1 + info.length;
  add_type(size, types, info.element);
  for (const Member& member : info.members) add_type(size, types, member.type);
}

void add_instruction(Size& size, const TypeTable& types, const Function& fn, Value id) {
  const Op op = fn.op(id);
  ++size.instructions;
  size.guarded += needs_guards(fn[id]);
  add_type(size, types, fn.type(id));
  for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
    const Src src = fn.src(id, i);
    const bool is_constant = fn.op(src.value) == Op::constant;
    size.operands += is_constant ? 1 + std::min<uint64_t>(fn[src.value].imm, 2) : 4;
    if (takes_swizzles(op) && op != Op::mov && !is_constant && !is_plain(fn, src, components_read(fn, id, i))) {
      ++size.instructions;
    }
  }
}

void add_module(Size& size, const Module& module) {
  size.invocations += module.invocations();
  for (const VariableData& variable : module.variables.items()) {
    size.declarations += !variable.type.is_none();
    size.settings += variable.is_unsized;
    add_type(size, module.types, variable.type);
  }
  size.settings += (module.subgroup_size != 0) + std::popcount(module.modes);
  for (FloatControls controls : module.float_controls) size.settings += controls != FloatControls();
  for (FunctionId function : module.functions.ids()) {
    const Function& fn = module.functions[function];
    for (Block block : blocks(fn)) {
      ++size.blocks;
      for (Value id : instrs(fn, block)) add_instruction(size, module.types, fn, id);
    }
  }
}

uint64_t count_settings(const Settings& settings, bool needs_pressure) {
  const CompileOptions& options = settings.compile;
  const CompileOptions defaults;
  const bool optimizes = options.passes.empty() || options.passes[0] != "none";
  const uint64_t passes = options.passes.empty() ? standard_pipeline : options.passes.size() + optimizes;
  const uint64_t back_end = needs_pressure
                                ? options.registers + (options.simd != 32)
                                : (options.simd != defaults.simd) + (options.registers != defaults.registers);
  const uint64_t spellings = settings.style == 0 ? 0
                                                 : 1 + spirv::members_of(settings.spellings).size() +
                                                       std::popcount(settings.glsl_spellings.value_or(0));
  return settings.tool_passes.size() + passes + back_end + options.skipped.size() +
         std::popcount(options.lowerings ^ defaults.lowerings) + (options.compact != defaults.compact) +
         (settings.subgroup_size != 0) + (settings.garbage_seed != 0) + spellings +
         static_cast<uint64_t>(options.robustness.buffers) + static_cast<uint64_t>(options.robustness.images);
}

}  // namespace

bool needs_guards(const Instr& instr) { return !instr.has(Flag::partial) && ir::is_guarded_unless_partial(instr.op); }

bool needs_pressure(const Verdict& finding) {
  return std::ranges::any_of(target_kinds(), [&](const TargetKind& target) {
    return kind_of_stage(target, finding.blame) == StageKind::register_allocator;
  });
}

Size size_of(const Test& test, const Verdict& finding) {
  Size size{.commands = test.commands.size(), .settings = count_settings(test.settings, needs_pressure(finding))};
  for (const Command& command : test.commands) {
    const auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch) continue;
    const Launch& launch = dispatch->launch;
    size.workgroups += launch.draw ? uint64_t{launch.draw->width} * launch.draw->height
                                   : uint64_t{launch.groups[0]} * launch.groups[1] * launch.groups[2];
    if (launch.draw) size.workgroups += uint64_t{launch.draw->count} * launch.draw->instances;
    size.declarations += launch.bindings.size();
  }
  for (const Program& program : test.programs) add_module(size, program.module);
  for (const Buffer& buffer : test.buffers) {
    size.buffer_bytes += buffer.bytes.size();
    size.inputs +=
        buffer.addresses.size() + buffer.bytes.size() - std::count(buffer.bytes.begin(), buffer.bytes.end(), 0);
  }
  return size;
}

}  // namespace lockstep::reduce
