// What Vulkan's robustness features promise of an access that is out of bounds.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace lockstep {

struct Robustness {
  enum class Level : uint8_t {
    none,
    safe,   // robustBufferAccess and robustImageAccess.
    exact,  // robustBufferAccess2 and robustImageAccess2.
  };

  Level buffers = Level::none;  // Texel buffers and vertex data too.
  Level images = Level::none;

  // By Vulkan's name, which may follow that of its structure and a dot. False for any other feature.
  bool enable(std::string_view feature);
  std::vector<std::string_view> features() const;
  bool operator==(const Robustness&) const = default;
};

}  // namespace lockstep
