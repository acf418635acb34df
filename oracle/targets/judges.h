// The devices that can give a second opinion.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "oracle/target.h"

namespace lockstep {

struct JudgingDevice {
  std::string spec;  // That names it as a target, if its driver is not a given one.
  std::unique_ptr<Target> target;
};

// One for each device that runs `language`: of the given drivers, which are ICD files or libraries, and then of the
// installed ones. A given driver that does not load is an error; having none installed is not.
Result<std::vector<JudgingDevice>> find_judges(ir::Language language, const std::vector<std::string>& drivers,
                                               double timeout);

}  // namespace lockstep
