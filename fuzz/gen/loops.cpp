// Loops. Each has a counter that no other statement can assign, which bounds its trips whatever else leaves it early.
//
// A loop's counter, its form, what it goes through and the pieces that it holds are drawn apart from each other. A
// piece may stand ahead of the test, in the body or in the continue arm. Many loops have only a piece or two, since
// loop passes give up on a large body.
#include <algorithm>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/inductions.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"
#include "fuzz/gen/walks.h"

namespace lockstep::gen {
namespace {

enum class Form : uint8_t {
  for_,            // Tests at the top and steps in the continue arm.
  while_,          // Steps at the end of the body, so there is no `continue`.
  post_increment,  // while (i++ < n)
  do_while,
  body_in_test,  // if (i < n) { body } else break;
  flagged,       // The continue arm leaves the result of the test in a local.
};

// What two loops in a row may have in common.
struct LoopPlan {
  uint32_t size = 0;  // Of its statements; 0 if it has only pieces.
  uint32_t trips = 1;
  bool together = false;         // The whole workgroup makes every iteration, so there may be barriers.
  bool skips = false;            // Although `together`, some lanes skip the rest of an iteration.
  bool has_lone_result = false;  // One value is all that keeps the loop alive.
  Form form = Form::for_;
  Induction induction;
  std::vector<Indexable> subjects;

  // Of a perfect nest, in which no code stands between two loops.
  bool is_outer = false, is_inner = false;
  std::function<void()> work;  // That of the inner loop, which the outer one has declared.

  bool has_continue_arm() const { return form != Form::while_ && form != Form::post_increment; }
};

uint32_t draw_trips(Context& c, const LoopPlan& plan) {
  const uint32_t most = max_weight / c.scope().weight;
  if (plan.is_outer) return c.random.between(2, 3);
  const bool may_be_long = plan.size < 12 && most == max_weight;
  if (!plan.subjects.empty()) {
    const uint32_t about = plan.subjects[0].length + c.random.pick({0, 0, 0, 0, -1, 1, 2});
    return std::clamp(about, 1U, may_be_long ? odds::loops::long_trip_count.most : std::min(most, 5U));
  }
  if (c.random.percent(odds::loops::single_trip)) return 1;
  if (may_be_long && c.random.percent(odds::loops::many_trips)) return odds::loops::long_trip_count.draw(c.random);
  return c.random.between(2, std::min(most, plan.size > 50 ? 4U : 5U));
}

// A loop with less room declares nothing to go through.
LoopPlan plan_loop(Context& c, uint32_t room) {
  LoopPlan plan;
  if (room >= 24 && !c.random.percent(odds::loops::only_pieces))
    plan.size = c.random.between(4, std::min(room - 12, odds::loops::most_size));
  plan.is_outer = room >= 24 && plan.size == 0 && c.scope().weight <= 2 && c.random.percent(odds::loops::perfect_nest);
  plan.has_lone_result = room >= 16 && plan.size == 0 && !plan.is_outer && c.random.percent(odds::loops::lone_result);
  if (plan.is_outer || plan.has_lone_result) room = 0;
  if (const auto subject = room >= 24 && c.random.percent(odds::loops::walks) ? some_indexable(c) : std::nullopt) {
    plan.subjects.push_back(*subject);
    if (c.random.percent(odds::loops::walks_two)) plan.subjects.push_back(another_like(c, *subject));
  }
  plan.trips = draw_trips(c, plan);
  plan.together = c.is_uniform_flow() && plan.size != 0 &&
                  c.random.percent(c.has(Feature::shared_memory) ? odds::loops::together_with_shared_memory
                                                                 : odds::loops::together);
  if (!c.random.percent(odds::loops::plain_for))
    plan.form = static_cast<Form>(c.random.between(0, static_cast<uint32_t>(Form::flagged)));
  if (!c.random.percent(odds::loops::constant_bounds)) {
    plan.induction = run_time_induction(c, plan.trips, plan.together || c.random.percent(15));
  } else if (c.random.percent(plan.subjects.empty() ? odds::loops::plain_counter : odds::loops::plain_index)) {
    plan.induction = plain_induction(c, plan.trips);
  } else {
    plan.induction = constant_induction(c, plan.trips, plan.form != Form::do_while);
  }
  // SPIR-V does not promise that lanes meet again in the continue arm.
  plan.skips = plan.together && c.profile.rules == Rules::ieee && !c.has(Feature::gotos) && plan.has_continue_arm() &&
               c.random.percent(odds::loops::skips);
  plan.induction.inside.uniform = plan.together;
  return plan;
}

class Loop {
 public:
  Loop(Context& c, const LoopPlan& plan)
      : c_(c),
        b_(c.b()),
        plan_(plan),
        induction_(plan.induction),
        quiet_(c.scope().quiet || plan.has_lone_result ||
               (!plan.together && !plan.is_inner && c.random.percent(odds::loops::quiet))) {}

  void build() {
    draw_pieces();
    if (plan_.form == Form::flagged) more_ = initialized(goes_on(c_, induction_, induction_.start));
    counter_type_ = c_.type(induction_.start);
    counter_ = initialized(among_other_counts(induction_.start));
    if (hands_on_values() && c_.random.percent(odds::loops::counter_used_after)) results_.push_back(counter_);
    node_ = b_.begin_loop();
    if (c_.random.percent(odds::loops::hint)) c_.fn()[node_].hint = c_.random.pick({ir::Hint::prefer, ir::Hint::avoid});
    if (c_.fn().op(induction_.limit) == Op::constant && c_.random.percent(odds::loops::asks_for_unrolling))
      c_.fn()[node_].hint = ir::Hint::prefer;
    Nested whole(c_);
    enter_scope();
    iteration();
    b_.begin_continue(node_);
    if (plan_.has_continue_arm()) continue_arm();
    whole.forget();
    b_.end(node_);
    for (const Local& local : results_) use_afterwards(read(c_, local));
    for (const Value value : escaping_) use_afterwards(value);
  }

 private:
  // Making one may declare things ahead of the loop. Running it builds its code inside.
  using Piece = std::function<void()>;

  bool hands_on_values() const { return !plan_.is_inner && !plan_.has_lone_result; }

  void draw_pieces() {
    if (plan_.has_lone_result) return header_.push_back(lone_result());
    if (plan_.is_outer) {
      // An early return loses what the locals hold, so the work is more often in a buffer.
      const Piece work =
          may_store() && c_.random.percent(c_.scope().may_return ? 90 : 40) ? recurrence_in_buffer() : recurrence();
      body_.emplace_back([this, work] { inner_of_nest(work); });
      return;
    }
    if (plan_.is_inner) {
      body_.push_back(plan_.work);
      for (uint32_t n = c_.random.pick({0, 1, 1, 2, 2}); n > 0; --n) place(exit(), false);
      return c_.random.shuffle(body_);
    }
    static constexpr Piece (Loop::* const menu[])() = {&Loop::recurrence,  &Loop::recurrence,      &Loop::recurrence,
                                                       &Loop::calculation, &Loop::feature,         &Loop::feature,
                                                       &Loop::rotation,    &Loop::first_iteration, &Loop::conditional,
                                                       &Loop::conditional, &Loop::inner_loop,      &Loop::lagging};
    for (uint32_t n = c_.random.between(plan_.subjects.empty() && plan_.size == 0, 2); n > 0; --n)
      place((this->*c_.random.pick(menu))(), true);
    if (c_.random.percent(odds::loops::special_first_iteration)) header_.push_back(first_iteration());
    for (uint32_t n = c_.random.pick({0, 0, 0, 1, 1, 2}); n > 0; --n) place(exit(), false);
    if (const std::optional<Object> focus = c_.scope().focus; focus && plan_.size == 0)
      place([this, focus] { access(c_, *focus); }, true);
    for (uint32_t n = plan_.subjects.empty() ? 0 : c_.random.between(1, 2); n > 0; --n)
      body_.emplace_back([this] { visit_element(c_, plan_.subjects); });
    if (c_.has(Feature::variable_pointers) && !quiet_ && plan_.trips < word_count - 1 && c_.random.percent(20))
      body_.push_back(walking_pointer(c_));
    if (plan_.size != 0) {
      body_.push_back(any_statements(plan_.size / 2));
      if (plan_.size > 16) place(any_statements(plan_.size / 3), true);
      if (!c_.frame->locals.empty()) body_.emplace_back([this] { assign(c_, 0); });
    }
    c_.random.shuffle(header_);
    // Lanes that leave in different iterations have had different answers.
    if (c_.has(Feature::subgroups) && c_.random.percent(odds::loops::asks_subgroup))
      header_.insert(header_.begin(), lone_result_of([this] { subgroup_operation(c_, 0); }));
    c_.random.shuffle(body_);
  }

  void place(Piece piece, bool may_be_in_continue_arm) {
    if (may_be_in_continue_arm && plan_.has_continue_arm() && c_.random.percent(odds::loops::piece_in_continue_arm))
      return continue_arm_.push_back(std::move(piece));
    (c_.random.percent(odds::loops::piece_ahead_of_test) ? header_ : body_).push_back(std::move(piece));
  }

  Local initialized(Value value) {
    const Local local = new_local(c_, c_.type(value));
    write(c_, local, value);
    return local;
  }

  // The pieces.

  // A value that shows how often it was advanced.
  Value advanced(Value old) {
    const Type type = c_.type(old);
    if (!type.is_int() || c_.random.percent(25)) return combined(c_, old);
    if (c_.random.percent(60)) old = apply_constant(c_, Op::imul, old, c_.random.pick({3, 3, 5, 77}));
    const Op op = one_of(c_, {Op::iadd, Op::iadd, Op::isub, Op::ixor});
    const uint32_t roll = c_.random.below(3);
    if (roll == 0 && counter_type_.is_int()) return apply(c_, op, {old, apply(c_, Op::u2u, {i_}, type.scalar())});
    return roll == 1 ? apply_constant(c_, op, old, c_.random.between(1, 11))
                     : apply(c_, op, {old, varying(c_, type, 0)});
  }

  Type carried_type() {
    if (c_.random.percent(odds::loops::carries_aggregate)) return some_aggregate(c_, 4);
    return c_.random.percent(60) ? some_integer(c_) : some_numeric(c_);
  }

  bool may_store() const { return !quiet_ && !c_.profile.draws(); }

  Piece recurrence_in_buffer() {
    const Value cell = object_pointer(c_, new_buffer_object(c_, some_integer(c_)));
    return [this, cell] { b_.store(cell, c_.share(advanced(b_.load(cell)))); };
  }

  Piece recurrence() {
    if (may_store() && c_.random.percent(odds::loops::recurrence_in_buffer)) return recurrence_in_buffer();
    // Lanes that start alike stay alike, until they leave at different times.
    const Type type = carried_type();
    const uint32_t roll = type.is_int() ? c_.random.below(4) : 3;
    const Local local = initialized(roll < 2    ? constant(c_, type)
                                    : roll == 2 ? uniform_input(c_, type)
                                                : storable(c_, operand(c_, type, 0)));
    results_.push_back(local);
    return [this, local] { write(c_, local, c_.share(advanced(read(c_, local)))); };
  }

  void inner_of_nest(const Piece& work) {
    LoopPlan inner = plan_loop(c_, 0);
    inner.is_inner = true;
    inner.work = work;
    Loop(c_, inner).build();
  }

  Piece calculation() {
    return [this] { c_.offer(c_.random.percent(40) ? question() : expression(c_, some_numeric(c_), 0)); };
  }

  Piece lone_result() {
    if (c_.random.percent(50)) return lone_result_of(feature());
    return [this] {
      const Value result = c_.random.percent(50) ? question() : advanced(i_);
      if (c_.random.percent(30)) leave_if(c_.type(result) == ir::b1 ? result : question(), false, Op::jump_break);
      escaping_.push_back(result);
    };
  }

  Piece lone_result_of(const Piece& piece) {
    return [this, piece] {
      piece();
      const Value latest = c_.frame->pool.back();  // If the piece has added nothing, this is the counter.
      c_.frame->uses[latest] = Use::seen;
      escaping_.push_back(latest);
    };
  }

  // It has no jumps, so what it computes can be used after the loop.
  Piece feature() {
    return [this] {
      const Scope outer = c_.scope();
      forbid_jumps(c_.scope());
      if (!any_feature(c_)) assign(c_, 0);
      c_.scope() = outer;
    };
  }

  // Locals change places in each iteration.
  Piece rotation() {
    const Type type = carried_type();
    std::vector<Local> ring;
    for (uint32_t n = c_.random.between(2, 3); n > 0; --n)
      ring.push_back(results_.emplace_back(initialized(storable(c_, operand(c_, type, 0)))));
    return [this, ring] { rotate_locals(c_, ring); };
  }

  // A value is used one iteration late, when the next has been made already. A boolean then decides a branch.
  Piece lagging() {
    const bool decides = c_.random.percent(60);
    const Local local = initialized(decides ? b_.boolean(false) : constant(c_, some_integer(c_)));
    const Piece then = decides && (plan_.together || c_.random.percent(50)) ? recurrence() : nullptr;
    return [this, local, decides, then] {
      const Value late = read(c_, local);
      write(c_, local, c_.share(decides ? question() : advanced(varying(c_, local.type, 0))));
      if (!decides) return c_.offer(combined(c_, late));
      if (then || !c_.scope().may_break) return only_if(c_, late, then ? then : [this] { assign(c_, 0); });
      leave_if(late, false, Op::jump_break);
    };
  }

  // Code for the first iteration only invites loop peeling.
  Piece first_iteration() {
    const Local flag = initialized(b_.boolean(true));
    const Piece then = c_.random.percent(50) ? recurrence() : nullptr;
    return [this, flag, then] {
      const Value is_first = read(c_, flag);
      write(c_, flag, b_.boolean(false));
      if (then) return only_if(c_, c_.random.percent(50) ? is_first : apply(c_, Op::inot, {is_first}), then);
      // This local is undefined in the first iteration, and the select then takes another value.
      const Local previous = new_local(c_, c_.random.percent(40) ? ir::b1 : some_integer(c_));
      const Value initial = constant(c_, previous.type), value = b_.select(is_first, initial, read(c_, previous));
      write(c_, previous, c_.share(combined(c_, value)));
      c_.offer(value);
    };
  }

  Piece conditional() {
    const Piece then = plan_.size > 16 ? any_statements(plan_.size / 4) : recurrence();
    return [this, then] {
      stop_escapes_unless_plain();
      const Value test = counter_type_.is_int() && c_.random.percent(70) ? test_of_counter() : question();
      only_if(c_, c_.random.percent(35) ? apply(c_, Op::inot, {test}) : test, then);
    };
  }

  Piece inner_loop() {
    return perhaps_jumping([this] {
      if (c_.scope().depth >= odds::program::most_depth || !loop(c_, std::max(plan_.size / 2, 24U))) assign(c_, 0);
    });
  }

  Piece any_statements(uint32_t size) {
    return perhaps_jumping([this, size] { statements(c_, size); });
  }

  Piece perhaps_jumping(Piece piece) {
    return [this, piece = std::move(piece)] {
      const Scope outer = c_.scope();
      if (is_before_exits_ && c_.random.percent(50)) c_.scope().may_break = c_.scope().may_continue = false;
      stop_escapes_unless_plain();
      piece();
      c_.scope() = outer;
    };
  }

  // Only a test that all lanes agree on can end a loop that they make together.
  Piece exit() {
    const uint32_t roll = plan_.together ? c_.random.below(5) : c_.random.between(plan_.is_inner ? 3 : 0, 9);
    if (roll < 2) return exit_by_second_counter();
    return [this, roll] {
      if (roll < 5 && counter_type_.is_int()) return leave_if(test_of_counter(), false, Op::jump_break);
      if (plan_.together) return;
      const Scope& scope = c_.scope();
      Op op = scope.may_continue && c_.random.percent(25) ? Op::jump_continue : Op::jump_break;
      if (scope.may_return && !scope.quiet && c_.random.percent(odds::loops::exit_returns)) op = Op::jump_return;
      leave_if(roll < 8 ? question() : rare_condition(c_), false, op);
    };
  }

  // It may end the loop in the same iteration as the first counter, or in an earlier one.
  Piece exit_by_second_counter() {
    const Local follower = results_.emplace_back(initialized(b_.word(c_.random.below(4))));
    return [this, follower] {
      const uint32_t stride = c_.random.between(1, 3);
      const Value next = apply_constant(c_, Op::iadd, read(c_, follower), stride);
      write(c_, follower, next);
      leave_if(apply_constant(c_, Op::uge, next, stride * plan_.trips + c_.random.below(5)), false, Op::jump_break);
    };
  }

  // Its result changes in some iteration, or would change in the one after the last.
  Value test_of_counter() {
    if (induction_.last && c_.random.percent(40)) return apply_constant(c_, Op::ieq, i_, *induction_.last);
    const uint64_t last = std::min<uint64_t>(induction_.inside.max, 100);
    const Op test = one_of(c_, {Op::ieq, Op::uge, Op::ige, Op::uge});
    return apply_constant(c_, test, i_, c_.random.pick({last, last, last + 1, last / 2 + 1}));
  }

  // Whether the latest integer is the one that a lane looks for, as far as a bit or two go.
  Value question() {
    const std::vector<Value>& pool = c_.frame->pool;
    const auto latest = std::find_if(pool.rbegin(), pool.rend(),
                                     [&](Value id) { return c_.type(id).is_int() && c_.type(id).components == 1; });
    if (latest == pool.rend()) return condition(c_);
    const Value found = *latest, difference = apply(c_, Op::ixor, {found, input(c_, c_.type(found))});
    return apply_constant(c_, Op::ieq, apply_constant(c_, Op::iand, difference, c_.random.between(2, 3)), 0);
  }

  // What leaves the loop.

  // All that is known here dominates every exit, so the code after the loop can use it without a phi.
  void stop_escapes() {
    if (!std::exchange(is_before_exits_, false) || !hands_on_values()) return;
    Frame& frame = *c_.frame;
    for (size_t i = frame.pool.size(); i-- > first_in_pool_ && escaping_.size() < 2;) {
      if (!c_.random.percent(odds::loops::value_used_after)) continue;
      escaping_.push_back(frame.pool[i]);
      frame.uses[frame.pool[i]] = Use::seen;
    }
  }

  void stop_escapes_unless_plain() {
    if (c_.scope().may_break || c_.scope().may_continue) stop_escapes();
  }

  // Any other value leaves in a local.
  void carry_out_latest() {
    if (c_.frame->pool.size() == first_in_pool_ || !c_.type(c_.frame->pool.back()).is_numeric()) return;
    Value value = storable(c_, c_.frame->pool.back());
    if (c_.random.percent(50)) value = advanced(value);
    const ir::Cursor here = std::exchange(b_.cursor, ir::before_terminator(c_.fn(), c_.fn()[node_].before));
    results_.push_back(initialized(constant(c_, c_.type(value))));
    b_.cursor = here;
    write(c_, results_.back(), value);
  }

  void use_afterwards(Value value) {
    if (c_.type(value) == ir::b1 && c_.has(Feature::ifs) && c_.random.percent(odds::loops::result_decides_branch))
      return branch_on(c_, value, 4);
    c_.offer(value);
  }

  void leave_if(Value test, bool is_negated, Op op) {
    stop_escapes();
    const ir::Node node = b_.begin_if(test);
    if (is_negated) b_.begin_else(node);
    Nested arm(c_);
    forbid_jumps(c_.scope());
    c_.scope().uniform = false;
    const uint32_t roll = c_.random.below(20);
    if (roll < 5 && hands_on_values()) carry_out_latest();
    if (roll == 5 || roll == 6) assign(c_, 0);
    if (roll == 7) statements(c_, 2);
    arm.close();
    jump(c_, op);
    b_.end(node);
  }

  // The frame.

  void enter_scope() {
    Scope& scope = c_.scope();
    scope.may_leave = false;
    scope.may_return &= !plan_.together;
    scope.may_break = !plan_.together;
    scope.may_continue = false;  // Ahead of the test it would skip that.
    scope.uniform &= plan_.together;
    scope.quiet = quiet_;
    is_outermost_ = !scope.repeats;
    scope.repeats = true;
    scope.iteration = Value::none;
    scope.weight = std::min(scope.weight * plan_.trips, max_weight);
    ++scope.depth;
    first_in_pool_ = c_.frame->pool.size();
  }

  // Sometimes the counter is one component of a vector. The others start nearby, and take the same steps.
  Value among_other_counts(Value start) {
    if (!counter_type_.is_int() || !c_.has(Feature::vectors) || !c_.random.percent(odds::loops::counter_in_vector))
      return start;
    std::vector<Value> starts(c_.random.between(2, 3), start);
    counting_component_ = c_.random.below(starts.size());
    for (size_t i = 0; i < starts.size(); ++i) {
      if (i != counting_component_)
        starts[i] = apply_constant(c_, Op::iadd, start, c_.random.pick<uint64_t>({1, 2, ~uint64_t{0}}));
    }
    return gather(c_, starts);
  }

  Value count_in(Value counts) {
    return c_.type(counts).components == 1 ? counts : component(c_, counts, counting_component_);
  }
  Value count() { return count_in(read(c_, counter_)); }

  Value step_by(uint64_t amount) {
    const Value next = apply_constant(c_, induction_.step, read(c_, counter_), amount);
    write(c_, counter_, next);
    return next;
  }

  // Sometimes each arm of an if steps the counter. One that counts up to a bound may then skip a number.
  Value step() {
    if (!c_.has(Feature::ifs) || !c_.random.percent(odds::loops::steps_in_arms))
      return count_in(step_by(induction_.amount));
    const bool may_skip = induction_.counts_iterations && !induction_.flipped && !plan_.together &&
                          (induction_.test == Op::ult || induction_.test == Op::ilt);
    std::vector<uint64_t> amounts{induction_.amount, may_skip ? c_.random.between(1, 3) : induction_.amount};
    c_.random.shuffle(amounts);
    const Value word = apply(c_, Op::ushr, {local_index(c_), b_.word(c_.random.below(3))});
    const ir::Node node = b_.begin_if(apply_constant(c_, Op::ieq, apply_constant(c_, Op::iand, word, 1), 0));
    step_by(amounts[0]);
    b_.begin_else(node);
    step_by(amounts[1]);
    b_.end(node);
    return count();
  }

  Value test_at_top() {
    const Value more = plan_.form == Form::flagged ? read(c_, more_) : goes_on(c_, induction_, i_);
    if (plan_.together || !c_.random.percent(10)) return more;
    return apply(c_, Op::iand, {more, apply(c_, Op::inot, {rare_condition(c_)})});
  }

  void iteration() {
    Nested nested(c_);
    i_ = c_.share(count());
    for (const Piece& piece : header_) piece();
    const Value inside = count();
    if (plan_.form == Form::post_increment) step();
    if (plan_.form == Form::body_in_test) {
      const Value more = test_at_top();
      stop_escapes();
      const ir::Node node = b_.begin_if(more);
      Nested arm(c_);
      body(inside);
      arm.close();
      b_.begin_else(node);
      b_.jump(Op::jump_break);
      b_.end(node);
    } else {
      if (plan_.form != Form::do_while) {
        const Value more = test_at_top();
        const bool inverts = c_.random.percent(25);
        leave_if(inverts ? apply(c_, Op::inot, {more}) : more, !inverts, Op::jump_break);
      }
      body(inside);
    }
    stop_escapes();
    const bool ends_in_jumps =
        c_.scope().may_continue && !plan_.together && c_.random.percent(odds::loops::ends_in_jumps);
    const Value again = ends_in_jumps ? condition(c_) : Value::none;
    const Value done = ends_in_jumps && c_.random.percent(odds::loops::ends_in_two_ifs) ? condition(c_) : Value::none;
    nested.close();
    if (plan_.form == Form::while_) step();
    if (done != Value::none) {
      b_.jump_if(again, Op::jump_continue);
      b_.jump_if(done, Op::jump_break);
    } else if (ends_in_jumps) {
      continue_or_break(again);
    }
  }

  // Only here does the counter have its bound.
  void body(Value inside) {
    Scope& scope = c_.scope();
    scope.may_continue = !plan_.together && plan_.form != Form::while_;
    c_.share(c_.know(inside, induction_.inside));
    if (counter_type_.is_int()) scope.counter = apply(c_, Op::u2u, {inside}, ir::u32);
    if (is_outermost_ && induction_.counts_iterations && counter_type_ == ir::u32) scope.iteration = inside;
    for (const Piece& piece : body_) piece();
    if (!plan_.skips) return;
    // It comes last, since lanes that have skipped ahead would miss an exit.
    stop_escapes();
    scope.uniform = false;
    scope.may_continue = true;
    conditional_jump(c_, plan_.size / 4);
    statements(c_, plan_.size / 4);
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
    Nested dead(c_);
    forbid_jumps(c_.scope());
    c_.scope().uniform = false;
    statements(c_, 4);
    dead.close();
  }

  void continue_arm() {
    Nested nested(c_);
    forbid_jumps(c_.scope());
    if (plan_.skips && c_.has(Feature::shared_memory)) hand_over(c_, plan_.size + 16);
    for (const Piece& piece : continue_arm_) piece();
    nested.close();
    const Value next = step();
    if (plan_.form == Form::flagged) write(c_, more_, goes_on(c_, induction_, next));
    if (plan_.form != Form::do_while) return;
    const Value more = goes_on(c_, induction_, next);
    if (c_.random.percent(25)) return b_.jump_if(apply(c_, Op::inot, {more}), Op::jump_break);
    const ir::Node node = b_.begin_if(more);
    b_.begin_else(node);
    b_.jump(Op::jump_break);
    b_.end(node);
  }

  Context& c_;
  ir::Builder& b_;
  const LoopPlan& plan_;
  const Induction& induction_;
  const bool quiet_;
  std::vector<Piece> header_, body_, continue_arm_;
  ir::Node node_ = ir::Node::none;
  Local counter_, more_;  // The first may be a vector, of which one component counts.
  Type counter_type_;
  unsigned counting_component_ = 0;
  Value i_ = Value::none;  // The counter at the top of an iteration.
  bool is_outermost_ = false, is_before_exits_ = true;
  size_t first_in_pool_ = 0;
  std::vector<Local> results_;  // These and the next are used after the loop.
  std::vector<Value> escaping_;
};

}  // namespace

bool loop(Context& c, uint32_t room) {
  if (c.scope().weight * 2 > max_weight) return false;
  const LoopPlan plan = plan_loop(c, room);
  Loop(c, plan).build();
  if (plan.size == 0 && !plan.is_outer && c.random.percent(odds::loops::second_alike)) Loop(c, plan).build();
  return true;
}

}  // namespace lockstep::gen
