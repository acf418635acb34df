// Every step of the reducer, in the order of trying.
#pragma once

#include <span>
#include <string_view>

#include "fuzz/reduce/steps.h"

namespace lockstep::reduce {

struct Step {
  // Its edits combine: delta debugging tries all at once, then halves, and so on.
  static constexpr uint8_t batched = 1;
  // It can remove much of a large test in few trials, so it also runs in the opening rounds, on large batches only.
  static constexpr uint8_t drastic = 2;
  // It leaves the code alone, so it serves even when the finding needs the very SPIR-V that the test came with.
  static constexpr uint8_t around_code = 4;
  static constexpr uint8_t own_compiler = 8;  // It applies only to our own compiler.

  std::string_view name;
  Edits (*list)(const Test&, const Verdict& finding);
  uint8_t traits = 0;

  bool is(uint8_t trait) const { return (traits & trait) != 0; }
};

std::span<const Step> all_steps();

}  // namespace lockstep::reduce
