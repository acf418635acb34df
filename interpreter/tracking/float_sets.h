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

// A format, and the one whose precision its arithmetic is held to.
struct Precision {
  unsigned bits, held_to;
  Precision(unsigned format) : bits(format), held_to(format) {}
  Precision(unsigned format, unsigned narrower) : bits(format), held_to(narrower) {}
  int fraction_bits() const { return ir::fraction_bits(held_to); }
};

double spacing(double value, Precision precision);  // One unit in the last place.
double next_above(double value, unsigned bits);     // The format's next number, passing over the zeros.

inline bool has_interval(const FloatSet& set) { return set.low <= set.high; }
inline bool has_zero(const FloatSet& set) { return set.plus_zero || set.minus_zero; }
bool is_finite(const FloatSet& set);
// Whether it has a NaN or an infinity that these `ir::FastMath` flags promise not to meet.
bool breaks_promise(const FloatSet& set, uint8_t fast_math);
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
// The same without rounding an end outward. A range that passes the largest number has that and the infinity.
FloatSet set_within(long double low, long double high, unsigned bits);
// Doubles, with all that lies between their neighbours of a float's precision.
FloatSet with_single_precision(FloatSet set);
FloatSet negated(FloatSet set);
FloatSet absolute(FloatSet set, unsigned bits);

}  // namespace lockstep::interpreter
