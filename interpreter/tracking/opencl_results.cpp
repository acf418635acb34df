#include "interpreter/tracking/opencl_results.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <vector>

namespace lockstep::interpreter {
namespace {

using Values = std::vector<double>;

constexpr size_t most_values = 64, most_combinations = 512;

// All the values of a set, or without `inside` only the ends of its interval.
Values values_of(const FloatSet& set, unsigned bits, bool inside) {
  Values values;
  if (has_interval(set)) values.push_back(set.low);
  while (inside && !is_listed(set) && values.size() <= most_values) {
    const double next = next_above(values.back(), bits);
    if (next >= set.high) break;
    values.push_back(next);
  }
  if (set.low < set.high) values.push_back(set.high);
  if (set.plus_zero || (values.empty() && !set.minus_zero && !set.nan)) values.push_back(0.0);
  if (set.minus_zero) values.push_back(-0.0);
  if (set.nan) values.push_back(std::nan(""));
  return values;
}

bool has_extremes_at_ends(Shape shape, std::span<const FloatSet> operands) {
  const auto keeps_sign = [](const FloatSet& set) { return hull(set).low >= 0 || hull(set).high <= 0; };
  switch (shape) {
    case Shape::rough: return false;
    case Shape::each_side: return std::all_of(operands.begin(), operands.end(), keeps_sign);
    case Shape::by_divisor: return keeps_sign(operands[1]);
    case Shape::positive: return hull(operands[0]).low > 0;
    default: return true;
  }
}

class Results {
 public:
  Results(const OpenclUse& use, size_t operand_count)
      : use_(use),
        bound_(use.bound),
        arguments_(use.arguments),
        bits_(use.gives_integer ? 64 : arguments_.bits),
        ulps_(bound_.ulps.of(arguments_.bits) +
              static_cast<float>(arguments_.width) * bound_.per_component.of(arguments_.bits)),
        operand_count_(operand_count) {}

  // Takes in every combination of the operands' values. Returns false if one of them has no bound.
  bool add_all(std::span<const Values> operands, size_t next = 0) {
    if (next == operands.size()) return add();
    return std::all_of(operands[next].begin(), operands[next].end(), [&](double value) {
      arguments_.values[next] = value;
      return add_all(operands, next + 1);
    });
  }

  const FloatSet& of_listed_operands() const { return set_; }

  // Between the ends, the result may be in a wider binade than at the end that is nearest to it.
  std::optional<FloatSet> of_intervals(double bulge) const {
    if (!is_finite(set_)) return std::nullopt;
    const Interval ends = hull(set_);
    const double error = bulge + ulps_ * spacing(ends.magnitude() + bulge, bits_);
    if (error == 0 && ends.low == ends.high) return set_;
    return set_within(ends.low - error, ends.high + error, bits_);
  }

 private:
  bool add() {
    if ((bound_.has_bound && !bound_.has_bound(arguments_)) || steps_by_flushed_values()) return false;
    const Real real = bound_.value(arguments_);
    if (std::isnan(real) || (ulps_ == 0 && !bound_.tolerance) || is_prescribed(real)) {
      add_exactly(real);
    } else {
      const Real error = bound_.tolerance ? bound_.tolerance(arguments_) : ulps_ * ulp_of(real);
      const Real slack = bound_.tolerance ? 0 : std::fabs(real) * 0x1p-59L;  // The host's own error.
      include(set_, std::isinf(real) ? set_within(real, real, bits_)
                                     : set_within(real - error - slack, real + error + slack, bits_));
    }
    return true;
  }

  void add_exactly(Real real) {
    const uint64_t bits = ir::from_double(static_cast<double>(real), bits_);
    include(set_, bits, bits_);
    if (real != 0 && std::fabs(real) < smallest_normal(bits_) && use_.may_flush) include_zeros(set_);
    // A minimum or a maximum of opposite zeros may be either.
    const auto is_negative_zero = [](Real value) { return value == 0 && std::signbit(value); };
    if (real == 0 && bound_.edges == Edges::none && std::ranges::any_of(arguments_.values, is_negative_zero)) {
      include_zeros(set_);
    }
  }

  // At a power of two the smaller spacing counts. Only where the host computes exactly do we know that it is one.
  Real ulp_of(Real real) const {
    const bool is_algebraic = bound_.name == "divide" || bound_.name.ends_with("sqrt");
    const auto size = static_cast<double>(std::min<Real>(std::fabs(real), largest_finite(64)));
    return spacing(is_algebraic && size == std::fabs(real) ? std::nextafter(size, 0) : size, bits_);
  }

  bool is_prescribed(Real real) const {
    if (bound_.edges == Edges::none) return false;
    if (real == 0 || std::isinf(real)) {
      std::feclearexcept(FE_UNDERFLOW | FE_OVERFLOW);
      bound_.value(arguments_);
      return std::fetestexcept(FE_UNDERFLOW | FE_OVERFLOW) == 0;
    }
    const auto is_edge = [](Real value) { return value == 0 || std::isinf(value); };
    return bound_.edges == Edges::all &&
           std::ranges::any_of(std::span(arguments_.values).first(operand_count_), is_edge) &&
           ir::to_double(ir::from_double(static_cast<double>(real), bits_), bits_) == real;
  }

  // A device that flushes may let nextafter step over the denormals.
  bool steps_by_flushed_values() const {
    return use_.may_flush && bound_.name == "nextafter" && std::fabs(arguments_.x()) <= smallest_normal(bits_);
  }

  const OpenclUse& use_;
  const OpenclBound& bound_;
  OpenclArguments arguments_;
  unsigned bits_;
  float ulps_;
  size_t operand_count_;
  FloatSet set_;
};

}  // namespace

std::optional<FloatSet> opencl_results(const OpenclUse& use, std::span<const FloatSet> operands) {
  const unsigned bits = use.arguments.bits;
  if (use.bound.ulps.of(bits) == Ulps::unbounded) return std::nullopt;
  std::vector<Values> values;
  const auto list = [&](bool inside) {
    size_t combinations = 1;
    values.clear();
    for (const FloatSet& operand : operands) {
      const size_t count = values.emplace_back(values_of(operand, bits, inside)).size();
      combinations *= count > most_values ? most_combinations + 1 : count;
      if (combinations > most_combinations) return false;
    }
    return true;
  };
  const bool is_exhaustive = list(true);
  if (!is_exhaustive && !(has_extremes_at_ends(use.bound.shape, operands) && list(false))) return std::nullopt;
  Results results(use, operands.size());
  if (!results.add_all(values)) return std::nullopt;
  if (is_exhaustive) return results.of_listed_operands();
  // A curve strays from its chord by at most an eighth of its second derivative times the square of the width.
  const double width = hull(operands[0]).high - hull(operands[0]).low;
  return results.of_intervals(use.bound.shape == Shape::wave ? std::min(1.25 * width * width, 2.0) : 0);
}

}  // namespace lockstep::interpreter
