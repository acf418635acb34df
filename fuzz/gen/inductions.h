// How a loop counts. Each of these ends within a given number of trips, in a loop that tests before or after its body.
#pragma once

#include <functional>
#include <optional>

#include "fuzz/gen/context.h"

namespace lockstep::gen {

// Of `Scope::weight`.
inline constexpr uint32_t max_weight = 12;

// for (i = start; i + offset TEST limit; i = i STEP amount), where the test has its operands in this order unless
// `flipped`.
struct Induction {
  Value start = Value::none, limit = Value::none;
  Op test = Op::ult, step = Op::iadd;
  bool flipped = false;
  uint64_t amount = 1;
  Facts inside;  // Of the counter in the body.
  bool counts_iterations = false;
  uint64_t offset = 0;
  std::optional<uint64_t> last;  // The counter when the test fails, if it is an integer that is known.
};

Induction plain_induction(Context& c, uint32_t trips);  // Through the numbers below `trips`, up or down.
Induction constant_induction(Context& c, uint32_t trips, bool tests_first);
Induction run_time_induction(Context& c, uint32_t trips, bool uniform);

Value goes_on(Context& c, const Induction& induction, Value counter);

Value some_limit(Context& c, uint32_t most);  // Constant, uniform or divergent.
// for (i = 0; i < limit; ++i) body. The test's way out of the loop may hold code too.
void count_up_to(Context& c, Value limit, const std::function<void()>& body, const std::function<void()>& way_out = {});

}  // namespace lockstep::gen
