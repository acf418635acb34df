// Random aggregate types, and their layouts in buffers.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

Type type_of(Facet facet);  // Of one up to `Facet::booleans`.
Type some_integer(Context& c);
Type some_float(Context& c);      // The test must have floats.
bool prefers_floats(Context& c);  // For the next statement.
unsigned some_width(Context& c);  // A vector's number of components.
Type maybe_vector(Context& c, Type scalar);
Type some_numeric(Context& c);
// An array, a structure or a matrix of about `scalars` scalars at most, if the test has any; else a numeric type.
Type some_aggregate(Context& c, uint32_t scalars);

struct Layout {
  Type type;
  uint32_t alignment = 0;
};

// By std430, by std140 if `extended`, or by the scalar rules if the test has them; now and then with more padding, and
// with matrices by rows.
Layout lay_out(Context& c, Type type, bool extended);

}  // namespace lockstep::gen
