// Ifs whose arms only assign locals, as `?:` and `&&` do: what a compiler flattens, threads jumps through or hoists
// from.
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

// `value` builds what an arm assigns. Without an else, the second value is assigned first.
Value chosen_by_if(Context& c, Type type, Value test, const std::function<Value(bool taken)>& value) {
  const Local result = new_local(c, type);
  const auto arm = [&](bool taken) {
    Nested nested(c);
    c.scope().uniform = false;
    write(c, result, storable(c, value(taken)));
    nested.close();
  };
  const bool has_else = c.random.percent(odds::branches::diamond_has_else);
  if (!has_else) arm(false);
  const ir::Node node = c.b().begin_if(test);
  c.fn()[node].hint = some_hint(c);
  arm(true);
  c.b().begin_else(node);
  if (has_else) arm(false);
  c.b().end(node);
  return read(c, result);
}

Value short_circuit(Context& c, Value test) {
  const bool is_and = c.random.percent(50), is_literal = c.random.percent(40), only_constants = c.random.percent(20);
  return chosen_by_if(c, ir::b1, test, [&](bool taken) {
    if (taken == is_and && !only_constants) return condition(c);
    return is_literal || only_constants ? c.b().boolean(taken) : test;
  });
}

// The arms have an operation and an operand in common.
Value twin_arms(Context& c, Value test) {
  const Type type = maybe_vector(c, some_integer(c));
  const Op op = one_of(c, {Op::iadd, Op::isub, Op::imul, Op::iand, Op::ixor, Op::imax, Op::umin});
  const Value common = varying(c, type, 0), other = operand(c, type, 0);
  return chosen_by_if(c, type, test, [&](bool taken) {
    const Value second = taken || c.random.percent(40) ? other : operand(c, type, 0);
    return c.random.percent(70) ? apply(c, op, {common, second}) : apply(c, op, {second, common});
  });
}

// Constants, and at once a question that each of them answers.
Value compared_constants(Context& c, Value test) {
  const Type type = some_integer(c);
  const std::array<Value, 2> values{constant(c, type), constant(c, type)};
  const Value chosen = c.share(chosen_by_if(c, type, test, [&](bool taken) { return values[taken]; }));
  const Op op = op_between(c.random, Op::ieq, Op::uge);
  return apply(c, op, {chosen, c.random.percent(70) ? c.random.pick(values) : constant(c, type)});
}

// An operand that only one arm needs is computed ahead of the if.
Value any_arms(Context& c, Value test) {
  const Type type = c.random.percent(15) ? some_aggregate(c, 4) : some_numeric(c);
  const Value early = c.random.percent(30) ? varying(c, type, 1) : Value::none;
  return chosen_by_if(c, type, test, [&](bool taken) {
    return taken && early != Value::none ? combined(c, early) : operand(c, type, c.random.below(2));
  });
}

}  // namespace

bool diamond(Context& c, uint32_t room) {
  const Value test = c.share(condition(c));
  const Value result = c.random.pick({short_circuit, twin_arms, compared_constants, any_arms, any_arms})(c, test);
  if (c.type(result) == ir::b1 && c.random.percent(odds::branches::branch_on_diamond)) {
    branch_on(c, result, room < 40 ? 4 : 16);
  } else {
    c.offer(result);
  }
  return true;
}

// A local has a value only if a condition held, and is used only under that condition.
bool assigned_on_one_path(Context& c, uint32_t) {
  const Local local = new_local(c, c.random.percent(30) ? ir::b1 : maybe_vector(c, some_integer(c)));
  const Value test = condition(c);
  only_if(c, test, [&] { write(c, local, operand(c, local.type, 1)); });
  if (c.random.percent(30)) nested_statements(c, 4, true);
  if (c.random.percent(50)) {
    only_if(c, test, [&] { c.offer(read(c, local)); });
  } else {
    const Value otherwise = c.random.percent(50) ? constant(c, local.type) : varying(c, local.type, 0);
    c.offer(c.b().select(test, read(c, local), otherwise));
  }
  return true;
}

}  // namespace lockstep::gen
