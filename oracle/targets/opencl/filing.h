// Where the findings of an OpenCL runtime go, and how its maintainers can see them without lockstep.
#pragma once

#include "oracle/target_kind.h"

namespace lockstep::opencl {

const Project* project_of_runtime(std::string_view description);
std::string_view usual_name_of_runtime(std::string_view description);
Recipe runtime_recipe(const Reproduction& finding);

}  // namespace lockstep::opencl
