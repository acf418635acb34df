// The 8-byte form of an instruction, in which table indices stand for the common values of groups of fields.
#pragma once

#include <cstdint>
#include <optional>

#include "compiler/eu/isa/native.h"
#include "compiler/eu/isa/opcodes.h"

namespace lockstep::eu::gen9 {

// None if the instruction has no compact form. Only ALU instructions get one, so no size depends on a branch offset.
std::optional<uint64_t> compact(const Native& native, Format format);

Native expand(uint64_t compacted, Format format);

}  // namespace lockstep::eu::gen9
