// A 32-bit value in a fixed-function unit, with what else would be as legal.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace lockstep::graphics {

enum class Doubt : uint8_t { none, bounded, unknown, undefined };

struct Known {
  uint32_t bits = 0;
  Doubt doubt = Doubt::none;
  double low = 0, high = 0;  // If bounded. A zero between them may have either sign.

  static Known of(float value) { return {std::bit_cast<uint32_t>(value)}; }
  static Known within(float value, double least, double most) {
    const Doubt how =
        std::isfinite(least) && std::isfinite(most) && std::isfinite(value) ? Doubt::bounded : Doubt::unknown;
    return {std::bit_cast<uint32_t>(value), how, std::min<double>(least, value), std::max<double>(most, value)};
  }

  bool is_exact() const { return doubt == Doubt::none; }
  bool is_lost() const { return doubt >= Doubt::unknown; }
  float real() const { return std::bit_cast<float>(bits); }
  double least() const { return doubt == Doubt::bounded ? low : real(); }
  double most() const { return doubt == Doubt::bounded ? high : real(); }
  Known with(Doubt more) const { return {bits, std::max(doubt, more), low, high}; }

  // This value, where `other` would be right too.
  Known or_else(const Known& other, bool is_float) const {
    if (is_exact() && other.is_exact() && bits == other.bits) return *this;
    if (is_lost() || other.is_lost() || !is_float || std::isnan(other.real()))
      return with(std::max(Doubt::unknown, other.doubt));
    return within(real(), std::min(least(), other.least()), std::max(most(), other.most()));
  }
};

using Texel = std::array<Known, 4>;

// What a tracked run knows of the buffers. A plain run has none, and then nothing is in doubt.
class Ledger {
 public:
  virtual ~Ledger() = default;

  // Whether the rules are Vulkan's. Ours fix what our own rasterizer, sampler and output merger make of exact values.
  virtual bool is_loose() const = 0;
  // Of 1, 2 or 4 bytes. The bounds are a float's of that size, or else an integer's.
  virtual Known doubt_at(uint32_t buffer, uint32_t offset, unsigned size, bool is_float) = 0;
  virtual void note(uint32_t buffer, uint32_t offset, unsigned size, bool is_float, const Known& value) = 0;
  virtual void lose_buffer(uint32_t buffer) = 0;  // A write of this dispatch or draw may land anywhere in it.
};

inline bool is_loose(const Ledger* ledger) { return ledger && ledger->is_loose(); }

}  // namespace lockstep::graphics
