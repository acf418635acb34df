#include "interpreter/ir/expectation.h"

#include <fmt/format.h>

#include "compiler/ir/floats.h"

namespace lockstep::interpreter {

bool FloatSet::contains(uint64_t value, unsigned bits) const {
  if (integers) {
    const auto code = static_cast<double>(low < 0 ? sign_extend(value, bits) : static_cast<int64_t>(value));
    return code >= low && code <= high;
  }
  if (ir::is_nan(value, bits)) return nan;
  const double number = ir::to_double(value, bits);
  if (number == 0) return value == 0 ? plus_zero : minus_zero;
  return ends_only ? number == low || number == high : number >= low && number <= high;
}

std::string FloatSet::to_string() const {
  const bool spans_zero = low < 0 && high > 0 && !ends_only;
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : " or ") + part; };
  if (low < high) add(ends_only ? fmt::format("{} or {}", low, high) : fmt::format("[{}, {}]", low, high));
  if (low == high) add(fmt::format("{}", low));
  if (plus_zero && !spans_zero) add("+0");
  if (minus_zero && !spans_zero) add("-0");
  if (nan) add("NaN");
  return text;
}

}  // namespace lockstep::interpreter
