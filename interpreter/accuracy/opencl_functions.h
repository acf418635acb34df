// The real results, domains and tolerances of the OpenCL built-ins that the host's library lacks. Each follows the
// specification's "Edge Case Behavior".
#pragma once

#include "interpreter/accuracy/opencl.h"

namespace lockstep::interpreter::opencl {

using Arguments = const OpenclArguments&;

Real sinpi(Arguments a);
Real cospi(Arguments a);
Real tanpi(Arguments a);
Real powr(Arguments a);
Real rootn(Arguments a);
Real divide(Arguments a);
Real root(Arguments a);
Real fdim(Arguments a);
Real fract(Arguments a);
Real ilogb(Arguments a);
Real frexp_significand(Arguments a);
Real frexp_exponent(Arguments a);
Real modf_fraction(Arguments a);
Real remquo_quotient(Arguments a);
Real gamma_sign(Arguments a);
Real maxmag(Arguments a);
Real minmag(Arguments a);
Real nextafter(Arguments a);
Real sign(Arguments a);
Real smoothstep(Arguments a);

Real dot(Arguments a);
Real cross(Arguments a);
Real length(Arguments a);
Real distance(Arguments a);
Real normalize(Arguments a);

// Domains.
bool all_finite(Arguments a);
bool has_short_quotient(Arguments a);
bool can_mix(Arguments a);
bool can_smoothstep(Arguments a);
bool products_fit(Arguments a);
bool squares_fit(Arguments a);
bool squared_differences_fit(Arguments a);

// Tolerances.
Real mix_tolerance(Arguments a);
Real dot_tolerance(Arguments a);
Real cross_tolerance(Arguments a);

}  // namespace lockstep::interpreter::opencl
