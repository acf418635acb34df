// The wrong rules that planted bugs switch on. Each is tried directly ahead of the right rule whose name it bears, and
// is in no rule set unless its bug is planted.
#include <bitset>
#include <optional>
#include <utility>

#include "compiler/passes/algebra/matcher.h"

namespace lockstep::passes {
namespace {

struct PlantedRule {
  Bug bug;
  Rule rule;
};

constexpr std::string_view raw_counts_overflow = "uge(iadd(b, c), bits(a))";
constexpr std::string_view a_has_words = "uge(bits(a), 32)";

// clang-format off
constexpr PlantedRule planted_table[] = {
    {Bug::and_after_shift_64, rule("iand_top_byte", "t = ushr(a, 24); iand(t, 0xff)", "t")},
    {Bug::and_after_shift_64, rule("iand_top_byte", "t = ushr(a, 16); iand(t, 0xffff)", "t")},
    {Bug::shr_shl_mask_64,
     rule("ishl_undoes_ushr", "ishl(ushr(a, #b), b)", "iand(a, u2u(ishl(0xffffffff@32, b)))").when("ult(isub(b, 1), 6)")},
    {Bug::shift_merge_mask, rule("ishl_ishl", "ishl(ishl(a, #b), #c)", "0").when(raw_counts_overflow)},
    {Bug::shift_merge_mask, rule("ushr_ushr", "ushr(ushr(a, #b), #c)", "0").when(raw_counts_overflow)},
    {Bug::imod_neg_pow2,
     rule("imod_negative_power_of_two", "imod(a, #b)", "ior(a, b)").when("ieq(bit_count(ineg(b)), 1)")},
    {Bug::negate_into_udiv, rule("ineg_idiv", "ineg(once(udiv(a, #b)))", "udiv(a, ineg(b))")},
    {Bug::negate_into_udiv, rule("ineg_idiv", "ineg(once(udiv(#a, b)))", "udiv(ineg(a), b)")},
    {Bug::minmax_neg_b2f, rule("fmax_negated_b2f", "fmax(once(fneg(b2f(a))), fneg(b2f(b)))", "fneg(b2f(ior(a, b)))")},
    {Bug::minmax_neg_b2f, rule("fmin_negated_b2f", "fmin(once(fneg(b2f(a))), fneg(b2f(b)))", "fneg(b2f(iand(a, b)))")},
    {Bug::select_to_minmax, rule("select_is_fmin", "select(flt(a, b), a, b)", "fmin(a, b)").inexact(Fp::denormals)},
    {Bug::select_to_minmax, rule("select_is_fmax", "select(flt(a, b), b, a)", "fmax(a, b)").inexact(Fp::denormals)},
    {Bug::sat_compare_nan, rule("flt_fsat", "flt(once(fsat(a)), #b)", "flt(a, b)").when("flt(0, b)", "fge(1, b)")},
    {Bug::abs_into_dot, rule("fabs_multiple", "fabs(once(fdot(a, b)))", "fdot(fabs(a), fabs(b))")},
    {Bug::de_morgan_nan, rule("inot_fge", "inot(once(ior(feq(a, b), fge(c, d))))", "iand(fneu(a, b), flt(c, d))")},
    {Bug::de_morgan_nan, rule("inot_fge", "inot(once(iand(feq(a, b), fge(c, d))))", "ior(fneu(a, b), flt(c, d))")},
    {Bug::de_morgan_nan, rule("inot_flt", "inot(once(ior(feq(a, b), flt(c, d))))", "iand(fneu(a, b), fge(c, d))")},
    {Bug::de_morgan_nan, rule("inot_flt", "inot(once(iand(feq(a, b), flt(c, d))))", "ior(fneu(a, b), fge(c, d))")},
    {Bug::de_morgan_nan, rule("inot_fge", "inot(once(ior(fneu(a, b), fge(c, d))))", "iand(feq(a, b), flt(c, d))")},
    {Bug::de_morgan_nan, rule("inot_fge", "inot(once(iand(fneu(a, b), fge(c, d))))", "ior(feq(a, b), flt(c, d))")},
    {Bug::de_morgan_nan, rule("inot_flt", "inot(once(ior(fneu(a, b), flt(c, d))))", "iand(feq(a, b), fge(c, d))")},
    {Bug::de_morgan_nan, rule("inot_flt", "inot(once(iand(fneu(a, b), flt(c, d))))", "ior(feq(a, b), fge(c, d))")},
    {Bug::de_morgan_nan, rule("inot_fge", "inot(once(ior(fge(a, b), fge(c, d))))", "iand(flt(a, b), flt(c, d))")},
    {Bug::de_morgan_nan, rule("inot_fge", "inot(once(iand(fge(a, b), fge(c, d))))", "ior(flt(a, b), flt(c, d))")},
    {Bug::de_morgan_nan, rule("inot_flt", "inot(once(ior(fge(a, b), flt(c, d))))", "iand(flt(a, b), fge(c, d))")},
    {Bug::de_morgan_nan, rule("inot_flt", "inot(once(iand(fge(a, b), flt(c, d))))", "ior(flt(a, b), fge(c, d))")},
    {Bug::de_morgan_nan, rule("inot_flt", "inot(once(ior(flt(a, b), flt(c, d))))", "iand(fge(a, b), fge(c, d))")},
    {Bug::de_morgan_nan, rule("inot_flt", "inot(once(iand(flt(a, b), flt(c, d))))", "ior(fge(a, b), fge(c, d))")},
    {Bug::fmod_by_one, rule("fdiv_one", "fmod(a, 1.0)", "0").inexact(Fp::anything)},
    {Bug::widened_compare_bound, rule("ilt_always", "ilt(i2i@64(a@32), #b)",
        "iand(ilt(0x80000000, b), ior(ilt(0x7fffffff, b), ilt(a, i2i@32(b))))")},
    {Bug::widened_compare_bound, rule("ilt_always", "ilt(#a, i2i@64(b@32))",
        "iand(ilt(a, 0x7fffffff), ior(ilt(a, 0x80000000), ilt(i2i@32(a), b)))")},
    {Bug::widened_compare_bound, rule("ige_always", "ige(i2i@64(a@32), #b)",
        "iand(ige(0x7fffffff, b), ior(ige(0x80000000, b), ige(a, i2i@32(b))))")},
    {Bug::widened_compare_bound, rule("ige_always", "ige(#a, i2i@64(b@32))",
        "iand(ige(a, 0x80000000), ior(ige(a, 0x7fffffff), ige(i2i@32(a), b)))")},
    {Bug::ushr_by_zero, rule("ushr_by_zero", "ushr(a, 0)", "0")},
    {Bug::negate_out_of_idiv, rule("idiv_not_negative", "idiv(ineg(a), #b)", "idiv(a, ineg(b))")},
    {Bug::negate_out_of_idiv, rule("idiv_not_negative", "idiv(#a, ineg(b))", "idiv(ineg(a), b)")},
    {Bug::clamp_to_saturate, rule("fmin_is_fsat", "fmin(fmax(a@32, 1.0), #b)", "fmax(fsat(a), b)").when("flt(0, b)")},
    {Bug::clamp_to_saturate, rule("fmax_is_fsat", "fmax(fmin(a@32, #b), 1.0)", "fmax(fsat(a), b)").when("flt(0, b)")},
    {Bug::exp2_is_whole, rule("ffloor_ffloor", "t = fexp2(ffloor(a)); ffloor(t)", "t")},
    {Bug::exp2_is_whole, rule("ffloor_i2f", "t = fexp2(i2f(a@32)); ffloor(t)", "t")},
    {Bug::exp2_is_whole, rule("ffloor_ffloor", "t = fexp2(ffloor(a)); fceil(t)", "t")},
    {Bug::exp2_is_whole, rule("ffloor_i2f", "t = fexp2(i2f(a@32)); fceil(t)", "t")},
    {Bug::exp2_is_whole, rule("ffloor_ffloor", "t = fexp2(ffloor(a)); ftrunc(t)", "t")},
    {Bug::exp2_is_whole, rule("ffloor_i2f", "t = fexp2(i2f(a@32)); ftrunc(t)", "t")},
    {Bug::exp2_is_whole, rule("ffract_ffloor", "ffract(fexp2(ffloor(a)))", "0")},
    {Bug::exp2_is_whole, rule("ffract_ffloor", "ffract(fexp2(i2f(a@32)))", "0")},
    {Bug::negate_out_of_udiv, rule("udiv_one", "udiv(ineg(a), #b)", "udiv(a, ineg(b))")},
    {Bug::negate_out_of_udiv, rule("udiv_one", "udiv(#a, ineg(b))", "udiv(ineg(a), b)")},
    {Bug::identity_keeps_denormal, rule("fmul_one", "fmul(a, 1.0)", "a")},
    {Bug::identity_keeps_denormal, rule("fmin_self", "fmin(a, a)", "a")},
    {Bug::identity_keeps_denormal, rule("fmax_self", "fmax(a, a)", "a")},
    {Bug::merge_integer_division, rule("imul_constants", "imul(udiv(a, #b), #c)", "imul(a, udiv(c, b))")
        .when(a_has_words, "ine(b, 0)", "ieq(umod(c, b), 0)")},
    {Bug::merge_integer_division, rule("imul_constants", "imul(udiv(#a, b), #c)", "udiv(imul(a, c), b)")
        .when(a_has_words)},
    {Bug::merge_integer_division, rule("udiv_one", "udiv(imul(a, #b), #c)", "imul(a, udiv(b, c))")
        .when(a_has_words, "ine(c, 0)", "ieq(umod(b, c), 0)")},
    {Bug::merge_integer_division, rule("udiv_one", "udiv(#a, imul(b, #c))", "udiv(udiv(a, c), b)")
        .when(a_has_words, "ine(c, 0)", "ieq(umod(a, c), 0)")},
    {Bug::merge_integer_division, rule("udiv_one", "udiv(udiv(a, #b), #c)", "udiv(a, imul(b, c))")
        .when(a_has_words)},
    {Bug::merge_integer_division, rule("udiv_one", "udiv(#a, udiv(b, #c))", "udiv(imul(a, c), b)")
        .when(a_has_words)},
    {Bug::merge_integer_division, rule("udiv_one", "udiv(#a, udiv(#b, c))", "imul(c, udiv(a, b))")
        .when(a_has_words, "ine(b, 0)", "ieq(umod(a, b), 0)")},
    {Bug::merge_integer_division, rule("imul_constants", "imul(idiv(a, #b), #c)", "imul(a, idiv(c, b))")
        .when(a_has_words, "ine(b, 0)", "ieq(irem(c, b), 0)")},
    {Bug::merge_integer_division, rule("imul_constants", "imul(idiv(#a, b), #c)", "idiv(imul(a, c), b)")
        .when(a_has_words)},
    {Bug::merge_integer_division, rule("idiv_one", "idiv(imul(a, #b), #c)", "imul(a, idiv(b, c))")
        .when(a_has_words, "ine(c, 0)", "ieq(irem(b, c), 0)")},
    {Bug::merge_integer_division, rule("idiv_one", "idiv(#a, imul(b, #c))", "idiv(idiv(a, c), b)")
        .when(a_has_words, "ine(c, 0)", "ieq(irem(a, c), 0)")},
    {Bug::merge_integer_division, rule("idiv_one", "idiv(idiv(a, #b), #c)", "idiv(a, imul(b, c))")
        .when(a_has_words)},
    {Bug::merge_integer_division, rule("idiv_one", "idiv(#a, idiv(b, #c))", "idiv(imul(a, c), b)")
        .when(a_has_words)},
    {Bug::merge_integer_division, rule("idiv_one", "idiv(#a, idiv(#b, c))", "imul(c, idiv(a, b))")
        .when(a_has_words, "ine(b, 0)", "ieq(irem(a, b), 0)")},
    {Bug::copysign_of_zero, rule("select_same",
        "select(feq(a, 0.0), 1.0, i2f(isub(b2i(flt(0.0, a)), b2i(flt(a, 0.0)))))",
        "select(ilt(bitcast(a), 0), -1.0, 1.0)").when("ieq(bits(a), bits(it))")},
    {Bug::iabs_of_shift, rule("iabs_iabs", "t = ishr(iabs(a), b); iabs(t)", "t")},
    {Bug::bfi_drops_base_mask, rule("bfi_empty", "bfi(iand(a@32, 3), b, 2, 2)", "bfi(a, b, 2, 2)")},
    {Bug::range_sum_not_zero, rule("feq_never", "feq(fadd(a, b), 0.0)", "false").when("fneu(a, 0)", "fneu(b, 0)")},
    {Bug::range_sum_not_zero, rule("fneu_always", "fneu(fadd(a, b), 0.0)", "true").when("fneu(a, 0)", "fneu(b, 0)")},
};
// clang-format on

std::vector<Rule> rules_with(const Plants& plants) {
  std::vector<Rule> rules;
  for (const ParsedRule& right : algebraic_rule_set().rules()) {
    for (const PlantedRule& wrong : planted_table) {
      if (plants.planted(wrong.bug) && wrong.rule.name == right.rule.name) rules.push_back(wrong.rule);
    }
    rules.push_back(right.rule);
  }
  return rules;
}

}  // namespace

const RuleSet& algebraic_rule_set(const Plants& plants) {
  using Rows = std::bitset<std::size(planted_table)>;
  Rows rows;
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = plants.planted(planted_table[i].bug);
  if (rows.none()) return algebraic_rule_set();
  thread_local Rows parsed_rows;
  thread_local std::optional<RuleSet> parsed;
  if (std::exchange(parsed_rows, rows) != rows) parsed = RuleSet{rules_with(plants)};
  return *parsed;
}

}  // namespace lockstep::passes
