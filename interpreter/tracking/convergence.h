// Whether SPIR-V promises that a workgroup runs a step together.
//
// The machine rejoins lanes as early as it can, but the only promise is this: if all enter a selection or a loop
// together and all leave through its merge block, they are together there. So lanes that meet anywhere else, which is
// at a loop's continue arm, in a case that others fall into, in a goto graph or after a call, may still be apart on a
// device. They stay so until they have left the node around that place.
//
// Under maximal reconvergence a device joins lanes just where the machine does, with one exception: in a switch, only
// those with the same selector need be together.
//
// In a kernel, a subgroup barrier that orders no memory stands where all of a sub-group must meet. They are then
// together for the computation that follows.
#pragma once

#include <vector>

#include "interpreter/ir/machine.h"

namespace lockstep::interpreter {

class Convergence {
 public:
  void before(const Machine& machine, const Step& step);
  bool is_promised(const Machine& machine, std::span<const uint16_t> lanes) const;  // Those of one subgroup.

 private:
  bool are_all_together(const Machine& machine) const { return machine.all_active() && unsettled_.empty(); }

  struct Construct {
    ir::FunctionId function;
    ir::Node node;  // none: the function's body.
    bool operator==(const Construct&) const = default;
  };
  struct Call {
    Origin site;
    ir::FunctionId callee;
  };

  struct Switch {
    Construct construct;
    std::vector<uint64_t> selectors;  // By lane.
  };

  void enter_switch(const Machine& machine, Construct construct, Slot selector);
  void unsettle(const ir::Module& module, Construct construct);
  bool is_inside(const ir::Module& module, const Origin& here, Construct construct) const;

  bool has_met_ = false;
  std::vector<Call> calls_;
  std::vector<Construct> unsettled_;
  std::vector<Switch> switches_;  // Under maximal reconvergence, those around the step.
};

}  // namespace lockstep::interpreter
