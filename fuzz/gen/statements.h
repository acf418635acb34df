// The kinds of statement. Each adds code at the cursor, or returns false having added none.
#pragma once

#include <functional>

#include "fuzz/gen/context.h"

namespace lockstep::gen {

void draw_statement_menu(Context& c);
void statements(Context& c, uint32_t size);  // At least one, and more until the program has grown by `size`.

// For each, `room` is about how much it should add at most.
using Statement = bool(Context& c, uint32_t room);

Statement compute, recompute, declare, assign, rotate;                            // assignments.cpp
Statement long_lives, many_locals;                                                // pressure.cpp
Statement idiom, approximate_idiom;                                               // idioms.cpp
Statement some_chains;                                                            // chains.cpp
Statement meeting;                                                                // meetings.cpp
Statement tangle;                                                                 // tangles.cpp
Statement fan;                                                                    // fans.cpp
Statement constant_pairs;                                                         // constant_pairs.cpp
Statement range_question;                                                         // ranges.cpp
Statement approximate;                                                            // approximate.cpp
Statement approximate_chain;                                                      // approximate_chains.cpp
Statement rounding_operation, rounded_conversion, rounded_chain, cancelling_sum;  // rounded.cpp
Statement flushed_operation;                                                      // rounded.cpp
Statement matrix_operation;                                                       // matrices.cpp
Statement kernel_built_in;                                                        // built_ins.cpp
Statement dot, reshuffle, repack;                                                 // vectors.cpp
Statement integer_dot;                                                            // integer_dots.cpp
Statement reshape_aggregate;                                                      // aggregates.cpp
Statement declare_object, access_object, memory_across_construct;                 // memory.cpp
Statement lone_writer, sparse_table;                                              // memory.cpp
Statement overlapping_accesses, copy_object;                                      // overlaps.cpp
Statement aliased_accesses;                                                       // aliases.cpp
Statement overlaid_blocks;                                                        // shared_blocks.cpp
Statement derive_pointer;                                                         // pointers.cpp
Statement own_atomic, float_atomic, contended_atomic, shared_atomics;             // atomics.cpp
Statement exchange, hand_over, tree_reduction;                                    // sharing.cpp
Statement subgroup_operation;                                                     // subgroups.cpp
Statement branch, conditional_jump, multiway_branch, run_once;                    // branches.cpp
Statement diamond, assigned_on_one_path;                                          // diamonds.cpp
Statement loop;                                                                   // loops.cpp
Statement phi_web;                                                                // webs.cpp
Statement call;                                                                   // functions.cpp
Statement fragment_input, derivative, discard, write_output;                      // fragments.cpp
Statement vertex_input;                                                           // vertices.cpp
Statement stray_load, stray_store;                                                // bounds.cpp
Statement texture_lookup, storage_texel, read_attachment;                         // images.cpp
Statement goto_graph;                                                             // gotos.cpp

// assignments.cpp
void declare_local(Context& c, Type type);  // With an initial value, in the current scope.
void update(Context& c, const Local& local);
Value combined(Context& c, Value old);  // A storable value of its type that depends on `old` and on something new.
void rotate_locals(Context& c, const std::vector<Local>& ring);

// chains.cpp: those that fall to the test's turn, as far as the size allows.
void sweep_chains(Context& c, uint32_t most_size);

// branches.cpp
ir::Hint some_hint(Context& c);
Value rare_condition(Context& c);  // Few lanes should skip the rest of a function or a loop.
void jump(Context& c, Op op);
void branch_on(Context& c, Value test, uint32_t size);
// `body` runs in a scope of its own.
void only_if(Context& c, Value test, const std::function<void()>& body);

// functions.cpp
void begin_function(Context& c);
void leave_function(Context& c);  // Hands on the checksum and returns.

// gotos.cpp: spells all of a function's control flow as one region. It must have no phis yet.
void flatten_to_gotos(Context& c, ir::Function& fn);

// A small use of one of the test's features other than its types and control flow. False if none suits the scope.
bool any_feature(Context& c);  // meetings.cpp

}  // namespace lockstep::gen
