// The formats of texels and vertex attributes, by Vulkan's names and numbers.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "interpreter/graphics/batch.h"
#include "interpreter/graphics/known.h"

namespace lockstep::graphics {

enum class Numeric : uint8_t { unorm, snorm, uscaled, sscaled, uint, sint, srgb, sfloat, ufloat };

struct Channel {
  uint8_t component = 0;  // Red or depth, green or stencil, blue, alpha.
  uint8_t first_bit = 0, bits = 0;
  Numeric numeric = Numeric::unorm;

  bool is_integer() const { return numeric == Numeric::uint || numeric == Numeric::sint; }  // As a shader sees it.
  bool is_float() const { return numeric >= Numeric::sfloat; }                              // As it is stored.
  bool is_signed() const {
    return numeric == Numeric::snorm || numeric == Numeric::sscaled || numeric == Numeric::sint;
  }
  bool is_whole_bytes() const { return first_bit % 8 == 0 && (bits == 8 || bits == 16 || bits == 32); }
};

struct Format {
  std::string name;  // Empty if we lack the format.
  uint32_t bytes = 0;
  std::vector<Channel> channels;  // In the order of the name.
  bool has_depth = false, has_stencil = false;

  bool is_integer() const { return channels[0].is_integer(); }
  bool is_normalized() const { return !is_integer() && !channels[0].is_float(); }
};

const Format& format_of(uint8_t number);
std::optional<uint8_t> format_named(std::string_view name);  // "R8G8B8A8_UNORM"

std::optional<uint8_t> format_in_spirv(uint8_t image_format);  // None for `Unknown`.

// Where a texel lies.
struct TexelPlace {
  uint8_t* bytes = nullptr;
  uint32_t buffer = 0, offset = 0;
  Ledger* ledger = nullptr;
};

// Without a ledger nothing is in doubt, and only the bits count.
uint32_t read_bits(const Channel& channel, const uint8_t* texel);
void write_bits(const Channel& channel, uint8_t* texel, uint32_t bits);
Known read_tracked(const Channel& channel, const TexelPlace& place);
void write_tracked(const Channel& channel, const TexelPlace& place, const Known& value);

inline Known read_channel(const Channel& channel, const TexelPlace& place) {
  return place.ledger ? read_tracked(channel, place) : Known{read_bits(channel, place.bytes)};
}
inline void write_channel(const Channel& channel, const TexelPlace& place, const Known& value) {
  place.ledger ? write_tracked(channel, place, value) : write_bits(channel, place.bytes, value.bits);
}

// For each lane, the 32-bit words of the texel that holds its exact components. Words beyond it are unset.
std::array<Row, 4> pack_texels(const Format& format, const std::array<const Row*, 4>& components, uint32_t lanes);

// Components that the format lacks read as 0, 0, 0, 1.
Texel read_texel(const Format& format, const TexelPlace& place);
void write_texel(const Format& format, const TexelPlace& place, const Texel& texel);

// The value once it has been stored and read again.
Known quantized(const Channel& channel, const Known& value, bool is_loose);

}  // namespace lockstep::graphics
