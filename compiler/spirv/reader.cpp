// Finds the entry point and applies its execution modes; read/ translates what it reaches.
#include "compiler/spirv/reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/spirv/operand_names.h"
#include "compiler/spirv/read/instructions.h"
#include "compiler/spirv/read/source_map.h"

namespace lockstep::spirv {
namespace {

using reading::Id;
using reading::Translation;

std::optional<ir::ShaderStage> stage_of(Instruction entry_point) {
  switch (entry_point.as<spv::ExecutionModel>(1)) {
    case spv::ExecutionModel::GLCompute:
    case spv::ExecutionModel::Kernel: return ir::ShaderStage::compute;
    case spv::ExecutionModel::Fragment: return ir::ShaderStage::fragment;
    case spv::ExecutionModel::Vertex: return ir::ShaderStage::vertex;
    default: return std::nullopt;
  }
}

[[noreturn]] void refuse_stage(Instruction entry_point) {
  constexpr std::array<std::string_view, 3> stages{"tessellation control", "tessellation evaluation", "geometry"};
  const uint32_t model = entry_point[1] - 1;
  unsupported(fmt::format("{} shaders", model < stages.size() ? stages[model] : "mesh, task and ray tracing"));
}

Instruction find_entry_point(const Translation& translation) {
  const std::vector<Instruction>& all = translation.index.entry_points;
  if (all.empty()) reject("there is no entry point");
  std::string_view name = translation.entry.name;
  if (name.empty()) name = all.size() == 1 ? all[0].string(3) : "main";
  std::string names;
  std::optional<Instruction> found;
  // Entry points of several stages may share a name.
  const auto rank = [&](Instruction one) {
    const std::optional<ir::ShaderStage> stage = stage_of(one);
    return !stage ? 4 : stage == translation.entry.stage ? 0 : 1 + static_cast<int>(*stage);
  };
  for (const Instruction one : all) {
    if (one.string(3) == name && (!found || rank(one) < rank(*found))) found = one;
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", one.string(3));
  }
  if (found) return *found;
  reject(fmt::format("there is no entry point '{}', only {}", name, names));
}

using Size = std::array<uint64_t, 3>;

void read_fast_math_default(Translation& translation, Instruction in) {
  const ir::Type type = translation.user.type(in[3]).value;
  if (!type.is_float()) reject("FPFastMathDefault needs a float type");
  if (!translation.fast_math_defaults) translation.fast_math_defaults.emplace();
  (*translation.fast_math_defaults)[type.bits / 32] = recent::fast_math_of(translation.user.integer(in[4]));
}

// For the modes that are newer than our headers. Returns whether it is one of them.
bool apply_recent_mode(Translation& translation, Instruction in) {
  const auto code = in.as<spv::ExecutionMode>(2);
  if (code == recent::FPFastMathDefault && !translation.index.is_kernel) {
    read_fast_math_default(translation, in);
    return true;
  }
  const auto* row = std::ranges::find(convergence_modes, code, &ModeRow::code);
  if (row != std::end(convergence_modes)) translation.module.modes |= row->mode;
  return row != std::end(convergence_modes);
}

// The modes that follow from the capabilities and the other declarations.
void note_shader_modes(Translation& translation) {
  const reading::Index& index = translation.index;
  ir::Module& module = translation.module;
  if (index.has_vulkan_memory_model) module.modes |= ir::Mode::memory_model;
  if (index.has_debug_info) module.modes |= ir::Mode::debug_info;
  if (index.has(recent::ReplicatedCompositesEXT)) module.modes |= ir::Mode::replicated_composites;
  if (index.has(spv::Capability::ExpectAssumeKHR)) module.modes |= ir::Mode::expect_assume;
  if (!index.has(recent::FloatControls2)) return;
  module.modes |= ir::Mode::fast_math_flags;
  for (size_t width = 0; width < module.float_controls.size(); ++width) {
    const uint8_t implied = translation.preserves[width] ? 0 : ir::FastMath::specials;
    module.float_controls[width].moves =
        translation.fast_math_defaults ? (*translation.fast_math_defaults)[width] & ir::FastMath::specials : implied;
  }
}

void apply_execution_mode(Translation& translation, Instruction in, std::optional<Size>& size) {
  ir::Module& module = translation.module;
  const auto width = [&] {
    if (in[3] != 16 && in[3] != 32 && in[3] != 64) reject(fmt::format("there are no {}-bit floats", in[3]));
    return in[3];
  };
  switch (in.as<spv::ExecutionMode>(2)) {
    case spv::ExecutionMode::LocalSize: size = {in[3], in[4], in[5]}; break;
    case spv::ExecutionMode::LocalSizeId:
      size = {translation.user.integer(in[3]), translation.user.integer(in[4]), translation.user.integer(in[5])};
      if (!translation.index.is_kernel) module.modes |= ir::Mode::local_size_id;
      break;
    case spv::ExecutionMode::SubgroupSize:
      if (in[3] != 8 && in[3] != 16 && in[3] != 32) unsupported(fmt::format("subgroups of {}", in[3]));
      module.subgroup_size = in[3];
      break;
    case spv::ExecutionMode::DenormPreserve: module.controls(width()).denormals = ir::Denormals::preserve; break;
    case spv::ExecutionMode::DenormFlushToZero: module.controls(width()).denormals = ir::Denormals::flush; break;
    case spv::ExecutionMode::RoundingModeRTE: module.controls(width()).rounding = ir::Rounding::nearest_even; break;
    case spv::ExecutionMode::RoundingModeRTZ: module.controls(width()).rounding = ir::Rounding::toward_zero; break;
    case spv::ExecutionMode::SignedZeroInfNanPreserve: translation.preserves[width() / 32] = true; break;
    case spv::ExecutionMode::EarlyFragmentTests: module.early_fragment_tests = true; break;
    case spv::ExecutionMode::ContractionOff: translation.may_contract = false; break;
    // Hints, and promises that the IR always makes.
    case spv::ExecutionMode::OriginUpperLeft:
    case spv::ExecutionMode::DepthReplacing:
    case spv::ExecutionMode::DepthGreater:
    case spv::ExecutionMode::DepthLess:
    case spv::ExecutionMode::DepthUnchanged:
    case spv::ExecutionMode::LocalSizeHint:
    case spv::ExecutionMode::LocalSizeHintId:
    case spv::ExecutionMode::VecTypeHint:
    case spv::ExecutionMode::SubgroupUniformControlFlowKHR: break;
    default:
      if (!apply_recent_mode(translation, in)) unsupported("the execution mode " + name_of_execution_mode(in[2]));
  }
}

// `declared` is the size in the execution modes.
Size workgroup_size(Translation& translation, std::optional<Size> declared) {
  if (translation.index.is_kernel) {
    const auto& local = translation.entry.kernel.local_size;
    const Size enqueued{local[0], local[1], local[2]};
    if (declared && *declared != enqueued && enqueued != Size{1, 1, 1}) {
      reject(
          fmt::format("the kernel requires a local size of {} {} {}", (*declared)[0], (*declared)[1], (*declared)[2]));
    }
    return declared.value_or(enqueued);
  }
  if (const Id id = translation.index.workgroup_size) {
    const reading::Constant& size = translation.user.constant(id);
    return {translation.user.part(size, 0).bits, translation.user.part(size, 1).bits,
            translation.user.part(size, 2).bits};
  }
  if (!declared) reject("the entry point has no workgroup size");
  return *declared;
}

void set_workgroup_size(ir::Module& module, Size size) {
  for (size_t i = 0; i < size.size(); ++i) {
    if (size[i] == 0) reject("the workgroup size is 0");
    module.workgroup_size[i] = static_cast<uint32_t>(std::min<uint64_t>(size[i], ir::max_invocations + 1));
  }
  if (module.invocations() > ir::max_invocations) {
    unsupported(fmt::format("a workgroup of more than {} invocations", ir::max_invocations));
  }
}

bool adds_floats(const Binary& binary) {
  for (const Instruction in : Instructions(binary.words)) {
    if (in.op() == spv::Op::OpFAdd || in.op() == spv::Op::OpFSub) return true;
  }
  return false;
}

ir::Module read_program(const Binary& binary, const EntryPoint& entry, const Plants& plants, uint32_t& position) {
  Translation translation(binary, entry, position);
  translation.plants = translation.user.plants = plants;
  translation.user.descriptor_counts = entry.descriptor_counts;
  const Instruction entry_point = find_entry_point(translation);
  const std::optional<ir::ShaderStage> stage = stage_of(entry_point);
  if (!stage) refuse_stage(entry_point);
  translation.module.stage = *stage;
  const Id function = entry_point[2];
  position = translation.index.position(function);
  translation.may_contract = translation.index.is_kernel && adds_floats(binary);
  std::optional<Size> size;
  for (const Instruction mode : translation.index.execution_modes) {
    if (mode[1] == function) apply_execution_mode(translation, mode, size);
  }
  if (stage == ir::ShaderStage::compute) set_workgroup_size(translation.module, workgroup_size(translation, size));
  if (translation.index.is_kernel) {
    if (translation.index.addressing != spv::AddressingModel::Physical64)
      unsupported("kernels without 64-bit addresses");
    translation.module.language = ir::Language::opencl;
    reading::build_kernel_entry(translation, function);
  } else {
    note_shader_modes(translation);
    translation.module.entry = translation.callee(translation.user, function, ir::FunctionId::none).function;
  }
  translation.translate_callees();
  if (binary.is_users) translation.module.source = reading::make_source_map(translation);
  return std::move(translation.module);
}

}  // namespace

Result<ir::Module> read(const Binary& binary, const EntryPoint& entry, const Plants& plants) {
  uint32_t position = 0;
  Result<ir::Module> module = guarded([&] { return read_program(binary, entry, plants, position); });
  if (module) return module;
  const Error& error = module.error();
  const char* verdict = error.kind == ErrorKind::unsupported ? "not supported: " : "";
  return Error{error.kind, fmt::format("{}: {}{}", location(binary, position), verdict, error.message)};
}

}  // namespace lockstep::spirv
