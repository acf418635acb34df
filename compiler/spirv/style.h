// The choice between equivalent spellings. It depends on the seed and on the kind of construct, never on a position,
// so deleting one part of a module leaves the rest spelled as before.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "support/random.h"

namespace lockstep::spirv {

enum class Spelling : uint8_t {
  signed_integers,       // By width.
  swapped_comparison,    // a < b as b > a; by operation.
  unordered_comparison,  // !(a < b) as one instruction.
  merged_chains,         // One access chain, extract or insert with several indices.
  in_bounds_chains,
  direct_exits,  // A conditional branch straight to a merge or continue block.
  no_empty_arms,
  work_in_loop_header,
  specialization,
  specialized_value,  // By value, under `specialization`.
  null_constants,
  workgroup_size_constant,
  vector_times_scalar,
  shuffles,  // A vector made of two others as one OpVectorShuffle.
  copy_memory,
  atomic_increment,
  vector_accesses,  // vloadn and vstoren, in a kernel.
  later_version,    // SPIR-V 1.4, with logical copies, and one condition for a select of vectors.
  buffer_blocks,    // Storage buffers in the Uniform class, as before SPIR-V 1.3.
  initializers,
  access_promises,  // NonWritable and Restrict.
  volatile_access,  // By space.
  ordered_atomics,
  built_in_chains,  // One component of a built-in, through an access chain.
  copies,
  copied_result,  // By operation, under `copies`.
  mixed_signedness,
  other_signedness,  // By operation, under `mixed_signedness`.
  null_integers,
  null_composites,
  vector_parts,  // Whole vectors among the parts of a new one.
  results_through_pointers,
  counts_as_wide_as_values,
  double_unpacking,
  specialized_workgroup_size,
  function_hints,  // By hint.
  early_subgroup_extensions,
  logical_not,          // In a kernel, where llvm-spirv compares with true instead.
  work_item_functions,  // In a kernel, ids an axis at a time, or from other built-ins.
  unaligned_accesses,   // In a kernel, by width: no more is promised than a packed structure would.
  shuffle_functions,    // In a kernel, shuffle and shuffle2 for a swizzle.
  decoration_groups,
  forwarding_entry,   // A kernel's entry point only calls its twin, as llvm-spirv writes it.
  local_arguments,    // A kernel gets its local memory through pointers.
  library_functions,  // In a kernel, modf for trunc.
  shared_merges,      // An if at the end of another's arm branches straight to that one's merge block.
  untyped_copies,     // In a kernel, memcpy gets pointers whose types are not in sight.
  reversed_phis,      // By the number of inputs: those from later blocks come first.
  // Each of these counts only under an `ir::Mode`.
  lax_default,         // By width: the default fast-math mode allows every rewrite.
  available_at_once,   // An access makes itself available or visible, and does not leave that to the barriers.
  expected_value,      // By operation.
  assumed_conditions,  // Each arm of an if assumes what led there.
  debug_values,        // For phis.
  lexical_blocks,
  count
};

using Spellings = uint64_t;  // A bit for each.
constexpr Spellings bit_of(Spelling spelling) { return Spellings{1} << static_cast<unsigned>(spelling); }
inline constexpr Spellings all_spellings = bit_of(Spelling::count) - 1;

std::vector<Spelling> members_of(Spellings spellings);
std::string_view name_of(Spelling spelling);  // "null-constants". Tests store these.
std::optional<Spelling> spelling_named(std::string_view name);

class Style {
 public:
  // The seed 0 takes the plainest of each.
  Style(uint64_t seed = 0, Spellings allowed = all_spellings) : seed_(seed), allowed_(allowed) {}

  Style only(std::initializer_list<Spelling> spellings) const {
    Spellings listed = 0;
    for (const Spelling spelling : spellings) listed |= bit_of(spelling);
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
    return seed_ != 0 && mix(mix(seed_, static_cast<uint64_t>(spelling)), kind) % 100 < percent(spelling);
  }

 private:
  static constexpr uint64_t percent(Spelling spelling) {
    switch (spelling) {
      case Spelling::unaligned_accesses: return 10;
      case Spelling::merged_chains: return 80;
      case Spelling::signed_integers:
      case Spelling::specialized_value:
      case Spelling::buffer_blocks:
      case Spelling::ordered_atomics:
      case Spelling::results_through_pointers: return 30;
      case Spelling::logical_not:
      case Spelling::decoration_groups:
      case Spelling::volatile_access: return 4;
      case Spelling::copied_result:
      case Spelling::specialized_workgroup_size: return 8;
      case Spelling::expected_value:
      case Spelling::later_version:
      case Spelling::library_functions:
      case Spelling::copies:
      case Spelling::mixed_signedness:
      case Spelling::other_signedness:
      case Spelling::null_integers:
      case Spelling::function_hints:
      case Spelling::early_subgroup_extensions:
      case Spelling::specialization:
      case Spelling::in_bounds_chains: return 15;
      default: return 50;
    }
  }

  uint64_t seed_;
  Spellings allowed_, forced_ = 0;
};

}  // namespace lockstep::spirv
