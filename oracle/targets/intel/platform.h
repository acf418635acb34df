// The GPUs that the simulator can stand in for.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "compiler/eu/isa/device.h"
#include "oracle/targets/intel/render_node.h"

namespace lockstep::intel {

struct Platform {
  std::string_view name;  // For --device.
  std::string_view title, architecture;
  std::string_view ocloc_name;
  Chip chip;
  const eu::Device& device;

  uint32_t narrowest_simd() const { return device.register_bytes / 4; }
};

std::span<const Platform> platforms();  // The first is the default.
std::vector<std::string_view> platform_names();
const Platform& platform_named(std::string_view name);  // Or the default, for no name. It may `reject` the name.

}  // namespace lockstep::intel
