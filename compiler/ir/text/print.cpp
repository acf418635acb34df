// Prints a module's declarations around its functions. Whatever has its default is left out.
#include <fmt/format.h>

#include "compiler/ir/graphics.h"
#include "compiler/ir/text.h"
#include "compiler/ir/text/function_printer.h"
#include "compiler/ir/text/numbers.h"
#include "compiler/ir/text/words.h"

namespace lockstep::ir {
namespace text {
namespace {

std::string field(std::string_view name, uint32_t value) {
  return value != 0 ? fmt::format(" {}={}", name, value) : "";
}

std::string word(std::string_view text) { return text.empty() ? "" : ' ' + std::string(text); }

std::string graphics_fields(const VariableData& variable) {
  if (variable.space == Space::opaque) {
    const ImageType& image = variable.image;
    return word(word_for(image_kind_words, image.kind)) + word(word_for(texel_words, image.texels)) +
           field("dimensions", image.dimensions) + field("format", image.format) + word(image.is_cube ? "cube" : "") +
           word(image.is_layered ? "layered" : "") + field("index", image.attachment);
  }
  if (variable.space != Space::input && variable.space != Space::output) return "";
  const uint32_t location = variable.slot / 4;
  const std::string place = location < Slots::locations
                                ? fmt::format(" location={}", location)
                                : word(word_for(built_in_output_words, location - Slots::locations));
  return place + field("component", variable.slot % 4) + word(word_for(interpolation_words, variable.interpolation));
}

std::string variable_line(const VariableData& variable, Variable id, Names& names) {
  std::string text =
      fmt::format("variable {} {} {}", names.of(id), word_for(space_words, variable.space), names.of(variable.type));
  const bool is_buffer =
      variable.space == Space::storage || variable.space == Space::uniform || variable.space == Space::opaque;
  if (is_buffer || variable.resource != (variable.space == Space::push ? push_constants : Resource{})) {
    text += format_resource(variable.resource);
  }
  text += field("descriptors", variable.descriptors) + word(variable.is_unsized ? "unsized" : "") +
          graphics_fields(variable);
  if (variable.aliased) text += " aliased";
  if (!variable.contents.empty()) text += " contents " + format_data(variable.contents);
  return text + '\n';
}

void append_variables(std::string& out, const Module& module, FunctionId owner, Names& names) {
  for (const Variable id : module.variables.ids()) {
    if (!is_declared_in(module.variables[id], owner)) continue;
    if (owner != FunctionId::none) out += "  ";
    out += variable_line(module.variables[id], id, names);
  }
}

std::string settings(const Module& module) {
  std::string out;
  if (module.language != Language::vulkan)
    out += fmt::format("language {}\n", word_for(language_words, module.language));
  if (module.stage != ShaderStage::compute) out += fmt::format("stage {}\n", word_for(stage_words, module.stage));
  if (module.early_fragment_tests) out += "early_fragment_tests\n";
  for (unsigned bit = 0; bit < Mode::count; ++bit) {
    if (module.modes >> bit & 1) out += fmt::format("mode {}\n", mode_words[bit]);
  }
  const auto [x, y, z] = module.workgroup_size;
  if (y != 1 || z != 1) {
    out += fmt::format("workgroup_size {} {} {}\n", x, y, z);
  } else if (x != 1) {
    out += fmt::format("workgroup_size {}\n", x);
  }
  if (module.subgroup_size != 0) out += fmt::format("subgroup_size {}\n", module.subgroup_size);
  for (const unsigned bits : {16U, 32U, 64U}) {
    const FloatControls controls = module.controls(bits);
    if (controls == FloatControls{}) continue;
    out += fmt::format("float_controls f{}", bits);
    for (const auto word :
         {word_for(rounding_words, controls.rounding), word_for(denormal_words, controls.denormals)}) {
      if (!word.empty()) out += fmt::format(" {}", word);
    }
    for (unsigned bit = 0; bit < fast_math_words.size(); ++bit) {
      if (controls.moves >> bit & 1) out += fmt::format(" {}", fast_math_words[bit]);
    }
    out += '\n';
  }
  for (const Resource& resource : module.resources) out += "resource" + format_resource(resource) + '\n';
  if (module.shared_bytes != 0) out += fmt::format("shared_bytes {}\n", module.shared_bytes);
  if (module.scratch_bytes != 0) out += fmt::format("scratch_bytes {}\n", module.scratch_bytes);
  if (!module.constants.empty()) out += "constants " + format_data(module.constants) + '\n';
  return out;
}

// Everything after the types, whose names come about while this is printed.
std::string variables_and_functions(const Module& module, Names& names) {
  std::string out;
  append_variables(out, module, FunctionId::none, names);
  for (const FunctionId id : module.functions.ids()) {
    FunctionPrinter printer(module, module.functions[id], names);
    const std::string signature = printer.signature();
    const bool is_entry = id == module.entry;
    out += fmt::format("\n{} {}{} {{\n", is_entry ? "entry" : "function", names.of(id),
                       is_entry && signature == "()" ? "" : signature);
    append_variables(out, module, id, names);
    printer.append_body(out);
    out += "}\n";
  }
  return out;
}

}  // namespace
}  // namespace text

std::string print(const Module& module) {
  text::Names names(module, true);
  const std::string rest = text::variables_and_functions(module, names);
  const std::string all = text::settings(module) + names.type_definitions() + rest;
  return all.substr(all.starts_with('\n') ? 1 : 0);
}

std::string print(const Module& module, Type type) { return text::Names(module, false).of(type); }

std::string print(const Module& module, const Function& fn, Value id) {
  text::Names names(module, true);
  std::string line = text::FunctionPrinter(module, fn, names).statement(id);
  if (names.type_definitions().empty()) return line;
  // It names a structure, whose number depends on all that comes before.
  text::Names numbered(module, true);
  text::variables_and_functions(module, numbered);
  return text::FunctionPrinter(module, fn, numbered).statement(id);
}

}  // namespace lockstep::ir
