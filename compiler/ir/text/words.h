// The keywords that the printer and the parser share. A list for an enumeration is in its order, with an empty name
// for a default that is never written.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "compiler/ir/ir.h"

namespace lockstep::ir::text {

template <size_t N>
using Words = std::array<std::string_view, N>;

inline constexpr Words<2> language_words{"vulkan", "opencl"};
inline constexpr Words<3> stage_words{"compute", "fragment", "vertex"};
inline constexpr Words<11> space_words{"",     "function", "private", "shared", "storage", "uniform",
                                       "push", "global",   "input",   "output", "opaque"};
inline constexpr Words<7> interpolation_words{"",    "centroid", "sample", "linear", "linear_centroid", "linear_sample",
                                              "flat"};
inline constexpr Words<13> built_in_output_words{
    "position", "point_size", "depth", "sample_mask", "clip_distance", "", "", "", "", "", "", "", "cull_distance"};
inline constexpr Words<6> image_kind_words{"", "sampler", "sampled", "combined", "storage", "attachment"};
inline constexpr Words<3> texel_words{"", "signed", "unsigned"};
inline constexpr Words<5> rounding_words{"", "nearest_even", "toward_zero", "up", "down"};
inline constexpr Words<3> denormal_words{"", "preserve", "flush"};
inline constexpr Words<3> hint_words{"", "prefer", "avoid"};

// These name bits, from the lowest.
inline constexpr Words<7> flag_words{"exact", "preserve", "partial", "nsw", "nuw", "atomic", "saturate"};
inline constexpr Words<2> memory_kind_words{"shared", "buffers"};
inline constexpr Words<7> fast_math_words{"nnan", "ninf", "nsz", "recip", "contract", "reassoc", "transform"};
inline constexpr Words<Mode::count> mode_words{
    "fast_math_flags", "maximal_reconvergence", "full_quads",    "quad_derivatives", "memory_model",
    "local_size_id",   "replicated_composites", "expect_assume", "debug_info",       "before_legalization"};
static_assert(Flag::saturate == 1 << (flag_words.size() - 1));

inline constexpr std::string_view swizzle_letters = "xyzw", swizzle_digits = "0123456789abcdef";
inline constexpr std::string_view jump_prefix = "jump_";  // Left out of an operation's name.

template <class Enum, size_t N>
std::string_view word_for(const Words<N>& words, Enum value) {
  return static_cast<size_t>(value) < N ? words[static_cast<size_t>(value)] : "?";
}

template <class Enum, size_t N>
std::optional<Enum> meaning_of(const Words<N>& words, std::string_view word) {
  for (size_t i = 0; i < N; ++i) {
    if (!word.empty() && words[i] == word) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

constexpr bool takes_rounding(Op op) { return op == Op::i2f || op == Op::u2f || op == Op::f2f; }
constexpr bool takes_interpolation(Op op) { return op >= Op::load_input && op <= Op::input_at_offset; }
constexpr bool takes_memory_kinds(Op op) { return op >= Op::barrier && op <= Op::memory_barrier; }
constexpr bool reads_mode_components(Op op) { return op >= Op::fdot && op <= Op::any; }
constexpr bool ends_with_index(Op op) { return op == Op::extract || op == Op::insert || op == Op::deref_struct; }
constexpr bool is_bound(Space space) { return space >= Space::storage && space <= Space::push; }

// The name under which an operation's `imm` is an attribute.
constexpr std::string_view immediate_word(Op op) {
  if (op == Op::resource_address || op == Op::resource_size) return "resource";
  if (op >= Op::load_input && op <= Op::store_output) return "slot";
  if (is_image_access(op)) return "offsets";
  return op == Op::deref_offset ? "stride" : op == Op::reduce ? "cluster" : "imm";
}

}  // namespace lockstep::ir::text
