#include "compiler/passes/algebra/rule_model_testing.h"

#include <fmt/core.h>

#include <cmath>

#include "compiler/ir/floats.h"
#include "compiler/passes/rewrite.h"
#include "compiler/passes/samples_testing.h"

namespace lockstep::testing {

using namespace ir;

namespace {

// Types the sources of the terms below `end`, last first, in every way that the signatures allow.
void type_sources(const Formula& pattern, size_t end, const Typing& partial, std::vector<Typing>& all) {
  if (end == 0) return all.push_back(partial);
  const Term& term = pattern.terms()[end - 1];
  const Type type = partial[end - 1];
  if (!term.admits(type)) return;
  if (term.kind != Term::Kind::operation) return type_sources(pattern, end - 1, partial, all);

  const std::string_view signature = signature_of(term.op);
  const std::vector<Type> results = types_of_letter(signature[0]);
  if (std::find(results.begin(), results.end(), type) == results.end()) return;
  for (Type generic : is_generic(signature[0]) ? std::vector{type} : types_of_letter(signature[2])) {
    Typing typing = partial;
    bool consistent = true;
    for (unsigned i = 0; i < term.arity; ++i) {
      const Type wanted = is_generic(signature[2 + i]) ? generic : types_of_letter(signature[2 + i])[0];
      consistent &= typing[term.srcs[i]].is_none() || typing[term.srcs[i]] == wanted;
      typing[term.srcs[i]] = wanted;
    }
    if (consistent) type_sources(pattern, end - 1, typing, all);
  }
}

bool is_zero(uint64_t bits, unsigned width) { return (bits & low_mask(width - 1)) == 0; }

bool outside_domain(const AluForm& form, const std::array<uint64_t, 4>& operands) {
  if (is_integer_division(form.op)) return operands[1] == 0;
  if (form.op == Op::ubfe || form.op == Op::ibfe) return operands[1] + operands[2] > form.source_bits;
  return form.op == Op::bfi && operands[2] + operands[3] > form.source_bits;
}

Legal apply(const AluForm& form, Flags flags, const std::array<Legal, 4>& in) {
  if (form.op == Op::select) return in[0].undefined ? in[0] : in[in[0].bits ? 1 : 2];
  const std::array operands{in[0].bits, in[1].bits, in[2].bits, in[3].bits};
  Legal out{.bits = form.op == Op::bitcast ? operands[0] : evaluate(form, operands)};
  out.undefined = outside_domain(form, operands);
  for (const Legal& source : in) out.undefined |= source.undefined;
  if (passes::is_bit_exact(form.op)) {
    out.any_nan = in[0].any_nan;
    out.either_zero = in[0].either_zero && form.op != Op::fabs;
    return out;
  }

  const std::string_view signature = info(form.op).signature;
  const bool preserves = flags & Flag::preserve;
  for (size_t i = 2; i < signature.size(); ++i) {
    out.undefined |= !preserves && signature[i] == 'f' && !is_finite(operands[i - 2], form.source_bits);
  }
  if (signature[0] != 'f' && signature[0] != 'F') return out;
  out.undefined |= !preserves && !is_finite(out.bits, form.result_bits);
  out.any_nan = is_nan(out.bits, form.result_bits);
  const bool picks = form.op == Op::fmin || form.op == Op::fmax;
  const auto read = [&](int i) {
    return form.flush_sources ? flush_denormal(operands[i], form.source_bits) : operands[i];
  };
  const uint64_t minus_zero = sign_bit(form.source_bits);
  out.either_zero = is_zero(out.bits, form.result_bits) &&
                    (!preserves || in[0].either_zero || in[1].either_zero || form.op == Op::fsign ||
                     (picks && (read(0) ^ read(1)) == minus_zero) || (form.op == Op::fsat && read(0) == minus_zero));
  return out;
}

bool refines(const Legal& actual, const Legal& legal, Type type, bool may_round) {
  if (legal.undefined || actual.undefined) return legal.undefined;
  if (legal.any_nan) return is_nan(actual.bits, type.bits);
  if (legal.either_zero) return is_zero(actual.bits, type.bits);
  if (may_round && type.is_float()) {
    const double wanted = to_double(legal.bits, type.bits);
    return std::abs(to_double(actual.bits, type.bits) - wanted) <=
           std::ldexp(std::abs(wanted), 1 - fraction_bits(type.bits));
  }
  return actual.bits == legal.bits && !actual.any_nan && !actual.either_zero;
}

}  // namespace

std::vector<Typing> typings_of(const Formula& pattern) {
  std::vector<Typing> all;
  for (Type result : types_of_letter('x')) {
    Typing typing(pattern.terms().size());
    typing[pattern.root()] = result;
    type_sources(pattern, typing.size(), typing, all);
  }
  return all;
}

RuleModel::RuleModel(const passes::ParsedRule& rule, const Typing& typing, const Module& module, Flags flags)
    : rule_(rule), typing_(typing), module_(module), flags_(flags) {
  for (uint8_t term : rule.argument_terms) argument_types_.push_back({.type = typing[term]});
  rule.replacement.infer_types(argument_types_, typing[rule.pattern.root()], replacement_types_);
  for (const Formula& guard : rule.guards) guard.infer_types(argument_types_, b1, guard_types_.emplace_back());
}

std::vector<Pair> RuleModel::interpret(const Formula& formula, const Typing& types, const std::vector<Pair>& parameters,
                                       Flags flags) const {
  std::vector<Pair> values(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    Term term = formula.terms()[i];
    if (!term.live) continue;
    if (term.kind == Term::Kind::parameter) values[i] = parameters[term.value];
    if (term.kind == Term::Kind::width) values[i].fill({argument_types_[term.value].type.bits});
    if (term.kind == Term::Kind::undef) values[i].fill({.undefined = true});
    if (term.is_literal()) values[i].fill({term.literal(types[i])});
    if (term.kind != Term::Kind::operation) continue;

    const bool is_dot = term.op == Op::fdot;
    if (is_dot) term.op = Op::fmul;
    AluForm form = term.op == Op::bitcast ? AluForm{term.op} : formula.form(module_, types, term, types[i]);
    for (size_t c = 0; c < 2; ++c) {
      std::array<Legal, 4> in;
      for (unsigned s = 0; s < term.arity; ++s) in[s] = values[term.srcs[s]][c];
      const bool is_no_instruction = term.op == Op::f2f && types[term.srcs[0]] == types[i];
      values[i][c] = is_no_instruction ? in[0] : apply(form, flags, in);
    }
    form.op = Op::fadd;
    if (is_dot) values[i].fill(apply(form, flags, {values[i][0], values[i][1]}));
  }
  return values;
}

Pair RuleModel::draw_parameter(Type type, Random& random) const {
  // Any arrangement of a few such numbers is exact, so a rule that may round differently still has one right answer.
  const bool small = type.is_float() && (rule_.rule.changes & passes::Fp::rounded_value);
  const auto one = [&] { return small ? from_double(random.below(25) / 2.0 - 6, type.bits) : sample(type, random); };
  const bool has_dot = rule_.rule.pattern.find("fdot") != std::string_view::npos;
  const uint64_t first = one();
  return {Legal{first}, Legal{has_dot ? one() : first}};
}

bool RuleModel::draw(Random& random) {
  std::vector<Pair> parameters;
  Type previous;
  for (size_t i = 0; i < typing_.size(); ++i) {
    if (rule_.pattern.terms()[i].kind != Term::Kind::parameter) continue;
    const bool repeats = typing_[i] == previous && random.percent(10);
    parameters.push_back(repeats ? parameters.back() : draw_parameter(typing_[i], random));
    previous = typing_[i];
  }
  pattern_values_ = interpret(rule_.pattern, typing_, parameters, flags_);
  arguments_.clear();
  for (uint8_t term : rule_.argument_terms) arguments_.push_back(pattern_values_[term]);
  for (size_t i = 0; i < rule_.guards.size(); ++i) {
    const Formula& guard = rule_.guards[i];
    if (interpret(guard, guard_types_[i], arguments_, Flag::strict)[guard.root()][0].bits == 0) return false;
  }
  return !arguments_.back()[0].undefined;
}

std::optional<std::string> RuleModel::counterexample() const {
  const Flags flags = rule_.replacement_flags(flags_);
  const Legal actual = interpret(rule_.replacement, replacement_types_, arguments_, flags)[rule_.replacement.root()][0];
  const Type type = typing_[rule_.pattern.root()];
  if (replacement_types_[rule_.replacement.root()] != type) return "the replacement has another type";
  if (refines(actual, arguments_.back()[0], type, rule_.rule.changes & passes::Fp::rounded_value)) return std::nullopt;

  std::string text;
  for (size_t i = 0; i < rule_.pattern.names().size(); ++i) {
    text += fmt::format("{}@{} = {:#x}, ", rule_.pattern.names()[i].text, argument_types_[i].type.bits,
                        arguments_[i][0].bits);
  }
  return text + fmt::format("flags {}: {:#x} became {:#x}{}{}", flags_, arguments_.back()[0].bits, actual.bits,
                            actual.either_zero ? " of either sign" : "", actual.undefined ? ", undefined" : "");
}

}  // namespace lockstep::testing
