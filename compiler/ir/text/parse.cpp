// Reads a module's declarations, and hands its functions on.
#include <fmt/format.h>

#include "compiler/ir/graphics.h"
#include "compiler/ir/text.h"
#include "compiler/ir/text/parser.h"
#include "compiler/ir/text/words.h"
#include "compiler/ir/validate.h"

namespace lockstep::ir {
namespace text {
namespace {

std::string name_in(const Token& global) {
  const std::string_view label = global.text.substr(1);
  if (label.starts_with('"')) return unquote(label);
  const std::string_view name = label.substr(0, label.find('.'));
  return is_identifier(name) ? std::string(name) : "";
}

FunctionId add_function(ParseState& state, const Token& name) {
  const FunctionId id = state.module.functions.add({});
  Function& fn = state.module.functions[id];
  fn.name = name_in(name);
  state.texts.add({.block = fn[fn.body].first});
  state.define(state.functions, name, id);
  return id;
}

void read_signature(ParseState& state, FunctionId id) {
  Lexer& lexer = state.lexer;
  Function& fn = state.module.functions[id];
  if (lexer.accept("(")) {
    while (!lexer.accept(")")) {
      if (!fn.params.empty()) lexer.expect(",");
      const Token name = lexer.expect(TokenKind::value, "a parameter such as %a: u32");
      lexer.expect(":");
      state.define(state.texts[id].values, name, fn.add_param(state.types.take_type()));
    }
  }
  if (!lexer.accept("-")) return;
  lexer.expect(">");
  fn.result = state.types.take_type();
}

void read_function(ParseState& state) {
  Lexer& lexer = state.lexer;
  const Token keyword = lexer.take();
  const bool is_entry = keyword.text == "entry";
  if (is_entry && state.module.entry != FunctionId::none) lexer.fail(keyword, "the module already has an entry");
  const bool unnamed = is_entry && lexer.at("{");
  const FunctionId id = add_function(state, unnamed ? Token{TokenKind::global, "@main", keyword.line, keyword.column}
                                                    : lexer.expect(TokenKind::global, "a name such as @main"));
  if (is_entry) state.module.entry = id;
  read_signature(state, id);
  lexer.expect("{");
  lexer.skip_newlines();
  while (!lexer.accept("}")) read_statement(state, id);
}

void read_workgroup_size(ParseState& state) {
  Lexer& lexer = state.lexer;
  const Token start = lexer.peek();
  std::array<uint32_t, 3>& size = state.module.workgroup_size;
  for (size_t i = 0; i < size.size() && (i == 0 || !lexer.at_statement_end()); ++i) {
    size[i] = static_cast<uint32_t>(lexer.take_integer(max_invocations));
    lexer.accept(",");
  }
  if (state.module.invocations() == 0 || state.module.invocations() > max_invocations) {
    lexer.fail(start, fmt::format("a workgroup has 1 to {} invocations", max_invocations));
  }
}

void read_float_controls(ParseState& state) {
  Lexer& lexer = state.lexer;
  if (!lexer.at("f16") && !lexer.at("f32") && !lexer.at("f64")) lexer.fail_expected("f16, f32 or f64");
  FloatControls& controls = state.module.controls(state.types.take_type().bits);
  for (; !lexer.at_statement_end(); lexer.take()) {
    if (const auto rounding = meaning_of<Rounding>(rounding_words, lexer.peek().text)) {
      controls.rounding = *rounding;
    } else if (const auto denormals = meaning_of<Denormals>(denormal_words, lexer.peek().text)) {
      controls.denormals = *denormals;
    } else if (const auto bit = meaning_of<unsigned>(fast_math_words, lexer.peek().text);
               bit && (1U << *bit & FastMath::specials) != 0) {
      controls.moves |= static_cast<uint8_t>(1U << *bit);
    } else {
      lexer.fail_expected("a rounding, preserve, flush, nnan, ninf or nsz");
    }
  }
}

void read_mode(ParseState& state) {
  const auto bit = meaning_of<unsigned>(mode_words, state.lexer.peek().text);
  if (!bit) state.lexer.fail_expected("a mode such as maximal_reconvergence");
  state.module.modes |= static_cast<Modes>(1U << *bit);
  state.lexer.take();
}

void read_language(ParseState& state) {
  const std::optional<Language> language = meaning_of<Language>(language_words, state.lexer.peek().text);
  if (!language) state.lexer.fail_expected("vulkan or opencl");
  state.lexer.take();
  state.module.language = *language;
}

void read_stage(ParseState& state) {
  const std::optional<ShaderStage> stage = meaning_of<ShaderStage>(stage_words, state.lexer.peek().text);
  if (!stage) state.lexer.fail_expected("compute, fragment or vertex");
  state.lexer.take();
  state.module.stage = *stage;
}

bool accept_graphics_field(Lexer& lexer, VariableData& variable) {
  const std::string_view word = lexer.peek().text;
  if (variable.space == Space::opaque) {
    const auto kind = meaning_of<ImageType::Kind>(image_kind_words, word);
    const auto texels = meaning_of<ImageType::Texels>(texel_words, word);
    variable.image.kind = kind.value_or(variable.image.kind);
    variable.image.texels = texels.value_or(variable.image.texels);
    variable.image.is_cube |= word == "cube";
    variable.image.is_layered |= word == "layered";
    const bool is_known = kind || texels || word == "cube" || word == "layered";
    return (is_known && lexer.accept(word)) || lexer.accept_field("index", variable.image.attachment) ||
           lexer.accept_field("dimensions", variable.image.dimensions) ||
           lexer.accept_field("format", variable.image.format);
  }
  if (variable.space != Space::input && variable.space != Space::output) return false;
  const auto how = meaning_of<Interpolation>(interpolation_words, word);
  const auto built_in = meaning_of<uint32_t>(built_in_output_words, word);
  auto location = static_cast<uint8_t>(built_in ? Slots::locations + *built_in : variable.slot / 4);
  auto component = static_cast<uint8_t>(variable.slot % 4);
  const bool accepted = ((how || built_in) && lexer.accept(word)) || lexer.accept_field("location", location) ||
                        lexer.accept_field("component", component);
  variable.interpolation = how.value_or(variable.interpolation);
  variable.slot = 4U * location + component;
  return accepted;
}

void read_resource(ParseState& state) {
  Resource resource{.binding = static_cast<uint32_t>(state.module.resources.size())};
  while (accept_resource_field(state.lexer, resource)) {
  }
  state.module.resources.push_back(resource);
}

uint32_t take_byte_count(ParseState& state) { return static_cast<uint32_t>(state.lexer.take_integer(max_data_bytes)); }

bool accept_declaration(ParseState& state) {
  static constexpr std::pair<std::string_view, void (*)(ParseState&)> declarations[] = {
      {"language", read_language},
      {"stage", read_stage},
      {"early_fragment_tests", [](ParseState& s) { s.module.early_fragment_tests = true; }},
      {"mode", read_mode},
      {"workgroup_size", read_workgroup_size},
      {"subgroup_size", [](ParseState& s) { s.module.subgroup_size = s.lexer.take_u32(); }},
      {"float_controls", read_float_controls},
      {"type", [](ParseState& s) { s.types.take_definition(); }},
      {"resource", read_resource},
      {"shared_bytes", [](ParseState& s) { s.module.shared_bytes = take_byte_count(s); }},
      {"scratch_bytes", [](ParseState& s) { s.module.scratch_bytes = take_byte_count(s); }},
      {"constants", [](ParseState& s) { s.module.constants = take_data(s.lexer); }},
  };
  for (const auto& [keyword, read] : declarations) {
    if (!state.lexer.accept(keyword)) continue;
    read(state);
    return true;
  }
  return false;
}

bool at_global_variable(const Lexer& lexer) {
  if (!lexer.at("variable")) return false;
  Lexer ahead = lexer;
  ahead.take();
  return ahead.peek_second().text != "function";
}

void read_module(ParseState& state) {
  Lexer& lexer = state.lexer;
  FunctionId implicit_entry = FunctionId::none;
  for (lexer.skip_newlines(); !lexer.at(TokenKind::end);) {
    if (lexer.at("function") || lexer.at("entry")) {
      read_function(state);
    } else if (at_global_variable(lexer)) {
      read_variable(state, FunctionId::none);
    } else if (!accept_declaration(state)) {
      const Token start = lexer.peek();
      if (implicit_entry == FunctionId::none) {
        if (state.module.entry != FunctionId::none) lexer.fail_expected("a declaration");
        implicit_entry = add_function(state, {TokenKind::global, "@main", start.line, start.column});
        state.module.entry = implicit_entry;
      }
      read_statement(state, implicit_entry);
      continue;
    }
    lexer.end_statement();
  }
  if (state.module.entry != FunctionId::none) return;
  if (!state.functions.contains("@main")) lexer.fail(lexer.peek(), "the module has no entry and no statements");
  state.module.entry = state.functions["@main"];
}

Token first_statement_on(const ParseState& state, uint32_t line) {
  for (const FunctionText& text : state.texts.items()) {
    for (const Statement& statement : text.statements) {
      if (statement.start.line == line) return statement.start;
    }
  }
  return {.line = line, .column = 1};
}

}  // namespace

void read_variable(ParseState& state, FunctionId owner) {
  Lexer& lexer = state.lexer;
  lexer.expect("variable");
  const Token name = lexer.expect(TokenKind::global, "a name such as @data");
  VariableData variable{.name = name_in(name)};
  variable.space = state.types.take_space();
  variable.type = state.types.take_type();
  if (variable.space == Space::function) variable.owner = owner;
  if (variable.space == Space::push) variable.resource = push_constants;
  if (variable.space == Space::storage || variable.space == Space::uniform || variable.space == Space::opaque) {
    variable.resource.binding = state.buffer_count++;
  }
  while (!lexer.at_statement_end()) {
    if (lexer.accept("aliased")) {
      variable.aliased = true;
    } else if (lexer.accept("unsized")) {
      variable.is_unsized = true;
    } else if (lexer.accept("contents")) {
      variable.contents = take_data(lexer);
    } else if (!accept_graphics_field(lexer, variable) && !accept_resource_field(lexer, variable.resource) &&
               !lexer.accept_field("descriptors", variable.descriptors)) {
      lexer.fail_expected("set=, binding=, element=, descriptors=, aliased or contents");
    }
  }
  state.define(state.variables, name, state.module.variables.add(std::move(variable)));
}

}  // namespace text

Result<Module> parse(std::string_view text, std::string_view path, uint32_t first_line) {
  return guarded([&] {
    text::ParseState state(text, path, first_line);
    text::read_module(state);
    for (const FunctionId id : state.module.functions.ids()) text::resolve(state, id);
    if (const std::optional<Violation> violation = validate(state.module)) {
      const uint32_t line = violation->line != 0 ? violation->line : first_line;
      state.lexer.fail(text::first_statement_on(state, line), violation->message);
    }
    return std::move(state.module);
  });
}

}  // namespace lockstep::ir
