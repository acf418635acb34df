// The SPIR-V instructions that are one IR operation each, for the reader and the writer. Operands keep their order.
// Where several rows fit an operation, the first is the plainest.
#pragma once

#include <spirv/unified1/GLSL.std.450.h>

#include <cstdint>
#include <spirv/unified1/spirv.hpp11>

#include "compiler/ir/opcodes.h"
#include "compiler/spirv/recent.h"

namespace lockstep::spirv {

struct Form {
  static constexpr uint8_t partial = 1;  // SPIR-V leaves it undefined outside a domain: `ir::Flag::partial`.
  static constexpr uint8_t boolean = 2;  // On booleans.
  static constexpr uint8_t swapped = 4;  // The two operands change places.
  static constexpr uint8_t negated = 8;  // The result is inverted.
};

template <class Code>
struct Correspondence {
  Code code;
  ir::Op op;
  uint8_t form = 0;
};

// Where the IR wants a 32-bit integer (shift counts, bit fields, exponents, bit counts), SPIR-V allows any width.
inline constexpr Correspondence<spv::Op> core_operations[] = {
    {spv::Op::OpIAdd, ir::Op::iadd},
    {spv::Op::OpISub, ir::Op::isub},
    {spv::Op::OpIMul, ir::Op::imul},
    {spv::Op::OpSNegate, ir::Op::ineg},
    {spv::Op::OpUDiv, ir::Op::udiv, Form::partial},
    {spv::Op::OpUMod, ir::Op::umod, Form::partial},
    {spv::Op::OpSDiv, ir::Op::idiv, Form::partial},
    {spv::Op::OpSRem, ir::Op::irem, Form::partial},
    {spv::Op::OpSMod, ir::Op::imod, Form::partial},
    {spv::Op::OpBitwiseAnd, ir::Op::iand},
    {spv::Op::OpBitwiseOr, ir::Op::ior},
    {spv::Op::OpBitwiseXor, ir::Op::ixor},
    {spv::Op::OpNot, ir::Op::inot},
    {spv::Op::OpShiftLeftLogical, ir::Op::ishl, Form::partial},
    {spv::Op::OpShiftRightArithmetic, ir::Op::ishr, Form::partial},
    {spv::Op::OpShiftRightLogical, ir::Op::ushr, Form::partial},
    {spv::Op::OpBitFieldUExtract, ir::Op::ubfe},  // In these three, offset and count are scalars in SPIR-V.
    {spv::Op::OpBitFieldSExtract, ir::Op::ibfe},
    {spv::Op::OpBitFieldInsert, ir::Op::bfi},
    {spv::Op::OpBitReverse, ir::Op::bit_reverse},
    {spv::Op::OpBitCount, ir::Op::bit_count},
    {spv::Op::OpLogicalAnd, ir::Op::iand, Form::boolean},
    {spv::Op::OpLogicalOr, ir::Op::ior, Form::boolean},
    {spv::Op::OpLogicalNot, ir::Op::inot, Form::boolean},
    {spv::Op::OpLogicalEqual, ir::Op::ieq, Form::boolean},
    {spv::Op::OpLogicalNotEqual, ir::Op::ine, Form::boolean},
    {spv::Op::OpIEqual, ir::Op::ieq},
    {spv::Op::OpINotEqual, ir::Op::ine},
    {spv::Op::OpSLessThan, ir::Op::ilt},
    {spv::Op::OpSGreaterThanEqual, ir::Op::ige},
    {spv::Op::OpULessThan, ir::Op::ult},
    {spv::Op::OpUGreaterThanEqual, ir::Op::uge},
    {spv::Op::OpSGreaterThan, ir::Op::ilt, Form::swapped},
    {spv::Op::OpSLessThanEqual, ir::Op::ige, Form::swapped},
    {spv::Op::OpUGreaterThan, ir::Op::ult, Form::swapped},
    {spv::Op::OpULessThanEqual, ir::Op::uge, Form::swapped},
    {spv::Op::OpFNegate, ir::Op::fneg},
    {spv::Op::OpFAdd, ir::Op::fadd},
    {spv::Op::OpFSub, ir::Op::fsub},
    {spv::Op::OpFMul, ir::Op::fmul},
    {spv::Op::OpVectorTimesScalar, ir::Op::fmul},
    {spv::Op::OpFDiv, ir::Op::fdiv},
    {spv::Op::OpFMod, ir::Op::fmod},
    {spv::Op::OpFRem, ir::Op::frem},
    {spv::Op::OpQuantizeToF16, ir::Op::fquantize16},
    {spv::Op::OpFOrdEqual, ir::Op::feq},
    {spv::Op::OpFUnordNotEqual, ir::Op::fneu},
    {spv::Op::OpFOrdLessThan, ir::Op::flt},
    {spv::Op::OpFOrdGreaterThanEqual, ir::Op::fge},
    {spv::Op::OpFOrdGreaterThan, ir::Op::flt, Form::swapped},
    {spv::Op::OpFOrdLessThanEqual, ir::Op::fge, Form::swapped},
    {spv::Op::OpFUnordGreaterThanEqual, ir::Op::flt, Form::negated},
    {spv::Op::OpFUnordLessThan, ir::Op::fge, Form::negated},
    {spv::Op::OpFUnordLessThanEqual, ir::Op::flt, Form::swapped | Form::negated},
    {spv::Op::OpFUnordGreaterThan, ir::Op::fge, Form::swapped | Form::negated},
    {spv::Op::OpIsNan, ir::Op::fisnan},
    {spv::Op::OpIsInf, ir::Op::fisinf},
    {spv::Op::OpSConvert, ir::Op::i2i},
    {spv::Op::OpUConvert, ir::Op::u2u},
    {spv::Op::OpConvertSToF, ir::Op::i2f},
    {spv::Op::OpConvertUToF, ir::Op::u2f},
    {spv::Op::OpFConvert, ir::Op::f2f},
    {spv::Op::OpConvertFToS, ir::Op::f2i, Form::partial},
    {spv::Op::OpConvertFToU, ir::Op::f2u, Form::partial},
    {spv::Op::OpDot, ir::Op::fdot},
    {spv::Op::OpAll, ir::Op::all},
    {spv::Op::OpAny, ir::Op::any},
    {spv::Op::OpVectorExtractDynamic, ir::Op::extract_dynamic},
    {spv::Op::OpVectorInsertDynamic, ir::Op::insert_dynamic},
    {spv::Op::OpMatrixTimesScalar, ir::Op::matrix_times_scalar},
    {spv::Op::OpMatrixTimesVector, ir::Op::matrix_times_vector},
    {spv::Op::OpVectorTimesMatrix, ir::Op::vector_times_matrix},
    {spv::Op::OpMatrixTimesMatrix, ir::Op::matrix_times_matrix},
    {spv::Op::OpOuterProduct, ir::Op::outer_product},
    {spv::Op::OpTranspose, ir::Op::transpose},
};

inline constexpr Correspondence<GLSLstd450> glsl_operations[] = {
    {GLSLstd450Round, ir::Op::fround},
    {GLSLstd450RoundEven, ir::Op::fround_even},
    {GLSLstd450Trunc, ir::Op::ftrunc},
    {GLSLstd450FAbs, ir::Op::fabs},
    {GLSLstd450SAbs, ir::Op::iabs},
    {GLSLstd450FSign, ir::Op::fsign},
    {GLSLstd450SSign, ir::Op::isign},
    {GLSLstd450Floor, ir::Op::ffloor},
    {GLSLstd450Ceil, ir::Op::fceil},
    {GLSLstd450Fract, ir::Op::ffract},
    {GLSLstd450Radians, ir::Op::fradians},
    {GLSLstd450Degrees, ir::Op::fdegrees},
    {GLSLstd450Sin, ir::Op::fsin},
    {GLSLstd450Cos, ir::Op::fcos},
    {GLSLstd450Tan, ir::Op::ftan},
    {GLSLstd450Asin, ir::Op::fasin},
    {GLSLstd450Acos, ir::Op::facos},
    {GLSLstd450Atan, ir::Op::fatan},
    {GLSLstd450Sinh, ir::Op::fsinh},
    {GLSLstd450Cosh, ir::Op::fcosh},
    {GLSLstd450Tanh, ir::Op::ftanh},
    {GLSLstd450Asinh, ir::Op::fasinh},
    {GLSLstd450Acosh, ir::Op::facosh},
    {GLSLstd450Atanh, ir::Op::fatanh},
    {GLSLstd450Atan2, ir::Op::fatan2},
    {GLSLstd450Pow, ir::Op::fpow},
    {GLSLstd450Exp, ir::Op::fexp},
    {GLSLstd450Log, ir::Op::flog},
    {GLSLstd450Exp2, ir::Op::fexp2},
    {GLSLstd450Log2, ir::Op::flog2},
    {GLSLstd450Sqrt, ir::Op::fsqrt},
    {GLSLstd450InverseSqrt, ir::Op::frsq},
    {GLSLstd450Determinant, ir::Op::determinant},
    {GLSLstd450MatrixInverse, ir::Op::matrix_inverse},
    {GLSLstd450FMin, ir::Op::fmin, Form::partial},
    {GLSLstd450FMax, ir::Op::fmax, Form::partial},
    {GLSLstd450FClamp, ir::Op::fclamp, Form::partial},
    {GLSLstd450NMin, ir::Op::fmin},
    {GLSLstd450NMax, ir::Op::fmax},
    {GLSLstd450NClamp, ir::Op::fclamp},
    {GLSLstd450UMin, ir::Op::umin},
    {GLSLstd450SMin, ir::Op::imin},
    {GLSLstd450UMax, ir::Op::umax},
    {GLSLstd450SMax, ir::Op::imax},
    {GLSLstd450UClamp, ir::Op::uclamp},
    {GLSLstd450SClamp, ir::Op::iclamp},
    {GLSLstd450FMix, ir::Op::fmix},
    {GLSLstd450Step, ir::Op::fstep},
    {GLSLstd450SmoothStep, ir::Op::fsmoothstep},
    {GLSLstd450Fma, ir::Op::ffma},
    {GLSLstd450Ldexp, ir::Op::fldexp, Form::partial},
    {GLSLstd450PackSnorm4x8, ir::Op::pack_snorm4x8},
    {GLSLstd450PackUnorm4x8, ir::Op::pack_unorm4x8},
    {GLSLstd450PackSnorm2x16, ir::Op::pack_snorm2x16},
    {GLSLstd450PackUnorm2x16, ir::Op::pack_unorm2x16},
    {GLSLstd450PackHalf2x16, ir::Op::pack_half2x16},
    {GLSLstd450UnpackSnorm4x8, ir::Op::unpack_snorm4x8},
    {GLSLstd450UnpackUnorm4x8, ir::Op::unpack_unorm4x8},
    {GLSLstd450UnpackSnorm2x16, ir::Op::unpack_snorm2x16},
    {GLSLstd450UnpackUnorm2x16, ir::Op::unpack_unorm2x16},
    {GLSLstd450UnpackHalf2x16, ir::Op::unpack_half2x16},
    {GLSLstd450Length, ir::Op::flength},
    {GLSLstd450Distance, ir::Op::fdistance},
    {GLSLstd450Cross, ir::Op::fcross},
    {GLSLstd450Normalize, ir::Op::fnormalize},
    {GLSLstd450FaceForward, ir::Op::ffaceforward},
    {GLSLstd450Reflect, ir::Op::freflect},
    {GLSLstd450Refract, ir::Op::frefract},
    {GLSLstd450FindILsb, ir::Op::find_lsb},
    {GLSLstd450FindSMsb, ir::Op::ifind_msb},
    {GLSLstd450FindUMsb, ir::Op::ufind_msb},
};

// Scalar operands are followed by the format of their packing.
inline constexpr Correspondence<spv::Op> integer_dots[] = {
    {spv::Op::OpSDot, ir::Op::sdot},           {spv::Op::OpUDot, ir::Op::udot},
    {spv::Op::OpSUDot, ir::Op::sudot},         {spv::Op::OpSDotAccSat, ir::Op::sdot_sat},
    {spv::Op::OpUDotAccSat, ir::Op::udot_sat}, {spv::Op::OpSUDotAccSat, ir::Op::sudot_sat},
};

inline constexpr Correspondence<spv::Op> quad_votes[] = {
    {recent::OpGroupNonUniformQuadAllKHR, ir::Op::quad_all},
    {recent::OpGroupNonUniformQuadAnyKHR, ir::Op::quad_any},
};

// The operands after the scope.
inline constexpr Correspondence<spv::Op> subgroup_operations[] = {
    {spv::Op::OpGroupNonUniformElect, ir::Op::elect},
    {spv::Op::OpGroupNonUniformAll, ir::Op::vote_all},
    {spv::Op::OpGroupNonUniformAny, ir::Op::vote_any},
    {spv::Op::OpGroupNonUniformAllEqual, ir::Op::vote_equal},
    {spv::Op::OpGroupNonUniformBroadcast, ir::Op::broadcast},
    {spv::Op::OpGroupNonUniformBroadcastFirst, ir::Op::broadcast_first},
    {spv::Op::OpGroupNonUniformBallot, ir::Op::ballot},
    {spv::Op::OpGroupNonUniformInverseBallot, ir::Op::inverse_ballot},
    {spv::Op::OpGroupNonUniformBallotBitExtract, ir::Op::ballot_bit_extract},
    {spv::Op::OpGroupNonUniformBallotFindLSB, ir::Op::ballot_find_lsb},
    {spv::Op::OpGroupNonUniformBallotFindMSB, ir::Op::ballot_find_msb},
    {spv::Op::OpGroupNonUniformShuffle, ir::Op::shuffle},
    {spv::Op::OpGroupNonUniformShuffleXor, ir::Op::shuffle_xor},
    {spv::Op::OpGroupNonUniformShuffleUp, ir::Op::shuffle_up},
    {spv::Op::OpGroupNonUniformShuffleDown, ir::Op::shuffle_down},
    {spv::Op::OpGroupNonUniformQuadBroadcast, ir::Op::quad_broadcast},
    {spv::Op::OpGroupNonUniformQuadSwap, ir::Op::quad_swap},
    {spv::Op::OpGroupNonUniformRotateKHR, ir::Op::rotate},
};

// The `combine` of a reduction or a scan.
inline constexpr Correspondence<spv::Op> subgroup_combiners[] = {
    {spv::Op::OpGroupNonUniformIAdd, ir::Op::iadd},
    {spv::Op::OpGroupNonUniformFAdd, ir::Op::fadd},
    {spv::Op::OpGroupNonUniformIMul, ir::Op::imul},
    {spv::Op::OpGroupNonUniformFMul, ir::Op::fmul},
    {spv::Op::OpGroupNonUniformSMin, ir::Op::imin},
    {spv::Op::OpGroupNonUniformUMin, ir::Op::umin},
    {spv::Op::OpGroupNonUniformFMin, ir::Op::fmin},
    {spv::Op::OpGroupNonUniformSMax, ir::Op::imax},
    {spv::Op::OpGroupNonUniformUMax, ir::Op::umax},
    {spv::Op::OpGroupNonUniformFMax, ir::Op::fmax},
    {spv::Op::OpGroupNonUniformBitwiseAnd, ir::Op::iand},
    {spv::Op::OpGroupNonUniformBitwiseOr, ir::Op::ior},
    {spv::Op::OpGroupNonUniformBitwiseXor, ir::Op::ixor},
    {spv::Op::OpGroupNonUniformLogicalAnd, ir::Op::iand, Form::boolean},
    {spv::Op::OpGroupNonUniformLogicalOr, ir::Op::ior, Form::boolean},
    {spv::Op::OpGroupNonUniformLogicalXor, ir::Op::ixor, Form::boolean},
};

// Those of cl_khr_subgroups: an operation, or the `combine` of a reduction or a scan.
inline constexpr Correspondence<spv::Op> group_operations[] = {
    {spv::Op::OpGroupAll, ir::Op::vote_all},        {spv::Op::OpGroupAny, ir::Op::vote_any},
    {spv::Op::OpGroupBroadcast, ir::Op::broadcast}, {spv::Op::OpGroupIAdd, ir::Op::iadd},
    {spv::Op::OpGroupFAdd, ir::Op::fadd},           {spv::Op::OpGroupFMin, ir::Op::fmin},
    {spv::Op::OpGroupUMin, ir::Op::umin},           {spv::Op::OpGroupSMin, ir::Op::imin},
    {spv::Op::OpGroupFMax, ir::Op::fmax},           {spv::Op::OpGroupUMax, ir::Op::umax},
    {spv::Op::OpGroupSMax, ir::Op::imax},
};

// The `combine` of an atomic. `negated`: of the operand's negative.
inline constexpr Correspondence<spv::Op> atomic_combiners[] = {
    {spv::Op::OpAtomicExchange, ir::Op::mov},
    {spv::Op::OpAtomicIAdd, ir::Op::iadd},
    {spv::Op::OpAtomicISub, ir::Op::iadd, Form::negated},
    {spv::Op::OpAtomicSMin, ir::Op::imin},
    {spv::Op::OpAtomicUMin, ir::Op::umin},
    {spv::Op::OpAtomicSMax, ir::Op::imax},
    {spv::Op::OpAtomicUMax, ir::Op::umax},
    {spv::Op::OpAtomicAnd, ir::Op::iand},
    {spv::Op::OpAtomicOr, ir::Op::ior},
    {spv::Op::OpAtomicXor, ir::Op::ixor},
    {spv::Op::OpAtomicFAddEXT, ir::Op::fadd},
    {spv::Op::OpAtomicFMinEXT, ir::Op::fmin},
    {spv::Op::OpAtomicFMaxEXT, ir::Op::fmax},
};

// Where the shader leaves the choice, a derivative is coarse.
inline constexpr Correspondence<spv::Op> derivatives[] = {
    {spv::Op::OpDPdxFine, ir::Op::ddx_fine},     {spv::Op::OpDPdyFine, ir::Op::ddy_fine},
    {spv::Op::OpDPdxCoarse, ir::Op::ddx_coarse}, {spv::Op::OpDPdyCoarse, ir::Op::ddy_coarse},
    {spv::Op::OpDPdx, ir::Op::ddx_coarse},       {spv::Op::OpDPdy, ir::Op::ddy_coarse},
};

inline constexpr Correspondence<GLSLstd450> interpolations[] = {
    {GLSLstd450InterpolateAtCentroid, ir::Op::interpolate_at_centroid},
    {GLSLstd450InterpolateAtSample, ir::Op::interpolate_at_sample},
    {GLSLstd450InterpolateAtOffset, ir::Op::interpolate_at_offset},
};

inline constexpr Correspondence<spv::BuiltIn> system_values[] = {
    {spv::BuiltIn::VertexIndex, ir::Op::vertex_index},
    {spv::BuiltIn::InstanceIndex, ir::Op::instance_index},
    {spv::BuiltIn::BaseVertex, ir::Op::base_vertex},
    {spv::BuiltIn::BaseInstance, ir::Op::base_instance},
    {spv::BuiltIn::FragCoord, ir::Op::frag_coord},
    {spv::BuiltIn::FrontFacing, ir::Op::front_facing},
    {spv::BuiltIn::SampleId, ir::Op::sample_id},
    {spv::BuiltIn::SamplePosition, ir::Op::sample_position},
    {spv::BuiltIn::SampleMask, ir::Op::sample_mask},
    {spv::BuiltIn::PrimitiveId, ir::Op::primitive_id},
    {spv::BuiltIn::HelperInvocation, ir::Op::is_helper},
    {spv::BuiltIn::WorkgroupId, ir::Op::workgroup_id},
    {spv::BuiltIn::NumWorkgroups, ir::Op::num_workgroups},
    {spv::BuiltIn::LocalInvocationId, ir::Op::local_id},
    {spv::BuiltIn::GlobalInvocationId, ir::Op::global_id},
    {spv::BuiltIn::LocalInvocationIndex, ir::Op::local_index},
    {spv::BuiltIn::SubgroupId, ir::Op::subgroup_id},
    {spv::BuiltIn::SubgroupLocalInvocationId, ir::Op::subgroup_lane},
    {spv::BuiltIn::SubgroupSize, ir::Op::subgroup_size},
    {spv::BuiltIn::NumSubgroups, ir::Op::num_subgroups},
    {spv::BuiltIn::SubgroupEqMask, ir::Op::subgroup_eq_mask},
    {spv::BuiltIn::SubgroupGeMask, ir::Op::subgroup_ge_mask},
    {spv::BuiltIn::SubgroupGtMask, ir::Op::subgroup_gt_mask},
    {spv::BuiltIn::SubgroupLeMask, ir::Op::subgroup_le_mask},
    {spv::BuiltIn::SubgroupLtMask, ir::Op::subgroup_lt_mask},
};

struct ModeRow {
  spv::ExecutionMode code;
  ir::Modes mode;
};

inline constexpr ModeRow convergence_modes[] = {
    {recent::MaximallyReconvergesKHR, ir::Mode::maximal_reconvergence},
    {recent::RequireFullQuadsKHR, ir::Mode::full_quads},
    {recent::QuadDerivativesKHR, ir::Mode::quad_derivatives},
};

}  // namespace lockstep::spirv
