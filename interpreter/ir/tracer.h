// Prints each step of a run with its active invocations and results. A step is one component of an instruction.
#pragma once

#include "interpreter/ir/machine.h"
#include "interpreter/trace.h"

namespace lockstep::interpreter {

class Tracer final : public Observer {
 public:
  explicit Tracer(const Trace& trace) : trace_(trace) {}
  void begin_workgroup(const Machine& machine) override;
  void before(const Machine& machine, const Step& step) override;
  void after(const Machine& machine, const Step& step) override;

 private:
  void print(const Machine& machine, const Step& step, Slot shown) const;

  const Trace& trace_;
};

}  // namespace lockstep::interpreter
