// Rules for integer arithmetic, which wraps. A division by zero gives an undefined value, so a rule may ignore it.
#include "compiler/passes/algebra/rules.h"

namespace lockstep::passes {
namespace {

constexpr std::string_view b_is_power_of_two = "ieq(bit_count(b), 1)";

// clang-format off
constexpr Rule integer_table[] = {
    rule("iadd_zero", "iadd(a, 0)", "a"),
    rule("iadd_constants", "iadd(iadd(a, #b), #c)", "iadd(a, iadd(b, c))"),
    rule("iadd_constant_minuend", "iadd(isub(#a, b), #c)", "isub(iadd(a, c), b)"),
    rule("iadd_undoes_isub", "iadd(isub(a, b), b)", "a"),
    rule("iadd_ineg", "iadd(a, ineg(b))", "isub(a, b)"),
    rule("iadd_own_inot", "iadd(a, inot(a))", "-1"),
    rule("iadd_inot_constant", "iadd(inot(a), #b)", "isub(isub(b, 1), a)"),
    rule("iadd_own_multiple", "iadd(once(imul(a, #b)), a)", "imul(a, iadd(b, 1))"),
    rule("iadd_common_factor", "iadd(once(imul(a, b)), once(imul(a, c)))", "imul(a, iadd(b, c))"),

    rule("isub_zero", "isub(a, 0)", "a"),
    rule("isub_self", "isub(a, a)", "0"),
    rule("isub_constant", "isub(a, #b)", "iadd(a, ineg(b))"),
    rule("isub_from_zero", "isub(0, a)", "ineg(a)"),
    rule("isub_from_all_ones", "isub(-1, a)", "inot(a)"),
    rule("isub_ineg", "isub(a, ineg(b))", "iadd(a, b)"),
    rule("isub_undoes_iadd", "isub(iadd(a, b), b)", "a"),
    rule("isub_own_sum", "isub(a, iadd(a, b))", "ineg(b)"),
    rule("isub_own_difference", "isub(a, isub(a, b))", "b"),
    rule("isub_minuend_again", "isub(isub(a, b), a)", "ineg(b)"),
    rule("isub_constants", "isub(#a, iadd(b, #c))", "isub(isub(a, c), b)"),
    rule("isub_common_addend", "isub(iadd(a, b), iadd(a, c))", "isub(b, c)"),

    rule("imul_zero", "imul(a, 0)", "0"),
    rule("imul_one", "imul(a, 1)", "a"),
    rule("imul_minus_one", "imul(a, -1)", "ineg(a)"),
    rule("imul_constants", "imul(imul(a, #b), #c)", "imul(a, imul(b, c))"),
    rule("imul_shifted", "imul(ishl(a, #b), #c)", "imul(a, ishl(c, b))"),
    rule("imul_ineg_constant", "imul(ineg(a), #b)", "imul(a, ineg(b))"),
    rule("imul_power_of_two", "imul(a, #b)", "ishl(a, find_lsb(b))").when(b_is_power_of_two),
    rule("imul_b2i", "imul(a, b2i(b))", "select(b, a, 0)"),
    rule("imul_own_isign", "imul(a, isign(a))", "iabs(a)"),

    rule("ineg_ineg", "ineg(ineg(a))", "a"),
    rule("ineg_isub", "ineg(once(isub(a, b)))", "isub(b, a)"),
    rule("ineg_inot", "ineg(inot(a))", "iadd(a, 1)"),
    rule("ineg_multiple", "ineg(once(imul(a, #b)))", "imul(a, ineg(b))"),
    // Signed only: -(6u / 3u) is not 6u / -3u. And smin is its own negation.
    rule("ineg_idiv", "ineg(once(idiv(a, #b)))", "idiv(a, ineg(b))").when("ine(b, smin)"),
    rule("iabs_iabs", "t = iabs(a); iabs(t)", "t"),
    rule("iabs_ineg", "iabs(ineg(a))", "iabs(a)"),
    rule("iabs_not_negative", "iabs(a)", "a").when("ige(a, 0)"),
    rule("iabs_not_positive", "iabs(a)", "ineg(a)").when("ige(0, a)"),
    rule("isign_of_unit", "isign(a)", "a").when("ige(a, -1)", "ige(1, a)"),
    rule("isign_not_negative", "isign(a)", "umin(a, 1)").when("ige(a, 0)"),

    rule("udiv_one", "udiv(a, 1)", "a"),
    rule("udiv_self", "udiv(a, a)", "1"),
    rule("udiv_power_of_two", "udiv(a, #b)", "ushr(a, find_lsb(b))").when(b_is_power_of_two),
    rule("udiv_by_larger", "udiv(a, b)", "0").when("ult(a, b)"),
    rule("udiv_by_huge", "udiv(a, b)", "b2i(uge(a, b))").when("ilt(b, 0)"),
    rule("umod_self", "umod(a, a)", "0"),
    rule("umod_power_of_two", "umod(a, #b)", "iand(a, isub(b, 1))").when(b_is_power_of_two),
    rule("umod_by_larger", "umod(a, b)", "a").when("ult(a, b)"),
    rule("idiv_one", "idiv(a, 1)", "a"),
    rule("idiv_minus_one", "idiv(a, -1)", "ineg(a)"),
    // Shifting rounds down and dividing rounds toward zero, so only these may go on to become shifts.
    rule("idiv_not_negative", "idiv(a, b)", "udiv(a, b)").when("ige(a, 0)", "ige(b, 0)"),
    rule("irem_one", "irem(a, 1)", "0"),
    rule("irem_not_negative", "irem(a, b)", "umod(a, b)").when("ige(a, 0)", "ige(b, 0)"),
    rule("imod_power_of_two", "imod(a, #b)", "iand(a, isub(b, 1))").when(b_is_power_of_two, "ilt(0, b)"),
    // Without the select, a multiple of b would give b.
    rule("imod_negative_power_of_two", "imod(a, #b)", "t = ior(a, b); select(ieq(t, b), 0, t)")
        .when("ieq(bit_count(ineg(b)), 1)"),
    rule("imod_not_negative", "imod(a, b)", "umod(a, b)").when("ige(a, 0)", "ige(b, 0)"),

    rule("umul_high_by_bit", "umul_high(a, b)", "0").when("ult(b, 2)"),
    rule("umul_high_power_of_two", "umul_high(a, #b)", "ushr(a, isub(bits(a), find_lsb(b)))")
        .when(b_is_power_of_two, "ine(b, 1)"),
    rule("imul_high_zero", "imul_high(a, 0)", "0"),
    rule("uadd_carry_never", "uadd_carry(a, b)", "0").when("ieq(it, 0)"),
    rule("usub_borrow_never", "usub_borrow(a, b)", "0").when("uge(a, b)"),
    rule("usub_borrow_self", "usub_borrow(a, a)", "0"),

    rule("imin_self", "imin(a, a)", "a"),
    rule("imax_self", "imax(a, a)", "a"),
    rule("umin_self", "umin(a, a)", "a"),
    rule("umax_self", "umax(a, a)", "a"),
    rule("imin_decided", "imin(a, b)", "a").when("ige(b, a)"),
    rule("imax_decided", "imax(a, b)", "a").when("ige(a, b)"),
    rule("umin_decided", "umin(a, b)", "a").when("uge(b, a)"),
    rule("umax_decided", "umax(a, b)", "a").when("uge(a, b)"),
    rule("imin_constants", "imin(imin(a, #b), #c)", "imin(a, imin(b, c))"),
    rule("imax_constants", "imax(imax(a, #b), #c)", "imax(a, imax(b, c))"),
    rule("umin_constants", "umin(umin(a, #b), #c)", "umin(a, umin(b, c))"),
    rule("umax_constants", "umax(umax(a, #b), #c)", "umax(a, umax(b, c))"),
    rule("imin_again", "t = imin(a, b); imin(t, b)", "t"),
    rule("imax_again", "t = imax(a, b); imax(t, b)", "t"),
    rule("umin_again", "t = umin(a, b); umin(t, b)", "t"),
    rule("umax_again", "t = umax(a, b); umax(t, b)", "t"),
    rule("imin_absorbs", "imin(imax(a, b), b)", "b"),
    rule("imax_absorbs", "imax(imin(a, b), b)", "b"),
    rule("umin_absorbs", "umin(umax(a, b), b)", "b"),
    rule("umax_absorbs", "umax(umin(a, b), b)", "b"),
    rule("imax_own_ineg", "imax(a, ineg(a))", "iabs(a)"),
};
// clang-format on

}  // namespace

std::span<const Rule> integer_rules() { return integer_table; }

}  // namespace lockstep::passes
