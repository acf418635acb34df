// Rules for float arithmetic. A rule that drops the last arithmetic operation also drops its flushing of denormals.
#include "compiler/passes/algebra/rules.h"

namespace lockstep::passes {
namespace {

constexpr std::string_view sum_is_finite = "flt(fabs(fadd(b, c)), inf)";
// A normal number in every format.
constexpr std::string_view product_is_moderate = "p = fabs(fmul(b, c)); iand(fge(p, 0x1p-14), flt(p, 0x1p15))";
constexpr std::string_view b_is_moderate = "iand(fge(fabs(b), 0x1p-14), fge(0x1p14, fabs(b)))";
constexpr uint8_t specials_and_denormals = Fp::specials | Fp::denormals;

// clang-format off
constexpr Rule float_table[] = {
    // fneg and fabs are exact on NaNs too, so alone they never become arithmetic.
    rule("fneg_fneg", "fneg(fneg(a))", "a"),
    rule("fneg_multiple", "fneg(once(fmul(a, #b)))", "fmul(a, fneg(b))"),
    rule("fneg_fsub", "fneg(once(fsub(a, b)))", "fsub(b, a)").inexact(Fp::specials),  // -(1 - 1) is -0.
    rule("fneg_fdot", "fneg(once(fdot(a, b)))", "fdot(fneg(a), b)").inexact(Fp::specials),
    rule("fabs_fneg", "fabs(fneg(a))", "fabs(a)"),
    rule("fabs_sign_clear", "fabs(a)", "a").when("ige(bitcast(a), 0)"),
    // Not so for a dot product, whose terms may differ in sign.
    rule("fabs_multiple", "fabs(once(fmul(a, #b)))", "fmul(fabs(a), fabs(b))").inexact(Fp::specials),

    rule("fadd_minus_zero", "fadd(a, -0.0)", "a").inexact(Fp::denormals),
    rule("fadd_zero", "fadd(a, 0.0)", "a").inexact(specials_and_denormals),  // -0 + 0 is +0.
    rule("fadd_fneg", "fadd(a, fneg(b))", "fsub(a, b)"),
    rule("fadd_undoes_fsub", "fadd(fsub(a, b), b)", "a").inexact(Fp::anything),
    rule("fadd_constants", "fadd(fadd(a, #b), #c)", "fadd(a, fadd(b, c))").when(sum_is_finite).inexact(Fp::anything),
    rule("fadd_common_factor", "fadd(once(fmul(a, b)), once(fmul(a, c)))", "fmul(a, fadd(b, c))")
        .when(sum_is_finite).inexact(Fp::anything),
    rule("fsub_zero", "fsub(a, 0.0)", "a").inexact(Fp::denormals),
    rule("fsub_constant", "fsub(a, #b)", "fadd(a, fneg(b))"),
    rule("fsub_from_zero", "fsub(0.0, a)", "fneg(a)").inexact(specials_and_denormals),
    rule("fsub_self", "fsub(a, a)", "0").inexact(Fp::specials),  // inf - inf is NaN.
    rule("fsub_fneg", "fsub(a, fneg(b))", "fadd(a, b)"),
    rule("fsub_undoes_fadd", "fsub(fadd(a, b), b)", "a").inexact(Fp::anything),
    rule("fsub_own_difference", "fsub(a, fsub(a, b))", "b").inexact(Fp::anything),

    rule("fmul_one", "fmul(a, 1.0)", "a").inexact(Fp::denormals),
    rule("fmul_minus_one", "fmul(a, -1.0)", "fneg(a)").inexact(Fp::denormals),
    rule("fmul_zero", "fmul(a, 0.0)", "0").inexact(Fp::specials),
    rule("fmul_two", "fmul(a, 2.0)", "fadd(a, a)"),
    rule("fmul_fneg_fneg", "fmul(fneg(a), fneg(b))", "fmul(a, b)"),
    rule("fmul_fneg_constant", "fmul(fneg(a), #b)", "fmul(a, fneg(b))"),
    rule("fmul_square_fabs", "fmul(fabs(a), fabs(a))", "fmul(a, a)"),
    rule("fmul_b2f", "fmul(a, b2f(b))", "select(b, a, 0)").inexact(specials_and_denormals),
    rule("fmul_constants", "fmul(fmul(a, #b), #c)", "fmul(a, fmul(b, c))")
        .when(product_is_moderate).inexact(Fp::anything),
    rule("ffma_zero", "ffma(a, 0.0, b)", "b").inexact(specials_and_denormals),
    rule("ffma_one", "ffma(a, 1.0, b)", "fadd(a, b)"),
    rule("ffma_minus_one", "ffma(a, -1.0, b)", "fsub(b, a)"),
    rule("ffma_adds_zero", "ffma(a, b, 0.0)", "fmul(a, b)").inexact(Fp::specials),

    // Each replacement is at least as accurate as Vulkan requires of the pattern.
    rule("fdiv_one", "fdiv(a, 1.0)", "a").inexact(Fp::denormals),
    rule("fdiv_of_one", "fdiv(1.0, a)", "frcp(a)"),
    rule("fdiv_constant", "fdiv(a, #b)", "fmul(a, frcp(b))").when(b_is_moderate).inexact(Fp::anything),
    rule("fpow_one", "fpow(a, 1.0)", "a").inexact(Fp::anything),
    rule("fpow_square", "fpow(a, 2.0)", "fmul(a, a)").inexact(Fp::anything),
    rule("fpow_of_two", "fpow(2.0, a)", "fexp2(a)").inexact(Fp::anything),
    rule("fcos_fneg", "fcos(fneg(a))", "fcos(a)"),
    rule("fldexp_zero", "fldexp(a, 0)", "a").inexact(Fp::denormals),

    rule("fmin_self", "fmin(a, a)", "a").inexact(Fp::denormals),
    rule("fmax_self", "fmax(a, a)", "a").inexact(Fp::denormals),
    rule("fmin_decided", "fmin(a, b)", "a").when("fge(b, a)").inexact(Fp::denormals),
    rule("fmax_decided", "fmax(a, b)", "a").when("fge(a, b)").inexact(Fp::denormals),
    rule("fmin_again", "t = fmin(a, b); fmin(t, b)", "t"),
    rule("fmax_again", "t = fmax(a, b); fmax(t, b)", "t"),
    rule("fmin_constants", "fmin(fmin(a, #b), #c)", "fmin(a, fmin(b, c))"),
    rule("fmax_constants", "fmax(fmax(a, #b), #c)", "fmax(a, fmax(b, c))"),
    rule("fmin_is_fsat", "fmin(fmax(a, 0.0), 1.0)", "fsat(a)"),
    rule("fmax_is_fsat", "fmax(fmin(a, 1.0), 0.0)", "fsat(a)").inexact(Fp::specials),  // For a NaN it gives 1.
    rule("fmax_own_fneg", "fmax(a, fneg(a))", "fabs(a)").inexact(Fp::denormals),
    // The larger is -1 only if both are.
    rule("fmax_negated_b2f", "fmax(fneg(b2f(a)), fneg(b2f(b)))", "fneg(b2f(iand(a, b)))"),
    rule("fmin_negated_b2f", "fmin(fneg(b2f(a)), fneg(b2f(b)))", "fneg(b2f(ior(a, b)))"),
    rule("fsat_fsat", "t = fsat(a); fsat(t)", "t"),
    rule("fsat_within", "fsat(a)", "a").when("fge(a, 0)", "fge(1, a)").inexact(Fp::denormals),
    rule("fsat_above", "fsat(a)", "1").when("fge(a, 1)"),
    rule("fsat_below", "fsat(a)", "0").when("fge(0, a)"),
    rule("fsign_positive", "fsign(a)", "1").when("flt(0, a)"),

    rule("ffloor_ffloor", "t = ffloor(a); ffloor(t)", "t"),
    rule("ftrunc_ffloor", "t = ffloor(a); ftrunc(t)", "t"),
    rule("ffloor_i2f", "t = i2f(a@32); ffloor(t)", "t"),
    rule("ffloor_u2f", "t = u2f(a@32); ffloor(t)", "t"),
    rule("ffloor_not_negative", "ffloor(a)", "ftrunc(a)").when("fge(a, 0)"),
    rule("ffract_ffloor", "ffract(ffloor(a))", "0").inexact(Fp::specials),
};
// clang-format on

}  // namespace

std::span<const Rule> float_rules() { return float_table; }

}  // namespace lockstep::passes
