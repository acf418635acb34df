// The restrictions on the regions, types and placement of one instruction's operands, from Gen12 on.
#pragma once

#include "compiler/eu/isa/device.h"

namespace lockstep::eu::xe {

const char* broken_restriction(const Device& device, const Inst& inst);  // See `Device`.

}  // namespace lockstep::eu::xe
