// Scalars and lists of them as text. What is formatted parses to the same bits, in any locale.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "compiler/ir/ir.h"
#include "compiler/ir/text/lexer.h"
#include "support/bits.h"

namespace lockstep::ir::text {

inline constexpr size_t max_data_bytes = size_t{256} << 20;

std::optional<uint64_t> parse_unsigned(std::string_view text);  // Decimal, or hexadecimal after "0x".

// These take a sign, and fail on a value out of range. An integer may fit as signed or as unsigned. Where a float
// belongs, a hexadecimal integer gives its bits.
std::optional<uint64_t> parse_integer(std::string_view text, unsigned bits);
std::optional<uint64_t> parse_float(std::string_view text, unsigned bits);

std::string format_float(uint64_t value, unsigned bits);
std::string format_scalar(uint64_t value, Type type);

std::optional<Type> numeric_type_named(std::string_view name);  // "u32", "f16x4"
std::string numeric_type_name(Type type);

// A number, `inf`, `nan`, `true` or `false`, whose type may not be known yet.
struct Literal {
  Token token;
  bool negative = false;
};
bool is_literal(const Token& token);
Literal take_literal(Lexer& lexer);
Type type_by_spelling(std::string_view literal);
uint64_t literal_bits(const Lexer& lexer, const Literal& literal, Type type);

// "u32 1 2 60*0 f32 1.5". Parsing stops at the first token that is no part of the list.
Bytes take_data(Lexer& lexer, Type type = u32);
// Bytes that do not fill an `element` follow as u8. Long lists take several lines.
std::string format_data(std::span<const uint8_t> bytes, Type element = u32);

// " set=1 binding=2 element=3" without a zero set or element, or " push". Accepting reads one such word, if it is next.
std::string format_resource(const Resource& resource);
bool accept_resource_field(Lexer& lexer, Resource& resource);

}  // namespace lockstep::ir::text
