// Finds the findings of a campaign that are one bug. Keys and signatures have to be decided early; this has the reduced
// tests to go by, and may run them.
#pragma once

#include <vector>

#include "fuzz/checker.h"
#include "reports/findings/finding.h"

namespace lockstep {

// For each finding, the index of the first one that is the same bug: its own, if there is none. After the deadline
// nothing more is run.
std::vector<size_t> find_originals(const std::vector<Finding>& findings, const Checker& checker, Deadline deadline);

void absorb(const Finding& duplicate, Finding& kept);  // Its hits, its sources and its causes.

}  // namespace lockstep
