// The 8-byte form of an instruction from Gen12 on.
#pragma once

#include <cstdint>

#include "compiler/eu/isa/device.h"
#include "compiler/eu/isa/native.h"

namespace lockstep::eu::xe {

Native expand(Generation generation, uint64_t compacted, Format format);

}  // namespace lockstep::eu::xe
