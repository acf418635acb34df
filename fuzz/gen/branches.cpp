// Ifs, switches, and jumps out of them.
#include <algorithm>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

Op some_jump(Context& c) {
  const Scope& scope = c.scope();
  std::vector<Op> jumps;
  if (scope.may_break) jumps.insert(jumps.end(), 2, Op::jump_break);
  if (scope.may_continue) jumps.insert(jumps.end(), 2, Op::jump_continue);
  if (scope.may_leave) jumps.push_back(Op::jump_leave);
  if (scope.may_return && !scope.quiet &&
      (c.frame->id != c.module.entry || c.random.percent(odds::branches::return_from_main)))
    jumps.push_back(Op::jump_return);
  return jumps.empty() ? Op::none : c.random.pick(jumps);
}

Value branch_condition(Context& c) {
  const uint32_t roll = c.random.below(100);
  if (roll < 3) return c.b().boolean(c.random.percent(70));
  if (roll >= 80) {
    // Reuse the latest boolean, which is often the condition of an enclosing or an earlier if.
    const std::vector<Value>& pool = c.frame->pool;
    const auto known = std::find_if(pool.rbegin(), pool.rend(), [&](Value id) { return c.type(id) == ir::b1; });
    if (known != pool.rend()) return roll < 95 ? Value(*known) : apply(c, Op::inot, {*known});
  }
  return roll < 12 ? apply_constant(c, Op::ine, uniform_below(c, 4), 0) : condition(c);
}

void jump_both_ways(Context& c, Op first) {
  Nested nested(c);
  const ir::Node node = c.b().begin_if(condition(c));
  if (c.random.percent(50)) nested_statements(c, 2, false);
  jump(c, first);
  c.b().begin_else(node);
  nested_statements(c, 2, false);
  const Op second = some_jump(c);
  jump(c, second != Op::none ? second : first);
  nested.forget();
  c.b().end(node);
}

std::vector<uint64_t> case_labels(Context& c, Value selector, uint32_t count) {
  const uint64_t max = c.facts(selector).max;
  std::vector<uint64_t> labels;
  while (labels.size() < count) {
    const uint64_t label =
        max < 16 ? c.random.below(std::max<uint64_t>(max + 1, count)) : edge_integer(c.random, c.type(selector).bits);
    if (std::find(labels.begin(), labels.end(), label) == labels.end()) labels.push_back(label);
  }
  return labels;
}

}  // namespace

ir::Hint some_hint(Context& c) {
  return c.random.percent(odds::branches::hint) ? c.random.pick({ir::Hint::prefer, ir::Hint::avoid}) : ir::Hint::none;
}

void jump(Context& c, Op op) {
  if (op == Op::jump_return) {
    Nested nested(c);
    leave_function(c);
    nested.forget();
    c.frame->has_returned = true;
  } else {
    c.b().jump(op);
  }
}

Value rare_condition(Context& c) {
  if (c.has(Feature::dead_edges) && c.random.percent(odds::branches::dead_edge))
    return c.random.percent(70) ? c.b().boolean(false) : disguised(c, c.b().boolean(false));
  if (c.random.percent(35)) return condition(c);
  const Value word = varying(c, ir::u32, 0);
  const Value bits = apply_constant(c, Op::iand, word, c.random.pick({3, 7, 6}));
  return apply_constant(c, Op::ieq, bits, 2);
}

void only_if(Context& c, Value test, const std::function<void()>& body) {
  const ir::Node node = c.b().begin_if(test);
  Nested nested(c);
  c.scope().uniform = false;
  body();
  nested.close();
  c.b().end(node);
}

void branch_on(Context& c, Value test, uint32_t size) {
  const bool uniform = c.facts(test).uniform, has_else = c.random.percent(odds::branches::has_else);
  const ir::Node node = c.b().begin_if(test);
  c.fn()[node].hint = some_hint(c);
  Nested arms(c);
  c.scope().quiet |= c.random.percent(odds::branches::quiet);
  if (!has_else && c.random.percent(15)) c.b().begin_else(node);
  nested_statements(c, has_else ? size / 2 : size, uniform);
  if (has_else) {
    c.b().begin_else(node);
    nested_statements(c, size / 2, uniform);
  }
  arms.forget();
  c.b().end(node);
}

bool branch(Context& c, uint32_t room) {
  const Value test = c.share(branch_condition(c));
  const uint32_t size = c.random.between(4, std::min(room, odds::branches::most_size));
  const bool twice = c.random.percent(odds::branches::repeated);
  branch_on(c, test, twice ? size / 2 : size);
  if (twice) branch_on(c, test, size / 2);
  return true;
}

bool conditional_jump(Context& c, uint32_t room) {
  const Op op = some_jump(c);
  if (op == Op::none) return false;
  const Value test = rare_condition(c);
  const bool in_else = c.random.percent(20);
  const auto negated = [&] {
    return c.fn().op(test) == Op::constant ? c.b().boolean(c.fn()[test].imm == 0) : apply(c, Op::inot, {test});
  };
  const ir::Node node = c.b().begin_if(in_else ? negated() : test);
  if (in_else && c.random.percent(50)) nested_statements(c, 4, false);
  if (in_else) c.b().begin_else(node);
  if (c.random.percent(odds::branches::work_before_jump)) nested_statements(c, std::min(room, 20U) / 2, false);
  if (room >= 16 && c.random.percent(odds::branches::jump_both_ways)) {
    jump_both_ways(c, op);
  } else {
    jump(c, op);
  }
  c.b().end(node);
  return true;
}

bool multiway_branch(Context& c, uint32_t room) {
  Value selector = varying(c, some_integer(c), 0);
  if (c.random.percent(odds::switches::small_selector)) selector = at_most(c, selector, c.random.pick({3, 3, 7}));
  const uint32_t arm_count = odds::switches::arms.draw(c.random),
                 size = std::min(room, odds::switches::most_size) / (arm_count + 1);
  std::vector<uint64_t> labels = case_labels(c, selector, arm_count + c.random.below(3));
  const uint32_t default_arm = c.random.below(arm_count + 2);
  const bool covers_all = c.facts(selector).max == 3 && labels.size() == 4 && default_arm >= arm_count;

  const ir::Node node = c.b().begin_switch(selector);
  Nested cases(c);
  c.scope().may_leave = true;
  // Even under maximal reconvergence, lanes with different selectors need not run a case together.
  if (c.profile.rules != Rules::ieee) c.scope().convergent = false;
  for (uint32_t i = 0; i < arm_count; ++i) {
    const size_t spare = labels.size() - (arm_count - i);
    const size_t taken = i + 1 == arm_count ? labels.size() : 1 + c.random.below(spare + 1);
    const bool unlabelled = i == default_arm && c.random.percent(70);
    c.b().begin_case(node, {labels.end() - static_cast<ptrdiff_t>(unlabelled ? 0 : taken), labels.end()},
                     i == default_arm);
    labels.resize(labels.size() - taken);
    if (c.random.percent(odds::switches::arm_has_statements)) nested_statements(c, c.random.below(size + 1), false);
    const bool is_last = i + 1 == arm_count;
    // The last case keeps the code after the switch reachable.
    if (is_last) {
      jump(c, Op::jump_leave);
    } else if (c.random.percent(odds::switches::arm_ends_in_jump)) {
      jump(c, c.random.percent(odds::switches::any_jump) ? some_jump(c) : Op::jump_leave);
    }
  }
  if (covers_all) {
    c.b().begin_case(node, {}, true);
    c.b().jump(Op::unreachable);
  }
  cases.forget();
  c.b().end(node);
  return true;
}

// A loop that never goes round, or a switch with one case: how compilers and people spell a forward goto.
bool run_once(Context& c, uint32_t room) {
  ir::Builder& b = c.b();
  const bool is_switch = c.has(Feature::switches) && c.random.percent(odds::branches::run_once_is_switch),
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
