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
  X(lexical_blocks, 50)
// clang-format on

enum class Spelling : uint8_t { LOCKSTEP_SPIRV_SPELLINGS(LOCKSTEP_SPELLING_ENUMERATOR) count };
inline constexpr spellings::Row spelling_rows[] = {LOCKSTEP_SPIRV_SPELLINGS(LOCKSTEP_SPELLING_ROW)};
constexpr std::span<const spellings::Row> rows_of(Spelling /*any*/) { return spelling_rows; }

using spellings::Spellings, spellings::bit_of, spellings::name_of;
inline constexpr Spellings all_spellings = spellings::all<Spelling>;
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
