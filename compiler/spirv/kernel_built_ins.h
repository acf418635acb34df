// OpenCL's built-ins, each defined by a formula. The writer calls a built-in wherever a kernel computes its formula,
// and the generator builds the formulas. The reader has definitions of its own, so each checks the other.
#pragma once

#include <cstdint>
#include <span>

#include "compiler/ir/formula.h"

namespace lockstep::spirv {

struct KernelBuiltIn {
  enum class Takes : uint8_t { integers, words, integer_scalars, integer_vectors, floats };

  uint32_t code = 0;  // In OpenCL.std.
  Takes takes = Takes::integers;
  unsigned arity = 0;
  ir::Formula formula;  // Its parameters and result are all of one type.

  bool admits(ir::Type type) const;
};

std::span<const KernelBuiltIn> kernel_built_ins();  // A formula comes before those that match a part of it.

// False for what OpenCL has only in its math library, which the reader would have to link.
bool has_kernel_form(ir::Op op);

// Whether `id` is the root of the formula. If so, `arguments` has its parameters.
bool computes(const ir::Function& fn, ir::Value id, const KernelBuiltIn& built_in, std::array<ir::Src, 3>& arguments);

}  // namespace lockstep::spirv
