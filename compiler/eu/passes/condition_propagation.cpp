// Removes a comparison that only sets the flag, if an earlier instruction of its block can set it instead:
//
//   cmp.lt t a b; cmp.ne null t 0    ->  cmp.lt t a b
//   and t a b;    cmp.eq null t 0    ->  and.eq t a b
//   add t a -b;   cmp.lt null a b    ->  add.lt t a -b
#include "compiler/eu/passes/passes.h"
#include "compiler/eu/program/effects.h"

namespace lockstep::eu {
namespace {

constexpr uint32_t search_distance = 64;

bool is_test(const Inst& inst) {
  return inst.op == Opcode::cmp && inst.dst.file == File::null && inst.flag == branch_flag && !is_predicated(inst);
}
bool is_equality(Condition condition) { return condition == Condition::eq || condition == Condition::ne; }
bool compares_with_zero(const Inst& test) {
  return is_immediate(test.src[1]) && test.src[1].bits == 0 && !test.src[0].has_modifier();
}

bool can_take_condition(const Inst& producer) {
  const Opcode op = producer.op;
  if (producer.condition != Condition::none || is_gather(producer)) return false;
  if (execution_type_size(producer) != size_of(producer.dst)) return false;
  if (op == Opcode::mul) return is_float(producer.dst.type);
  return info(op).takes_condition && op != Opcode::sel;
}

// The test reads each channel's own element of the result, or a part of it.
bool reads_result(const Inst& test, const Inst& producer) {
  const Operand& value = test.src[0];
  return writes_register(producer, value) && value.offset == producer.dst.offset &&
         pitch_of(value) == pitch_of(producer.dst) && size_of(value) <= size_of(producer.dst);
}

// A comparison's result is not 0 where its flag is set. A test for `eq` asks the opposite, even of a `cmp.eq`.
bool repeats_comparison(const PassContext& context, const Inst& test, const Inst& producer) {
  if (producer.op != Opcode::cmp || is_float(test.src[0].type)) return false;
  return test.condition == Condition::ne || (context.planted(Bug::cmod_into_cmp) && test.condition == Condition::eq &&
                                             producer.condition == Condition::eq);
}

// 0x80000000 is zero as a float, negative as a signed integer and positive as an unsigned one.
bool sees_same_value(const PassContext& context, const Inst& test, const Inst& producer) {
  const Type tested = test.src[0].type, made = producer.dst.type;
  if (size_of(tested) != size_of(made)) return false;
  if (is_float(tested) != is_float(made)) return context.planted(Bug::cmod_type_mismatch);
  return tested == made || is_equality(test.condition) || context.planted(Bug::cmod_signedness);
}

// a - b has the sign of the comparison unless integers overflow, infinities cancel or the difference is flushed.
bool difference_decides(const PassContext& context, const MachineProgram& program, const Inst& test) {
  constexpr uint32_t keep_all =
      FloatControl::keep_hf_denormals | FloatControl::keep_f_denormals | FloatControl::keep_df_denormals;
  if (!is_float(test.src[0].type)) return is_equality(test.condition) || context.planted(Bug::cmod_int_cmp_to_add);
  return (test.condition == Condition::lt || test.condition == Condition::gt) &&
         (program.float_control & keep_all) == keep_all;
}

bool subtracts_sources(const Inst& producer, const Inst& test) {
  return producer.op == Opcode::add && producer.src[0] == test.src[0] && producer.src[1] == negated(test.src[1]) &&
         producer.dst.type == test.src[0].type;
}

bool overwrites_source(const Inst& inst, const Inst& test) {
  return writes_register(inst, test.src[0]) || writes_register(inst, test.src[1]);
}

// The condition with which `earlier` would leave the test's result in the flag, or none.
Condition equivalent_condition(const PassContext& context, const MachineProgram& program, const Inst& earlier,
                               const Inst& test) {
  if (!same_channels(earlier, test) || is_predicated(earlier)) return Condition::none;
  const auto by = [&](std::string_view rule, Condition found) {
    return context.allows(rule) ? found : Condition::none;
  };
  if (compares_with_zero(test) && reads_result(test, earlier)) {
    if (repeats_comparison(context, test, earlier)) return by(FlagRule::of_comparison, earlier.condition);
    // The documents disagree on whether the flag describes a result before or after saturation.
    const bool sets_it = !earlier.saturate && can_take_condition(earlier) && sees_same_value(context, test, earlier);
    return sets_it ? by(FlagRule::of_result, test.condition) : Condition::none;
  }
  if (overwrites_source(earlier, test)) return Condition::none;
  const bool same_comparison =
      earlier.op == Opcode::cmp && earlier.condition == test.condition && earlier.src == test.src;
  if (same_comparison) return by(FlagRule::of_twin, test.condition);
  // sat(a - b) is never below 0.
  if (earlier.saturate && !context.planted(Bug::cmod_onto_saturated_add)) return Condition::none;
  const bool difference =
      subtracts_sources(earlier, test) && can_take_condition(earlier) && difference_decides(context, program, test);
  return difference ? by(FlagRule::of_difference, test.condition) : Condition::none;
}

bool hand_to_earlier(const PassContext& context, MachineProgram& program, uint32_t at) {
  const Inst& test = program.code[at];
  Inst swapped = test;  // 0 < t is t > 0, and b - a tells whether a < b.
  std::swap(swapped.src[0], swapped.src[1]);
  swapped.condition = mirrored(test.condition);
  bool flag_in_use = false;
  for (uint32_t i = at; i-- > 0 && at - i <= search_distance;) {
    Inst& earlier = program.code[i];
    if (is_control(earlier)) break;
    const bool sets_flag = (state_written(earlier) & State::flag) != 0;
    Condition condition = equivalent_condition(context, program, earlier, test);
    if (condition == Condition::none) condition = equivalent_condition(context, program, earlier, swapped);
    if (condition != Condition::none && (sets_flag || !flag_in_use)) {
      earlier.condition = condition;
      if (!context.planted(Bug::cmod_wrong_flag)) earlier.flag = test.flag;
      return true;
    }
    if (sets_flag || overwrites_source(earlier, test)) break;
    flag_in_use |= (state_read(earlier) & State::flag) != 0;
  }
  return false;
}

}  // namespace

// It walks backward: removing a test may leave an earlier comparison with no reader, and so make a test of that too.
bool propagate_conditions(MachineProgram& program, const PassContext& context) {
  AccessCounts counts(program);
  for (uint32_t at = program.size(); at-- > 0;) {
    Inst& inst = program.code[at];
    if (inst.op != Opcode::cmp || inst.flag != branch_flag) continue;
    if (is_register(inst.dst) && counts.reads[inst.dst.number] == 0) inst.dst = null_destination(inst.dst.type);
    if (!is_test(inst) || !hand_to_earlier(context, program, at)) continue;
    counts.forget_reads(inst);
    inst = {};
  }
  return sweep(program);
}

}  // namespace lockstep::eu
