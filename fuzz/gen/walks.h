// What a loop may go through, element by element.
#pragma once

#include <optional>

#include "fuzz/gen/context.h"

namespace lockstep::gen {

// An array, a matrix or a vector at any depth of any object, or a vector in a local.
struct Indexable {
  uint32_t length = 0;
  Value pointer = Value::none;
  bool writable = true;
  Local vector;  // If there is no pointer.
};

std::optional<Indexable> some_indexable(Context& c);  // One that is in scope, or a new one.
Indexable another_like(Context& c, const Indexable& first);

// Reads, writes or moves an element, at an index that follows the loop's counter.
void visit_element(Context& c, const std::vector<Indexable>& subjects);

}  // namespace lockstep::gen
