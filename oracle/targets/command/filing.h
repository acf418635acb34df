// Where the findings of a command go, and how to see them without lockstep.
#pragma once

#include "oracle/target_kind.h"

namespace lockstep::command {

const Project* project_of(std::string_view description);  // By the program that it starts with, if we know that.
std::string_view usual_name_of(std::string_view description);
Recipe recipe_of(const Reproduction& finding);

}  // namespace lockstep::command
