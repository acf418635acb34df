// Operations that are defined, and have one legal result, whatever operands they are given: these functions add the
// guards, flags and facts.
#pragma once

#include <array>

#include "fuzz/gen/context.h"

namespace lockstep::gen {

using Arguments = std::array<Value, 4>;

// An operation for which `is_exact_operation` holds, or a clamp, fmix or fstep. A scalar among vectors is spread over
// them. `to` is the scalar type that a conversion gives.
Value apply(Context& c, Op op, Arguments arguments, Type to = {});
Value apply_constant(Context& c, Op op, Value a, uint64_t bits);

Value at_most(Context& c, Value integer, uint64_t max);  // The value itself if it is known to be.
Value reinterpret(Context& c, Value value, Type to);     // A bitcast. Only a strict test can have floats made of bits.

// The bits of an integer as a float or the reverse, if the test has that type and lets a float be anything.
std::optional<Value> as_other_kind(Context& c, Value number);
Value compared(Context& c, Value a, Value b);  // By any comparison, in either order.

// floats.cpp
Value apply_to_floats(Context& c, Op op, Arguments arguments, Type to);
bool fits(const Context& c, const Facts& facts, unsigned bits);  // Whether so small a value is exact in that format.
Value within(Context& c, Value number, const Facts& bound);      // A small float that depends on `number`.
// Integers that depend on all that is fixed about a float, one for each component.
Value float_digest(Context& c, Value number);

// The instruction alone, with no guard or flag.
Value emit_operation(Context& c, Op op, const Arguments& arguments, Type to = {});
OperandFacts facts_of(const Context& c, Op op, const Arguments& arguments);

}  // namespace lockstep::gen
