// The oracle as a worker process uses it: every stage is announced first, so that a worker's death is a verdict too.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "oracle/check.h"
#include "oracle/formats/load_options.h"
#include "support/wire.h"
#include "support/worker.h"

namespace lockstep {

inline constexpr double default_timeout = 10;

// Stages that are the harness's and not the target's.
struct HarnessStage {
  static constexpr OwnStage generator{"generator"}, loader{"loader"}, reference{reference_stage}, reducer{"reducer"};
};

struct ToolProfile;

struct Checker {
  const Target* target = nullptr;
  std::optional<Rules> rules;            // Overrides the test's and the target's.
  double timeout = default_timeout;      // In seconds, for one stage.
  std::vector<const Target*> judges;     // For second opinions on files.
  bool only_fragments = false;           // Among generated tests.
  bool must_compile = false;             // A refusal is a finding.
  const Target* base = nullptr;          // The build before a change. What it takes is generated too.
  LoadOptions load;                      // For the user's files. They change nothing in a reproducer.
  const ToolProfile* profile = nullptr;  // What generated tests leave out.

  Rules rules_for(const Test& test) const { return rules.value_or(test.settings.rules.value_or(target->rules())); }

  // These two are for a worker's handler.
  Verdict check(const Test& test, Activity& activity, CheckOptions options = {}) const;
  Verdict check_file(const std::string& path, Activity& activity, CheckOptions options = {}) const;
};

Verdict verdict_of(const Error& error);
Verdict verdict_of_death(const Reply& reply);
Verdict verdict_of(const Reply& reply);  // From a handler that answers with a packed `Verdict`.

// The same kind, pass and rule. Refusals must also give the same reason, and stacks have the same top.
bool same_finding(const Verdict& a, const Verdict& b);

}  // namespace lockstep
