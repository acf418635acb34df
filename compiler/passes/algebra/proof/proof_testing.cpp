#include "compiler/passes/algebra/proof/proof_testing.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/floats.h"
#include "compiler/passes/algebra/proof/smt_model_testing.h"
#include "compiler/passes/algebra/proof/solver_testing.h"
#include "compiler/passes/algebra/rule_model_testing.h"
#include "compiler/passes/samples_testing.h"

namespace lockstep::testing {

using namespace ir;
using passes::Fp;
using passes::ParsedRule;

namespace {

// For one question, in Z3's steps, of which it takes about two million a second.
constexpr uint32_t integer_effort = 20'000'000, float_effort = 1'000'000;

constexpr std::string_view on_bits = "(then simplify solve-eqs (using-params simplify :bv_sort_ac true) bit-blast sat)";
constexpr std::string_view on_floats =
    "(then solve-eqs simplify propagate-values simplify fpa2bv simplify ackermannize_bv qfbv)";
// Sums of products come out in one normal form.
constexpr std::string_view on_polynomials =
    "(then blast-term-ite (using-params simplify :som true :bv_sort_ac true) ackermannize_bv simplify bit-blast sat)";
constexpr std::string_view on_reals = "(then (using-params simplify :som true) smt)";

bool has_op(const ParsedRule& rule, const std::function<bool(Op)>& wanted) {
  const auto in = [&](const Formula& formula) {
    return std::any_of(formula.terms().begin(), formula.terms().end(), [&](const Term& term) {
      return term.kind == Term::Kind::operation && wanted(term.op == Op::fdot ? Op::fmul : term.op);
    });
  };
  const bool has_guards = !(rule.rule.changes & Fp::rounded_value);  // See `Question`.
  return in(rule.pattern) || in(rule.replacement) ||
         (has_guards && std::any_of(rule.guards.begin(), rule.guards.end(), in));
}

bool has_floats(const Typing& typing) {
  return std::any_of(typing.begin(), typing.end(), [](Type type) { return type.is_float(); });
}

// Assertions that hold exactly for a counterexample to a rule at one typing. Each width's float controls and each
// instruction's `preserve` are unknowns too, as far as the matcher lets them be.
class Question {
 public:
  Question(const TypedRule& typed, Encoding encoding)
      : script(encoding), typed_(typed), changes_(typed.rule.rule.changes) {
    for (size_t i = 0; i < flushes_.size() && encoding != Encoding::real && has_floats(typed.pattern.types); ++i) {
      flushes_[i] = script.declare("Bool");
      rounding_[i] = script.declare("RoundingMode");
      script.require(fmt::format("(or (= {0} RNE) (= {0} RTZ))", rounding_[i]));
    }
    std::vector<Components> parameters(typed.variables.size() / typed.components);
    for (size_t i = 0; i < typed.variables.size(); ++i) {
      const Symbol variable = script.variable(typed.variables[i]);
      parameters[i / typed.components].push_back(variable);
      variables.push_back(variable.value);
    }

    std::string any_preserves = typed.rule.replacement_flags(0) & Flag::preserve ? "true" : "false";
    const std::vector<Components> matched = build(typed.pattern, parameters, [&](const Term& term) {
      for (unsigned i = 0; i < term.arity && (changes_ & Fp::denormals) && encoding != Encoding::real; ++i) {
        const Type source = typed.pattern.types[term.srcs[i]];
        if (source.is_float()) script.require("(not " + flushes_[source.bits / 32] + ")");
      }
      const std::string preserves = changes_ & Fp::specials ? "false" : script.declare("Bool");
      any_preserves += " " + preserves;
      return preserves;
    });
    std::vector<Components> arguments;
    for (uint8_t term : typed.rule.argument_terms) arguments.push_back(matched[term]);
    const auto result = [&](const TypedRule::Part& part, const std::string& preserves) {
      return build(part, arguments, [&](const Term&) { return preserves; })[part.formula.root()][0];
    };
    // On the reals a guard would mean something else: one that asks for an exact difference would always hold.
    for (const TypedRule::Part& guard : typed.guards) {
      if (encoding != Encoding::real) script.require("(= #b1 " + result(guard, "true").value + ")");
    }
    premises = script.text();
    const Symbol actual = result(typed.replacement, "(or " + any_preserves + ")");
    script.require("(not " + script.refines(actual, arguments.back()[0], typed.arguments.back().type) + ")");
  }

  SmtScript script;
  std::string premises;  // Its beginning, up to the guards.
  std::vector<std::string> variables;

 private:
  using Components = std::vector<Symbol>;

  Components operation(const TypedRule::Part& part, size_t index, const std::vector<Components>& values,
                       const std::string& preserves) {
    static const Module with_controls = modules_with_each_float_control().back();
    const Term& term = part.formula.terms()[index];
    AluForm form = TypedRule::form(part, index, with_controls);
    Conditions conditions{preserves};
    if (form.flush_sources) conditions.flushes_sources = flushes_[form.source_bits / 32];
    if (form.flush_result) conditions.flushes_result = flushes_[form.result_bits / 32];
    if (form.rounding == Rounding::toward_zero) {
      conditions.rounding = term.rounding == Rounding::unspecified ? rounding_[form.result_bits / 32] : "RTZ";
    }
    Components out;
    for (unsigned c = 0; c < typed_.components; ++c) {
      std::array<Symbol, 4> sources;
      for (unsigned s = 0; s < term.arity; ++s) sources[s] = values[term.srcs[s]][c];
      out.push_back(script.apply(form, conditions, part.types[index], sources));
    }
    if (term.op != Op::fdot) return out;
    form.op = Op::fadd;
    return Components(2, script.apply(form, conditions, part.types[index], {out[0], out[1]}));
  }

  std::vector<Components> build(const TypedRule::Part& part, const std::vector<Components>& parameters,
                                const std::function<std::string(const Term&)>& preserves) {
    std::vector<Components> values(part.types.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const Term& term = part.formula.terms()[i];
      if (!term.live) continue;
      if (term.kind == Term::Kind::parameter || term.kind == Term::Kind::operation) {
        values[i] =
            term.kind == Term::Kind::parameter ? parameters[term.value] : operation(part, i, values, preserves(term));
        continue;
      }
      const Type type = part.types[i];
      const bool is_width = term.kind == Term::Kind::width;
      Symbol constant = script.literal(type, is_width ? typed_.arguments[term.value].type.bits : term.literal(type));
      if (term.kind == Term::Kind::undef) constant.undefined = "true";
      values[i].assign(typed_.components, constant);
    }
    return values;
  }

  const TypedRule& typed_;
  uint8_t changes_;
  std::array<std::string, 3> flushes_, rounding_;  // For 16, 32 and 64 bits.
};

class Prover {
 public:
  explicit Prover(const ParsedRule& rule) : rule_(rule) { solver_.run(smt_prelude()); }

  Answer ask(const Typing& typing) {
    const TypedRule typed(rule_, typing);
    const bool may_round = rule_.rule.changes & Fp::rounded_value;
    const Encoding encoding = may_round ? Encoding::real : Encoding::exact;
    if (has_op(rule_, [&](Op op) { return !has_model(op, encoding); })) return Answer::unknown;
    const Question question(typed, encoding);
    if (has_floats(typing)) {
      const Answer answer = decide(question, may_round ? on_reals : on_floats, float_effort);
      const bool converts = typed.variables.size() == 1 && typed.variables[0].is_int();
      return answer == Answer::unknown && converts ? decide_by_magnitude(question, typed.variables[0].bits) : answer;
    }
    // The circuit of a wide product or quotient is beyond any SAT solver.
    const bool is_hard =
        typed.variables.back().bits != 8 && has_op(rule_, [](Op op) {
          return op == Op::imul || op == Op::umul_high || op == Op::imul_high || is_integer_division(op);
        });
    if (is_hard && (holds_by_cases(question, typed.variables.back()) || holds_abstractly(typed))) {
      return Answer::unsatisfiable;
    }
    const bool has_two_counts = typed.variables.size() == 3 && typed.variables[0].bits >= 32 &&
                                typed.variables[1] == u32 && typed.variables[2] == u32 &&
                                has_op(rule_, [](Op op) { return op >= Op::ishl && op <= Op::ushr; });
    if (has_two_counts) return decide_by_count(question);
    // Even at 8 bits, the circuits of a(b + c) and ab + ac are too unlike.
    const bool multiplies = !is_hard && has_op(rule_, [](Op op) { return op == Op::imul; });
    return multiplies && holds_abstractly(typed) ? Answer::unsatisfiable : decide(question, on_bits, integer_effort);
  }

  std::string counterexample;

 private:
  Answer decide(const Question& question, std::string_view tactic, uint32_t effort, const std::string& a_case = {}) {
    std::string variables;
    for (const std::string& variable : question.variables) variables += variable + ' ';
    return solver_.check(question.script.text() + a_case, tactic, effort, variables, &counterexample);
  }

  // An integer is 0, or plus or minus a one with k bits below it. Given k, its conversion's shifts are constant.
  Answer decide_by_magnitude(const Question& question, unsigned bits) {
    const std::string& variable = question.variables[0];
    std::vector<std::string> cases{fmt::format("(assert (= {} zero{}))", variable, bits)};
    for (unsigned k = 0; k < bits; ++k) {
      const std::string magnitude = fmt::format("(concat (_ bv1 {}) {})", bits - k, k == 0 ? "" : "low");
      const std::string start =
          fmt::format("(declare-const low (_ BitVec {})) (assert (= {} ", std::max(k, 1U), variable);
      if (k + 1 < bits) cases.push_back(fmt::format("{}{}))", start, magnitude));
      cases.push_back(fmt::format("{}(bvneg {}))) (assert (negative{} {}))", start, magnitude, bits, variable));
    }
    return decide_each(question, on_floats, float_effort, cases);
  }

  // Given the low six bits of the second variable, one of two shifters is mere wiring.
  Answer decide_by_count(const Question& question) {
    std::vector<std::string> cases;
    for (unsigned k = 0; k < 64; ++k) {
      cases.push_back(fmt::format("(declare-const high (_ BitVec 26)) (assert (= {} (concat high (_ bv{} 6))))",
                                  question.variables[1], k));
    }
    return decide_each(question, on_bits, integer_effort, cases);
  }

  Answer decide_each(const Question& question, std::string_view tactic, uint32_t effort,
                     const std::vector<std::string>& cases) {
    for (const std::string& one : cases) {
      const Answer answer = decide(question, tactic, effort, one);
      if (answer != Answer::unsatisfiable) return answer;
    }
    return Answer::unsatisfiable;
  }

  bool holds_abstractly(const TypedRule& typed) {
    const Question question(typed, Encoding::abstract);
    return solver_.check(question.script.text(), on_polynomials, integer_effort) == Answer::unsatisfiable;
  }

  // For a guard that leaves the last variable no values but 0, powers of two and their negatives: each is a case.
  bool holds_by_cases(const Question& question, Type type) {
    if (rule_.guards.empty()) return false;
    std::vector<uint64_t> values{0};
    for (unsigned k = 0; k < type.bits; ++k)
      values.insert(values.end(), {uint64_t{1} << k, ~low_mask(k) & low_mask(type.bits)});
    std::vector<std::string> cases;
    std::string any = "false";
    for (uint64_t value : values) {
      any += cases.emplace_back(fmt::format("(= {} (_ bv{} {}))", question.variables.back(), value, type.bits));
    }
    const auto is_impossible = [&](const std::string& assertions) {
      return solver_.check(assertions, on_bits, integer_effort) == Answer::unsatisfiable;
    };
    return is_impossible(question.premises + "(assert (not (or " + any + ")))") &&
           std::all_of(cases.begin(), cases.end(), [&](const std::string& one) {
             return is_impossible(question.script.text() + "(assert " + one + ")");
           });
  }

  const ParsedRule& rule_;
  Solver solver_;
};

std::vector<uint64_t> edge_values(Type type, bool only_a_few) {
  if (type.is_bool()) return {0, 1};
  if (!type.is_float()) return {0, 1, 2, 3, sign_bit(type.bits) - 1, sign_bit(type.bits), low_mask(type.bits)};
  const uint64_t infinity = infinity_bits(type.bits), normal = uint64_t{1} << fraction_bits(type.bits);
  const uint64_t one = from_double(1, type.bits), minus = sign_bit(type.bits);
  if (only_a_few) return {minus, one + 1};
  return {0,           minus, 1, minus | (normal - 1), normal, one, minus | (one + 1), infinity - 1, minus | infinity,
          infinity + 1};
}

// Every combination of one value from each list.
std::optional<std::string> try_combinations(RuleModel& model, const std::vector<std::vector<uint64_t>>& lists) {
  std::vector<size_t> positions(lists.size());
  std::vector<uint64_t> values(lists.size());
  for (size_t carry = 0; carry < lists.size();) {
    for (size_t i = 0; i < lists.size(); ++i) values[i] = lists[i][positions[i]];
    if (model.assign(values)) {
      if (auto problem = model.counterexample()) return problem;
    }
    for (carry = 0; carry < lists.size() && ++positions[carry] == lists[carry].size(); ++carry) positions[carry] = 0;
  }
  return std::nullopt;
}

// With `varied`, that variable takes all its values.
std::optional<std::string> try_edges(const ParsedRule& rule, const Typing& typing, std::optional<size_t> varied) {
  const Typing variables = TypedRule(rule, typing).variables;
  std::vector<std::vector<uint64_t>> lists;
  for (Type type : variables) lists.push_back(edge_values(type, varied && variables.size() > 2));
  if (varied) {
    lists[*varied].clear();
    for (uint64_t value = 0; value <= low_mask(variables[*varied].bits); ++value) lists[*varied].push_back(value);
  }
  return for_each_model(rule, typing, [&](RuleModel& model) { return try_combinations(model, lists); });
}

bool is_on_halves(const ParsedRule& rule, const Typing& typing) {
  const Typing variables = TypedRule(rule, typing).variables;
  return has_floats(variables) &&
         std::all_of(variables.begin(), variables.end(), [](Type type) { return type.bits <= 16; });
}

Proof prove_typings(const ParsedRule& rule, std::vector<Typing> typings) {
  const auto wider = std::stable_partition(typings.begin(), typings.end(), [&](const Typing& typing) {
    return !has_floats(typing) || is_on_halves(rule, typing);
  });
  const bool has_halves = std::any_of(typings.begin(), wider, has_floats);
  Prover prover(rule);
  Shown shown = rule.rule.changes & Fp::rounded_value ? Shown::proved_on_reals : Shown::proved;
  for (auto typing = typings.begin(); typing != typings.end(); ++typing) {
    // What was too hard for one width is for the wider ones.
    const Answer answer = typing >= wider && shown >= Shown::proved_on_halves ? Answer::unknown : prover.ask(*typing);
    if (answer == Answer::satisfiable) return {Shown::refuted, false, prover.counterexample};
    if (answer == Answer::unsatisfiable) continue;
    if (!has_floats(*typing) || !has_halves) {
      return {Shown::neither, false,
              fmt::format("Z3 gives up at {} bits, and there are no halves to try", typing->back().bits)};
    }
    shown = std::max(shown, typing < wider ? Shown::enumerated_on_halves : Shown::proved_on_halves);
    for (size_t varied = 0; typing < wider && varied < TypedRule(rule, *typing).variables.size(); ++varied) {
      if (auto problem = try_edges(rule, *typing, varied)) return {Shown::refuted, false, *problem};
    }
    if (auto problem = try_edges(rule, *typing, {})) return {Shown::refuted, false, *problem};
  }
  return {shown};
}

}  // namespace

std::string_view name_of(Shown shown) {
  constexpr std::string_view names[] = {"proved",           "proved on the reals",
                                        "proved on halves", "enumerated on halves",
                                        "refuted",          "neither proved nor enumerated"};
  return names[index_of(shown)];
}

Proof prove(const ParsedRule& rule) {
  const std::vector<Typing> typings = typings_of(rule.pattern);
  Proof proof = typings.empty() ? Proof{.problem = "the pattern has no typing"} : prove_typings(rule, typings);
  proof.has_floats = std::any_of(typings.begin(), typings.end(), has_floats);
  return proof;
}

}  // namespace lockstep::testing
