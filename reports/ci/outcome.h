// What a run of the gate came to, and the forms in which CI systems read that. docs/reference/gate.md describes them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/verdict.h"
#include "reports/findings/record.h"

namespace lockstep {

// From the most to the least pressing.
enum class Standing : uint8_t {
  is_new,      // It recurs, and the base does far better or the baseline lacks it. Only this fails the gate.
  unreadable,  // A file of the corpus is bad input.
  undecided,   // It fails, and there is no telling whether that is new.
  flaky,       // It failed once or twice, and then no more.
  fixed,
  known,
  unjudged,  // A file of the corpus is unsupported or inconclusive.
  passed,
};

std::string_view name_of(Standing standing);

// A file of the corpus, or the generated tests that fail for one cause.
struct GateCase {
  Standing standing = Standing::passed;
  bool generated = false;
  std::string file;  // The test. Empty if none was kept.
  Verdict verdict;
  std::string reason;  // For its standing.
  uint64_t hits = 1;
  std::string folder, fingerprint;  // Of its finding, if it has one.
  std::string replay;               // A command line.

  std::string title() const;
  std::string brief() const;    // One line on its standing.
  std::string details() const;  // Plain lines: what happened, the reason, and what to do.
};

struct GateOutcome {
  enum class Result : uint8_t { passed, failed, bad_input, could_not_judge };

  std::string subject, reference;  // What was tested, and what says which bugs are old.
  uint64_t seed = 0;
  std::vector<std::string> left_out;  // Of the generated tests, by the tool's profile.
  // What the base does not take either is inconclusive here, so `unsupported` is what the change has lost.
  Totals generated;
  bool base_is_broken = false;                      // It passes next to nothing, so that it fails a test says nothing.
  uint64_t failing = 0, failing_and_undecided = 0;  // Tests, whether files or generated.
  uint64_t foreign_files = 0;     // In a language that the target does not take. They are not among the cases.
  bool list_is_outdated = false;  // The baseline's tests can no longer be generated, and a failure is undecided so.
  double seconds = 0;
  bool interrupted = false;
  std::string rerun;            // A command line that runs the same tests.
  std::vector<GateCase> cases;  // By standing.

  uint64_t count(Standing standing) const;
  uint64_t files() const;
  std::string why_not_judged() const;  // Empty if it judged enough.
  Result result() const;
  std::string headline() const;
  std::string totals() const;
};

std::string junit_xml(const GateOutcome& outcome);
std::string sarif_json(const GateOutcome& outcome);
std::string summary_markdown(const GateOutcome& outcome);
std::string summary_text(const GateOutcome& outcome);  // For a terminal, with the headline last.

}  // namespace lockstep
