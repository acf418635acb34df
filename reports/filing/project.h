// What a finding's target says about filing it. A finding can only select among what the targets say.
#pragma once

#include <string>
#include <string_view>

#include "oracle/target_kind.h"
#include "reports/findings/finding.h"

namespace lockstep::filing {

const Project& project_for(const StoredFinding& finding);

// The project that a repository on the command line belongs to; null if it is none of those that we know.
const Project* project_at(std::string_view repository);

std::string tool_name(const StoredFinding& finding);  // As its maintainers call it.

// How to see the finding with the tools that those maintainers have. `test` is its reproducer.
Recipe recipe_for(const StoredFinding& finding, const Test& test);

}  // namespace lockstep::filing
