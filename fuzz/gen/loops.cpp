// Loops. Each has a counter that no other statement can assign, which bounds its trips whatever else leaves it early.
#include <algorithm>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/inductions.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

enum class Form : uint8_t {
  for_,            // Tests at the top and steps in the continue arm.
  while_,          // Steps at the end of the body, so there is no `continue`.
  post_increment,  // while (i++ < n)
  do_while,
  test_in_middle,
  body_in_test,  // if (i < n) { body } else break;
  flagged,       // The continue arm leaves the result of the test in a local.
};

class Loop {
 public:
  Loop(Context& c, uint32_t room)
      : c_(c), b_(c.b()), size_(c.random.between(8, std::min(room, odds::loops::most_size))) {}

  void build() {
    choose_shape();
    declare_carried_values();
    const ir::Node node = b_.begin_loop();
    if (c_.random.percent(odds::loops::hint)) c_.fn()[node].hint = c_.random.pick({ir::Hint::prefer, ir::Hint::avoid});
    Nested whole(c_);
    enter_scope();
    body();
    b_.begin_continue(node);
    continue_arm();
    whole.forget();
    b_.end(node);
    if (c_.random.percent(odds::loops::counter_used_after)) c_.offer(read(c_, counter_));
    if (follower_) c_.offer(read(c_, *follower_));
    if (from_header_ != Value::none) c_.offer(from_header_);
  }

 private:
  void choose_shape() {
    const uint32_t most = max_weight / c_.scope().weight;
    trips_ =
        c_.random.percent(odds::loops::single_trip) ? 1 : c_.random.between(2, std::min(most, size_ > 60 ? 4U : 6U));
    // More trips than a compiler will unroll completely.
    if (size_ < 20 && most == max_weight && c_.random.percent(odds::loops::many_trips))
      trips_ = odds::loops::long_trip_count.draw(c_.random);
    together_ = c_.is_uniform_flow() &&
                c_.random.percent(c_.has(Feature::shared_memory) ? odds::loops::together_with_shared_memory
                                                                 : odds::loops::together);
    form_ = c_.random.percent(odds::loops::plain_for)
                ? Form::for_
                : static_cast<Form>(c_.random.between(0, static_cast<uint32_t>(Form::flagged)));
    if (c_.random.percent(odds::loops::constant_bounds)) {
      induction_ = constant_induction(c_, trips_, form_ != Form::do_while);
    } else {
      induction_ = run_time_induction(c_, trips_, together_ || c_.random.percent(15));
    }
    // SPIR-V does not promise that lanes meet again in the continue arm.
    skips_ = together_ && c_.profile.rules == Rules::ieee && !c_.has(Feature::gotos) && has_continue_arm() &&
             c_.random.percent(odds::loops::skips);
    induction_.inside.uniform = together_;
    counter_ = new_local(c_, c_.type(induction_.start));
  }

  bool has_continue_arm() const { return form_ != Form::while_ && form_ != Form::post_increment; }

  Local initialized(Value value) {
    const Local local = new_local(c_, c_.type(value));
    write(c_, local, value);
    return local;
  }

  void declare_carried_values() {
    const Type type = c_.random.percent(odds::loops::carries_aggregate) ? some_aggregate(c_, 4) : some_numeric(c_);
    const bool swaps = c_.random.percent(odds::loops::rotates_locals);
    if (c_.frame->locals.size() <= (swaps ? 8U : 5U)) {
      const uint32_t count = swaps ? c_.random.between(2, 3) : c_.random.below(2);
      for (uint32_t i = 0; i < count; ++i) {
        declare_local(c_, type);
        if (swaps) ring_.push_back(c_.frame->locals.back());
      }
    }
    if (c_.random.percent(odds::loops::second_counter)) follower_ = initialized(b_.word(c_.random.below(4)));
    if (c_.random.percent(odds::loops::special_first_iteration)) is_first_ = initialized(b_.boolean(true));
    if (form_ == Form::flagged) more_ = initialized(goes_on(c_, induction_, induction_.start));
    write(c_, counter_, induction_.start);
  }

  void enter_scope() {
    Scope& scope = c_.scope();
    scope.may_leave = false;
    scope.may_return &= !together_;
    scope.may_break = !together_;
    scope.may_continue = !together_ && form_ != Form::while_;
    scope.uniform &= together_;
    scope.quiet |= !together_ && c_.random.percent(odds::loops::quiet);
    outermost_ = !scope.repeats;
    scope.repeats = true;
    scope.iteration = Value::none;
    scope.weight = std::min(scope.weight * trips_, max_weight);
    ++scope.depth;
  }

  // For the places where a `continue` would skip the test or step the counter past its limit.
  void statements_without_jumps(uint32_t size, bool uniform) {
    Nested nested(c_);
    forbid_jumps(c_.scope());
    c_.scope().uniform &= uniform;
    statements(c_, size);
    nested.close();
  }

  void break_if(Value test, bool is_negated, bool may_work) {
    const ir::Node node = b_.begin_if(test);
    if (is_negated) b_.begin_else(node);
    if (may_work && c_.random.percent(10)) statements_without_jumps(2, false);
    if (may_work && !c_.frame->locals.empty() && c_.random.percent(15)) {
      Nested nested(c_);
      c_.scope().uniform = false;
      assign(c_, 0);
      nested.close();
    }
    b_.jump(Op::jump_break);
    b_.end(node);
  }

  void exit_unless(Value more, bool in_body) {
    const bool inverts = c_.random.percent(25);
    break_if(inverts ? apply(c_, Op::inot, {more}) : more, !inverts, in_body);
  }

  Value step() {
    const Value next = apply_constant(c_, induction_.step, read(c_, counter_), induction_.amount);
    write(c_, counter_, next);
    return next;
  }

  // Reads a local that is undefined in the first iteration, through a select that then takes another value.
  void carry_undefined(Value is_first) {
    const Local previous = new_local(c_, c_.random.percent(40) ? ir::b1 : some_integer(c_));
    const Value initial = constant(c_, previous.type);
    const Value value = b_.select(is_first, initial, read(c_, previous));
    write(c_, previous, c_.share(combined(c_, value)));
    c_.offer(value);
  }

  // Code for the first iteration only, which invites loop peeling.
  void treat_first_iteration_apart() {
    const Value is_first = read(c_, *is_first_);
    write(c_, *is_first_, b_.boolean(false));
    if (c_.random.percent(50)) return carry_undefined(is_first);
    const ir::Node node = b_.begin_if(is_first);
    if (c_.random.percent(50)) b_.begin_else(node);
    statements_without_jumps(size_ / 6, true);
    b_.end(node);
  }

  // A second counter, which may end the loop in the same iteration as the first or in an earlier one.
  void step_follower() {
    const uint32_t stride = c_.random.between(1, 3);
    const Value next = apply_constant(c_, Op::iadd, read(c_, *follower_), stride);
    write(c_, *follower_, next);
    if (c_.random.percent(odds::loops::second_counter_exits))
      break_if(apply_constant(c_, Op::uge, next, stride * trips_ + c_.random.below(5)), false, true);
  }

  // Returns whether the loop goes on.
  Value header(Value i) {
    if (is_first_) treat_first_iteration_apart();
    if (form_ == Form::test_in_middle) statements_without_jumps(size_ / 4, true);
    if (form_ == Form::post_increment) step();
    if (form_ == Form::do_while) return Value::none;
    const Value more = form_ == Form::flagged ? read(c_, more_) : goes_on(c_, induction_, i);
    if (together_ || !c_.random.percent(10)) return more;
    return apply(c_, Op::iand, {more, apply(c_, Op::inot, {rare_condition(c_)})});
  }

  void body() {
    Nested nested(c_);
    const Value i = read(c_, counter_);
    // It dominates every exit, so it can be used after the loop without a phi.
    if (counter_.type.is_int() && c_.random.percent(15))
      from_header_ = apply(c_, c_.random.pick({Op::imul, Op::iadd}), {i, i});
    const Value more = header(i);
    if (form_ == Form::body_in_test) {
      const ir::Node node = b_.begin_if(more);
      Nested arm(c_);
      work(i);
      arm.close();
      b_.begin_else(node);
      b_.jump(Op::jump_break);
      b_.end(node);
    } else {
      if (more != Value::none) exit_unless(more, true);
      work(i);
    }
    const Value again = c_.scope().may_continue && !together_ && c_.random.percent(odds::loops::ends_in_jumps)
                            ? condition(c_)
                            : Value::none;
    nested.close();
    if (form_ == Form::while_) step();
    if (again != Value::none) continue_or_break(again);
  }

  void work(Value i) {
    // Only here does the counter have its bound.
    const Value inside = read(c_, counter_);
    if (form_ != Form::post_increment) c_.know(inside, induction_.inside);
    c_.share(inside);
    if (outermost_ && induction_.counts_iterations && form_ != Form::post_increment && counter_.type == ir::u32) {
      c_.scope().iteration = inside;
    }
    const bool counts_integers = counter_.type.is_int();
    if (counts_integers && c_.random.percent(5)) carry_undefined(apply(c_, Op::ieq, {i, induction_.start}));
    if (follower_) step_follower();
    if (skips_) {
      c_.scope().uniform = false;
      c_.scope().may_continue = true;
      conditional_jump(c_, size_ / 4);
    }
    if (!ring_.empty()) rotate_locals(c_, ring_);
    if (counts_integers && c_.random.percent(odds::loops::branch_on_counter))
      branch_on(c_, test_of_counter(i), size_ / 4);
    statements(c_, size_ / 2);
    // Lanes that have skipped ahead would miss it.
    if (counts_integers && !skips_ && c_.random.percent(odds::loops::break_on_counter))
      break_if(test_of_counter(i), false, true);
    if (!c_.frame->locals.empty() && (ring_.empty() || c_.random.percent(40)))
      update(c_, Local(c_.frame->locals.back()));
    if (size_ > 16) statements(c_, size_ / 3);
  }

  // A test whose result changes in some iteration, or would change in the one after the last.
  Value test_of_counter(Value i) {
    if (induction_.last && c_.random.percent(50)) return apply_constant(c_, Op::ieq, i, *induction_.last);
    const uint64_t last = std::min<uint64_t>(induction_.inside.max, 100);
    const Op test = c_.random.pick({Op::ieq, Op::uge, Op::ige});
    return apply_constant(c_, test, i, c_.random.pick({last, last, last + 1, last / 2 + 1}));
  }

  // One of the jumps may be under a condition that always holds, and then code follows that never runs.
  void continue_or_break(Value test) {
    const bool continues_first = c_.random.percent(50), has_dead_code = c_.random.percent(50);
    const Op second = continues_first ? Op::jump_break : Op::jump_continue;
    const ir::Node node = b_.begin_if(test);
    b_.jump(continues_first ? Op::jump_continue : Op::jump_break);
    b_.begin_else(node);
    if (!has_dead_code) {
      b_.jump(second);
      return;
    }
    b_.jump_if(c_.random.percent(50) ? b_.boolean(true) : disguised(c_, b_.boolean(true)), second);
    b_.end(node);
    statements_without_jumps(4, false);
  }

  void meet() {
    Nested nested(c_);
    hand_over(c_, size_ + 16);
    nested.close();
  }

  void continue_arm() {
    if (!has_continue_arm()) return;
    if (skips_ && c_.has(Feature::shared_memory)) meet();
    if (c_.random.percent(odds::loops::work_in_continue_arm)) statements_without_jumps(size_ / 4, true);
    const Value next = step();
    if (form_ == Form::do_while) exit_unless(goes_on(c_, induction_, next), false);
    if (form_ == Form::flagged) write(c_, more_, goes_on(c_, induction_, next));
  }

  Context& c_;
  ir::Builder& b_;
  const uint32_t size_;
  uint32_t trips_ = 1;
  bool together_ = false;  // The whole workgroup makes every iteration, so there may be barriers.
  bool skips_ = false;     // Although `together_`, some lanes skip the rest of an iteration.
  bool outermost_ = false;
  Form form_ = Form::for_;
  Induction induction_;
  Local counter_, more_;
  std::optional<Local> follower_, is_first_;
  std::vector<Local> ring_;  // They change places in each iteration.
  Value from_header_ = Value::none;
};

}  // namespace

bool loop(Context& c, uint32_t room) {
  if (c.scope().weight * 2 > max_weight) return false;
  Loop(c, room).build();
  return true;
}

}  // namespace lockstep::gen
