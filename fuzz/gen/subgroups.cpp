// Subgroup operations. One that reads a named lane runs only where all lanes are active, and names one that exists.
#include <algorithm>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/numbers.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

constexpr Type ballot_type = ir::int_type(32, 4);

Type supported(const Context& c, Type type) {
  const bool is_basic = type.is_bool() || type.bits == 32 || type.scalar() == ir::f64;
  return is_basic || c.profile.can("shaderSubgroupExtendedTypes") ? type : type.of(ir::u32);
}

// Where all lanes have one value, a compiler can do without the operation.
Value lane_operand(Context& c, Type type) {
  if (c.random.percent(80)) return varying(c, type, 1);
  if (c.random.percent(30)) return constant(c, type);
  return type.is_bool() ? apply_constant(c, Op::ult, uniform_input(c, type.of(ir::u32)), 1U << 20)
                        : uniform_input(c, type);
}

Value lane_condition(Context& c) { return c.random.percent(70) ? condition(c) : lane_operand(c, ir::b1); }

Value lane_value(Context& c) {
  const Type type = supported(c, some_numeric(c));
  return lane_operand(c, type.components > 2 ? type.scalar() : type);
}

Value moved(Context& c, Value result, Value from) {
  Facts facts = c.facts(from);
  facts.uniform = false;
  return c.know(result, facts);
}

Value system_value(Context& c) {
  const Op op = c.random.percent(45) ? op_between(c.random, Op::subgroup_id, Op::num_subgroups)
                                     : op_between(c.random, Op::subgroup_eq_mask, Op::subgroup_lt_mask);
  if (!ir::is_macro(op)) return c.know(c.b().system_value(op), at_most(32));
  return c.b().component(c.b().emit(op, ballot_type), 0);
}

// One value in the first lanes, and in the others the same or one that differs in a single bit, such as a zero's sign.
Value two_close_values(Context& c, Type type) {
  uint64_t first = edge_integer(c.random, type.bits), changed = uint64_t{1} << c.random.below(type.bits);
  if (type.is_float()) {
    first = c.random.percent(50) ? 0 : c.profile.admitted(edge_float(c.random, type.bits), type.bits);
    changed = sign_bit(type.bits);
  }
  const uint64_t second = c.random.percent(20) ? first : first ^ changed;
  const uint32_t early_lanes = c.random.between(1, c.profile.invocations());
  const Value is_early = apply_constant(c, Op::ult, local_index(c), early_lanes);
  const Value early = c.b().constant(type, first), late = c.b().constant(type, second);
  return apply(c, Op::select, {is_early, early, late});
}

// A value that some subgroups agree on, in some components.
Value nearly_uniform(Context& c) {
  const uint32_t shift = c.random.between(2, 5);
  const Value block = apply_constant(c, Op::ushr, local_index(c), shift);
  const Type type = supported(c, some_numeric(c));
  if (type.is_bool()) return lane_condition(c);
  const Value value = apply(c, type.is_float() ? Op::u2f : Op::u2u, {block}, type.scalar());
  return type.components == 1 ? value : gather(c, {c.b().constant(type.scalar(), 0), value});
}

Value all_equal(Context& c) {
  const bool takes_any_float = c.profile.is_strict() && c.profile.rules == Rules::ieee && !c.profile.floats.empty();
  if (c.random.percent(40)) return c.b().emit(Op::vote_equal, ir::b1, {nearly_uniform(c)});
  const Type type = supported(c, takes_any_float && c.random.percent(70) ? some_float(c) : some_integer(c));
  const Value equal = c.b().emit(Op::vote_equal, ir::b1, {two_close_values(c, type)});
  return type.is_float() ? c.b().flagged(equal, ir::Flag::strict) : equal;
}

Value vote(Context& c) {
  if (c.has(Feature::quad_control) && c.random.percent(50)) {
    const Op op = one_of(c, {Op::quad_all, Op::quad_any});
    return c.b().emit(op, ir::b1, {lane_condition(c)});
  }
  switch (c.random.below(6)) {
    case 0: return c.b().emit(Op::elect, ir::b1);
    case 1: return c.b().emit(Op::vote_all, ir::b1, {lane_condition(c)});
    case 2: return c.b().emit(Op::vote_any, ir::b1, {lane_condition(c)});
    default: return all_equal(c);
  }
}

// Repeats an earlier subgroup operation, where other lanes may be active now. None if there was no earlier one.
Value repetition(Context& c) {
  const std::vector<Value>& pool = c.frame->pool;
  for (size_t i = pool.size(); i-- > 0;) {
    const ir::Instr earlier = c.fn()[pool[i]];
    if (!ir::is_convergent(earlier.op) || earlier.num_srcs != 1) continue;
    ir::Instr again{.op = earlier.op, .type = earlier.type, .combine = earlier.combine, .imm = earlier.imm};
    again.flags = earlier.flags;
    return c.know(c.b().emit(again, {c.fn().src(pool[i], 0)}), c.facts(pool[i]));
  }
  return Value::none;
}

// Arithmetic on a ballot may set bits that stand for no lane. Those of the ballot stay set.
Value with_more_bits(Context& c, Value ballot, bool stays_uniform) {
  const uint32_t roll = c.random.below(stays_uniform ? 2 : 3);
  const Value more = roll == 0   ? constant(c, ballot_type)
                     : roll == 1 ? apply(c, Op::inot, {c.b().emit(Op::ballot, ballot_type, {lane_condition(c)})})
                                 : input(c, ir::u32);
  return apply(c, Op::ior, {ballot, more});
}

Value from_ballot(Context& c) {
  ir::Builder& b = c.b();
  const Op op = op_between(c.random, Op::inverse_ballot, Op::ballot_exclusive_count);
  // There is no bit to find in an empty ballot.
  const bool finds = op == Op::ballot_find_lsb || op == Op::ballot_find_msb;
  const Value votes = finds ? apply(c, Op::ior, {condition(c), b.emit(Op::elect, ir::b1)}) : lane_condition(c);
  Value ballot = b.emit(Op::ballot, ballot_type, {votes});
  // It is not fixed which bits count in a subgroup that is not full.
  if (c.profile.invocations() % c.profile.subgroup_size == 0 && c.random.percent(odds::sharing::computed_ballot))
    ballot = with_more_bits(c, ballot, op == Op::inverse_ballot);
  if (c.random.percent(25)) return b.component(ballot, 0);
  if (op == Op::ballot_bit_extract) return b.emit(op, ir::b1, {ballot, index_below(c, c.profile.subgroup_size)});
  return b.emit(op, op == Op::inverse_ballot ? ir::b1 : ir::u32, {ballot});
}

Value arithmetic(Context& c) {
  const Type type = supported(c, maybe_vector(c, c.random.percent(10) ? ir::b1 : some_integer(c)));
  ir::Instr instr{.op = op_between(c.random, Op::reduce, Op::exclusive_scan), .type = type};
  if (instr.op == Op::reduce && c.profile.can("subgroupClustered") &&
      c.random.percent(odds::sharing::clustered_reduction)) {
    instr.imm = std::min(1U << c.random.below(5), c.profile.subgroup_size);
  }
  const Type number = c.profile.floats.empty() ? type : supported(c, some_float(c));
  if (number.is_float() && c.random.percent(25)) {
    // An exclusive minimum gives its first lane an infinity.
    instr.type = number;
    if (c.random.percent(20)) {
      instr.combine = Op::fmul;
      const Value sign = apply(c, Op::select, {condition(c), c.b().number(number, -1), c.b().number(number, 1)});
      return c.know(c.b().emit(instr, {sign}), small_facts(1, 0));
    }
    instr.combine = instr.op == Op::exclusive_scan ? Op::fadd : one_of(c, {Op::fadd, Op::fmin, Op::fmax});
    const Value each = small_operand(c, instr.type);
    return c.know(c.b().emit(instr, {each}), sum_of(c.profile.subgroup_size, c.facts(each)));
  }
  instr.combine = type.is_bool() || c.random.percent(30)
                      ? op_between(c.random, Op::iand, Op::ixor)
                      : one_of(c, {Op::iadd, Op::iadd, Op::imul, Op::imin, Op::imax, Op::umin, Op::umax});
  return c.b().emit(instr, {lane_operand(c, type)});
}

Op lane_operation(Context& c, uint32_t lanes) {
  const Op op = c.random.percent(30) ? Op::shuffle : op_between(c.random, Op::broadcast, Op::quad_swap);
  if (op == Op::quad_broadcast || op == Op::quad_swap)
    return lanes >= 4 && c.profile.can("subgroupQuad") ? op : Op::broadcast;
  const bool is_relative = op == Op::shuffle_up || op == Op::shuffle_down;
  return c.profile.can(is_relative ? "subgroupShuffleRelative" : "subgroupShuffle") ? op : Op::broadcast;
}

Value lane_number(Context& c, uint32_t bound) {
  return c.random.percent(25) ? uniform_below(c, bound) : index_below(c, bound);
}

// No lane may lie beyond the first `lanes` of a cluster. The distance is the same for the whole subgroup.
Value rotation(Context& c, uint32_t lanes) {
  const Value value = lane_value(c);
  const bool is_clustered = lanes < c.profile.subgroup_size || c.random.percent(40);
  if (is_clustered && !c.profile.can("shaderSubgroupRotateClustered")) return value;
  const uint32_t cluster = is_clustered ? lanes >> c.random.below(std::bit_width(lanes)) : 0;
  const Value distance = c.random.percent(40) ? uniform_below(c, 2 * lanes) : c.b().word(c.random.below(2 * lanes));
  return moved(c, c.b().emit(Op::rotate, c.type(value), {value, distance, c.b().word(cluster)}), value);
}

// `lanes` is a power of two that divides the size of every subgroup, the last included.
Value from_other_lane(Context& c, uint32_t lanes) {
  if (c.has(Feature::rotation) && c.random.percent(60)) return rotation(c, lanes);
  ir::Builder& b = c.b();
  const Value value = lane_value(c);
  const Type type = c.type(value);
  const Op op = lane_operation(c, lanes);
  uint32_t bound = lanes;
  if (op == Op::quad_swap) bound = 3;
  if (op == Op::quad_broadcast) bound = 4;
  const bool dynamic = (op == Op::shuffle || op == Op::shuffle_xor) && lanes > 1 && c.random.percent(60);
  const uint32_t fixed = c.random.below(bound);
  const Value result = moved(c, b.emit(op, type, {value, dynamic ? lane_number(c, bound) : b.word(fixed)}), value);
  if (op != Op::shuffle_up && op != Op::shuffle_down) return result;
  const Value position = apply_constant(c, Op::iand, b.system_value(Op::subgroup_lane), lanes - 1);
  const Value exists = op == Op::shuffle_up ? apply_constant(c, Op::uge, position, fixed)
                                            : apply_constant(c, Op::ult, position, lanes - fixed);
  return moved(c, b.select(exists, result, value), value);
}

}  // namespace

bool subgroup_operation(Context& c, uint32_t) {
  const bool uniform = c.is_uniform_flow();
  const bool may_reconverge = c.profile.rules == Rules::ieee || c.has(Feature::maximal_reconvergence);
  if (!uniform && !(may_reconverge && c.scope().convergent)) return false;
  c.module.subgroup_size = c.profile.subgroup_size;
  const uint32_t roll = c.random.below(uniform ? 17 : 12);
  const Value again = c.random.percent(uniform ? 5 : 30) ? repetition(c) : Value::none;
  if (again != Value::none) {
    c.offer(again);
  } else if (roll < 2) {
    c.offer(system_value(c));
  } else if (roll < 4) {
    c.offer(vote(c));
  } else if (roll < 7) {
    c.offer(from_ballot(c));
  } else if (roll < 11 && c.profile.can("subgroupArithmetic")) {
    c.offer(arithmetic(c));
  } else if (roll < 12) {
    const Value value = lane_value(c);
    c.offer(moved(c, c.b().emit(Op::broadcast_first, c.type(value), {value}), value));
  } else {
    if (c.random.percent(odds::sharing::subgroup_barrier))
      c.b().emit({.op = Op::subgroup_barrier, .mode = ir::MemoryKinds::all});
    c.offer(from_other_lane(c, 1U << std::countr_zero(c.profile.invocations() | c.profile.subgroup_size)));
  }
  return true;
}

}  // namespace lockstep::gen
