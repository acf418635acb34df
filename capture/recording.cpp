#include "capture/recording.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <nlohmann/json.hpp>

#include "support/bits.h"

namespace lockstep::capture {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Region, size, address, has_result, is_shared)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImageShape, view_type, extent, levels, layers, is_swizzled)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SamplerState, mag_filter, min_filter, mipmap_mode, address_modes, border, compare_op,
                                   compares, is_unnormalized, is_anisotropic, is_extended, lod_bias, min_lod, max_lod)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Descriptor, set, binding, element, type, missing, region, offset, size, format,
                                   image, sampler)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Constant, id, size, bits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AddressRange, address, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recording, device, driver, program, pipeline, features, subgroup_sizes, entry,
                                   specializations, first_group, groups, indirect, push_constants, unpushed,
                                   descriptors, regions, unsaved, has_overlapping_views)

namespace {

constexpr std::string_view signature = "lockstep capture ", first_line = "lockstep capture 1\n";
constexpr char finished = 'F', unfinished = 'U';

bool write_all(int file, const void* bytes, size_t size) {
  for (const char* rest = static_cast<const char*>(bytes); size != 0;) {
    const ssize_t written = write(file, rest, size);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    rest += written;
    size -= written;
  }
  return true;
}

class Parser {
 public:
  Parser(std::string_view contents, const std::string& path) : rest_(contents), path_(path) {}

  Recording parse() {
    if (!rest_.starts_with(signature)) fail("1: not a file that `lockstep capture` wrote");
    if (!rest_.starts_with(first_line)) fail("1: the format is newer than this lockstep, which reads version 1");
    take(first_line.size());
    const std::string_view header = rest_.substr(0, rest_.find('\n'));
    take(header.size() + 1);
    uint64_t module_size = 0;
    try {
      const auto json = nlohmann::json::parse(header);
      json.get_to(recording_);
      json.at("module_size").get_to(module_size);
    } catch (const nlohmann::json::exception& error) {
      fail(std::string("2: the header is damaged: ") + error.what());
    }
    recording_.module = {take(module_size), module_size};
    take_regions();
    check_indices();
    if (recording_.indirect != no_region)
      std::memcpy(recording_.groups.data(), recording_.regions[recording_.indirect].before, sizeof recording_.groups);
    return std::move(recording_);
  }

 private:
  [[noreturn]] void fail(const std::string& why) const { reject(path_ + ':' + why); }

  const uint8_t* take(uint64_t size) {
    if (size > rest_.size()) fail(" the file is cut short");
    return reinterpret_cast<const uint8_t*>(std::exchange(rest_, rest_.substr(size)).data());
  }

  void take_regions() {
    for (Region& region : recording_.regions) region.after = region.before = take(region.size);
    const uint8_t ending = *take(1);
    if (ending != finished && ending != unfinished) fail(" the data does not fit the header");
    recording_.is_finished = ending == finished;
    for (Region& region : recording_.regions) {
      if (recording_.is_finished && region.has_result) region.after = take(region.size);
    }
    if (!rest_.empty()) fail(" there is more data than the header says");
  }

  void require_range(uint32_t index, uint64_t offset, uint64_t size, const std::string& user) const {
    if (index == no_region) return;
    if (index >= recording_.regions.size()) fail("2: " + user + " names a region that the file lacks");
    const uint64_t total = recording_.regions[index].size;
    if (offset > total || size > total - offset) fail("2: " + user + " reaches beyond its region");
  }

  void check_indices() const {
    require_range(recording_.indirect, 0, sizeof recording_.groups, "the indirect dispatch");
    require_range(recording_.push_constants, 0, 0, "`push_constants`");
    if (recording_.push_constants == no_region && !recording_.unpushed.empty()) fail("2: `unpushed` is of no region");
    for (const uint32_t offset : recording_.unpushed) require_range(recording_.push_constants, offset, 4, "`unpushed`");
    for (const Descriptor& one : recording_.descriptors)
      require_range(one.region, one.offset, one.size, "a descriptor");
  }

  std::string_view rest_;
  const std::string& path_;
  Recording recording_;
};

}  // namespace

std::vector<Pointer> pointers_in(const Recording& recording, const Region& region) {
  std::vector<std::pair<uint64_t, uint32_t>> starts;
  for (uint32_t i = 0; i < recording.regions.size(); ++i) {
    if (recording.regions[i].address != 0) starts.emplace_back(recording.regions[i].address, i);
  }
  std::ranges::sort(starts);
  std::vector<Pointer> pointers;
  // An address may be stored as two 32-bit words.
  for (uint64_t at = 0; !starts.empty() && at + 8 <= region.size; at += 4) {
    const uint64_t value = read_bytes(region.before + at, 8);
    if (value < starts.front().first) continue;
    const auto [start, target] = std::ranges::upper_bound(starts, std::pair(value, no_region))[-1];
    if (value - start >= recording.regions[target].size) continue;
    pointers.push_back({at, target});
    at += 4;
  }
  return pointers;
}

std::string header_of(const Recording& recording) {
  nlohmann::json json = recording;
  json["module_size"] = recording.module.size();
  return std::string(first_line) + json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

bool write_recording(int file, std::string_view header, const Recording& recording, bool is_finished) {
  bool is_written = write_all(file, header.data(), header.size()) &&
                    write_all(file, recording.module.data(), recording.module.size());
  for (const Region& region : recording.regions) is_written = is_written && write_all(file, region.before, region.size);
  is_written = is_written && write_all(file, is_finished ? &finished : &unfinished, 1);
  for (const Region& region : recording.regions) {
    if (is_finished && region.has_result) is_written = is_written && write_all(file, region.after, region.size);
  }
  return is_written;
}

Result<Recording> parse_recording(std::string_view contents, const std::string& path) {
  return guarded([&] { return Parser(contents, path).parse(); });
}

}  // namespace lockstep::capture
