// Values of a wanted type: from the pool, a local, an input or a constant, or as a new expression over those.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

Value constant(Context& c, Type type);  // Numeric. A float is small unless the test is strict.
Value input(Context& c, Type type, const Fill& fill = {});

// `depth` bounds the height of new expressions.
Value varying(Context& c, Type type, unsigned depth);  // Not a constant.
Value operand(Context& c, Type type, unsigned depth);
Value expression(Context& c, Type type, unsigned depth);  // Numeric, with a new operation on top.

Value storable(Context& c, Value value);        // Fit for memory or a local: see `Profile::is_strict`.
Value small_operand(Context& c, Type type);     // A float with room for a few products.
Value condition(Context& c);                    // Likely to differ between invocations.
Value index_below(Context& c, uint32_t bound);  // Not a constant.
Value uniform_below(Context& c, uint32_t bound);

// Facts carry over in these.
Value component(Context& c, Value vector, unsigned i);
Value gather(Context& c, const std::vector<Value>& components);

// aggregates.cpp
Value aggregate_operand(Context& c, Type type, unsigned depth);
Value constant_aggregate(Context& c, Type type);
Value extract(Context& c, Value aggregate, uint32_t index);

// vectors.cpp: ways to a value through a vector; none if the one that is drawn does not apply.
Value assembled_vector(Context& c, Type type, unsigned depth);
Value reduced_vector(Context& c, Type scalar, unsigned depth);

}  // namespace lockstep::gen
