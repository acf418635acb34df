// Legalizes a copy of the module, writes the functions that its entry point reaches, and adds the execution modes.
#include "compiler/spirv/writer.h"

#include "compiler/ir/graphics.h"
#include "compiler/ir/walk.h"
#include "compiler/spirv/tools.h"
#include "compiler/spirv/write/kernel_writer.h"
#include "compiler/spirv/write/legalize.h"

namespace lockstep::spirv {
namespace writing {
namespace {

// The widths of the floats that an instruction with `Flag::preserve` takes or gives, as a set of bits.
unsigned preserved_widths(const ir::Module& module) {
  unsigned widths = 0;
  const auto note = [&](ir::Type type) {
    if (module.types.has_shape(type, ir::Shape::matrix)) type = module.types.info(type).element;
    if (type.is_float()) widths |= type.bits;
  };
  for (ir::FunctionId function : module.functions.ids()) {
    const ir::Function& fn = module.functions[function];
    for (ir::Value id : ir::instrs(fn)) {
      if (!fn[id].has(ir::Flag::preserve)) continue;
      note(fn.type(id));
      for (ir::Src src : fn.srcs(id)) note(fn.type(src.value));
    }
  }
  return widths;
}

void write_float_controls(Declarations& declarations, Id entry) {
  using spv::Capability;
  using Mode = spv::ExecutionMode;
  const bool has_fast_math = declarations.module.has(ir::Mode::fast_math_flags);
  const unsigned preserved =
      declarations.assembly.is_kernel() || has_fast_math ? 0 : preserved_widths(declarations.module);
  for (uint32_t bits : {16, 32, 64}) {
    const auto ask = [&](bool wanted, Capability capability, Mode mode) {
      if (!wanted) return;
      declarations.assembly.require(capability);
      declarations.assembly.execution_mode(entry, mode, {bits});
    };
    if (has_fast_math && declarations.has_float(bits)) {
      declarations.assembly.require(recent::FloatControls2);
      declarations.assembly.execution_mode_by_ids(
          entry, recent::FPFastMathDefault,
          {declarations.type(ir::float_type(bits)),
           declarations.unsigned_word(recent::mask_of(declarations.default_fast_math(bits)))});
    }
    const ir::Rounding rounding = declarations.module.controls(bits).rounding;
    const ir::Denormals denormals = declarations.module.controls(bits).denormals;
    if (rounding > ir::Rounding::toward_zero) unsupported("rounding up or down in Vulkan SPIR-V");
    ask(preserved & bits, Capability::SignedZeroInfNanPreserve, Mode::SignedZeroInfNanPreserve);
    ask(rounding == ir::Rounding::nearest_even, Capability::RoundingModeRTE, Mode::RoundingModeRTE);
    ask(rounding == ir::Rounding::toward_zero, Capability::RoundingModeRTZ, Mode::RoundingModeRTZ);
    ask(denormals == ir::Denormals::preserve, Capability::DenormPreserve, Mode::DenormPreserve);
    ask(denormals == ir::Denormals::flush, Capability::DenormFlushToZero, Mode::DenormFlushToZero);
  }
}

void write_workgroup_size(Declarations& declarations, Id entry) {
  const auto [x, y, z] = declarations.module.workgroup_size;
  Assembly& assembly = declarations.assembly;
  // The constant overrides the mode. The specialization's default, x ^ 1, must not be 0.
  const bool specializes = x > 1 && declarations.style.uses(Spelling::specialized_workgroup_size);
  if (declarations.module.has(ir::Mode::local_size_id)) {
    assembly.require_of_device("", "VK_KHR_maintenance4");
    const Id width = specializes ? declarations.specialized(declarations.unsigned_type(ir::u32), false, x)
                                 : declarations.unsigned_word(x);
    return assembly.execution_mode_by_ids(entry, spv::ExecutionMode::LocalSizeId,
                                          {width, declarations.unsigned_word(y), declarations.unsigned_word(z)});
  }
  assembly.execution_mode(entry, spv::ExecutionMode::LocalSize, {specializes ? 1 : x, y, z});
  if (!specializes && !declarations.style.uses(Spelling::workgroup_size_constant)) return;
  const Id size =
      assembly.distinct_value(specializes ? spv::Op::OpSpecConstantComposite : spv::Op::OpConstantComposite,
                              {declarations.unsigned_type(ir::int_type(32, 3)),
                               specializes ? declarations.specialized(declarations.unsigned_type(ir::u32), false, x)
                                           : declarations.unsigned_word(x),
                               declarations.unsigned_word(y), declarations.unsigned_word(z)});
  assembly.decorate(size, spv::Decoration::BuiltIn, {word(spv::BuiltIn::WorkgroupSize)});
}

void write_convergence_modes(Declarations& declarations, Id entry) {
  Assembly& assembly = declarations.assembly;
  for (const ModeRow& row : convergence_modes) {
    if (!declarations.module.has(row.mode)) continue;
    assembly.execution_mode(entry, row.code, {});
    if (row.mode != ir::Mode::maximal_reconvergence) assembly.require(recent::QuadControlKHR);
    assembly.require_extension("SPV_KHR_maximal_reconvergence");
    assembly.require_of_device("", "VK_KHR_shader_maximal_reconvergence");
  }
}

// An output counts even if nothing writes it.
void write_interface(Declarations& declarations, Id entry) {
  const ir::Module& module = declarations.module;
  Assembly& assembly = declarations.assembly;
  for (const ir::Variable variable : module.variables.ids()) {
    const ir::VariableData& data = module.variables[variable];
    if (data.space == ir::Space::storage && declarations.is_declared(variable)) {
      const bool is_fragment = module.stage == ir::ShaderStage::fragment;
      assembly.require_of_device(is_fragment ? "fragmentStoresAndAtomics" : "vertexPipelineStoresAndAtomics", "");
    }
    if (data.space != ir::Space::output || data.type.is_none()) continue;
    declarations.variable(variable);
    if (data.slot == ir::Slots::depth) assembly.execution_mode(entry, spv::ExecutionMode::DepthReplacing, {});
  }
  if (module.stage == ir::ShaderStage::fragment)
    assembly.execution_mode(entry, spv::ExecutionMode::OriginUpperLeft, {});
  if (module.early_fragment_tests) assembly.execution_mode(entry, spv::ExecutionMode::EarlyFragmentTests, {});
}

// Its modes would change the results of the real one.
void write_second_entry_point(Declarations& declarations) {
  using Mode = spv::ExecutionMode;
  Assembly& assembly = declarations.assembly;
  const bool is_fragment = declarations.module.stage == ir::ShaderStage::compute;
  const Id entry =
      assembly.add_idle_entry_point(is_fragment ? spv::ExecutionModel::Fragment : spv::ExecutionModel::GLCompute);
  assembly.execution_mode(entry, is_fragment ? Mode::OriginUpperLeft : Mode::LocalSize,
                          is_fragment ? Words() : Words{2, 1, 1});
  assembly.require(spv::Capability::RoundingModeRTZ);
  assembly.require(spv::Capability::DenormFlushToZero);
  for (const Mode mode : {Mode::RoundingModeRTZ, Mode::DenormFlushToZero}) assembly.execution_mode(entry, mode, {32});
}

Written write_kernel(ir::Module module, Style style) {
  module.modes = 0;  // They are all Vulkan's.
  legalize_kernel(module);
  Declarations declarations(module, style.only({Spelling::logical_not,          Spelling::reversed_phis,
                                                Spelling::swapped_comparison,   Spelling::unordered_comparison,
                                                Spelling::null_constants,       Spelling::shuffles,
                                                Spelling::atomic_increment,     Spelling::vector_accesses,
                                                Spelling::copy_memory,          Spelling::work_item_functions,
                                                Spelling::unaligned_accesses,   Spelling::shuffle_functions,
                                                Spelling::forwarding_entry,     Spelling::local_arguments,
                                                Spelling::library_functions,    Spelling::untyped_copies,
                                                Spelling::split_blocks,         Spelling::split_after,
                                                Spelling::single_input_phis,    Spelling::dead_blocks,
                                                Spelling::unreachable_blocks,   Spelling::switches_without_cases,
                                                Spelling::equal_targets,        Spelling::reordered_blocks,
                                                Spelling::breadth_first,        Spelling::negated_conditions,
                                                Spelling::branch_weights,       Spelling::callees_first,
                                                Spelling::repeated_constants,   Spelling::dynamic_components,
                                                Spelling::merged_offsets,       Spelling::plain_chains,
                                                Spelling::narrow_indices,       Spelling::whole_aggregates,
                                                Spelling::half_loads,           Spelling::generic_pointers,
                                                Spelling::restricted_arguments, Spelling::common_functions,
                                                Spelling::less_or_greater,      Spelling::group_instructions,
                                                Spelling::intel_shuffles,       Spelling::packed_structures,
                                                Spelling::held_pointers,        Spelling::linked_structures,
                                                Spelling::generic_operands,     Spelling::checked_casts,
                                                Spelling::work_group_functions, Spelling::work_group_steps,
                                                Spelling::async_copies,         Spelling::wide_cross_products,
                                                Spelling::image_samplers,       Spelling::sampler_modes,
                                                Spelling::image_variables,      Spelling::weak_exchanges,
                                                Spelling::vector_offsets,       Spelling::computed_copy_sizes,
                                                Spelling::async_stores}));
  const Id entry = declarations.function(module.entry);
  for (size_t i = 0; i < declarations.called.size(); ++i) KernelWriter(declarations, declarations.called[i]).write();
  write_workgroup_size(declarations, entry);
  write_float_controls(declarations, entry);
  Assembly& assembly = declarations.assembly;
  assembly.execution_mode(entry, spv::ExecutionMode::ContractionOff, {});
  if (module.subgroup_size != 0) {
    assembly.require(spv::Capability::SubgroupDispatch);
    assembly.execution_mode(entry, spv::ExecutionMode::SubgroupSize, {module.subgroup_size});
  }
  Written written = assembly.finish(entry);
  written.entry.kernel = {.dimensions = 3, .local_size = module.workgroup_size};
  const std::vector<ir::Variable> arguments = kernel_arguments(declarations);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ir::VariableData& data = module.variables[arguments[i]];
    if (data.space != ir::Space::shared) continue;
    written.entry.kernel.local_bytes.resize(i + 1);
    written.entry.kernel.local_bytes[i] = module.types.size(data.type);
  }
  return written;
}

Written write_legal_shader(const ir::Module& module, Style style) {
  Declarations declarations(module, style);
  const Id entry = declarations.function(module.entry);
  for (size_t i = 0; i < declarations.called.size(); ++i) FunctionWriter(declarations, declarations.called[i]).write();
  if (declarations.has_buffer_blocks() && !declarations.assembly.admits_buffer_blocks()) {
    return write_legal_shader(module, style.without(Spelling::buffer_blocks));
  }
  if (module.stage == ir::ShaderStage::compute) {
    write_workgroup_size(declarations, entry);
  } else {
    write_interface(declarations, entry);
  }
  write_float_controls(declarations, entry);
  write_convergence_modes(declarations, entry);
  if (style.uses(Spelling::second_entry_point)) write_second_entry_point(declarations);
  if (style.uses(Spelling::decoration_groups)) declarations.assembly.group_decorations();
  return declarations.assembly.finish(entry, module.stage);
}

Written write_shader(ir::Module module, Style style) {
  legalize_memory(module);
  for (ir::FunctionId function : module.functions.ids()) {
    legalize_operations(module, module.functions[function]);
    legalize_discards(module, module.functions[function]);
    legalize_loops(module, function);
  }
  Written written = write_legal_shader(module, style);
  renumber(written.words);
  for (const ir::VariableData& data : module.variables.items()) {
    if (data.is_unsized && data.descriptors != 0)
      written.entry.descriptor_counts.push_back({data.resource.set, data.resource.binding, data.descriptors});
  }
  return written;
}

}  // namespace
}  // namespace writing

Result<Written> write(const ir::Module& module, Style style) {
  const auto write_module = module.language == ir::Language::opencl ? writing::write_kernel : writing::write_shader;
  return guarded([&] { return write_module(module, style); });
}

}  // namespace lockstep::spirv
