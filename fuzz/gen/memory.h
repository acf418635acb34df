// Objects in every kind of memory, and paths into them.
#pragma once

#include <functional>

#include "fuzz/gen/context.h"

namespace lockstep::gen {

Value element_pointer(Context& c, Value pointer, Value index);  // The index is in range.
Value object_pointer(Context& c, const Object& object);
Value in_same_workgroup(Context& c, Value local);  // The global index of the invocation with that local one.
Value load_stored(Context& c, Value pointer);

Type pointee(const Context& c, Value pointer);
Value step_into(Context& c, Value pointer);  // To a member, an element or a component.
Value some_part(Context& c, Value pointer);  // Mostly to a scalar or a vector.
void overwrite(Context& c, Value pointer);
const Object* some_object(Context& c);  // Null if none is in scope.

// These are initialized, and not yet in scope.
Object new_variable(Context& c, Type type, ir::Space space);
Object new_buffer_object(Context& c, Type type);

ir::Variable shared_array(Context& c, Type element, uint32_t length);

void access(Context& c, const Object& object);  // A load into the pool, a store, or both.
// Offers what was stored in memory that is not itself a result.
void offer_contents(Context& c, const Object& object);

// atomics.cpp: any atomic update of an integer that no other invocation uses. Gives the old value.
Value some_atomic(Context& c, Value pointer);

// A flag for a load or a store there, which sometimes makes it atomic.
ir::Flags some_atomicity(Context& c, Value pointer);
bool takes_atomics(const Context& c, Value pointer);

// pointers.cpp: eight dense words of the invocation's own, in memory where pointers can be values and atomics work.
Object new_words(Context& c);
inline constexpr uint32_t word_count = 8;
// For a loop of fewer trips than that: builds an access through a pointer, and steps it to the next word.
std::function<void()> walking_pointer(Context& c);

}  // namespace lockstep::gen
