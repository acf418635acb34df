// SPIR-V versions by their AmberScript names, and the extensions that are newer than the libraries we link.
#pragma once

#include <cstdint>
#include <string_view>

#include "compiler/spirv/tools.h"

namespace lockstep::spirv {

// The N of SPIR-V 1.N for a TARGET_ENV. Rejects an unknown name.
unsigned minor_version(const Source& source, std::string_view environment);

// For a source that failed to compile: if it asks for a real extension that `tool` is too old for, says `unsupported`.
void blame_newer_extension(const Source& source, std::string_view tool);

}  // namespace lockstep::spirv
