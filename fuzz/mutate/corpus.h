// Existing tests as a campaign's source of new ones.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fuzz/mutate/mutant.h"
#include "fuzz/test_source.h"

namespace lockstep {

class Corpus final : public TestSource {
 public:
  struct Rejection {
    std::string path;
    Error cause;
  };

  // Each file is read and tried on the target in a worker process, so none can end the program.
  Corpus(const std::vector<std::string>& files, const Checker& checker, unsigned jobs);

  size_t size() const { return members_.size(); }  // The files that can be used.
  const std::vector<Rejection>& rejected() const { return rejected_; }

  // These two take the files in turn, and need at least one.
  Test test(uint64_t seed, uint64_t number, Activity& activity) const override;
  const std::string& file_of(uint64_t number) const override { return members_[number % size()].test.path; }
  std::string fingerprint() const override { return fingerprint_; }

 private:
  struct Member {
    Test test;
    mutate::Study study;
  };

  Checker checker_;
  std::vector<Member> members_;
  std::vector<Rejection> rejected_;
  std::string fingerprint_;
};

}  // namespace lockstep
