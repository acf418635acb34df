#include "fuzz/libfuzzer/tapes.h"

#include <fmt/format.h>

#include "fuzz/campaign/campaign.h"
#include "reports/findings/folder_files.h"
#include "support/files.h"

namespace lockstep {
namespace {

constexpr unsigned tapes_for_each_cause = 4;

Test test_of(std::span<const uint8_t> tape, const Checker& checker) {
  Test test = generate(tape, policy_for(checker));
  test.settings = checker.target->settle(test);
  return test;
}

}  // namespace

Verdict TapeChecker::check(std::span<const uint8_t> tape) {
  Activity unwatched;
  Verdict verdict = checker_.check(test_of(tape, checker_), unwatched);
  // As in a campaign, a generated test that the compiler rejects is a finding.
  if (verdict.judgement != Judgement::finding && verdict.judgement != Judgement::error) return verdict;
  const std::string cause =
      file_name_part(fmt::format("{}-{}-{}", name_of(verdict.kind), verdict.blame, verdict.rewrite));
  if (++hits_[cause] <= tapes_for_each_cause) {
    const std::string bytes(tape.begin(), tape.end());
    write_file(fmt::format("{}/{}-{}", folder_, cause, text_hash(bytes)), bytes).or_throw();
  }
  return verdict;
}

Tapes::Tapes(const std::string& folder, const Checker& checker) : checker_(checker) {
  for (const std::string& name : folder_entries(folder)) {
    const std::string path = folder + '/' + name;
    tapes_.push_back({path, read_file(path).or_throw()});
  }
  if (tapes_.empty()) reject(folder + ": not a folder with files in it");
}

Test Tapes::test(uint64_t /*seed*/, uint64_t number, Activity& /*activity*/) const {
  const Tape& tape = tapes_.at(number);
  Test test = test_of(Bytes(tape.bytes.begin(), tape.bytes.end()), checker_);
  test.settings.origin = "the tape " + tape.path;
  return test;
}

std::string Tapes::fingerprint() const {
  std::string hashes = "tapes";
  for (const Tape& tape : tapes_) hashes += text_hash(tape.bytes);
  return text_hash(hashes);
}

}  // namespace lockstep
