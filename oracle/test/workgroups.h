// The workgroups of a dispatch.
#pragma once

#include "oracle/test/test.h"

namespace lockstep {

using Workgroup = std::array<uint32_t, 3>;  // Its id, or a count for each axis.

inline uint64_t count_workgroups(const Workgroup& counts) { return uint64_t{counts[0]} * counts[1] * counts[2]; }

// That with this index, in the order in which the interpreter runs them.
Workgroup workgroup_at(uint64_t index, const Workgroup& first, const Workgroup& counts);

// Edits a compute shader so that its workgroups take their ids from `first` on, and see `counts` however many there
// are. It writes the program's SPIR-V again.
void renumber_workgroups(Test& test, uint32_t program, const Workgroup& first, const Workgroup& counts);

}  // namespace lockstep
