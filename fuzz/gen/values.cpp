#include "fuzz/gen/values.h"

#include <algorithm>

#include "compiler/ir/signature.h"
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"

namespace lockstep::gen {
namespace {

using ir::TypeClass;

// Picks among the latest few values of the type, so that expressions share operands. A value that is still unused is
// preferred.
Value from_pool(Context& c, Type type, bool only_pending) {
  std::array<Value, 8> found{};
  size_t count = 0;
  const std::vector<Value>& pool = c.frame->pool;
  for (size_t i = pool.size(); i-- > 0 && count < found.size();) {
    if (c.type(pool[i]) != type) continue;
    if (c.frame->uses[pool[i]] == Use::none) {
      c.frame->uses[pool[i]] = Use::unseen;
      return pool[i];
    }
    if (!only_pending) found[count++] = pool[i];
  }
  return count == 0 ? Value::none : found[c.random.below(count)];
}

Value from_local(Context& c, Type type) {
  const std::vector<Local>& locals = c.frame->locals;
  const size_t start = c.random.below(locals.size());
  for (size_t i = 0; i < locals.size(); ++i) {
    const Local& local = locals[(start + i) % locals.size()];
    if (local.type == type) return c.share(read(c, local));
  }
  return Value::none;
}

Value leaf(Context& c, Type type) {
  const uint32_t roll = c.random.below(100);
  Value found = roll < 25 ? from_local(c, type) : Value::none;
  if (found == Value::none && roll < 82) found = from_pool(c, type, false);
  if (found != Value::none) return found;
  if (type.is_bool()) return expression(c, type, 0);
  if (type == ir::u32 && c.random.percent(odds::inputs::system_value)) return c.share(system_word(c));
  const bool small = type.is_float() && c.has(Feature::relaxed_floats) && c.random.percent(35);
  return c.share(input(c, type, {small ? Fill::Kind::small : Fill::Kind::stored}));
}

Type source_type(Context& c, Op op, TypeClass of, Type result) {
  if (of == ir::alu_signature(op).result()) return result;
  switch (of) {
    case TypeClass::boolean: return c.random.percent(70) && op == Op::select ? ir::b1 : result.of(ir::b1);
    case TypeClass::int32: return op >= Op::ubfe && op <= Op::bfi ? ir::u32 : result.of(ir::u32);
    case TypeClass::int64: return result.of(ir::u64);
    case TypeClass::floating: return result.of(some_float(c));
    case TypeClass::logical: return result.of(c.random.percent(12) ? ir::b1 : some_integer(c));
    default: break;
  }
  const bool counts_bits = op >= Op::bit_count && op <= Op::ifind_msb && !c.profile.is_opencl();
  return result.of(counts_bits && c.random.percent(85) ? ir::u32 : some_integer(c));
}

Value operation(Context& c, Op op, Type type, unsigned depth) {
  const ir::AluSignature signature = ir::alu_signature(op);
  const bool all_constant = c.random.percent(odds::expressions::all_constant);
  const size_t lead = c.random.percent(85) ? 0 : c.random.below(signature.arity());
  Arguments arguments{};
  Type of;
  for (size_t i = 0; i < signature.arity(); ++i) {
    if (i == 0 || signature.source(i) != signature.source(i - 1)) of = source_type(c, op, signature.source(i), type);
    const bool is_count = signature.source(i) == TypeClass::int32 && i > 0 && op != Op::pack64;
    if (all_constant) {
      arguments[i] = constant(c, of);
    } else if (i == lead || signature.source(i) == TypeClass::boolean) {
      arguments[i] = of == ir::b1 && op == Op::select ? condition(c) : varying(c, of, depth);
    } else if (is_count && c.random.percent(55)) {
      arguments[i] = shift_count(c, type.bits);
    } else {
      const bool spread =
          of.components > 1 && i > lead && signature.source(i) == signature.source(lead) && c.random.percent(25);
      arguments[i] = operand(c, spread ? of.scalar() : of, depth);
    }
  }
  return apply(c, op, arguments, type.scalar());
}

Value reinterpreted(Context& c, Type type, unsigned depth) {
  if (type.is_bool() || (type.is_float() && !c.profile.allows_any_bits(type.bits))) return Value::none;
  const bool from_float = !type.is_float() && !c.profile.floats.empty() && c.random.percent(50);
  const Type element = from_float ? some_float(c) : some_integer(c);
  const unsigned total = type.bits * type.components, components = total / element.bits;
  if (element == type.scalar() || total % element.bits != 0 || components > 4) return Value::none;
  if (std::max<unsigned>(components, type.components) % std::min<unsigned>(components, type.components) != 0)
    return Value::none;
  return reinterpret(c, varying(c, element.vector(components), depth), type);
}

Value converted(Context& c, Value number, Type scalar) {
  const Type from = c.type(number);
  if (from.scalar() == scalar) return number;
  if (scalar.is_bool()) return compared(c, number, constant(c, from.scalar()));
  if (from.is_bool()) return apply(c, scalar.is_float() ? Op::b2f : Op::b2i, {number}, scalar);
  if (from.is_float()) return apply(c, scalar.is_float() ? Op::f2f : one_of(c, {Op::f2i, Op::f2u}), {number}, scalar);
  return apply(c, scalar.is_float() ? one_of(c, {Op::i2f, Op::u2f}) : one_of(c, {Op::i2i, Op::u2u}), {number}, scalar);
}

// A number of that type which depends on the value.
Value adapted(Context& c, Value value, Type type) {
  while (c.type(value).is_aggregate()) value = extract(c, value, c.random.below(c.module.types.length(c.type(value))));
  const unsigned components = c.type(value).components;
  if (components != type.components && components > 1) value = component(c, value, c.random.below(components));
  value = converted(c, value, type.scalar());
  if (c.type(value) == type) return value;
  std::vector<Value> parts(type.components, value);
  parts[c.random.below(parts.size())] = constant(c, type.scalar());
  return gather(c, parts);
}

// A recent result against 0, or its two operands against each other. None if there is no such result.
Value test_of_recent_work(Context& c) {
  const std::vector<Value>& pool = c.frame->pool;
  if (pool.empty()) return Value::none;
  const Value recent = pool[pool.size() - 1 - c.random.below(std::min<size_t>(pool.size(), 3))];
  const ir::Instr instr = c.fn()[recent];
  if (!ir::is_alu(instr.op) || instr.type.components != 1 || instr.type.is_bool() || instr.type.is_pointer())
    return Value::none;
  if (instr.num_srcs == 2 && c.random.percent(60)) {
    const Value a = c.fn().operand(recent, 0), b = c.fn().operand(recent, 1);
    if (c.type(a) == c.type(b) && c.is_usable(a) && c.is_usable(b)) return compared(c, a, b);
  }
  return compared(c, recent, c.b().constant(instr.type, 0));
}

// Address arithmetic, from which a compiler likes to take a constant offset or a stride. Some of its sums wrap.
Value computed_index(Context& c, uint32_t bound) {
  const auto part = [&](Type type, uint32_t max) { return at_most(c, varying(c, type, 0), max); };
  switch (c.random.below(6)) {
    case 0: return apply_constant(c, Op::iadd, apply_constant(c, Op::umax, part(ir::u32, bound), 1), ~uint64_t{0});
    case 1: {
      const Value even = apply_constant(c, Op::imul, part(ir::u32, bound / 2 - 1), 2);
      return apply_constant(c, one_of(c, {Op::iadd, Op::ior}), even, 1);
    }
    case 2: return apply(c, Op::isub, {c.b().word(bound - 1), part(ir::u32, bound - 1)});
    case 3: return apply(c, Op::select, {condition(c), c.b().word(c.random.below(bound)), c.b().word(bound - 1)});
    default: {
      const Type type = bound <= 128 ? some_integer(c) : ir::u32;
      const uint64_t bias = c.random.percent(50) ? sign_bit(type.bits) : std::bit_ceil(bound);
      const Value biased = apply_constant(c, Op::ior, part(type, bound - 1), bias);
      return apply(c, Op::u2u, {apply_constant(c, Op::iadd, biased, 0 - bias)}, ir::u32);
    }
  }
}

}  // namespace

bool suits(Context& c, Op op, Type type) {
  const TypeClass result = ir::alu_signature(op).result();
  if ((result == TypeClass::int32 && type.bits != 32) || (result == TypeClass::int64 && type.bits != 64)) return false;
  // A wide division takes a hundred or more machine instructions, so it is kept rare.
  if (ir::is_integer_division(op) && type.bits * type.components >= 64)
    return type.components <= 2 && c.random.percent(odds::expressions::wide_division);
  // Vulkan's SPIR-V has these on 32 bits only.
  if (op >= Op::ubfe && op <= Op::bit_reverse && type.bits != 32) return c.profile.is_opencl() || c.random.percent(10);
  return true;
}

Value varying(Context& c, Type type, unsigned depth) {
  if (c.frame->handed != Value::none) {
    if (type.is_aggregate()) return aggregate_operand(c, type, 0);
    const Value handed = std::exchange(c.frame->handed, Value::none);
    c.frame->uses.grown_to(handed) = Use::unseen;
    return adapted(c, handed, type);
  }
  if (c.random.percent(odds::expressions::unused_operand)) {
    if (const Value pending = from_pool(c, type, true); pending != Value::none) return pending;
  }
  if (type.is_aggregate()) {
    const Value pooled = c.random.percent(50) ? from_pool(c, type, false) : Value::none;
    return pooled != Value::none ? pooled : aggregate_operand(c, type, depth);
  }
  return depth > 0 && c.random.percent(odds::expressions::nested) ? expression(c, type, depth - 1) : leaf(c, type);
}

Value operand(Context& c, Type type, unsigned depth) {
  if (c.frame->handed != Value::none || !c.random.percent(type.is_bool() ? 5 : c.profile.constant_percent))
    return varying(c, type, depth);
  const Value fixed = constant_aggregate(c, type);
  return c.random.percent(odds::expressions::disguised_constant) ? disguised(c, fixed) : fixed;
}

Value expression(Context& c, Type type, unsigned depth) {
  Value result = Value::none;
  if (c.random.percent(odds::expressions::bit_cast)) {
    result = reinterpreted(c, type, depth);
  } else if (type.components > 1) {
    if (c.random.percent(odds::expressions::assembled_vector)) result = assembled_vector(c, type, depth);
  } else if (c.random.percent(c.profile.vector_percent / 2)) {
    result = reduced_vector(c, type, depth);
  }
  const Profile& profile = c.profile;
  const std::vector<Op>& menu = type.is_int()     ? profile.integer_menu
                                : type.is_float() ? profile.float_menu
                                                  : profile.boolean_menu;
  while (result == Value::none) {
    const Op op = c.random.pick(menu);
    // A boolean without a comparison under it would recurse without end.
    if (type.is_bool() && depth == 0 && ir::alu_signature(op).result() == TypeClass::logical && c.random.percent(80))
      continue;
    if (suits(c, op, type)) result = operation(c, op, type, depth);
  }
  // Hardware has these as modifiers of other instructions, so back ends try to fold them in.
  if (type.is_float() && c.random.percent(odds::expressions::float_modifier)) {
    const Value operand = c.share(result);
    result = apply(c, one_of(c, {Op::fsat, Op::fsat, Op::fneg, Op::fabs}), {operand});
  }
  c.share(result);
  c.frame->uses[result] = Use::unseen;
  return result;
}

Value storable(Context& c, Value value) {
  const Type type = c.type(value);
  return type.is_float() && !c.profile.is_strict() ? within(c, value, storage_bound(type.bits)) : value;
}

Value small_operand(Context& c, Type type) {
  if (c.frame->handed == Value::none && (c.profile.is_strict() || c.random.percent(50)))
    return c.share(input(c, type, {Fill::Kind::small}));
  return within(c, operand(c, type, 0), small_facts(type.bits == 16 ? 7 : 63, 1));
}

Value condition(Context& c) {
  if (c.random.percent(odds::expressions::related_condition)) {
    const Value related = test_of_recent_work(c);
    if (related != Value::none) return related;
  }
  switch (c.random.below(8)) {
    case 0:
    case 1: {
      const Value word = varying(c, ir::u32, 0);
      const Value bit = apply_constant(c, Op::iand, word, uint64_t{1} << c.random.below(3));
      return c.share(apply_constant(c, one_of(c, {Op::ieq, Op::ine}), bit, 0));
    }
    case 2: {
      const uint32_t limit = c.random.between(1, c.profile.invocations() - 1);
      const Op op = one_of(c, {Op::ult, Op::uge});
      return apply_constant(c, op, local_index(c), limit);
    }
    case 3: return varying(c, ir::b1, 1);
    default: return expression(c, ir::b1, c.random.below(2));
  }
}

Value counted_index(Context& c, uint32_t bound) {
  const Value counter = c.scope().counter;
  const uint64_t max = c.facts(counter).max;
  if (max >= bound) return at_most(c, counter, bound - 1);
  const uint32_t roll = c.random.below(10);
  if (roll == 0) return c.know(apply(c, Op::isub, {c.b().word(bound - 1), counter}), at_most(bound - 1));
  return roll < 5 && max + 1 < bound ? apply_constant(c, Op::iadd, counter, 1) : counter;
}

bool indexes_at_run_time(Context& c) {
  if (c.favours(Facet::dynamic_indices) || c.favours(Facet::dynamic_components)) return true;
  return c.random.percent(c.profile.dynamic_index_percent) ||
         (c.scope().counter != Value::none && c.random.percent(35));
}

Value index_below(Context& c, uint32_t bound) {
  if (c.frame->handed != Value::none) return c.share(at_most(c, varying(c, ir::u32, 0), bound - 1));
  if (c.scope().counter != Value::none && c.random.percent(odds::loops::index_follows_counter))
    return counted_index(c, bound);
  const std::vector<Value>& pool = c.frame->pool;
  for (size_t i = pool.size(); i-- > 0;) {
    const Value id = pool[i];
    if (c.type(id) == ir::u32 && c.facts(id).max < bound && c.facts(id).max > 0 && c.random.percent(50)) return id;
  }
  if (bound >= 2 && c.random.percent(odds::memory::computed_index))
    return c.share(c.know(computed_index(c, bound), at_most(bound - 1)));
  const Value word = c.random.percent(c.profile.bare_percent / 3) ? input(c, ir::u32) : varying(c, ir::u32, 0);
  return c.share(at_most(c, word, bound - 1));
}

Value uniform_below(Context& c, uint32_t bound) { return c.share(at_most(c, uniform_input(c, ir::u32), bound - 1)); }

Value some_index(Context& c, uint32_t bound) {
  return c.frame->handed != Value::none || c.random.percent(50) ? index_below(c, bound)
                                                                : c.b().word(c.random.below(bound));
}

}  // namespace lockstep::gen
