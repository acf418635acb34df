// Gen9 machine code from instructions that are valid at `Level::allocated`.
#pragma once

#include <span>

#include "compiler/eu/isa/inst.h"
#include "support/bits.h"

namespace lockstep::eu::gen9 {

enum class Compaction : bool { off, on };  // On: an instruction takes 8 bytes in place of 16 wherever it can.

Bytes encode(std::span<const Inst> code, Compaction compaction);

}  // namespace lockstep::eu::gen9
