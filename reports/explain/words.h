// A wrong word in each way that it might be meant, since buffers have no types.
#pragma once

#include <string>

#include "oracle/test/test.h"
#include "oracle/verdict.h"

namespace lockstep {

// Those that do not apply are empty. A set of legal floats is in `as_float` alone.
struct Readings {
  std::string hex;
  std::string binary;  // One character for each bit, the highest first; '.' where any will do.
  std::string as_unsigned, as_signed, as_float;
};

Readings expected_readings(const WrongWord& word);
Readings actual_readings(const WrongWord& word);

// The aligned eight bytes around each of a finding's words, for a test that computes with doubles. There is one for
// each word, of size 0 where the other half is not known; or none at all if the test has no doubles.
std::vector<WrongWord> enclosing_doubles(const Test& test, const Verdict& finding);

}  // namespace lockstep
