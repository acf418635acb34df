// The kinds of statement. Each adds code at the cursor, or returns false having added none.
#pragma once

#include "fuzz/gen/context.h"

namespace lockstep::gen {

void draw_statement_menu(Context& c);
void statements(Context& c, uint32_t size);  // At least one, and more until the program has grown by `size`.

// For each, `room` is about how much it should add at most.
using Statement = bool(Context& c, uint32_t room);

Statement compute, recompute, declare, assign, rotate, pressure;       // assignments.cpp
Statement idiom, approximate_idiom;                                    // idioms.cpp
Statement approximate, rounding_operation, matrix_operation;           // approximate.cpp, matrices.cpp
Statement kernel_built_in;                                             // built_ins.cpp
Statement dot;                                                         // vectors.cpp
Statement reshape_aggregate;                                           // aggregates.cpp
Statement declare_object, access_object, copy_object;                  // memory.cpp
Statement memory_across_construct;                                     // memory.cpp
Statement alias_words, derive_pointer;                                 // pointers.cpp
Statement own_atomic, float_atomic, contended_atomic, shared_atomics;  // atomics.cpp
Statement exchange, tree_reduction;                                    // sharing.cpp
Statement subgroup_operation;                                          // subgroups.cpp
Statement branch, conditional_jump, multiway_branch;                   // branches.cpp
Statement loop;                                                        // loops.cpp
Statement call;                                                        // functions.cpp
Statement goto_graph;                                                  // gotos.cpp

// assignments.cpp
void declare_local(Context& c, Type type);  // With an initial value, in the current scope.
void update(Context& c, const Local& local);
Value combined(Context& c, Value old);  // A storable value of its type that depends on `old` and on something new.

// functions.cpp
void begin_function(Context& c);
void leave_function(Context& c);  // Hands on the checksum and returns.

// gotos.cpp: spells all of a function's control flow as one region. It must have no phis yet.
void flatten_to_gotos(Context& c, ir::Function& fn);

}  // namespace lockstep::gen
