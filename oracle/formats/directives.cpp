#include "oracle/formats/directives.h"

#include <fmt/format.h>

#include "compiler/glsl/style.h"
#include "compiler/ir/floats.h"
#include "compiler/ir/text/numbers.h"
#include "compiler/ir/text/words.h"
#include "interpreter/graphics/formats.h"
#include "oracle/test/subgroups.h"

namespace lockstep::formats {
namespace {

using ir::text::meaning_of;
using ir::text::Token;
using ir::text::TokenKind;
using ir::text::word_for;
using Unit = Expect::Tolerance::Unit;

constexpr ir::text::Words<8> relation_words{"eq", "ne", "lt", "le", "gt", "ge", "rmse", "emd"};
constexpr ir::text::Words<3> unit_words{"", "percent", "ulp"};

double take_real(Lexer& lexer) {
  return ir::to_double(ir::text::literal_bits(lexer, ir::text::take_literal(lexer), ir::f64), 64);
}

std::string real_text(double value) { return ir::text::format_float(ir::from_double(value, 64), 64); }

void read_format(Lexer& lexer, Test& /*test*/) {
  const Token token = lexer.peek();
  const uint32_t version = lexer.take_u32();
  if (version == 0) lexer.fail(token, "format versions start at 1");
  if (version <= format_version) return;
  lexer.fail(token, fmt::format("the file is in format {}, and this release reads up to {}; use a newer lockstep",
                                version, format_version));
}

void read_rules(Lexer& lexer, Test& test) {
  test.settings.rules = rules_named(lexer.peek().text);
  if (!test.settings.rules) lexer.fail_expected("ieee, vulkan or opencl");
  lexer.take();
}

void read_options(Lexer& lexer, Test& test) {
  const Token token = lexer.peek();
  const Result<CompileOptions> options = parse_compile_options(lexer.take_string());
  if (!options) lexer.fail(token, options.error().message);
  const Robustness asked = std::exchange(test.settings.compile, *options).robustness;
  for (const std::string_view feature : asked.features()) test.settings.compile.robustness.enable(feature);
}

void read_subgroup_size(Lexer& lexer, Test& test) {
  if (!lexer.at("8") && !lexer.at("16") && !lexer.at("32")) lexer.fail_expected("8, 16 or 32");
  test.settings.subgroup_size = lexer.take_u32();
}

void read_type(Lexer& lexer, Test& test) {
  const uint32_t buffer = take_buffer(lexer, test);
  test.buffers[buffer].format = take_format(lexer);
}

void read_address(Lexer& lexer, Test& test) {
  const Token start = lexer.peek();
  Buffer& holder = test.buffers[take_buffer(lexer, test)];
  AddressOf address;
  lexer.accept_field("offset", address.offset);
  lexer.expect("of");
  address.buffer = take_buffer(lexer, test);
  lexer.accept_field("plus", address.within);
  if (size_t{address.offset} + 8 > holder.bytes.size()) {
    lexer.fail(start, fmt::format("{} has no 8 bytes at offset {}", holder.name, address.offset));
  }
  holder.addresses.push_back(address);
}

Expect::Tolerance accept_tolerance(Lexer& lexer) {
  Expect::Tolerance tolerance;
  if (!lexer.accept("tolerance")) return tolerance;
  tolerance.amount = take_real(lexer);
  const std::optional<Unit> unit =
      lexer.at(TokenKind::word) ? meaning_of<Unit>(unit_words, lexer.peek().text) : std::nullopt;
  if (unit) lexer.take();
  tolerance.unit = unit.value_or(Unit::absolute);
  return tolerance;
}

std::string tolerance_text(Expect::Tolerance tolerance) {
  if (tolerance.amount == 0) return "";
  const std::string amount = " tolerance " + real_text(tolerance.amount);
  return tolerance.unit == Unit::absolute ? amount : fmt::format("{} {}", amount, word_for(unit_words, tolerance.unit));
}

Expect::Pixels take_pixels(Lexer& lexer) {
  const std::optional<uint8_t> format = graphics::format_named(lexer.peek().text);
  if (!format) lexer.fail_expected("a format such as R8G8B8A8_UNORM");
  lexer.take();
  Expect::Pixels pixels{*format};
  while (lexer.accept_field("row", pixels.row_length) || lexer.accept_field("x", pixels.x) ||
         lexer.accept_field("y", pixels.y) || lexer.accept_field("width", pixels.width) ||
         lexer.accept_field("height", pixels.height)) {
  }
  do {
    pixels.color.push_back(take_real(lexer));
    pixels.tolerances[pixels.color.size() - 1] = accept_tolerance(lexer);
  } while (pixels.color.size() < 4 && lexer.accept(","));
  return pixels;
}

std::string pixels_text(const Expect::Pixels& pixels) {
  std::string text =
      fmt::format(" pixels {} row={} x={} y={} width={} height={}", graphics::format_of(pixels.format).name,
                  pixels.row_length, pixels.x, pixels.y, pixels.width, pixels.height);
  for (size_t c = 0; c < pixels.color.size(); ++c) {
    text += (c == 0 ? " " : ", ") + real_text(pixels.color[c]) + tolerance_text(pixels.tolerances[c]);
  }
  return text;
}

void read_expected_numbers(Lexer& lexer, Expect& expect, uint32_t offset) {
  const Token start = lexer.peek();
  const Bytes bytes = ir::text::take_data(lexer, type_of(expect.format));
  const unsigned size = expect.format.bits / 8U;
  if (bytes.empty() || bytes.size() % size != 0) {
    lexer.fail(start, fmt::format("expected values of type {}", name_of(expect.format)));
  }
  const Expect::Tolerance tolerance = accept_tolerance(lexer);
  for (uint32_t at = 0; at < bytes.size(); at += size) {
    expect.numbers.push_back({offset + at, read_bytes(&bytes[at], size), tolerance});
  }
}

void read_expect(Lexer& lexer, Test& test) {
  Expect expect{.line = lexer.peek().line};
  expect.buffer = take_buffer(lexer, test);
  if (lexer.accept("pixels")) {
    expect.pixels = take_pixels(lexer);
    test.commands.emplace_back(std::move(expect));
    return;
  }
  uint32_t offset = 0;
  const Token start = lexer.peek();
  lexer.accept_field("offset", offset);
  if (offset > max_buffer_bytes) lexer.fail(start, "the offset lies beyond any buffer");
  if (const auto relation = meaning_of<Expect::Relation>(relation_words, lexer.peek().text)) {
    expect.relation = *relation;
    lexer.take();
  }
  expect.format = take_format(lexer);
  const bool has_limit = expect.relation >= Expect::Relation::rmse;
  if (!has_limit && !lexer.at("buffer")) {
    read_expected_numbers(lexer, expect, offset);
  } else {
    if (offset != 0 || (!has_limit && expect.relation != Expect::Relation::eq)) {
      lexer.fail(start, "two buffers are compared whole, by eq, rmse or emd");
    }
    lexer.expect("buffer");
    expect.other_buffer = take_buffer(lexer, test);
    if (has_limit) {
      lexer.expect("tolerance");
      expect.limit = take_real(lexer);
    }
  }
  test.commands.emplace_back(std::move(expect));
}

void read_tool_passes(Lexer& lexer, Test& test) {
  while (!lexer.at(TokenKind::newline) && !lexer.at(TokenKind::end))
    test.settings.tool_passes.push_back(lexer.take_string());
}

template <class Spelling>
spellings::Set<Spelling> take_spellings(Lexer& lexer, std::optional<Spelling> (*named)(std::string_view)) {
  spellings::Set<Spelling> spellings = 0;
  while (!lexer.at(TokenKind::newline) && !lexer.at(TokenKind::end)) {
    const Token token = lexer.peek();
    const std::string name = lexer.take_string();
    const std::optional<Spelling> spelling = named(name);
    if (!spelling) lexer.fail(token, fmt::format("unknown spelling '{}': misspelt, or from a newer lockstep", name));
    spellings |= bit_of(*spelling);
  }
  return spellings;
}

// A seed gives the same SPIR-V only with the same spellings to choose from.
void read_style(Lexer& lexer, Test& test) {
  test.settings.style = lexer.take_integer(UINT64_MAX);
  const auto known = static_cast<unsigned>(lexer.at(TokenKind::newline) || lexer.at(TokenKind::end)
                                               ? spirv::spellings_of_format_1
                                               : lexer.take_integer(index_of(spirv::Spelling::count)));
  if (test.settings.style != 0 && test.settings.spellings == spirv::all_spellings)
    test.settings.spellings = spellings::first<spirv::Spelling>(known);
}

template <class Spelling>
std::string spellings_line(std::string line, const std::vector<Spelling>& spellings) {
  for (const Spelling spelling : spellings) line += fmt::format(" \"{}\"", name_of(spelling));
  return line;
}

}  // namespace

void read_directive(Lexer& lexer, Test& test) {
  static constexpr std::pair<std::string_view, void (*)(Lexer&, Test&)> directives[] = {
      {"format", read_format},
      {"origin", [](Lexer& in, Test& to) { to.settings.origin = in.take_string(); }},
      {"generated", [](Lexer&, Test& to) { to.generated = true; }},
      {"rules", read_rules},
      {"options", read_options},
      {"subgroup_size", read_subgroup_size},
      {"garbage_seed", [](Lexer& in, Test& to) { to.settings.garbage_seed = in.take_integer(UINT64_MAX); }},
      {"style", read_style},
      {"spellings", [](Lexer& in, Test& to) { to.settings.spellings = take_spellings(in, spirv::spelling_named); }},
      {"glsl_spellings",
       [](Lexer& in, Test& to) { to.settings.glsl_spellings = take_spellings(in, glsl::spelling_named); }},
      {"tool_passes", read_tool_passes},
      {"device", [](Lexer& in, Test& to) { to.settings.device = in.take_string(); }},
      {"feature", [](Lexer& in, Test& to) { add_feature(to, in.take_string()); }},
      {"extension", [](Lexer& in, Test& to) { to.extensions.push_back(in.take_string()); }},
      {"type", read_type},
      {"address", read_address},
      {"expect", read_expect},
  };
  const Token keyword = lexer.expect(TokenKind::word, "a directive");
  for (const auto& [name, read] : directives) {
    if (name != keyword.text) continue;
    read(lexer, test);
    if (!lexer.at(TokenKind::newline) && !lexer.at(TokenKind::end)) lexer.fail_expected("the end of the line");
    return;
  }
  lexer.fail(keyword, fmt::format("unknown directive '{}': misspelt, or from a newer lockstep", keyword.text));
}

Lines setting_directives(const Test& test) {
  const Settings& settings = test.settings;
  Lines lines{fmt::format("format {}", format_version)};
  if (!settings.origin.empty()) lines.push_back("origin " + ir::text::quote(settings.origin));
  if (test.generated) lines.emplace_back("generated");
  if (settings.rules) lines.push_back(fmt::format("rules {}", lockstep::name_of(*settings.rules)));
  CompileOptions options = settings.compile;
  options.robustness = {};  // It is written as features.
  if (options != CompileOptions{}) lines.push_back("options " + ir::text::quote(to_string(options)));
  if (!settings.device.empty()) lines.push_back("device " + ir::text::quote(settings.device));
  if (settings.subgroup_size != 0)
    lines.push_back(fmt::format("subgroup_size {}", subgroup_size_within(settings, 8, 32)));
  if (settings.garbage_seed != 0) lines.push_back(fmt::format("garbage_seed {:#x}", settings.garbage_seed));
  if (settings.style != 0)
    lines.push_back(fmt::format("style {:#x} {}", settings.style, index_of(spirv::Spelling::count)));
  if (settings.spellings != spirv::all_spellings)
    lines.push_back(spellings_line("spellings", spirv::members_of(settings.spellings)));
  if (settings.glsl_spellings)
    lines.push_back(spellings_line("glsl_spellings", glsl::members_of(*settings.glsl_spellings)));
  if (!settings.tool_passes.empty()) lines.emplace_back("tool_passes");
  for (const std::string& pass : settings.tool_passes) lines.back() += ' ' + ir::text::quote(pass);
  return lines;
}

Lines address_directives(const Test& test, const WrittenNames& names) {
  Lines lines;
  for (size_t i = 0; i < test.buffers.size(); ++i) {
    for (const AddressOf& address : test.buffers[i].addresses) {
      lines.push_back(
          fmt::format("address {} offset={} of {}", names.buffers[i], address.offset, names.buffers[address.buffer]));
      if (address.within != 0) lines.back() += fmt::format(" plus={}", address.within);
    }
  }
  return lines;
}

std::vector<std::vector<Expect::Number>> runs_of(const Expect& expect, size_t longest) {
  std::vector<std::vector<Expect::Number>> runs;
  const auto continues = [&](const Expect::Number& last, const Expect::Number& next) {
    return next.offset == last.offset + expect.format.bits / 8U && next.tolerance.unit == last.tolerance.unit &&
           next.tolerance.amount == last.tolerance.amount;
  };
  for (const Expect::Number& number : expect.numbers) {
    if (runs.empty() || runs.back().size() == longest || !continues(runs.back().back(), number)) runs.emplace_back();
    runs.back().push_back(number);
  }
  return runs;
}

Lines expect_directives(const Expect& expect, const WrittenNames& names) {
  const std::string head = "expect " + names.buffers[expect.buffer];
  if (expect.pixels) return {head + pixels_text(*expect.pixels)};
  const std::string comparison =
      fmt::format("{} {}", word_for(relation_words, expect.relation), name_of(expect.format));
  if (expect.other_buffer) {
    const bool has_limit = expect.relation >= Expect::Relation::rmse;
    return {fmt::format("{} {} buffer {}{}", head, comparison, names.buffers[*expect.other_buffer],
                        has_limit ? " tolerance " + real_text(expect.limit) : "")};
  }
  Lines lines;
  for (const std::vector<Expect::Number>& run : runs_of(expect, 8)) {
    std::string line = fmt::format("{} offset={} {}", head, run[0].offset, comparison);
    for (const Expect::Number& number : run) {
      line += ' ' + ir::text::format_scalar(number.bits & low_mask(expect.format.bits), type_of(expect.format));
    }
    lines.push_back(line + tolerance_text(run[0].tolerance));
  }
  return lines;
}

std::string name_of(NumberFormat format) {
  return "uif"[static_cast<size_t>(format.kind)] + std::to_string(format.bits);
}

ir::Type type_of(NumberFormat format) {
  return format.kind == NumberFormat::Kind::floating ? ir::float_type(format.bits) : ir::int_type(format.bits);
}

NumberFormat take_format(Lexer& lexer) {
  std::string name(lexer.peek().text);
  const bool is_signed = name.starts_with('i');
  if (is_signed) name[0] = 'u';
  const std::optional<ir::Type> type = ir::text::numeric_type_named(name);
  if (!type || type->components != 1 || type->is_bool()) lexer.fail_expected("a type such as u32, i32 or f32");
  lexer.take();
  return is_signed ? NumberFormat{NumberFormat::Kind::signed_int, type->bits} : format_of(*type);
}

uint32_t take_buffer(Lexer& lexer, const Test& test) {
  const Token name = lexer.expect(TokenKind::word, "the name of a buffer");
  const std::optional<uint32_t> index = index_named(test.buffers, name.text);
  if (!index) lexer.fail(name, fmt::format("there is no buffer '{}'", name.text));
  return *index;
}

}  // namespace lockstep::formats
