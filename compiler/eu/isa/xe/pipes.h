// Which part of an execution unit runs an instruction, as far as the software scoreboard cares.
#pragma once

#include <cstdint>
#include <optional>

#include "compiler/eu/isa/device.h"

namespace lockstep::eu::xe {

inline constexpr size_t pipe_count = static_cast<size_t>(Pipe::all);

bool takes_token(const Device& device, const Inst& inst);  // It finishes out of order.

// None for `sync`, and for an instruction that takes a token.
std::optional<Pipe> pipe_of(const Device& device, const Inst& inst);

// A bit for each pipe in which the instruction's distance counts.
uint8_t awaited_pipes(const Device& device, const Inst& inst);

// An instruction has finished once so many more have entered its pipe.
unsigned depth_of(Pipe pipe);

}  // namespace lockstep::eu::xe
