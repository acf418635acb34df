#include "oracle/formats/data_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "compiler/ir/floats.h"
#include "compiler/ir/text/numbers.h"
#include "interpreter/graphics/formats.h"
#include "oracle/formats/directives.h"

namespace lockstep::formats {
namespace {

using Kind = NumberFormat::Kind;
using Unit = Expect::Tolerance::Unit;

constexpr Expect::Tolerance amber_float_tolerance{Unit::percent, 1e-6};

struct ScalarNames {
  NumberFormat format;
  std::string_view amber, glsl, glsl_prefix, opencl;
};

constexpr ScalarNames scalar_names[] = {
    {{Kind::signed_int, 8}, "int8", "int8_t", "i8", "char"},
    {{Kind::signed_int, 16}, "int16", "int16_t", "i16", "short"},
    {{Kind::signed_int, 32}, "int32", "int", "i", "int"},
    {{Kind::signed_int, 64}, "int64", "int64_t", "i64", "long"},
    {{Kind::unsigned_int, 8}, "uint8", "uint8_t", "u8", "uchar"},
    {{Kind::unsigned_int, 16}, "uint16", "uint16_t", "u16", "ushort"},
    {{Kind::unsigned_int, 32}, "uint32", "uint", "u", "uint"},
    {{Kind::unsigned_int, 64}, "uint64", "uint64_t", "u64", "ulong"},
    {{Kind::floating, 16}, "float16", "float16_t", "f16", "half"},
    {{Kind::floating, 32}, "float", "float", "", "float"},
    {{Kind::floating, 64}, "double", "double", "d", "double"},
};

std::optional<NumberFormat> scalar_named(std::string_view ScalarNames::* language, std::string_view name) {
  for (const ScalarNames& names : scalar_names) {
    if (names.*language == name) return names.format;
  }
  return std::nullopt;
}

// "vec3", "mat4" or "mat2x3"
std::optional<DataType> shaped(std::optional<NumberFormat> scalar, std::string_view shape) {
  const bool is_matrix = shape.starts_with("mat");
  const bool well_formed = (shape.size() == 4 && (is_matrix || shape.starts_with("vec"))) ||
                           (shape.size() == 6 && is_matrix && shape[4] == 'x');
  const auto is_size = [](char c) { return c >= '2' && c <= '4'; };
  if (!scalar || !well_formed || !is_size(shape[3]) || !is_size(shape.back())) return std::nullopt;
  return DataType{*scalar, static_cast<uint32_t>(shape.back() - '0'), is_matrix ? shape[3] - uint32_t{'0'} : 1U};
}

std::optional<DataType> with_padding(std::optional<DataType> type, bool std140, bool is_array) {
  if (type) type->padded = type->rows == 3 || (std140 && (is_array || type->columns > 1));
  return type;
}

// A Vulkan format whose channels are alike, such as R32G32_SFLOAT. Normalized channels are given as integers.
std::optional<DataType> channel_format(std::string_view name) {
  const size_t split = name.find('_');
  if (split == std::string_view::npos || split == 0) return std::nullopt;
  const std::string_view mode = name.substr(split + 1), channels = name.substr(0, split);
  if (!is_among(mode, "UINT UNORM USCALED SRGB SINT SNORM SSCALED SFLOAT")) return std::nullopt;
  const Kind kind = mode == "SFLOAT"                   ? Kind::floating
                    : mode[0] == 'U' || mode == "SRGB" ? Kind::unsigned_int
                                                       : Kind::signed_int;
  const std::string_view width = channels.substr(1, channels.find_first_not_of("0123456789", 1) - 1);
  if (!is_among(width, kind == Kind::floating ? "16 32 64" : "8 16 32 64")) return std::nullopt;
  uint32_t count = 0;
  for (size_t at = 0; at < channels.size(); at += width.size() + 1, ++count) {
    if (!is_among(channels.substr(at, 1), "R G B A") || channels.substr(at + 1, width.size()) != width)
      return std::nullopt;
  }
  return DataType{{kind, static_cast<uint8_t>(ir::text::parse_unsigned(width).value_or(0))}, count};
}

uint8_t format_like(const DataType& type) {
  std::string name;
  for (uint32_t i = 0; i < type.rows; ++i) name += fmt::format("{}{}", "RGBA"[i], type.scalar.bits);
  name += type.is_float() ? "_SFLOAT" : type.scalar.kind == Kind::signed_int ? "_SINT" : "_UINT";
  return graphics::format_named(name).value_or(0);
}

}  // namespace

std::optional<DataType> amber_type(std::string_view name, bool std140) {
  const std::optional<uint8_t> known = graphics::format_named(name);
  if (std::optional<DataType> channels = channel_format(name)) {
    channels->format = known.value_or(0);
    return channels;
  }
  if (known) {
    const auto bits = static_cast<uint8_t>(8 * std::bit_ceil(graphics::format_of(*known).bytes));
    return DataType{.scalar = {name == "D32_SFLOAT" ? Kind::floating : Kind::unsigned_int, bits}, .format = *known};
  }
  const bool is_array = name.ends_with("[]");
  if (is_array) name.remove_suffix(2);
  std::optional<DataType> type;
  if (const auto scalar = scalar_named(&ScalarNames::amber, name)) type = {*scalar};
  if (const size_t open = name.find('<'); open != std::string_view::npos && name.ends_with('>')) {
    type =
        shaped(scalar_named(&ScalarNames::amber, name.substr(open + 1, name.size() - open - 2)), name.substr(0, open));
  }
  if (type && type->columns == 1) type->format = format_like(*type);
  return with_padding(type, std140, is_array);
}

std::optional<DataType> vkscript_type(std::string_view name, bool std140) {
  if (const auto scalar = scalar_named(&ScalarNames::glsl, name)) return DataType{*scalar};
  const size_t shape = std::min({name.find("vec"), name.find("mat"), name.size()});
  return with_padding(shaped(scalar_named(&ScalarNames::glsl_prefix, name.substr(0, shape)), name.substr(shape)),
                      std140, false);
}

std::optional<DataType> opencl_type(std::string_view name) {
  const size_t digits = std::min(name.find_first_of("0123456789"), name.size());
  const std::string_view width = name.substr(digits);
  const std::optional<NumberFormat> scalar = scalar_named(&ScalarNames::opencl, name.substr(0, digits));
  if (!scalar || (!width.empty() && !is_among(width, "2 3 4 8 16"))) return std::nullopt;
  return with_padding(DataType{*scalar, static_cast<uint32_t>(ir::text::parse_unsigned(width).value_or(1))}, false,
                      false);
}

void lay_out_next(const DataType& type, size_t index, uint64_t scalar, Bytes& bytes) {
  const size_t offset =
      type.scalars() == 1 && !type.padded && type.offsets.empty() ? index * type.scalar_bytes() : type.offset_of(index);
  if (offset >= bytes.size()) bytes.resize((index / type.scalars() + 1) * type.bytes());
  write_bytes(&bytes[offset], type.scalar_bytes(), scalar);
}

Bytes lay_out(const DataType& type, const std::vector<uint64_t>& scalars) {
  Bytes bytes((scalars.size() + type.scalars() - 1) / type.scalars() * type.bytes());
  for (size_t i = 0; i < scalars.size(); ++i) lay_out_next(type, i, scalars[i], bytes);
  return bytes;
}

std::optional<double> parse_real(std::string_view word) {
  std::string text(word);
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (text.find("0x") != std::string::npos && text.find('p') == std::string::npos) text += "p0";
  const std::optional<uint64_t> bits = ir::text::parse_float(text, 64);
  return bits ? std::optional(ir::to_double(*bits, 64)) : std::nullopt;
}

double take_real(ScriptText& in, std::string_view what) {
  const std::optional<double> value = parse_real(in.peek());
  if (!value) in.fail_expected(what);
  in.take(what);
  return *value;
}

uint64_t take_scalar(ScriptText& in, NumberFormat format) {
  if (format.kind == Kind::floating) return ir::from_double(take_real(in, "a number"), format.bits);
  std::string_view word = in.peek();
  if (word.ends_with(".0")) word.remove_suffix(2);
  const std::optional<uint64_t> bits = ir::text::parse_integer(word, format.bits);
  if (!bits) in.fail_expected(fmt::format("an integer of {} bits", format.bits));
  in.take("an integer");
  return *bits;
}

uint64_t amber_float_bits(double value, unsigned bits) {
  const uint64_t nearest = ir::from_double(value, bits);
  if (bits != 16 || !ir::is_finite(nearest, bits)) return nearest;
  const bool rounded_up = std::fabs(ir::to_double(nearest, bits)) > std::fabs(static_cast<float>(value));
  return ir::flush_denormal(rounded_up ? nearest - 1 : nearest, bits);
}

uint64_t take_amber_scalar(ScriptText& in, NumberFormat format) {
  return format.kind == Kind::floating ? amber_float_bits(take_real(in, "a number"), format.bits)
                                       : take_scalar(in, format);
}

Expect::Tolerance take_amber_tolerance(ScriptText& in) {
  std::string_view word = in.peek();
  if (word.ends_with(',')) word.remove_suffix(1);
  bool percent = word.ends_with('%');
  const std::optional<double> amount = parse_real(word.substr(0, word.size() - (percent ? 1 : 0)));
  if (!amount || !(*amount >= 0)) in.fail_expected("a tolerance such as 0.01 or 1%");
  in.take("a tolerance");
  percent = percent || in.accept("%");
  in.accept(",");
  return {percent ? Unit::percent : Unit::absolute, *amount};
}

std::vector<Expect> take_amber_expectations(ScriptText& in, const DataType& type, uint32_t offset,
                                            std::optional<Expect::Tolerance> tolerance, const Expect& like) {
  std::vector<Expect> all;
  size_t index = 0;
  do {
    const size_t at = offset + type.offset_of(index);
    if (at >= max_buffer_bytes) in.fail("the offset lies beyond any buffer");
    const NumberFormat format = type.scalar_at(index++);
    const bool is_float = format.kind == NumberFormat::Kind::floating;
    if (all.empty() || all.back().format != format) all.emplace_back(like).format = format;
    Expect::Number number{.offset = static_cast<uint32_t>(at)};
    number.tolerance = tolerance.value_or(is_float ? amber_float_tolerance : Expect::Tolerance{});
    const double written = parse_real(in.peek()).value_or(0);
    number.bits = take_scalar(in, format);
    // Amber compares a half with the value as written. We hold that as a half, and allow for what this rounds away.
    if (is_float && format.bits == 16 && tolerance && ir::is_finite(number.bits, 16)) {
      const double scale = tolerance->unit == Unit::percent ? std::fabs(written) / 100 : 1;
      number.tolerance = {Unit::absolute,
                          tolerance->amount * scale + std::fabs(written - ir::to_double(number.bits, 16))};
    }
    all.back().numbers.push_back(number);
  } while (!in.at_line_end());
  return all;
}

}  // namespace lockstep::formats
