// The back end's passes on virtual registers. Each is one function in one file, and returns whether it changed
// anything.
#pragma once

#include "compiler/bugs.h"
#include "compiler/eu/program/program.h"
#include "compiler/skipping.h"

namespace lockstep::eu {

struct PassContext {
  const CompileOptions& options;
  const Plants& plants;

  bool planted(Bug bug) const { return plants.planted(bug); }
  bool allows(std::string_view rule) const { return !skips(options, rule); }
};

// A pass that makes several kinds of change names each, so that a finding can name it and a campaign can go round it.
struct CopyRule {
  static constexpr std::string_view immediate = "copy_of_immediate", modifier = "copy_with_modifier",
                                    strided = "copy_of_strided_region", scalar = "copy_of_scalar", plain = "plain_copy";
  static constexpr std::array all{immediate, modifier, strided, scalar, plain};
};
struct FlagRule {
  static constexpr std::string_view of_comparison = "flag_of_tested_comparison", of_result = "flag_of_tested_result",
                                    of_twin = "flag_of_same_comparison", of_difference = "flag_of_difference";
  static constexpr std::array all{of_comparison, of_result, of_twin, of_difference};
};

using Pass = bool (*)(MachineProgram&, const PassContext&);

bool propagate_copies(MachineProgram& program, const PassContext& context);
bool propagate_saturates(MachineProgram& program, const PassContext& context);
bool eliminate_common_expressions(MachineProgram& program, const PassContext& context);
bool propagate_conditions(MachineProgram& program, const PassContext& context);
bool eliminate_dead_code(MachineProgram& program, const PassContext& context);
bool fuse_selects(MachineProgram& program, const PassContext& context);
bool coalesce_registers(MachineProgram& program, const PassContext& context);
bool split_wide_instructions(MachineProgram& program, const PassContext& context);
bool legalize_operands(MachineProgram& program,
                       const PassContext& context);  // Raises the program to `Level::legalized`.
bool schedule_instructions(MachineProgram& program, const PassContext& context);

}  // namespace lockstep::eu
