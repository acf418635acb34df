#include "interpreter/tracking/trees.h"

#include <cmath>

namespace lockstep::interpreter {
namespace {

constexpr int32_t grain_limit = 1 << 20;  // Zero's grain, and a bound that keeps sums of grains from overflowing.

int32_t lowest_set_bit(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const auto exponent = static_cast<int32_t>(bits >> 52 & 0x7FF);
  if (value == 0) return grain_limit;
  return std::max(exponent, 1) - 1075 + std::countr_zero(bits | uint64_t{1} << 52);
}

Tree finished(Tree tree, const Tree& a, const Tree& b, Precision precision) {
  tree.grain = std::clamp(tree.grain, -grain_limit, grain_limit);
  tree.floor_grain = std::max(tree.floor_grain, -grain_limit);
  tree.roundings = a.roundings + b.roundings + 1;
  const auto magnitude_exponent = static_cast<int32_t>(std::bit_cast<uint64_t>(tree.magnitude) >> 52) - 1023;
  tree.is_exact = a.is_exact && b.is_exact && tree.floor_grain >= ir::min_exponent(precision.bits) &&
                  magnitude_exponent <= tree.grain + precision.fraction_bits();
  return tree;
}

}  // namespace

Tree leaf(Interval range) {
  Tree tree{range.low, range.high, range.magnitude(), std::max(1.0, range.magnitude())};
  tree.is_exact = range.low == range.high;
  tree.grain = lowest_set_bit(range.low);
  tree.floor_grain = std::min(tree.grain, 0);
  return tree;
}

Tree negated(Tree tree) {
  const double low = tree.low;
  tree.low = -tree.high;
  tree.high = -low;
  return tree;
}

Tree absolute(Tree tree) {
  if (tree.high <= 0) return negated(tree);
  tree.high = std::max(tree.high, -tree.low);
  tree.low = std::max(tree.low, 0.0);
  return tree;
}

Tree sum(const Tree& a, const Tree& b, Precision precision) {
  return finished({a.low + b.low, a.high + b.high, a.magnitude + b.magnitude, a.ceiling + b.ceiling,
                   std::min(a.grain, b.grain), std::min(a.floor_grain, b.floor_grain)},
                  a, b, precision);
}

Tree product(const Tree& a, const Tree& b, Precision precision) {
  const Interval range = Interval{a.low, a.high} * Interval{b.low, b.high};
  return finished({range.low, range.high, a.magnitude * b.magnitude, a.ceiling * b.ceiling, a.grain + b.grain,
                   a.floor_grain + b.floor_grain, 0, false, true},
                  a, b, precision);
}

std::optional<FloatSet> results_of(const Tree& tree, Precision precision) {
  const unsigned bits = precision.bits;
  if (!(tree.ceiling <= largest_finite(bits))) return std::nullopt;
  if (tree.is_exact) {
    return tree.low == 0 ? FloatSet{.plus_zero = true, .minus_zero = true} : FloatSet{tree.low, tree.high};
  }
  const double drift = tree.roundings / static_cast<double>(uint64_t{1} << precision.fraction_bits());
  if (drift > 0.25) return std::nullopt;
  // (1 + u)^n - 1 is below 1.25 n u here. Our own arithmetic errs as much again when the format is a double.
  const double error = (precision.held_to == 64 ? 2.5 : 1.25) * drift * tree.magnitude +
                       tree.roundings * smallest_normal(bits) * tree.ceiling;
  return set_of(Interval{tree.low - error, tree.high + error}, bits);
}

}  // namespace lockstep::interpreter
