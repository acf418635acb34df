// Register allocation: colouring, then rewriting with spills, then a check of the result that trusts neither.
#pragma once

#include <optional>
#include <string>

#include "compiler/eu/passes/passes.h"

namespace lockstep::eu {

struct Home {
  bool spilled = false;
  uint32_t first = 0;  // A hardware register, or if spilled a slot of scratch memory of the same size.
};

struct Assignment {
  std::vector<Home> homes;  // Of each virtual register.
  uint32_t slots = 0;
  uint32_t staging = 0;    // From here on, registers hold spilled operands for the length of one instruction.
  uint32_t registers = 0;  // One more than the highest in use.
};

void require_room_for_spills(uint32_t slots);  // Or else the program is unsupported.

// Within `options.registers`, unless the payload and the operands of one instruction need more.
Assignment colour_registers(const MachineProgram& program, const PassContext& context);

// An instruction that moves part of a spilled register, from its `first` hardware register on.
struct Transfer {
  uint32_t position = 0;
  uint32_t number = 0, first = 0;
};

struct Allocated {
  MachineProgram program;
  std::vector<Transfer> transfers;  // In order. All other instructions are those of the original, one for one.
  uint32_t spills = 0, fills = 0;
};

Allocated apply_assignment(const MachineProgram& program, const Assignment& assignment, const PassContext& context);

// Says which read, if any, may not find the value that it finds in the original.
std::optional<std::string> check_allocation(const MachineProgram& original, const Allocated& allocated);

}  // namespace lockstep::eu
