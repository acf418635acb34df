// Instruction selection.
#pragma once

#include "compiler/bugs.h"
#include "compiler/eu/program/program.h"
#include "compiler/options.h"

namespace lockstep::eu {

// The module's pinned subgroup size, if it has one. Otherwise the width asked for, or the widest whose values seem to
// fit the registers, is widened until a workgroup needs at most `max_workgroup_threads`.
unsigned choose_simd(const ir::Module& module, const CompileOptions& options);

// Takes the lowered form, and calls `unsupported` for anything else.
MachineProgram select_instructions(const ir::Module& module, unsigned simd, const Plants& plants = {});

}  // namespace lockstep::eu
