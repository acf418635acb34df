#include "interpreter/accuracy/edges_testing.h"

#include <fmt/format.h>

#include <cmath>

#include "interpreter/tracking/float_sets.h"
#include "oracle/reference/compare.h"
#include "oracle/test/snippet_testing.h"
#include "support/check.h"

namespace lockstep::testing {
namespace {

// The last multiple of an ulp that is at most `end`, and the next one.
std::pair<double, double> around(long double end, unsigned bits) {
  const long double step = ulp_of(end, bits), below = std::floor(end / step) * step;
  return {static_cast<double>(below), static_cast<double>(below + step)};
}

}  // namespace

long double ulp_of(long double real, unsigned bits) {
  return std::ldexp(1.0L, std::max(std::ilogb(real), ir::min_exponent(bits)) - ir::fraction_bits(bits));
}

std::optional<interpreter::FloatSet> legal_floats(const std::string& body, unsigned bits, Rules rules,
                                                  Dialect dialect) {
  const char* view = bits == 16 ? "halves" : bits == 32 ? "floats" : "doubles";
  lockstep::Test test = snippet(
      fmt::format("variable @halves storage [f16] binding=0 aliased\n{}\nstore @{}[0], %f", body, view), {0, 0});
  test.programs[0].spirv.words = {0};  // So that a built-in counts as one.
  const Reference reference = run_reference(test, {.rules = rules, .dialect = dialect});
  LOCKSTEP_CHECK(reference.outcome.status == Status::ok);
  const interpreter::Expectation& legal = reference.expectations[0];
  if (const auto* range = range_at(legal, 0)) return range->legal;
  if (!legal.exact[0]) return std::nullopt;
  return interpreter::set_of(read_bytes(legal.bytes.data(), bits / 8), bits);
}

::testing::AssertionResult has_edges(const std::optional<interpreter::FloatSet>& legal, unsigned bits, long double real,
                                     long double error, double slack) {
  if (!legal) return ::testing::AssertionFailure() << "any value is legal";
  for (const double side : {1, -1}) {
    const double inside = side * around(side * real + error, bits).first;
    const double outside = side * around(side * real + slack * error, bits).second;
    const bool has_inside = legal->contains(ir::from_double(inside, bits), bits);
    if (has_inside && !legal->contains(ir::from_double(outside, bits), bits)) continue;
    return ::testing::AssertionFailure() << fmt::format("{} {} {}", legal->to_string(), has_inside ? "has" : "lacks",
                                                        has_inside ? outside : inside);
  }
  return ::testing::AssertionSuccess();
}

}  // namespace lockstep::testing
