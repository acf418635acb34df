// The command streamer of a GPU: it walks a submitted batch and runs each compute dispatch on the simulator.
// State for drawing is skipped; a command with an effect that it lacks is unsupported by name.
#pragma once

#include <map>
#include <span>

#include "compiler/eu/isa/device.h"
#include "interpreter/launch.h"
#include "oracle/targets/intel/gpu_state.h"

namespace lockstep::intel {

class Gpu {
 public:
  Gpu(const eu::Device& device, int memory_fd);
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  // The outcome is that of the first dispatch that fails; the step limit is for each.
  Outcome submit(const Submission& submission, const RunOptions& options);
  uint64_t dispatches() const { return dispatches_; }  // That have run to their end.

 private:
  const eu::Device& device_;
  uint8_t* memory_;
  std::map<uint32_t, Context> contexts_;
  uint64_t dispatches_ = 0;
};

}  // namespace lockstep::intel
