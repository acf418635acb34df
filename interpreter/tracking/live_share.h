// Measures how much of what a test executes can affect a checked word: a backward slice of the executed steps, with
// all lanes of a step taken together. Instructions that only rearrange values have no step and count on neither side.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "interpreter/ir/machine.h"

namespace lockstep::interpreter {

class LiveShare final : public Observer {
 public:
  void begin_workgroup(const Machine& machine) override;
  void before(const Machine& machine, const Step& step) override;
  void after(const Machine& machine, const Step& step) override;

  double share(const std::function<bool(uint32_t buffer, uint32_t offset)>& is_checked) const;

 private:
  struct Event {
    uint32_t first_input = 0;
    uint32_t instruction = 0;  // Numbers the executions of IR instructions; 0 for a step that is part of none.
    uint64_t scope = 0;        // The innermost loop, region or function around it.
    bool leaves_scope = false;
  };

  void record(const Machine& machine, const Step& step);

  std::vector<Event> events_{1};
  std::vector<uint32_t> inputs_;
  Arena<Slot, uint32_t> definitions_;
  std::vector<uint32_t> latest_;                    // The last event of each step.
  std::unordered_map<uint64_t, uint32_t> writers_;  // By region and offset.
  uint32_t buffers_ = 0;
  Origin previous_;
  uint32_t instructions_ = 0;
  std::vector<uint32_t> drawing_;  // Events that decide texels, which are all taken to be checked.
};

}  // namespace lockstep::interpreter
