// The little that the layer needs to know of a shader. Linking a SPIR-V library for it would load that into the
// program.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string_view>

namespace lockstep::capture::layer {

struct Interface {
  std::set<std::pair<uint32_t, uint32_t>> bindings;  // The sets and binding numbers that the entry point uses.
  bool uses_addresses = false;
};

// It is safe on any words.
Interface interface_of(std::span<const uint32_t> words, std::string_view entry);

}  // namespace lockstep::capture::layer
