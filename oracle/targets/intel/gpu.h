// The command streamer of a Skylake: it walks a submitted batch and runs each compute dispatch on the simulator.
// State for drawing is skipped; a command with an effect that it lacks is unsupported by name.
#pragma once

#include <map>
#include <span>

#include "compiler/eu/isa/device.h"
#include "interpreter/launch.h"
#include "oracle/targets/intel/render_node.h"

namespace lockstep::intel {

// What lasts from one batch to the next. The last two are offsets from `dynamic_base`.
struct Context {
  uint64_t surface_base = 0, dynamic_base = 0, instruction_base = 0;
  uint32_t scratch_bytes = 0;
  std::map<uint32_t, uint32_t> registers;
  uint32_t constants = 0, descriptors = 0;
};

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
