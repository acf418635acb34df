#include "compiler/ir/graphics.h"

#include <algorithm>

#include "compiler/ir/query.h"

namespace lockstep::ir {
namespace {

uint32_t slots_before(const TypeTable& types, Type whole, uint32_t index) {
  if (!whole.is_aggregate()) return index;
  if (!types.has_shape(whole, Shape::structure)) return 4 * index * locations_taken(types, types.element(whole, 0));
  uint32_t slots = 0;
  for (uint32_t i = 0; i < index; ++i) slots += 4 * locations_taken(types, types.element(whole, i));
  return slots;
}

void append_varyings(const TypeTable& types, const Varying& whole, std::vector<Varying>& all) {
  if (!whole.type.is_aggregate()) return all.push_back(whole);
  for (uint32_t i = 0; i < types.length(whole.type); ++i) {
    Varying part{types.element(whole.type, i), whole.slot + slots_before(types, whole.type, i),
                 whole.offset + types.offset(whole.type, i), whole.path};
    part.path.push_back(i);
    append_varyings(types, part, all);
  }
}

}  // namespace

bool uses_graphics(const Module& module) {
  const std::vector<VariableData>& variables = module.variables.items();
  return module.stage != ShaderStage::compute ||
         std::any_of(variables.begin(), variables.end(),
                     [](const VariableData& data) { return data.space == Space::opaque; });
}

uint32_t locations_taken(const TypeTable& types, Type type) {
  if (!type.is_aggregate()) return 1;
  const uint64_t length = types.length(type);
  uint64_t total = 0;
  if (!types.has_shape(type, Shape::structure)) total = length * locations_taken(types, types.element(type, 0));
  for (const Member& member : types.info(type).members) total += locations_taken(types, member.type);
  return static_cast<uint32_t>(std::min<uint64_t>(total, Slots::count));  // More is too many anyway.
}

std::vector<Varying> varyings_of(const TypeTable& types, const VariableData& variable) {
  std::vector<Varying> all;
  append_varyings(types, {variable.type, variable.slot}, all);
  return all;
}

std::optional<uint32_t> slot_of(const Module& module, const Function& fn, Value pointer) {
  const Op op = fn.op(pointer);
  if (op == Op::deref_var) return module.variables[fn[pointer].variable()].slot;
  if (op != Op::deref_struct && op != Op::deref_array) return std::nullopt;
  const Value parent = fn.operand(pointer, 0);
  const Type whole = module.types.pointee(fn.type(parent));
  const std::optional<uint32_t> first = slot_of(module, fn, parent);
  const std::optional<uint64_t> index =
      op == Op::deref_struct ? fn[pointer].imm : constant_component(fn, fn.src(pointer, 1));
  if (!first || !index || *index >= module.types.length(whole)) return std::nullopt;
  return *first + slots_before(module.types, whole, static_cast<uint32_t>(*index));
}

ImageOperands::ImageOperands(Op op, unsigned sources) : count(1) {
  const bool filters = op <= Op::gather;
  if (filters) sampler = count++;
  if (op < Op::image_size || op > Op::attachment_load) coordinate = count++;
  const bool may_name_level = op == Op::fetch || op == Op::image_size;
  if (op == Op::sample_bias || op == Op::sample_lod || (may_name_level && sources > count)) level = count++;
  if (op == Op::sample_grad) gradient = std::exchange(count, count + 2);
  if (filters && sources > count) reference = count++;
  if (op >= Op::image_store) data = count++;
  if (op == Op::image_atomic && sources > count) ++count;
}

}  // namespace lockstep::ir
