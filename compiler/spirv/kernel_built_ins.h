// OpenCL's built-ins, each defined by a formula. The writer calls a built-in wherever a kernel computes its formula,
// and the generator builds the formulas. The reader has definitions of its own, so each checks the other.
#pragma once

#include <cstdint>
#include <span>

#include "compiler/ir/formula.h"

namespace lockstep::spirv {

struct KernelBuiltIn {
  enum class Takes : uint8_t { integers, shorts, words, integer_scalars, integer_vectors, floats, singles, float_bits };
  enum class Set : uint8_t { opencl_std, core, saturated_core };  // The last is decorated as a SaturatedConversion.

  uint32_t code = 0;
  Set set = Set::opencl_std;
  Takes takes = Takes::integers;  // All parameters are of one type. With `float_bits`, even a NaN's bits count.
  unsigned arity = 0;
  // Where the built-in is not defined for all arguments, these are the terms named x, y and z, and not the parameters.
  ir::Formula formula;

  bool admits(ir::Type parameter) const;
  ir::Type result(ir::Type parameter) const;
};

std::span<const KernelBuiltIn> kernel_built_ins();  // A formula comes before those that match a part of it.

// False for what OpenCL has only as long functions of its math library.
bool has_kernel_form(ir::Op op);

// Whether `id` is the root of the formula. If so, `arguments` has what to call the built-in with.
bool computes(const ir::Function& fn, ir::Value id, const KernelBuiltIn& built_in, std::array<ir::Src, 3>& arguments);

}  // namespace lockstep::spirv
