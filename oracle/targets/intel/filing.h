// Where a finding in one of Intel's compilers goes, and how its maintainers can see it.
#pragma once

#include "oracle/target_kind.h"

namespace lockstep {

const Project* igc_project(std::string_view description);
Recipe igc_recipe(const Reproduction& finding);
Recipe anv_recipe(const Reproduction& finding);

}  // namespace lockstep
