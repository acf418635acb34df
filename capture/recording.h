// One compute dispatch of a program, as the layer saves it and the oracle reads it. Enumerations have Vulkan's numbers.
// docs/reference/formats.md describes the file.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace lockstep::capture {

inline constexpr std::string_view extension = ".capture";

using Data = std::span<const uint8_t>;

// A range of a buffer's memory, the texels of an image view, or constants. No two ranges overlap.
struct Region {
  uint64_t size = 0;
  uint64_t address = 0;     // On the device, if the program asked for it.
  bool has_result = false;  // False: the dispatch left it as it was.
  bool is_shared = false;   // The host or another queue could have written to it meanwhile.
  const uint8_t* before = nullptr;
  const uint8_t* after = nullptr;
};

// Its texels lie row by row, layer by layer, and level by level, without padding.
struct ImageShape {
  uint32_t view_type = 0;
  std::array<uint32_t, 3> extent{1, 1, 1};
  uint32_t levels = 1, layers = 1;
  bool is_swizzled = false;
};

struct SamplerState {
  uint32_t mag_filter = 0, min_filter = 0, mipmap_mode = 0;
  std::array<uint32_t, 3> address_modes{};
  uint32_t border = 0, compare_op = 0;
  bool compares = false, is_unnormalized = false, is_anisotropic = false;
  bool is_extended = false;  // By a flag or a structure that is not recorded.
  float lod_bias = 0, min_lod = 0, max_lod = 0;
};

inline constexpr uint32_t no_region = ~0U;

struct Descriptor {
  uint32_t set = 0, binding = 0, element = 0;
  uint32_t type = 0;    // Dynamic buffers and inline blocks appear as plain ones.
  std::string missing;  // If not empty, why its contents were not saved.
  uint32_t region = no_region;
  uint64_t offset = 0, size = 0;
  uint32_t format = 0;
  ImageShape image;
  SamplerState sampler;
};

struct Constant {
  uint32_t id = 0, size = 0;
  uint64_t bits = 0;
};

struct AddressRange {
  uint64_t address = 0, size = 0;
};

struct Recording {
  std::string device, driver, program, pipeline;
  std::vector<std::string> features;     // Of those that change what is legal.
  std::vector<uint32_t> subgroup_sizes;  // That the driver could choose from.
  Data module;
  std::string entry;
  std::vector<Constant> specializations;
  std::array<uint32_t, 3> first_group{}, groups{};
  uint32_t indirect = no_region;  // If there is one, it holds `groups`.
  uint32_t push_constants = no_region;
  std::vector<uint32_t> unpushed;  // The offsets of the words among those that the program never set.
  std::vector<Descriptor> descriptors;
  std::vector<Region> regions;
  std::vector<AddressRange> unsaved;   // The other buffers that had an address.
  bool has_overlapping_views = false;  // Of one image, which are separate regions here.
  bool is_finished = true;             // False: there are no results, since the program or the device died.
};

// Eight bytes of a region whose value lies within another.
struct Pointer {
  uint64_t offset = 0;
  uint32_t target = 0;
};
std::vector<Pointer> pointers_in(const Recording& recording, const Region& region);

std::string header_of(const Recording& recording);
// Safe in a signal handler. `header` is that of the recording, and serves whether or not it has finished.
bool write_recording(int file, std::string_view header, const Recording& recording, bool is_finished);

// The result points into `contents`. Every index and range in it has been checked.
Result<Recording> parse_recording(std::string_view contents, const std::string& path);

}  // namespace lockstep::capture
