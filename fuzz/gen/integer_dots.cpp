// Integer dot products, of vectors and of packed bytes.
#include "fuzz/gen/layout.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {

bool integer_dot(Context& c, uint32_t) {
  const Op op = op_between(c.random, Op::sdot, Op::sudot_sat);
  if (c.profile.avoids(op)) return false;
  const bool saturates = op >= Op::sdot_sat;
  Type result = some_integer(c), component = some_integer(c);
  if (component.bits > result.bits) std::swap(component, result);
  // A saturating one is undefined if the dot product itself overflows, so it needs room for four products.
  const auto has_room = [&](unsigned bits) { return !saturates || 2 * bits < result.bits; };
  const bool is_packed = !has_room(component.bits) || c.random.percent(50);
  if (is_packed && !has_room(8)) result = ir::u32;
  const Type factor = is_packed ? ir::u32 : component.vector(c.random.between(2, 4));
  std::vector<ir::Src> srcs{operand(c, factor, 1), operand(c, factor, 1)};
  if (saturates) {
    // Only a sum near an end of the range saturates.
    const uint64_t end = op == Op::udot_sat ? 0 : sign_bit(result.bits);
    const uint64_t near_end = (end + c.random.below(40000) - 20000) & low_mask(result.bits);
    srcs.emplace_back(c.random.percent(60) ? c.b().constant(result, near_end) : operand(c, result, 1));
  }
  c.offer(c.b().emit({.op = op, .type = result}, srcs));
  return true;
}

}  // namespace lockstep::gen
