// Rules for comparisons and their negations. With a NaN, flt and fge are both false.
#include "compiler/passes/algebra/rules.h"

namespace lockstep::passes {
namespace {

// Otherwise a + 1 < 1e-30, true for a = -1, would become a < -1.
constexpr std::string_view difference_is_exact = "d = fsub(c, b); iand(feq(fadd(d, b), c), feq(fsub(c, d), b))";

// clang-format off
constexpr Rule comparison_table[] = {
    rule("ieq_self", "ieq(a, a)", "true"),
    rule("ine_self", "ine(a, a)", "false"),
    rule("ilt_self", "ilt(a, a)", "false"),
    rule("ige_self", "ige(a, a)", "true"),
    rule("ult_self", "ult(a, a)", "false"),
    rule("uge_self", "uge(a, a)", "true"),

    rule("ieq_true", "ieq(a, true)", "a"),
    rule("ieq_false", "ieq(a, false)", "inot(a)"),
    rule("ine_true", "ine(a, true)", "inot(a)"),
    rule("ine_false", "ine(a, false)", "a"),
    rule("ieq_b2i_zero", "ieq(b2i(a), 0)", "inot(a)"),
    rule("ine_b2i_zero", "ine(b2i(a), 0)", "a"),
    rule("ieq_isub_zero", "ieq(isub(a, b), 0)", "ieq(a, b)"),
    rule("ine_isub_zero", "ine(isub(a, b), 0)", "ine(a, b)"),
    // Not for an ordering, since the sum wraps.
    rule("ieq_iadd_constant", "ieq(once(iadd(a, #b)), #c)", "ieq(a, isub(c, b))"),
    rule("ine_iadd_constant", "ine(once(iadd(a, #b)), #c)", "ine(a, isub(c, b))"),
    rule("ieq_ixor_constant", "ieq(once(ixor(a, #b)), #c)", "ieq(a, ixor(b, c))"),
    rule("ine_ixor_constant", "ine(once(ixor(a, #b)), #c)", "ine(a, ixor(b, c))"),
    rule("ieq_ineg_constant", "ieq(ineg(a), #b)", "ieq(a, ineg(b))"),
    rule("ine_ineg_constant", "ine(ineg(a), #b)", "ine(a, ineg(b))"),
    rule("ieq_select_constants", "ieq(select(a, #b, #c), #d)", "select(a, ieq(b, d), ieq(c, d))"),
    rule("ine_select_constants", "ine(select(a, #b, #c), #d)", "select(a, ine(b, d), ine(c, d))"),

    rule("ieq_never", "ieq(a, b)", "false").when("inot(it)"),
    rule("ine_always", "ine(a, b)", "true").when("it"),
    rule("ilt_always", "ilt(a, b)", "true").when("it"),
    rule("ilt_never", "ilt(a, b)", "false").when("inot(it)"),
    rule("ige_always", "ige(a, b)", "true").when("it"),
    rule("ige_never", "ige(a, b)", "false").when("inot(it)"),
    rule("ult_always", "ult(a, b)", "true").when("it"),
    rule("ult_never", "ult(a, b)", "false").when("inot(it)"),
    rule("uge_always", "uge(a, b)", "true").when("it"),
    rule("uge_never", "uge(a, b)", "false").when("inot(it)"),

    rule("ult_one", "ult(a, 1)", "ieq(a, 0)"),
    rule("uge_one", "uge(a, 1)", "ine(a, 0)"),
    rule("ult_from_zero", "ult(0, a)", "ine(a, 0)"),
    rule("uge_from_zero", "uge(0, a)", "ieq(a, 0)"),

    rule("inot_ieq", "inot(once(ieq(a, b)))", "ine(a, b)"),
    rule("inot_ine", "inot(once(ine(a, b)))", "ieq(a, b)"),
    rule("inot_ilt", "inot(once(ilt(a, b)))", "ige(a, b)"),
    rule("inot_ige", "inot(once(ige(a, b)))", "ilt(a, b)"),
    rule("inot_ult", "inot(once(ult(a, b)))", "uge(a, b)"),
    rule("inot_uge", "inot(once(uge(a, b)))", "ult(a, b)"),
    rule("inot_feq", "inot(once(feq(a, b)))", "fneu(a, b)"),
    rule("inot_fneu", "inot(once(fneu(a, b)))", "feq(a, b)"),
    rule("inot_flt", "inot(once(flt(a, b)))", "fge(a, b)").inexact(Fp::specials),
    rule("inot_fge", "inot(once(fge(a, b)))", "flt(a, b)").inexact(Fp::specials),
    rule("both_zero", "iand(once(ieq(a@32, 0)), once(ieq(b@32, 0)))", "ieq(ior(a, b), 0)"),
    rule("either_not_zero", "ior(once(ine(a@32, 0)), once(ine(b@32, 0)))", "ine(ior(a, b), 0)"),

    rule("flt_self", "flt(a, a)", "false"),
    rule("fge_self", "fge(a, a)", "feq(a, a)"),
    rule("feq_self", "feq(a, a)", "true").inexact(Fp::specials),
    rule("fneu_self", "fneu(a, a)", "false").when("inot(fisnan(a))"),
    rule("feq_never", "feq(a, b)", "false").when("inot(it)"),
    rule("fneu_always", "fneu(a, b)", "true").when("it"),
    rule("flt_always", "flt(a, b)", "true").when("it"),
    rule("flt_never", "flt(a, b)", "false").when("inot(it)"),
    rule("fge_always", "fge(a, b)", "true").when("it"),
    rule("fge_never", "fge(a, b)", "false").when("inot(it)"),
    rule("fisnan_never", "fisnan(a)", "false").when("inot(it)"),
    rule("fisinf_never", "fisinf(a)", "false").when("inot(it)"),

    rule("flt_fneg_constant", "flt(fneg(a), #b)", "flt(fneg(b), a)"),
    rule("fge_fneg_constant", "fge(fneg(a), #b)", "fge(fneg(b), a)"),
    rule("feq_fneg_constant", "feq(fneg(a), #b)", "feq(a, fneg(b))"),
    rule("feq_fabs_zero", "feq(fabs(a), 0.0)", "feq(a, 0)"),
    rule("fneu_fabs_zero", "fneu(fabs(a), 0.0)", "fneu(a, 0)"),
    // fsat(NaN) is 0, which is below b.
    rule("flt_fsat", "flt(once(fsat(a)), #b)", "flt(a, b)").when("flt(0, b)", "fge(1, b)").inexact(Fp::specials),
    rule("flt_sum_zero", "flt(once(fadd(a, b)), 0.0)", "flt(a, fneg(b))").inexact(Fp::anything),
    rule("flt_difference_zero", "flt(once(fsub(a, b)), 0.0)", "flt(a, b)").inexact(Fp::anything),
    rule("fge_difference_zero", "fge(once(fsub(a, b)), 0.0)", "fge(a, b)").inexact(Fp::anything),
    rule("flt_moves_constant", "flt(once(fadd(a, #b)), #c)", "flt(a, fsub(c, b))")
        .when(difference_is_exact).inexact(Fp::anything),
    rule("fge_moves_constant", "fge(once(fadd(a, #b)), #c)", "fge(a, fsub(c, b))")
        .when(difference_is_exact).inexact(Fp::anything),
};
// clang-format on

}  // namespace

std::span<const Rule> comparison_rules() { return comparison_table; }

}  // namespace lockstep::passes
