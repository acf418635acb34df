// A vector that only its own id type can index. Slot 0 is a blank, so that `Id::none` can be read safely.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace lockstep {

template <class Id>
constexpr uint32_t index_of(Id id) {
  return static_cast<uint32_t>(id);
}

template <class Id, class T>
class Arena {
 public:
  Arena() : items_(1) {}
  // A side table with one entry for every id below `size`. For flags use uint8_t, not bool.
  explicit Arena(uint32_t size, const T& value = T()) : items_(size, value) {}

  Id add(T item) {
    items_.push_back(std::move(item));
    return static_cast<Id>(items_.size() - 1);
  }
  T& operator[](Id id) { return items_[index_of(id)]; }
  const T& operator[](Id id) const { return items_[index_of(id)]; }
  // For side tables of an arena that grows while they are in use.
  T& grown_to(Id id) {
    if (!contains(id)) items_.resize(index_of(id) + 1);
    return (*this)[id];
  }

  bool contains(Id id) const { return index_of(id) < items_.size(); }
  uint32_t size() const { return static_cast<uint32_t>(items_.size()); }  // Counts the blank.
  void reserve(uint32_t size) { items_.reserve(size); }
  const std::vector<T>& items() const { return items_; }
  bool operator==(const Arena&) const = default;

  struct Ids {
    uint32_t at, stop;
    Ids begin() const { return *this; }
    Ids end() const { return {stop, stop}; }
    bool operator==(const Ids&) const = default;
    Id operator*() const { return static_cast<Id>(at); }
    void operator++() { ++at; }
  };
  Ids ids() const { return {1, size()}; }  // Every id but the blank.

 private:
  std::vector<T> items_;
};

}  // namespace lockstep
