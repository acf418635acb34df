#include "compiler/ir/text/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "compiler/ir/floats.h"

namespace lockstep::ir::text {
namespace {

bool has_hex_prefix(std::string_view text) { return text.starts_with("0x") || text.starts_with("0X"); }

bool strip_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

template <class T, class Format>
std::optional<T> parse_whole(std::string_view text, Format format) {
  T value{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value, format);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

uint64_t quiet_nan(unsigned bits) { return infinity_bits(bits) | uint64_t{1} << (fraction_bits(bits) - 1); }

std::optional<uint64_t> parse_magnitude(std::string_view text, unsigned bits) {
  if (text == "inf") return infinity_bits(bits);
  if (text == "nan") return quiet_nan(bits);
  if (text.starts_with('-')) return std::nullopt;
  const bool hex = has_hex_prefix(text);
  if (hex && text.find_first_of("pP.") == std::string_view::npos) {
    const std::optional<uint64_t> raw = parse_unsigned(text);
    return raw && *raw <= low_mask(bits) ? raw : std::nullopt;
  }
  if (hex) text.remove_prefix(2);
  const auto format = hex ? std::chars_format::hex : std::chars_format::general;
  // By way of a double, a decimal near the midpoint of two floats would be rounded twice.
  if (bits == 32) {
    if (const auto single = parse_whole<float>(text, format)) return std::bit_cast<uint32_t>(*single);
  }
  const std::optional<double> value = parse_whole<double>(text, format);
  if (!value || !is_finite(from_double(*value, bits), bits)) return std::nullopt;
  return from_double(*value, bits);
}

template <class Float>
std::string shortest(Float value) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr};
}

std::string shortest_half(uint64_t half) {
  const double value = to_double(half, 16);
  for (int digits = 1; digits < 5; ++digits) {
    const double rounded =
        parse_whole<double>(fmt::format("{:.{}g}", value, digits), std::chars_format::general).value();
    if (from_double(rounded, 16) == half) return shortest(rounded);
  }
  return fmt::format("{:.5g}", value);
}

void append_run(std::string& text, size_t& line_start, const std::string& item) {
  constexpr size_t line_width = 96;
  if (text.size() - line_start + item.size() > line_width) {
    text += " \\\n ";
    line_start = text.size();
  }
  text += ' ';
  text += item;
}

}  // namespace

std::optional<uint64_t> parse_unsigned(std::string_view text) {
  return has_hex_prefix(text) ? parse_whole<uint64_t>(text.substr(2), 16) : parse_whole<uint64_t>(text, 10);
}

std::optional<uint64_t> parse_integer(std::string_view text, unsigned bits) {
  const bool negative = strip_sign(text);
  const std::optional<uint64_t> magnitude = parse_unsigned(text);
  if (!magnitude || *magnitude > (negative ? sign_bit(bits) : low_mask(bits))) return std::nullopt;
  return (negative ? 0 - *magnitude : *magnitude) & low_mask(bits);
}

std::optional<uint64_t> parse_float(std::string_view text, unsigned bits) {
  const bool negative = strip_sign(text);
  const std::optional<uint64_t> magnitude = parse_magnitude(text, bits);
  return magnitude && negative ? *magnitude ^ sign_bit(bits) : magnitude;
}

std::string format_float(uint64_t value, unsigned bits) {
  const uint64_t magnitude = value & low_mask(bits - 1);
  const std::string sign = magnitude == value ? "" : "-";
  if (magnitude == infinity_bits(bits)) return sign + "inf";
  if (magnitude == quiet_nan(bits)) return sign + "nan";
  if (is_nan(value, bits)) return fmt::format("{:#x}", value);
  const std::string digits = bits == 16   ? shortest_half(magnitude)
                             : bits == 32 ? shortest(std::bit_cast<float>(static_cast<uint32_t>(magnitude)))
                                          : shortest(std::bit_cast<double>(magnitude));
  return sign + digits + (digits.find_first_of(".e") == std::string::npos ? ".0" : "");
}

std::string format_scalar(uint64_t value, Type type) {
  if (type.is_float()) return format_float(value, type.bits);
  if (type.is_bool()) return value != 0 ? "true" : "false";
  if (value < 10'000) return std::to_string(value);
  const int64_t as_signed = sign_extend(value, std::max<unsigned>(type.bits, 1));
  return as_signed < 0 && as_signed > -256 ? std::to_string(as_signed) : fmt::format("{:#x}", value);
}

std::optional<Type> numeric_type_named(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, Type>, 8> scalars{
      {{"b1", b1}, {"u8", u8}, {"u16", u16}, {"u32", u32}, {"u64", u64}, {"f16", f16}, {"f32", f32}, {"f64", f64}}};
  const size_t times = name.find('x');
  const unsigned components =
      times == std::string_view::npos ? 1 : parse_whole<unsigned>(name.substr(times + 1), 10).value_or(0);
  if (components == 0 || components > max_components) return std::nullopt;
  for (const auto& [scalar_name, type] : scalars) {
    if (scalar_name == name.substr(0, times)) return type.vector(components);
  }
  return std::nullopt;
}

std::string numeric_type_name(Type type) {
  const std::string scalar = (type.is_float() ? 'f' : type.is_bool() ? 'b' : 'u') + std::to_string(type.bits);
  return type.components == 1 ? scalar : scalar + 'x' + std::to_string(type.components);
}

bool is_literal(const Token& token) {
  return token.kind == TokenKind::number || token.text == "inf" || token.text == "nan" || token.text == "true" ||
         token.text == "false";
}

Literal take_literal(Lexer& lexer) {
  const bool negative = lexer.accept("-");
  if (!is_literal(lexer.peek())) lexer.fail_expected("a number");
  return {lexer.take(), negative};
}

Type type_by_spelling(std::string_view literal) {
  strip_sign(literal);
  if (literal == "true" || literal == "false") return b1;
  return literal.find_first_of(has_hex_prefix(literal) ? ".pP" : ".eEn") == std::string_view::npos ? u32 : f32;
}

uint64_t literal_bits(const Lexer& lexer, const Literal& literal, Type type) {
  const std::string text = (literal.negative ? "-" : "") + std::string(literal.token.text);
  std::optional<uint64_t> bits;
  if (type.is_float()) bits = parse_float(text, type.bits);
  if (type.is_int()) bits = parse_integer(text, type.bits);
  if (type.is_bool() && (text == "true" || text == "1")) bits = 1;
  if (type.is_bool() && (text == "false" || text == "0")) bits = 0;
  if (!bits) lexer.fail(literal.token, fmt::format("{} is not a value of type {}", text, numeric_type_name(type)));
  return *bits;
}

Bytes take_data(Lexer& lexer, Type type) {
  Bytes bytes;
  while (true) {
    if (const std::optional<Type> named = numeric_type_named(lexer.peek().text)) {
      if (named->components != 1) lexer.fail_expected("a scalar type");
      type = *named;
      lexer.take();
      continue;
    }
    if (!is_literal(lexer.peek()) && !lexer.at("-")) return bytes;
    const Token start = lexer.peek();
    size_t count = 1;
    if (lexer.peek_second().text == "*") {
      count = lexer.take_integer(max_data_bytes);
      lexer.take();
    }
    const uint64_t bits = literal_bits(lexer, take_literal(lexer), type);
    const unsigned size = type.component_bytes();
    size_t at = bytes.size();
    if (at + count * size > max_data_bytes) lexer.fail(start, "the data is larger than 256 MiB");
    for (bytes.resize(at + count * size); at < bytes.size(); at += size) write_bytes(&bytes[at], size, bits);
    lexer.accept(",");
  }
}

std::string format_data(std::span<const uint8_t> bytes, Type element) {
  std::string text = numeric_type_name(element);
  size_t line_start = 0;
  const unsigned size = element.component_bytes();
  const size_t count = bytes.size() / size;
  for (size_t i = 0, run = 0; i < count; i += run) {
    const uint64_t value = read_bytes(&bytes[i * size], size);
    for (run = 1; i + run < count && read_bytes(&bytes[(i + run) * size], size) == value;) ++run;
    if (run < 4) run = 1;
    append_run(text, line_start, (run > 1 ? std::to_string(run) + '*' : "") + format_scalar(value, element));
  }
  if (bytes.size() % size != 0) text += ' ' + format_data(bytes.subspan(count * size), u8);
  return text;
}

std::string format_resource(const Resource& resource) {
  if (resource == push_constants) return " push";
  return fmt::format("{} binding={}{}", resource.set != 0 ? fmt::format(" set={}", resource.set) : "", resource.binding,
                     resource.element != 0 ? fmt::format(" element={}", resource.element) : "");
}

bool accept_resource_field(Lexer& lexer, Resource& resource) {
  if (lexer.accept("push")) {
    resource = push_constants;
    return true;
  }
  if (lexer.at("binding") && resource == push_constants) resource = {};
  return lexer.accept_field("set", resource.set) || lexer.accept_field("binding", resource.binding) ||
         lexer.accept_field("element", resource.element);
}

}  // namespace lockstep::ir::text
