// Removes instructions whose results nothing reads, in one backward sweep over counts of reads.
#include "compiler/eu/passes/passes.h"
#include "compiler/eu/program/effects.h"

namespace lockstep::eu {
namespace {

constexpr StateSet always_wanted = State::memory | State::float_control;

// Which of the flag and the accumulator a later instruction of the block reads.
class WantedState {
 public:
  bool wants_any(StateSet state) const { return (state & (always_wanted | in_active_lanes_ | in_all_lanes_)) != 0; }

  void step_back_over(const Inst& inst) {
    const StateSet written = is_predicated(inst) ? 0 : state_written(inst);
    in_active_lanes_ &= static_cast<StateSet>(~written);
    // A ballot clears the whole flag, sets the bits of some active lanes, and reads all of it.
    if (inst.no_mask) in_all_lanes_ &= static_cast<StateSet>(~written);
    (inst.no_mask ? in_all_lanes_ : in_active_lanes_) |= state_read(inst);
  }

 private:
  StateSet in_active_lanes_ = 0, in_all_lanes_ = 0;
};

}  // namespace

bool eliminate_dead_code(MachineProgram& program, const PassContext&) {
  AccessCounts counts(program);
  WantedState wanted;
  bool progress = false;
  for (uint32_t at = program.size(); at-- > 0;) {
    Inst& inst = program.code[at];
    const bool result_read = is_register(inst.dst) && counts.reads[inst.dst.number] != 0;
    if (result_read || is_control(inst) || wanted.wants_any(state_written(inst))) {
      wanted.step_back_over(inst);
      if (inst.op != Opcode::cmp || !is_register(inst.dst) || result_read) continue;
      inst.dst = null_destination(inst.dst.type);
      progress = true;
    } else {
      counts.forget_reads(inst);
      inst = {};
    }
  }
  return sweep(program) || progress;
}

}  // namespace lockstep::eu
