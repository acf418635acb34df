// The one expected value that a finding rests on, when only the file's own EXPECT shows it.
//
// That value describes the original code, and a test that merely stored the wrong word would fail it too. So a
// candidate must compute the same word as the original for other inputs as well.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/checker.h"

namespace lockstep::reduce {

class KeptExpectation {
 public:
  // Drops the commands from the failing expectation on. None if the finding is of another sort, or is about pixels or
  // two buffers.
  static std::optional<KeptExpectation> take_from(Test& test, const Verdict& finding, const Checker& checker);

  std::optional<Test> added_to(Test candidate) const;  // None if it has lost the word.
  bool is_computed_by(const Test& candidate, uint64_t step_limit) const;

 private:
  std::optional<uint64_t> word_after(Test test, uint64_t variation, uint64_t step_limit) const;

  Expect expect_;
  std::string buffer_;
  Rules rules_ = Rules::ieee;
  std::vector<std::optional<uint64_t>> words_;  // For each variation of the inputs; the first is none.
};

}  // namespace lockstep::reduce
