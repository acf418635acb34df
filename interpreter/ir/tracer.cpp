#include "interpreter/ir/tracer.h"

#include <fmt/format.h>

namespace lockstep::interpreter {
namespace {

// In hexadecimal, with invocation 0 in the lowest bit.
std::string mask_of(const Machine& machine) {
  std::vector<unsigned> digits((machine.invocations() + 3) / 4);
  for (const uint32_t lane : machine.active()) digits[digits.size() - 1 - lane / 4] |= 1U << lane % 4;
  std::string text;
  for (const unsigned digit : digits) text += "0123456789abcdef"[digit];
  return text;
}

std::string values_of(const Machine& machine, Slot slot) {
  std::string text = "  ->";
  uint32_t next = 0;
  for (const uint32_t lane : machine.active()) {
    for (; next++ < lane;) text += " -";
    text += fmt::format(" {:x}", machine.get(slot, lane));
  }
  for (; next < machine.invocations(); ++next) text += " -";
  return text;
}

}  // namespace

void Tracer::begin_workgroup(const Machine& machine) {
  const auto [x, y, z] = machine.workgroup();
  trace_.print(fmt::format("workgroup {} {} {}", x, y, z));
}

// A branch shows its condition.
void Tracer::before(const Machine& machine, const Step& step) {
  if (step.action == Action::jump_unless) print(machine, step, step.src[0]);
  if (step.action == Action::jump || step.action == Action::call) print(machine, step, Slot::none);
}

// A store shows what it wrote.
void Tracer::after(const Machine& machine, const Step& step) {
  if (step.action != Action::forget) print(machine, step, step.action == Action::store ? step.src[1] : step.dst);
}

void Tracer::print(const Machine& machine, const Step& step, Slot shown) const {
  const uint32_t index = machine.index_of_step(step);
  if (machine.code().origins[index].value == ir::Value::none) return;
  trace_.print(fmt::format("mask {}  {}{}", mask_of(machine), machine.code().describe(index),
                           shown == Slot::none ? "" : values_of(machine, shown)));
}

}  // namespace lockstep::interpreter
