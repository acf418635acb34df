// Sends, which complete at once, and the wait for a barrier. Lanes act in ascending order.
#pragma once

#include "interpreter/eu/program.h"

namespace lockstep::simulator {

inline constexpr uint32_t barrier_id_mask = 0x8F000000, scratch_offset_mask = ~1023U;

const Step* run_send(Thread& thread, const Step* step);
const Step* run_wait(Thread& thread, const Step* step);

}  // namespace lockstep::simulator
