// Cutting a program at a value, with a new buffer on the cut.
#pragma once

#include "fuzz/reduce/sites.h"

namespace lockstep::reduce {

// The last value that the instruction had in each invocation, the first invocation's first. A value that
// depends on a buffer's address is `unsupported`.
Bytes values_had(const Site& site, ir::Value id);
// Loads the value from a new buffer that starts with `values`.
void replace_by_input(const Site& site, ir::Value id, Bytes values);
// A store or an atomic becomes a store of its operand to a new buffer.
void redirect_store(const Site& site, ir::Value id);

}  // namespace lockstep::reduce
