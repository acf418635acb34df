// Types and operands for tests of arithmetic.
#pragma once

#include <vector>

#include "compiler/ir/ir.h"
#include "compiler/ir/signature.h"
#include "support/random.h"

namespace lockstep::testing {

// The scalar types that are in a class.
std::vector<ir::Type> types_in(ir::TypeClass of);

// Mostly an edge value of the type, or one of its neighbours; otherwise random bits.
uint64_t sample(ir::Type type, Random& random);

// No controls; flushing; rounding toward zero; and both.
std::vector<ir::Module> modules_with_each_float_control();

}  // namespace lockstep::testing
