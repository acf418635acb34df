// The parts of a test that both of our writers put in our own syntax: after a dot in the IR's text form, and after
// "# lockstep:" in AmberScript. They use the tokens of the IR's text form.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/text/lexer.h"
#include "oracle/formats/parts.h"

namespace lockstep::formats {

using ir::text::Lexer;

// Raise it when a file gains something that an older release would misread. An unknown directive needs no new version.
inline constexpr uint32_t format_version = 1;

inline constexpr std::string_view amber_directive_prefix = "# lockstep:";
// With it, the name of a shader in SPIR-V is that of the GLSL which a reproducer records for it.
inline constexpr std::string_view amber_source_suffix = "_source";

// Reads a setting, a requirement, `type`, `address` or `expect`, up to the end of its line. Any other word is an error.
void read_directive(Lexer& lexer, Test& test);

using Lines = std::vector<std::string>;
Lines setting_directives(const Test& test);  // The version first; defaults are left out.
Lines address_directives(const Test& test, const WrittenNames& names);
Lines expect_directives(const Expect& expect, const WrittenNames& names);

// Splits numbers into runs, of at most `longest`, that are adjacent and have one tolerance.
std::vector<std::vector<Expect::Number>> runs_of(const Expect& expect, size_t longest);

std::string name_of(NumberFormat format);  // "u32", "i8", "f64"
NumberFormat take_format(Lexer& lexer);
ir::Type type_of(NumberFormat format);
uint32_t take_buffer(Lexer& lexer, const Test& test);

}  // namespace lockstep::formats
