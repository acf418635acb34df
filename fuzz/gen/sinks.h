// How work reaches the output: as a member of the results buffer, or mixed into the function's checksum.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

// To a new member, which for a value in a counted loop is an array. The value need not be exact.
void output(Context& c, Value value);
void observe(Context& c, Value value);  // Either way.
Value digest(Context& c, Value value);  // A word that depends on all that is fixed about the value.

// A lexical scope, with a copy of the enclosing `Scope` to change. Closing it observes the values that have no use and
// the locals and variables that it declared, and forgets them.
class Nested {
 public:
  explicit Nested(Context& c);
  void close();
  void forget();  // Closes it without adding any code.

 private:
  Context& c_;
  Scope outer_;
  size_t pool_, locals_, objects_;
};

// Statements in a scope of their own, which the whole workgroup enters only if `uniform`.
void nested_statements(Context& c, uint32_t size, bool uniform);

void forbid_jumps(Scope& scope);

}  // namespace lockstep::gen
