// A tape is an input of libFuzzer's generator target: bytes that stand for the generator's choices. While libFuzzer
// runs, failing tapes are only saved. A campaign over them then makes ordinary findings of them, in worker processes,
// where a sanitizer's report is a crash like any other.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "fuzz/checker.h"
#include "fuzz/test_source.h"

namespace lockstep {

// Checks each tape in this process, and saves the first few of each kind and blame.
class TapeChecker {
 public:
  TapeChecker(const Target& target, std::string folder) : checker_{&target}, folder_(std::move(folder)) {}
  Verdict check(std::span<const uint8_t> tape);

 private:
  Checker checker_;
  std::string folder_;
  std::map<std::string, unsigned> hits_;
};

// One test for each file of a folder.
class Tapes final : public TestSource {
 public:
  Tapes(const std::string& folder, const Checker& checker);  // Throws as `reject` does.

  Test test(uint64_t seed, uint64_t number, Activity& activity) const override;
  const std::string& file_of(uint64_t number) const override { return tapes_.at(number).path; }
  std::string fingerprint() const override;
  uint64_t count() const override { return tapes_.size(); }

 private:
  struct Tape {
    std::string path, bytes;
  };

  Checker checker_;
  std::vector<Tape> tapes_;
};

}  // namespace lockstep
