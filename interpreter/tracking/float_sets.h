// Building and reading sets of floats.
#pragma once

#include <optional>

#include "compiler/ir/floats.h"
#include "interpreter/ir/expectation.h"

namespace lockstep::interpreter {

struct Interval {
  double low = 0, high = 0;
  double magnitude() const { return low < -high ? -low : high; }
};

Interval operator+(Interval a, Interval b);
Interval operator*(Interval a, Interval b);
inline Interval operator-(Interval a) { return {-a.high, -a.low}; }

inline double smallest_normal(unsigned bits) { return ir::to_double(uint64_t{1} << ir::fraction_bits(bits), bits); }
inline double largest_finite(unsigned bits) { return ir::to_double(ir::infinity_bits(bits) - 1, bits); }
double spacing(double value, unsigned bits);  // One unit in the last place.

inline bool has_interval(const FloatSet& set) { return set.low <= set.high; }
inline bool has_zero(const FloatSet& set) { return set.plus_zero || set.minus_zero; }
bool is_finite(const FloatSet& set);
bool has_denormal(const FloatSet& set, unsigned bits);
inline bool is_listed(const FloatSet& set) { return set.ends_only || set.low >= set.high; }  // It has no inside.
bool is_single(const FloatSet& set);  // One bit pattern, which a NaN never is.
Interval hull(const FloatSet& set);   // Of its numbers.

void include(FloatSet& set, uint64_t value, unsigned bits);
void include(FloatSet& set, const FloatSet& other);
inline void include_zeros(FloatSet& set) { set.plus_zero = set.minus_zero = true; }
// Makes a set that was built from samples hold all that lies between them.
void close_gaps(FloatSet& set, unsigned bits);

FloatSet set_of(uint64_t value, unsigned bits);
FloatSet set_of(Interval range, unsigned bits);  // With both zeros if it reaches the denormals.
FloatSet negated(FloatSet set);
FloatSet absolute(FloatSet set, unsigned bits);

}  // namespace lockstep::interpreter
