#include "compiler/spirv/extensions.h"

#include <fmt/format.h>

#include <algorithm>
#include <spirv-tools/libspirv.hpp>

#include "compiler/spirv/words.h"
#include "support/characters.h"

namespace lockstep::spirv {
namespace {

// Tools pass over the name of an extension that they do not know, so a probe must use something that it defines.
struct Use {
  std::string_view extension, capability, mode, imports, instruction, memory_model = "GLSL450";
};

constexpr Use uses[] = {
    {"SPV_EXT_demote_to_helper_invocation", "DemoteToHelperInvocationEXT"},
    {"SPV_EXT_descriptor_indexing", "RuntimeDescriptorArrayEXT"},
    {"SPV_EXT_float8", "Float8EXT"},
    {"SPV_EXT_long_vector", "LongVectorEXT"},
    {"SPV_EXT_replicated_composites", "ReplicatedCompositesEXT"},
    {"SPV_EXT_shader_64bit_indexing", "Shader64BitIndexingEXT"},
    {"SPV_KHR_bfloat16", "BFloat16TypeKHR"},
    {"SPV_KHR_compute_shader_derivatives", "ComputeDerivativeGroupLinearKHR"},
    {"SPV_KHR_cooperative_matrix", "CooperativeMatrixKHR"},
    {"SPV_KHR_expect_assume", "ExpectAssumeKHR"},
    {"SPV_KHR_float_controls", "DenormPreserve"},
    {"SPV_KHR_float_controls2", "FloatControls2"},
    {"SPV_KHR_fma", "FMAKHR"},
    {"SPV_KHR_integer_dot_product", "DotProductKHR"},
    {.extension = "SPV_KHR_maximal_reconvergence", .mode = "OpExecutionMode %main MaximallyReconvergesKHR"},
    {.extension = "SPV_KHR_non_semantic_info",
     .imports = R"(%notes = OpExtInstImport "NonSemantic.Notes")",
     .instruction = "%note = OpExtInst %void %notes 1"},
    {"SPV_KHR_poison_freeze", "PoisonFreezeKHR"},
    {"SPV_KHR_quad_control", "QuadControlKHR"},
    {.extension = "SPV_KHR_relaxed_extended_instruction",
     .imports = R"(OpExtension "SPV_KHR_non_semantic_info" %notes = OpExtInstImport "NonSemantic.Notes")",
     .instruction = "%note = OpExtInstWithForwardRefsKHR %void %notes 1"},
    {"SPV_KHR_subgroup_rotate", "GroupNonUniformRotateKHR"},
    {.extension = "SPV_KHR_subgroup_uniform_control_flow",
     .mode = "OpExecutionMode %main SubgroupUniformControlFlowKHR"},
    {"SPV_KHR_untyped_pointers", "UntypedPointersKHR"},
    {.extension = "SPV_KHR_vulkan_memory_model", .capability = "VulkanMemoryModel", .memory_model = "Vulkan"},
};

constexpr std::string_view probe_text = R"(
  OpCapability Shader
  {capability} {extension} {imports}
  OpMemoryModel Logical {memory_model}
  OpEntryPoint GLCompute %main "main"
  OpExecutionMode %main LocalSize 1 1 1
  {mode}
  OpSourceExtension "{mark}"
  %void = OpTypeVoid
  %signature = OpTypeFunction %void
  %uint = OpTypeInt 32 0
  %zero = OpConstant %uint 0
  %box = OpTypeStruct %uint
  %uint_pointer = OpTypePointer Function %uint
  %box_pointer = OpTypePointer Function %box
  %main = OpFunction %void None %signature
  %entry = OpLabel
  %plain = OpVariable %uint_pointer Function
  %boxed = OpVariable %box_pointer Function
  OpStore %plain %zero
  %loaded = OpLoad %uint %plain
  %member = OpAccessChain %uint_pointer %boxed %zero
  OpStore %member %loaded
  {instruction}
  OpReturn
  OpFunctionEnd)";

// The oldest that a module with the extension can be. Tools that take any version take 1.3.
spv_target_env version_for(std::string_view extension) {
  if (extension == "SPV_KHR_workgroup_memory_explicit_layout") return SPV_ENV_UNIVERSAL_1_4;
  return extension.empty() ? SPV_ENV_UNIVERSAL_1_0 : SPV_ENV_UNIVERSAL_1_3;
}

}  // namespace

std::optional<Binary> probe_module(std::string_view extension) {
  if (!std::ranges::all_of(extension, is_word_character)) return std::nullopt;
  const Use* found = std::ranges::find(uses, extension, &Use::extension);
  const Use use = found == std::end(uses) ? Use{} : *found;
  const std::string text =
      fmt::format(probe_text, fmt::arg("mark", trial_mark),
                  fmt::arg("capability", use.capability.empty() ? "" : fmt::format("OpCapability {}", use.capability)),
                  fmt::arg("extension", extension.empty() ? "" : fmt::format("OpExtension \"{}\"", extension)),
                  fmt::arg("imports", use.imports), fmt::arg("mode", use.mode),
                  fmt::arg("instruction", use.instruction), fmt::arg("memory_model", use.memory_model));
  Binary binary{.path = "a trial module"};
  if (!spvtools::SpirvTools(version_for(extension)).Assemble(text, &binary.words)) return std::nullopt;
  return binary;
}

std::vector<std::string> declared_extensions(std::span<const uint32_t> words) {
  std::vector<std::string> names;
  for (const Instruction in : Instructions(words)) {
    if (in.op() == spv::Op::OpExtension) names.emplace_back(in.string(1));
    if (in.op() == spv::Op::OpMemoryModel) break;
  }
  return names;
}

const Library& linked_spirv_tools() {
  static const Library linked = [] {
    Library library{fmt::format("SPIRV-Tools {}", spvSoftwareVersionString())};
    for (const Use& use : uses) {
      if (!probe_module(use.extension)) library.lacking.push_back(use.extension);
    }
    return library;
  }();
  return linked;
}

void blame_newer_extension(const Source& source, const Library& library) {
  const std::string_view text = source.text;
  for (const std::string_view extension : library.lacking) {
    const size_t at = text.find(extension), after = at + extension.size();
    if (at == std::string_view::npos || (after < text.size() && is_word_character(text[after]))) continue;
    const auto line = source.first_line + std::count(text.begin(), text.begin() + at, '\n');
    unsupported(fmt::format("{}:{}: {} is newer than our {}", source.path, line, extension, library.name));
  }
}

}  // namespace lockstep::spirv
