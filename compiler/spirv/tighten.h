// The IR has no RelaxedPrecision, scopes or incoherent buffers, so our reading of a Vulkan shader can promise more than
// the shader does.
#pragma once

#include <optional>
#include <string_view>

#include "compiler/spirv/reader.h"

namespace lockstep::spirv {

// Edits a valid module to promise what we read, and changes nothing else: it loses RelaxedPrecision and
// RestrictPointer, its barriers and atomics get the scope and the order that we assume, and buffers and images that a
// barrier orders become Coherent. Names one thing that it changed, if any; a second call changes nothing.
std::optional<std::string_view> tighten(Binary& binary);

}  // namespace lockstep::spirv
