// Writes any test in the IR's text form.
#include <fmt/format.h>

#include "compiler/ir/graphics.h"
#include "compiler/ir/text.h"
#include "compiler/ir/text/numbers.h"
#include "oracle/formats/directives.h"
#include "oracle/formats/fields.h"
#include "oracle/formats/formats.h"
#include "support/text.h"

namespace lockstep {
namespace formats {
namespace {

void append(std::string& out, const Lines& directives) {
  for (const std::string& line : directives) out += '.' + line + '\n';
}

std::string data_text(const Bytes& bytes, NumberFormat format) {
  return name_of(format).front() + ir::text::format_data(bytes, type_of(format)).substr(1);
}

std::string dispatch_line(const Dispatch& dispatch, const WrittenNames& names) {
  const auto [x, y, z] = dispatch.launch.groups;
  std::string line = fmt::format("dispatch {} {} {} {} with", names.programs[dispatch.program], x, y, z);
  const auto add = [&](const Field& field) { line += fmt::format(" {}={}", field.name, field.text()); };
  const std::optional<graphics::Draw>& draw = dispatch.launch.draw;
  if (draw) {
    line = fmt::format("draw {} after {}", names.programs[dispatch.program], names.programs[draw->vertex_program]);
    for_each_changed<graphics::DrawState>(*draw, add);
    line += " with";
  }
  for (const Binding& binding : dispatch.launch.bindings) {
    if (&binding != dispatch.launch.bindings.data()) line += ',';
    const graphics::Usage usage = binding.view.usage;
    line += (usage == graphics::Usage::buffer ? " " : " \\\n  ") + names.buffers[binding.buffer];
    if (usage < graphics::Usage::color) line += ir::text::format_resource(binding.resource);
    if (usage >= graphics::Usage::color && binding.resource.element != 0)
      line += fmt::format(" location={}", binding.resource.element);
    if (usage != graphics::Usage::buffer) {
      for_each_changed(binding.view, add);
      for_each_changed(binding.sampler, add);
    }
    if (binding.offset != 0) line += fmt::format(" offset={}", binding.offset);
    if (binding.size != Binding::to_end) line += fmt::format(" size={}", binding.size);
  }
  return line;
}

Lines command_lines(const Command& command, const Test& test, const WrittenNames& names) {
  if (const auto* dispatch = std::get_if<Dispatch>(&command)) return {dispatch_line(*dispatch, names)};
  if (const auto* write = std::get_if<WriteBuffer>(&command)) {
    return {fmt::format("write {} offset={} {}", names.buffers[write->buffer], write->offset,
                        data_text(write->bytes, test.buffers[write->buffer].format))};
  }
  if (const auto* copy = std::get_if<CopyBuffer>(&command)) {
    return {fmt::format("copy {} to {}", names.buffers[copy->from], names.buffers[copy->to])};
  }
  const auto& expect = std::get<Expect>(command);
  return expect.advisory ? Lines() : expect_directives(expect, names);
}

// The SPIR-V of a test that is not generated came from another compiler, and not from the IR.
bool has_written_spirv(const Test& test, const Program& program) {
  return test.generated && ir_text_keeps_spirv(program.module) && !program.spirv.words.empty();
}

}  // namespace
}  // namespace formats

bool ir_text_keeps_spirv(const ir::Module& module) {
  return module.language == ir::Language::opencl || ir::uses_graphics(module);
}

std::string write_ir_test(const Test& test) {
  const formats::WrittenNames names(test);
  std::string out;
  formats::append(out, formats::setting_directives(test));
  for (const std::string& feature : test.features) out += ".feature " + ir::text::quote(feature) + '\n';
  for (const std::string_view feature : test.settings.compile.robustness.features())
    out += ".feature " + ir::text::quote(feature) + '\n';
  for (const std::string& extension : test.extensions) out += ".extension " + ir::text::quote(extension) + '\n';
  for (size_t i = 0; i < test.programs.size(); ++i) {
    out += fmt::format("\n.program {}\n{}", names.programs[i], ir::print(test.programs[i].module));
    if (!formats::has_written_spirv(test, test.programs[i])) continue;
    out += fmt::format(".spirv {}\n", names.programs[i]);
    for (const std::string_view line : split_lines(test.programs[i].spirv.glsl))
      out += fmt::format(".glsl {} {}\n", names.programs[i], ir::text::quote(line));
  }
  out += '\n';
  for (size_t i = 0; i < test.buffers.size(); ++i) {
    const Buffer& buffer = test.buffers[i];
    out += fmt::format(".buffer {} {}\n", names.buffers[i], formats::data_text(buffer.bytes, buffer.format));
  }
  formats::append(out, formats::address_directives(test, names));
  for (const Command& command : test.commands) formats::append(out, formats::command_lines(command, test, names));
  return out;
}

}  // namespace lockstep
