// The parts of SPIR-V that are newer than the oldest headers that we build with, by their numbers.
#pragma once

#include <cstdint>
#include <spirv/unified1/spirv.hpp11>

#include "compiler/ir/ir.h"

namespace lockstep::spirv::recent {

// NOLINTBEGIN(readability-identifier-naming): These are the specification's names.
inline constexpr spv::Op OpExtInstWithForwardRefsKHR{4433};
inline constexpr spv::Op OpConstantCompositeReplicateEXT{4461}, OpSpecConstantCompositeReplicateEXT{4462};
inline constexpr spv::Op OpCompositeConstructReplicateEXT{4463};
inline constexpr spv::Op OpGroupNonUniformQuadAllKHR{5110}, OpGroupNonUniformQuadAnyKHR{5111};

inline constexpr spv::Capability QuadControlKHR{5087}, ReplicatedCompositesEXT{6024}, FloatControls2{6029};

inline constexpr spv::ExecutionMode QuadDerivativesKHR{5088}, RequireFullQuadsKHR{5089};
inline constexpr spv::ExecutionMode MaximallyReconvergesKHR{6023}, FPFastMathDefault{6028};
// NOLINTEND(readability-identifier-naming)

constexpr bool is_replicated_constant(spv::Op op) {
  return op == OpConstantCompositeReplicateEXT || op == OpSpecConstantCompositeReplicateEXT;
}

// Each of the instructions above.
constexpr bool has_result_and_type(spv::Op op) {
  return op == OpExtInstWithForwardRefsKHR || is_replicated_constant(op) || op == OpCompositeConstructReplicateEXT ||
         op == OpGroupNonUniformQuadAllKHR || op == OpGroupNonUniformQuadAnyKHR;
}

// Between an FPFastMathMode mask and `ir::FastMath`. The first four bits are the same, and three more start at bit 16.
constexpr uint8_t fast_math_of(uint64_t mask) {
  if (mask & static_cast<uint32_t>(spv::FPFastMathModeMask::Fast)) return ir::FastMath::all;
  return static_cast<uint8_t>((mask & 15) | (mask >> 16 & 7) << 4);
}
constexpr uint32_t mask_of(uint8_t fast_math) { return (fast_math & 15U) | (fast_math >> 4 & 7U) << 16; }

// Whether the SPIRV-Tools that we are linked with can assemble and validate all of these.
bool are_known_to_our_tools();

}  // namespace lockstep::spirv::recent
