// Rewrites the program with hardware registers. Each spilled operand is filled into a staging register just before its
// instruction, or spilled from one just after.
#include <algorithm>
#include <bit>

#include "compiler/eu/alloc/allocation.h"
#include "compiler/eu/program/effects.h"
#include "compiler/eu/program/emitter.h"
#include "support/result.h"

namespace lockstep::eu {
namespace {

constexpr uint32_t max_spill_bytes = 128 * 1024;  // What a scratch message can address.

class Rewriter {
 public:
  Rewriter(const MachineProgram& program, const Assignment& assignment, const PassContext& context)
      : original_(program),
        context_(context),
        assignment_(assignment),
        result_{{.interface = program.interface,
                 .level = Level::allocated,
                 .labels = program.labels,
                 .float_control = program.float_control,
                 .spill_bytes = assignment.slots * register_bytes}},
        out_(result_.program, result_.program.code) {}

  Allocated run() {
    result_.program.code.reserve(size_t{original_.size()} * (assignment_.slots == 0 ? 1 : 3));
    for (const Inst& inst : original_.code) rewrite(inst);
    return std::move(result_);
  }

 private:
  bool is_spilled(const Operand& operand) const {
    return is_register(operand) && assignment_.homes[operand.number].spilled;
  }

  void place(Operand& operand, uint32_t first) const {
    operand.number = first + static_cast<uint32_t>(operand.offset) / register_bytes;
    operand.offset %= static_cast<int32_t>(register_bytes);
  }

  // Returns the first of the staging registers that now stand for the footprint.
  uint32_t stage(Operand& operand, const Footprint& footprint) {
    operand.number = std::exchange(next_staging_, next_staging_ + footprint.registers());
    operand.offset %= static_cast<int32_t>(register_bytes);
    return operand.number;
  }

  // A masked scratch write moves dword i if channel i is enabled. That matches what the instruction wrote only if its
  // lanes are dwords; 16- and 64-bit lanes are not.
  bool can_spill_under_mask(const Inst& inst, const Footprint& written) const {
    if (inst.no_mask || inst.exec_size < 8 || writes_some_channels(inst)) return false;
    const bool has_dword_lanes = original_.registers[written.number].pitch == 4 && written.element == written.pitch &&
                                 written.end - written.begin == 4U * inst.exec_size;
    return has_dword_lanes || context_.planted(Bug::spill_wrong_mask);
  }

  bool overwrites_registers(const Inst& inst, const Footprint& written) const {
    const bool in_all_lanes = inst.no_mask || context_.planted(Bug::spill_clobbers_idle_lanes);
    return in_all_lanes && !writes_some_channels(inst) && written.element == written.pitch &&
           written.begin % register_bytes == 0 && written.end % register_bytes == 0;
  }

  // `mask_lanes` is 0 to move every byte.
  void transfer(MessageKind kind, const Emitter& out, unsigned mask_lanes, const Footprint& footprint,
                uint32_t staged) {
    for (uint32_t done = 0; done < footprint.registers();) {
      const uint32_t count = std::bit_floor(std::min(footprint.registers() - done, 8U));
      const uint32_t first = footprint.first_register() + done;
      const bool is_unscaled = kind == MessageKind::scratch_write && context_.planted(Bug::spill_offset_in_bytes);
      const uint32_t slot = assignment_.homes[footprint.number].first + (is_unscaled ? 0 : first);
      const Message message{.kind = kind,
                            .simd = static_cast<uint8_t>(mask_lanes),
                            .count = static_cast<uint8_t>(count),
                            .scratch_offset = slot * register_bytes};
      const Operand header = source(File::grf, 0, Type::ud), data = source(File::grf, staged + done, Type::ud);
      const bool fills = kind == MessageKind::scratch_read;
      result_.transfers.push_back({result_.program.size(), footprint.number, first});
      out.send(message, fills ? data : Operand{}, header, fills ? Operand{} : data);
      ++(fills ? result_.fills : result_.spills);
      done += count;
    }
  }

  void fill(const Footprint& footprint, uint32_t staged) {
    transfer(MessageKind::scratch_read, out_.unmasked(8), 0, footprint, staged);
  }

  void rewrite(const Inst& original) {
    Inst inst = original;
    next_staging_ = assignment_.staging;
    for (unsigned i = 0; i < inst.src.size(); ++i) {
      Operand& operand = inst.src[i];
      if (is_spilled(operand)) {
        fill(read_by(original, i), stage(operand, read_by(original, i)));
      } else if (is_register(operand)) {
        place(operand, assignment_.homes[operand.number].first);
      }
    }
    if (!is_spilled(inst.dst)) {
      if (is_register(inst.dst)) place(inst.dst, assignment_.homes[inst.dst.number].first);
      result_.program.code.push_back(inst);
      return;
    }
    const Footprint written = written_by(original);
    const uint32_t staged = stage(inst.dst, written);
    const bool masked = can_spill_under_mask(original, written);
    if (!masked && !overwrites_registers(original, written)) fill(written, staged);
    result_.program.code.push_back(inst);
    const Emitter out = masked ? out_.channels_of(inst) : out_.unmasked(8);
    transfer(MessageKind::scratch_write, out, masked ? inst.exec_size : 0, written, staged);
  }

  const MachineProgram& original_;
  const PassContext& context_;
  const Assignment& assignment_;
  Allocated result_;
  Emitter out_;
  uint32_t next_staging_ = 0;
};

}  // namespace

void require_room_for_spills(uint32_t slots) {
  if (slots > max_spill_bytes / register_bytes) unsupported("more than 128 KiB of spilled registers");
}

Allocated apply_assignment(const MachineProgram& program, const Assignment& assignment, const PassContext& context) {
  require_room_for_spills(assignment.slots);
  return Rewriter(program, assignment, context).run();
}

}  // namespace lockstep::eu
