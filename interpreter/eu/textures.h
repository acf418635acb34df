// Sampler and typed messages of outside code, on surfaces as a driver lays them out.
#pragma once

#include <list>

#include "interpreter/eu/exchange.h"

namespace lockstep::simulator {

// For one dispatch.
class Textures {
 public:
  Textures(DeviceMemory& memory, uint32_t sampler_states) : memory_(memory), sampler_states_(sampler_states) {}

  void serve(const Exchange& exchange, const Surface& surface);

 private:
  // An image as the interpreter's texture unit takes it. No dispatch writes what it samples.
  struct Copy {
    Surface of;
    Memory memory;
  };

  Memory& copy_of(const Surface& surface);
  void ask_sampler(const Exchange& exchange, const Surface& surface);

  DeviceMemory& memory_;
  uint32_t sampler_states_;
  std::list<Copy> copies_;
};

}  // namespace lockstep::simulator
