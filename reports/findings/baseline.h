// A baseline: the bugs that a compiler is known to have. docs/reference/gate.md describes the file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/findings/cause.h"
#include "support/result.h"

namespace lockstep {

inline constexpr int baseline_format = 1;  // It rises when a field changes its meaning or goes.

struct KnownBug {
  Cause cause;       // A `rewrite` or `pattern` of "*" stands for any.
  std::string test;  // That shows it, relative to the baseline's folder. May be empty.
  std::string note;  // For people.

  bool covers(const Cause& other) const;
  std::string name() const;  // Its note, or else its test, or else its cause. Never empty.
};

struct Baseline {
  std::string path;
  std::string target;  // Its name, without the argument.
  std::string tool;    // The build that it was last written for. For people.
  std::vector<KnownBug> bugs;

  const KnownBug* find(const Cause& cause) const;    // Null if a finding with that cause is new.
  std::string test_path(const KnownBug& bug) const;  // Empty if it has no test.
};

// `target` is as on the command line. A baseline of another target is an error.
Result<Baseline> read_baseline(const std::string& path, std::string_view target);
// The file in `folder` that is for that target and whose `tool` is part of its description, or else nothing.
std::string find_baseline(const std::string& folder, std::string_view target, std::string_view description);
Result<Done> write_baseline(const Baseline& baseline);

}  // namespace lockstep
