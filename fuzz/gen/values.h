// Values of a wanted type: from the pool, a local, an input or a constant, or as a new expression over those.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

// constants.cpp
Value constant(Context& c, Type type);  // Numeric. A float is small unless the test is strict.
Value shift_count(Context& c, unsigned bits);
// Rewrites ask how constants relate: a mask to a count, or two counts to the width. Those of one key often do.
struct Key {
  uint32_t width = 0, count = 0;  // The count is below the width, and not 0.
};
Key draw_key(Context& c, unsigned bits);
Value keyed_count(Context& c, const Key& key);
Value keyed_constant(Context& c, Op user, Type scalar, const Key& key);
// The bits of two numbers, in some relation to each other and to 0, 1 and -1.
std::array<uint64_t, 2> related_pair(Context& c, Type scalar);
// A constant drawn from the values that such an input would have.
Value literal(Context& c, Type type, const Fill& fill);
// The same value, computed so that only an optimizer can tell that it is constant.
Value disguised(Context& c, Value constant);

// inputs.cpp
Value input(Context& c, Type type, const Fill& fill = {});  // Or a literal in its place.
Value uniform_input(Context& c, Type type);
Facts input_facts(const Context& c, Type type, const Fill& fill);
Value system_word(Context& c);
// If the integer is an input that may as well have only safe values, its fill; otherwise null.
Fill* restrictable(Context& c, Value integer);

// `depth` bounds the height of new expressions.
Value varying(Context& c, Type type, unsigned depth);  // Not a constant, unless a literal stands for an input.
Value operand(Context& c, Type type, unsigned depth);
Value expression(Context& c, Type type, unsigned depth);  // Numeric, with a new operation on top.

Value storable(Context& c, Value value);          // Fit for memory or a local: see `Profile::is_strict`.
Value small_operand(Context& c, Type type);       // A float with room for a few products.
Value condition(Context& c);                      // Likely to differ between invocations.
Value index_below(Context& c, uint32_t bound);    // Likely to differ between invocations too.
Value counted_index(Context& c, uint32_t bound);  // From the counter of the loop, which must have one.
bool indexes_at_run_time(Context& c);             // For the next access.
Value uniform_below(Context& c, uint32_t bound);
Value some_index(Context& c, uint32_t bound);  // A constant or not.
// Whether to use the operation for this type. Expensive forms are refused at random.
bool suits(Context& c, Op op, Type result);

// These pass what is known of their operands on to the result.
Value component(Context& c, Value vector, unsigned i);
Value dynamic_component(Context& c, Value vector, Value index);
Value gather(Context& c, const std::vector<Value>& components);

// aggregates.cpp
Value aggregate_operand(Context& c, Type type, unsigned depth);
Value constant_aggregate(Context& c, Type type);
Value extract(Context& c, Value aggregate, uint32_t index);
// A copy built from its own parts, with all or nearly all of them in their old places.
Value rebuilt(Context& c, Value aggregate);

// vectors.cpp: ways to a value through a vector; none if the one that is drawn does not apply.
Value assembled_vector(Context& c, Type type, unsigned depth);
Value reduced_vector(Context& c, Type scalar, unsigned depth);

}  // namespace lockstep::gen
