// What the generator knows of a value, in every invocation and every component. It guards an operand against undefined
// behaviour only where these facts do not already rule that out.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "compiler/ir/ir.h"

namespace lockstep::gen {

struct Facts {
  // An integer's greatest unsigned value. For a small float, a bound in units of 2^-scale on the sum of the magnitudes
  // of all terms that went into it, so that it is exact in any order of evaluation.
  uint64_t max = ~uint64_t{0};
  uint8_t scale = 0;
  bool small = false;
  bool raw = false;      // A float whose bits are fixed, even if it is a NaN or a zero.
  bool nonzero = false;  // Of an integer.
  bool uniform = false;  // One value for the whole workgroup.
};

using OperandFacts = std::array<Facts, 4>;

constexpr Facts at_most(uint64_t max) { return {.max = max}; }
constexpr Facts small_facts(uint64_t max, unsigned scale) {
  return {.max = max, .scale = static_cast<uint8_t>(scale), .small = true};
}

Facts constant_facts(ir::Type type, uint64_t bits);
Facts either(const Facts& a, const Facts& b);  // Of a value that is one or the other.

// Of an operation's integer or boolean result of `bits` bits. `constant` is its second operand, if that is known.
Facts integer_facts(ir::Op op, unsigned bits, const OperandFacts& operands, std::optional<uint64_t> constant);

// Small floats.
Facts sum(const Facts& a, const Facts& b);
Facts product(const Facts& a, const Facts& b);
Facts sum_of(unsigned count, const Facts& each);
uint64_t whole_bound(const Facts& small);  // The magnitude, rounded up.
bool is_within(const Facts& facts, const Facts& bound);
Facts storage_bound(unsigned bits);  // Of every float in memory or in a local, in a test that is not strict.

}  // namespace lockstep::gen
