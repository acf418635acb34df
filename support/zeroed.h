// A large table of which little is used. It starts as zeros, and only the pages that are written take memory.
#pragma once

#include <cstdlib>
#include <new>
#include <utility>
#include <vector>

namespace lockstep {

template <class T>
struct ZeroedAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  ZeroedAllocator() = default;
  template <class Other>
  ZeroedAllocator(const ZeroedAllocator<Other>& /*other*/) {}
  bool operator==(const ZeroedAllocator&) const = default;

  T* allocate(size_t count) {
    void* const memory = std::calloc(count, sizeof(T));
    if (!memory) throw std::bad_alloc();
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t /*count*/) { std::free(memory); }

  void construct(T* /*place*/) {}
  void construct(T* place, const T& value) { new (place) T(value); }
};

// A blank `T` must be all zeros. The vector must never shrink, since growing again would bring old elements back.
template <class T>
using ZeroedVector = std::vector<T, ZeroedAllocator<T>>;

}  // namespace lockstep
