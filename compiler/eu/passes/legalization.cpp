// Makes operands fit the hardware's rules for immediates and regions, with copies where nothing else will do.
// Instructions must have been split to a legal width.
#include "compiler/eu/passes/passes.h"
#include "compiler/eu/program/emitter.h"

namespace lockstep::eu {
namespace {

bool is_ternary(const Inst& inst) { return info(inst.op).format == Format::ternary; }

bool swap_sources(const PassContext& context, Inst& inst) {
  const Opcode op = inst.op;
  if (op == Opcode::cmp) {
    inst.condition = mirrored(inst.condition);
  } else if (op == Opcode::sel) {
    inst.invert_predicate ^= is_predicated(inst) && !context.planted(Bug::sel_swap_keeps_predicate);
  } else if (op != Opcode::add && op != Opcode::mul && op != Opcode::addc && !is_logic(op)) {
    return false;
  }
  std::swap(inst.src[0], inst.src[1]);
  return true;
}

// The same integer as an immediate of `bytes` and the same signedness, if it fits: 40000 is no signed word.
Operand resized(const Operand& constant, unsigned bytes) {
  const bool with_sign = is_signed(constant.type);
  const auto value_of = [&](const Operand& operand) {
    return with_sign ? static_cast<uint64_t>(sign_extend(operand.bits, bits_of(operand))) : operand.bits;
  };
  const Operand other =
      immediate(with_sign ? signed_type(bytes) : unsigned_type(bytes), value_of(constant) & low_mask(8 * bytes));
  return value_of(other) == value_of(constant) ? other : constant;
}

// There are no byte immediates, and qwords only on instructions with one source. A word makes a product quicker.
Operand encodable(const PassContext& context, const Inst& inst, const Operand& constant, unsigned position) {
  if (is_float(constant.type) || constant == private_memory_offset) return constant;
  if (size_of(constant) == 1) return resized(constant, 2);
  if (position == 0) return constant;
  if (inst.op == Opcode::mul) {
    const bool seems_a_word = context.planted(Bug::mul_imm_16_sign) && constant.bits <= 0xFFFF;
    return seems_a_word ? immediate(is_signed(constant.type) ? Type::w : Type::uw, constant.bits)
                        : resized(constant, 2);
  }
  return size_of(constant) == 8 && size_of(inst.src[0]) == 8 ? resized(constant, 4) : constant;
}

bool takes_source(const Inst& inst, unsigned i) {
  const Operand& operand = inst.src[i];
  if (is_ternary(inst)) {
    if (is_immediate(operand)) return false;
    // A double has no scalar form in this encoding.
    return stride_of(operand) == 0 ? size_of(operand) != 8 : stride_of(operand) == 1 && operand.offset % 16 == 0;
  }
  if (!is_immediate(operand) || is_gather(inst)) return true;
  const unsigned count = source_count(inst);
  return inst.op != Opcode::math && i + 1 == count && (count == 1 || size_of(operand) < 8);
}

// A result narrower than the execution type keeps that type's spacing and alignment.
bool takes_destination(const Inst& inst) {
  const unsigned executed = execution_type_size(inst);
  if (!is_register(inst.dst) || inst.exec_size == 1 || size_of(inst.dst) >= executed) return true;
  return pitch_of(inst.dst) == executed && static_cast<unsigned>(inst.dst.offset) % executed == 0;
}

Operand copied_source(const Emitter& out, const Inst& inst, const Operand& operand) {
  const bool one_is_enough = is_immediate(operand) && !(is_ternary(inst) && size_of(operand) == 8);
  const Emitter channels = one_is_enough ? out.unmasked(1) : out;
  Operand plain = operand, copy = channels.temporary(operand.type);
  copy.negate = std::exchange(plain.negate, false);
  copy.abs = std::exchange(plain.abs, false);
  channels.copy(source(File::grf, copy.number, copy.type, 0, copy.region), plain);
  return copy;
}

// Appends the instruction with the copies that it needs. Returns whether it needed anything.
bool legalize(const PassContext& context, MachineProgram& program, const Inst& original, std::vector<Inst>& code) {
  const Emitter out = Emitter(program, code).channels_of(original);
  Inst inst = original;
  const unsigned count = source_count(inst);
  bool changed = count == 2 && is_immediate(inst.src[0]) && !is_immediate(inst.src[1]) && swap_sources(context, inst);
  for (unsigned i = 0; i < count; ++i) {
    Operand& operand = inst.src[i];
    if (is_immediate(operand)) operand = encodable(context, inst, operand, i);
    if (!takes_source(inst, i)) operand = copied_source(out, inst, operand);
    changed |= operand != original.src[i];
  }
  if (takes_destination(inst)) {
    code.push_back(inst);
    return changed;
  }
  const Operand spaced = out.temporary(inst.dst.type, execution_type_size(inst) / size_of(inst.dst));
  code.emplace_back(inst).dst = as_destination(spaced);
  Inst& pack = out.copy(inst.dst, spaced);
  if (writes_some_channels(inst)) predicated(pack, inst.invert_predicate);
  return true;
}

// The payloads of a split send may not overlap, as they would in `words[i] = 4 * i` or after coalescing.
bool separate_payloads(MachineProgram& program, const Inst& original, std::vector<Inst>& code) {
  Inst inst = original;
  const bool overlap = inst.op == Opcode::sends && inst.src[0].number == inst.src[1].number;
  if (overlap) {
    constexpr unsigned words = register_bytes / 4;
    const Emitter out = Emitter(program, code).unmasked(words);
    const unsigned length = inst.descriptor.second_length();
    const Operand copy = out.storage(Type::ud, length * register_bytes);
    const Operand data = with_stride(inst.src[1], 1);
    for (unsigned i = 0; i < length; ++i) out.copy(from_channel(copy, i * words), from_channel(data, i * words));
    inst.src[1] = source(File::grf, copy.number, Type::ud, 0);
  }
  code.push_back(inst);
  return overlap;
}

}  // namespace

bool legalize_operands(MachineProgram& program, const PassContext& context) {
  std::vector<Inst> code;
  code.reserve(program.size() + program.size() / 4);
  bool progress = false;
  for (const Inst& inst : program.code) {
    progress |= is_alu(inst.op) ? legalize(context, program, inst, code) : separate_payloads(program, inst, code);
  }
  program.code = std::move(code);
  program.level = Level::legalized;
  return progress;
}

}  // namespace lockstep::eu
