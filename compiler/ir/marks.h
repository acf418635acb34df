// Flags that tell the reference run where an instruction came from. They change nothing that a compiler may do, no pass
// looks at them, and the text form leaves them out.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::ir {

struct Mark {
  // Set with those at the end, on a subgroup operation: only the lanes of one quad matter to its result.
  static constexpr Flags within_quad = 1 << 7;
  // On a load or store of a vector: its source promised the alignment of the whole vector, and not only of a component.
  static constexpr Flags aligned_vector = 1 << 8;

  // interpreter/tracking/marking.h sets the others, in a copy of the module.
  static constexpr Flags checks_index = 1 << 9;        // On a comparison: false is undefined behaviour.
  static constexpr Flags opencl_built_in = 1 << 10;    // On a call: the specification gives the result, not the callee.
  static constexpr Flags in_formula = 1 << 11;         // One step of a larger operation, which alone has a bound.
  static constexpr Flags ignores_specials = 1 << 12;   // `preserve` does not bind that operation,
  static constexpr Flags ignores_denormals = 1 << 13;  // nor does a request to keep denormals.
  static constexpr Flags unbounded = 1 << 14;          // Its accuracy is the implementation's choice.
  static constexpr Flags ends_formula = 1 << 15;       // The formula's error is legal on both sides of this result.
};

}  // namespace lockstep::ir
