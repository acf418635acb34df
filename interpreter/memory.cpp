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
    detail.has_atomics |= atomic;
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

uint64_t Memory::load_carefully(Window window, uint64_t offset, unsigned size, Access access) {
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

void Memory::store_carefully(Window window, uint64_t offset, unsigned size, uint64_t value, Access access) {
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

// Records an access that plainly is in bounds and races with nothing. Any other is for the careful functions.
template <bool Writes>
class Memory::Shortcut {
 public:
  [[gnu::always_inline]] Shortcut(Memory& memory, Window window, unsigned size, uint32_t site)
      : memory_(memory), region_(memory.regions_[window.region]), window_(window), size_(size), site_(site) {
    const bool is_shared = window.region == memory.shared_region();
    watched_ = memory.watches(region_, Writes);
    applies_ = window.size >= size && !(Writes && window.region > memory.shared_region()) &&
               (!watched_ || memory.last_subgroup_barrier_.empty());
    now_ = memory.now_;
    barrier_ = memory.last_barrier_[is_shared];
    dispatch_start_ = memory.dispatch_start_;
    other_workgroups_ = is_shared ? 0 : memory.workgroup_start_ - dispatch_start_;
  }

  // The bytes, or null.
  [[gnu::always_inline]] uint8_t* take(uint64_t offset, uint32_t agent) const {
    const uint64_t at = window_.offset + offset;
    if (!applies_ || offset > window_.size - size_) return nullptr;
    if (watched_ && !(size_ < 4 ? claim_bytes(at, agent) : claim_words(at, agent))) return nullptr;
    return region_.bytes.data() + at;
  }

 private:
  [[gnu::always_inline]] bool claim(Cell& cell, uint32_t agent) const {
    const auto races = [&](const Record& earlier) {
      return earlier.time >= barrier_ ? earlier.agent != agent : earlier.time - dispatch_start_ < other_workgroups_;
    };
    if (races(cell.write) || (Writes && (races(cell.reads.first) || races(cell.reads.second)))) return false;
    Record& free = Writes ? cell.write : races(cell.reads.first) ? cell.reads.second : cell.reads.first;
    free = {now_, agent & 0x3FF, site_ & 0x3FFFFF};
    return true;
  }

  [[gnu::always_inline]] bool claim_words(uint64_t at, uint32_t agent) const {
    Word* words = &region_.words[at / 4];
    if (at % 4 != 0 || words[0].detail != 0 || !claim(words[0], agent)) return false;
    return size_ == 4 || (words[1].detail == 0 && claim(words[1], agent));
  }

  bool claim_bytes(uint64_t at, uint32_t agent) const {
    Detail& detail = memory_.details_[region_.words[at / 4].detail];
    if (!detail.is_split || detail.has_atomics || at % size_ != 0) return false;
    return claim(detail.cells[at % 4], agent) && (size_ == 1 || claim(detail.cells[at % 4 + 1], agent));
  }

  Memory& memory_;
  Region& region_;
  Window window_;
  unsigned size_;
  uint32_t site_;
  bool watched_, applies_;
  uint32_t now_, barrier_, dispatch_start_, other_workgroups_;
};

uint64_t Memory::load(Window window, uint64_t offset, unsigned size, Access access) {
  const uint8_t* bytes =
      access.atomic ? nullptr : Shortcut<false>(*this, window, size, access.site).take(offset, access.agent);
  return bytes ? read_bytes(bytes, size) : load_carefully(window, offset, size, access);
}

void Memory::store(Window window, uint64_t offset, unsigned size, uint64_t value, Access access) {
  uint8_t* bytes =
      access.atomic ? nullptr : Shortcut<true>(*this, window, size, access.site).take(offset, access.agent);
  bytes ? write_bytes(bytes, size, value) : store_carefully(window, offset, size, value, access);
}

template <bool Writes, class Byte>
void Memory::access_lanes(Window window, const Lanewise& access, Byte* values) {
  const Shortcut<Writes> shortcut(*this, window, access.size, access.site);
  const unsigned size = access.size, pitch = std::max(size, 4U);
  for (const uint32_t lane : access.lanes) {
    const uint32_t offset = access.offsets[lane];
    uint8_t* bytes = shortcut.take(offset, lane);
    Byte* slot = values + size_t{lane} * pitch;
    if constexpr (Writes) {
      const uint64_t value = read_bytes(slot, pitch);
      bytes ? write_bytes(bytes, size, value) : store_carefully(window, offset, size, value, {lane, access.site});
    } else {
      write_bytes(slot, pitch,
                  bytes ? read_bytes(bytes, size) : load_carefully(window, offset, size, {lane, access.site}));
    }
  }
}

void Memory::load(Window window, const Lanewise& access, void* values) {
  access_lanes<false>(window, access, static_cast<uint8_t*>(values));
}

void Memory::store(Window window, const Lanewise& access, const void* values) {
  access_lanes<true>(window, access, static_cast<const uint8_t*>(values));
}

}  // namespace lockstep
