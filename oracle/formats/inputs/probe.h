// Watches a reference run for the search. It follows which knobs each value comes from, with all invocations taken
// together, and counts the run's work in units that do not depend on the machine.
#pragma once

#include <deque>

#include "interpreter/ir/machine.h"
#include "oracle/formats/inputs/evidence.h"
#include "oracle/formats/inputs/subject.h"

namespace lockstep::inputs {

class Probe final : public interpreter::Observer {
 public:
  // It stops the run, as out of steps, once that has done more than `work_limit`.
  Probe(const Subject& subject, const Plan& plan, const Test& test, uint64_t work_limit);

  void begin_workgroup(const interpreter::Machine& machine) override;
  void before(const interpreter::Machine& machine, const interpreter::Step& step) override;
  void after(const interpreter::Machine& machine, const interpreter::Step& step) override;

  Evidence finish() &&;

 private:
  using Machine = interpreter::Machine;
  using Step = interpreter::Step;

  struct StepState {
    Site site;
    uint32_t visits = 0, stores = 0;
    uint32_t size = 1;    // With the steps of the function that it calls.
    uint32_t target = 0;  // Of a jump or a branch.
    bool is_branch = false;
    uint8_t lane_work = 1;
    uint8_t loss = max_losses;  // Its entry in `Evidence::losses`, if it has one.
    Sights sights;
  };

  // probe.cpp
  void start(const Machine& machine);
  Knobs knob(const Knob& wanted);
  Knobs sources_of(const Step& step) const;
  Trouble trouble_at(const Step& step) const;
  void branch(const Machine& machine, const Step& step, StepState& state);
  void alu(const Machine& machine, const Step& step, StepState& state);
  uint32_t stake_of(uint32_t comparison) const;
  void system_value(const Step& step);
  void follow_loss(const Machine& machine);

  // probe_memory.cpp
  void note_reach(const Machine& machine, const Step& step);
  void access(const Machine& machine, const Step& step, StepState& state);
  Knobs load_from_buffer(const Machine& machine, const Step& step, StepState& state);
  bool is_free(Place place) const;
  void array_length(const Machine& machine, const Step& step);
  void note_texels(const Machine& machine, const Step& step);
  void image(const Machine& machine, const Step& step, StepState& state);

  const Subject& subject_;
  const Plan& plan_;
  const Test& test_;
  uint64_t work_limit_;
  Evidence evidence_;
  std::map<std::pair<Knob::Kind, Place>, size_t> known_knobs_;

  bool is_in_subject_ = false;  // And not in the other shader of a draw.
  std::vector<StepState> steps_;
  std::vector<uint32_t> steps_of_clues_;
  Arena<interpreter::Slot, Knobs> slots_;
  std::vector<Knobs> frame_words_, regions_;
  std::array<Knobs, 3> last_branches_;
  Step last_step_;
  Site last_site_;
  StepState* unsettled_ = nullptr;  // Of the last step, while it is not known whether its result is decided.
  bool is_locating_ = false;        // The last step's address may be in no buffer.
  bool is_overrun_ = false;         // It lies outside its buffer or its image.
};

inline void set(Sights& sights, Sight sight, bool is_seen = true) {
  if (is_seen) sights.set(static_cast<size_t>(sight));
}
inline bool has(const Sights& sights, Sight sight) { return sights[static_cast<size_t>(sight)]; }

}  // namespace lockstep::inputs
