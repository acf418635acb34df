// Rules for logic, on integers and booleans alike, and for shifts and bit fields. A shift's count is taken modulo the
// width, which is 8, 16, 32 or 64.
#include "compiler/passes/algebra/rules.h"

namespace lockstep::passes {
namespace {

// Each count is reduced first: (a << 33) << 1 is a << 2.
constexpr std::string_view counts_fit = "m = isub(bits(a), 1); ult(iadd(iand(b, m), iand(c, m)), bits(a))";
constexpr std::string_view counts_overflow = "m = isub(bits(a), 1); uge(iadd(iand(b, m), iand(c, m)), bits(a))";
constexpr std::string_view count_is_zero = "ieq(iand(b, isub(bits(a), 1)), 0)";
constexpr std::string_view mask_keeps_count = "ieq(iand(inot(c), isub(bits(a), 1)), 0)";

// clang-format off
constexpr Rule bit_table[] = {
    rule("iand_self", "iand(a, a)", "a"),
    rule("iand_zero", "iand(a, 0)", "0"),
    rule("iand_all_ones", "iand(a, -1)", "a"),
    rule("iand_own_inot", "iand(a, inot(a))", "0"),
    rule("iand_constants", "iand(iand(a, #b), #c)", "iand(a, iand(b, c))"),
    rule("iand_again", "t = iand(a, b); iand(t, b)", "t"),
    rule("iand_absorbs", "iand(ior(a, b), b)", "b"),
    rule("iand_de_morgan", "iand(once(inot(a)), once(inot(b)))", "inot(ior(a, b))"),
    // The shift alone clears the rest only at this width.
    rule("iand_top_byte", "t = ushr(a@32, 24); iand(t, 0xff)", "t"),
    rule("iand_keeps_all", "iand(a, #b)", "a").when("ieq(iand(a, inot(b)), 0)"),
    rule("iand_keeps_none", "iand(a, #b)", "0").when("ieq(iand(a, b), 0)"),
    rule("iand_masks_off_ior", "iand(ior(a, b), #c)", "iand(a, c)").when("ieq(iand(b, c), 0)"),
    rule("iand_b2i", "iand(b2i(a), b2i(b))", "b2i(iand(a, b))"),

    rule("ior_self", "ior(a, a)", "a"),
    rule("ior_zero", "ior(a, 0)", "a"),
    rule("ior_all_ones", "ior(a, -1)", "-1"),
    rule("ior_own_inot", "ior(a, inot(a))", "-1"),
    rule("ior_constants", "ior(ior(a, #b), #c)", "ior(a, ior(b, c))"),
    rule("ior_again", "t = ior(a, b); ior(t, b)", "t"),
    rule("ior_absorbs", "ior(iand(a, b), b)", "b"),
    rule("ior_de_morgan", "ior(once(inot(a)), once(inot(b)))", "inot(iand(a, b))"),
    rule("ior_common_mask", "ior(once(iand(a, b)), once(iand(a, c)))", "iand(a, ior(b, c))"),
    rule("ior_covers_all", "ior(a, #b)", "b").when("ieq(iand(a, inot(b)), 0)"),
    rule("ior_b2i", "ior(b2i(a), b2i(b))", "b2i(ior(a, b))"),

    rule("ixor_self", "ixor(a, a)", "0"),
    rule("ixor_zero", "ixor(a, 0)", "a"),
    rule("ixor_all_ones", "ixor(a, -1)", "inot(a)"),
    rule("ixor_undoes_ixor", "ixor(ixor(a, b), b)", "a"),
    rule("ixor_constants", "ixor(ixor(a, #b), #c)", "ixor(a, ixor(b, c))"),
    rule("ixor_own_inot", "ixor(a, inot(a))", "-1"),
    rule("ixor_inot_constant", "ixor(inot(a), #b)", "ixor(a, inot(b))"),
    rule("ixor_own_iand", "ixor(a, once(iand(a, #b)))", "iand(a, inot(b))"),

    rule("inot_inot", "inot(inot(a))", "a"),
    rule("inot_ineg", "inot(ineg(a))", "iadd(a, -1)"),
    rule("inot_ixor_constant", "inot(once(ixor(a, #b)))", "ixor(a, inot(b))"),
    rule("inot_iadd_constant", "inot(once(iadd(a, #b)))", "isub(inot(b), a)"),

    rule("ishl_by_zero", "ishl(a, #b)", "a").when(count_is_zero),
    rule("ishr_by_zero", "ishr(a, #b)", "a").when(count_is_zero),
    rule("ushr_by_zero", "ushr(a, #b)", "a").when(count_is_zero),
    rule("ishl_of_zero", "ishl(0, a)", "0"),
    rule("ishr_of_zero", "ishr(0, a)", "0"),
    rule("ushr_of_zero", "ushr(0, a)", "0"),
    rule("ishl_masked_count", "ishl(a, iand(b, #c))", "ishl(a, b)").when(mask_keeps_count),
    rule("ishr_masked_count", "ishr(a, iand(b, #c))", "ishr(a, b)").when(mask_keeps_count),
    rule("ushr_masked_count", "ushr(a, iand(b, #c))", "ushr(a, b)").when(mask_keeps_count),
    rule("ishl_ishl", "ishl(ishl(a, #b), #c)", "ishl(a, iadd(b, c))").when(counts_fit),
    rule("ushr_ushr", "ushr(ushr(a, #b), #c)", "ushr(a, iadd(b, c))").when(counts_fit),
    rule("ishr_ishr", "ishr(ishr(a, #b), #c)", "ishr(a, iadd(b, c))").when(counts_fit),
    rule("ishl_ishl_out", "ishl(ishl(a, #b), #c)", "0").when(counts_overflow),
    rule("ishr_ishr_out", "ishr(ishr(a, #b), #c)", "ishr(a, isub(bits(a), 1))").when(counts_overflow),
    rule("ishl_undoes_ushr", "ishl(ushr(a, #b), b)", "iand(a, ishl(-1, b))"),
    rule("ishl_undoes_ishr", "ishl(ishr(a, #b), b)", "iand(a, ishl(-1, b))"),
    rule("ushr_undoes_ishl", "ushr(ishl(a, #b), b)", "iand(a, ushr(-1, b))"),
    rule("ishl_multiple", "ishl(once(imul(a, #b)), #c)", "imul(a, ishl(b, c))"),
    rule("ushr_leaves_nothing", "ushr(a, #b)", "0").when("ieq(it, 0)"),
    rule("ishr_not_negative", "ishr(a, b)", "ushr(a, b)").when("ige(a, 0)"),

    rule("ubfe_empty", "ubfe(a, b, 0)", "0"),
    rule("ibfe_empty", "ibfe(a, b, 0)", "0"),
    rule("bfi_empty", "bfi(a, b, c, 0)", "a"),
    rule("bfi_whole", "bfi(a, b, c, #d)", "b").when("ieq(d, bits(a))"),
    rule("ubfe_top", "ubfe(a, #b, #c)", "ushr(a, b)").when("ieq(iadd(b, c), bits(a))", "ine(c, 0)"),
    rule("ibfe_top", "ibfe(a, #b, #c)", "ishr(a, b)").when("ieq(iadd(b, c), bits(a))", "ine(c, 0)"),
    rule("ubfe_bottom", "ubfe(a, 0, #c)", "iand(a, isub(ishl(1, c), 1))").when("ult(c, bits(a))"),

    rule("bit_reverse_twice", "bit_reverse(bit_reverse(a))", "a"),
    rule("bit_count_reversed", "bit_count(bit_reverse(a))", "bit_count(a)"),
    rule("bit_count_of_bit", "bit_count(a)", "u2u(a)").when("ult(a, 2)"),
    rule("find_lsb_ineg", "find_lsb(ineg(a))", "find_lsb(a)"),
    rule("find_lsb_odd", "find_lsb(a)", "0").when("ine(iand(a, 1), 0)"),
    rule("ifind_msb_inot", "ifind_msb(inot(a))", "ifind_msb(a)"),
    rule("ifind_msb_not_negative", "ifind_msb(a)", "ufind_msb(a)").when("ige(a, 0)"),
};
// clang-format on

}  // namespace

std::span<const Rule> bit_rules() { return bit_table; }

}  // namespace lockstep::passes
