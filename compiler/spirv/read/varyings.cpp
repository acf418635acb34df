// Where the inputs and outputs of a vertex or fragment shader lie, and how they are interpolated.
#include <fmt/format.h>

#include "compiler/ir/graphics.h"
#include "compiler/spirv/operand_names.h"
#include "compiler/spirv/read/declarations.h"

namespace lockstep::spirv::reading {
namespace {

uint32_t built_in_slot(uint32_t which) {
  switch (static_cast<spv::BuiltIn>(which)) {
    case spv::BuiltIn::Position: return ir::Slots::position;
    case spv::BuiltIn::PointSize: return ir::Slots::point_size;
    case spv::BuiltIn::FragDepth: return ir::Slots::depth;
    case spv::BuiltIn::SampleMask: return ir::Slots::sample_mask;
    case spv::BuiltIn::ClipDistance: return ir::Slots::clip_distance;
    case spv::BuiltIn::CullDistance: return ir::Slots::cull_distance;
    default: unsupported(fmt::format("the built-in {} as an output", name_of_built_in(which)));
  }
}

}  // namespace

bool Declarations::is_split_block(Id id) const {
  const Instruction in = index.definition(id);
  if (in.op() != spv::Op::OpVariable) return false;
  const auto storage = in.as<spv::StorageClass>(3);
  return (storage == spv::StorageClass::Input || storage == spv::StorageClass::Output) &&
         index.has(index.pointee_type(id), spv::Decoration::Block);
}

ir::Variable Declarations::block_member(Id id, uint32_t member) {
  ir::Variable& variable = block_members_[{id, member}];
  if (variable != ir::Variable::none) return variable;
  const ir::Type pointer = type(index.type_of(id)).value, block = module.types.pointee(pointer);
  if (member >= module.types.length(block)) reject("a structure has no such member");
  ir::VariableData data{.type = module.types.element(block, member), .space = pointer.space};
  place_varying(id, member, data);
  return variable = module.variables.add(std::move(data));
}

void Declarations::place_varying(Id id, std::optional<uint32_t> member, ir::VariableData& data) {
  using spv::Decoration;
  const Id block = index.pointee_type(id);
  const auto of_member = [&](uint32_t wanted, Decoration kind) -> std::optional<uint32_t> {
    for (const reading::Decoration& one : index.decorations(block)) {
      if (one.member == wanted && one.kind == kind) return one.value;
    }
    return std::nullopt;
  };
  const auto find = [&](Decoration kind) {
    const std::optional<uint32_t> own = member ? of_member(*member, kind) : std::nullopt;
    return own ? own : index.decoration(id, kind);
  };
  // A member without a location follows the one before it.
  uint64_t location = index.decoration(id, Decoration::Location).value_or(0);
  for (uint32_t i = 0; member && i <= *member; ++i) {
    if (i > 0) location += ir::locations_taken(module.types, module.types.element(type(block).value, i - 1));
    if (const std::optional<uint32_t> own = of_member(i, Decoration::Location)) location = *own;
  }
  if (const std::optional<uint32_t> which = find(Decoration::BuiltIn)) {
    data.slot = built_in_slot(*which);
  } else if (location + ir::locations_taken(module.types, data.type) > ir::Slots::locations) {
    unsupported(fmt::format("an input or an output beyond location {}", ir::Slots::locations - 1));
  } else {
    data.slot = static_cast<uint32_t>(4 * location) + find(Decoration::Component).value_or(0) % 4;
  }
  if (find(Decoration::Index).value_or(0) != 0) unsupported("dual-source blending");
  if (data.space == ir::Space::input && module.stage == ir::ShaderStage::fragment) {
    const int where = find(Decoration::Sample) ? 2 : find(Decoration::Centroid) ? 1 : 0;
    data.interpolation = find(Decoration::Flat)
                             ? ir::Interpolation::flat
                             : static_cast<ir::Interpolation>(where + (find(Decoration::NoPerspective) ? 3 : 0));
  }
  if (const char* why = ir::check_graphics(module, data)) unsupported(why);
}

}  // namespace lockstep::spirv::reading
