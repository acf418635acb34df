#include "compiler/spirv/environment.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace lockstep::spirv {
namespace {

struct Environment {
  std::string_view name;
  unsigned minor;
};

constexpr Environment environments[] = {
    {"spv1.0", 0},    {"spv1.1", 1},    {"spv1.2", 2},    {"spv1.3", 3},    {"spv1.4", 4},
    {"spv1.5", 5},    {"spv1.6", 6},    {"vulkan1.0", 0}, {"vulkan1.1", 3}, {"vulkan1.1spv1.4", 4},
    {"vulkan1.2", 5}, {"vulkan1.3", 6}, {"vulkan1.4", 6},
};

// Published after glslang 12 and SPIRV-Tools 2023.1. Those report them just as they report a misspelling.
constexpr std::string_view newer_extensions[] = {
    "GL_EXT_bfloat16",
    "GL_EXT_control_flow_attributes2",
    "GL_EXT_expect_assume",
    "GL_EXT_float_e4m3",
    "GL_EXT_float_e5m2",
    "GL_EXT_integer_dot_product",
    "GL_EXT_long_vector",
    "GL_EXT_maximal_reconvergence",
    "GL_EXT_shader_64bit_indexing",
    "GL_EXT_shader_quad_control",
    "GL_EXT_spec_constant_composites",
    "GL_KHR_cooperative_matrix",
    "GL_KHR_shader_subgroup_rotate",
    "SPV_EXT_float8",
    "SPV_EXT_long_vector",
    "SPV_EXT_replicated_composites",
    "SPV_EXT_shader_64bit_indexing",
    "SPV_KHR_bfloat16",
    "SPV_KHR_compute_shader_derivatives",
    "SPV_KHR_cooperative_matrix",
    "SPV_KHR_float_controls2",
    "SPV_KHR_fma",
    "SPV_KHR_maximal_reconvergence",
    "SPV_KHR_poison_freeze",
    "SPV_KHR_quad_control",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_untyped_pointers",
};

}  // namespace

unsigned minor_version(const Source& source, std::string_view environment) {
  for (const Environment& known : environments) {
    if (known.name == environment) return known.minor;
  }
  reject(fmt::format("{}:{}: unknown target environment '{}'; use spv1.0 to spv1.6 or vulkan1.0 to vulkan1.4",
                     source.path, source.first_line, environment));
}

void blame_newer_extension(const Source& source, std::string_view tool) {
  const std::string_view text = source.text;
  for (std::string_view extension : newer_extensions) {
    const size_t at = text.find(extension), after = at + extension.size();
    if (at == std::string_view::npos) continue;
    if (after < text.size() && (std::isalnum(static_cast<unsigned char>(text[after])) || text[after] == '_')) continue;
    const auto line = source.first_line + std::count(text.begin(), text.begin() + at, '\n');
    unsupported(fmt::format("{}:{}: {} is newer than our {}", source.path, line, extension, tool));
  }
}

std::string environment_of(std::span<const uint32_t> words) {
  return fmt::format("spv1.{}", words.size() > 1 ? (words[1] >> 8) & 0xFF : 0);
}

}  // namespace lockstep::spirv
