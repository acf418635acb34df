// Files of tests on the build under test and on its base, often enough that luck decides nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/gate/base_build.h"

namespace lockstep {

// Each run of the build under test is paired with one of the base, if there is a base.
struct Trial {
  Verdict verdict;              // The first finding; or else the first verdict.
  std::optional<Verdict> base;  // The base's first verdict that is not a pass; or else its pass.
  unsigned runs = 0, failures = 0, base_failures = 0;

  // The build fails so much more often than its base that chance does not explain it.
  bool shows_regression() const;
};

// How long to wait for a failure that comes only now and then.
struct Patience {
  unsigned quiet_runs = 1;  // For a file's first failure.
  double seconds = 60;
};

// `base` may be null. A refusal is a finding only where the base passes; otherwise the file is unsupported.
std::vector<Trial> try_files(const std::vector<std::string>& files, const Checker& checker, const BaseBuild* base,
                             unsigned jobs, Patience patience = {});

}  // namespace lockstep
