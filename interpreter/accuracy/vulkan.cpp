#include "interpreter/accuracy/vulkan.h"

#include <array>

namespace lockstep::interpreter {
namespace {

using enum Accuracy;
using ir::Op;

constexpr bool yes = true, no = false;

// clang-format off
constexpr VulkanBound vulkan_table[] = {
    // operation              accuracy  specials denormals  half        single
    {Op::fneg,                correct,    yes, yes},
    {Op::fadd,                rounded,    yes, yes},
    {Op::fsub,                rounded,    yes, yes},
    {Op::fmul,                rounded,    yes, yes},
    {Op::fdiv,                bounded,    yes, no,  {2.5},       {2.5}},  // For a normal divisor with a normal inverse.
    {Op::frcp,                bounded,    no,  no,  {2.5},       {2.5}},
    {Op::fmod,                inherited,  no,  no},
    {Op::frem,                inherited,  no,  no},
    {Op::fquantize16,         neighbour,  no,  no},
    {Op::feq,                 correct,    yes, yes},
    {Op::fneu,                correct,    yes, yes},
    {Op::flt,                 correct,    yes, yes},
    {Op::fge,                 correct,    yes, yes},
    {Op::vote_equal,          correct,    yes, yes},
    {Op::fisnan,              correct,    yes, yes},
    {Op::fisinf,              correct,    yes, yes},
    {Op::b2f,                 correct,    yes, yes},  // An OpSelect.
    {Op::i2f,                 rounded,    no,  yes},
    {Op::u2f,                 rounded,    no,  yes},
    {Op::f2f,                 rounded,    yes, yes},
    {Op::f2i,                 correct,    yes, yes},  // Only the IR's saturating form is defined on special values.
    {Op::f2u,                 correct,    yes, yes},
    {Op::fdot,                polynomial, yes, yes},
    {Op::matrix_times_scalar, rounded,    yes, yes},
    {Op::outer_product,       rounded,    yes, yes},
    {Op::matrix_times_vector, polynomial, yes, yes},
    {Op::vector_times_matrix, polynomial, yes, yes},
    {Op::matrix_times_matrix, polynomial, yes, yes},
    {Op::transpose,           correct,    yes, yes},

    // GLSL.std.450, none of which SignedZeroInfNanPreserve covers.
    {Op::fabs,                correct,    no,  yes},
    {Op::fsign,               correct,    no,  yes},
    {Op::fmin,                correct,    no,  yes},
    {Op::fmax,                correct,    no,  yes},
    {Op::fclamp,              correct,    no,  yes},
    {Op::fsat,                correct,    no,  yes},
    {Op::frexp_sig,           correct,    no,  no},
    {Op::frexp_exp,           correct,    no,  no},
    {Op::ffloor,              rounded,    no,  no},
    {Op::fceil,               rounded,    no,  no},
    {Op::ftrunc,              rounded,    no,  no},
    {Op::fround,              rounded,    no,  no},
    {Op::fround_even,         rounded,    no,  no},
    {Op::ffract,              rounded,    no,  no},
    {Op::fmodf_fraction,      rounded,    no,  no},
    {Op::fldexp,              rounded,    no,  no},
    {Op::fstep,               rounded,    no,  no},
    {Op::frsq,                bounded,    no,  no,  {2},         {2}},
    {Op::fexp,                bounded,    no,  no,  {1},         {3}},  // These two: and 2|x| ulps more.
    {Op::fexp2,               bounded,    no,  no,  {1},         {3}},
    {Op::flog,                bounded,    no,  no,  {3, 0x1p-7}, {3, 0x1p-21}},  // These two: absolute on [0.5, 2].
    {Op::flog2,               bounded,    no,  no,  {3, 0x1p-7}, {3, 0x1p-21}},
    {Op::fsin,                bounded,    no,  no,  {0, 0x1p-7}, {0, 0x1p-11}},  // These two: only on [-pi, pi].
    {Op::fcos,                bounded,    no,  no,  {0, 0x1p-7}, {0, 0x1p-11}},
    {Op::fatan,               bounded,    no,  no,  {5},         {4096}},
    {Op::fatan2,              bounded,    no,  no,  {5},         {4096}},
    {Op::ffma,                inherited,  no,  yes},
    {Op::fmix,                polynomial, no,  yes},
    {Op::fcross,              polynomial, no,  no},
    {Op::ffaceforward,        polynomial, no,  no},
    {Op::freflect,            polynomial, no,  no},
    {Op::fradians,            inherited,  no,  yes},  // These two: the constant may be either neighbour.
    {Op::fdegrees,            inherited,  no,  yes},
    {Op::fsqrt,               inherited,  no,  no},
    {Op::fpow,                inherited,  no,  no},
    {Op::ftan,                inherited,  no,  no},
    {Op::fasin,               inherited,  no,  no},
    {Op::facos,               inherited,  no,  no},
    {Op::fsinh,               inherited,  no,  no},
    {Op::fcosh,               inherited,  no,  no},
    {Op::ftanh,               inherited,  no,  no},
    {Op::fasinh,              inherited,  no,  no},
    {Op::facosh,              inherited,  no,  no},
    {Op::fatanh,              inherited,  no,  no},
    {Op::fsmoothstep,         inherited,  no,  no},
    {Op::flength,             inherited,  no,  no},
    {Op::fdistance,           inherited,  no,  no},
    {Op::fnormalize,          inherited,  no,  no},
    {Op::frefract,            inherited,  no,  no},
    {Op::pack_half2x16,       neighbour,  no,  yes},
    {Op::unpack_half2x16,     correct,    no,  yes},
    // Defined by a product and a rounding, or by a quotient, from which they inherit.
    {Op::pack_snorm4x8,       polynomial, no,  no},
    {Op::pack_unorm4x8,       polynomial, no,  no},
    {Op::pack_snorm2x16,      polynomial, no,  no},
    {Op::pack_unorm2x16,      polynomial, no,  no},
    {Op::unpack_snorm4x8,     polynomial, no,  no},
    {Op::unpack_unorm4x8,     polynomial, no,  no},
    {Op::unpack_snorm2x16,    polynomial, no,  no},
    {Op::unpack_unorm2x16,    polynomial, no,  no},
    {Op::determinant,         unbounded,  no,  no},
    {Op::matrix_inverse,      unbounded,  no,  no},
};
// clang-format on

constexpr auto by_op = [] {
  std::array<const VulkanBound*, ir::op_count> rows{};
  for (const VulkanBound& row : vulkan_table) rows[static_cast<size_t>(row.op)] = &row;
  return rows;
}();

}  // namespace

std::span<const VulkanBound> vulkan_bounds() { return vulkan_table; }
const VulkanBound* vulkan_bound(Op op) { return by_op[static_cast<size_t>(op)]; }

}  // namespace lockstep::interpreter
