// The choice between equivalent ways to say a thing in GLSL. It depends on the seed and on the kind of construct, never
// on a position, so deleting one part of a module leaves the rest spelled as before.
#pragma once

#include <cstdint>

#include "compiler/spellings.h"

namespace lockstep::glsl {

// clang-format off
// Columns: the name, and the percentage of seeds that use it.
#define LOCKSTEP_GLSL_SPELLINGS(X)                                                                       \
  X(signed_types, 50)           /* For memory and variables, by width. */                                \
  X(long_expressions, 50)                                                                                \
  X(temporaries, 25)            /* A variable for each result, by operation. */                          \
  X(few_parentheses, 60)        /* Only those that precedence calls for. */                              \
  X(nested_effects, 50)         /* Calls and atomics within a larger expression. */                      \
  X(mirrored_comparisons, 40)   /* a < b as b > a. */                                                    \
  X(whole_comparisons, 50)      /* a == b for all(equal(a, b)). */                                       \
  X(compound_assignment, 60)                                                                             \
  X(increments, 50)                                                                                      \
  X(swizzled_stores, 40)        /* v.zx = e.zx; v.y = e.y */                                             \
  X(indexed_components, 30)     /* v[1] for v.y */                                                       \
  X(colour_swizzles, 30)        /* rgba and stpq. */                                                     \
  X(nested_swizzles, 25)        /* v.zyx.yz for v.yx, and s.xxx of a scalar. */                          \
  X(spread_scalars, 30)         /* v + vec3(s) */                                                        \
  X(mix_for_select, 30)                                                                                  \
  X(boolean_constructors, 50)   /* bool(x) for x != 0, and b ? 1 : 0 for int(b). */                      \
  X(truncating_constructors, 30) /* vec2(v) for v.xy */                                                  \
  X(initializer_lists, 40)                                                                               \
  X(implicit_conversions, 50)                                                                            \
  X(narrow_indices, 50)         /* An index of 8 or 16 bits is not widened first. */                     \
  X(other_radix, 30)                                                                                     \
  X(named_constants, 30)        /* By value. Constant expressions get global names too. */               \
  X(spec_constants, 25)         /* By value. */                                                          \
  X(constant_expressions, 20)   /* By value: 7u as 3u + 4u. */                                           \
  X(const_locals, 40)                                                                                    \
  X(precise, 20)                /* On floats that need not be. */                                        \
  X(parameter_qualifiers, 50)   /* const, in and out, wherever they are true. */                         \
  X(out_results, 25)            /* A function's result leaves through a parameter. */                    \
  X(prototypes, 30)                                                                                      \
  X(short_circuits, 40)         /* An if as && or ||, with its effects. */                               \
  X(conditionals, 40)           /* An if as ?:, with its effects. */                                     \
  X(sequences, 40)              /* Commas put statements into the head of a loop. */                     \
  X(endless_loops, 25)          /* while (true), with every exit a break. */                             \
  X(nested_exits, 40)           /* if (c) { ... } else break; */                                         \
  X(attributes, 30)             /* [[unroll]] and its kin. */                                            \
  X(other_packing, 35)          /* scalar, std140 or std430, where it is not the usual one. */           \
  X(explicit_offsets, 40)       /* offset or align on every member of a block. */                        \
  X(row_major_blocks, 30)       /* With column_major on the members that are not. */                     \
  X(instance_names, 50)         /* For blocks of one member, and none for the others. */                 \
  X(memory_qualifiers, 40)      /* readonly and restrict. */                                             \
  X(array_types, 30)            /* uint[4] a for uint a[4]. */
// clang-format on

enum class Spelling : uint8_t { LOCKSTEP_GLSL_SPELLINGS(LOCKSTEP_SPELLING_ENUMERATOR) count };
inline constexpr spellings::Row spelling_rows[] = {LOCKSTEP_GLSL_SPELLINGS(LOCKSTEP_SPELLING_ROW)};
constexpr std::span<const spellings::Row> rows_of(Spelling /*any*/) { return spelling_rows; }

using spellings::Spellings, spellings::bit_of, spellings::name_of;
inline constexpr Spellings all_spellings = spellings::all<Spelling>;
inline constexpr auto members_of = spellings::members_of<Spelling>;
inline constexpr auto spelling_named = spellings::named<Spelling>;

class Style {
 public:
  // The seed 0 takes the plainest of each.
  Style(uint64_t seed = 0, Spellings allowed = all_spellings);

  Spellings chosen() const { return chosen_; }
  bool uses(Spelling spelling) const { return (chosen_ & bit_of(spelling)) != 0; }
  bool uses(Spelling spelling, uint64_t kind) const;      // A style that has it uses it for half of all kinds.
  uint64_t draw(Spelling spelling, uint64_t kind) const;  // A seed for further choices.

 private:
  uint64_t seed_;
  Spellings chosen_ = 0;
};

}  // namespace lockstep::glsl
