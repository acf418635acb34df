#include "fuzz/gen/profile.h"

#include <algorithm>

#include "compiler/ir/floats.h"
#include "compiler/ir/signature.h"
#include "compiler/spirv/kernel_built_ins.h"
#include "fuzz/gen/extensions.h"

namespace lockstep::gen {
namespace {

using ir::Op;
using ir::TypeClass;

uint32_t percent_of(Feature feature, Rules rules) {
  switch (feature) {
    case Feature::opencl:
      if (rules == Rules::opencl) return 100;
      return rules == Rules::ieee ? 15 : 0;
    // Under Vulkan's rules these need float controls that many devices lack.
    case Feature::strict_floats: return rules == Rules::vulkan ? 15 : 60;
    case Feature::ifs:
    case Feature::loops:
    case Feature::idioms:
    case Feature::gotos: return 88;
    case Feature::kernel_spirv: return 75;
    case Feature::float32:
    case Feature::variables:
    case Feature::vectors:
    case Feature::arrays:
    case Feature::relaxed_floats: return 60;
    case Feature::shared_memory:
    case Feature::functions:
    case Feature::early_returns:
    case Feature::structs:
    case Feature::switches:
    case Feature::approximate_floats:
    case Feature::aliasing: return 40;
    case Feature::int8:
    case Feature::int16: return 20;
    case Feature::float16:
    case Feature::float_controls:
    case Feature::descriptor_arrays:
    case Feature::device_addresses:
    case Feature::variable_pointers:
    case Feature::array_length:
    case Feature::dead_edges:
    case Feature::odd_layouts:
    case Feature::pressure: return 15;
    default: return 30;
  }
}

struct ThemeRow {
  Theme theme;
  uint32_t percent;
  Features features;  // Those that every test of the theme has.
};

constexpr ThemeRow themes[] = {
    {Theme::mixed, 25, {}},
    {Theme::integers, 8, set_of(Feature::idioms)},
    {Theme::floats, 12, set_of(Feature::idioms, Feature::approximate_floats)},
    {Theme::folding, 8, set_of(Feature::idioms, Feature::approximate_floats)},
    {Theme::propagation, 3, set_of(Feature::ifs, Feature::loops)},
    {Theme::composites, 7, set_of(Feature::vectors, Feature::arrays, Feature::structs)},
    {Theme::memory, 9, set_of(Feature::aliasing, Feature::arrays)},
    {Theme::branches, 5, set_of(Feature::ifs, Feature::early_returns)},
    {Theme::loops, 13, set_of(Feature::loops, Feature::ifs)},
    {Theme::calls, 3, set_of(Feature::functions, Feature::early_returns)},
    {Theme::barriers, 2, set_of(Feature::shared_memory)},
    {Theme::subgroups, 3, set_of(Feature::subgroups)},
    {Theme::pressure, 2, set_of(Feature::pressure)},
};

// Every list of chains has some with floats and some with 64-bit integers.
constexpr ThemeRow theme_of_sweeps{Theme::integers, 0, set_of(Feature::idioms, Feature::float32, Feature::int64)};

const ThemeRow& draw_theme(Random& random) {
  const ThemeRow* row = themes;
  uint32_t roll = random.below(100);
  while (roll >= row->percent) {
    roll -= row->percent;
    ++row;
  }
  return *row;
}

// The theme's features, plus the number widths other than 32 bits that a test about arithmetic or loops
// concentrates on.
Features with_favourite_width(Random& random, const ThemeRow& row) {
  if (row.theme == Theme::folding || &row == &theme_of_sweeps) {
    // Each pair of widths has conversions of its own to fold.
    Features features = row.features;
    for (Feature width :
         {Feature::int8, Feature::int16, Feature::int64, Feature::float16, Feature::float32, Feature::float64}) {
      if (random.percent(45)) features = features.with(width);
    }
    return features;
  }
  if (row.theme == Theme::floats) {
    return row.features.with(random.pick({Feature::float32, Feature::float32, Feature::float16, Feature::float64}));
  }
  if ((row.theme != Theme::integers && row.theme != Theme::loops) || random.percent(45)) return row.features;
  return row.features.with(random.pick({Feature::int8, Feature::int16, Feature::int64, Feature::int64}));
}

struct Need {
  Feature feature;
  std::string_view ability;
  Feature together_with = feature;
};

// A float needs the integer of its width too, because the checksum reads its bits.
constexpr Need needs[] = {
    {Feature::int8, "shaderInt8"},
    {Feature::int8, "storageBuffer8BitAccess"},
    {Feature::int16, "shaderInt16"},
    {Feature::int16, "storageBuffer16BitAccess"},
    {Feature::int64, "shaderInt64"},
    {Feature::float16, "shaderFloat16"},
    {Feature::float16, "shaderInt16"},
    {Feature::float16, "storageBuffer16BitAccess"},
    {Feature::float64, "shaderFloat64"},
    {Feature::float64, "shaderInt64"},
    {Feature::uniform_buffers, "uniformAndStorageBuffer8BitAccess", Feature::int8},
    {Feature::uniform_buffers, "uniformAndStorageBuffer16BitAccess", Feature::int16},
    {Feature::uniform_buffers, "uniformAndStorageBuffer16BitAccess", Feature::float16},
    {Feature::push_constants, "storagePushConstant8", Feature::int8},
    {Feature::push_constants, "storagePushConstant16", Feature::int16},
    {Feature::push_constants, "storagePushConstant16", Feature::float16},
    {Feature::descriptor_arrays, "shaderStorageBufferArrayDynamicIndexing"},
    {Feature::variable_pointers, "variablePointers"},
    {Feature::device_addresses, "bufferDeviceAddress"},
    {Feature::subgroups, "subgroupBasic"},
    {Feature::subgroups, "subgroupVote"},
    {Feature::subgroups, "subgroupBallot"},
};

constexpr std::pair<Feature, unsigned> float_widths[] = {
    {Feature::float16, 16}, {Feature::float32, 32}, {Feature::float64, 64}};

bool can_control(const Profile& profile, std::string_view control, unsigned bits) {
  return profile.can(std::string(control) + "Float" + std::to_string(bits));
}

bool can_be_strict(const Profile& profile, unsigned bits) {
  return can_control(profile, "shaderSignedZeroInfNanPreserve", bits) &&
         (profile.rules == Rules::ieee ||
          (can_control(profile, "shaderRoundingModeRTE", bits) && can_control(profile, "shaderDenormPreserve", bits)));
}

bool controls_are_independent(const Profile& profile) {
  return profile.can("denormBehaviorIndependence") && profile.can("roundingModeIndependence");
}

void keep_to_limits(Profile& profile) {
  const auto keep_if = [&](Feature feature, bool allowed) {
    if (!allowed) profile.features = profile.features.without(feature);
  };
  for (const Need& need : needs) keep_if(need.feature, !profile.has(need.together_with) || profile.can(need.ability));
  keep_if(Feature::opencl, !profile.limits->needs_spirv || profile.rules == Rules::opencl);
  keep_if(Feature::subgroups, profile.limits->min_subgroup_size <= 32 && profile.limits->max_subgroup_size >= 8);
  // GLSL cannot say them.
  keep_if(Feature::odd_layouts, profile.limits->takes_padding && !profile.limits->starts_from_glsl);
  keep_if(Feature::float_controls, controls_are_independent(profile));
  for (const auto& [feature, bits] : float_widths) {
    const bool needs_controls = profile.has(feature) || !controls_are_independent(profile);
    keep_if(Feature::strict_floats, !needs_controls || can_be_strict(profile, bits));
  }
}

// A helper's writes vanish and a vertex may be shaded twice, so neither can read back what it wrote to a buffer. Nor
// have they a workgroup.
void keep_to_draws(Features& features) {
  for (const Feature lacking : {Feature::descriptor_arrays, Feature::variable_pointers, Feature::device_addresses,
                                Feature::aliasing, Feature::shared_memory, Feature::atomics, Feature::subgroups}) {
    features = features.without(lacking);
  }
}

// Draws from a copy of the random source, so that a seed's compute tests are the same whether or not the target takes
// graphics.
void draw_graphics(Random choices, const GeneratorPolicy& policy, Features wanted, Features& features) {
  Random random(mix(choices.next(), 0));
  const Features allowed = policy.allowed;
  if (policy.rules == Rules::opencl || !allowed.has(Feature::float32) || !allowed.has(Feature::relaxed_floats)) return;
  const auto draw = [&](Feature feature, uint32_t percent) {
    const bool drawn = (random.percent(percent) || wanted.has(feature)) && allowed.has(feature);
    if (drawn) features = features.with(feature).with(Feature::float32);
    return drawn;
  };
  const bool needs_fragments = policy.only_fragments || wanted.has(Feature::derivatives);
  if (!draw(Feature::fragments, needs_fragments ? 100 : odds::launch::fragment_shader)) {
    if (!features.has(Feature::opencl)) {
      draw(Feature::images, odds::images::in_compute);
    } else if (!policy.limits.needs_spirv && draw(Feature::images, odds::images::in_kernel)) {
      // No outside OpenCL target takes images.
      draw(Feature::layered_images, odds::images::layered);
    }
    return;
  }
  features = features.without(Feature::opencl);
  draw(Feature::images, odds::fragments::images);
  draw(Feature::derivatives, odds::fragments::derivatives);
  draw(Feature::discards, odds::fragments::discards);
  keep_to_draws(features);
}

// Likewise from a copy, so that a test without these features is the same whether or not they are allowed.
void draw_vertices_and_bounds(Random choices, const GeneratorPolicy& policy, Profile& profile) {
  Random random(mix(choices.next(), 2));
  Features& features = profile.features;
  if (features.has(Feature::opencl) || policy.rules == Rules::opencl) return;
  const auto draw = [&](Feature feature, uint32_t percent, bool is_possible) {
    const bool drawn = random.percent(percent) && is_possible && policy.allowed.has(feature);
    if (drawn) features = features.with(feature);
    return drawn;
  };
  const bool has_floats = policy.allowed.has(Feature::float32) && policy.allowed.has(Feature::relaxed_floats);
  if (draw(Feature::vertices, odds::vertices::shader,
           has_floats && !profile.draws() && profile.can("vertexPipelineStoresAndAtomics"))) {
    features = features.with(Feature::float32);
    draw(Feature::images, odds::vertices::images, true);
    keep_to_draws(features);
  }
  const bool has_images = features.has(Feature::images);
  draw(Feature::layered_images, odds::images::layered, has_images);
  draw(Feature::input_attachments, odds::images::input_attachments, features.has(Feature::fragments));
  draw(Feature::unsized_descriptors, odds::bounds::unsized,
       (has_images || features.has(Feature::descriptor_arrays)) && profile.can("runtimeDescriptorArray"));
  if (!draw(Feature::robustness, has_images ? odds::bounds::robust_with_images : odds::bounds::robust,
            profile.can("robustBufferAccess")))
    return;
  profile.robustness.enable(random.percent(65) && profile.can("robustBufferAccess2") ? "robustBufferAccess2"
                                                                                     : "robustBufferAccess");
  const char* for_images =
      random.percent(65) && profile.can("robustImageAccess2") ? "robustImageAccess2" : "robustImageAccess";
  if (has_images && profile.can(for_images)) profile.robustness.enable(for_images);
}

void draw_features(Random& random, const GeneratorPolicy& policy, Features wanted, Profile& profile) {
  Features& features = profile.features;
  for (size_t i = 0; i < static_cast<size_t>(Feature::fragments); ++i) {
    const auto feature = static_cast<Feature>(i);
    // Vulkan's SPIR-V lacks many integer operations of other widths than 32.
    const bool doubled = feature == Feature::opencl && profile.theme == Theme::integers;
    const uint32_t percent = percent_of(feature, policy.rules) * (doubled ? 2 : 1);
    const bool drawn = random.percent(percent) || wanted.has(feature);
    if (drawn && policy.allowed.has(feature)) features = features.with(feature);
  }
  if (policy.limits.takes_graphics) {
    draw_graphics(random, policy, wanted, features);
    draw_vertices_and_bounds(random, policy, profile);
  } else if (policy.limits.takes_images) {
    GeneratorPolicy without_draws = policy;
    without_draws.allowed = policy.allowed.without(Feature::fragments).without(Feature::vertices);
    draw_graphics(random, without_draws, wanted, features);
    draw_vertices_and_bounds(random, without_draws, profile);
  }
  keep_to_limits(profile);
  if (!features.has(Feature::strict_floats) && policy.allowed.has(Feature::relaxed_floats)) {
    features = features.with(Feature::relaxed_floats);
  }
  if (!features.has(Feature::opencl)) {
    features = features.without(Feature::gotos).without(Feature::kernel_spirv);
    return;
  }
  // Only our own rules say where lanes meet again in a goto graph.
  if (policy.rules != Rules::ieee && features.has(Feature::subgroups)) features = features.without(Feature::gotos);
  if (policy.limits.needs_spirv) features = features.with(Feature::kernel_spirv);
  for (Feature vulkan_only : {Feature::matrices, Feature::float_controls, Feature::push_constants,
                              Feature::descriptor_arrays, Feature::device_addresses, Feature::array_length}) {
    features = features.without(vulkan_only);
  }
  if (policy.allowed.has(Feature::variable_pointers)) features = features.with(Feature::variable_pointers);
}

void draw_types(Random& random, Features wanted, Profile& profile) {
  const auto add = [&](std::vector<ir::Type>& types, Feature feature, ir::Type type) {
    if (profile.has(feature)) types.insert(types.end(), wanted.has(feature) ? 10 : random.between(1, 3), type);
  };
  profile.integers.assign(random.between(2, 5), ir::u32);
  add(profile.integers, Feature::int8, ir::u8);
  add(profile.integers, Feature::int16, ir::u16);
  add(profile.integers, Feature::int64, ir::u64);
  if (!profile.is_strict() && !profile.has(Feature::relaxed_floats)) return;
  add(profile.floats, Feature::float16, ir::f16);
  add(profile.floats, Feature::float32, ir::f32);
  add(profile.floats, Feature::float64, ir::f64);
}

// These stay on the menus even if the policy avoids them, so that no menu is empty.
bool is_basic(Op op) { return op == Op::iadd || op == Op::fadd || op == Op::ine; }

bool is_common(Op op) {
  return (op >= Op::select && op <= Op::imul) || (op >= Op::iand && op <= Op::ixor) ||
         (op >= Op::fneg && op <= Op::fmul) || op == Op::ine || op == Op::ult || op == Op::ilt || op == Op::flt;
}

void draw_menus(Random& random, Profile& profile) {
  for (auto op = Op::select; ir::is_alu(op); op = static_cast<Op>(static_cast<unsigned>(op) + 1)) {
    const ir::AluSignature signature = ir::alu_signature(op);
    if (!is_exact_operation(op) || (profile.floats.empty() && signature.has_floats())) continue;
    if (!profile.has_integer(64) && signature.has(TypeClass::int64)) continue;
    if (profile.avoids(op) && !is_basic(op)) continue;
    const uint32_t weight = is_common(op) ? random.between(1, 4) : random.pick<uint32_t>({0, 0, 1, 1, 3});
    const auto offer = [&](std::vector<Op>& menu) { menu.insert(menu.end(), weight, op); };
    const TypeClass result = signature.result();
    if (ir::admits_kind(result, ir::Kind::integer)) offer(profile.integer_menu);
    if (ir::admits_kind(result, ir::Kind::floating)) offer(profile.float_menu);
    if (result == TypeClass::boolean || result == TypeClass::logical) offer(profile.boolean_menu);
  }
}

void draw_shape(Random& random, Profile& profile) {
  using Size = std::array<uint32_t, 3>;
  if (profile.has(Feature::vertices)) {
    profile.workgroup_size = random.pick<Size>({{32, 1, 1}, {16, 2, 1}, {11, 3, 1}, {9, 4, 1}, {23, 3, 1}});
    return;
  }
  if (profile.has(Feature::fragments)) {
    // With an odd width or height, the quads at the edge have helper invocations.
    profile.workgroup_size =
        random.pick<Size>({{8, 4, 1}, {8, 4, 1}, {4, 8, 1}, {7, 5, 1}, {5, 6, 1}, {10, 3, 1}, {9, 8, 1}});
    return;
  }
  // A barrier matters only between hardware threads, and one thread runs up to 32 invocations.
  if (profile.has(Feature::shared_memory) || random.percent(odds::launch::large_workgroup)) {
    profile.workgroup_size = random.pick<Size>(
        {{64, 1, 1}, {64, 1, 1}, {48, 1, 1}, {40, 1, 1}, {33, 1, 1}, {8, 8, 1}, {4, 4, 3}, {7, 5, 1}, {3, 2, 6}});
  } else {
    profile.workgroup_size = random.pick<Size>({{32, 1, 1}, {32, 1, 1}, {32, 1, 1}, {8, 4, 1}, {4, 2, 4}, {35, 1, 1}});
  }
  if (random.percent(odds::launch::several_workgroups)) {
    if (!profile.has(Feature::shared_memory)) {
      profile.workgroup_size = random.pick<Size>({{16, 1, 1}, {17, 1, 1}, {4, 4, 1}, {3, 3, 2}});
    }
    profile.groups = random.pick<Size>({{2, 1, 1}, {2, 1, 1}, {3, 1, 1}, {1, 2, 1}, {1, 1, 2}, {2, 2, 1}});
  }
  if (!profile.has(Feature::subgroups)) return;
  profile.subgroup_size = std::clamp(random.pick<uint32_t>({8, 8, 16, 16, 32}), profile.limits->min_subgroup_size,
                                     profile.limits->max_subgroup_size);
  // Otherwise a device need not fill its subgroups in the order of the invocations.
  if (profile.rules == Rules::vulkan && profile.workgroup_size[0] % profile.subgroup_size != 0) {
    profile.workgroup_size = random.pick<Size>({{64, 1, 1}, {32, 2, 1}});
  }
}

void draw_float_controls(Random& random, Profile& profile) {
  using ir::Denormals;
  using ir::Rounding;
  if (profile.floats.empty()) return;
  for (const auto& [feature, bits] : float_widths) {
    if (!profile.has(feature) && controls_are_independent(profile)) continue;
    ir::FloatControls& controls = profile.float_controls[bits / 32];
    if (profile.rules != Rules::ieee) {
      if (!profile.is_strict()) continue;
      controls = {Rounding::nearest_even, Denormals::preserve};
    }
    if (!profile.has(Feature::float_controls)) continue;
    if (random.percent(33) && can_control(profile, "shaderRoundingModeRTE", bits))
      controls.rounding = Rounding::nearest_even;
    if (random.percent(33) && can_control(profile, "shaderRoundingModeRTZ", bits))
      controls.rounding = Rounding::toward_zero;
    if (profile.rules != Rules::ieee) continue;
    if (random.percent(33) && can_control(profile, "shaderDenormPreserve", bits))
      controls.denormals = Denormals::preserve;
    if (random.percent(33) && can_control(profile, "shaderDenormFlushToZero", bits))
      controls.denormals = Denormals::flush;
  }
}

void draw_shares(Random& random, Profile& profile) {
  if (profile.has(Feature::variables)) profile.variable_percent = random.pick<uint32_t>({30, 100, 100});
  if (profile.has(Feature::vectors)) {
    profile.vector_percent = profile.theme == Theme::composites ? 45 : random.pick<uint32_t>({8, 15, 30});
  }
  profile.constant_percent = random.pick<uint32_t>({20, 35, 50});
  profile.dynamic_index_percent = random.pick<uint32_t>({0, 25, 50, 75});
  profile.literal_percent = profile.theme == Theme::folding || profile.theme == Theme::propagation
                                ? 85
                                : random.pick<uint32_t>({0, 0, 4, 12});
  if (profile.aim.sweeps_chains) profile.literal_percent = 0;
  profile.bare_percent = random.pick<uint32_t>({0, 50, 90});
  profile.watched_percent = random.pick<uint32_t>({0, 20, 50});
  // Every invocation has inputs of its own, but a uniform value is tried once in each dispatch.
  const bool has_uniforms = profile.has(Feature::uniform_buffers) || profile.has(Feature::push_constants);
  if (has_uniforms && profile.theme != Theme::folding && !profile.aim.sweeps_chains &&
      random.percent(odds::launch::second_dispatch))
    profile.dispatches = 2;
}

}  // namespace

bool is_exact_operation(Op op) { return !ir::is_approximate(op) && (op < Op::frexp_sig || op > Op::fquantize16); }

bool Profile::can(std::string_view ability) const {
  const auto& abilities = limits->abilities;
  if (ability == "shaderFloat64" && !limits->has_doubles) return false;
  if (is_denied(ability)) return false;
  return !abilities || std::find(abilities->begin(), abilities->end(), ability) != abilities->end();
}

bool Profile::is_denied(std::string_view ability) const { return std::ranges::count(limits->lacking, ability) != 0; }

bool Profile::avoids(Op op) const {
  if (has(Feature::kernel_spirv) && !spirv::has_kernel_form(op)) return true;
  return std::find(avoided.begin(), avoided.end(), op) != avoided.end();
}

bool Profile::has_type(ir::Type number) const {
  return std::ranges::count(number.is_float() ? floats : integers, number) != 0;
}

uint64_t Profile::admitted(uint64_t number, unsigned bits) const {
  return flushes(bits) && ir::is_denormal(number, bits) ? number | uint64_t{1} << ir::fraction_bits(bits) : number;
}

Profile draw_profile(Random& random, const GeneratorPolicy& policy, const Aim& aim) {
  const ThemeRow& row = aim.sweeps_chains ? theme_of_sweeps : draw_theme(random);
  const Features wanted = with_favourite_width(random, row);
  const Features aimed_at = features_behind(aim.pair.from).with_all(features_behind(aim.pair.to));
  Profile profile{
      .rules = policy.rules, .limits = &policy.limits, .avoided = policy.avoided, .aim = aim, .theme = row.theme};
  draw_features(random, policy, wanted.with_all(aimed_at), profile);
  draw_extensions(random, policy, profile);
  draw_types(random, aim.sweeps_chains ? Features() : wanted, profile);
  draw_menus(random, profile);
  draw_shape(random, profile);
  draw_float_controls(random, profile);
  draw_shares(random, profile);
  return profile;
}

}  // namespace lockstep::gen
