// Rules for conversions. A conversion between equal types in a replacement is no instruction at all.
#include "compiler/passes/algebra/rules.h"

namespace lockstep::passes {
namespace {

constexpr std::string_view t_is_wider = "ult(bits(a), bits(t))";
constexpr std::string_view result_is_no_wider = "uge(bits(t), bits(it))";

// clang-format off
constexpr Rule conversion_table[] = {
    rule("u2u_u2u_widened", "t = u2u(a); u2u(t)", "u2u(a)").when(t_is_wider),
    rule("u2u_u2u_narrowed", "t = u2u(a); u2u(t)", "u2u(a)").when(result_is_no_wider),
    rule("i2i_i2i_widened", "t = i2i(a); i2i(t)", "i2i(a)").when(t_is_wider),
    rule("u2u_i2i_narrowed", "t = i2i(a); u2u(t)", "i2i(a)").when(result_is_no_wider),
    rule("u2u_there_and_back", "t = u2u(a); u2u(t)", "iand(u2u(a), isub(ishl(1, bits(t)), 1))")
        .when("ieq(bits(a), bits(it))", "ult(bits(t), bits(a))"),
    rule("i2i_narrows", "i2i(a)", "u2u(a)").when("uge(bits(a), bits(it))"),
    rule("i2i_not_negative", "i2i(a)", "u2u(a)").when("ige(a, 0)"),
    rule("u2u_b2i", "u2u(b2i(a))", "b2i(a)"),
    rule("u2u_drops_mask", "u2u(iand(a, #b))", "u2u(a)")
        .when("ult(bits(it), bits(a))", "ieq(ishl(inot(b), isub(bits(a), bits(it))), 0)"),
    rule("unpack64_lo_u2u", "unpack64_lo(u2u(a))", "u2u(a)"),
    rule("unpack64_hi_small", "unpack64_hi(a)", "0").when("ieq(it, 0)"),

    rule("u2f_b2i", "u2f(b2i(a))", "b2f(a)"),
    rule("i2f_b2i", "i2f(b2i(a))", "b2f(a)"),
    rule("u2f_u2u_widened", "t = u2u(a@32); u2f(t)", "u2f(a)").when(t_is_wider),
    rule("i2f_i2i_widened", "t = i2i(a@32); i2f(t)", "i2f(a)").when(t_is_wider),
    rule("f2i_ftrunc", "f2i(ftrunc(a))", "f2i(a)"),
    rule("f2u_ftrunc", "f2u(ftrunc(a))", "f2u(a)"),
    // Only a double holds every 32-bit integer.
    rule("f2i_undoes_i2f", "f2i@32(i2f@64(a@32))", "a"),
    rule("f2u_undoes_u2f", "f2u@32(u2f@32(a@32))", "a").when("ult(a, 0x1000000)"),
    // Widening is exact. Narrowing twice would round twice.
    rule("f2f_f2f_widened", "t = f2f(a); f2f(t)", "f2f(a)").when(t_is_wider).inexact(Fp::denormals),
    rule("f2f_b2f", "f2f(b2f(a))", "b2f(a)"),
};
// clang-format on

}  // namespace

std::span<const Rule> conversion_rules() { return conversion_table; }

}  // namespace lockstep::passes
