// More live values than there are registers.
#include <algorithm>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {

// Each value is made from the one before and they are consumed last first, so no schedule can shorten their lives.
bool long_lives(Context& c, uint32_t room) {
  if (room < 60 || c.scope().weight > 4) return false;
  const Type type = maybe_vector(c, some_integer(c));
  const uint32_t count =
      std::min(room / 4, odds::pressure::live_values.draw(c.random) / std::max(type.components / 2U, 1U) + 2);
  std::vector<Value> live{varying(c, type, 0), varying(c, type, 0)};
  while (live.size() < count) {
    const Op op = one_of(c, {Op::iadd, Op::ixor, Op::isub, Op::imul});
    const Value other =
        op == Op::imul ? c.b().constant(type.scalar(), c.random.between(1, 60) * 2 + 1) : c.random.pick(live);
    live.push_back(apply(c, op, {live.back(), other == live.back() ? live[0] : other}));
  }
  nested_statements(c, room / 4, true);
  Value total = live.back();
  for (size_t i = live.size() - 1; i-- > 0;) total = apply(c, i % 2 == 0 ? Op::iadd : Op::ixor, {total, live[i]});
  c.offer(total);
  return true;
}

// Locals of every width live through a loop, and only some lanes assign them.
bool many_locals(Context& c, uint32_t room) {
  if (room < 100 || c.scope().weight > 2) return false;
  Nested nested(c);
  const size_t first = c.frame->locals.size();
  for (uint32_t n = c.random.between(6, std::min(room / 14, odds::pressure::most_locals)); n > 0; --n)
    declare_local(c, some_numeric(c));
  const std::vector<Local> locals(c.frame->locals.begin() + static_cast<ptrdiff_t>(first), c.frame->locals.end());
  const auto assign_some = [&] {
    for (const Local& local : locals) {
      if (c.random.percent(40)) update(c, local);
    }
  };
  if (c.has(Feature::ifs)) only_if(c, condition(c), assign_some);
  if (!c.has(Feature::loops) || !loop(c, room / 4)) assign_some();
  nested.close();
  return true;
}

}  // namespace lockstep::gen
