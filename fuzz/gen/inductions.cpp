#include "fuzz/gen/inductions.h"

#include <algorithm>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/floats.h"
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

Type counter_type(Context& c) {
  std::vector<Type> others;
  for (const Type type : {ir::u8, ir::u16, ir::u64}) {
    if (c.profile.has_type(type)) others.push_back(type);
  }
  return others.empty() || c.random.percent(odds::loops::word_counter) ? ir::u32 : c.random.pick(others);
}

Induction linear_induction(Context& c, Type type, uint32_t trips) {
  ir::Builder& b = c.b();
  const uint64_t mask = low_mask(type.bits), top = sign_bit(type.bits);
  if (trips < 7 && c.random.percent(10)) {
    return {b.constant(type, 1),          b.constant(type, uint64_t{1} << trips), Op::ult, Op::ishl, false, 1,
            at_most(uint64_t{1} << trips)};
  }
  const uint64_t stride = c.random.pick({1, 1, 1, 1, 2, 3}), span = stride * trips;
  uint64_t low = c.random.pick({0, 0, 0, 0, 1, 5});
  if (c.random.percent(odds::loops::counter_crosses_edge)) {
    // Where the counter wraps, with or without a sign, or carries into its upper half.
    const uint64_t edge = c.random.pick<uint64_t>({0, 0, 0, top, top, uint64_t{1} << type.bits / 2});
    low = (edge - c.random.between(1, static_cast<uint32_t>(span) + 1)) & mask;
  }
  const uint64_t high = (low + span) & mask;
  std::vector<Op> tests{Op::ine};
  if (low < high) tests.insert(tests.end(), 2, Op::ult);
  if ((low ^ top) < (high ^ top)) tests.insert(tests.end(), 2, Op::ilt);
  Induction induction{b.constant(type, low), b.constant(type, high), c.random.pick(tests), Op::iadd, false, stride};
  induction.last = high;
  if (c.random.percent(25)) {
    std::swap(induction.start, induction.limit);
    induction.last = low;
    induction.flipped = true;
    induction.step = one_of(c, {Op::iadd, Op::isub});
    if (induction.step == Op::iadd) induction.amount = 0 - stride;
    induction.inside = at_most(low < high ? high : mask);
    return induction;
  }
  induction.inside = at_most(low < high ? high - stride : mask);
  induction.counts_iterations = low == 0 && stride == 1;
  if (induction.test != Op::ine && c.random.percent(30)) {
    // i <= last, with `last` anywhere in the final stride.
    induction.limit = b.constant(type, (high - 1 - c.random.below(stride)) & mask);
    induction.test = induction.test == Op::ult ? Op::uge : Op::ige;
    induction.flipped = true;
  }
  return induction;
}

// Any start, step and test, kept if running them shows that the loop ends in time. It may wrap, or never be entered.
std::optional<Induction> tried_induction(Context& c, Type type, uint32_t trips, bool tests_first) {
  const unsigned bits = type.bits;
  const auto evaluate = [&](Op op, uint64_t a, uint64_t b, unsigned result_bits) {
    return ir::evaluate(ir::alu_form(c.module, op, bits, result_bits), {a, b});
  };
  Induction induction{.step = one_of(c, {Op::iadd, Op::iadd, Op::isub, Op::imul, Op::ishl, Op::ushr, Op::ishr})};
  induction.amount =
      induction.step >= Op::imul ? c.random.between(1, 3) + (induction.step == Op::imul) : edge_integer(c.random, bits);
  induction.offset = c.random.percent(30) ? edge_integer(c.random, bits) : 0;
  std::vector<uint64_t> values{edge_integer(c.random, bits)};
  while (values.size() <= trips) values.push_back(evaluate(induction.step, values.back(), induction.amount, bits));
  const uint64_t limit =
      (values.back() + induction.offset + c.random.pick<uint64_t>({0, 0, 1, ~uint64_t{0}})) & low_mask(bits);
  const auto fails = [&](uint64_t counter) {
    const uint64_t tested = (counter + induction.offset) & low_mask(bits);
    return evaluate(induction.test, induction.flipped ? limit : tested, induction.flipped ? tested : limit, 1) == 0;
  };
  for (uint32_t tries = 6; tries > 0; --tries) {
    induction.test = op_between(c.random, Op::ieq, Op::uge);
    induction.flipped = c.random.percent(50);
    const auto end = std::find_if(values.begin() + !tests_first, values.end(), fails);
    if (end == values.end() || (end - values.begin() < 2 && !c.random.percent(8))) continue;
    induction.start = c.b().constant(type, values[0]);
    induction.limit = c.b().constant(type, limit);
    induction.inside = at_most(*std::max_element(values.begin(), end + 1));
    induction.last = *end;
    return induction;
  }
  return std::nullopt;
}

// Its values stay within `storage_bound`.
Induction float_induction(Context& c, Type type, uint32_t trips) {
  const double start = c.random.pick({0.0, 0.0, 1.0, -2.0, 0.5}), amount = c.random.pick({1.0, 1.0, 0.5, -1.0});
  const Op test = one_of(c, {Op::flt, Op::flt, Op::fge, Op::fneu});
  const double limit = start + amount * (test == Op::fge ? trips - 1 : trips);
  const bool flipped = (amount < 0) != (test == Op::fge);
  return {c.b().number(type, start),          c.b().number(type, limit), test, Op::fadd, flipped,
          ir::from_double(amount, type.bits), c.stored_facts(type)};
}

}  // namespace

Induction plain_induction(Context& c, uint32_t trips) {
  const Type type = counter_type(c);
  const Value zero = c.b().constant(type, 0);
  if (c.random.percent(20))
    return {c.b().constant(type, trips - 1),
            zero,
            Op::ige,
            Op::isub,
            false,
            1,
            at_most(trips - 1),
            false,
            0,
            low_mask(type.bits)};
  return {
      zero, c.b().constant(type, trips), one_of(c, {Op::ult, Op::ilt}), Op::iadd, false, 1, at_most(trips - 1), true, 0,
      trips};
}

Induction constant_induction(Context& c, uint32_t trips, bool tests_first) {
  if (!c.profile.floats.empty() && trips <= 8 && c.random.percent(odds::loops::float_counter))
    return float_induction(c, some_float(c), trips);
  const Type type = counter_type(c);
  const std::optional<Induction> tried =
      c.random.percent(odds::loops::arbitrary_counter) ? tried_induction(c, type, trips, tests_first) : std::nullopt;
  return tried ? *tried : linear_induction(c, type, trips);
}

// A do-while loop steps once even if its count is 0. The exit tests used here still end it then.
Induction run_time_induction(Context& c, uint32_t trips, bool uniform) {
  const Type type = counter_type(c);
  const Value count = apply(c, Op::u2u, {uniform ? uniform_below(c, trips + 1) : index_below(c, trips + 1)}, type);
  const Value zero = c.b().constant(type, 0);
  switch (c.random.below(7)) {
    case 0: return {count, zero, Op::ilt, Op::isub, true, 1, at_most(trips)};
    case 1: return {count, zero, Op::ine, Op::ushr, false, 1, at_most(trips)};
    case 2: return {count, c.b().constant(type, trips), Op::ult, Op::iadd, false, 1, at_most(trips)};
    case 3: {
      // From anywhere, to a little further on.
      const Value start = uniform ? uniform_input(c, type) : varying(c, type, 0);
      const Value span = apply_constant(c, Op::umax, count, 1);
      return {start, apply(c, Op::iadd, {start, span}), Op::ine};
    }
    default: return {zero, count, one_of(c, {Op::ult, Op::ilt}), Op::iadd, false, 1, at_most(trips - 1), true};
  }
}

Value goes_on(Context& c, const Induction& induction, Value counter) {
  if (induction.offset != 0) counter = apply_constant(c, Op::iadd, counter, induction.offset);
  Value limit = induction.limit;
  const Type type = c.type(counter);
  // As C promotes a narrow operand. Extending the sign keeps the unsigned order too.
  if (const Type wider = type.bits < 32 ? ir::u32 : ir::u64;
      type.is_int() && type.bits < 64 && c.profile.has_type(wider) && c.random.percent(odds::loops::widened_counter)) {
    const bool is_signed = induction.test == Op::ilt || induction.test == Op::ige;
    const Op widen = is_signed || c.random.percent(30) ? Op::i2i : Op::u2u;
    counter = apply(c, widen, {counter}, wider);
    limit = apply(c, widen, {limit}, wider);
  }
  return apply(c, induction.test, induction.flipped ? Arguments{limit, counter} : Arguments{counter, limit});
}

Value some_limit(Context& c, uint32_t most) {
  if (c.random.percent(45)) return c.b().word(most);
  return c.random.percent(30) ? uniform_below(c, most + 1) : index_below(c, most + 1);
}

void count_up_to(Context& c, Value limit, const std::function<void()>& body, const std::function<void()>& way_out) {
  ir::Builder& b = c.b();
  const Local counter = new_local(c, ir::u32);
  write(c, counter, b.word(0));
  const ir::Node node = b.begin_loop();
  c.fn()[node].hint = some_hint(c);
  Nested nested(c);
  Scope& scope = c.scope();
  forbid_jumps(scope);
  scope.uniform = false;
  scope.repeats = true;
  scope.iteration = Value::none;
  scope.weight = std::min(scope.weight * static_cast<uint32_t>(c.facts(limit).max + 1), max_weight);
  ++scope.depth;
  const Value i = read(c, counter);
  const Op test = one_of(c, {Op::ult, Op::ilt});
  const ir::Node exit = b.begin_if(apply(c, test, {i, limit}));
  b.begin_else(exit);
  if (way_out) way_out();
  b.jump(Op::jump_break);
  b.end(exit);
  body();
  nested.close();
  b.begin_continue(node);
  write(c, counter, apply_constant(c, Op::iadd, read(c, counter), 1));
  b.end(node);
}

}  // namespace lockstep::gen
