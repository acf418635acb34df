// Where a finding in a Vulkan driver goes, and how its maintainers can see it.
#pragma once

#include "oracle/target_kind.h"

namespace lockstep {

const Project* mesa_project(std::string_view description);
const Project* swiftshader_project();
Recipe driver_recipe(const Reproduction& finding);

}  // namespace lockstep
