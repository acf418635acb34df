#include "compiler/passes/algebra/rule_model_testing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/ir/floats.h"
#include "compiler/ir/signature.h"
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

  const AluSignature signature = signature_in_formula(term.op);
  const std::vector<Type> results = types_in(signature.result());
  if (std::find(results.begin(), results.end(), type) == results.end()) return;
  const TypeClass first_source = signature.arity() == 0 ? TypeClass::any : signature.source(0);
  for (Type generic : is_generic(signature.result()) ? std::vector{type} : types_in(first_source)) {
    Typing typing = partial;
    bool consistent = true;
    for (unsigned i = 0; i < term.arity; ++i) {
      const Type wanted = is_generic(signature.source(i)) ? generic : fixed_type(signature.source(i));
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

bool refines(const Legal& actual, const Legal& legal, Type type, bool may_round) {
  if (legal.undefined || actual.undefined) return legal.undefined;
  if (legal.any_nan) return is_nan(actual.bits, type.bits);
  if (legal.either_zero) return is_zero(actual.bits, type.bits);
  if (may_round && type.is_float()) {
    const double wanted = to_double(legal.bits, type.bits);
    // Two units in the last place, which stop shrinking at the least normal number.
    const double magnitude = std::max(std::abs(wanted), std::ldexp(1.0, min_exponent(type.bits)));
    return std::abs(to_double(actual.bits, type.bits) - wanted) <= std::ldexp(magnitude, 1 - fraction_bits(type.bits));
  }
  return actual.bits == legal.bits && !actual.any_nan && !actual.either_zero;
}

}  // namespace

std::vector<Typing> typings_of(const Formula& pattern) {
  std::vector<Typing> all;
  for (Type result : types_in(TypeClass::any)) {
    Typing typing(pattern.terms().size());
    typing[pattern.root()] = result;
    type_sources(pattern, typing.size(), typing, all);
  }
  return all;
}

Legal legal_result(const AluForm& form, Flags flags, const std::array<Legal, 4>& in) {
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

  const AluSignature signature = alu_signature(form.op);
  const bool preserves = flags & Flag::preserve;
  for (size_t i = 0; i < signature.arity(); ++i) {
    out.undefined |=
        !preserves && signature.source(i) == TypeClass::floating && !is_finite(operands[i], form.source_bits);
  }
  if (!is_floating(signature.result())) return out;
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

TypedRule::TypedRule(const passes::ParsedRule& parsed, const Typing& typing)
    : rule(parsed),
      pattern{parsed.pattern, typing},
      replacement{parsed.replacement},
      components(parsed.rule.pattern.find("fdot") == std::string_view::npos ? 1 : 2) {
  for (uint8_t term : rule.argument_terms) arguments.push_back({.type = typing[term]});
  rule.replacement.infer_types(arguments, typing[rule.pattern.root()], replacement.types);
  for (const Formula& guard : rule.guards) guard.infer_types(arguments, b1, guards.emplace_back(Part{guard}).types);
  for (size_t i = 0; i < typing.size(); ++i) {
    if (rule.pattern.terms()[i].kind == Term::Kind::parameter) variables.insert(variables.end(), components, typing[i]);
  }
}

AluForm TypedRule::form(const Part& part, size_t index, const Module& module) {
  Term term = part.formula.terms()[index];
  const Type type = part.types[index];
  if (term.op == Op::bitcast) return {term.op, type.bits, type.bits};
  if (term.op == Op::fdot) term.op = Op::fmul;
  if (term.op == Op::f2f && part.types[term.srcs[0]] == type) term.op = Op::mov;
  return part.formula.form(module, part.types, term, type);
}

RuleModel::RuleModel(const passes::ParsedRule& rule, const Typing& typing, const Module& module, Flags flags)
    : typed_(rule, typing),
      flags_(flags),
      pattern_(prepare(typed_.pattern, module)),
      replacement_(prepare(typed_.replacement, module)),
      parameters_(typed_.variables.size() / typed_.components),
      arguments_(typed_.arguments.size()) {
  for (const TypedRule::Part& guard : typed_.guards) guards_.push_back(prepare(guard, module));
}

RuleModel::Evaluation RuleModel::prepare(const TypedRule::Part& part, const Module& module) const {
  const size_t size = part.types.size();
  Evaluation evaluation{part.formula.terms(), part.formula.root(), std::vector<AluForm>(size), std::vector<Pair>(size)};
  for (size_t i = 0; i < size; ++i) {
    const Term& term = evaluation.terms[i];
    if (!term.live) continue;
    if (term.kind == Term::Kind::width) evaluation.values[i].fill({typed_.arguments[term.value].type.bits});
    if (term.kind == Term::Kind::undef) evaluation.values[i].fill({.undefined = true});
    if (term.is_literal()) evaluation.values[i].fill({term.literal(part.types[i])});
    if (term.kind == Term::Kind::operation) evaluation.forms[i] = TypedRule::form(part, i, module);
  }
  return evaluation;
}

Legal RuleModel::run(Evaluation& evaluation, const std::vector<Pair>& parameters, Flags flags) const {
  std::vector<Pair>& values = evaluation.values;
  for (size_t i = 0; i < values.size(); ++i) {
    const Term& term = evaluation.terms[i];
    if (term.live && term.kind == Term::Kind::parameter) values[i] = parameters[term.value];
    if (!term.live || term.kind != Term::Kind::operation) continue;
    AluForm form = evaluation.forms[i];
    for (size_t c = 0; c < typed_.components; ++c) {
      std::array<Legal, 4> in;
      for (unsigned s = 0; s < term.arity; ++s) in[s] = values[term.srcs[s]][c];
      values[i][c] = legal_result(form, flags, in);
    }
    form.op = Op::fadd;
    if (term.op == Op::fdot) values[i].fill(legal_result(form, flags, {values[i][0], values[i][1]}));
  }
  return values[evaluation.root][0];
}

bool RuleModel::assign(std::span<const uint64_t> values) {
  for (size_t i = 0; i < values.size(); ++i) parameters_[i / typed_.components][i % typed_.components] = {values[i]};
  if (run(pattern_, parameters_, flags_).undefined) return false;
  for (size_t i = 0; i < arguments_.size(); ++i) arguments_[i] = pattern_.values[typed_.rule.argument_terms[i]];
  return std::all_of(guards_.begin(), guards_.end(),
                     [&](Evaluation& guard) { return run(guard, arguments_, Flag::strict).bits != 0; });
}

bool RuleModel::draw(Random& random) {
  std::vector<uint64_t> values;
  Type previous;
  for (Type type : typed_.variables) {
    // Any arrangement of a few such numbers is exact, so a rule that may round differently still has one right answer.
    const bool small = type.is_float() && (typed_.rule.rule.changes & passes::Fp::rounded_value);
    const bool repeats = type == std::exchange(previous, type) && random.percent(10);
    values.push_back(repeats ? values.back()
                     : small ? from_double(random.below(25) / 2.0 - 6, type.bits)
                             : sample(type, random));
  }
  return assign(values);
}

std::optional<std::string> RuleModel::counterexample() {
  const passes::ParsedRule& rule = typed_.rule;
  const Type type = typed_.pattern.types[pattern_.root];
  if (typed_.replacement.types[replacement_.root] != type) return "the replacement has another type";
  const Legal actual = run(replacement_, arguments_, rule.replacement_flags(flags_));
  if (refines(actual, arguments_.back()[0], type, rule.rule.changes & passes::Fp::rounded_value)) return std::nullopt;

  std::string text;
  for (size_t i = 0; i < rule.pattern.names().size(); ++i) {
    text += fmt::format("{}@{} = {:#x}, ", rule.pattern.names()[i].text, typed_.arguments[i].type.bits,
                        arguments_[i][0].bits);
  }
  return text + fmt::format("flags {}: {:#x} became {:#x}{}{}", flags_, arguments_.back()[0].bits, actual.bits,
                            actual.either_zero ? " of either sign" : "", actual.undefined ? ", undefined" : "");
}

std::optional<std::string> for_each_model(const passes::ParsedRule& rule, const Typing& typing,
                                          const std::function<std::optional<std::string>(RuleModel&)>& check) {
  static const std::vector<Module> modules = modules_with_each_float_control();
  const bool has_floats = std::any_of(typing.begin(), typing.end(), [](Type type) { return type.is_float(); });
  for (const Module& module : std::span(modules).first(has_floats ? modules.size() : 1)) {
    if (module.controls(32).denormals == Denormals::flush && (rule.rule.changes & passes::Fp::denormals)) continue;
    for (Flags flags : {Flags{0}, Flag::strict}) {
      if (flags != 0 && (rule.rule.changes & passes::Fp::specials)) continue;
      RuleModel model(rule, typing, module, flags);
      if (auto problem = check(model)) return problem;
    }
  }
  return std::nullopt;
}

}  // namespace lockstep::testing
