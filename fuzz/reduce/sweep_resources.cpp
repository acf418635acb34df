// Unused programs, bindings and buffers of a test that is being reduced; see tidy.h.
#include <algorithm>

#include "compiler/ir/graphics.h"
#include "fuzz/reduce/sites.h"
#include "fuzz/reduce/tidy.h"

namespace lockstep::reduce {
namespace {

// Keeps the items that the references point to, and renumbers those references.
template <class Item>
void keep_referenced(std::vector<Item>& items, const std::vector<uint32_t*>& references) {
  std::vector<uint32_t> used;
  for (const uint32_t* reference : references) used.push_back(*reference);
  std::sort(used.begin(), used.end());
  used.erase(std::unique(used.begin(), used.end()), used.end());
  for (uint32_t* reference : references) {
    *reference = static_cast<uint32_t>(std::lower_bound(used.begin(), used.end(), *reference) - used.begin());
  }
  std::vector<Item> kept;
  for (uint32_t index : used) kept.push_back(std::move(items[index]));
  items = std::move(kept);
}

bool declares(const ir::Module& module, const ir::Resource& resource) {
  const auto is_bound_there = [&](const ir::VariableData& variable) { return is_bound_at(variable, resource); };
  return std::any_of(module.variables.items().begin(), module.variables.items().end(), is_bound_there) ||
         std::find(module.resources.begin(), module.resources.end(), resource) != module.resources.end();
}

bool is_needed(const Test& test, const Dispatch& dispatch, const Binding& binding) {
  const ir::Module& module = test.programs[dispatch.program].module;
  if (declares(module, binding.resource)) return true;
  if (!dispatch.launch.draw) return false;
  const ir::Module& vertex_shader = test.programs[dispatch.launch.draw->vertex_program].module;
  const bool is_color = binding.view.usage == graphics::Usage::color;
  if (!is_color && binding.view.usage != graphics::Usage::vertices) {
    return binding.view.usage > graphics::Usage::color || declares(vertex_shader, binding.resource);
  }
  const ir::Module& user = is_color ? module : vertex_shader;
  return binding.resource.element == 0 ||
         std::any_of(user.variables.items().begin(), user.variables.items().end(), [&](const ir::VariableData& data) {
           return data.space == (is_color ? ir::Space::output : ir::Space::input) &&
                  binding.resource.element - data.slot / 4 < ir::locations_taken(user.types, data.type);
         });
}

std::vector<uint32_t*> buffer_references(Test& test) {
  std::vector<uint32_t*> references;
  for (Command& command : test.commands) {
    if (auto* dispatch = std::get_if<Dispatch>(&command)) {
      for (Binding& binding : dispatch->launch.bindings) references.push_back(&binding.buffer);
    } else if (auto* write = std::get_if<WriteBuffer>(&command)) {
      references.push_back(&write->buffer);
    } else if (auto* copy = std::get_if<CopyBuffer>(&command)) {
      references.insert(references.end(), {&copy->from, &copy->to});
    }
  }
  std::vector<uint8_t> visited(test.buffers.size());
  for (size_t i = 0; i < references.size(); ++i) {
    const uint32_t buffer = *references[i];
    if (std::exchange(visited[buffer], true)) continue;
    for (AddressOf& address : test.buffers[buffer].addresses) references.push_back(&address.buffer);
  }
  return references;
}

}  // namespace

void sweep_resources(Test& test) {
  std::vector<uint32_t*> programs;
  for (Command& command : test.commands) {
    LOCKSTEP_CHECK(!std::holds_alternative<Expect>(command));
    auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch) continue;
    programs.push_back(&dispatch->program);
    if (dispatch->launch.draw) programs.push_back(&dispatch->launch.draw->vertex_program);
    std::erase_if(dispatch->launch.bindings,
                  [&](const Binding& binding) { return !is_needed(test, *dispatch, binding); });
  }
  keep_referenced(test.programs, programs);
  keep_referenced(test.buffers, buffer_references(test));
}

}  // namespace lockstep::reduce
