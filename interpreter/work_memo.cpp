#include "interpreter/work_memo.h"

#include <algorithm>
#include <set>

namespace lockstep {

bool WorkMemo::repeat(Memory& memory) const {
  const auto is_as_before = [&](const Change& change) { return memory.buffer(change.buffer) == change.before; };
  if (taken_ == 0 || !std::ranges::all_of(changes_, is_as_before)) return false;
  for (const Change& change : changes_) {
    if (!change.after.empty()) memory.buffer(change.buffer) = change.after;
  }
  return true;
}

void WorkMemo::record(const Launch& launch, Memory& memory, const std::function<std::optional<Key>()>& work) {
  room_ += std::exchange(taken_, 0);
  changes_.clear();
  key_.clear();
  std::set<uint32_t> buffers;
  size_t bytes = sizeof *this;
  for (const Binding& binding : launch.bindings) {
    if (binding.buffer < memory.shared_region() && buffers.insert(binding.buffer).second)
      bytes += 2 * memory.buffer(binding.buffer).size();
  }
  if (bytes > room_) {
    work();
    return;
  }
  std::vector<Change> changes;
  for (const uint32_t buffer : buffers) changes.push_back({buffer, memory.buffer(buffer), {}});
  std::optional<Key> key = work();
  // After a suspected race the script runs again under a closer watch, and this work must then really be done.
  if (!key || memory.assumption_failed()) return;
  for (Change& change : changes) {
    if (memory.buffer(change.buffer) != change.before) change.after = memory.buffer(change.buffer);
  }
  changes_ = std::move(changes);
  key_ = *std::move(key);
  taken_ = std::min(room_, bytes + 4 * key_.size());
  room_ -= taken_;
}

}  // namespace lockstep
