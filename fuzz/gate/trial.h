// Files of tests on the build under test and on its base, often enough that luck decides nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/gate/base_build.h"

namespace lockstep {

struct Trial {
  Verdict verdict;
  bool steady = true;           // Each repeat of a finding gave that finding.
  std::optional<Verdict> base;  // If there is a base. For a finding, it is a pass only if every repeat was.
};

// `base` may be null.
std::vector<Trial> try_files(const std::vector<std::string>& files, const Checker& checker, const BaseBuild* base,
                             unsigned jobs);

}  // namespace lockstep
