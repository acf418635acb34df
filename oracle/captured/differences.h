// Holds what a device gave against a run of some or all of its workgroups.
#pragma once

#include "oracle/captured/runs.h"
#include "oracle/verdict.h"

namespace lockstep {

struct Differences {
  uint32_t written_words = 0;
  uint32_t decided_words = 0;  // Few values are legal for them, or they have the very value of the run, which is legal.
  std::optional<WordPlace> first;  // That is wrong.
  Verdict finding;                 // If there is one.
  bool is_only_stray = false;      // The wrong words are none that the shader writes.
};

// Where only some workgroups ran, only what they wrote is compared. So it is in a buffer that the shader does not
// write, if the host or another queue could have.
Differences differences_from(const CapturedTest& captured, const CapturedRun& tracked);

// The same for a plain run, which knows one legal result and only the words that it changed.
Differences differences_from_plain(const CapturedTest& captured, const CapturedRun& plain);

// For a plain run of all workgroups: a few words that the device gave otherwise, those that differ most among them.
std::vector<WordPlace> most_different_words(const CapturedTest& captured, const CapturedRun& plain);

}  // namespace lockstep
