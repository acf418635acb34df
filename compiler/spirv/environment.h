// SPIR-V versions by their AmberScript names.
#pragma once

#include <cstdint>
#include <string_view>

#include "compiler/spirv/tools.h"

namespace lockstep::spirv {

bool is_environment(std::string_view name);

// The N of SPIR-V 1.N for a TARGET_ENV. Rejects an unknown name.
unsigned minor_version(const Source& source, std::string_view environment);

}  // namespace lockstep::spirv
