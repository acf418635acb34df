// A list for each id, all in one array.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "support/arena.h"

namespace lockstep::analysis {

template <class Id, class T>
class Lists {
 public:
  using Entries = std::vector<std::pair<Id, T>>;

  Lists() = default;
  // Each list keeps the order of its entries. Every id is below `ids`.
  Lists(uint32_t ids, const Entries& entries) : starts_(ids + 2), items_(entries.size()) {
    for (const auto& entry : entries) ++starts_[index_of(entry.first) + 2];
    for (uint32_t i = 2; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
    for (const auto& entry : entries) items_[starts_[index_of(entry.first) + 1]++] = entry.second;
  }

  // Empty for an id that was made later.
  std::span<const T> operator[](Id id) const {
    const uint32_t i = index_of(id);
    if (i + 2 >= starts_.size()) return {};
    return {items_.data() + starts_[i], starts_[i + 1] - starts_[i]};
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<T> items_;
};

}  // namespace lockstep::analysis
