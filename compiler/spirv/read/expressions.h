// Spells SPIR-V instructions as their source may have: "tile[i + 1]". What has no name shows as "...".
#pragma once

#include <string>
#include <string_view>

#include "compiler/spirv/read/debug_info.h"

namespace lockstep::spirv::reading {

// What the instruction accesses, tests or computes. Empty if no part of that has a name.
std::string subject_of(const DebugInfo& debug, Instruction in);

// Without what clang adds: a parameter "p" is kept in "p.addr", and the local array "tile" of a kernel "k" is "k.tile".
std::string_view without_clangs_affixes(std::string_view name);

}  // namespace lockstep::spirv::reading
