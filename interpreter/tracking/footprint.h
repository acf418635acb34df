// What runs have shown of each instruction of one shader.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace lockstep::interpreter {

struct Footprint {
  static constexpr uint8_t counted = 1;  // It does work, and is the shader's own rather than a library's.
  static constexpr uint8_t executed = 2;
  static constexpr uint8_t enabled = 4;    // No branch on a constant keeps every invocation from it.
  static constexpr uint8_t dead = 8;       // Its result led to no output, nor to code that could have made one.
  static constexpr uint8_t observed = 16;  // It reached a decided output.

  // By the instruction's place in its module, which specializing does not change.
  std::vector<uint8_t> marks;

  bool has(uint32_t instruction, uint8_t mark) const { return instruction < marks.size() && marks[instruction] & mark; }

  void merge(const Footprint& other) {
    marks.resize(std::max(marks.size(), other.marks.size()));
    for (size_t i = 0; i < other.marks.size(); ++i) marks[i] |= other.marks[i];
  }

  // Of the counted instructions, those that have all of `with` and none of `without`.
  uint32_t count(uint8_t with, uint8_t without = 0) const {
    with |= counted;
    return static_cast<uint32_t>(
        std::ranges::count_if(marks, [&](uint8_t mark) { return (mark & (with | without)) == with; }));
  }

  // Those that some input could make matter. Other values of its constants count as inputs unless they are `fixed`.
  uint32_t count_live(bool has_fixed_constants) const {
    return count(observed) + count(has_fixed_constants ? enabled : 0, observed | dead);
  }
};

}  // namespace lockstep::interpreter
