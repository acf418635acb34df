// The part of the profile that is the same for every test: the odds and sizes that shape what a test contains.
//
// Other weights stand in tables: themes, features, workgroup sizes and each test's own shares in profile.cpp, and the
// kinds of statement in statements.cpp. A choice between two spellings of one thing keeps its odds where it is made.
// Changing any of them changes which test a seed gives.
#pragma once

#include <cstdint>

#include "support/random.h"

namespace lockstep::gen::odds {

// The chance of a choice, where the test's features and the place in the program allow it at all.
using Percent = uint32_t;

// An amount of code in the unit of `Context::size`, which is about one instruction.
using Size = uint32_t;

// A number that is drawn evenly from a range, both ends included.
struct Between {
  uint32_t least, most;

  uint32_t draw(Random& random) const { return random.between(least, most); }
};

// The program as a whole.
namespace program {
inline constexpr Between size{380, 520};           // The size of `main` with its callees, before the policy scales it.
inline constexpr uint32_t most_depth = 4;          // How deep statements nest.
inline constexpr Size least_room_to_nest = 16;     // With less room left, no statement holds others.
inline constexpr uint32_t theme_factor = 4;        // Multiplies the weight of a statement that the theme favours.
inline constexpr Percent flattened_to_gotos = 85;  // A test with gotos has all its control flow turned into them.
inline constexpr Percent saturation_flags = 50;    // A kernel that stays IR saturates by flags in place of `fsat`.
inline constexpr uint32_t tests_for_each_sweep = 3;  // One test in this many sweeps chains.
inline constexpr Size most_meeting_size = 32;        // The size of each of two statements that are made to meet.
}  // namespace program

// How the program is run.
namespace launch {
inline constexpr Percent fragment_shader = 15;     // The test is a draw and not a dispatch.
inline constexpr Percent large_workgroup = 20;     // A workgroup without shared memory has over 32 invocations anyway.
inline constexpr Percent several_workgroups = 12;  // The dispatch has more than one workgroup.
inline constexpr Percent second_dispatch = 12;     // A test with uniforms runs again on new buffers.
inline constexpr Percent second_short_dispatch = 35;  // So does any with some uniform inputs and no loops.
}  // namespace launch

// The types of values.
namespace types {
inline constexpr Percent floats = 45;                  // A number is a float and not an integer.
inline constexpr Percent floats_in_float_theme = 90;   // The same, in a test about floats.
inline constexpr Percent floats_in_integer_theme = 8;  // The same, in a test about integers.
inline constexpr Percent boolean = 7;                  // A value of any numeric type is a boolean.
inline constexpr Percent long_vector = 12;             // A kernel's vector has 8 or 16 components.
inline constexpr Percent matrix = 25;                  // An aggregate is a matrix.
inline constexpr Percent structure = 45;               // Any other aggregate is a structure and not an array.
inline constexpr Percent single_element = 10;          // A structure or an array has only one element.
inline constexpr Percent nested_aggregate = 50;        // An element is an aggregate itself.
inline constexpr Percent row_major = 40;               // A matrix in a buffer is stored by rows.
inline constexpr Percent padding = 10;     // An array's elements, or a member, have a gap that alignment does not need.
inline constexpr Percent odd_layout = 50;  // In a test with such layouts, a structure or a matrix has one.
}  // namespace types

// Expressions and their operands.
namespace expressions {
inline constexpr Percent unused_operand = 75;           // An operand is a value that has no use yet, if there is one.
inline constexpr Percent nested = 55;                   // Otherwise it is a new expression and not a leaf.
inline constexpr Percent all_constant = 4;              // All operands of an operation are constants.
inline constexpr Percent disguised_constant = 6;        // A constant operand is computed, for an optimizer to fold.
inline constexpr Percent bit_cast = 4;                  // An expression is a bit cast.
inline constexpr Percent assembled_vector = 25;         // A vector is put together from parts.
inline constexpr Percent float_modifier = 12;           // A float result is negated, saturated or made absolute.
inline constexpr Percent wide_division = 15;            // A division of 64 bits or more is kept once it is drawn.
inline constexpr Percent related_condition = 25;        // A condition compares a recent result or its operands.
inline constexpr Between tangle_steps{2, 5};            // The operations in a tangle.
inline constexpr Between constant_pairs{2, 4};          // How many pairs of constants one expression is tried with.
inline constexpr Between inexact_chains{2, 3};          // How many chains with an inexact function come together.
inline constexpr Percent step_before_function = 65;     // In a chain, a plain step comes before an inexact function.
inline constexpr Percent second_function = 35;          // Another such function follows.
inline constexpr Percent question_after_function = 85;  // A rounding, a bound or a comparison ends the chain.
inline constexpr Percent idiom_near_miss = 22;          // One detail of an idiom is changed.
inline constexpr Percent second_idiom = 25;             // A similar idiom follows, over the same values.
}  // namespace expressions

// Chains of operations.
namespace chains {
inline constexpr uint32_t of_all_operations[] = {2, 11, 3};  // How many of one, two and three a sweep takes from all,
inline constexpr uint32_t of_each_topic[] = {3, 2};          // and how many of two and three from each topic.
inline constexpr uint32_t folded = 12;            // How many single operations it applies to constants alone.
inline constexpr uint32_t group_size = 6;         // How many have their variables in common.
inline constexpr Percent literal = 3;             // All operands of a chain are constants.
inline constexpr Percent constant = 55;           // An operand beside a variable or a result is a constant.
inline constexpr Percent constant_count = 85;     // The same, for a count of bits.
inline constexpr Percent paired_constants = 20;   // Two operands are constants, drawn for how they compare.
inline constexpr Percent one_count = 40;          // All constant counts of a chain are the same.
inline constexpr Percent repeated_operand = 35;   // Any other operand is one that the chain has used.
inline constexpr Percent repeated_operands = 50;  // An operation takes both operands of the one before.
inline constexpr Percent mirrored = 18;           // The operations that make one operand make the one beside it too.
inline constexpr Percent mirrored_unary = 45;     // The same, if the last of them has one operand.
inline constexpr Percent modified = 25;           // Outside sweeps, a result is negated, saturated or made absolute.
inline constexpr Percent inner_result_used_again = 25;  // An inner result is among the operands to repeat.
inline constexpr Percent inner_result_checked = 10;     // It reaches a checked word of its own.
}  // namespace chains

// Where inputs come from.
namespace inputs {
inline constexpr Percent reused = 20;                // The chance of each suitable earlier input to be read again.
inline constexpr Percent uniform = 5;                // An input is the same for all invocations.
inline constexpr Percent uniform_with_feature = 25;  // The same, in a test with uniform buffers or push constants.
inline constexpr Percent uniform_with_two_dispatches = 55;  // The same, in a test that runs twice.
inline constexpr Percent push_constant = 60;                // A uniform input is a push constant.
inline constexpr Percent system_value = 15;                 // A new 32-bit input is a system value.
inline constexpr Percent steered = 55;  // An invocation has inputs that bring computed operands to their edges.
}  // namespace inputs

// Ifs, and jumps under a condition.
namespace branches {
inline constexpr Size most_size = 110;             // The size of an if with both arms.
inline constexpr Percent has_else = 55;            // An if has an else.
inline constexpr Percent quiet = 25;               // Its arms change only locals, so that it can be flattened.
inline constexpr Percent repeated = 12;            // A second if on the same condition follows.
inline constexpr Percent hint = 12;                // An if asks to be flattened, or not to be.
inline constexpr Percent return_from_main = 15;    // A return is among the jumps to choose from in `main`.
inline constexpr Percent work_before_jump = 40;    // Statements precede a conditional jump.
inline constexpr Percent jump_both_ways = 15;      // The jump is an inner if, both of whose arms jump.
inline constexpr Percent diamond_has_else = 65;    // An if that only assigns a local has an else.
inline constexpr Percent branch_on_diamond = 60;   // A boolean that it assigns decides the next if.
inline constexpr Percent dead_edge = 35;           // In a test with such edges, a conditional jump is never taken.
inline constexpr Percent run_once_is_switch = 40;  // A construct that runs once is a switch and not a loop.
}  // namespace branches

// Switch statements.
namespace switches {
inline constexpr Size most_size = 100;             // The size of a switch with all its arms.
inline constexpr Between arms{2, 4};               // How many it has.
inline constexpr Percent small_selector = 80;      // The selector is below 8, so that most cases are taken.
inline constexpr Percent arm_has_statements = 85;  // An arm is not empty.
inline constexpr Percent arm_ends_in_jump = 70;    // An arm does not fall through.
inline constexpr Percent any_jump = 15;            // That jump may also be a break, a continue or a return.
}  // namespace switches

// Loops.
namespace loops {
inline constexpr Percent only_pieces = 45;        // A loop has a few small pieces and no other statements.
inline constexpr Size most_size = 110;            // The size of any other loop's statements.
inline constexpr Percent second_alike = 12;       // A loop of pieces is followed by one that counts alike.
inline constexpr Percent perfect_nest = 20;       // A loop of pieces holds nothing but another.
inline constexpr Percent lone_result = 20;        // Any other loop of pieces has no effect but one value.
inline constexpr Percent walks = 30;              // A loop goes through an array, a matrix or a vector.
inline constexpr Percent walks_two = 30;          // It goes through two of them.
inline constexpr Between array_length{2, 6};      // The elements of an array that is made for it.
inline constexpr Percent single_trip = 6;         // Any other loop runs at most once.
inline constexpr Percent many_trips = 28;         // A small outer loop has too many trips to be unrolled.
inline constexpr Between long_trip_count{8, 34};  // The trips of such a loop.
inline constexpr Percent constant_bounds = 55;    // The counter's start and limit are constants.
inline constexpr Percent plain_counter = 25;      // It then goes through the numbers from 0 by ones.
inline constexpr Percent plain_index = 75;        // The same, in a loop that goes through something.
inline constexpr Percent float_counter = 12;      // Any other counter with constant bounds is a float.
inline constexpr Percent arbitrary_counter = 40;  // Otherwise any start, step and test are tried, which may wrap.
inline constexpr Percent word_counter = 50;       // An integer counter has 32 bits, though the test has other widths.
inline constexpr Percent counter_crosses_edge =
    45;                                           // A counter with a fixed step passes or ends at an edge of its type.
inline constexpr Percent counter_in_vector = 10;  // An integer counter is a component of a vector.
inline constexpr Percent widened_counter = 15;    // The test converts a narrow counter to a wider type first.
inline constexpr Percent index_follows_counter = 50;        // An index in a loop is made from its counter.
inline constexpr Percent plain_for = 35;                    // The loop is a plain `for`; otherwise it has any form.
inline constexpr Percent together = 20;                     // The whole workgroup makes every iteration.
inline constexpr Percent together_with_shared_memory = 70;  // The same, in a test that has barriers.
inline constexpr Percent skips = 30;                        // In such a loop, some lanes skip to the continue arm.
inline constexpr Percent quiet = 25;                        // Any other loop changes only locals.
inline constexpr Percent hint = 20;                         // A loop asks to be unrolled, or not to be.
inline constexpr Percent asks_for_unrolling = 30;           // Besides, one with constant bounds asks to be.
inline constexpr Percent asks_subgroup =
    35;  // In a test with subgroups, such an operation starts each iteration, and its result is used afterwards.
inline constexpr Percent steps_in_arms = 10;           // The counter is stepped in both arms of an if.
inline constexpr Percent piece_in_continue_arm = 12;   // A piece stands in the continue arm.
inline constexpr Percent piece_ahead_of_test = 35;     // Any other stands ahead of the test.
inline constexpr Percent special_first_iteration = 8;  // Besides, a piece there tells the first iteration apart.
inline constexpr Percent carries_aggregate = 8;        // A value that goes round the loop is an aggregate.
inline constexpr Percent recurrence_in_buffer = 35;    // It is kept in a buffer.
inline constexpr Percent exit_returns = 50;            // An exit on a lane's own condition is a return.
inline constexpr Percent ends_in_jumps = 18;           // The body ends in an if that either continues or breaks.
inline constexpr Percent ends_in_two_ifs = 35;         // Each of those jumps has an if of its own.
inline constexpr Percent counter_used_after = 15;      // The counter is read after the loop.
inline constexpr Percent value_used_after = 35;        // A value from ahead of all exits is used after the loop.
inline constexpr Percent result_decides_branch = 60;   // A boolean that leaves the loop decides the next if.
inline constexpr Between web_steps{4, 9};              // The assignments, ifs and loops in a web of phis.
}  // namespace loops

// Arbitrary graphs of gotos.
namespace gotos {
inline constexpr Size most_size = 100;          // The size of a graph with all its blocks.
inline constexpr Between blocks{3, 7};          // How many it has.
inline constexpr Between backward_jumps{1, 3};  // How many an invocation may take in it.
}  // namespace gotos

// Functions and calls.
namespace functions {
inline constexpr Percent called_again = 40;             // A call is to an existing function.
inline constexpr Percent inherits = 50;                 // A new function has one caller, whose uniform flow it shares.
inline constexpr Size most_size = 50;                   // The size of any other function.
inline constexpr Size most_inheriting_size = 120;       // The size of one that inherits.
inline constexpr Between parameters{1, 3};              // How many a function has.
inline constexpr Percent repeated_parameter_type = 30;  // A parameter has the type of the one before.
inline constexpr Percent buffer_pointer = 25;           // A parameter points into a buffer.
inline constexpr Percent by_reference = 35;             // Any other parameter points to a variable.
inline constexpr Percent aggregate = 15;                // A parameter or a result is an aggregate.
inline constexpr Percent returns_checksum = 55;         // A function returns its checksum.
inline constexpr Percent returns_nothing = 35;          // Any other function has no result.
}  // namespace functions

// Variables and buffers.
namespace memory {
inline constexpr Between private_variables{1, 2};       // How many a test with that feature has.
inline constexpr Percent private_aggregate = 50;        // Such a variable is an aggregate.
inline constexpr uint32_t ample_objects = 4;            // With this many in scope, no statement just declares another.
inline constexpr Between object_scalars{4, 12};         // The most scalars in a declared object.
inline constexpr Percent large_object = 20;             // It is larger,
inline constexpr Between large_object_scalars{16, 48};  // and has at most this many.
inline constexpr Percent word_array = 15;               // The object is a longer array of words instead.
inline constexpr Percent observed = 70;                 // Its contents are read when its scope closes.
inline constexpr Percent by_address = 60;               // An object in a buffer is reached through a device address.
inline constexpr Percent in_descriptor_array = 60;      // It lies in an array of buffers instead.
inline constexpr Percent load = 35;                     // An access to writable memory is a load.
inline constexpr Percent outlives_store = 15;           // A value made from what a store overwrites is used after it.
inline constexpr Percent update = 55;                   // A store's value depends on the old contents.
inline constexpr Between constant_table_length{3, 16};  // The elements of a kernel's table of constants.
inline constexpr Between sparse_table_length{20, 96};   // The scalars of a large array with few accesses.
inline constexpr Percent across_loop = 70;              // `memory_across_construct` builds a loop and not an if.
inline constexpr Percent focus_accessed = 60;           // A list of statements in that construct starts with an access.
inline constexpr Percent aliased_buffer = 60;           // Two variables are bound to the work buffer.
inline constexpr Percent computed_index = 15;  // A new index has an offset or a stride, or is one of two constants.
inline constexpr Percent in_a_row = 45;      // Neighbouring elements are all loaded, or all stored, one after another.
inline constexpr Percent intruder = 65;      // An access to any element stands between two of those.
inline constexpr Percent base_outside = 35;  // Neighbouring indices are offsets from one that may be out of range.
inline constexpr Percent through_two_variables = 50;  // Those are the two ways of `aliased_accesses`.
inline constexpr Percent divergent_descriptor = 20;   // The index into an array of buffers differs between invocations.
inline constexpr Percent shared_words = 35;  // An array for pointers and atomics to work on is in shared memory.
}  // namespace memory

// Work between invocations: barriers, atomics and subgroups.
namespace sharing {
inline constexpr Percent separate_memory_barrier = 35;  // A barrier is a memory barrier and then a control barrier.
inline constexpr Percent exchange_in_buffer = 20;   // Invocations exchange values in a buffer and not in shared memory.
inline constexpr Percent second_exchange = 35;      // They do so twice.
inline constexpr Percent hand_over_in_buffer = 40;  // A cell that two invocations take turns on is in a buffer.
inline constexpr Between hand_over_turns{2, 3};     // How often it changes hands.
inline constexpr Percent wide_atomic = 30;          // An integer atomic has 64 bits.
inline constexpr Percent conditional_atomic = 60;   // Only some invocations contribute to a shared cell.
inline constexpr Percent computed_ballot = 40;      // A ballot gains more bits before it is counted or searched.
inline constexpr Percent clustered_reduction = 40;  // A subgroup reduction works on clusters.
inline constexpr Percent subgroup_barrier = 10;     // A subgroup barrier precedes a read from another lane.
}  // namespace sharing

// Under fast-math flags.
namespace fast_math {
inline constexpr Percent fewer_rewrites =
    35;  // A float operation is allowed only some of the rewrites that it could bear.
inline constexpr Percent fewer_specials = 25;  // It must keep some special values that it could do without.
inline constexpr Percent mixed_chain = 40;     // Each step of a chain of rounded operations has flags of its own.
}  // namespace fast_math

// Register pressure.
namespace pressure {
inline constexpr Between live_values{12, 48};  // About how many are live at once; fewer if they are long vectors.
inline constexpr uint32_t most_locals = 16;    // The most that live through one loop.
}  // namespace pressure

// Fragment shaders.
namespace fragments {
inline constexpr Percent images = 60;             // The shader uses images.
inline constexpr Percent derivatives = 60;        // It takes derivatives.
inline constexpr Percent discards = 50;           // It discards or demotes.
inline constexpr Percent second_color = 35;       // It has a second colour output.
inline constexpr Percent writes_depth = 12;       // It writes the depth.
inline constexpr Percent writes_sample_mask = 6;  // It writes the sample mask.
inline constexpr Percent system_value = 25;       // An input is a system value and not a varying.
inline constexpr Percent new_varying = 65;        // A varying is a new one.
inline constexpr Percent flat = 30;               // A new one is flat; otherwise it has any interpolation.
inline constexpr Percent plain_load = 65;  // One that is not flat is loaded, and not interpolated at a chosen place.
inline constexpr Percent width = 25;       // A derivative along x is summed with that along y, as `fwidth` does.
inline constexpr Percent demote = 40;      // A fragment that could be discarded is demoted.
inline constexpr Percent demote_with_derivatives = 85;  // The same, in a shader that takes derivatives.
}  // namespace fragments

// Vertex shaders, which draw a point for each invocation.
namespace vertices {
inline constexpr Percent shader = 6;         // What would be a compute shader is a vertex shader.
inline constexpr Percent images = 30;        // It uses images.
inline constexpr Percent clips = 25;         // It writes clip distances; likewise cull distances.
inline constexpr Percent system_value = 25;  // An input is a system value and not an attribute.
inline constexpr Percent per_instance = 25;  // An attribute is the instance's.
}  // namespace vertices

// Robust access and arrays of descriptors.
namespace bounds {
inline constexpr Percent robust = 5;               // A test asks for robustness.
inline constexpr Percent robust_with_images = 25;  // The same, for one that uses images.
inline constexpr Percent stray_texel = 50;         // A robust access to a texel may lie outside the image.
inline constexpr Percent unsized = 30;             // The test's arrays of descriptors have no length.
}  // namespace bounds

// Textures and storage images.
namespace images {
inline constexpr Percent in_compute = 4;          // A compute shader uses images.
inline constexpr Percent in_kernel = 35;          // A kernel does, if lockstep reads it itself.
inline constexpr Percent multisampled = 25;       // On that condition too, a new 2D image of a shader has four samples.
inline constexpr Percent layered = 35;            // A test with images has layers and cubes.
inline constexpr Percent tie = 20;                // A lookup in those lies between two layers or faces.
inline constexpr Percent input_attachments = 15;  // A fragment shader reads input attachments.
inline constexpr Percent new_texture = 40;        // A lookup is in a new texture.
inline constexpr Percent mipmapped = 45;          // A texture has all its levels.
inline constexpr Percent combined_sampler = 70;   // It shares a descriptor with its sampler.
inline constexpr Percent descriptor_array = 40;   // It is an array of descriptors.
inline constexpr Percent divergent_descriptor = 60;  // The index into that array differs between invocations.
inline constexpr Percent linear_filter = 40;         // A sampler filters linearly.
inline constexpr Percent single_channel = 50;        // A storage image has one channel, which allows atomics.
}  // namespace images

}  // namespace lockstep::gen::odds
