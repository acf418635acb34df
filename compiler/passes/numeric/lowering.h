// Lowerings as tables of formulas. What a lowering builds is exact and preserves special values, so that the
// optimizer cannot undo the steps that its accuracy rests on.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/formula.h"
#include "compiler/passes/arithmetic.h"
#include "compiler/passes/rewrite.h"

namespace lockstep::passes {

// A set of widths is their sum.
inline constexpr unsigned small_widths = 8 | 16, every_width = 8 | 16 | 32 | 64;

struct Lowering {
  ir::Op op;
  unsigned widths;        // Of the first source; for a select, of the others.
  std::string_view text;  // A formula in the sources a, b, c and d.
};

class LoweringTable {
 public:
  // `prelude` gives definitions that every formula of a width may use.
  explicit LoweringTable(std::span<const Lowering> rows, std::string (*prelude)(unsigned bits) = nullptr);

  const ir::Formula* find(const ir::Function& fn, ir::Value id) const;
  // The replacement of `id`, or none if no row applies.
  ir::Value lower(ir::Builder& builder, ir::Value id) const;

 private:
  std::vector<std::optional<ir::Formula>> formulas_;  // By opcode and width.
  std::vector<uint8_t> has_rows_;                     // By opcode.
};

// Builds the replacement of an ALU instruction. Conversions in it round as that instruction does.
ir::Value lower_with(const ir::Formula& formula, ir::Builder& builder, ir::Value id);

// The type of the first source of an ALU instruction; for a select, of the others.
inline ir::Type source_type(const ir::Function& fn, ir::Value id) {
  return fn.type(fn.operand(id, fn.op(id) == ir::Op::select ? 1 : 0)).scalar();
}

// Applies `piece` to each component of a vector, and gathers the results.
template <class Piece>
ir::Value by_component(ir::Builder& builder, unsigned components, Piece piece) {
  if (components == 1) return piece(0U);
  std::array<ir::Src, ir::max_components> parts;
  for (unsigned i = 0; i < components; ++i) parts[i] = piece(i);
  return builder.vec({parts.data(), components});
}

// Definitions that take apart the floats a and b, of which each must be finite for its own to be meaningful:
//   a_finite, a_regular (finite and not zero), a_significand (in [0.5, 1), or zero), a_exponent.
std::string float_parts(unsigned bits);
// A formula for `significand` times two to the `exponent`, rounded once. The significand's size is in [0.5, 2).
inline constexpr std::string_view scale_significand = R"(
    clamped = imin(imax(exponent, lowest_exponent), highest_exponent);
    lower = ishr(clamped, 1);
    upper_power = bitcast(ishl(u2u(iadd(isub(clamped, lower), bias)), fraction_bits));
    lower_power = bitcast(ishl(u2u(iadd(lower, bias)), fraction_bits));
    scaled = fmul(fmul(significand, upper_power), lower_power);
)";

}  // namespace lockstep::passes
