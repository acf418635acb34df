#include "interpreter/eu/branches.h"

#include <utility>

#include "interpreter/eu/thread.h"

namespace lockstep::simulator {
namespace {

using eu::Opcode;

bool repeats(const eu::Inst& inst) { return inst.op == Opcode::while_ || inst.backward; }

const Step* jump(Thread& thread, uint32_t site, uint32_t target) {
  thread.count_steps(site, target);
  return thread.executable.entry(target);
}

// A call or a return of one channel decides for all.
uint32_t taking_channels(const Thread& thread, const Step& step) {
  const uint32_t holds = thread.any_predicate(step) & step.channels.all;
  if (step.channels.count == 1) return holds != 0 ? thread.active : 0;
  return thread.active & holds << step.channels.first;
}

// What a call saves. Hardware has a byte address for `site`.
struct ReturnState {
  uint32_t site, callers;
};

}  // namespace

std::optional<uint32_t> parking_site(const eu::Inst& inst, uint32_t site) {
  if (repeats(inst) || inst.op == Opcode::call) return site + 1;
  if (inst.op == Opcode::if_) return inst.jip;
  if (inst.op == Opcode::break_) return inst.uip + 1;
  return has_uip(inst.op) ? std::optional(inst.uip) : std::nullopt;
}

const Step* run_branch(Thread& thread, const Step* step) {
  const Executable& executable = thread.executable;
  const uint32_t site = step->site;
  const eu::Inst& inst = executable.code[site];
  const uint32_t holds = thread.any_predicate(*step) << inst.first_channel;
  if (inst.op == Opcode::jmpi) return (holds & 1) != 0 ? jump(thread, site, inst.jip) : step + 1;

  // Active channels outside the instruction's own range follow the thread.
  const uint32_t range = step->channels.all << inst.first_channel;
  if (step->index != 0) {
    // After Gen9, a forward goto takes the true channels.
    const bool false_ones_leave = inst.op == Opcode::if_ || repeats(inst) ||
                                  (inst.op == Opcode::goto_ && executable.device.generation == eu::Generation::gen9);
    const uint32_t leaving = thread.active & range & (false_ones_leave ? ~holds : holds);
    thread.parked[step->index] |= leaving;
    thread.active &= ~leaving;
  }

  const bool any_left = (thread.active & range) != 0;
  if ((inst.op == Opcode::endif || inst.op == Opcode::join) && thread.active != 0) return step + 1;
  if (repeats(inst)) return any_left ? jump(thread, site, inst.backward ? inst.uip : inst.jip) : step + 1;
  const bool other_arm_wakes = inst.op == Opcode::else_ && thread.parked[executable.places[site + 1]] != 0;
  const bool is_last_join = inst.jip == site;
  return any_left || other_arm_wakes || is_last_join ? step + 1 : jump(thread, site, inst.jip);
}

const Step* run_call(Thread& thread, const Step* step) {
  const Executable& executable = thread.executable;
  const eu::Inst& inst = executable.code[step->site];
  const uint32_t calling = taking_channels(thread, *step);
  if (calling == 0) return step + 1;
  thread.parked[step->index] |= thread.active & ~calling;
  thread.set(thread.offset_of(inst.dst), ReturnState{step->site + 1, thread.callers});
  thread.active = calling;
  thread.callers = calling;
  return jump(thread, step->site, inst.jip);
}

const Step* run_return(Thread& thread, const Step* step) {
  const Executable& executable = thread.executable;
  const auto back = thread.get<ReturnState>(thread.offset_of(executable.code[step->site].src[0]));
  if (back.site - 1 >= executable.code.size() || executable.code[back.site - 1].op != Opcode::call) {
    thread.stop(Status::undefined, step->site, "its return address is not that of a call");
  }
  const uint32_t returning = taking_channels(thread, *step);
  thread.parked[executable.places[back.site]] |= returning;
  thread.active &= ~returning;
  thread.callers &= ~returning;
  if (thread.callers != 0) return step + 1;
  thread.callers = back.callers;
  return jump(thread, step->site, back.site);
}

const Step* run_wake(Thread& thread, const Step* step) {
  thread.active |= std::exchange(thread.parked[step->index], 0);
  return step + 1;
}

}  // namespace lockstep::simulator
