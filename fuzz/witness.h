// From a failing test to the files of its finding: reduced, written out, and replayed from disk.
#pragma once

#include <optional>
#include <string>

#include "fuzz/checker.h"
#include "reports/findings/finding.h"
#include "support/wire.h"

namespace lockstep {

inline auto fields(TestFile& file) { return std::tie(file.extension, file.text, file.instructions); }
inline auto fields(Witness& w) {
  return std::tie(w.test, w.verdict, w.replay, w.reduced, w.reproducer, w.original, w.made_from);
}

uint32_t count_instructions(const Test& test);

// Replaces the test's expected values with those that the rules fix, unless its own are the finding.
void renew_expectations(Test& test, const Verdict& finding);

// Writes the test, with its expected values, below `scratch_folder` and checks that file in a worker. It is written as
// AmberScript if that holds it and shows `finding`, or else in the IR's form; or only as `extension` says.
Witness replayed_witness(Test test, const Verdict& finding, const Checker& checker, const std::string& scratch_folder,
                         Deadline deadline, std::string_view extension = {});

}  // namespace lockstep
