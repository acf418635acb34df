#include "interpreter/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace lockstep {

Memory::Memory(std::vector<Bytes> buffers, RacePolicy policy)
    : regions_(buffers.size() + 2), shared_region_(static_cast<uint32_t>(buffers.size())), policy_(policy) {
  for (size_t i = 0; i < buffers.size(); ++i) regions_[i].bytes = std::move(buffers[i]);
  for (uint32_t region = 0; region <= shared_region_; ++region) watch(region, Watch::exact);
  regions_.back().watch = Watch::nothing;
}

void Memory::watch(uint32_t region, Watch how) {
  regions_[region].watch = policy_ == RacePolicy::ignore ? Watch::nothing : how;
}

bool Memory::assumption_failed() const {
  return std::any_of(regions_.begin(), regions_.end(), [](const Region& region) { return region.is_suspect; });
}

Watch Memory::watch_needed(uint32_t index) const {
  const Region& region = regions_[index];
  if (!region.is_suspect) return region.watch;
  if (region.watch == Watch::writes) return Watch::words;
  return region.watch == Watch::words && region.has_part_words ? Watch::bytes : Watch::exact;
}

std::vector<Bytes> Memory::take_buffers() {
  std::vector<Bytes> buffers(shared_region());
  for (size_t i = 0; i < buffers.size(); ++i) buffers[i] = std::move(regions_[i].bytes);
  return buffers;
}

uint32_t Memory::tick() { return clocks_[1].now = ++clocks_[0].now; }

void Memory::begin_dispatch(DispatchShape shape) {
  shape_ = std::move(shape);
  garbage_ = Random(shape_.garbage_seed);
  regions_[shared_region()].bytes.resize(shape_.shared_bytes);
  regions_.back().bytes.assign(shape_.constants.begin(), shape_.constants.end());
  for (Region& region : regions_) {
    if (region.watch != Watch::words && region.watch != Watch::bytes) continue;
    const size_t cells = region.watch == Watch::words ? (region.bytes.size() + 3) / 4 : region.bytes.size();
    const bool is_large = cells >= LargeScreen::least_cells || region.large_screen.is_in_use();
    is_large ? region.large_screen.cover(cells) : region.screen.cover(cells);
  }
  clocks_[0].start = clocks_[1].start = tick();
}

void Memory::begin_workgroup() {
  Bytes& bytes = regions_[shared_region()].bytes;
  garbage_.fill(bytes.data(), bytes.size());
  const uint32_t now = tick();
  clocks_ = {{{clocks_[0].start, now, now, now}, {now, now, now, now}}};
  last_subgroup_barrier_.clear();
  fenced_ = 0;
}

void Memory::barrier(uint8_t kinds) {
  kinds |= std::exchange(fenced_, 0);
  const uint32_t now = tick();
  if (kinds & ir::MemoryKinds::buffers) clocks_[0].barrier = now;
  if (kinds & ir::MemoryKinds::shared) clocks_[1].barrier = now;
}

void Memory::subgroup_barrier(uint32_t subgroup, uint8_t kinds) {
  kinds |= fenced_;
  const uint32_t now = tick();
  if (subgroup >= last_subgroup_barrier_.size()) last_subgroup_barrier_.resize(subgroup + 1);
  if (kinds & ir::MemoryKinds::buffers) last_subgroup_barrier_[subgroup][0] = now;
  if (kinds & ir::MemoryKinds::shared) last_subgroup_barrier_[subgroup][1] = now;
}

std::optional<Window> Memory::bound(const Launch& launch, const ir::Resource& resource) const {
  for (const Binding& binding : launch.bindings) {
    if (binding.resource != resource || binding.buffer >= shared_region()) continue;
    const uint32_t total = whole(binding.buffer).size, offset = std::min(binding.offset, total);
    return Window{binding.buffer, offset, std::min(binding.size, total - offset)};
  }
  return std::nullopt;
}

std::string Memory::name_region(uint32_t region, uint64_t at) const {
  if (region > shared_region()) return "the shader's constants";
  const std::string whole = region == shared_region() ? "shared memory" : fmt::format("buffer {}", region);
  const std::string part = shape_.name_of_byte && at <= UINT32_MAX ? shape_.name_of_byte(region, at) : "";
  return part.empty() ? whole : fmt::format("{} ({})", whole, part);
}

void Memory::bad_address(uint64_t address, Access access) const {
  throw StopRun(Status::undefined, fmt::format("{} {} uses the address {:#x}, which is in no buffer, at {}",
                                               shape_.agent_noun, access.agent, address, shape_.describe(access.site)));
}

Memory::Place Memory::locate_moved(uint64_t address, Access access) const {
  for (uint32_t region = 0; region < region_count(); ++region) {
    const uint64_t offset = address - moved_to_[region];
    if (region != shared_region() && offset < whole(region).size) return {whole(region), offset};
  }
  bad_address(address, access);
}

void Memory::out_of_bounds(Window window, uint64_t offset, unsigned size, Access access, bool writes) const {
  const bool is_read_only = writes && window.region > shared_region();
  // Beyond a variable in shared memory lies another, which the access has nothing to do with.
  const bool has_name = offset <= UINT32_MAX && window.region != shared_region();
  throw StopRun(Status::undefined,
                fmt::format("out of bounds: {} {} {} {} bytes at offset {} of {} {} bytes in {}, at {}",
                            shape_.agent_noun, access.agent, writes ? "writes" : "reads", size,
                            static_cast<int64_t>(offset), is_read_only ? "read-only" : "the", window.size,
                            name_region(window.region, has_name ? window.offset + offset : UINT64_MAX),
                            shape_.describe(access.site)));
}

void Memory::screen(uint32_t index, uint64_t at, unsigned size, uint32_t agent, RaceScreen::Kind kind) {
  Region& region = regions_[index];
  const RaceScreen::Clock clock = clocks_[index == shared_region()];
  const unsigned shift = region.watch == Watch::words ? 2 : 0;
  bool is_suspect = false;
  for (uint64_t cell = at >> shift; cell <= (at + size - 1) >> shift; ++cell) {
    is_suspect |= region.large_screen.is_in_use() ? region.large_screen.suspect(cell, agent, kind, clock)
                                                  : region.screen.cells().suspect(cell, agent, kind, clock);
  }
  region.is_suspect |= is_suspect;
  region.has_part_words |= (at | size) % 4 != 0;
}

template <class Visit>
void Memory::for_each_cell(Region& region, uint64_t at, unsigned size, bool atomic, Visit visit) {
  if (4 * region.words.size() < region.bytes.size()) region.words.resize((region.bytes.size() + 3) / 4);
  for (const uint64_t end = at + size; at < end; at = at / 4 * 4 + 4) {
    Word& word = region.words[at / 4];
    const uint64_t first = at % 4, last = std::min<uint64_t>(end - at + first, 4);
    const bool is_whole = last - first == 4;
    if (word.detail == 0 && is_whole && !atomic) {
      FullCell cell{word};
      visit(cell);
      static_cast<Cell&>(word) = cell;
      continue;
    }
    if (word.detail == 0) {
      word.detail = static_cast<uint32_t>(details_.size());
      details_.emplace_back().cells[0] = {word};
    }
    Detail& detail = details_[word.detail];
    if (!is_whole && !std::exchange(detail.is_split, true)) detail.cells.fill(FullCell(detail.cells[0]));
    for (uint64_t i = first; i < (detail.is_split ? last : 1); ++i) visit(detail.cells[i]);
  }
}

inline bool Memory::unordered(const Record& earlier, uint32_t agent, bool is_shared) const {
  const RaceScreen::Clock& clock = clocks_[is_shared];
  if (earlier.time < clock.workgroup) return earlier.time >= clock.start;  // Workgroups run in any order.
  if (earlier.time < clock.barrier || earlier.agent == agent) return false;
  if (last_subgroup_barrier_.empty()) return true;
  const uint32_t subgroup = agent / shape_.agents_per_subgroup;
  return subgroup >= last_subgroup_barrier_.size() || earlier.agent / shape_.agents_per_subgroup != subgroup ||
         earlier.time >= last_subgroup_barrier_[subgroup][is_shared];
}

inline void Memory::note(Witnesses& witnesses, Access access, bool is_shared) const {
  Record& free = unordered(witnesses.first, access.agent, is_shared) ? witnesses.second : witnesses.first;
  free = {clocks_[0].now, access.agent & 0x3FF, access.site & 0x3FFFFF};
}

inline Memory::Conflict Memory::find_conflict(const FullCell& cell, Access access, bool writes, bool is_shared) const {
  const auto among = [&](const Witnesses& witnesses, const char* verb) -> Conflict {
    if (unordered(witnesses.first, access.agent, is_shared)) return {&witnesses.first, verb};
    return {unordered(witnesses.second, access.agent, is_shared) ? &witnesses.second : nullptr, verb};
  };
  if (unordered(cell.write, access.agent, is_shared)) return {&cell.write, "wrote"};
  Conflict conflict = writes ? among(cell.reads, "read") : Conflict{};
  if (conflict.with || access.atomic) return conflict;
  conflict = among(cell.atomic_stores, "atomically wrote");
  return conflict.with || !writes ? conflict : among(cell.atomic_loads, "atomically read");
}

std::string Memory::describe_race(uint32_t region, uint64_t at, Access access, bool writes, Conflict conflict) const {
  const uint32_t other = conflict.with->agent;
  return fmt::format("race on byte {} of {}: {} {} {} it at {}, and {} {}{} {} it at {}, with no barrier between", at,
                     name_region(region, at), shape_.agent_noun, access.agent, writes ? "writes" : "reads",
                     shape_.describe(access.site), shape_.agent_noun, other,
                     conflict.with->time < clocks_[0].workgroup ? " of another workgroup" : "", conflict.verb,
                     shape_.describe(conflict.with->site));
}

// The access that follows takes their place as a witness for other workgroups.
inline void Memory::forget_early_reads(Cell& cell) const {
  for (Record* read : {&cell.reads.first, &cell.reads.second}) {
    if (read->time >= clocks_[0].workgroup && read->time < clocks_[1].barrier) *read = {};
  }
}

void Memory::detect_on_load(uint32_t region, uint64_t at, unsigned size, Access access) {
  const bool is_shared = region == shared_region();
  for_each_cell(regions_[region], at, size, access.atomic, [&](FullCell& cell) {
    if (const Conflict conflict = find_conflict(cell, access, false, is_shared); conflict.with) {
      throw StopRun(Status::undefined, describe_race(region, at, access, false, conflict));
    }
    if (policy_ == RacePolicy::allow_early_reads && !access.atomic) forget_early_reads(cell);
    note(access.atomic ? cell.atomic_loads : cell.reads, access, is_shared);
  });
}

void Memory::detect_on_store(uint32_t region, uint64_t at, unsigned size, uint64_t value, Access access) {
  const bool is_shared = region == shared_region();
  for_each_cell(regions_[region], at, size, access.atomic, [&](FullCell& cell) {
    Conflict conflict = find_conflict(cell, access, true, is_shared);
    if (conflict.with && policy_ == RacePolicy::allow_early_reads && !access.atomic) {
      const std::string race = warning_ ? "" : describe_race(region, at, access, true, conflict);
      forget_early_reads(cell);
      conflict = find_conflict(cell, access, true, is_shared);
      if (!conflict.with && !warning_) warning_ = race + " that covers buffers; `memoryBarrierBuffer()` is missing";
    }
    if (conflict.with) {
      const bool changes = read_bytes(&regions_[region].bytes[at], size) != (value & low_mask(8 * size));
      if (changes || policy_ == RacePolicy::report) {
        throw StopRun(Status::undefined, describe_race(region, at, access, true, conflict));
      }
      if (!warning_) warning_ = describe_race(region, at, access, true, conflict) + "; the value is the same";
      note(cell.reads, access, is_shared);  // It stays harmless only while nobody changes the value.
    } else if (access.atomic) {
      note(cell.atomic_stores, access, is_shared);
    } else {
      cell.write = {clocks_[0].now, access.agent & 0x3FF, access.site & 0x3FFFFF};
    }
  });
}

// Out of line, so that it does not crowd the loops below.
template <bool Writes>
[[gnu::noinline]] void Memory::reach_closely(Window window, uint64_t offset, unsigned size, uint64_t value,
                                             Access access) {
  reach<Writes>(window, offset, size, value, access);
}

// Has the state in locals, where a store to the region's bytes cannot make the host compiler load it again.
template <bool Writes, unsigned Size, class Byte>
void Memory::access_lanes(Window window, const Lanewise& access, Byte* values) {
  constexpr unsigned pitch = std::max(Size, 4U);
  constexpr RaceScreen::Kind kind = Writes ? RaceScreen::write : RaceScreen::read;
  Region& region = regions_[window.region];
  const uint32_t* const offsets = access.offsets;
  uint8_t* const bytes = region.bytes.data();
  const uint32_t fixed_agent = access.agent.value_or(0), lane_mask = access.agent ? 0 : ~0U;
  const auto move_each = [&](auto check) {
    for (const uint32_t lane : access.lanes) {
      Byte* const slot = values + size_t{lane} * pitch;
      const uint32_t at = window.offset + offsets[lane];
      check(at, (lane & lane_mask) | fixed_agent, slot);
      if constexpr (Writes) {
        std::memcpy(bytes + at, slot, Size);
      } else {
        write_bytes(slot, pitch, read_bytes(bytes + at, Size));
      }
    }
  };
  const auto check_closely = [&](uint32_t at, uint32_t agent, const uint8_t* slot) {
    reach_closely<Writes>(window, at - window.offset, Size, read_bytes(slot, pitch), {agent, access.site});
  };
  if (!Writes && region.watch <= Watch::writes) return move_each([](uint32_t, uint32_t, const uint8_t*) {});
  if (region.watch != Watch::words || region.large_screen.is_in_use()) return move_each(check_closely);

  const RaceScreen::Clock clock = clocks_[window.region == shared_region()];
  const RaceScreen::Cells cells = region.screen.cells();
  bool is_suspect = false;
  move_each([&](uint32_t at, uint32_t agent, const uint8_t* slot) {
    if (at % std::min(Size, 4U) != 0) [[unlikely]]
      return check_closely(at, agent, slot);
    for (unsigned word = 0; word < pitch / 4; ++word) is_suspect |= cells.suspect(at / 4 + word, agent, kind, clock);
  });
  region.is_suspect |= is_suspect;
  region.has_part_words |= Size < 4;
}

template <bool Writes, class Byte>
void Memory::access_lanes(Window window, const Lanewise& access, Byte* values) {
  switch (access.size) {
    case 1: return access_lanes<Writes, 1>(window, access, values);
    case 2: return access_lanes<Writes, 2>(window, access, values);
    case 4: return access_lanes<Writes, 4>(window, access, values);
    default: return access_lanes<Writes, 8>(window, access, values);
  }
}

void Memory::load(Window window, const Lanewise& access, void* values) {
  access_lanes<false>(window, access, static_cast<uint8_t*>(values));
}

void Memory::store(Window window, const Lanewise& access, const void* values) {
  access_lanes<true>(window, access, static_cast<const uint8_t*>(values));
}

}  // namespace lockstep
