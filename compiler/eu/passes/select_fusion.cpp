// Fuses a select with the comparison of a float and 0 that only it reads, and with a clamp of its result:
//
//   cmp.lt null x 0.0; (f0) sel t a b; mov.sat d t    ->  csel.lt.sat t a b x; mov d t
//
// csel is typed as a float, but moves any 32 bits. It takes no immediates, so a select of one is left alone.
#include <optional>

#include "compiler/eu/passes/passes.h"
#include "compiler/eu/program/effects.h"

namespace lockstep::eu {
namespace {

constexpr uint32_t fusion_distance = 16;

bool fits_three_sources(const Operand& operand) {
  return is_register(operand) && size_of(operand) == 4 &&
         (stride_of(operand) == 0 || (stride_of(operand) == 1 && operand.offset % 16 == 0));
}

bool is_fusible(const Inst& inst) {
  const auto moves_bits = [](const Operand& operand) { return fits_three_sources(operand) && !operand.has_modifier(); };
  return inst.op == Opcode::sel && is_predicated(inst) && !inst.no_mask && !inst.saturate && moves_bits(inst.dst) &&
         moves_bits(inst.src[0]) && moves_bits(inst.src[1]);
}

bool is_zero(const Operand& operand) { return is_immediate(operand) && (operand.bits & low_mask(31)) == 0; }
const Operand& compared_by(const Inst& test) { return test.src[is_zero(test.src[0]) ? 1 : 0]; }

bool tests_float_against_zero(const Inst& inst) {
  return inst.op == Opcode::cmp && inst.dst.file == File::null && !is_predicated(inst) && inst.src[0].type == Type::f &&
         (is_zero(inst.src[0]) || is_zero(inst.src[1])) && fits_three_sources(compared_by(inst));
}

bool flag_is_read_after(const MachineProgram& program, uint32_t at) {
  for (++at; (state_read(program.code[at]) & State::flag) == 0; ++at) {
    if (is_control(program.code[at]) || (state_written(program.code[at]) & State::flag) != 0) return false;
  }
  return true;
}

// The comparison whose flag the select at `at` alone reads, if the select could make it instead; or null.
Inst* own_test(MachineProgram& program, uint32_t at) {
  for (uint32_t i = at; i-- > 0 && at - i <= fusion_distance;) {
    Inst& earlier = program.code[i];
    if (is_control(earlier) || (state_read(earlier) & State::flag) != 0) return nullptr;
    if ((state_written(earlier) & State::flag) == 0) continue;
    if (!tests_float_against_zero(earlier) || !same_channels(earlier, program.code[at])) return nullptr;
    for (uint32_t between = i + 1; between < at; ++between) {
      if (writes_register(program.code[between], compared_by(earlier))) return nullptr;
    }
    return flag_is_read_after(program, at) ? nullptr : &earlier;
  }
  return nullptr;
}

// The clamp that alone reads the result of the select at `at`; or null.
Inst* own_clamp(MachineProgram& program, const AccessCounts& counts, uint32_t at) {
  const Inst& select = program.code[at];
  if (counts.reads[select.dst.number] != 1 || counts.writes[select.dst.number] != 1) return nullptr;
  for (uint32_t i = at + 1; i < program.size() && i - at <= fusion_distance; ++i) {
    Inst& later = program.code[i];
    if (is_clamp(later) && writes_register(select, later.src[0])) {
      return later.dst.type == Type::f && !later.src[0].has_modifier() ? &later : nullptr;
    }
  }
  return nullptr;
}

void fuse(Inst& select, Inst& test) {
  if (select.invert_predicate) std::swap(select.src[0], select.src[1]);
  select = {.op = Opcode::csel,
            .exec_size = select.exec_size,
            .first_channel = select.first_channel,
            .condition = is_zero(test.src[0]) ? mirrored(test.condition) : test.condition,
            .dst = retyped(select.dst, Type::f),
            .src = {retyped(select.src[0], Type::f), retyped(select.src[1], Type::f), compared_by(test)}};
  test = {};
}

// For `Bug::csel_inverts_nan`.
void test_only_for_greater(Inst& select) {
  if (select.condition != Condition::lt && select.condition != Condition::le) return;
  select.condition = select.condition == Condition::lt ? Condition::ge : Condition::gt;
  std::swap(select.src[0], select.src[1]);
}

}  // namespace

bool fuse_selects(MachineProgram& program, const PassContext& context) {
  std::optional<AccessCounts> counts;
  for (uint32_t at = 0; at < program.size(); ++at) {
    Inst* test = is_fusible(program.code[at]) ? own_test(program, at) : nullptr;
    if (test == nullptr) continue;
    if (!counts) counts.emplace(program);
    fuse(program.code[at], *test);
    if (context.planted(Bug::csel_inverts_nan)) test_only_for_greater(program.code[at]);
    if (Inst* clamp = own_clamp(program, *counts, at)) {
      clamp->saturate = false;
      program.code[at].saturate = !context.planted(Bug::csel_drops_saturate);
    }
  }
  return counts && sweep(program);
}

}  // namespace lockstep::eu
