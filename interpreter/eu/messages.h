// Sends, which complete at once, and the wait for a barrier. Lanes act in ascending order.
#pragma once

#include "interpreter/eu/executable.h"

namespace lockstep::simulator {

inline constexpr uint32_t barrier_id_mask = 0x8F000000, scratch_offset_mask = ~1023U;

// A copy of the instruction. If it has a late descriptor, the copy holds a0's present value as an immediate one.
eu::Inst with_descriptor(const Thread& thread, eu::Inst inst);

const Step* run_send(Thread& thread, const Step* step);
const Step* run_sync(Thread& thread, const Step* step);
const Step* run_wait(Thread& thread, const Step* step);

}  // namespace lockstep::simulator
