// Rules for select, which passes on its operand's bits untouched.
#include "compiler/passes/algebra/rules.h"

namespace lockstep::passes {
namespace {

// Of opposite zeros, a select gives a certain one, and fmin and fmax either.
constexpr std::string_view not_both_zero = "ior(fneu(a, 0), fneu(b, 0))";

// clang-format off
constexpr Rule select_table[] = {
    rule("select_true", "select(true, a, b)", "a"),
    rule("select_false", "select(false, a, b)", "b"),
    rule("select_same", "select(a, b, b)", "b"),
    rule("select_undef_first", "select(a, undef, b)", "b"),
    rule("select_undef_second", "select(a, b, undef)", "b"),
    rule("select_inot", "select(inot(a), b, c)", "select(a, c, b)"),
    rule("select_again_first", "select(a, select(a, b, c), d)", "select(a, b, d)"),
    rule("select_again_second", "select(a, b, select(a, c, d))", "select(a, b, d)"),
    rule("select_shared_first", "select(a, b, once(select(c, b, d)))", "select(ior(a, c), b, d)"),
    rule("select_shared_second", "select(a, once(select(b, c, d)), d)", "select(iand(a, b), c, d)"),

    rule("select_is_condition", "select(a, true, false)", "a"),
    rule("select_is_inot", "select(a, false, true)", "inot(a)"),
    rule("select_is_ior", "select(a, true, b)", "ior(a, b)"),
    rule("select_is_iand", "select(a, b, false)", "iand(a, b)"),
    rule("select_own_first", "select(a, a, b)", "ior(a, b)"),
    rule("select_own_second", "select(a, b, a)", "iand(a, b)"),
    rule("select_is_b2i", "select(a, 1, 0)", "b2i(a)"),
    rule("select_is_b2i_inot", "select(a, 0, 1)", "b2i(inot(a))"),
    rule("select_is_b2f", "select(a, 1.0, 0.0)", "b2f(a)"),
    rule("select_is_b2f_inot", "select(a, 0.0, 1.0)", "b2f(inot(a))"),

    rule("select_when_equal", "select(ieq(a, b), a, b)", "b"),
    rule("select_when_unequal", "select(ine(a, b), a, b)", "a"),
    rule("select_is_imin", "select(ilt(a, b), a, b)", "imin(a, b)"),
    rule("select_is_imax", "select(ilt(a, b), b, a)", "imax(a, b)"),
    rule("select_is_umin", "select(ult(a, b), a, b)", "umin(a, b)"),
    rule("select_is_umax", "select(ult(a, b), b, a)", "umax(a, b)"),
    rule("select_is_iabs", "select(ilt(a, 0), ineg(a), a)", "iabs(a)"),
    // The select passes on a NaN in b, and fmin would give a.
    rule("select_is_fmin", "select(flt(a, b), a, b)", "fmin(a, b)")
        .when(not_both_zero).inexact(Fp::specials | Fp::denormals),
    rule("select_is_fmax", "select(flt(a, b), b, a)", "fmax(a, b)")
        .when(not_both_zero).inexact(Fp::specials | Fp::denormals),
};
// clang-format on

}  // namespace

std::span<const Rule> select_rules() { return select_table; }

}  // namespace lockstep::passes
