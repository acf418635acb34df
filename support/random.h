// Seeded random numbers that are the same on every machine, which the standard distributions are not.
// C++ leaves the order of a call's arguments open, so never draw twice in one argument list.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>

namespace lockstep {

// SplitMix64's finalizer: a bijection in which every input bit affects every output bit.
constexpr uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

inline constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;

// One seed or hash from two.
constexpr uint64_t mix(uint64_t a, uint64_t b) { return scramble(scramble(a + golden_ratio) + b); }

class Random {
 public:
  explicit Random(uint64_t seed) : state_(scramble(seed)) {}

  // Each draw takes two bytes of `tape` while it lasts, so that a coverage-guided fuzzer can steer the choices.
  Random(uint64_t seed, const uint8_t* tape, size_t size) : state_(scramble(seed)), tape_(tape), draws_(size / 2) {}

  uint64_t next() { return draws_ != 0 ? next_from_tape() : scramble(state_ += golden_ratio); }
  uint32_t below(size_t bound) { return static_cast<uint32_t>((next() >> 32) * bound >> 32); }
  uint32_t between(uint32_t low, uint32_t high) { return low + below(size_t{high} - low + 1); }  // Inclusive.
  bool percent(uint32_t chance) { return below(100) < chance; }

  template <class Items>
  const auto& pick(const Items& items) {
    return items[below(std::size(items))];
  }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }
  template <class Items>
  void shuffle(Items& items) {
    for (size_t i = std::size(items); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

  // Overwrites `size` bytes, as for storage that a program has not written yet.
  void fill(void* bytes, size_t size);

 private:
  uint64_t next_from_tape();

  uint64_t state_;
  const uint8_t* tape_ = nullptr;
  size_t draws_ = 0;  // That are left on the tape.
};

}  // namespace lockstep
