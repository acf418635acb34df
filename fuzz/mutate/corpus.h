// Existing tests as a campaign's source of new ones. A file is read when a test first needs it, by the worker that
// makes that test, and the other workers then find the result in a temporary folder.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "fuzz/mutate/mutant.h"
#include "fuzz/test_source.h"
#include "support/files.h"

namespace lockstep {

class Corpus final : public TestSource {
 public:
  struct Rejection {
    std::string path;
    Error cause;
  };
  // What all processes have made of the files so far.
  struct Census {
    size_t usable = 0, unread = 0;
    std::vector<Rejection> rejected;
  };

  Corpus(std::vector<std::string> files, Checker checker);

  // Reads files, in order, until one can be used or the deadline has passed.
  bool find_usable(Deadline deadline = {}) const;
  Census census() const;

  // These two take the files in turn, with another in place of one that cannot be used. One must be usable.
  Test test(uint64_t seed, uint64_t number, Activity& activity) const override;
  const std::string& file_of(uint64_t number) const override { return files_[usable_for(number, nullptr)]; }
  std::string fingerprint() const override { return fingerprint_; }

 private:
  // A file with inputs of its own is one, and a bare shader has one for each set of its made-up inputs.
  struct Original {
    Test test;
    mutate::Study study;
  };

  const std::vector<Original>& originals_of(size_t file) const;  // Empty if it cannot be used.
  size_t usable_for(uint64_t number, Activity* activity) const;

  std::vector<std::string> files_;
  Checker checker_;
  std::string fingerprint_;
  TemporaryFolder shelf_;
  mutable std::map<size_t, std::vector<Original>> originals_;  // Those that this process has needed.
};

}  // namespace lockstep
