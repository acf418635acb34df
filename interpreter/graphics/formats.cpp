#include "interpreter/graphics/formats.h"

#include <cctype>

#include "compiler/ir/floats.h"

namespace lockstep::graphics {
namespace {

constexpr std::array<std::string_view, 9> numeric_names{"UNORM", "SNORM", "USCALED", "SSCALED", "UINT",
                                                        "SINT",  "SRGB",  "SFLOAT",  "UFLOAT"};

// Channels in a packed word are named from its highest bits down.
Format parse(std::string name) {
  Format format{std::move(name)};
  const std::string_view text = format.name;
  unsigned total = 0;
  size_t untyped = 0;
  for (size_t at = 0; at < text.size();) {
    const std::string_view part = text.substr(at, text.find('_', at) - at);
    at += part.size() + 1;
    if (const auto* found = std::find(numeric_names.begin(), numeric_names.end(), part); found != numeric_names.end()) {
      for (; untyped < format.channels.size(); ++untyped) {
        Channel& channel = format.channels[untyped];
        channel.numeric = static_cast<Numeric>(found - numeric_names.begin());
        if (channel.numeric == Numeric::srgb && channel.component == 3) channel.numeric = Numeric::unorm;
      }
    } else if (part.starts_with("PACK")) {
      for (Channel& channel : format.channels)
        channel.first_bit = static_cast<uint8_t>(total - channel.first_bit - channel.bits);
    } else {
      for (size_t i = 0; i < part.size();) {
        const char letter = part[i++];
        unsigned bits = 0;
        while (i < part.size() && std::isdigit(part[i]) != 0) bits = 10 * bits + (part[i++] - '0');
        format.has_depth |= letter == 'D';
        format.has_stencil |= letter == 'S';
        const auto component = static_cast<uint8_t>(std::string_view("RGBADS").find(letter) % 4);
        if (letter != 'X')
          format.channels.push_back({component, static_cast<uint8_t>(total), static_cast<uint8_t>(bits)});
        total += bits;
      }
    }
  }
  format.bytes = total == 40 ? 8 : total / 8;
  return format;
}

std::vector<Format> all_formats() {
  std::vector<Format> formats(256);
  const auto add = [&](size_t first, std::initializer_list<std::string_view> layouts,
                       std::initializer_list<std::string_view> numerics, std::string_view suffix = "") {
    for (const std::string_view layout : layouts) {
      for (const std::string_view numeric : numerics) {
        formats[first++] = parse(std::string(layout).append("_").append(numeric).append(suffix));
      }
    }
  };
  add(4, {"R5G6B5", "B5G6R5", "R5G5B5A1", "B5G5R5A1", "A1R5G5B5"}, {"UNORM"}, "_PACK16");
  const auto of_bytes = {numeric_names[0], numeric_names[1], numeric_names[2], numeric_names[3],
                         numeric_names[4], numeric_names[5], numeric_names[6]};
  add(9, {"R8", "R8G8", "R8G8B8", "B8G8R8", "R8G8B8A8", "B8G8R8A8"}, of_bytes);
  add(51, {"A8B8G8R8"}, of_bytes, "_PACK32");
  add(58, {"A2R10G10B10", "A2B10G10R10"}, {"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT"}, "_PACK32");
  add(70, {"R16", "R16G16", "R16G16B16", "R16G16B16A16"},
      {"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "SFLOAT"});
  add(98, {"R32", "R32G32", "R32G32B32", "R32G32B32A32"}, {"UINT", "SINT", "SFLOAT"});
  add(122, {"B10G11R11"}, {"UFLOAT"}, "_PACK32");
  add(124, {"D16"}, {"UNORM"});
  add(125, {"X8_D24"}, {"UNORM"}, "_PACK32");
  add(126, {"D32"}, {"SFLOAT"});
  add(127, {"S8", "D16_UNORM_S8", "D24_UNORM_S8", "D32_SFLOAT_S8"}, {"UINT"});
  return formats;
}

double to_linear(double c) { return c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4); }
double from_linear(double c) { return c <= 0.0031308 ? c * 12.92 : 1.055 * std::pow(c, 1 / 2.4) - 0.055; }

double greatest_code(const Channel& channel) {
  return static_cast<double>(low_mask(channel.bits - channel.is_signed()));
}
double least_code(const Channel& channel) { return channel.is_signed() ? -greatest_code(channel) - 1 : 0; }

double whole_of(const Channel& channel, uint32_t bits) {
  return channel.is_signed() ? static_cast<double>(static_cast<int32_t>(bits)) : bits;
}

// An unsigned float is a half without its sign and its lowest bits.
unsigned bits_below_half(const Channel& channel) { return channel.numeric == Numeric::ufloat ? 15U - channel.bits : 0; }

// A code is the integer that is stored, or the value of a stored float.
double code_of(const Channel& channel, uint64_t raw) {
  if (channel.is_float()) return ir::to_double(raw << bits_below_half(channel), channel.bits == 32 ? 32 : 16);
  return static_cast<double>(channel.is_signed() ? sign_extend(raw, channel.bits) : static_cast<int64_t>(raw));
}

double value_of(const Channel& channel, double code) {
  if (channel.numeric > Numeric::snorm && channel.numeric != Numeric::srgb) return code;
  const double fraction = std::max(code / greatest_code(channel), -1.0);
  return channel.numeric == Numeric::srgb ? to_linear(fraction) : fraction;
}

// Before rounding, for a format that stores integers and is read as floats.
double code_for(const Channel& channel, double value) {
  if (std::isnan(value)) return 0;
  if (channel.numeric == Numeric::uscaled || channel.numeric == Numeric::sscaled) {
    return std::clamp(value, least_code(channel), greatest_code(channel));
  }
  value = std::clamp(value, channel.is_signed() ? -1.0 : 0.0, 1.0);
  return (channel.numeric == Numeric::srgb ? from_linear(value) : value) * greatest_code(channel);
}

// The bits that a channel stores for those of a shader's value.
[[gnu::always_inline]] inline uint32_t to_stored(const Channel& channel, uint32_t bits) {
  const auto real = std::bit_cast<float>(bits);
  if (channel.is_float()) {
    if (channel.bits == 32) return bits;
    const bool is_unsigned = channel.numeric == Numeric::ufloat;
    return is_unsigned && real < 0
               ? 0U
               : ir::double_to_half(is_unsigned ? std::fabs(real) : real) >> bits_below_half(channel);
  }
  const double code = channel.is_integer()
                          ? std::clamp(whole_of(channel, bits), least_code(channel), greatest_code(channel))
                          : std::rint(code_for(channel, real));
  return static_cast<uint32_t>(static_cast<int64_t>(code) & low_mask(channel.bits));
}

[[gnu::always_inline]] inline uint32_t from_stored(const Channel& channel, uint32_t raw) {
  if (channel.is_integer()) return static_cast<uint32_t>(channel.is_signed() ? sign_extend(raw, channel.bits) : raw);
  if (channel.bits == 32 && channel.is_float()) return raw;
  return std::bit_cast<uint32_t>(static_cast<float>(value_of(channel, code_of(channel, raw))));
}

// Nearly every attachment and texture has such channels, so they have a short way in and out.
bool is_unorm_byte(const Channel& channel) { return channel.numeric == Numeric::unorm && channel.bits == 8; }

constexpr auto unorm_bytes = [] {
  std::array<uint32_t, 256> values{};
  for (size_t code = 0; code < values.size(); ++code)
    values[code] = std::bit_cast<uint32_t>(static_cast<float>(static_cast<double>(code) / 255));
  return values;
}();

// In a form that becomes vector code.
void add_unorm_bytes(const uint32_t* __restrict values, unsigned shift, uint32_t* __restrict words) {
  constexpr int32_t one = 0x3f800000, infinity = 0x7f800000;
  for (size_t lane = 0; lane < ir::batch_lanes; ++lane) {
    const auto bits = static_cast<int32_t>(values[lane]);  // Positive floats have the order of their bits.
    const int32_t unless_nan = -static_cast<int32_t>(bits <= infinity);
    const int32_t clamped = std::min(std::max(bits, 0), one) & unless_nan;
    const double scaled = static_cast<double>(std::bit_cast<float>(clamped)) * 255;
    const double rounded = scaled + 0x1p52 - 0x1p52;  // To nearest, and ties to even.
    words[lane] |= static_cast<uint32_t>(static_cast<int32_t>(rounded)) << shift;
  }
}

// `bits` are as stored, and the bounds are codes.
Known encode_float(const Channel& channel, const Known& value, bool loose) {
  const bool is_plain = value.real() == 0 || std::fabs(value.real()) >= (channel.bits == 32 ? 0x1p-126 : 0x1p-14);
  if (channel.bits == 32)
    return loose && !(is_plain && std::isfinite(value.real())) && value.is_exact() ? value.with(Doubt::unknown) : value;
  const float real = value.real();
  const uint32_t raw = to_stored(channel, value.bits);
  const bool fits = code_of(channel, raw) == real && is_plain && std::isfinite(real);
  if (value.is_lost() || (value.is_exact() && (fits || !loose))) return {raw, value.doubt};
  const double slack = std::max(std::fabs(value.least()), std::fabs(value.most())) * 0x1p-10 + 0x1p-14;
  const bool is_moderate = value.least() > -6e4 && value.most() < 6e4;
  return {raw, is_moderate ? Doubt::bounded : Doubt::unknown, value.least() - slack, value.most() + slack};
}

Known encode(const Channel& channel, const Known& value, bool loose) {
  if (channel.is_float()) return encode_float(channel, value, loose);
  const uint32_t nearest = to_stored(channel, value.bits);
  if (channel.is_integer()) {
    const bool is_clamped = code_of(channel, nearest) != whole_of(channel, value.bits);
    return {nearest, (loose && is_clamped) || value.doubt == Doubt::bounded ? Doubt::unknown : value.doubt};
  }
  if (value.is_lost() || (value.is_exact() && !loose)) return {nearest, value.doubt};
  if (std::isnan(value.real())) return {nearest, Doubt::unknown};
  // Vulkan allows either neighbour, and for sRGB an approximation.
  const double slack = channel.numeric == Numeric::srgb ? 1 : channel.bits > 16 ? 2 : 0;
  const double low = std::floor(code_for(channel, value.least()) - slack),
               high = std::ceil(code_for(channel, value.most()) + slack);
  return {nearest, low == high ? Doubt::none : Doubt::bounded, std::max(low, least_code(channel)), high};
}

Known decode(const Channel& channel, const Known& stored, bool loose) {
  const Known value{from_stored(channel, stored.bits)};
  if (channel.is_integer()) return value.with(stored.doubt == Doubt::bounded ? Doubt::unknown : stored.doubt);
  if (stored.is_lost() || (stored.is_exact() && !loose)) return value.with(stored.doubt);
  const double real = value_of(channel, code_of(channel, stored.bits));
  if (channel.is_float()) {
    if (!stored.is_exact()) return Known::within(value.real(), stored.low, stored.high);
    if (real == 0 && stored.bits != 0) return Known::within(value.real(), 0, 0);
    const bool is_plain =
        stored.bits == 0 || (std::isfinite(real) && std::fabs(real) >= (channel.bits == 32 ? 0x1p-126 : 0x1p-14));
    return value.with(is_plain ? Doubt::none : Doubt::unknown);
  }
  if (stored.is_exact() && real == std::nearbyint(real)) return value;
  const double slack = channel.numeric == Numeric::srgb ? 0x1p-7 : 0x1p-22;
  const double low = stored.is_exact() ? real : value_of(channel, stored.low);
  const double high = stored.is_exact() ? real : value_of(channel, stored.high);
  return Known::within(value.real(), low - slack * std::fabs(low), high + slack * std::fabs(high));
}

// The bytes that hold a channel's bits.
struct Span {
  explicit Span(const Channel& channel)
      : first(channel.first_bit / 8U), shift(channel.first_bit % 8U), size((shift + channel.bits + 7U) / 8) {}
  unsigned first, shift, size;
};

uint32_t load_stored(const Channel& channel, const uint8_t* texel) {
  const Span span(channel);
  return static_cast<uint32_t>(read_bytes(texel + span.first, span.size) >> span.shift & low_mask(channel.bits));
}

void put_stored(const Channel& channel, uint8_t* texel, uint32_t raw) {
  const Span span(channel);
  const uint64_t others = read_bytes(texel + span.first, span.size) & ~(low_mask(channel.bits) << span.shift);
  write_bytes(texel + span.first, span.size, others | uint64_t{raw} << span.shift);
}

}  // namespace

const Format& format_of(uint8_t number) {
  static const std::vector<Format> formats = all_formats();
  return formats[number];
}

std::optional<uint8_t> format_named(std::string_view name) {
  for (uint8_t number = 1; number != 0 && !name.empty(); ++number) {
    if (format_of(number).name == name) return number;
  }
  return std::nullopt;
}

std::optional<uint8_t> format_in_spirv(uint8_t image_format) {
  constexpr std::array<uint8_t, 39> numbers{109, 97, 100, 37,  38, 103, 83, 122, 76,  91, 64, 77,  16,
                                            70,  9,  92,  78,  17, 71,  10, 108, 96,  42, 99, 102, 82,
                                            21,  75, 14,  107, 95, 41,  98, 68,  101, 81, 20, 74,  13};
  return image_format - 1U < numbers.size() ? std::optional(numbers[image_format - 1U]) : std::nullopt;
}

[[gnu::flatten]] uint32_t read_bits(const Channel& channel, const uint8_t* texel) {
  if (is_unorm_byte(channel)) return unorm_bytes[texel[channel.first_bit / 8]];
  return from_stored(channel, load_stored(channel, texel));
}

[[gnu::flatten]] void write_bits(const Channel& channel, uint8_t* texel, uint32_t bits) {
  put_stored(channel, texel, to_stored(channel, bits));
}

[[gnu::flatten]] std::array<Row, 4> pack_texels(const Format& format, const std::array<const Row*, 4>& components,
                                                uint32_t lanes) {
  std::array<Row, 4> words;
  for (uint32_t i = 0; 4 * i < format.bytes; ++i) words[i].fill(0);
  for (const Channel channel : format.channels) {
    const Row& values = *components[channel.component];
    Row& word = words[channel.first_bit / 32];
    uint32_t stored = 0, changes = 0;
    for (const uint32_t value : values) changes |= value ^ values[0];
    if (changes == 0) {
      stored = to_stored(channel, values[0]) << channel.first_bit % 32;
      for (uint32_t& one : word) one |= stored;
      continue;
    }
    if (is_unorm_byte(channel)) {
      add_unorm_bytes(values.data(), channel.first_bit % 32, word.data());
      continue;
    }
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      if (lane == 0 || values[lane] != values[lane - 1])
        stored = to_stored(channel, values[lane]) << channel.first_bit % 32;
      word[lane] |= stored;
    }
  }
  return words;
}

Known read_tracked(const Channel& channel, const TexelPlace& place) {
  const Span span(channel);
  Known stored;
  if (channel.is_whole_bytes()) {
    stored = place.ledger->doubt_at(place.buffer, place.offset + span.first, span.size, channel.is_float());
  } else {
    for (unsigned i = 0; i < span.size; ++i) {
      // The doubt may be a neighbour's, so it does not prove this channel undefined.
      const Known byte = place.ledger->doubt_at(place.buffer, place.offset + span.first + i, 1, false);
      stored = stored.with(std::min(byte.doubt, Doubt::unknown));
    }
  }
  stored.bits = load_stored(channel, place.bytes);
  return decode(channel, stored, is_loose(place.ledger));
}

void write_tracked(const Channel& channel, const TexelPlace& place, const Known& value) {
  const Span span(channel);
  const Known stored = encode(channel, value, is_loose(place.ledger));
  put_stored(channel, place.bytes, stored.bits);
  if (channel.is_whole_bytes())
    return place.ledger->note(place.buffer, place.offset + span.first, span.size, channel.is_float(), stored);
  // The ledger knows no part of a byte, so one that is shared keeps its doubt.
  for (uint32_t i = 0, at = place.offset + span.first; i < span.size; ++i, ++at) {
    const bool is_shared = (i == 0 && span.shift != 0) || 8 * (i + 1) > span.shift + channel.bits;
    const Known old = is_shared ? place.ledger->doubt_at(place.buffer, at, 1, false) : Known{};
    place.ledger->note(place.buffer, at, 1, false,
                       old.with(stored.doubt == Doubt::bounded ? Doubt::unknown : stored.doubt));
  }
}

Texel read_texel(const Format& format, const TexelPlace& place) {
  Texel texel{{{}, {}, {}, format.is_integer() ? Known{1} : Known::of(1)}};
  for (const Channel& channel : format.channels) {
    if (place.ledger) {
      texel[channel.component] = read_tracked(channel, place);
    } else {
      texel[channel.component].bits = read_bits(channel, place.bytes);
    }
  }
  return texel;
}

void write_texel(const Format& format, const TexelPlace& place, const Texel& texel) {
  for (const Channel& channel : format.channels) write_channel(channel, place, texel[channel.component]);
}

Known quantized(const Channel& channel, const Known& value, bool is_loose) {
  if (value.is_exact() && !is_loose) return {from_stored(channel, to_stored(channel, value.bits))};
  return decode(channel, encode(channel, value, is_loose), is_loose);
}

}  // namespace lockstep::graphics
