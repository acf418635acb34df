// What every report says of a finding in words, whatever its markup.
#pragma once

#include <string>
#include <vector>

#include "reports/findings/finding.h"

namespace lockstep {

struct Fact {
  std::string name, value;
};

// The rule broken, the cause, second opinions, what was tested and how it was found. None has an empty value.
std::vector<Fact> facts_about(const Finding& finding, const Provenance& provenance);

// Why the reproducer may not show the finding; empty if its replay did.
std::string doubt_about(const Finding& finding);

std::string title_of(const Verdict& finding);          // "wrong-result in opt_algebraic (idiv_pow2)"
std::string to_string(const Recheck& recheck);         // "fixed in BUILD"
std::string subject_of(const Provenance& provenance);  // The target's description, with its plants.

// Whether the gate met it in a file, which `Provenance::corpus` then names, and not in a campaign.
bool is_from_corpus(const Finding& finding, const Provenance& provenance);

// 16 hex digits that are the same for one cause, whatever seed, build or machine found it.
std::string fingerprint_of(const Finding& finding, const Provenance& provenance);

std::string counted(uint64_t count, std::string_view noun);  // "1 test", "2 tests"

}  // namespace lockstep
