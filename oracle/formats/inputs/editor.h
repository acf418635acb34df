// Makes a new plan from one that has been tried, by turning the knobs that its run has met.
#pragma once

#include "oracle/formats/inputs/trial.h"
#include "support/random.h"

namespace lockstep::inputs {

// The plans to start from, the most promising first. There is no last.
Plan opening(const Subject& subject, uint32_t number, Random& random);

// A side of 1 is what GLSL gives a workgroup whose size is left to the pipeline. False if the shader has none such.
bool widen_workgroup(const Subject& subject, Plan& plan, Random& random);

// With buffers and images as large as the run has wanted them. None if it lacked nothing that can be given.
std::optional<Plan> with_room(const Trial& trial);

// With no more of each buffer than the run has used.
Plan trimmed(const Trial& trial);

class Editor {
 public:
  Editor(const Subject& subject, const Trial& trial, Random& random)
      : subject_(subject), trial_(trial), knobs_(trial.evidence.knobs), random_(random), plan_(trial.plan) {}

  const Plan& plan() const { return plan_; }

  // editor.cpp
  void flip(const Clue& clue);  // Tries for another outcome of a comparison.
  void set_constant(size_t index, uint64_t value) { plan_.constants[index] = value; }
  void change_constants();  // All that have no values to try. A 0 there often stands for "not known yet".
  void change_contents();
  void change_something();

  // repairs.cpp
  void repair();  // Tries to get round the trial's trouble.
  void rescue();  // Tries to get round one of its losses.

 private:
  enum class Way : uint8_t { down, up, any };

  // editor.cpp
  const Knob* pick(const Knobs& among);
  bool turn_one(const Knobs& among, Way way);  // False if there is none.
  void turn(const Knob& knob, Way way);
  void turn_constant(Way way);
  uint64_t turned(const Knob& knob, Way way);
  size_t index_of(const Knob& knob) const;
  bool raise_quotient(const Knob& knob);
  uint64_t from_clues(const Knob& knob);
  uint64_t other_parameter();
  void assign(const Knob& knob, uint64_t value);
  void restyle(Filling& filling, Way way);

  // repairs.cpp
  void repair_race(const Trouble& trouble);
  void repair_overrun(const Trouble& trouble);
  void repair_slowness(const Trouble& trouble);
  bool repair_loss(const Loss& loss);
  bool single_out();
  void turn_half(const Knobs& among, Way way);
  void shrink_dispatch();
  bool make_address(const Trouble& trouble);

  const Subject& subject_;
  const Trial& trial_;
  const std::vector<Knob>& knobs_;
  Random& random_;
  Plan plan_;
};

}  // namespace lockstep::inputs
