// Brings a program's SPIR-V up to date with its IR.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "oracle/test/test.h"
#include "support/result.h"

namespace lockstep {

struct DeviceNeeds {
  std::vector<std::string> features, extensions;  // By AmberScript's names.

  void add_to(Test& test) const;
};

// Replaces the program's SPIR-V and entry point with what `spirv::write` makes of its module. A failure changes
// nothing.
Result<DeviceNeeds> write_spirv(Program& program, spirv::Style style);

}  // namespace lockstep
