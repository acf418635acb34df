// Whose promises decide which results are legal.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lockstep {

enum class Rules : uint8_t {
  ieee,    // Our IR's: round to nearest even, denormals kept, sign operations exact on a NaN.
  vulkan,  // Either neighbour, denormals flushed or kept, any NaN.
  opencl,
};

inline constexpr std::array<std::string_view, 3> rules_names{"ieee", "vulkan", "opencl"};

inline std::string_view name_of(Rules rules) { return rules_names[static_cast<size_t>(rules)]; }

inline std::optional<Rules> rules_named(std::string_view name) {
  for (size_t i = 0; i < rules_names.size(); ++i) {
    if (rules_names[i] == name) return static_cast<Rules>(i);
  }
  return std::nullopt;
}

}  // namespace lockstep
