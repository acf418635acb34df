// A baseline: the bugs that a compiler is known to have. docs/reference/gate.md describes the file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/findings/cause.h"
#include "support/result.h"

namespace lockstep {

// The newest. A baseline that has only entries is written in format 1.
inline constexpr int baseline_format = 2;

struct KnownBug {
  Cause cause;       // A `rewrite` or `pattern` of "*" stands for any.
  std::string test;  // That shows it, relative to the baseline's folder. May be empty.
  std::string note;  // For people.

  bool covers(const Cause& other) const;
  std::string name() const;  // Its note, or else its test, or else its cause. Never empty.
};

// The generated tests that were run when a baseline was written. All but those in `failing` did not fail.
struct TestList {
  uint64_t seed = 0, count = 0;
  std::string generator, tests;   // Fingerprints: of lockstep's generator alone, and of what it made for that build.
  std::vector<uint64_t> failing;  // Sorted.
};

struct Baseline {
  std::string path;
  std::string target;  // Its name, without the argument.
  std::string tool;    // The build that it was last written for.
  std::vector<KnownBug> bugs;

  // Either of these says that every bug of one build is known, whether or not it has an entry.
  std::string build;      // A hash of its files.
  bool released = false;  // It is the packaged release that `tool` names.
  std::optional<TestList> list;
  std::vector<std::string> left_out;  // The profile of that build.

  bool is_for(std::string_view description) const;  // Whether that names the release in `tool`.

  const KnownBug* find(const Cause& cause) const;    // The first entry of that shape, or null.
  std::string test_path(const KnownBug& bug) const;  // Empty if it has no test.
};

// `target` is as on the command line. A baseline of another target is an error.
Result<Baseline> read_baseline(const std::string& path, std::string_view target);
// The file in `folder` that is for that target and that `is_for` its description, or else nothing.
std::string find_baseline(const std::string& folder, std::string_view target, std::string_view description);
Result<Done> write_baseline(const Baseline& baseline);

}  // namespace lockstep
