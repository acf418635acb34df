// What a compiler owes its user. Each finding breaks one of these.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "interpreter/rules.h"

namespace lockstep {

enum class Promise : uint8_t {
  none,
  exact_bits,
  bounded_float,
  own_expectation,  // Of the test's file.
  defined_behaviour,
  no_new_results,  // A stage allows no result that its input did not.
  terminates,      // The compiled program.
  valid_output,
  no_crash,
  compiler_finishes,
  accepts_valid_programs,
  keeps_accepting,  // What an earlier build accepted.
};

std::string_view name_of(Promise promise);             // In stored files.
std::string wording_of(Promise promise, Rules rules);  // For people.

}  // namespace lockstep
