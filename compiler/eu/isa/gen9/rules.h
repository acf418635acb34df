// Gen9's restrictions on the regions, types, immediates and placement of one instruction's operands.
#pragma once

#include "compiler/eu/isa/inst.h"
#include "compiler/eu/isa/level.h"

namespace lockstep::eu::gen9 {

const char* broken_restriction(const Inst& inst, Level level);  // See `Device`.

}  // namespace lockstep::eu::gen9
