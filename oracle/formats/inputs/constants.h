// A shader's specialization constants. Our reader folds them, so what they are compared with is read from the SPIR-V.
#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/type.h"
#include "compiler/spirv/reader.h"

namespace lockstep::inputs {

struct Constant {
  uint32_t id = 0;
  ir::Type type;
  uint64_t usual = 0;            // Its default, or the largest of them if several constants have this id.
  bool has_one_default = true;   // If not, no pipeline leaves it alone.
  std::optional<uint32_t> axis;  // Of the workgroup, if it is the size along one.
  std::vector<uint64_t> values;  // Others that are worth trying.
};

// Those that AmberScript can specialize: booleans and numbers of 32 bits.
std::vector<Constant> constants_of(const spirv::Binary& binary);

// For a module that cannot be read with its defaults, as when an array would be empty: the entry point with values
// under which it can. Those that `entry` has are kept, and so is all of it if nothing helps.
spirv::EntryPoint with_workable_constants(const spirv::Binary& binary, const spirv::EntryPoint& entry);

}  // namespace lockstep::inputs
