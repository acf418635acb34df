#include "interpreter/tracking/alias_watch.h"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/graphics/image.h"

namespace lockstep::interpreter {
namespace {

using graphics::Usage;

const ir::Function& function_of(const Machine& machine, const Origin& origin) {
  return machine.code().module->functions[origin.function];
}

// The atomic on a texel is a step of its own, which goes by the texel's address.
bool is_on_texel(const Machine& machine, const Step& step) {
  const Origin& origin = machine.code().origins[machine.index_of_step(step)];
  return origin.value != ir::Value::none && function_of(machine, origin).op(origin.value) == ir::Op::image_atomic;
}

std::string name_of(const Declaration& declaration) {
  if (!declaration.binding) return "a device address";
  const ir::Resource& resource = declaration.binding->resource;
  if (!declaration.stage) return declaration.binding->view.usage >= Usage::vertices ? "vertex data" : "an attachment";
  if (resource == ir::push_constants) return "push constants";
  return fmt::format("a {}variable at set {} binding {}{}",
                     declaration.stage == ir::ShaderStage::vertex ? "vertex shader's " : "", resource.set,
                     resource.binding, resource.element == 0 ? "" : fmt::format(" element {}", resource.element));
}

}  // namespace

AliasWatch::AliasWatch(const Launch& launch, const Memory& memory, MayAlias may_alias)
    : memory_(memory), may_alias_(std::move(may_alias)) {
  for (const Binding& binding : launch.bindings) {
    if (!launch.draw || binding.view.usage < Usage::color) continue;
    const bool only_reads =
        binding.view.usage >= Usage::vertices ||
        (binding.view.usage == Usage::depth_stencil && !launch.draw->depth.writes && !launch.draw->stencil[0].tests);
    if (const auto complaint = touch_whole(add_way({&binding}, binding.buffer), only_reads ? read : write))
      throw StopRun(Status::undefined, "a draw " + *complaint);
  }
}

AliasWatch::Way& AliasWatch::add_way(const Declaration& declaration, uint32_t buffer) {
  Way& added = ways_.emplace_back(Way{declaration, buffer, {}, std::vector<uint8_t>(memory_.whole(buffer).size)});
  for (Way& other : ways_) {
    if (&other == &added || other.buffer != buffer || may_alias_(other.declaration, declaration)) continue;
    other.rivals.push_back(&added);
    added.rivals.push_back(&other);
  }
  return added;
}

AliasWatch::Way& AliasWatch::way_through(const Machine& machine, uint64_t pointer, uint32_t buffer) {
  const Code& code = machine.code();
  const uint64_t area = std::min<uint64_t>(AreaPointer::area_of(pointer), code.areas.size());
  Way*& way = by_area_[{code.module->stage, area, buffer}];
  if (!way) way = &add_way({area < code.areas.size() ? code.areas[area].binding : nullptr, code.module->stage}, buffer);
  return *way;
}

std::optional<std::string> AliasWatch::touch(Way& way, size_t begin, size_t end, Use use) {
  for (size_t at = begin; at < std::min(end, way.uses.size()); ++at) {
    way.uses[at] |= use;
    for (const Way* rival : way.rivals) {
      const uint8_t theirs = rival->uses[at];
      if (theirs == 0 || ((theirs | use) & write) == 0) continue;
      const bool is_one_descriptor =
          way.declaration.binding == rival->declaration.binding && way.declaration.stage == rival->declaration.stage;
      return fmt::format("{} byte {} of buffer {} through {}, which is also {} through {}; {}",
                         use == write ? "writes" : "reads", at, way.buffer, name_of(way.declaration),
                         theirs & write ? "written" : "read", name_of(rival->declaration),
                         is_one_descriptor ? "two variables may alias only if both are marked Aliased"
                                           : "only Aliased variables at one binding of one shader may alias");
    }
  }
  return std::nullopt;
}

std::optional<std::string> AliasWatch::touch_whole(Way& way, Use use) const {
  if (way.uses_of_whole & use) return std::nullopt;
  way.uses_of_whole |= use;
  const Binding& binding = *way.declaration.binding;
  const graphics::View& view = binding.view;
  const size_t start = binding.offset;
  if (view.dimensions == 0)
    return touch(way, start, start + std::min(binding.size, memory_.whole(way.buffer).size), use);
  const uint32_t end_level = view.usage >= Usage::storage_image ? view.base_level + 1U : view.levels;
  return touch(way, start + graphics::level_offset(view, view.base_level),
               start + graphics::level_offset(view, end_level), use);
}

void AliasWatch::before(const Machine& machine, const Step& step) {
  if (!is_access(step)) return;
  pointers_.resize(machine.invocations());
  for (const uint32_t lane : machine.active()) pointers_[lane] = machine.get(step.src[0], lane) + step.offset;
}

void AliasWatch::after(const Machine& machine, const Step& step) {
  const Code& code = machine.code();
  const bool uses_texels =
      step.action == Action::image && step.op != ir::Op::image_size && step.op != ir::Op::image_levels;
  if (!uses_texels && (!is_access(step) || is_on_texel(machine, step))) return;
  for (const uint32_t lane : machine.active()) {
    std::optional<std::string> complaint;
    if (uses_texels) {
      const uint64_t handle = machine.get(code.image_accesses[step.offset].image, lane);
      Way& way = way_through(machine, handle, code.areas[AreaPointer::area_of(handle)].binding->buffer);
      complaint = touch_whole(way, step.op == ir::Op::image_store || step.op == ir::Op::image_atomic ? write : read);
    } else if (const auto [region, offset] = machine.location(lane); region < memory_.shared_region()) {
      complaint = touch(way_through(machine, pointers_[lane], region), offset,
                        size_t{offset} + machine.access_bytes(step), step.action == Action::load ? read : write);
    }
    if (complaint) machine.stop(Status::undefined, step, lane, *complaint);
  }
}

ParameterWatch::Root ParameterWatch::root_of(const ir::Function& fn, ir::Value pointer) {
  while (ir::is_deref(fn.op(pointer)) && fn.op(pointer) != ir::Op::deref_var) pointer = fn.operand(pointer, 0);
  if (fn.op(pointer) == ir::Op::deref_var) return {fn[pointer].variable()};
  const auto found = std::find(fn.params.begin(), fn.params.end(), pointer);
  return found == fn.params.end() ? Root() : Root{.parameter = found - fn.params.begin()};
}

bool ParameterWatch::Call::conflicts(Location location, unsigned size, const Touch& touch) {
  for (unsigned i = 0; i < size; ++i) {
    std::vector<Touch>& earlier = touched[{location.region, location.offset + i}];
    bool is_new = true;
    for (Touch& other : earlier) {
      if (other.root == touch.root) {
        other.writes |= touch.writes;
        is_new = false;
      } else if ((other.writes || touch.writes) && (other.root.parameter || touch.root.parameter)) {
        return true;
      }
    }
    if (is_new) earlier.push_back(touch);
  }
  return false;
}

void ParameterWatch::before(const Machine& machine, const Step& step) {
  if (step.action != Action::call && !is_access(step)) return;
  const Origin& origin = machine.code().origins[machine.index_of_step(step)];
  while (!calls_.empty() && calls_.back().function != origin.function) calls_.pop_back();
  if (step.action != Action::call) return;
  const ir::Function& fn = function_of(machine, origin);
  Call& call = calls_.emplace_back(Call{static_cast<ir::FunctionId>(step.offset)});
  for (const ir::Src& argument : fn.srcs(origin.value)) call.arguments.push_back(root_of(fn, argument.value));
}

void ParameterWatch::after(const Machine& machine, const Step& step) {
  if (!is_access(step) || calls_.empty() || is_on_texel(machine, step)) return;
  const Origin& origin = machine.code().origins[machine.index_of_step(step)];
  if (origin.value == ir::Value::none) return;
  const ir::Function& fn = function_of(machine, origin);
  const bool reads_source = fn.op(origin.value) == ir::Op::copy && step.action == Action::load;
  Root root = root_of(fn, fn.operand(origin.value, reads_source));
  for (auto call = calls_.rbegin(); call != calls_.rend() && root != Root(); ++call) {
    for (const uint32_t lane : machine.active()) {
      if (machine.location(lane).region == Location::nowhere) continue;
      if (!call->conflicts(machine.location(lane), machine.access_bytes(step), {root, step.action != Action::load}))
        continue;
      machine.stop(Status::undefined, step, lane,
                   "reaches memory both through a parameter without Aliased and in another way, and writes it");
    }
    if (root.parameter) root = call->arguments[*root.parameter];
  }
}

}  // namespace lockstep::interpreter
