// Reads a copy's source in place of its destination. Within a block that holds until either is written again; between
// two values in SSA form it holds everywhere. The copies are left for dead-code elimination.
#include <optional>

#include "compiler/eu/passes/passes.h"
#include "compiler/eu/program/effects.h"

namespace lockstep::eu {
namespace {

// A move that changes no bits, but for an integer's negation or absolute value.
bool is_copy(const Inst& inst) {
  const Operand& from = inst.src[0];
  if (!is_plain_move(inst) || inst.saturate || !(is_register(from) || is_immediate(from))) return false;
  return is_float(from.type) || is_float(inst.dst.type) ? is_raw_move(inst) : size_of(from) == size_of(inst.dst);
}

// For `Bug::copyprop_clamped_constant`.
bool clamps_constant(const Inst& inst) {
  return is_plain_move(inst) && inst.saturate && is_immediate(inst.src[0]) && inst.src[0].type == inst.dst.type;
}

// A modifier's result has a bit more than its type: -INT_MIN is 2^31, and -u is negative. Only arithmetic that wraps at
// the same width cannot tell. On logic instructions the modifier bits mean something else.
bool takes_integer_modifier(const PassContext& context, const Inst& reader, const Operand& use, const Operand& from) {
  if (is_logic(reader.op)) return from.abs && context.planted(Bug::copyprop_abs_into_logic);
  if (context.planted(Bug::copyprop_ud_negate) && use.type == Type::ud && !from.abs) {
    return info(reader.op).takes_source_modifiers && reader.op != Opcode::math;
  }
  const bool wraps = reader.op == Opcode::add || reader.op == Opcode::mul;
  return wraps && !is_float(use.type) && !reader.saturate && size_of(reader.dst) == size_of(use) && !use.abs;
}

// The operand that reads from the copy's source what `use` reads from its destination, in the same lanes.
std::optional<Operand> through(const PassContext& context, const Inst& copy, const Inst& reader, const Operand& use) {
  const Operand& from = copy.src[0];
  const auto pitch = static_cast<int32_t>(pitch_of(copy.dst));
  const int32_t distance = use.offset - copy.dst.offset, channel = distance / pitch, within = distance % pitch;
  if (distance < 0 || within + size_of(use) > size_of(copy.dst)) return std::nullopt;
  const bool in_same_lanes = !copy.no_mask && !reader.no_mask && pitch_of(use) == pitch_of(copy.dst) &&
                             channel + reader.exec_size <= copy.exec_size &&
                             reader.first_channel == copy.first_channel + channel;
  const bool is_clamped_scalar = context.planted(Bug::copyprop_clamped_constant) && copy.saturate && copy.no_mask;
  if (!in_same_lanes && !is_clamped_scalar) return std::nullopt;

  Operand found = from_channel(from, static_cast<unsigned>(channel));
  if (context.planted(Bug::copyprop_stride_offset) && stride_of(copy.dst) == 1 && stride_of(from) > 1) {
    found.offset = from.offset + channel * pitch;
  }
  if (from.has_modifier()) {
    if (size_of(use) < size_of(from) && is_raw_move(reader) && context.planted(Bug::copyprop_modifier_onto_part)) {
      return part_of(found, signed_type(size_of(use)), static_cast<unsigned>(within) / size_of(use));
    }
    if (size_of(use) != size_of(from) || !takes_integer_modifier(context, reader, use, from)) return std::nullopt;
    if (!from.abs) found.type = use.type;
  } else {
    found = part_of(found, use.type, static_cast<unsigned>(within) / size_of(use));
  }
  if (use.abs) found = absolute(found);
  return use.negate ? negated(found) : found;
}

// Whether the instruction can take the operand without a copy of its own.
bool accepts(const Inst& reader, const Operand& operand) {
  if (is_send(reader.op)) return is_whole_registers(operand);
  if (stride_of(operand) == 0) return true;
  if (info(reader.op).format == Format::ternary) return stride_of(operand) == 1 && operand.offset % 16 == 0;
  return static_cast<unsigned>(operand.offset) % register_bytes < pitch_of(operand);
}

std::string_view rule_for(const Inst& copy) {
  const Operand& from = copy.src[0];
  if (is_immediate(from)) return CopyRule::immediate;
  if (from.has_modifier()) return CopyRule::modifier;
  return stride_of(from) == 0 ? CopyRule::scalar : stride_of(from) > 1 ? CopyRule::strided : CopyRule::plain;
}

class CopyPropagation {
 public:
  CopyPropagation(MachineProgram& program, const PassContext& context)
      : program_(program), context_(context), counts_(program), last_write_(program.register_count()) {}

  bool run() {
    bool progress = false;
    for (uint32_t at = 0; at < program_.size(); ++at) {
      Inst& inst = program_.code[at];
      if (is_control(inst)) block_start_ = at + 1;
      for (unsigned i = 0; i < inst.src.size(); ++i) {
        if (is_register(inst.src[i]) && !inst.src[i].is_indirect()) progress |= propagate(inst, i);
      }
      if (is_register(inst.dst)) last_write_[inst.dst.number] = at + 1;
    }
    return progress;
  }

 private:
  // A scalar that a loop computes without the mask goes on changing after a lane has left; the lane's copy does not.
  // A part of a wider value is not worth keeping all of it alive for.
  bool holds_everywhere(const Inst& copy) const {
    const VirtualRegister& to = program_.registers[copy.dst.number];
    if (to.variable || counts_.writes[copy.dst.number] != 1) return false;
    if (!is_register(copy.src[0]) || copy.src[0].number == payload_register) return true;
    const VirtualRegister& from = program_.registers[copy.src[0].number];
    if (from.variable) return false;
    return from.pitch != 0 ? from.pitch == to.pitch : context_.planted(Bug::coalesce_nomask_source);
  }

  // For `Bug::copyprop_second_copy_stale`: whether the block has copied the same value before the copy at `at`.
  bool repeats_copy(uint32_t at) const {
    const Operand& from = program_.code[at].src[0];
    while (at-- > block_start_ && !writes_register(program_.code[at], from)) {
      if (is_copy(program_.code[at]) && program_.code[at].src[0] == from) return true;
    }
    return false;
  }

  const Inst* available_copy(uint32_t number) const {
    const uint32_t written = last_write_[number];
    if (written == 0) return nullptr;
    const Inst& copy = program_.code[written - 1];
    if (!is_copy(copy) && !(context_.planted(Bug::copyprop_clamped_constant) && clamps_constant(copy))) return nullptr;
    const bool is_stale = is_register(copy.src[0]) && last_write_[copy.src[0].number] >= written;
    if (is_stale && !(context_.planted(Bug::copyprop_second_copy_stale) && repeats_copy(written - 1))) return nullptr;
    return written > block_start_ || holds_everywhere(copy) ? &copy : nullptr;
  }

  bool propagate(Inst& reader, unsigned i) {
    Operand& use = reader.src[i];
    const Inst* copy = available_copy(use.number);
    const bool payload = is_send(reader.op);
    if (copy == nullptr || reader.op == Opcode::pln || (payload && i == 2)) return false;
    // A payload must be exactly one block of the copy's elements. Otherwise the copy did not write all of it.
    if (payload && read_by(reader, i).end - read_by(reader, i).begin != reader.exec_size * size_of(copy->dst))
      return false;
    const auto found = through(context_, *copy, reader, payload ? with_stride(retyped(use, copy->dst.type), 1) : use);
    if (!found || !accepts(reader, *found) || !context_.allows(rule_for(*copy))) return false;
    if (payload) {
      if (reader.src[1 - i].number == found->number) return false;  // Legalization would copy it again.
      use = source(File::grf, found->number, Type::ud, found->offset);
    } else {
      use = *found;
    }
    return true;
  }

  MachineProgram& program_;
  const PassContext& context_;
  AccessCounts counts_;
  std::vector<uint32_t> last_write_;  // The position after the instruction, or 0.
  uint32_t block_start_ = 0;
};

}  // namespace

bool propagate_copies(MachineProgram& program, const PassContext& context) {
  return CopyPropagation(program, context).run();
}

}  // namespace lockstep::eu
