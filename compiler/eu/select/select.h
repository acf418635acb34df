// Instruction selection.
#pragma once

#include "compiler/bugs.h"
#include "compiler/eu/program/program.h"
#include "compiler/options.h"

namespace lockstep::eu {

// The module's pinned subgroup size; else the width asked for, or the widest whose values seem to fit the registers.
// Those two are widened until a workgroup has at most 56 threads.
unsigned choose_simd(const ir::Module& module, const CompileOptions& options);

// Takes the lowered form, and calls `unsupported` for anything else.
MachineProgram select_instructions(const ir::Module& module, unsigned simd, const Plants& plants = {});

}  // namespace lockstep::eu
