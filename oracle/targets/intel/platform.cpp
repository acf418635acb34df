#include "oracle/targets/intel/platform.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/eu/isa/gen9/device.h"
#include "compiler/eu/isa/xe/device.h"

namespace lockstep::intel {

std::span<const Platform> platforms() {
  using enum Chip::Kind;
  static constexpr std::array<Platform, 7> all{{
      {"skl", "Skylake", "Gen9", "skl", {0x1912, old}, eu::gen9::device},
      {"tgl", "Tiger Lake", "Gen12", "tgllp", {0x9A49, old}, eu::xe::gen12},
      {"dg2", "Alchemist", "Xe-HPG", "acm-g10", {0x56A0, discrete}, eu::xe::hpg},
      {"mtl", "Meteor Lake", "Xe-LPG", "mtl", {0x7D55, integrated}, eu::xe::lpg},
      {"lnl", "Lunar Lake", "Xe2", "lnl-m", {0x64A0, integrated}, eu::xe::xe2},
      {"bmg", "Battlemage", "Xe2", "bmg", {0xE20B, discrete}, eu::xe::xe2},
      {"ptl", "Panther Lake", "Xe3", "ptl", {0xB080, integrated}, eu::xe::xe3},
  }};
  return all;
}

std::vector<std::string_view> platform_names() {
  std::vector<std::string_view> names;
  for (const Platform& platform : platforms()) names.push_back(platform.name);
  return names;
}

const Platform& platform_named(std::string_view name) {
  for (const Platform& platform : platforms()) {
    if (name.empty() || platform.name == name) return platform;
  }
  reject(fmt::format("there is no device '{}'; the devices are {}", name, fmt::join(platform_names(), ", ")));
}

}  // namespace lockstep::intel
