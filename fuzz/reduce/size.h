// The order in which one test is smaller than another. Every accepted edit descends it, so reduction ends.
#pragma once

#include <compare>
#include <cstdint>

#include "oracle/test/test.h"
#include "oracle/verdict.h"

namespace lockstep::reduce {

// An earlier member outweighs all later ones.
struct Size {
  uint64_t commands = 0;
  uint64_t workgroups = 0;
  uint64_t invocations = 0;   // In one workgroup.
  uint64_t instructions = 0;  // A swizzle or a modifier counts as one, as it is in SPIR-V.
  uint64_t guarded = 0;       // Instructions that `needs_guards`.
  uint64_t blocks = 0;
  uint64_t components = 0;
  uint64_t odd_widths = 0;    // Values of other than 32 bits.
  uint64_t declarations = 0;  // Variables, bindings, and the parts of types.
  uint64_t buffer_bytes = 0;
  uint64_t operands = 0;  // A value weighs more than a constant, and that more than 1, and that more than 0.
  uint64_t inputs = 0;    // Bytes that are not zero, and addresses.
  uint64_t settings = 0;  // Passes, and the others that are not the default.

  auto operator<=>(const Size&) const = default;
};

// Whether SPIR-V spends further instructions on defining its result for all operands.
bool needs_guards(const ir::Instr& instr);
// A bug in register allocation needs less code when registers are scarce, so for one, scarcer is smaller.
bool needs_pressure(const Verdict& finding);
Size size_of(const Test& test, const Verdict& finding);

}  // namespace lockstep::reduce
