// Turns an instruction into a copy if an earlier one in its block has computed the same value, or for a float product
// its negation. The copies are left for coalescing.
#include <bit>

#include "compiler/eu/passes/passes.h"
#include "compiler/eu/program/effects.h"
#include "support/random.h"

namespace lockstep::eu {
namespace {

bool is_expression(const Inst& inst) {
  return is_alu(inst.op) && is_register(inst.dst) && !is_raw_move(inst) && !is_gather(inst) &&
         (state_read(inst) & ~State::float_control) == 0 && state_written(inst) == 0;
}

bool commutes(const Inst& inst) { return inst.op == Opcode::add || inst.op == Opcode::mul || is_logic(inst.op); }
bool is_float_product(const Inst& inst) { return inst.op == Opcode::mul && is_float(inst.dst.type); }

bool is_negative(const Operand& factor) {
  return is_immediate(factor) ? (factor.bits & sign_bit(bits_of(factor))) != 0 : factor.negate;
}

// A float product's sources are compared without their signs.
Operand comparable(const Inst& inst, unsigned i) {
  return is_float_product(inst) && is_negative(inst.src[i]) ? negated(inst.src[i]) : inst.src[i];
}
bool has_negative_sign(const Inst& inst) {
  return is_float_product(inst) && is_negative(inst.src[0]) != is_negative(inst.src[1]);
}

// For `Bug::cse_double_negation`.
int negative_factors(const Inst& inst) {
  return is_float_product(inst) ? int{is_negative(inst.src[0])} + int{is_negative(inst.src[1])} : 0;
}

uint64_t hash(const Inst& inst) {
  uint64_t sum = static_cast<uint64_t>(inst.op) << 8 | static_cast<uint64_t>(inst.condition);
  for (const Operand& operand : inst.src) {
    const uint64_t magnitude = operand.bits & low_mask(bits_of(operand) - 1);
    sum += (magnitude + (uint64_t{operand.number} << 12) + static_cast<uint32_t>(operand.offset)) * golden_ratio;
  }
  return scramble(sum);
}

bool same_but_for_sign(const Inst& a, const Inst& b) {
  if (a.op != b.op || a.function != b.function || a.condition != b.condition || a.saturate != b.saturate) return false;
  if (a.dst.type != b.dst.type || !same_channels(a, b) || a.src[2] != b.src[2]) return false;
  const Operand a0 = comparable(a, 0), a1 = comparable(a, 1), b0 = comparable(b, 0), b1 = comparable(b, 1);
  return (a0 == b0 && a1 == b1) || (commutes(a) && a0 == b1 && a1 == b0);
}

class CommonExpressions {
 public:
  CommonExpressions(MachineProgram& program, const PassContext& context)
      : program_(program),
        context_(context),
        last_write_(program.register_count()),
        table_(std::bit_ceil(2 * program.size())) {}

  bool run() {
    bool progress = false, removed = false;
    for (uint32_t at = 0; at < program_.size(); ++at) {
      Inst& inst = program_.code[at];
      if (is_control(inst)) block_start_ = at + 1;
      if (inst.dst.file == File::control) {
        mode_start_ = at + 1;
        rounding_ = inst.src[0].bits & FloatControl::rounding;
      }
      if (context_.planted(Bug::cse_flag_writer) && repeats_test(at)) {
        inst = {};
        removed = true;
        continue;
      }
      if (is_expression(inst)) progress |= reuse_or_record(inst, at + 1);
      if (is_register(inst.dst)) last_write_[inst.dst.number] = at + 1;
    }
    return removed ? sweep(program_) : progress;
  }

 private:
  // For `Bug::cse_flag_writer`: whether the block has made the same comparison, whatever has become of the flag since.
  bool repeats_test(uint32_t at) const {
    const Inst& test = program_.code[at];
    if (test.op != Opcode::cmp || test.dst.file != File::null || is_predicated(test)) return false;
    while (at-- > block_start_) {
      const Inst& earlier = program_.code[at];
      if (writes_register(earlier, test.src[0]) || writes_register(earlier, test.src[1])) return false;
      if (earlier.flag == test.flag && same_but_for_sign(earlier, test)) return true;
    }
    return false;
  }

  bool is_available(const Inst& earlier, uint32_t position) const {
    if (last_write_[earlier.dst.number] != position) return false;
    if (position < mode_start_ && (state_read(earlier) & State::float_control) != 0) return false;
    for (const Operand& operand : earlier.src) {
      if (is_register(operand) && last_write_[operand.number] >= position) return false;
    }
    return true;
  }

  // sat(-x) is not -sat(x), and rounding up or down treats the two signs differently.
  bool can_negate(const Inst& product) const {
    if (product.saturate && !context_.planted(Bug::cse_negated_sat_mul)) return false;
    return rounding_ == 0 || rounding_ == FloatControl::round_toward_zero;
  }

  bool reuse_or_record(Inst& inst, uint32_t position) {
    const size_t mask = table_.size() - 1;
    size_t slot = hash(inst) & mask;
    // An entry of an earlier block counts as empty.
    for (; table_[slot] > block_start_; slot = (slot + 1) & mask) {
      const Inst& earlier = program_.code[table_[slot] - 1];
      if (!same_but_for_sign(earlier, inst)) continue;
      const bool opposite = context_.planted(Bug::cse_double_negation)
                                ? negative_factors(earlier) != negative_factors(inst)
                                : has_negative_sign(earlier) != has_negative_sign(inst);
      if (!is_available(earlier, table_[slot]) || (opposite && !can_negate(inst))) break;
      const Operand value = as_source(earlier.dst);
      inst = {.op = Opcode::mov,
              .exec_size = inst.exec_size,
              .first_channel = inst.first_channel,
              .no_mask = inst.no_mask && !context_.planted(Bug::cse_copy_masked),
              .dst = inst.dst,
              .src = {opposite ? negated(value) : value}};
      return true;
    }
    table_[slot] = position;
    return false;
  }

  MachineProgram& program_;
  const PassContext& context_;
  // Positions are those after an instruction, so that 0 is none.
  std::vector<uint32_t> last_write_, table_;
  uint32_t block_start_ = 0, mode_start_ = 0;
  uint64_t rounding_ = 0;
};

}  // namespace

bool eliminate_common_expressions(MachineProgram& program, const PassContext& context) {
  return CommonExpressions(program, context).run();
}

}  // namespace lockstep::eu
