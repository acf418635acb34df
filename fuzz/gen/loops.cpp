// Loops. Each has a counter that no other statement can assign, which bounds its trips whatever else leaves it early.
#include <algorithm>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

constexpr uint32_t max_weight = 12;

// for (i = start; i TEST limit; i = i STEP amount), where the test has its operands in this order unless `flipped`.
struct Induction {
  Value start = Value::none, limit = Value::none;
  Op test = Op::ult, step = Op::iadd;
  bool flipped = false;
  uint64_t amount = 1;
  Facts inside;  // Of the counter in the body.
  bool counts_iterations = false;
};

enum class Form : uint8_t {
  for_,            // Tests at the top and steps in the continue arm.
  while_,          // Steps at the end of the body, so there is no `continue`.
  post_increment,  // while (i++ < n)
  do_while,
  test_in_middle,
};

Induction constant_induction(Context& c, Type type, uint32_t trips) {
  ir::Builder& b = c.b();
  const uint64_t mask = low_mask(type.bits), top = sign_bit(type.bits);
  if (trips < 7 && c.random.percent(10)) {
    return {b.constant(type, 1),          b.constant(type, uint64_t{1} << trips), Op::ult, Op::ishl, false, 1,
            at_most(uint64_t{1} << trips)};
  }
  const uint64_t stride = c.random.pick({1, 1, 1, 1, 2, 3}), span = stride * trips;
  const uint64_t low =
      c.random.percent(65)
          ? 0
          : c.random.pick<uint64_t>({1, 5, mask - 1, top - 2, top - 1 - span, mask - span, 0 - span}) & mask;
  const uint64_t high = (low + span) & mask;
  std::vector<Op> tests{Op::ine};
  if (low < high) tests.insert(tests.end(), 2, Op::ult);
  if ((low ^ top) < (high ^ top)) tests.insert(tests.end(), 2, Op::ilt);
  Induction induction{b.constant(type, low), b.constant(type, high), c.random.pick(tests), Op::iadd, false, stride};
  if (c.random.percent(25)) {
    std::swap(induction.start, induction.limit);
    induction.flipped = true;
    induction.step = c.random.pick({Op::iadd, Op::isub});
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

// A do-while steps once even from a count of 0, which these tests survive.
Induction run_time_induction(Context& c, Type type, uint32_t trips, bool uniform) {
  const Value count = apply(c, Op::u2u, {uniform ? uniform_below(c, trips + 1) : index_below(c, trips + 1)}, type);
  const Value zero = c.b().constant(type, 0);
  switch (c.random.below(6)) {
    case 0: return {count, zero, Op::ilt, Op::isub, true, 1, at_most(trips)};
    case 1: return {count, zero, Op::ine, Op::ushr, false, 1, at_most(trips)};
    case 2: return {count, c.b().constant(type, trips), Op::ult, Op::iadd, false, 1, at_most(trips)};
    default: return {zero, count, c.random.pick({Op::ult, Op::ilt}), Op::iadd, false, 1, at_most(trips - 1), true};
  }
}

class Loop {
 public:
  Loop(Context& c, uint32_t room) : c_(c), b_(c.b()), size_(c.random.between(8, std::min(room, 130U))) {}

  void build() {
    choose_shape();
    declare_carried_values();
    write(c_, counter_, induction_.start);
    const ir::Node node = b_.begin_loop();
    if (c_.random.percent(20)) c_.fn()[node].hint = c_.random.pick({ir::Hint::prefer, ir::Hint::avoid});
    Nested whole(c_);
    enter_scope();
    body();
    b_.begin_continue(node);
    continue_arm();
    whole.forget();
    b_.end(node);
    if (c_.random.percent(25)) c_.offer(read(c_, counter_));
    if (from_header_ != Value::none) c_.offer(from_header_);
  }

 private:
  void choose_shape() {
    const uint32_t most = max_weight / c_.scope().weight;
    trips_ = c_.random.percent(6) ? 1 : c_.random.between(2, std::min(most, size_ > 60 ? 4U : 6U));
    // Past any limit on unrolling.
    if (size_ < 20 && most == max_weight && c_.random.percent(15)) trips_ = c_.random.between(8, 34);
    together_ = c_.is_uniform_flow() && c_.random.percent(c_.has(Feature::shared_memory) ? 65 : 20);
    form_ = c_.random.pick(
        {Form::for_, Form::for_, Form::for_, Form::while_, Form::post_increment, Form::do_while, Form::test_in_middle});
    counter_ = new_local(c_, c_.random.percent(80) ? ir::u32 : some_integer(c_));
    if (c_.random.percent(55)) {
      induction_ = constant_induction(c_, counter_.type, trips_);
    } else {
      const bool uniform = together_ || c_.random.percent(15);
      induction_ = run_time_induction(c_, counter_.type, trips_, uniform);
    }
    induction_.inside.uniform = together_;
  }

  void declare_carried_values() {
    if (c_.frame->locals.size() > 5) return;
    const Type type = some_numeric(c_);
    swaps_ = c_.random.percent(20);
    for (uint32_t n = swaps_ ? c_.random.between(2, 3) : c_.random.below(2); n > 0; --n) declare_local(c_, type);
  }

  void enter_scope() {
    Scope& scope = c_.scope();
    scope.may_leave = false;
    scope.may_return &= !together_;
    scope.may_break = !together_;
    scope.may_continue = !together_ && form_ != Form::while_;
    scope.uniform &= together_;
    scope.quiet |= !together_ && c_.random.percent(20);
    outermost_ = !scope.repeats;
    scope.repeats = true;
    scope.iteration = Value::none;
    scope.weight = std::min(scope.weight * trips_, max_weight);
    ++scope.depth;
  }

  void exit_unless_more(Value i) {
    const Arguments operands = induction_.flipped ? Arguments{induction_.limit, i} : Arguments{i, induction_.limit};
    const Value more = apply(c_, induction_.test, operands);
    if (c_.random.percent(25)) return b_.jump_if(apply(c_, Op::inot, {more}), Op::jump_break);
    const ir::Node node = b_.begin_if(more);
    b_.begin_else(node);
    b_.jump(Op::jump_break);
    b_.end(node);
  }

  Value step() {
    const Value next = apply_constant(c_, induction_.step, read(c_, counter_), induction_.amount);
    write(c_, counter_, next);
    return next;
  }

  // A value that has none before the first iteration, in which a select passes it over.
  void carry_undefined(Value i) {
    const Local previous = new_local(c_, ir::u32);
    const Value is_first = apply(c_, Op::ieq, {i, induction_.start});
    const Value value = b_.alu(Op::select, is_first, b_.word(1), read(c_, previous));
    write(c_, previous, c_.share(combined(c_, value)));
    c_.offer(value);
  }

  void header(Value i) {
    if (form_ == Form::test_in_middle) {
      Nested before_test(c_);
      // A `continue` here would step the counter past its limit.
      forbid_jumps(c_.scope());
      statements(c_, size_ / 4);
      before_test.close();
    }
    if (form_ == Form::post_increment) step();
    // It dominates every exit, so it can be used after the loop without a phi.
    if (c_.random.percent(15)) from_header_ = apply(c_, c_.random.percent(50) ? Op::imul : Op::iadd, {i, i});
    if (form_ != Form::do_while) exit_unless_more(i);
  }

  void body() {
    Nested nested(c_);
    const Value i = read(c_, counter_);
    header(i);
    // Only here does the counter have its bound.
    const Value inside =
        c_.share(c_.know(read(c_, counter_), form_ == Form::post_increment ? Facts() : induction_.inside));
    if (outermost_ && induction_.counts_iterations && form_ != Form::post_increment && counter_.type == ir::u32) {
      c_.scope().iteration = inside;
    }
    if (c_.random.percent(5)) carry_undefined(i);
    if (swaps_) rotate(c_, size_);
    statements(c_, size_ / 2);
    if (c_.random.percent(12)) second_exit(i);
    if (!c_.frame->locals.empty()) update(c_, Local(c_.frame->locals.back()));
    if (size_ > 16) statements(c_, size_ / 3);
    const bool may_continue = c_.scope().may_continue;
    const Value goes_on = may_continue && c_.random.percent(10) ? condition(c_) : Value::none;
    nested.close();
    if (form_ == Form::while_) step();
    if (goes_on != Value::none) continue_or_break(goes_on);
  }

  // On the counter too, in the same iteration as the first or in an earlier one.
  void second_exit(Value i) {
    const uint64_t last = std::min<uint64_t>(induction_.inside.max, 100);
    const Op test = c_.random.pick({Op::ieq, Op::uge, Op::ige});
    b_.jump_if(apply_constant(c_, test, i, c_.random.pick({last, last, last + 1, last / 2 + 1})), Op::jump_break);
  }

  void continue_or_break(Value test) {
    const ir::Node node = b_.begin_if(test);
    b_.jump(Op::jump_continue);
    b_.begin_else(node);
    b_.jump(Op::jump_break);
  }

  void continue_arm() {
    if (form_ == Form::while_ || form_ == Form::post_increment) return;
    if (!c_.frame->locals.empty() && c_.random.percent(15)) {
      Nested nested(c_);
      update(c_, Local(c_.random.pick(c_.frame->locals)));
      nested.close();
    }
    const Value next = step();
    if (form_ == Form::do_while) exit_unless_more(next);
  }

  Context& c_;
  ir::Builder& b_;
  const uint32_t size_;
  uint32_t trips_ = 1;
  bool together_ = false;  // The whole workgroup makes every iteration, so there may be barriers.
  bool swaps_ = false, outermost_ = false;
  Form form_ = Form::for_;
  Local counter_;
  Induction induction_;
  Value from_header_ = Value::none;
};

}  // namespace

bool loop(Context& c, uint32_t room) {
  if (c.scope().weight * 2 > max_weight) return false;
  Loop(c, room).build();
  return true;
}

}  // namespace lockstep::gen
