// How work reaches the output: as a member of the results buffer, or mixed into the function's checksum.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

// Stores the value in a new member of the results buffer; in a counted loop, in an array with an element for each
// iteration. The value may have several legal results.
void output(Context& c, Value value);
void observe(Context& c, Value value);  // Outputs the value or mixes it into the checksum.
Value digest(Context& c, Value value);  // A word that depends on all that is fixed about the value.
// Observes some of the results that `op` is about to take and might hide a fault in. The others keep their single use.
void watch_operand(Context& c, Op op, Value value);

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
