// The decorations of inputs and outputs, and the blocks in which those between two stages may lie.
#include <algorithm>

#include "compiler/ir/graphics.h"
#include "compiler/spirv/write/declarations.h"

namespace lockstep::spirv::writing {

void Declarations::describe_varying(Id id, const ir::VariableData& data, std::optional<uint32_t> member,
                                    bool has_location) {
  using spv::Capability;
  using spv::Decoration;
  const auto decorate = [&](Decoration decoration, Operands operands = {}) {
    member ? assembly.decorate_member(id, *member, decoration, operands) : assembly.decorate(id, decoration, operands);
  };
  if (data.slot >= ir::Slots::clip_distance) {
    const bool clips = data.slot < ir::Slots::cull_distance;
    assembly.require(clips ? Capability::ClipDistance : Capability::CullDistance);
    return decorate(Decoration::BuiltIn, {word(clips ? spv::BuiltIn::ClipDistance : spv::BuiltIn::CullDistance)});
  }
  if (data.slot >= ir::Slots::user) {
    constexpr std::array built_ins{spv::BuiltIn::Position, spv::BuiltIn::PointSize, spv::BuiltIn::FragDepth,
                                   spv::BuiltIn::SampleMask};
    return decorate(Decoration::BuiltIn, {word(built_ins[(data.slot - ir::Slots::user) / 4])});
  }
  if (has_location) decorate(Decoration::Location, {data.slot / 4});
  if (data.slot % 4 != 0) decorate(Decoration::Component, {data.slot % 4});
  if (data.space != ir::Space::input || module.stage != ir::ShaderStage::fragment) return;
  if (data.interpolation == ir::Interpolation::flat) return decorate(Decoration::Flat);
  if (ir::is_linear(data.interpolation)) decorate(Decoration::NoPerspective);
  const uint32_t where = word(data.interpolation) % 3;
  if (where != 0) decorate(where == 1 ? Decoration::Centroid : Decoration::Sample);
  if (where == 2) assembly.require(Capability::SampleRateShading);
}

// Built-ins share a block with nothing else. Attributes and colours cannot lie in one.
std::vector<ir::Variable> Declarations::block_around(ir::Variable variable) const {
  const ir::Space between_stages = module.stage == ir::ShaderStage::vertex ? ir::Space::output : ir::Space::input;
  const auto is_built_in = [&](ir::Variable one) { return module.variables[one].slot >= ir::Slots::user; };
  const auto may_be_member = [&](ir::Variable one) {
    const ir::VariableData& data = module.variables[one];
    return data.space == between_stages && !data.type.is_none() && (is_built_in(one) || data.type.is_numeric());
  };
  if (!may_be_member(variable) || !style.uses(Spelling::varying_blocks)) return {};
  if (!is_built_in(variable) && !style.uses(Spelling::member_locations)) {
    return module.variables[variable].slot % 4 == 0 ? std::vector{variable} : std::vector<ir::Variable>();
  }
  std::vector<ir::Variable> members;
  for (const ir::Variable other : module.variables.ids()) {
    if (may_be_member(other) && is_built_in(other) == is_built_in(variable)) members.push_back(other);
  }
  std::ranges::stable_sort(members, {}, [&](ir::Variable one) { return module.variables[one].slot; });
  return members;
}

Id Declarations::declare_block(const std::vector<ir::Variable>& members) {
  const ir::VariableData& first = module.variables[members.front()];
  Words types;
  for (const ir::Variable member : members) types.push_back(varying_type(module.variables[member].type));
  const Id block = assembly.distinct_type(spv::Op::OpTypeStruct, types);
  assembly.decorate(block, spv::Decoration::Block);
  const uint32_t storage = word(storage_class(first.space));
  const Id id =
      assembly.distinct_value(spv::Op::OpVariable, {assembly.type(spv::Op::OpTypePointer, {storage, block}), storage});
  assembly.add_interface(id, storage_class(first.space));
  const bool locates_members = first.slot >= ir::Slots::user || style.uses(Spelling::member_locations);
  if (!locates_members) assembly.decorate(id, spv::Decoration::Location, {first.slot / 4});
  for (uint32_t i = 0; i < members.size(); ++i) {
    describe_varying(block, module.variables[members[i]], i, locates_members);
    variables_[members[i]] = id;
    block_types_[members[i]] = block;
  }
  return id;
}

}  // namespace lockstep::spirv::writing
