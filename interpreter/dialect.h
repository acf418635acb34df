// What one target promises beyond the rules that it follows, or has been let off.
#pragma once

namespace lockstep {

struct Dialect {
  // SPIR-V defines OpSRem and OpSMod of negative numbers. Vulkan takes that back from a device without maintenance8.
  bool negative_remainders = false;
  // An OpenCL compiler has been given an option such as -cl-fast-relaxed-math, which the SPIR-V does not show.
  bool fast_math = false;
};

}  // namespace lockstep
