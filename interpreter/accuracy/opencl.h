// What OpenCL promises of each float built-in, in the full profile. The source is the OpenCL SPIR-V environment
// specification, under "OpenCL Numerical Compliance", and for the domains the OpenCL C specification.
//
// A row computes the real result on the host, with a long double. It shares nothing with libclc, whose results are
// legal at best.
#pragma once

#include <array>
#include <span>
#include <string_view>

namespace lockstep::interpreter {

using Real = long double;

// The operands behind one component of a result.
struct OpenclArguments {
  // x, y and z. For a geometric function: the components of x, and from `second` on those of y.
  std::array<Real, 8> values{};
  unsigned bits = 32;                 // Of the floats.
  unsigned width = 1, component = 0;  // Of a geometric function's vectors, and the one that is wanted.

  static constexpr unsigned second = 4;
  Real x() const { return values[0]; }
  Real y() const { return values[1]; }
  Real z() const { return values[2]; }
};

// Where the extremes lie if an operand is only known to be within an interval.
enum class Shape : uint8_t {
  rough,       // Anywhere.
  monotonic,   // At the ends.
  each_side,   // At the ends, if no operand can change its sign,
  by_divisor,  // or if the last one cannot,
  positive,    // or if the first one is positive.
  wave,        // Near the ends: the second derivative is less than 10.
};

// The results that are prescribed, and so get no allowance.
enum class Edges : uint8_t {
  none,
  poles,  // A zero or an infinity that is not an underflow or an overflow.
  all,    // And any number that the format holds, for an operand that is zero or infinite.
};

struct Ulps {
  float half = 0, single = 0, wide = 0;  // 0: correctly rounded.

  static constexpr float unbounded = -1;
  float of(unsigned bits) const { return bits == 16 ? half : bits == 32 ? single : wide; }
};

struct OpenclBound {
  using Function = Real (*)(const OpenclArguments&);

  std::string_view name;
  Function value = nullptr;
  Ulps ulps;
  Shape shape = Shape::rough;
  Edges edges = Edges::poles;
  bool (*has_bound)(const OpenclArguments&) = nullptr;  // Null: for all operands.
  Function tolerance = nullptr;                         // An absolute error, in place of the ulps.
  bool is_geometric = false;
  Ulps per_component;  // More ulps, for each component of the vectors.
};

std::span<const OpenclBound> opencl_bounds();
const OpenclBound* opencl_bound(std::string_view name);

}  // namespace lockstep::interpreter
