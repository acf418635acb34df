// Blame across passes. A pass that is right in a process of its own was misled by an analysis that an earlier pass
// should have updated or dropped.
#pragma once

#include "oracle/targets/spirv_opt/optimizer.h"

namespace lockstep {

std::string stage_name(const std::string& flag);  // "--loop-fusion=20" is the stage "loop-fusion".

// Moves the blame to that earlier pass, if there is one. `in_full` also lists the code on either side of it.
void blame_stale_analysis(const Optimizer& optimizer, const Validator& validator, const Test& test, Verdict& finding,
                          bool in_full);

}  // namespace lockstep
