// Runs an EU kernel, as instructions or as machine code. docs/internals/simulator.md says what is exact and what is a
// model.
#pragma once

#include "compiler/eu/kernel.h"
#include "interpreter/launch.h"
#include "interpreter/memory.h"

namespace lockstep::simulator {

// Runs one dispatch. Instructions must have passed `eu::validate`; a binary is decoded and validated here, and one that
// fails is `Status::undefined`.
Outcome run(const eu::Kernel& kernel, const Launch& launch, Memory& memory, const RunOptions& options);

// The same for the kernel's binary, which `load` (decoder.h) has already turned into `decoded`.
Outcome run(const eu::Kernel& kernel, std::span<const eu::Inst> decoded, const Launch& launch, Memory& memory,
            const RunOptions& options);

}  // namespace lockstep::simulator
