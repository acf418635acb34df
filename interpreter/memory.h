// The memory that invocations share, with bounds checks and a race detector. Executors run invocations in a fixed
// order, which would hide a missing barrier; so every access is checked against the ones that nothing orders it with.
// A failed check throws `StopRun`.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "interpreter/large_screen.h"
#include "interpreter/launch.h"
#include "interpreter/race_screen.h"
#include "support/bits.h"
#include "support/random.h"

namespace lockstep {

// A range of one region: a buffer, the workgroup's shared memory, or the shader's constants.
struct Window {
  uint32_t region = 0;
  uint32_t offset = 0, size = 0;
};

struct Access {
  uint32_t agent = 0;  // Within the workgroup: an invocation, or a hardware thread. One agent never races with itself.
  uint32_t site = 0;   // The instruction, for messages.
  bool atomic = false;
};

enum class RacePolicy : uint8_t {
  report,
  allow_same_value,  // Writes of one value, and reads around them, only draw a warning.
  // So does a write to a buffer that was read before a barrier for shared memory alone, as in a shader that works in
  // place.
  allow_early_reads,
  ignore,
};

// How closely a region is watched for races, from the cheapest way up. Only `exact` reports one. The others notice when
// they may have missed one, and the run must then be made again with the closer watch that `Memory` asks for.
enum class Watch : uint8_t {
  nothing,
  writes,  // Expects none.
  words,   // A `RaceScreen` with a cell for each 32-bit word,
  bytes,   // or for each byte.
  exact,
};

struct DispatchShape {
  uint32_t shared_bytes = 0;
  std::span<const uint8_t> constants;
  uint32_t agents_per_subgroup = 1;
  uint64_t garbage_seed = 0;
  std::string_view agent_noun = "invocation";
  std::function<std::string(uint32_t site)> describe;
  std::function<std::string(uint32_t region, uint64_t offset)> name_of_byte;  // Optional, and it may know none.
};

class Memory {
 public:
  explicit Memory(std::vector<Bytes> buffers, RacePolicy policy = RacePolicy::report);

  Bytes& buffer(uint32_t index) { return regions_[index].bytes; }  // Between dispatches.
  std::vector<Bytes> take_buffers();
  const std::optional<std::string>& warning() const { return warning_; }  // The first same-value race.

  // Each dispatch sees all that the earlier ones wrote.
  void begin_dispatch(DispatchShape shape);
  void begin_workgroup();  // Fills shared memory with garbage.

  // `kinds` are ir::MemoryKinds. A fence adds its kinds to the next barrier's.
  void fence(uint8_t kinds) { fenced_ |= kinds; }
  void barrier(uint8_t kinds);
  void subgroup_barrier(uint32_t subgroup, uint8_t kinds);

  std::optional<Window> bound(const Launch& launch, const ir::Resource& resource) const;
  Window shared() const { return whole(shared_region()); }
  Window constants() const { return whole(shared_region() + 1); }
  Window whole(uint32_t region) const { return {region, 0, static_cast<uint32_t>(regions_[region].bytes.size())}; }
  uint32_t shared_region() const { return shared_region_; }
  uint32_t region_count() const { return shared_region_ + 2; }

  // Addresses are the same at every stage. Each region starts just below a multiple of 2^32, so that a lost carry
  // shows.
  static constexpr uint64_t address_of(uint32_t region, uint32_t offset = 0) {
    return (uint64_t{region + 1} << region_shift) + region_bias + offset;
  }
  static constexpr uint64_t address_of(Window window) { return address_of(window.region, window.offset); }
  struct Place {
    Window window;
    uint64_t offset = 0;
  };
  // Gives each region another address in place of its own, as a device would. Only the IR interpreter follows that.
  void move_regions(std::vector<uint64_t> addresses) { moved_to_ = std::move(addresses); }
  uint64_t current_address(Window window) const {
    return moved_to_.empty() ? address_of(window) : moved_to_[window.region] + window.offset;
  }
  Place locate(uint64_t address, Access access) const {
    if (!moved_to_.empty()) return locate_moved(address, access);
    const uint64_t region = (address >> region_shift) - 1;
    if (region >= region_count() || region == shared_region()) bad_address(address, access);
    return {whole(static_cast<uint32_t>(region)), address - address_of(static_cast<uint32_t>(region))};
  }

  // `size` is 1, 2, 4 or 8 bytes, at any alignment. An atomic update is a load and a store that are both atomic.
  uint64_t load(Window window, uint64_t offset, unsigned size, Access access) {
    return read_bytes(reach<false>(window, offset, size, 0, access), size);
  }
  void store(Window window, uint64_t offset, unsigned size, uint64_t value, Access access) {
    write_bytes(reach<true>(window, offset, size, value, access), size, value);
  }

  // The same for many lanes at once, without atomics. All their bytes must lie in the window. The arrays are indexed by
  // lane; `values` has a uint64_t for each if the size is 8, and otherwise a uint32_t.
  struct Lanewise {
    std::span<const uint16_t> lanes;
    const uint32_t* offsets = nullptr;
    unsigned size = 4;
    uint32_t site = 0;
    std::optional<uint32_t> agent;  // Of all lanes. Without it, each is its own.
  };
  void load(Window window, const Lanewise& access, void* values);
  void store(Window window, const Lanewise& access, const void* values);

  // Buffers and shared memory start as `Watch::exact`.
  void watch(uint32_t region, Watch how);
  void assume_read_only(uint32_t buffer) { watch(buffer, Watch::writes); }
  bool assumption_failed() const;  // Some region needs a closer watch than it had.
  Watch watch_needed(uint32_t region) const;

 private:
  static constexpr unsigned region_shift = 33;
  static constexpr uint64_t region_bias = 0xFFFFFF00;

  struct Record {
    uint32_t time = 0;  // 0: never.
    uint32_t agent : 10 = 0;
    uint32_t site : 22 = 0;
  };
  // Two accesses by different agents stand for all: whoever comes next differs from one of them.
  struct Witnesses {
    Record first, second;
  };
  struct Cell {
    Record write;
    Witnesses reads;
  };
  struct FullCell : Cell {
    Witnesses atomic_loads, atomic_stores;
  };
  // A word that an atomic or a narrower access has touched. The latter splits it into a cell for each byte.
  struct Detail {
    std::array<FullCell, 4> cells;
    bool is_split = false;
  };
  struct Word : Cell {
    uint32_t detail = 0;  // If not 0, that entry of `details_` stands in for this cell.
  };
  struct Region {
    Bytes bytes;
    Watch watch = Watch::exact;
    bool is_suspect = false, has_part_words = false;
    RaceScreen screen;
    LargeScreen large_screen;  // In its place.
    ZeroedVector<Word> words;  // Under `Watch::exact`, from the first access on.
  };
  struct Conflict {
    const Record* with = nullptr;
    const char* verb = nullptr;
  };

  // Checks and records an access, and gives its bytes.
  template <bool Writes>
  uint8_t* reach(Window window, uint64_t offset, unsigned size, uint64_t value, Access access);
  template <bool Writes>
  void reach_closely(Window window, uint64_t offset, unsigned size, uint64_t value, Access access);
  [[noreturn]] void out_of_bounds(Window window, uint64_t offset, unsigned size, Access access, bool writes) const;
  [[noreturn]] void bad_address(uint64_t address, Access access) const;
  Place locate_moved(uint64_t address, Access access) const;
  void screen(uint32_t region, uint64_t at, unsigned size, uint32_t agent, RaceScreen::Kind kind);
  uint32_t tick();  // Gives the new time.
  template <class Visit>
  void for_each_cell(Region& region, uint64_t at, unsigned size, bool atomic, Visit visit);
  void forget_early_reads(Cell& cell) const;
  void detect_on_load(uint32_t region, uint64_t at, unsigned size, Access access);
  void detect_on_store(uint32_t region, uint64_t at, unsigned size, uint64_t value, Access access);
  template <bool Writes, unsigned Size, class Byte>
  void access_lanes(Window window, const Lanewise& access, Byte* values);
  template <bool Writes, class Byte>
  void access_lanes(Window window, const Lanewise& access, Byte* values);
  bool unordered(const Record& earlier, uint32_t agent, bool is_shared) const;
  void note(Witnesses& witnesses, Access access, bool is_shared) const;
  Conflict find_conflict(const FullCell& cell, Access access, bool writes, bool is_shared) const;
  std::string name_region(uint32_t region, uint64_t at) const;  // "buffer 0 (weights[3])"
  std::string describe_race(uint32_t region, uint64_t at, Access access, bool writes, Conflict conflict) const;

  std::vector<Detail> details_{1};
  std::vector<Region> regions_;
  std::vector<uint64_t> moved_to_;
  uint32_t shared_region_;
  RacePolicy policy_;
  DispatchShape shape_;
  Random garbage_{0};
  std::optional<std::string> warning_;
  uint8_t fenced_ = 0;

  // Time passes at each barrier. The pairs are for buffers and for shared memory, which each workgroup has afresh.
  std::array<RaceScreen::Clock, 2> clocks_;
  std::vector<std::array<uint32_t, 2>> last_subgroup_barrier_;
};

template <bool Writes>
[[gnu::always_inline]] inline uint8_t* Memory::reach(Window window, uint64_t offset, unsigned size, uint64_t value,
                                                     Access access) {
  if (offset > window.size || window.size - offset < size || (Writes && window.region > shared_region())) {
    out_of_bounds(window, offset, size, access, Writes);
  }
  Region& region = regions_[window.region];
  const uint64_t at = window.offset + offset;
  const RaceScreen::Kind kind = access.atomic ? RaceScreen::atomic : Writes ? RaceScreen::write : RaceScreen::read;
  if (region.watch <= Watch::writes) {
    region.is_suspect |= Writes && region.watch == Watch::writes;
  } else if (region.watch == Watch::words && size == 4 && at % 4 == 0 && !region.large_screen.is_in_use()) {
    region.is_suspect |=
        region.screen.cells().suspect(at / 4, access.agent, kind, clocks_[window.region == shared_region()]);
  } else if (region.watch != Watch::exact) {
    screen(window.region, at, size, access.agent, kind);
  } else if (Writes) {
    detect_on_store(window.region, at, size, value, access);
  } else {
    detect_on_load(window.region, at, size, access);
  }
  return region.bytes.data() + at;
}

}  // namespace lockstep
