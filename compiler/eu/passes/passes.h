// The back end's passes on virtual registers. Each is one function in one file, and returns whether it changed
// anything.
#pragma once

#include "compiler/bugs.h"
#include "compiler/eu/program/program.h"
#include "compiler/options.h"

namespace lockstep::eu {

struct PassContext {
  const CompileOptions& options;
  const Plants& plants;

  bool planted(Bug bug) const { return plants.planted(bug); }
};

using Pass = bool (*)(Program&, const PassContext&);

bool propagate_copies(Program& program, const PassContext& context);
bool propagate_saturates(Program& program, const PassContext& context);
bool eliminate_common_expressions(Program& program, const PassContext& context);
bool propagate_conditions(Program& program, const PassContext& context);
bool eliminate_dead_code(Program& program, const PassContext& context);
bool fuse_selects(Program& program, const PassContext& context);
bool coalesce_registers(Program& program, const PassContext& context);
bool split_wide_instructions(Program& program, const PassContext& context);
bool legalize_operands(Program& program, const PassContext& context);  // Raises the program to `Level::legalized`.
bool schedule_instructions(Program& program, const PassContext& context);

}  // namespace lockstep::eu
