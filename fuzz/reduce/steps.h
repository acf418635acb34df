// A step lists the edits of one kind that a test offers. An edit need not keep the test valid or its results the same:
// `repair` mends what it can, and the reducer drops every candidate that is invalid, not smaller, or not failing.
#pragma once

#include <functional>
#include <vector>

#include "compiler/ir/builder.h"
#include "oracle/test/test.h"
#include "oracle/verdict.h"

namespace lockstep::reduce {

// Applies to a copy of the test that it was listed for, perhaps after other edits of the same list.
using Edit = std::function<void(Test& test)>;
// The reducer tries the last first.
using Edits = std::vector<Edit>;

// setup.cpp: all that is not code.
Edits drop_commands(const Test& test);
Edits simplify_settings(const Test& test);
Edits spell_plainly(const Test& test);
Edits choose_few_passes(const Test& test, const Verdict& finding);
Edits raise_pressure(const Test& test, const Verdict& finding);  // Leaves the allocator fewer registers.
Edits drop_passes(const Test& test);
Edits keep_blamed_tool_pass(const Test& test, const Verdict& finding);
Edits drop_tool_passes(const Test& test);
Edits shrink_dispatches(const Test& test);
Edits drop_addresses(const Test& test);
Edits truncate_buffers(const Test& test);
Edits zero_inputs(const Test& test);

// invocations.cpp
Edits shrink_workgroups(const Test& test);
Edits keep_one_workgroup(const Test& test);
Edits keep_one_invocation(const Test& test);
Edits values_to_local_index(const Test& test);

// draws.cpp
Edits shrink_draws(const Test& test);  // To their top left corner.
Edits halve_draws(const Test& test);   // To any half, which goes on seeing the coordinates that it had.
Edits halve_points(const Test& test);  // The vertices or the instances of a list of points.
Edits draws_to_dispatches(const Test& test);
void forward_vertices(Test& test);  // The vertex shader then passes on only what the fragment shader still reads.

// control.cpp
Edits delete_nodes(const Test& test);
Edits replace_nodes_by_arms(const Test& test);
Edits take_jumps(const Test& test);  // An if becomes an arm that jumps, and what follows it goes.
Edits delete_jumps(const Test& test);
Edits delete_cases(const Test& test);
Edits delete_arms(const Test& test);
Edits delete_empty_arms(const Test& test);
Edits simplify_conditions(const Test& test);

// values.cpp
Edits delete_effects(const Test& test);
Edits zero_values(const Test& test);
Edits bypass_values(const Test& test);      // Replaces a value by the nearest one of its type that it is computed from.
Edits bypass_values_far(const Test& test);  // The same, with more distant ones.
Edits reuse_values(const Test& test);       // Replaces a value by any earlier one of its type.
Edits simplify_operands(const Test& test);  // This includes addresses.
Edits drop_guards(const Test& test);        // An operation becomes partial.
Edits narrow_vectors(const Test& test);
Edits simplify_with_passes(const Test& test);  // Runs passes of ours, such as inlining.

// types.cpp
Edits shrink_aggregates(const Test& test);
Edits shorten_vectors(const Test& test);
Edits use_32_bits(const Test& test);

// addresses.cpp
Edits share_addresses(const Test& test);
Edits merge_buffers(const Test& test);
void merge_all_buffers(Test& test);

// probes.cpp
Edits output_one_value(const Test& test);
Edits output_one_component(const Test& test);
Edits redirect_stores(const Test& test);
Edits values_to_constants(const Test& test);  // Each becomes the value that it had in a run.
Edits values_to_inputs(const Test& test);

}  // namespace lockstep::reduce
