// Where a finding in spirv-opt goes, and how its maintainers can see it.
#pragma once

#include "oracle/target_kind.h"

namespace lockstep {

const Project* spirv_tools_project(std::string_view description);
Recipe spirv_opt_recipe(const Reproduction& finding);

}  // namespace lockstep
