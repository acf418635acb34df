#include "oracle/test/interface.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"

namespace lockstep {
namespace {

using ir::Op;
using ir::Space;

std::string name_of_slot(uint32_t slot) {
  constexpr std::array built_ins{"Position", "PointSize", "FragDepth", "SampleMask"};
  if (slot >= ir::Slots::clip_distance) return slot < ir::Slots::cull_distance ? "ClipDistance" : "CullDistance";
  if (slot >= ir::Slots::user) return built_ins[(slot - ir::Slots::user) / 4];
  return fmt::format("location {} component {}", slot / 4, slot % 4);
}

// A sampler and an image may each be declared for one half of a combined descriptor.
bool takes_same_descriptor(const ir::VariableData& before, const ir::VariableData& after) {
  using Kind = ir::ImageType::Kind;
  if (before.space != after.space || std::max(after.descriptors, 1U) > std::max(before.descriptors, 1U)) return false;
  const ir::ImageType &was = before.image, &is = after.image;
  if (was.kind == Kind::combined && is.kind == Kind::sampler) return true;
  // A texel buffer has no sampler, whichever way it is declared.
  const bool is_same_kind = was.kind == is.kind || (was.kind == Kind::combined && is.kind == Kind::sampled) ||
                            (was.dimensions == 0 && was.kind == Kind::sampled && is.kind == Kind::combined);
  return is_same_kind && was.dimensions == is.dimensions && was.is_cube == is.is_cube &&
         was.is_layered == is.is_layered && was.attachment == is.attachment &&
         (was.texels == ir::ImageType::Texels::floats) == (is.texels == ir::ImageType::Texels::floats);
}

std::optional<std::string> changed_binding(const ir::Module& before, const ir::VariableData& variable) {
  bool is_known = false;
  for (const ir::VariableData& original : before.variables.items()) {
    if (!is_bound(original) || original.resource != variable.resource) continue;
    if (takes_same_descriptor(original, variable)) return std::nullopt;
    is_known = true;
  }
  if (variable.space == Space::push) return "uses push constants, which the input does not";
  const std::string place = fmt::format("set {} binding {}", variable.resource.set, variable.resource.binding);
  return is_known ? fmt::format("needs another kind or number of descriptors at {} than the input", place)
                  : fmt::format("uses {}, which the input does not", place);
}

bool has_safe_divisor(const ir::Function& fn, ir::Value id) {
  const uint64_t divisor = ir::constant_component(fn, fn.src(id, 1)).value_or(0);
  return fn.type(id).components == 1 && sign_extend(divisor, fn.type(id).bits) > 0;
}

// A store of an undefined value may be dropped, and its output with it.
bool is_surely_defined(const ir::Function& fn, ir::Value id, unsigned& budget) {
  const Op op = fn.op(id);
  if (op == Op::constant || ir::is_system_value(op)) return true;
  if (op == Op::load) {
    const Space space = fn.type(fn.operand(id, 0)).space;
    return space == Space::input || space == Space::uniform || space == Space::push;
  }
  if (budget == 0 || !ir::takes_swizzles(op)) return false;
  const bool is_total = !fn[id].has(ir::Flag::promises) || (ir::is_integer_division(op) && has_safe_divisor(fn, id));
  if (!is_total) return false;
  --budget;
  return std::ranges::all_of(fn.srcs(id), [&](const ir::Src& src) { return is_surely_defined(fn, src.value, budget); });
}

// One that every invocation writes, so that no optimization can do without it.
std::optional<uint32_t> lost_output(const ir::Module& before, const Varyings& outputs) {
  const ir::Function& fn = before.main();
  for (const ir::Value id : ir::instrs(fn, ir::first_block(fn))) {
    if (fn.op(id) == Op::call || fn.op(id) == Op::discard || fn.op(id) == Op::demote) break;
    if (fn.op(id) != Op::store || fn.type(fn.operand(id, 0)).space != Space::output) continue;
    const std::optional<uint32_t> slot = ir::slot_of(before, fn, fn.operand(id, 0));
    unsigned budget = 64;
    // The built-in outputs have defaults, which a compiler may know to be what is stored.
    const bool is_needed = slot && (*slot < ir::Slots::user || *slot == ir::Slots::position);
    if (is_needed && !outputs.contains(*slot) && is_surely_defined(fn, fn.operand(id, 1), budget)) return slot;
  }
  return std::nullopt;
}

std::optional<std::string> changed_varying(const ir::Module& before, const ir::Module& after, Space space) {
  const Varyings had = varyings_in(before, space), has = varyings_in(after, space);
  const char* noun = space == Space::input ? "input" : "output";
  for (const auto& [slot, component] : has) {
    const auto original = had.find(slot);
    if (original == had.end() && slot >= ir::Slots::user) continue;  // Some tools always write a point size.
    if (original == had.end()) return fmt::format("has a new {} at {}", noun, name_of_slot(slot));
    if (original->second != component)
      return fmt::format("changes the type or the interpolation of the {} at {}", noun, name_of_slot(slot));
  }
  const std::optional<uint32_t> lost = space == Space::output ? lost_output(before, has) : std::nullopt;
  return lost ? std::optional("no longer writes " + name_of_slot(*lost)) : std::nullopt;
}

}  // namespace

bool is_bound(const ir::VariableData& variable) {
  return variable.space == Space::storage || variable.space == Space::uniform || variable.space == Space::push ||
         variable.space == Space::opaque;
}

Varyings varyings_in(const ir::Module& module, Space space) {
  Varyings all;
  for (const ir::VariableData& variable : module.variables.items()) {
    if (variable.space != space || variable.type.is_none()) continue;
    for (const ir::Varying& part : ir::varyings_of(module.types, variable)) {
      for (uint32_t i = 0; i < part.type.components; ++i)
        all[part.slot + i] = {part.type.scalar(), variable.interpolation};
    }
  }
  return all;
}

bool has_vector_for_scalar(const ir::Module& vertex_shader, const ir::VariableData& input) {
  if (!input.type.is_numeric() || input.type.components != 1) return false;
  return std::ranges::any_of(vertex_shader.variables.items(), [&](const ir::VariableData& output) {
    return output.space == Space::output && output.slot == input.slot && output.type.components > 1;
  });
}

std::optional<uint32_t> unmatched_input(const ir::Module& vertex_shader, const ir::Module& fragment_shader) {
  for (const ir::VariableData& input : fragment_shader.variables.items()) {
    if (input.space == Space::input && has_vector_for_scalar(vertex_shader, input)) return input.slot;
  }
  const Varyings outputs = varyings_in(vertex_shader, Space::output);
  for (const auto& [slot, input] : varyings_in(fragment_shader, Space::input)) {
    if (!outputs.contains(slot) || outputs.at(slot).scalar != input.scalar) return slot;
  }
  return std::nullopt;
}

std::optional<std::string> change_of_interface(const ir::Module& before, const ir::Module& after) {
  if (after.workgroup_size != before.workgroup_size) {
    const auto &is = after.workgroup_size, &was = before.workgroup_size;
    return fmt::format("has a workgroup of {} by {} by {}, and the input one of {} by {} by {}", is[0], is[1], is[2],
                       was[0], was[1], was[2]);
  }
  for (const ir::VariableData& variable : after.variables.items()) {
    if (!is_bound(variable)) continue;
    if (auto change = changed_binding(before, variable)) return change;
  }
  if (auto change = changed_varying(before, after, Space::input)) return change;
  return changed_varying(before, after, Space::output);
}

}  // namespace lockstep
