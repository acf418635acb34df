#include "interpreter/ir/describe.h"

#include <fmt/format.h>

#include "compiler/ir/source_map.h"
#include "compiler/ir/text.h"

namespace lockstep::interpreter {

std::string Code::describe(uint32_t step) const {
  const Origin& origin = origins[step];
  if (origin.value == ir::Value::none) return "the end of a block";
  const ir::Function& fn = module->functions[origin.function];
  const std::string text = ir::print(*module, fn, origin.value);
  const uint32_t key = fn[origin.value].line;
  const ir::SourceMap::Place place = module->source ? module->source->place(key) : ir::SourceMap::Place{.line = key};
  if (place.line == 0) return fmt::format("`{}`", text);
  return fmt::format("{}{} (`{}`)", place.is_in_test ? "line " : place.file + ':', place.line, text);
}

std::string describe_in_source(const Code& code, uint32_t step) {
  const Origin& origin = code.origins[step];
  const ir::SourceMap* source = code.module->source.get();
  if (!source || origin.value == ir::Value::none) return code.describe(step);
  const ir::Function& fn = code.module->functions[origin.function];
  const uint32_t key = fn[origin.value].line;
  if (key == 0) return fmt::format("a line of '{}'", fn.name);  // Such as a built-in from libclc.
  const ir::SourceMap::Place place = source->place(key);
  const std::string subject = source->subject(key);
  return place.file + (place.line == 0 ? "" : fmt::format(":{}", place.line)) +
         (subject.empty() ? "" : fmt::format(" ({})", subject));
}

std::string name_in_buffer(const ir::Module& module, const Launch& launch, uint32_t buffer, uint64_t offset) {
  if (!module.source) return "";
  for (const Binding& binding : launch.bindings) {
    if (binding.buffer != buffer || offset < binding.offset) continue;
    for (const ir::Variable id : module.variables.ids()) {
      const ir::VariableData& variable = module.variables[id];
      const bool is_buffer = variable.space >= ir::Space::storage && variable.space <= ir::Space::push;
      if (!is_buffer || variable.type.is_none() || variable.resource.set != binding.resource.set ||
          variable.resource.binding != binding.resource.binding) {
        continue;
      }
      return module.source->scalar_at(module, id, offset - binding.offset);
    }
  }
  return "";
}

std::string name_in_shared_memory(const Code& code, uint64_t offset) {
  const ir::Module& module = *code.module;
  for (const Area& area : code.areas) {
    if (module.source && area.shared != ir::Variable::none && offset - area.window.offset < area.window.size)
      return module.source->scalar_at(module, area.shared, offset - area.window.offset);
  }
  return "";
}

}  // namespace lockstep::interpreter
