// Whether SPIR-V promises that a workgroup runs a step together.
//
// The machine rejoins lanes as early as it can, but the only promise is this: if all enter a selection or a loop
// together and all leave through its merge block, they are together there. So lanes that meet anywhere else, which is
// at a loop's continue arm, in a case that others fall into, in a goto graph or after a call, may still be apart on a
// device. They stay so until they have left the node around that place.
#pragma once

#include <vector>

#include "interpreter/ir/machine.h"

namespace lockstep::interpreter {

class Convergence {
 public:
  void before(const Machine& machine, const Step& step);
  bool is_promised(const Machine& machine) const { return machine.all_active() && unsettled_.empty(); }

 private:
  struct Construct {
    ir::FunctionId function;
    ir::Node node;  // none: the function's body.
    bool operator==(const Construct&) const = default;
  };
  struct Call {
    Origin site;
    ir::FunctionId callee;
  };

  void unsettle(const ir::Module& module, Construct construct);
  bool is_inside(const ir::Module& module, const Origin& here, Construct construct) const;

  std::vector<Call> calls_;
  std::vector<Construct> unsettled_;
};

}  // namespace lockstep::interpreter
