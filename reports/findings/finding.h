// A finding as it is reported: one bucket of failing tests, the smallest witness of it, and where it came from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "interpreter/rules.h"
#include "oracle/verdict.h"
#include "reports/findings/cause.h"
#include "reports/version.h"

namespace lockstep {

inline constexpr std::string_view default_target = "self";

// What a replay needs beside the reproducer, which records neither target nor plants. All but `program` is also the
// identity of a campaign.
struct Provenance {
  std::string program = "lockstep";    // As it was invoked.
  std::string target{default_target};  // As on the command line.
  std::string tool;                    // Likewise; empty for the installed one.
  std::string validator;               // Likewise.
  std::vector<std::string> devices;    // Likewise.
  std::string target_description;
  std::vector<std::string> plants;
  Rules rules = Rules::ieee;
  uint64_t seed = 0;
  double timeout = 0;  // In seconds, for one stage.

  uint64_t shard = 0, shards = 1;  // From 0.
  bool reduce = true;
  std::string corpus;                // Tells other tests from the generator's usual ones, as by a fingerprint.
  std::vector<std::string> avoided;  // The causes that --avoid names.
  std::string lockstep{version};
  std::string build;  // A hash of lockstep's own executable, and of the files that an outside compiler is made of.
};

struct TestFile {
  std::string extension;  // ".amber" or ".ir".
  std::string text;       // Empty: there is no such file.
  uint32_t instructions = 0;
};

// What came of checking a reproducer from its file, from worst to best.
enum class Replay : uint8_t { not_tried, lost, unfinished, confirmed };

struct Witness {
  uint64_t test = 0;  // Its number in the campaign.
  Verdict verdict;    // Of the replay if that confirmed the finding, and else the campaign's.
  Replay replay = Replay::not_tried;
  bool reduced = false;
  TestFile reproducer, original;
  std::string made_from;  // The file that the test is a mutant of, or its tape; else empty.
};

// How a test was changed to get past bugs that it had hit.
struct Steering {
  std::vector<Verdict> behind;  // Findings whose causes `Target::without` switched off, in order.
  Signature avoided;            // What the generator left out.

  bool regenerated() const { return !avoided.operations.empty() || !avoided.constructs.empty(); }
};

// One campaign's share of a finding. Equal campaigns and labels mean the same hits, which makes merging idempotent.
struct Source {
  std::string campaign;  // Its id. Empty for a finding in a file of the gate's corpus.
  std::string label;     // Names the finding within that campaign.
  uint64_t hits = 0;
};

enum class Cure : uint8_t { fixed, fails, changed, unjudged };  // `changed`: it fails in another way.

// What another build made of a finding.
struct Recheck {
  std::string build;  // As `subject_of` gives it.
  Cure cure = Cure::unjudged;
  std::string message;
};

struct Finding {
  std::string id;      // The name of its folder.
  std::string folder;  // The path of that.
  uint64_t hits = 0;
  Witness witness;

  Cause cause;
  std::vector<uint64_t> hit_tests;  // The lowest numbers among its hits, sorted.
  uint64_t first_test = 0;
  double first_seen = 0;      // Seconds into the campaign.
  Steering steering;          // Of the witness.
  bool minimal = false;       // The witness's reduction ran to its end.
  bool intermittent = false;  // One file both showed it and did not.
  bool one_off = false;       // No test of it has failed a second time.
  std::string known;          // What a baseline calls it; empty if it is new.
  std::vector<Source> sources;

  std::vector<Cause> also;        // Those of the findings that proved to be the same bug.
  bool off_default = false;       // The target's default pipeline does not have the blamed pass.
  uint64_t namesakes = 0;         // Findings with the same title that rank before it.
  std::vector<Recheck> rechecks;  // One for each build, the latest last.

  void add_cause(const Cause& other);             // To `also`, unless it has that key.
  std::vector<std::string> other_stages() const;  // That show the same bug.
  bool is_fixed() const { return !rechecks.empty() && rechecks.back().cure == Cure::fixed; }
  void note_hit_test(uint64_t test);
  std::string reproducer_path() const;  // Empty if there is none.
  bool flaky() const { return intermittent || witness.replay == Replay::lost; }
};

struct StoredFinding : Finding {
  Provenance provenance;  // Of the witness.
};

std::string_view name_of(Replay replay);
std::string_view name_of(Cure cure);

// In order: it replays, it is reduced, it is not a hang, it has fewer instructions.
bool is_better(const Witness& a, const Witness& b);

// Open before fixed, new before known, confirmed before unconfirmed, the default pipeline before other passes, wrong
// results before other kinds; then by their first tests.
bool ranks_before(const Finding& a, const Finding& b);

// Command lines for a POSIX shell: the one that checks the reproducer, and the one that generates the test again.
// The second is empty if `gen` cannot make the test, because it was steered or is a mutant.
std::string replay_command(const Finding& finding, const Provenance& provenance);
std::string generate_command(const Finding& finding, const Provenance& provenance);

}  // namespace lockstep
