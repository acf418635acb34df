#include "fuzz/gen/extensions.h"

#include "compiler/ir/query.h"
#include "compiler/ir/signature.h"
#include "compiler/spirv/recent.h"

namespace lockstep {
namespace gen {
namespace {

using ir::FastMath;
using ir::Mode;

struct Extension {
  Feature feature;
  uint32_t percent;  // Of the tests that could have it.
  ir::Modes mode;
  std::string_view name, ability;
  bool is_recent = false;  // An old SPIRV-Tools cannot assemble it.
};

constexpr Extension extensions[] = {
    {Feature::fast_math_flags, 25, Mode::fast_math_flags, "SPV_KHR_float_controls2", "shaderFloatControls2", true},
    {Feature::maximal_reconvergence, 55, Mode::maximal_reconvergence, "SPV_KHR_maximal_reconvergence",
     "shaderMaximalReconvergence", true},
    {Feature::quad_control, 50, 0, "SPV_KHR_quad_control", "shaderQuadControl", true},
    {Feature::rotation, 40, 0, "SPV_KHR_subgroup_rotate", "shaderSubgroupRotate"},
    {Feature::integer_dots, 12, 0, "SPV_KHR_integer_dot_product", "shaderIntegerDotProduct"},
    {Feature::memory_model, 12, Mode::memory_model, "SPV_KHR_vulkan_memory_model", "vulkanMemoryModel"},
    {Feature::local_size_id, 8, Mode::local_size_id, "", "maintenance4"},
    {Feature::replicated_composites, 8, Mode::replicated_composites, "SPV_EXT_replicated_composites",
     "shaderReplicatedComposites", true},
    {Feature::expect_assume, 6, Mode::expect_assume, "SPV_KHR_expect_assume", "shaderExpectAssume"},
    {Feature::debug_info, 8, Mode::debug_info, "SPV_KHR_non_semantic_info", "VK_KHR_shader_non_semantic_info"},
    {Feature::scalar_layout, 6, 0, "", "scalarBlockLayout"},
    {Feature::shared_blocks, 10, 0, "SPV_KHR_workgroup_memory_explicit_layout", "workgroupMemoryExplicitLayout"},
    {Feature::before_legalization, 60, Mode::before_legalization, "", ""},
};

// The other features that a module declares an extension for.
constexpr std::pair<std::string_view, Feature> older_extensions[] = {
    {"SPV_KHR_float_controls", Feature::strict_floats},
    {"SPV_KHR_float_controls", Feature::float_controls},
    {"SPV_KHR_8bit_storage", Feature::int8},
    {"SPV_KHR_physical_storage_buffer", Feature::device_addresses},
    {"SPV_EXT_demote_to_helper_invocation", Feature::discards},
    {"SPV_EXT_shader_atomic_float_add", Feature::atomics},
};

bool can_keep_special_values(const Profile& profile) {
  return profile.can("shaderSignedZeroInfNanPreserveFloat32") &&
         (!profile.has(Feature::float16) || profile.can("shaderSignedZeroInfNanPreserveFloat16")) &&
         (!profile.has(Feature::float64) || profile.can("shaderSignedZeroInfNanPreserveFloat64"));
}

bool applies(const Profile& profile, Feature feature) {
  switch (feature) {
    case Feature::fast_math_flags:
      return can_keep_special_values(profile) &&
             (profile.has(Feature::float16) || profile.has(Feature::float32) || profile.has(Feature::float64));
    case Feature::maximal_reconvergence: return profile.has(Feature::subgroups) || profile.has(Feature::derivatives);
    case Feature::quad_control: return profile.has(Feature::maximal_reconvergence);
    case Feature::rotation: return profile.has(Feature::subgroups);
    case Feature::local_size_id: return !profile.draws();
    case Feature::scalar_layout: return profile.limits->takes_padding && !profile.limits->starts_from_glsl;
    case Feature::shared_blocks:
      return !profile.has(Feature::shared_memory) && !profile.draws() && !profile.aim.sweeps_chains &&
             !profile.limits->starts_from_glsl;
    case Feature::before_legalization: return profile.limits->takes_unlegalized;
    default: return true;
  }
}

// Taking a freedom away cannot make a result less certain.
void withhold_some_fast_math(Random& random, ir::Instr& instr) {
  uint32_t allowed = instr.fast_math();
  if (random.percent(odds::fast_math::fewer_rewrites)) allowed &= some_rewrites(random) | FastMath::specials;
  if (random.percent(odds::fast_math::fewer_specials)) allowed &= random.below(FastMath::specials) | FastMath::rewrites;
  instr.flags |= FastMath::flags_for(static_cast<uint8_t>(allowed));
  instr.imm = FastMath::promises_for(static_cast<uint8_t>(allowed));
}

void vary_fast_math(Context& c) {
  // A strict test may move any float. The others have only finite ones, and do not look at the sign of a zero.
  for (ir::FloatControls& controls : c.module.float_controls)
    controls.moves =
        c.profile.is_strict() ? 0 : c.random.pick<uint8_t>({0, FastMath::no_signed_zeros, FastMath::specials});
  for (const ir::FunctionId function : c.module.functions.ids()) {
    ir::Function& fn = c.module.functions[function];
    for (const Value id : ir::instrs(fn)) {
      if (ir::is_alu(fn.op(id)) && ir::alu_signature(fn.op(id)).has_floats()) withhold_some_fast_math(c.random, fn[id]);
    }
  }
}

}  // namespace

void draw_extensions(Random choices, const GeneratorPolicy& policy, Profile& profile) {
  if (profile.is_opencl()) return;
  Random random(mix(choices.next(), 1));
  for (const Extension& one : extensions) {
    const bool is_possible = policy.allowed.has(one.feature) && (one.ability.empty() || profile.can(one.ability)) &&
                             (!one.is_recent || spirv::recent::are_known_to_our_tools());
    if (random.percent(one.percent) && is_possible && applies(profile, one.feature))
      profile.features = profile.features.with(one.feature);
  }
}

void apply_extensions(Context& c) {
  for (const Extension& one : extensions) {
    if (c.has(one.feature)) c.module.modes |= one.mode;
  }
  if (c.has(Feature::quad_control) && c.has(Feature::fragments))
    c.module.modes |= Mode::full_quads | Mode::quad_derivatives;
  if (c.has(Feature::fast_math_flags)) vary_fast_math(c);
}

}  // namespace gen

Features features_for(const Target& target, const Target* base) {
  const auto is_taken = [&](std::string_view name) {
    return target.takes_extension(name) || (base != nullptr && base->takes_extension(name));
  };
  Features features = Features::all();
  for (const gen::Extension& one : gen::extensions) {
    if (!one.name.empty() && !is_taken(one.name)) features = features.without(one.feature);
  }
  for (const auto& [name, feature] : gen::older_extensions) {
    if (!is_taken(name)) features = features.without(feature);
  }
  return features;
}

}  // namespace lockstep
