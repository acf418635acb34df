// Which invocations share a subgroup. The reference run fills subgroups in the order of the local index. A driver need
// not, and may choose for each shader, so the question is put to the failing shader itself.
#pragma once

#include "oracle/target.h"

namespace lockstep {

enum class LaneOrder : uint8_t {
  not_the_cause,
  other,
  unknown,  // The order is the usual one once the shader reports it, but the result is then right too.
};

// For a test whose result on the target is wrong.
LaneOrder probe_lane_order(const Test& test, const Target& target, Rules rules);

}  // namespace lockstep
