#include "oracle/targets/vulkan/requirements.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/spirv/read/index.h"
#include "compiler/spirv/recent.h"
#include "compiler/spirv/vulkan_support.h"

namespace lockstep::vulkan {
namespace {

using ir::Op;
using spv::ExecutionMode;
using Names = std::vector<std::string>;

// Each is followed by the float's width.
constexpr std::pair<ExecutionMode, std::string_view> by_float_control[] = {
    {ExecutionMode::DenormPreserve, "shaderDenormPreserve"},
    {ExecutionMode::DenormFlushToZero, "shaderDenormFlushToZero"},
    {ExecutionMode::SignedZeroInfNanPreserve, "shaderSignedZeroInfNanPreserve"},
    {ExecutionMode::RoundingModeRTE, "shaderRoundingModeRTE"},
    {ExecutionMode::RoundingModeRTZ, "shaderRoundingModeRTZ"},
};

void add(Names& names, std::string_view name) {
  if (!name.empty() && std::find(names.begin(), names.end(), name) == names.end()) names.emplace_back(name);
}

void add_for_mode(Names& names, spirv::Instruction in) {
  const auto mode = in.as<ExecutionMode>(2);
  for (const auto& [control, name] : by_float_control) {
    if (mode == control) add(names, fmt::format("{}Float{}", name, in[3]));
  }
  if (mode == ExecutionMode::SubgroupUniformControlFlowKHR) add(names, "shaderSubgroupUniformControlFlow");
  if (mode == spirv::recent::MaximallyReconvergesKHR) add(names, "shaderMaximalReconvergence");
  if (mode == ExecutionMode::LocalSizeId) add(names, "maintenance4");
}

void add_for_declaration(Names& names, spirv::Instruction in) {
  switch (in.op()) {
    case spv::Op::OpCapability: {
      const spirv::CapabilitySupport* row = spirv::support_for(in.as<spv::Capability>(1));
      return row ? add(names, row->ability) : add(names, fmt::format("support for SPIR-V's capability {}", in[1]));
    }
    case spv::Op::OpExtension: return add(names, spirv::ability_for_extension(in.string(1)).value_or(in.string(1)));
    case spv::Op::OpExecutionMode:
    case spv::Op::OpExecutionModeId: return add_for_mode(names, in);
    case spv::Op::OpTypeImage: return add(names, in[6] != 0 ? "a way for lockstep to bind multisampled images" : "");
    case spv::Op::OpVariable:
      if (in.as<spv::StorageClass>(3) == spv::StorageClass::Workgroup && in.size() > 4)
        add(names, "shaderZeroInitializeWorkgroupMemory");
      return;
    case spv::Op::OpGroupNonUniformRotateKHR: return add(names, in.size() > 6 ? "shaderSubgroupRotateClustered" : "");
    default: return;
  }
}

// `Mode{}` is a width for which the module declares nothing.
template <class Mode>
void add_independence(Names& names, std::string_view property, Mode half, Mode single, Mode twice) {
  const auto differ = [](Mode a, Mode b) { return a != b && a != Mode{} && b != Mode{}; };
  if (differ(half, twice)) add(names, property);
  if (differ(half, single) || differ(single, twice)) add(names, fmt::format("{0} or {0}Of32Bits", property));
}

void add_for_atomic(Names& names, const ir::Function& fn, ir::Value id) {
  const ir::Instr& instr = fn[id];
  const ir::Type type = fn.type(instr.op == Op::store ? fn.operand(id, 1) : id);
  const char* memory = instr.op == Op::image_atomic                            ? "Image"
                       : fn.type(fn.operand(id, 0)).space == ir::Space::shared ? "Shared"
                                                                               : "Buffer";
  if (type.is_int() && type.bits == 64) add(names, fmt::format("shader{}Int64Atomics", memory));
  if (!type.is_float()) return;
  const bool only_moves = instr.combine == Op::none || instr.combine == Op::mov;
  add(names, fmt::format("shader{}Float{}Atomic{}", memory, type.bits,
                         only_moves                  ? "s"
                         : instr.combine == Op::fadd ? "Add"
                                                     : "MinMax"));
}

void add_for_instruction(Names& names, const ir::Function& fn, ir::Value id) {
  const Op op = fn.op(id);
  if (op == Op::atomic || op == Op::atomic_cmpxchg || op == Op::image_atomic || fn[id].has(ir::Flag::atomic))
    return add_for_atomic(names, fn, id);
  if (!ir::is_convergent(op) || ir::is_graphics(op) || fn[id].num_srcs == 0) return;
  const ir::Type type = fn.type(fn.operand(id, 0));
  if (!type.is_bool() && type.bits != 32 && type.scalar() != ir::f64) add(names, "shaderSubgroupExtendedTypes");
}

// A fast-math mode may keep NaNs, infinities or signed zeros only of a width for which the device can.
void add_for_fast_math(Names& names, const ir::Module& module) {
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Instr& instr : fn.instrs.items()) {
      if (!instr.type.is_float()) continue;
      if (instr.has(ir::Flag::preserve) || module.controls(instr.type.bits).moves != ir::FastMath::specials)
        add(names, fmt::format("shaderSignedZeroInfNanPreserveFloat{}", instr.type.bits));
    }
  }
}

bool is_read_only(const spirv::reading::Index& index, uint32_t variable, spirv::Instruction type) {
  if (index.has(variable, spv::Decoration::NonWritable)) return true;
  const auto count =
      std::ranges::count(index.decorations(type[1]), spv::Decoration::NonWritable, &spirv::reading::Decoration::kind);
  return type.op() == spv::Op::OpTypeStruct && count + 2 >= type.size();
}

// The feature is needed as soon as a storage buffer or image lacks NonWritable.
bool may_write_memory(std::span<const uint32_t> words) {
  uint32_t position = 0;
  const spirv::reading::Index index(words, position);
  return std::ranges::any_of(index.variables, [&](spirv::Instruction variable) {
    spirv::Instruction type = index.definition(index.pointee_type(variable[2]));
    if (type.op() == spv::Op::OpTypeArray || type.op() == spv::Op::OpTypeRuntimeArray) type = index.definition(type[2]);
    const bool is_storage = variable.as<spv::StorageClass>(3) == spv::StorageClass::StorageBuffer ||
                            index.has(type[1], spv::Decoration::BufferBlock) ||
                            (type.op() == spv::Op::OpTypeImage && type[7] == 2);
    return is_storage && !is_read_only(index, variable[2], type);
  });
}

bool broadcasts_from_varying_lane(std::span<const uint32_t> words) {
  std::vector<uint32_t> constants;
  for (const spirv::Instruction in : spirv::Instructions(words)) {
    if (in.op() >= spv::Op::OpConstantTrue && in.op() <= spv::Op::OpSpecConstantOp) constants.push_back(in[2]);
    const bool broadcasts =
        in.op() == spv::Op::OpGroupNonUniformBroadcast || in.op() == spv::Op::OpGroupNonUniformQuadBroadcast;
    if (broadcasts && std::find(constants.begin(), constants.end(), in[5]) == constants.end()) return true;
  }
  return false;
}

}  // namespace

Names required_abilities(std::span<const uint32_t> words) {
  Names names;
  for (const spirv::Instruction in : spirv::Instructions(words)) add_for_declaration(names, in);
  return names;
}

Names required_abilities(const ir::Module& module, std::span<const uint32_t> words) {
  Names names = required_abilities(words);
  const auto& [half, single, twice] = module.float_controls;
  add_independence(names, "denormBehaviorIndependence", half.denormals, single.denormals, twice.denormals);
  add_independence(names, "roundingModeIndependence", half.rounding, single.rounding, twice.rounding);
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) add_for_instruction(names, fn, id);
  }
  if (module.has(ir::Mode::fast_math_flags)) add_for_fast_math(names, module);
  if (broadcasts_from_varying_lane(words)) add(names, "subgroupBroadcastDynamicId");
  if (module.stage != ir::ShaderStage::compute && may_write_memory(words))
    add(names, module.stage == ir::ShaderStage::vertex ? "vertexPipelineStoresAndAtomics" : "fragmentStoresAndAtomics");
  return names;
}

}  // namespace lockstep::vulkan
