// Mutants of one test. Every mutant is vetted by a reference run of its own, so it is as safe to judge as a generated
// test: one that is invalid, undefined or undecided, or that checks nothing, is dropped and another is tried.
#pragma once

#include <cstdint>
#include <optional>

#include "fuzz/checker.h"

namespace lockstep::mutate {

// What is learnt of a test once, ahead of all its mutants.
struct Study {
  uint64_t steps = 0;    // Of its reference run.
  uint64_t meaning = 0;  // A hash of its legal results.
  uint32_t subgroup_size = 0;
  bool has_benign_race = false;  // Invocations write equal values to one place.
  bool is_writable = false;      // Whether it can be written as SPIR-V.
};

// Fails, with the cause, for a test whose own reference run is not fit to judge a compiler by.
Result<Study> study(const Test& test, const Checker& checker);

// Makes a mutant, with the settings that the target chooses filled in. If all its changes keep the meaning, and its
// reference run confirms that, it keeps those of the original's expected values that the rules fix. If every attempt
// fails, the result is the original with new settings.
Test make_mutant(const Test& original, const Study& study, uint64_t seed, const Checker& checker, Activity& activity);

// A hash of the test's legal results. None unless the reference run is decided, checks something and meets the test's
// own expectations. It covers only the first `buffers`, since a mutant may have more than its original.
std::optional<uint64_t> meaning_of(const Test& test, size_t buffers, Rules rules, uint64_t step_limit);

}  // namespace lockstep::mutate
