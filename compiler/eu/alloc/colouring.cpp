// Colours the interference graph with runs of hardware registers, in the order of first mention. For values of one size
// in SSA form that is a perfect elimination order, so it needs no more registers than are live at once.
//
// If that fails, it keeps some registers back to stage spilled operands and colours again. A value that then finds no
// room evicts the neighbours in the cheapest run, or is spilled itself. Spilling adds no nodes, so one graph is enough.
#include <algorithm>
#include <bit>

#include "compiler/eu/alloc/allocation.h"
#include "compiler/eu/alloc/interference.h"
#include "compiler/eu/program/effects.h"

namespace lockstep::eu {
namespace {

__extension__ using RegisterSet = unsigned __int128;

RegisterSet below(uint32_t count) { return count == 0 ? 0 : ~RegisterSet{0} >> (hardware_registers - count); }

uint32_t lowest(RegisterSet set) {
  const auto low = static_cast<uint64_t>(set);
  return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<uint64_t>(set >> 64));
}

// Runs that start at a multiple of their size leave gaps that others of that size fit.
RegisterSet preferred_starts(uint32_t size) {
  const uint64_t pattern = size >= 4 ? 0x1111111111111111 : size >= 2 ? 0x5555555555555555 : ~uint64_t{0};
  return RegisterSet{pattern} << 64 | pattern;
}

uint32_t largest_instruction(const MachineProgram& program) {
  uint32_t largest = 0;
  for (const Inst& inst : program.code) {
    uint32_t registers = is_register(inst.dst) ? written_by(inst).registers() : 0;
    for (unsigned i = 0; i < inst.src.size(); ++i) {
      if (is_register(inst.src[i]) && inst.src[i].number != payload_register) registers += read_by(inst, i).registers();
    }
    largest = std::max(largest, registers);
  }
  return largest;
}

class Colouring {
 public:
  Colouring(const MachineProgram& program, const Interference& graph) : program_(program), graph_(graph) {}

  // Returns false if a value does not fit below `limit` and spilling is not allowed.
  bool colour(uint32_t limit, bool may_spill) {
    places_.assign(program_.register_count(), 0);
    const RegisterSet usable = below(limit) & ~below(size(payload_register));
    for (uint32_t number : graph_.order) {
      RegisterSet taken = ~usable;
      for (uint32_t other : graph_.earlier_neighbours[number]) taken |= places_[other];
      RegisterSet starts = ~taken;
      for (uint32_t i = 1; i < size(number); ++i) starts &= ~taken >> i;
      if (starts != 0) {
        const RegisterSet preferred = starts & preferred_starts(size(number));
        places_[number] = below(size(number)) << lowest(preferred != 0 ? preferred : starts);
      } else if (may_spill) {
        evict_for(number, limit);
      } else {
        return false;
      }
    }
    return true;
  }

  Assignment assignment() const {
    Assignment result{.homes = std::vector<Home>(program_.register_count()), .registers = size(payload_register)};
    for (uint32_t number : graph_.order) {
      if (places_[number] == 0) {
        result.homes[number] = {true, std::exchange(result.slots, result.slots + size(number))};
      } else {
        result.homes[number] = {false, lowest(places_[number])};
        result.registers = std::max(result.registers, result.homes[number].first + size(number));
      }
    }
    return result;
  }

 private:
  uint32_t size(uint32_t number) const { return program_.registers[number].size; }

  void evict_for(uint32_t number, uint32_t limit) {
    std::array<float, hardware_registers> cost_at{};
    for (uint32_t other : graph_.earlier_neighbours[number]) {
      if (places_[other] == 0) continue;
      const uint32_t first = lowest(places_[other]);
      for (uint32_t r = first; r < first + size(other); ++r)
        cost_at[r] = std::max(cost_at[r], graph_.spill_cost[other]);
    }
    float best = graph_.spill_cost[number] * static_cast<float>(size(number));
    for (uint32_t first = size(payload_register); first + size(number) <= limit; ++first) {
      float cost = 0;
      for (uint32_t r = first; r < first + size(number); ++r) cost += cost_at[r];
      if (cost >= best) continue;
      best = cost;
      places_[number] = below(size(number)) << first;
    }
    for (uint32_t other : graph_.earlier_neighbours[number]) {
      if ((places_[other] & places_[number]) != 0) places_[other] = 0;
    }
  }

  const MachineProgram& program_;
  const Interference& graph_;
  std::vector<RegisterSet> places_;  // Empty if spilled.
};

}  // namespace

Assignment colour_registers(const MachineProgram& program, const PassContext& context) {
  const Interference graph = find_interference(program, context);
  const uint32_t budget = std::min(context.options.registers, hardware_registers);
  Colouring colouring(program, graph);
  if (colouring.colour(budget, false)) return colouring.assignment();

  const uint32_t staged = largest_instruction(program);
  const uint32_t limit = std::max(budget, program.registers[payload_register].size + staged) - staged;
  colouring.colour(limit, true);
  Assignment assignment = colouring.assignment();
  assignment.staging = limit;
  assignment.registers = limit + staged;
  return assignment;
}

}  // namespace lockstep::eu
