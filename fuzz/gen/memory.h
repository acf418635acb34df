// Objects in every kind of memory, and paths into them.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

Value element_pointer(Context& c, Value pointer, Value index);  // The index is in range.
Value object_pointer(Context& c, const Object& object);
Value load_stored(Context& c, Value pointer);

// These are initialized, and not yet in scope.
Object new_variable(Context& c, Type type, ir::Space space);
Object new_buffer_object(Context& c, Type type);

ir::Variable shared_array(Context& c, Type element, uint32_t length);

void access(Context& c, const Object& object);  // A load into the pool, a store, or both.
// Offers what was stored in memory that is not itself a result.
void offer_contents(Context& c, const Object& object);

// pointers.cpp: eight dense words of the invocation's own, in memory where pointers can be values and atomics work.
Object new_words(Context& c);
inline constexpr uint32_t word_count = 8;

}  // namespace lockstep::gen
