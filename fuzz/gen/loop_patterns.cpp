// Small loops of the forms that loop passes look for. Those passes give up on most random bodies.
#include <algorithm>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/inductions.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

Value new_array(Context& c, Type type) {
  if (c.random.percent(45)) return object_pointer(c, new_buffer_object(c, type));
  c.frame->objects.push_back(new_variable(c, type, ir::Space::function));
  return object_pointer(c, c.frame->objects.back());
}

// Returns a builder of code that updates a word in a buffer or a local, so that the result shows how often it ran.
std::function<void()> new_tally(Context& c) {
  if (c.scope().quiet || c.random.percent(40)) {
    declare_local(c, ir::u32);
    return [&c, local = c.frame->locals.back()] { write(c, local, combined(c, read(c, local))); };
  }
  return [&c, cell = object_pointer(c, new_buffer_object(c, ir::u32))] {
    const Value tripled = apply_constant(c, Op::imul, c.b().load(cell), 3);
    c.b().store(cell, apply_constant(c, Op::iadd, tripled, 1));
  };
}

}  // namespace

// One or two loops over the same arrays, whose iterations may depend on their neighbours.
bool sweep_arrays(Context& c, uint32_t room) {
  if (!c.has(Feature::arrays) || c.scope().quiet || c.scope().weight > 2 || room < 40) return false;
  const uint32_t length = odds::loop_patterns::sweep_length.draw(c.random), reach = c.random.below(2);
  const Type type = c.module.types.array(some_integer(c), length);
  std::vector<Value> arrays{new_array(c, type)};
  if (c.random.percent(odds::loop_patterns::sweep_of_two_arrays)) arrays.push_back(new_array(c, type));
  // The loop may run past the array's end, with its accesses guarded. A compiler that infers the trip count from the
  // array's length is then wrong.
  const bool overshoots = c.random.percent(odds::loop_patterns::sweep_overshoots);
  const Value limit = some_limit(c, length - reach + (overshoots ? 2 : 0));

  const auto element = [&](Value i) {
    const Value array = c.random.pick(arrays);
    if (c.random.percent(12)) return element_pointer(c, array, apply(c, Op::isub, {c.b().word(length - 1), i}));
    return element_pointer(c, array, reach != 0 && c.random.percent(50) ? apply_constant(c, Op::iadd, i, 1) : i);
  };
  const auto assign = [&](Value i) {
    const Value loaded = c.b().load(element(i));
    const Value value = c.random.percent(25) ? loaded : combined(c, loaded);
    c.b().store(element(i), value);
  };
  const Part body = [&](Value i) {
    if (overshoots) return only_if(c, apply_constant(c, Op::ult, i, length - reach), [&] { assign(i); });
    for (uint32_t n = c.random.between(1, 2); n > 0; --n) assign(i);
  };
  if (c.random.percent(25)) {
    const std::function<void()> tally = new_tally(c);
    count_up_to(c, limit, body,
                [&](Value i) { only_if(c, apply_constant(c, Op::ine, i, c.random.below(length)), tally); });
    return true;
  }
  for (uint32_t n = c.random.between(1, 2); n > 0; --n) count_up_to(c, limit, body);
  return true;
}

// Too many trips to unroll them all, and a body small enough to unroll some.
bool long_loop(Context& c, uint32_t) {
  if (c.scope().weight > 1) return false;
  const Type type = c.random.percent(80) ? ir::u32 : some_integer(c);
  declare_local(c, type);
  const Local total = c.frame->locals.back();
  const Value term = varying(c, type, 0);
  const uint32_t pairs = odds::loop_patterns::long_loop_pairs.draw(c.random);
  const Value limit = c.b().word(2 * pairs + c.random.percent(20));
  const auto add = [&](Value amount) {
    const Op op = c.random.pick({Op::iadd, Op::isub, Op::ixor});
    write(c, total, apply(c, op, {apply_constant(c, Op::imul, read(c, total), 3), amount}));
  };
  const Part ahead = [&](Value i) {
    only_if(c, apply_constant(c, Op::ult, i, c.random.between(1, 12)), [&] { add(term); });
  };
  const Part body = [&](Value i) { add(c.random.percent(50) ? term : apply(c, Op::u2u, {i}, type)); };
  count_up_to(c, limit, body, c.random.percent(50) ? ahead : nullptr);
  return true;
}

// The outer construct holds only the inner loop, whose bound may be the outer counter, and which may return.
bool loop_nest(Context& c, uint32_t room) {
  if (c.scope().weight > 1 + (c.frame->id != c.module.entry) || room < 30) return false;
  const bool returns = c.scope().may_return && !c.scope().quiet && c.random.percent(odds::loop_patterns::nest_returns);
  const std::function<void()> tally = new_tally(c);
  const Value outer_limit = some_limit(c, 3), inner_limit = some_limit(c, c.random.between(2, 3));
  const Part inner = [&](Value i) {
    count_up_to(
        c, c.random.percent(odds::loop_patterns::triangular_nest) ? c.know(i, at_most(3)) : inner_limit, [&](Value j) {
          if (c.random.percent(40)) c.share(apply(c, Op::iadd, {apply_constant(c, Op::imul, i, 3), j}));
          tally();
          if (!returns) return;
          const ir::Node node =
              c.b().begin_if(c.random.percent(50) ? rare_condition(c) : apply(c, Op::ieq, {j, index_below(c, 8)}));
          jump(c, Op::jump_return);
          c.b().end(node);
        });
  };
  if (c.random.percent(20)) {
    only_if(c, condition(c), [&] { inner(outer_limit); });
  } else {
    count_up_to(c, outer_limit, inner);
  }
  return true;
}

// A loop without effects steps a value that all lanes agree on, until each has found its own. The result is used
// afterwards, perhaps only to branch on.
bool search_loop(Context& c, uint32_t) {
  if (c.scope().weight > 3) return false;
  const Type type = some_integer(c);
  const Local state = new_local(c, type), found = new_local(c, type);
  write(c, state, c.random.percent(50) ? constant(c, type) : uniform_input(c, type));
  const Value wanted = varying(c, type, 0), limit = some_limit(c, 4);
  const bool breaks = c.random.percent(odds::loop_patterns::search_breaks);
  if (breaks) write(c, found, constant(c, type));
  Value latest = Value::none, verdict = Value::none;
  const Part before_test = [&](Value) {
    const uint64_t factor = c.random.pick({3, 5, 77});
    const Value scaled = apply_constant(c, Op::imul, read(c, state), factor);
    latest = apply_constant(c, c.random.pick({Op::iadd, Op::ixor}), scaled, 11);
    write(c, state, latest);
    verdict = apply_constant(c, Op::ieq, apply_constant(c, Op::iand, apply(c, Op::ixor, {latest, wanted}), 2), 0);
  };
  const Part body = [&](Value) {
    if (!breaks) return;
    const ir::Node node = c.b().begin_if(verdict);
    write(c, found, latest);
    c.b().jump(Op::jump_break);
    c.b().end(node);
  };
  count_up_to(c, limit, body, before_test);
  if (c.random.percent(45)) {
    branch_on(c, verdict, 6);
  } else {
    c.offer(breaks ? read(c, found) : latest);
  }
  return true;
}

// A loop that never goes round, or a switch with one case: how compilers and people spell a forward goto.
bool run_once(Context& c, uint32_t room) {
  ir::Builder& b = c.b();
  const bool is_switch = c.has(Feature::switches) && c.random.percent(odds::loop_patterns::run_once_is_switch),
             tests = !is_switch && c.random.percent(60);
  const ir::Node node = is_switch ? b.begin_switch(b.word(0)) : b.begin_loop();
  if (is_switch) b.begin_case(node, {}, true);
  Nested nested(c);
  Scope& scope = c.scope();
  scope.may_leave = is_switch;
  scope.may_break |= !is_switch;
  if (!is_switch) scope.may_continue = tests;
  scope.uniform = false;
  ++scope.depth;
  const uint32_t size = std::min(room, 50U) / 3;
  statements(c, size);
  conditional_jump(c, size);
  statements(c, size);
  nested.close();
  if (tests) {
    b.begin_continue(node);
    b.jump_if(b.boolean(true), Op::jump_break);
  } else {
    b.jump(is_switch ? Op::jump_leave : Op::jump_break);
  }
  b.end(node);
  return true;
}

}  // namespace lockstep::gen
