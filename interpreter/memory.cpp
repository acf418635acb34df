#include "interpreter/memory.h"

#include <fmt/core.h>

namespace lockstep {
namespace {

std::string region_name(const Memory& memory, uint32_t region) {
  if (region < memory.shared_region()) return fmt::format("buffer {}", region);
  return region == memory.shared_region() ? "shared memory" : "the shader's constants";
}

template <class T>
void split_into_bytes(std::vector<T>& words) {
  std::vector<T> bytes(words.size() * 4);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = words[i / 4];
  words = std::move(bytes);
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

void Memory::out_of_bounds(Window window, uint64_t offset, unsigned size, Access access, bool writes) const {
  throw StopRun(
      Status::undefined,
      fmt::format("out of bounds: {} {} {} {} bytes at offset {} of {} {} bytes in {}, at {}", shape_.agent_noun,
                  access.agent, writes ? "writes" : "reads", size, static_cast<int64_t>(offset),
                  writes && window.region > shared_region() ? "read-only" : "the", window.size,
                  region_name(*this, window.region), shape_.describe(access.site)));
}

void Memory::prepare_cells(Region& region, uint64_t at, unsigned size, bool atomic) {
  const size_t needed = (region.bytes.size() + 3) / 4 << (2 - region.cell_shift);
  if (region.cells.size() < needed) region.cells.resize(needed);
  if (atomic || !region.atomics.empty()) region.atomics.resize(region.cells.size());
  if (region.cell_shift == 0 || ((at | size) & 3) == 0) return;
  split_into_bytes(region.cells);
  split_into_bytes(region.atomics);
  region.cell_shift = 0;
}

inline Memory::Region& Memory::checked(Window window, uint64_t offset, unsigned size, Access access, bool writes) {
  if (offset > window.size || window.size - offset < size || (writes && window.region > shared_region())) {
    out_of_bounds(window, offset, size, access, writes);
  }
  Region& region = regions_[window.region];
  const uint64_t at = window.offset + offset;
  const bool ready = (at + size - 1) >> region.cell_shift < region.cells.size() && !access.atomic &&
                     ((at | size) & low_mask(region.cell_shift)) == 0;
  if (!ready && policy_ != RacePolicy::ignore) prepare_cells(region, at, size, access.atomic);
  return region;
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

inline Memory::Conflict Memory::find_conflict(const Region& region, size_t index, Access access, bool writes,
                                              bool is_shared) const {
  const auto among = [&](const Witnesses& witnesses, const char* verb) -> Conflict {
    if (unordered(witnesses.first, access.agent, is_shared)) return {&witnesses.first, verb};
    return {unordered(witnesses.second, access.agent, is_shared) ? &witnesses.second : nullptr, verb};
  };
  const Cell& cell = region.cells[index];
  if (unordered(cell.write, access.agent, is_shared)) return {&cell.write, "wrote"};
  Conflict conflict = writes ? among(cell.reads, "read") : Conflict{};
  if (conflict.with || access.atomic || region.atomics.empty()) return conflict;
  conflict = among(region.atomics[index].stores, "atomically wrote");
  return conflict.with || !writes ? conflict : among(region.atomics[index].loads, "atomically read");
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
  Region& region = checked(window, offset, size, access, false);
  const uint64_t at = window.offset + offset;
  if (policy_ != RacePolicy::ignore) {
    const bool is_shared = window.region == shared_region();
    for (size_t i = at >> region.cell_shift; i < (at + size) >> region.cell_shift; ++i) {
      if (const Conflict conflict = find_conflict(region, i, access, false, is_shared); conflict.with) {
        throw StopRun(Status::undefined, describe_race(window.region, at, access, false, conflict));
      }
      note(access.atomic ? region.atomics[i].loads : region.cells[i].reads, access, is_shared);
    }
  }
  return read_bytes(&region.bytes[at], size);
}

void Memory::store(Window window, uint64_t offset, unsigned size, uint64_t value, Access access) {
  Region& region = checked(window, offset, size, access, true);
  const uint64_t at = window.offset + offset;
  if (policy_ != RacePolicy::ignore) {
    const bool is_shared = window.region == shared_region();
    for (size_t i = at >> region.cell_shift; i < (at + size) >> region.cell_shift; ++i) {
      if (const Conflict conflict = find_conflict(region, i, access, true, is_shared); conflict.with) {
        const bool changes = read_bytes(&region.bytes[at], size) != (value & low_mask(8 * size));
        if (changes || policy_ == RacePolicy::report) {
          throw StopRun(Status::undefined, describe_race(window.region, at, access, true, conflict));
        }
        if (!warning_) warning_ = describe_race(window.region, at, access, true, conflict) + "; the value is the same";
        note(region.cells[i].reads, access, is_shared);  // It stays harmless only while nobody changes the value.
      } else if (access.atomic) {
        note(region.atomics[i].stores, access, is_shared);
      } else {
        region.cells[i].write = {now_, access.agent & 0x3FF, access.site & 0x3FFFFF};
      }
    }
  }
  write_bytes(&region.bytes[at], size, value);
}

}  // namespace lockstep
