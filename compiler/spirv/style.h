// The choice between equivalent spellings. It depends on the seed and on the kind of construct, never on a position,
// so deleting one part of a module leaves the rest spelled as before.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "compiler/spellings.h"
#include "support/random.h"

namespace lockstep::spirv {

// clang-format off
// Columns: the name, and the percentage of seeds that use it.
#define LOCKSTEP_SPIRV_SPELLINGS(X)                                                                                    \
  X(signed_integers, 30)             /* By width. */                                                                   \
  X(swapped_comparison, 50)          /* a < b as b > a; by operation. */                                               \
  X(unordered_comparison, 50)        /* !(a < b) as one instruction. */                                                \
  X(merged_chains, 80)               /* One access chain, extract or insert with several indices. */                   \
  X(in_bounds_chains, 15)                                                                                              \
  X(direct_exits, 50)                /* A conditional branch straight to a merge or continue block. */                 \
  X(no_empty_arms, 50)                                                                                                 \
  X(work_in_loop_header, 50)                                                                                           \
  X(specialization, 15)                                                                                                \
  X(specialized_value, 30)           /* By value, under `specialization`. */                                           \
  X(null_constants, 50)                                                                                                \
  X(workgroup_size_constant, 50)                                                                                       \
  X(vector_times_scalar, 50)                                                                                           \
  X(shuffles, 50)                    /* A vector made of two others as one OpVectorShuffle. */                         \
  X(copy_memory, 50)                                                                                                   \
  X(atomic_increment, 50)                                                                                              \
  X(vector_accesses, 50)             /* vloadn and vstoren, in a kernel. */                                            \
  X(later_version, 15)               /* SPIR-V 1.4, with logical copies, and one condition for a select of vectors. */ \
  X(buffer_blocks, 30)               /* Storage buffers in the Uniform class, as before SPIR-V 1.3. */                 \
  X(initializers, 50)                                                                                                  \
  X(access_promises, 50)             /* NonWritable and Restrict. */                                                   \
  X(volatile_access, 4)              /* By space. */                                                                   \
  X(ordered_atomics, 30)                                                                                               \
  X(built_in_chains, 50)             /* One component of a built-in, through an access chain. */                       \
  X(copies, 15)                                                                                                        \
  X(copied_result, 8)                /* By operation, under `copies`. */                                               \
  X(mixed_signedness, 15)                                                                                              \
  X(other_signedness, 15)            /* By operation, under `mixed_signedness`. */                                     \
  X(null_integers, 15)                                                                                                 \
  X(null_composites, 50)                                                                                               \
  X(vector_parts, 50)                /* Whole vectors among the parts of a new one. */                                 \
  X(results_through_pointers, 30)                                                                                      \
  X(counts_as_wide_as_values, 50)                                                                                      \
  X(double_unpacking, 50)                                                                                              \
  X(specialized_workgroup_size, 8)                                                                                     \
  X(function_hints, 15)              /* By hint. */                                                                    \
  X(early_subgroup_extensions, 15)                                                                                     \
  X(logical_not, 4)                  /* In a kernel, where llvm-spirv compares with true instead. */                   \
  X(work_item_functions, 50)         /* In a kernel, ids an axis at a time, or from other built-ins. */                \
  X(unaligned_accesses, 10)          /* In a kernel, by width: no more is promised than a packed structure would. */   \
  X(shuffle_functions, 50)           /* In a kernel, shuffle and shuffle2 for a swizzle. */                            \
  X(decoration_groups, 4)                                                                                              \
  X(forwarding_entry, 50)            /* A kernel's entry point only calls its twin, as llvm-spirv writes it. */        \
  X(local_arguments, 50)             /* A kernel gets its local memory through pointers. */                            \
  X(library_functions, 15)           /* In a kernel, modf for trunc. */                                                \
  X(shared_merges, 50)               /* An if that ends an arm branches straight to the outer merge block. */         \
  X(untyped_copies, 50)              /* In a kernel, memcpy gets pointers whose types are not in sight. */             \
  X(reversed_phis, 50)               /* By the number of inputs: those from later blocks come first. */                \
  /* Each of these counts only under an `ir::Mode`. */                                                                 \
  X(lax_default, 50)                 /* By width: the default fast-math mode allows every rewrite. */                  \
  X(available_at_once, 50)           /* An access, and not a barrier, makes itself available or visible. */           \
  X(expected_value, 15)              /* By operation. */                                                               \
  X(assumed_conditions, 50)          /* Each arm of an if assumes what led there. */                                   \
  X(debug_values, 50)                /* For phis. */                                                                   \
  X(lexical_blocks, 50)                                                                                                \
  /* A stored test names how many rows its writer knew, so new ones go last. */                                        \
  X(split_blocks, 12)                /* A block ends after some instructions, and another begins. */                   \
  X(split_after, 7)                  /* By operation, under `split_blocks`. The next five say how the two are joined. */ \
  X(single_input_phis, 50)           /* The result goes through a phi. */                                              \
  X(dead_blocks, 35)                 /* A branch on a constant passes a block by. */                                   \
  X(unreachable_blocks, 25)          /* A block that nothing leads to falls into the second. */                        \
  X(switches_without_cases, 20)                                                                                        \
  X(equal_targets, 20)               /* A conditional branch goes there either way. */                                 \
  X(reordered_blocks, 15)            /* In any order that keeps a block behind those that dominate it. */              \
  X(breadth_first, 50)               /* Under `reordered_blocks`; otherwise depth first, with an else ahead of its then. */ \
  X(negated_conditions, 10)                                                                                            \
  X(branch_weights, 8)                                                                                                 \
  X(ifs_as_switches, 6)                                                                                                \
  X(single_block_loops, 60)          /* The header is its own continue target. */                                      \
  X(loop_controls, 40)               /* Counts for peeling and unrolling, under `later_version`. */                    \
  X(callees_first, 30)                                                                                                 \
  X(line_notes, 6)                                                                                                     \
  X(computed_lengths, 6)             /* An array's length is an operation on constants. */                             \
  X(unnumbered_constants, 50)        /* Under `specialization`, constants of other widths than 32, without an id. */   \
  X(repeated_constants, 4)           /* Each use declares its constant anew. */                                        \
  X(empty_chains, 2)                 /* By space: an access chain without indices. */                                  \
  X(address_bitcasts, 30)            /* Between an integer and a device address. */                                    \
  X(converted_counts, 25)            /* A shift's computed count has the width of the value. */                        \
  X(dynamic_components, 6)           /* A constant index as an operand of OpVectorExtractDynamic. */                   \
  X(low_halves, 2)                   /* By operation: a sum, difference or product as one of a pair of results. */     \
  X(wide_fences, 30)                 /* A barrier orders memory for the whole device. */                               \
  X(terminate_invocation, 40)                                                                                          \
  X(plain_derivatives, 40)           /* Neither fine nor coarse. */                                                    \
  X(derivative_widths, 70)           /* OpFwidth for its formula. */                                                   \
  X(merged_offsets, 50)              /* In a kernel, as are those below: pointer arithmetic and a member in one chain. */ \
  X(plain_chains, 25)                /* OpAccessChain, with no step through the pointer itself. */                     \
  X(narrow_indices, 30)              /* An index is not widened to 64 bits first. */                                   \
  X(whole_aggregates, 40)            /* One load or store for a structure or an array without padding. */              \
  X(half_loads, 50)                  /* vload_half for a load and a conversion. */                                     \
  X(generic_pointers, 6)             /* By storage class. */                                                           \
  X(restricted_arguments, 30)                                                                                          \
  X(common_functions, 40)            /* min and max for fmin and fmax, where the operands are finite. */               \
  X(less_or_greater, 40)                                                                                               \
  X(group_instructions, 50)          /* Those of cl_khr_subgroups, where all work-items are sure to come. */           \
  X(intel_shuffles, 30)                                                                                                \
  X(packed_structures, 40)           /* A member that C would lay out elsewhere, as one of a packed structure. */      \
  X(held_pointers, 20)               /* A buffer's address goes through a member of a structure, */                    \
  X(linked_structures, 40)           /* which is reached through its own pointer to itself. */                         \
  X(generic_operands, 15)            /* Built-ins, atomics and access chains take generic pointers. */                 \
  X(checked_casts, 50)               /* Under `generic_operands`, to_global and its like lead back. */                 \
  X(work_group_functions, 15)        /* The local id from scans, reductions, broadcasts and votes. */                  \
  X(work_group_steps, 50)            /* By step, under `work_group_functions`. */                                      \
  X(async_copies, 25)                /* The work-group copies an input to local memory first. */                       \
  X(wide_cross_products, 60)         /* Of four components. */                                                         \
  X(image_samplers, 75)              /* A texel is read through a sampler. */                                          \
  X(sampler_modes, 50)               /* By mode and image, under `image_samplers`. */                                  \
  X(multisampled_images, 90)         /* In a shader again. See multisampling.h. */                                     \
  X(projective_samples, 15)                                                                                            \
  X(varying_blocks, 20)              /* What one stage hands to the next lies in blocks. */                            \
  X(member_locations, 50)            /* Under `varying_blocks`. */                                                     \
  X(specialized_lengths, 50)         /* Under `computed_lengths`: a specialization changes the length. */              \
  X(zeroed_shared_memory, 4)         /* The local index has a word of initialized shared memory added. */              \
  X(double_packing, 40)                                                                                                \
  X(whole_blocks, 50)                /* Under `varying_blocks`: a member is loaded or stored with its block. */        \
  X(sparse_reads, 15)                                                                                                  \
  X(four_offsets, 25)                /* A gather names the offset of each of its texels, */                            \
  X(variable_offsets, 30)            /* or has one that is not a constant. */                                          \
  X(linked_addresses, 15)            /* A device address points to a recursive structure first. */                     \
  X(second_entry_point, 4)           /* Of the same name, with another stage and other modes. */                       \
  X(image_variables, 40)             /* In a kernel, as are those below: an image goes through a variable. */          \
  X(weak_exchanges, 30)                                                                                                \
  X(vector_offsets, 60)              /* Under `vector_accesses`: an index as the offset of vloadn or vstoren. */       \
  X(computed_copy_sizes, 25)                                                                                           \
  X(async_stores, 12)                /* A result goes through local memory, from where the work-group copies it. */
// clang-format on

enum class Spelling : uint8_t { LOCKSTEP_SPIRV_SPELLINGS(LOCKSTEP_SPELLING_ENUMERATOR) count };
inline constexpr spellings::Row spelling_rows[] = {LOCKSTEP_SPIRV_SPELLINGS(LOCKSTEP_SPELLING_ROW)};
constexpr std::span<const spellings::Row> rows_of(Spelling /*any*/) { return spelling_rows; }

using Spellings = spellings::Set<Spelling>;
using spellings::bit_of, spellings::name_of;
inline constexpr Spellings all_spellings = spellings::all<Spelling>;
// No device can be given the first, and a tool may keep only one entry point of the second.
inline constexpr Spellings own_reader_spellings = bit_of(Spelling::sparse_reads) | bit_of(Spelling::second_entry_point);
inline constexpr unsigned spellings_of_format_1 = 54;  // For a test that names no number.
inline constexpr auto members_of = spellings::members_of<Spelling>;
inline constexpr auto spelling_named = spellings::named<Spelling>;

class Style {
 public:
  // The seed 0 takes the plainest of each.
  Style(uint64_t seed = 0, Spellings allowed = all_spellings) : seed_(seed), allowed_(allowed) {}

  Style only(std::initializer_list<Spelling> kept) const {
    Spellings listed = 0;
    for (const Spelling spelling : kept) listed |= bit_of(spelling);
    Style narrowed = *this;
    narrowed.allowed_ &= listed;
    return narrowed;
  }

  Style without(Spelling spelling) const {
    Style narrowed = *this;
    narrowed.allowed_ &= ~bit_of(spelling);
    return narrowed;
  }

  Style always(Spelling spelling) const {
    Style widened = *this;
    widened.allowed_ |= bit_of(spelling);
    widened.forced_ |= bit_of(spelling);
    return widened;
  }

  bool uses(Spelling spelling, uint64_t kind = 0) const {
    if ((allowed_ & bit_of(spelling)) == 0) return false;
    if ((forced_ & bit_of(spelling)) != 0) return true;
    return seed_ != 0 && mix(mix(seed_, static_cast<uint64_t>(spelling)), kind) % 100 < spellings::percent_of(spelling);
  }

 private:
  uint64_t seed_;
  Spellings allowed_, forced_ = 0;
};

}  // namespace lockstep::spirv
