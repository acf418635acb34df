#include "interpreter/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace lockstep {
namespace {

std::string region_name(const Memory& memory, uint32_t region) {
  if (region < memory.shared_region()) return fmt::format("buffer {}", region);
  return region == memory.shared_region() ? "shared memory" : "the shader's constants";
}

}  // namespace

Memory::Memory(std::vector<Bytes> buffers, RacePolicy policy) : regions_(buffers.size() + 2), policy_(policy) {
  for (size_t i = 0; i < buffers.size(); ++i) regions_[i].bytes = std::move(buffers[i]);
}

std::vector<Bytes> Memory::take_buffers() {
  std::vector<Bytes> buffers(shared_region());
  for (size_t i = 0; i < buffers.size(); ++i) buffers[i] = std::move(regions_[i].bytes);
  return buffers;
}

void Memory::begin_dispatch(DispatchShape shape) {
  shape_ = std::move(shape);
  garbage_ = Random(shape_.garbage_seed);
  regions_[shared_region()] = {Bytes(shape_.shared_bytes)};
  regions_.back().assumed_read_only = true;
  regions_.back().bytes.assign(shape_.constants.begin(), shape_.constants.end());
  dispatch_start_ = ++now_;
}

void Memory::begin_workgroup() {
  Bytes& bytes = regions_[shared_region()].bytes;
  garbage_.fill(bytes.data(), bytes.size());
  workgroup_start_ = ++now_;
  last_barrier_ = {now_, now_};
  last_subgroup_barrier_.clear();
  fenced_ = 0;
}

void Memory::barrier(uint8_t kinds) {
  kinds |= std::exchange(fenced_, 0);
  ++now_;
  if (kinds & ir::MemoryKinds::buffers) last_barrier_[0] = now_;
  if (kinds & ir::MemoryKinds::shared) last_barrier_[1] = now_;
}

void Memory::subgroup_barrier(uint32_t subgroup, uint8_t kinds) {
  kinds |= fenced_;
  ++now_;
  if (subgroup >= last_subgroup_barrier_.size()) last_subgroup_barrier_.resize(subgroup + 1);
  if (kinds & ir::MemoryKinds::buffers) last_subgroup_barrier_[subgroup][0] = now_;
  if (kinds & ir::MemoryKinds::shared) last_subgroup_barrier_[subgroup][1] = now_;
}

std::optional<Window> Memory::bound(const Launch& launch, const ir::Resource& resource) const {
  for (const Binding& binding : launch.bindings) {
    if (binding.resource != resource || binding.buffer >= shared_region()) continue;
    const uint32_t total = whole(binding.buffer).size, offset = std::min(binding.offset, total);
    return Window{binding.buffer, offset, std::min(binding.size, total - offset)};
  }
  return std::nullopt;
}

void Memory::bad_address(uint64_t address, Access access) const {
  throw StopRun(Status::undefined, fmt::format("{} {} uses the address {:#x}, which is in no buffer, at {}",
                                               shape_.agent_noun, access.agent, address, shape_.describe(access.site)));
}

void Memory::check_bounds(Window window, uint64_t offset, unsigned size, Access access, bool writes) const {
  const bool is_read_only = writes && window.region > shared_region();
  if (offset <= window.size && window.size - offset >= size && !is_read_only) return;
  throw StopRun(Status::undefined,
                fmt::format("out of bounds: {} {} {} {} bytes at offset {} of {} {} bytes in {}, at {}",
                            shape_.agent_noun, access.agent, writes ? "writes" : "reads", size,
                            static_cast<int64_t>(offset), is_read_only ? "read-only" : "the", window.size,
                            region_name(*this, window.region), shape_.describe(access.site)));
}

inline bool Memory::watches(Region& region, bool writes) {
  assumption_failed_ |= writes && region.assumed_read_only;
  if (region.assumed_read_only || policy_ == RacePolicy::ignore) return false;
  if (4 * region.words.size() < region.bytes.size()) region.words.resize((region.bytes.size() + 3) / 4);
  return true;
}

template <class Visit>
void Memory::for_each_cell(Region& region, uint64_t at, unsigned size, bool atomic, Visit visit) {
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
  // Workgroups run in any order, and each has shared memory of its own.
  if (earlier.time < workgroup_start_) return !is_shared && earlier.time >= dispatch_start_;
  if (earlier.time < last_barrier_[is_shared] || earlier.agent == agent) return false;
  if (last_subgroup_barrier_.empty()) return true;
  const uint32_t subgroup = agent / shape_.agents_per_subgroup;
  return subgroup >= last_subgroup_barrier_.size() || earlier.agent / shape_.agents_per_subgroup != subgroup ||
         earlier.time >= last_subgroup_barrier_[subgroup][is_shared];
}

inline void Memory::note(Witnesses& witnesses, Access access, bool is_shared) const {
  Record& free = unordered(witnesses.first, access.agent, is_shared) ? witnesses.second : witnesses.first;
  free = {now_, access.agent & 0x3FF, access.site & 0x3FFFFF};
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
                     region_name(*this, region), shape_.agent_noun, access.agent, writes ? "writes" : "reads",
                     shape_.describe(access.site), shape_.agent_noun, other,
                     conflict.with->time < workgroup_start_ ? " of another workgroup" : "", conflict.verb,
                     shape_.describe(conflict.with->site));
}

uint64_t Memory::load(Window window, uint64_t offset, unsigned size, Access access) {
  check_bounds(window, offset, size, access, false);
  Region& region = regions_[window.region];
  const uint64_t at = window.offset + offset;
  const bool is_shared = window.region == shared_region();
  if (watches(region, false)) {
    for_each_cell(region, at, size, access.atomic, [&](FullCell& cell) {
      if (const Conflict conflict = find_conflict(cell, access, false, is_shared); conflict.with) {
        throw StopRun(Status::undefined, describe_race(window.region, at, access, false, conflict));
      }
      note(access.atomic ? cell.atomic_loads : cell.reads, access, is_shared);
    });
  }
  return read_bytes(&region.bytes[at], size);
}

void Memory::store(Window window, uint64_t offset, unsigned size, uint64_t value, Access access) {
  check_bounds(window, offset, size, access, true);
  Region& region = regions_[window.region];
  const uint64_t at = window.offset + offset;
  const bool is_shared = window.region == shared_region();
  if (watches(region, true)) {
    for_each_cell(region, at, size, access.atomic, [&](FullCell& cell) {
      if (const Conflict conflict = find_conflict(cell, access, true, is_shared); conflict.with) {
        const bool changes = read_bytes(&region.bytes[at], size) != (value & low_mask(8 * size));
        if (changes || policy_ == RacePolicy::report) {
          throw StopRun(Status::undefined, describe_race(window.region, at, access, true, conflict));
        }
        if (!warning_) warning_ = describe_race(window.region, at, access, true, conflict) + "; the value is the same";
        note(cell.reads, access, is_shared);  // It stays harmless only while nobody changes the value.
      } else if (access.atomic) {
        note(cell.atomic_stores, access, is_shared);
      } else {
        cell.write = {now_, access.agent & 0x3FF, access.site & 0x3FFFFF};
      }
    });
  }
  write_bytes(&region.bytes[at], size, value);
}

// Settles the lanes that plainly are in bounds and race with nothing, and leaves each other one to `load` or `store`.
template <bool Writes, class Lane>
void Memory::access_lanes(Window window, const Lanewise& access, Lane* values) {
  Region& region = regions_[window.region];
  const unsigned size = access.size;
  const bool is_shared = window.region == shared_region(), watched = watches(region, Writes);
  const bool is_simple = window.size >= size && !(Writes && window.region > shared_region()) &&
                         (!watched || (size >= 4 && last_subgroup_barrier_.empty()));
  const uint32_t barrier = last_barrier_[is_shared], dispatch_start = dispatch_start_;
  const uint32_t other_workgroups = is_shared ? 0 : workgroup_start_ - dispatch_start;
  const uint32_t last_offset = window.size - size, now = now_, site = access.site;
  uint8_t* const bytes = region.bytes.data();
  Word* const words = region.words.data();
  for (const uint32_t lane : access.lanes) {
    const uint32_t agent = access.agent.value_or(lane), offset = access.offsets[lane], at = window.offset + offset;
    const auto races = [&](const Record& earlier) {
      return earlier.time >= barrier ? earlier.agent != agent : earlier.time - dispatch_start < other_workgroups;
    };
    const auto claim = [&](Word& word) {
      if (word.detail != 0 || races(word.write) || (Writes && (races(word.reads.first) || races(word.reads.second))))
        return false;
      Record& free = Writes ? word.write : races(word.reads.first) ? word.reads.second : word.reads.first;
      free = {now, agent & 0x3FF, site & 0x3FFFFF};
      return true;
    };
    const bool is_plain =
        is_simple && offset <= last_offset &&
        (!watched || (at % 4 == 0 && claim(words[at / 4]) && (sizeof(Lane) == 4 || claim(words[at / 4 + 1]))));
    if constexpr (Writes) {
      is_plain ? write_bytes(bytes + at, sizeof(Lane) == 8 ? 8 : size, values[lane])
               : store(window, offset, size, values[lane], {agent, site});
    } else {
      values[lane] = static_cast<Lane>(is_plain ? read_bytes(bytes + at, sizeof(Lane) == 8 ? 8 : size)
                                                : load(window, offset, size, {agent, site}));
    }
  }
}

void Memory::load(Window window, const Lanewise& access, void* values) {
  if (access.size == 8) return access_lanes<false>(window, access, static_cast<uint64_t*>(values));
  access_lanes<false>(window, access, static_cast<uint32_t*>(values));
}

void Memory::store(Window window, const Lanewise& access, const void* values) {
  if (access.size == 8) return access_lanes<true>(window, access, static_cast<const uint64_t*>(values));
  access_lanes<true>(window, access, static_cast<const uint32_t*>(values));
}

}  // namespace lockstep
