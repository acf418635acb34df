// Changes types throughout a program: its variables, its code, and the contents of the buffers that it is given. The
// result need not be valid, as when an operation has no form for the new type.
#pragma once

#include <vector>

#include "oracle/test/test.h"

namespace lockstep::reduce {

// What becomes of each type. One that changes, or has a part that does, is laid out afresh.
struct Reshape {
  std::vector<ir::Type> scalars;     // These get 32 bits.
  std::vector<uint32_t> components;  // Every vector keeps only these, or its last for one it lacks. Empty: all.
  ir::Type aggregate;                // Aggregates of this shape keep only
  std::vector<uint32_t> elements;    // these elements,
  bool unwrap = false;               // and become the first of them.
};

void reshape(Test& test, uint32_t program, const Reshape& plan);

}  // namespace lockstep::reduce
