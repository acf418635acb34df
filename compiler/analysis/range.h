// What is known about the values that an instruction can have: bounds and known bits of integers, and the sign, size
// and NaN-ness of floats.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/bugs.h"
#include "compiler/ir/evaluate.h"

namespace lockstep::analysis {

// A set of scalars. The bounds of an integer say nothing about its bits read as a float, nor the reverse.
struct Range {
  ir::Type type;
  uint64_t zeros = 0, ones = 0;  // The bits known to be so.

  uint64_t low = 0, high = 0;  // Of an integer or a boolean.
  int64_t signed_low = 0, signed_high = 0;

  double min = 0, max = 0;  // Of a float that is not a NaN. Either zero is 0.
  bool nan = false;

  static Range any(ir::Type type);
  static Range exactly(ir::Type type, uint64_t bits);
  static Range between(ir::Type type, uint64_t low, uint64_t high);

  std::optional<uint64_t> constant() const {
    return (zeros | ones) == low_mask(type.bits) ? std::optional(ones) : std::nullopt;
  }
  bool contains(uint64_t bits) const;
  Range joined(const Range& other) const;
  Range tightened() const;  // With what bounds and known bits imply about each other.
  Range reinterpreted(ir::Type as) const;
};

// Holds every result of the operation on operands in the given ranges, with NaNs and infinities preserved.
Range transfer(const ir::AluForm& form, ir::Type result, std::span<const Range> operands);
Range transfer_float(const ir::AluForm& form, ir::Type result, std::span<const Range> operands);  // Its float half.

// The ranges of a function's values, each worked out when first asked for. They stay true while instructions are
// replaced by equivalent ones.
class Ranges {
 public:
  Ranges(const ir::Module& module, const ir::Function& fn, const Plants& plants = {})
      : module_(module), fn_(fn), plants_(plants) {}

  Range of(ir::Src src, unsigned component) { return of(src, component, 0); }
  void ignore(ir::Op op) { ignored_.push_back(op); }  // From now on, its results may be anything.

 private:
  Range of(ir::Src src, unsigned component, unsigned depth);
  Range of_value(ir::Value id, unsigned depth);  // Holds all its components.
  Range of_component(ir::Value id, unsigned component, unsigned depth);
  Range of_alu(ir::Value id, unsigned component, unsigned depth);

  const ir::Module& module_;
  const ir::Function& fn_;
  Plants plants_;
  std::vector<ir::Op> ignored_;
  Arena<ir::Value, uint32_t> slots_;  // One more than the index into `known_`.
  std::vector<Range> known_;
};

}  // namespace lockstep::analysis
