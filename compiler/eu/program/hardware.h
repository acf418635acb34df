// The back end compiles for Gen9 alone, and only this file says so. Code that must serve every generation, such as the
// simulator, takes a `Device` and does not include it.
#pragma once

#include "compiler/eu/isa/gen9/descriptors.h"
#include "compiler/eu/isa/gen9/device.h"
#include "compiler/eu/isa/gen9/encoder.h"

namespace lockstep::eu {

inline constexpr const Device& hardware = gen9::device;

using gen9::hardware_registers;
using gen9::max_workgroup_threads;
using gen9::register_bytes;

using gen9::layout;
using gen9::pack;
using gen9::unpack;

using gen9::Compaction;
using gen9::encode;

}  // namespace lockstep::eu
