#include "fuzz/gen/generator.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "compiler/ir/query.h"
#include "compiler/ir/walk.h"
#include "fuzz/gen/extensions.h"
#include "fuzz/gen/graphics.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/ssa.h"
#include "fuzz/gen/statements.h"
#include "oracle/test/write_spirv.h"

namespace lockstep {
namespace gen {
namespace {

void generate_main(Context& c, const GeneratorPolicy& policy) {
  c.module.entry = c.module.functions.add({});
  Frame frame(c.module, c.module.entry);
  c.frame = &frame;
  c.fn().name = "main";
  // Among gotos, where lanes meet again is the compiler's choice.
  frame.scope.convergent = !c.has(Feature::gotos) && !c.has(Feature::kernel_spirv);
  // A lane that has returned cannot meet the others at a barrier.
  frame.scope.may_return = c.has(Feature::early_returns) && !c.profile.needs_all_lanes();

  Nested body(c);
  begin_function(c);
  if (c.has(Feature::fragments)) begin_fragment(c);
  if (c.has(Feature::vertices)) begin_vertex(c);
  if (c.has(Feature::private_variables)) {
    for (uint32_t n = odds::memory::private_variables.draw(c.random); n > 0; --n) {
      const Type type = c.random.percent(odds::memory::private_aggregate) ? some_aggregate(c, 6) : some_numeric(c);
      c.globals.push_back(new_variable(c, type, ir::Space::private_));
    }
  }
  const uint32_t size = policy.scale * (policy.size != 0 ? policy.size : odds::program::size.draw(c.random));
  const uint32_t end = c.size() + size;
  if (c.profile.aim.sweeps_chains) sweep_chains(c, policy.size != 0 ? size : UINT32_MAX);
  // Once each way round, whatever else the test holds.
  for (int n = 0; n < 2 && c.size() + odds::program::most_meeting_size < end; ++n) meeting(c, end - c.size());
  statements(c, end - std::min(end, c.size()));
  for (const Object& object : std::vector(c.globals)) offer_contents(c, object);
  body.close();
  output(c, read(c, frame.checksum));
  if (c.profile.draws()) output_checksum(c);
  c.frame = nullptr;
}

void finish_functions(Context& c) {
  const bool flattens = c.has(Feature::gotos) && c.random.percent(odds::program::flattened_to_gotos);
  for (ir::FunctionId id : c.module.functions.ids()) {
    ir::Function& fn = c.module.functions[id];
    if (flattens) flatten_to_gotos(c, fn);
    registers_to_values(c.module, fn);
    ir::compact(fn);
  }
}

// The IR can say what no SPIR-V reads as: a move or a change of sign that saturates.
void saturate_by_flags(ir::Function& fn) {
  for (Value id : ir::instrs(fn)) {
    if (fn.op(id) != Op::fsat) continue;
    const ir::Src src = fn.src(id, 0);
    const ir::Instr& origin = fn[src.value];
    const bool takes_sign = (origin.op == Op::fneg || origin.op == Op::fabs) && !origin.has(ir::Flag::saturate) &&
                            origin.type == fn.type(id) && ir::is_plain(fn, src, origin.type.components);
    fn[id].op = takes_sign ? origin.op : Op::mov;
    fn[id].flags |= static_cast<ir::Flags>(ir::Flag::saturate);
    if (takes_sign) fn.srcs(id)[0] = fn.src(src.value, 0);
  }
}

uint32_t count_avoided(const Context& c) {
  uint32_t count = 0;
  for (const ir::Function& fn : c.module.functions.items()) {
    for (const ir::Instr& instr : fn.instrs.items()) count += c.profile.avoids(instr.op);
  }
  return count;
}

// The menus leave out what is avoided, but guards and larger statements do not, so the best of several drafts counts.
std::unique_ptr<Context> best_draft(Random random, const GeneratorPolicy& policy, Aim aim) {
  std::unique_ptr<Context> best;
  uint32_t fewest = ~0U;
  for (uint32_t n = 0; n < policy.most_drafts && fewest != 0; ++n) {
    auto draft = std::make_unique<Context>(random, policy, aim);
    draw_statement_menu(*draft);
    draft->settings.spellings = policy.spellings;
    if (policy.limits.starts_from_glsl) draft->settings.glsl_spellings = policy.glsl_spellings;
    generate_main(*draft, policy);
    random = draft->random;
    aim.pair = {};  // It may be what needs an avoided operation.
    const uint32_t count = policy.avoided.empty() ? 0 : count_avoided(*draft);
    if (count >= fewest) continue;
    fewest = count;
    best = std::move(draft);
  }
  return best;
}

// Only some styles need these.
bool has_unavailable_spelling(const DeviceNeeds& needs, const Profile& profile) {
  return std::ranges::any_of(needs.extensions, [&](const std::string& extension) {
    const bool is_spelling =
        extension.starts_with("VK_EXT_shader_subgroup_") || extension == "VK_KHR_shader_terminate_invocation";
    return is_spelling && !profile.can(extension);
  });
}

// Those that need something optional of the target.
spirv::Spellings lacking_spellings(const Profile& profile) {
  using spirv::Spelling;
  spirv::Spellings lacking = profile.limits->needs_spirv ? spirv::own_reader_spellings : 0;
  if (profile.is_denied("specializedLengths")) lacking |= bit_of(Spelling::specialized_lengths);
  if (!profile.can("shaderZeroInitializeWorkgroupMemory")) lacking |= bit_of(Spelling::zeroed_shared_memory);
  if (!profile.can("shaderImageGatherExtended"))
    lacking |= bit_of(Spelling::four_offsets) | bit_of(Spelling::variable_offsets);
  if (!profile.is_opencl()) return lacking;
  if (!profile.can("genericAddressSpace"))
    lacking |= bit_of(Spelling::generic_pointers) | bit_of(Spelling::generic_operands);
  if (!profile.can("checkedPointerCasts")) lacking |= bit_of(Spelling::checked_casts);
  if (!profile.can("workGroupFunctions")) lacking |= bit_of(Spelling::work_group_functions);
  return lacking;
}

Test finish(Context& c, std::string origin) {
  Test test{.programs = {{.name = "generated"}}, .settings = std::move(c.settings), .generated = true};
  if (c.has(Feature::vertices)) test.programs.insert(test.programs.begin(), Program());
  test.settings.spellings &= ~lacking_spellings(c.profile);
  finish_records(c, test);
  finish_graphics(c, test);
  finish_functions(c);
  apply_extensions(c);
  test.settings.origin = std::move(origin);
  test.settings.subgroup_size = c.module.subgroup_size;
  if (c.module.subgroup_size != 0) test.settings.compile.simd = c.module.subgroup_size;

  for (const ir::Variable id : c.module.variables.ids())
    c.module.variables[id].is_unsized = c.has(Feature::unsized_descriptors) && c.module.variables[id].descriptors != 0;

  Program& program = test.programs[c.has(Feature::vertices) ? 1 : 0];
  program.module = std::move(c.module);
  if (!c.profile.is_opencl() || c.has(Feature::kernel_spirv)) {
    Result<DeviceNeeds> needs = write_spirv(program, test.settings.spirv_style());
    while (needs && has_unavailable_spelling(*needs, c.profile)) {
      ++test.settings.style;
      needs = write_spirv(program, test.settings.spirv_style());
    }
    if (!needs) LOCKSTEP_UNREACHABLE(needs.error().message);
    test.features = std::move(needs->features);
    test.extensions = std::move(needs->extensions);
  } else if (c.random.percent(odds::program::saturation_flags)) {
    for (ir::FunctionId id : program.module.functions.ids()) saturate_by_flags(program.module.functions[id]);
  }
  return test;
}

}  // namespace
}  // namespace gen

Test generate(uint64_t seed, uint64_t index, const GeneratorPolicy& policy) {
  return gen::finish(*gen::best_draft(Random(mix(seed, index)), policy, gen::aim_of(seed, index)),
                     fmt::format("seed {}, test {}", seed, index));
}

Test generate(std::span<const uint8_t> tape, const GeneratorPolicy& policy) {
  Random random(0, tape.data(), tape.size());
  const gen::Aim aim = gen::aim_of(0, random.next());
  return gen::finish(*gen::best_draft(random, policy, aim), fmt::format("a tape of {} bytes", tape.size()));
}

Features drawn_features(uint64_t seed, uint64_t index, const GeneratorPolicy& policy) {
  Random random(mix(seed, index));
  const gen::Aim aim = gen::aim_of(seed, index);
  if (policy.avoided.empty()) return gen::draw_profile(random, policy, aim).features;
  return gen::best_draft(random, policy, aim)->profile.features;
}

}  // namespace lockstep
