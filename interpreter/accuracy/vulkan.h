// What Vulkan promises of each float operation. The source is the appendix "Vulkan Environment for SPIR-V", under
// "Precision and Operation of SPIR-V Instructions".
#pragma once

#include <span>

#include "compiler/ir/opcodes.h"

namespace lockstep::interpreter {

enum class Accuracy : uint8_t {
  correct,     // The real result, which needs no rounding.
  rounded,     // Correctly rounded: by the declared mode, or else to either neighbour.
  neighbour,   // Either neighbour, whatever mode is declared.
  bounded,     // Within the row's error.
  polynomial,  // Inherited from sums and products, whose error is the same on both sides.
  inherited,   // Inherited from another formula, whose worst error is legal on both sides.
  unbounded,   // Not listed, so the implementation's choice.
};

struct VulkanError {
  double ulps = 0, absolute = 0;
};

struct VulkanBound {
  ir::Op op = ir::Op::none;
  Accuracy accuracy = Accuracy::correct;
  bool keeps_specials = false;   // SignedZeroInfNanPreserve binds it.
  bool keeps_denormals = false;  // DenormPreserve does.
  VulkanError half, single;      // A double is promised what a float is.

  const VulkanError& error(unsigned bits) const { return bits == 16 ? half : single; }
};

std::span<const VulkanBound> vulkan_bounds();
const VulkanBound* vulkan_bound(ir::Op op);  // Null for an operation that does not compute on floats.

}  // namespace lockstep::interpreter
