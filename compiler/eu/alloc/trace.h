// A program and its allocation as the checker sees them.
//
// A *unit* is 32 bytes of a virtual register, and a *location* a hardware register or a scratch slot. A *fact* is a
// pair of them that the code uses.
#pragma once

#include <algorithm>

#include "compiler/eu/alloc/allocation.h"
#include "compiler/eu/isa/message.h"
#include "compiler/eu/program/blocks.h"
#include "compiler/eu/program/effects.h"

namespace lockstep::eu::checking {

inline constexpr uint32_t none = ~0U, all_bytes = ~0U;

enum class Action : uint8_t {
  read,
  write,           // Under the mask.
  write_all,       // Without it.
  copy,            // A fill or a spill of all lanes.
  copy_own_dword,  // A spill under the mask.
};

struct Event {
  Action action;
  uint32_t fact;
  uint32_t operand;  // The bytes read or surely written; for a copy, the fact that it reads.
};

struct Fact {
  uint32_t unit, location;
  uint32_t next_of_unit;
};

struct Unit {
  uint32_t first_fact = none;
  uint32_t bytes_read = 0, bytes_written = 0;  // Anywhere in the program. A byte matters only if it is in both.
  bool dword_lanes = true;

  uint32_t bytes_that_matter() const { return bytes_read & bytes_written; }
};

// Turns the two programs into events on facts.
struct Trace {
  Trace(const MachineProgram& original, const Allocated& allocated) {
    uint32_t count = 0;
    for (const VirtualRegister& reg : original.registers) first_unit.push_back(std::exchange(count, count + reg.size));
    units.resize(count);
    facts.reserve(count);
    events.reserve(size_t{5} * allocated.program.size());
    auto transfer = allocated.transfers.begin();
    auto expected = original.code.begin();
    for (const Inst& inst : allocated.program.code) {
      const bool moves = transfer != allocated.transfers.end() && transfer->position == first_event.size();
      first_event.push_back(static_cast<uint32_t>(events.size()));
      if (moves) {
        add_transfer(inst, *transfer++);
      } else {
        LOCKSTEP_CHECK(expected != original.code.end() && expected->op == inst.op);
        add_instruction(inst, *expected++);
      }
    }
    LOCKSTEP_CHECK(expected == original.code.end());
    first_event.push_back(static_cast<uint32_t>(events.size()));
    for (uint32_t unit = 0; unit < original.registers[payload_register].size; ++unit)
      units[unit].bytes_written = all_bytes;
  }

  std::span<const Event> events_of(const BasicBlock& block) const {
    return std::span(events).subspan(first_event[block.begin], first_event[block.end] - first_event[block.begin]);
  }

  uint32_t fact(uint32_t unit, uint32_t location) {
    uint32_t found = units[unit].first_fact;
    while (found != none && facts[found].location != location) found = facts[found].next_of_unit;
    if (found != none) return found;
    facts.push_back({unit, location, units[unit].first_fact});
    locations = std::max(locations, location + 1);
    return units[unit].first_fact = static_cast<uint32_t>(facts.size() - 1);
  }

  void add_access(Action action, const Footprint& footprint, const Operand& placed, bool certain) {
    const auto location = static_cast<uint32_t>(placed.byte(register_bytes)) / register_bytes;
    for (uint32_t i = 0; i < footprint.registers(); ++i) {
      const uint32_t part = footprint.first_register() + i, unit = first_unit[footprint.number] + part;
      const auto bytes = static_cast<uint32_t>(footprint.mask(part * register_bytes, 0));
      (action == Action::read ? units[unit].bytes_read : units[unit].bytes_written) |= bytes;
      events.push_back({action, fact(unit, location + i), certain ? bytes : 0});
    }
  }

  void add_instruction(const Inst& placed, const Inst& inst) {
    for (unsigned i = 0; i < inst.src.size(); ++i) {
      if (is_register(inst.src[i])) add_access(Action::read, read_by(inst, i), placed.src[i], true);
    }
    if (!is_register(inst.dst)) return;
    const Footprint written = written_by(inst);
    add_access(inst.no_mask ? Action::write_all : Action::write, written, placed.dst, !writes_some_channels(inst));
    const uint32_t pitch = is_send(inst.op) ? (written.end - written.begin) / inst.exec_size : written.pitch;
    for (uint32_t i = 0; i < written.registers(); ++i) {
      units[first_unit[written.number] + written.first_register() + i].dword_lanes &= pitch == 4;
    }
  }

  // `claim` is the allocator's word on which unit a spill or fill moves. A false claim cannot hide an error: only the
  // claimed unit's fact becomes fresh, and only if the fact that it is copied from was fresh.
  void add_transfer(const Inst& send, const Transfer& claim) {
    const Message message = unpack(send.descriptor).or_throw();
    const bool fills = message.kind == MessageKind::scratch_read;
    for (uint32_t i = 0; i < message.count; ++i) {
      const uint32_t unit = first_unit[claim.number] + claim.first + i;
      const uint32_t in_slot = fact(unit, hardware_registers + message.scratch_offset / register_bytes + i);
      const uint32_t in_register = fact(unit, (fills ? send.dst : send.src[1]).number + i);
      const Action action = message.simd == 0 ? Action::copy : Action::copy_own_dword;
      events.push_back({action, fills ? in_register : in_slot, fills ? in_slot : in_register});
    }
  }

  std::vector<uint32_t> first_unit;  // Of each virtual register.
  std::vector<Unit> units;
  std::vector<Fact> facts;
  std::vector<Event> events;
  std::vector<uint32_t> first_event;  // Of each allocated instruction.
  uint32_t locations = hardware_registers;
};

}  // namespace lockstep::eu::checking
