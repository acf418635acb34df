// Changes types throughout a program: its variables, its code, and the contents of the buffers that it is given. The
// result need not be valid, as when an operation has no form for the new type.
#pragma once

#include <vector>

#include "oracle/test/test.h"

namespace lockstep::reduce {

// What becomes of each type. One that changes, or has a part that does, is laid out afresh.
struct Reshape {
  std::vector<ir::Type> scalars;  // These get 32 bits.
  // The components that every vector keeps; the last stands in for one that it lacks. Empty keeps all.
  std::vector<uint32_t> components;
  ir::Type aggregate;              // The shape of the aggregates that lose elements.
  std::vector<uint32_t> elements;  // The elements that they keep.
  bool unwrap = false;             // Whether each is replaced by its first kept element.
};

void reshape(Test& test, uint32_t program, const Reshape& plan);

}  // namespace lockstep::reduce
