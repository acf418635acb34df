#include "compiler/eu/program/lay_out.h"

#include <algorithm>

namespace lockstep::eu {
namespace {

Inst unmasked_move(unsigned width, const Operand& dst, const Operand& from) {
  return {.op = Opcode::mov,
          .exec_size = static_cast<uint8_t>(width),
          .no_mask = true,
          .dst = as_destination(dst),
          .src = {from}};
}

// The widest rows that stay within a register. The compaction tables have <8;8,1> but not <1;1,0>.
Region hardware_region(const Operand& operand, unsigned exec_size) {
  const unsigned stride = stride_of(operand), pitch = pitch_of(operand);
  if (exec_size == 1 || stride == 0) return {};
  const unsigned width = std::min({exec_size, 8U, register_bytes / pitch});
  const bool aligned = static_cast<unsigned>(operand.offset) % (width * pitch) < pitch;
  if (stride > 4 || width == 1 || !aligned) return operand.region;
  return {static_cast<uint8_t>(width * stride), static_cast<uint8_t>(width), static_cast<uint8_t>(stride)};
}

class Layout {
 public:
  Layout(const MachineProgram& program, std::vector<Inst>& code)
      : program_(program), code_(code), allocated_(program.level == Level::allocated), position_(program.labels) {}

  uint32_t run() {
    code_.clear();
    code_.reserve(program_.size() + program_.size() / 8);
    const uint32_t registers = allocated_ ? hardware_registers : place_registers();
    for (const Inst& inst : program_.code) append(inst);
    link_branches();
    return registers;
  }

 private:
  // Lays the virtual registers that the code names end to end, and returns how many hardware registers they fill.
  // Operands in other files have the number 0, which maps to itself.
  uint32_t place_registers() {
    base_.resize(program_.register_count() + 1);  // `private_memory_offset` has the number 1.
    base_[payload_register] = 1;
    for (const Inst& inst : program_.code) {
      base_[inst.dst.number] = 1;
      for (const Operand& operand : inst.src) base_[operand.number] = 1;
    }
    uint32_t used = 0;
    for (uint32_t number = 0; number < program_.register_count(); ++number) {
      used += std::exchange(base_[number], used) * program_.registers[number].size;
    }
    return used;
  }

  void append(const Inst& inst) {
    if (inst.jip != 0) position_[inst.jip] = static_cast<uint32_t>(code_.size());
    if (inst.op == Opcode::nop) return;
    if (inst.op == Opcode::goto_ && !inst.backward) return append_forward_goto(inst);
    Inst& placed = code_.emplace_back(inst);
    if (!allocated_) {
      placed.dst.number = base_[inst.dst.number];
      for (unsigned i = 0; i < inst.src.size(); ++i) placed.src[i].number = base_[inst.src[i].number];
    }
    if (inst.exec_size == 1 || (allocated_ && is_alu(inst.op))) {
      if (inst.src[1] == private_memory_offset) placed.src[1] = word(program_.spill_bytes);
      for (Operand& operand : placed.src) operand.region = hardware_region(operand, inst.exec_size);
    }
    if (is_gather(inst)) expand_gather();
    if (inst.descriptor_in_a0) expand_descriptor();
    if (allocated_ && inst.descriptor.ends_thread()) expand_end_of_thread();
  }

  // The hardware's forward goto takes the channels whose predicate fails, so to take all it needs a cleared flag.
  void append_forward_goto(Inst inst) {
    if (is_predicated(inst)) {
      inst.invert_predicate = !inst.invert_predicate;
    } else {
      code_.push_back(unmasked_move(1, flag_register(inst.flag), word(0)));
      inst.predicate = Predicate::normal;
    }
    code_.push_back(inst);
  }

  // An address in a0 has only 16 bits, too few for a file of virtual registers. So before allocation a0 holds only the
  // offset within the table, and the operand keeps its register number.
  void expand_gather() {
    Inst gather = code_.back();
    Operand& table = gather.src[0];
    Inst& addresses = code_.back();
    addresses.op = Opcode::add;
    addresses.dst = destination(File::address, 0, Type::uw);
    addresses.src = {gather.src[1],
                     immediate(Type::uw, allocated_ ? static_cast<uint64_t>(table.byte(register_bytes)) : 0)};
    if (allocated_) table.number = table.offset = 0;
    table.region = {Region::address_per_row, 1, 0};
    table.bits = 0;
    gather.src[1] = {};
    code_.push_back(gather);
  }

  void expand_descriptor() {
    Inst send = code_.back();
    code_.back() = unmasked_move(1, source(File::address, 0, Type::ud), std::exchange(send.src[2], {}));
    code_.push_back(send);
  }

  // Nothing else is live any more, so the last registers are free whatever the budget.
  void expand_end_of_thread() {
    Inst send = code_.back();
    code_.pop_back();
    const auto from = static_cast<uint32_t>(send.src[0].byte(register_bytes) / register_bytes);
    const uint32_t length = send.descriptor.first_length(), to = hardware_registers - length;
    for (uint32_t i = length; i-- > 0;) {
      code_.push_back(
          unmasked_move(8, source(File::grf, to + i, Type::ud), source(File::grf, from + i, Type::ud, 0, {8, 8, 1})));
    }
    send.src[0] = source(File::grf, to, Type::ud);
    code_.push_back(send);
  }

  // UIP is where leaving channels go. JIP is where the thread goes when none is left: the next place where any could
  // wake, in this construct or the one around it.
  void link_branches() {
    struct Construct {
      uint32_t wake = 0;  // 0: none follows.
      uint32_t end = 0;
      uint32_t loop_start = 0;
    };
    std::vector<Construct> open(1);
    for (auto at = static_cast<uint32_t>(code_.size()); at-- > 0;) {
      Inst& inst = code_[at];
      if (!is_branch(inst.op)) continue;
      while (open.back().loop_start > at) open.pop_back();
      const Construct inner = open.back();
      const uint32_t target = position_[inst.uip];
      inst.jip = inner.wake != 0 ? inner.wake : at + 1;
      inst.uip = has_uip(inst.op) ? target : 0;
      switch (inst.op) {
        case Opcode::if_:
          inst.jip = target;
          inst.uip = inner.end;
          open.pop_back();
          break;
        case Opcode::else_:
          inst.jip = target;
          open.back().wake = at;
          break;
        case Opcode::endif: open.push_back({at, at}); break;
        case Opcode::while_:
          inst.jip = target;
          open.push_back({at, at, target});
          break;
        case Opcode::break_: inst.uip = target - 1; break;
        case Opcode::halt: inst.jip = target; break;
        case Opcode::join: open.back().wake = at; break;
        default: break;
      }
    }
  }

  const MachineProgram& program_;
  std::vector<Inst>& code_;
  bool allocated_;
  std::vector<uint32_t> position_;  // Of each label.
  std::vector<uint32_t> base_;      // Of each virtual register.
};

}  // namespace

void lay_out(const MachineProgram& program, Kernel& kernel) {
  kernel.device = &hardware;
  kernel.interface = program.interface;
  kernel.interface.scratch_bytes += program.spill_bytes;
  kernel.level = program.level;
  kernel.registers = Layout(program, kernel.code).run();
}

}  // namespace lockstep::eu
