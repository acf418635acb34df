// Every rule is right at every width, and can fire; and the check of the first would notice if one were wrong.
#include <gtest/gtest.h>

#include <set>

#include "compiler/ir/validate.h"
#include "compiler/passes/algebra/rule_model_testing.h"
#include "compiler/passes/samples_testing.h"

namespace lockstep::testing {
namespace {

using namespace ir;
using passes::Fp;
using passes::ParsedRule;
using passes::rule;

std::optional<std::string> refute(const ParsedRule& parsed) {
  Random random(1);
  unsigned judged = 0;
  const auto sample_model = [&](RuleModel& model) -> std::optional<std::string> {
    for (unsigned i = 0; i < (parsed.guards.empty() ? 150 : 500); ++i) {
      if (!model.draw(random)) continue;
      ++judged;
      if (auto problem = model.counterexample()) return problem;
    }
    return std::nullopt;
  };
  for (const Typing& typing : typings_of(parsed.pattern)) {
    if (auto problem = for_each_model(parsed, typing, sample_model)) return problem;
  }
  return judged == 0 ? std::optional<std::string>("no sample passes its guards") : std::nullopt;
}

// Not a constant to the matcher, though range analysis knows its value.
Value disguised(Builder& b, Value constant) {
  const Node node = b.begin_if(b.fn.undef(b1));
  b.end(node);
  return b.if_phi(node, constant, constant);
}

Value build_pattern(Builder& b, const ParsedRule& parsed, const Typing& typing, const RuleModel& model,
                    Random& random) {
  std::vector<Value> built;
  for (const Term& term : parsed.pattern.terms()) {
    const auto index = static_cast<uint8_t>(built.size());
    const Type type = typing[index];
    Value value = term.kind == Term::Kind::undef ? b.fn.undef(type) : b.fn.constant(type, model.value_of(index));
    if (term.kind == Term::Kind::parameter && !term.constant) {
      value = random.percent(50) ? disguised(b, value) : b.load_reg(b.fn.regs.add({type}));
    } else if (term.op == Op::fdot) {
      value = b.reduction(Op::fdot, b.splat(built[term.srcs[0]], 2), b.splat(built[term.srcs[1]], 2));
    } else if (term.kind == Term::Kind::operation) {
      std::vector<Src> srcs;
      for (unsigned i = 0; i < term.arity; ++i) srcs.emplace_back(built[term.srcs[i]]);
      if (is_commutative(term.op) && random.percent(50)) std::swap(srcs[0], srcs[1]);
      value = b.emit({.op = term.op, .type = type}, srcs);
    }
    built.push_back(value);
  }
  return built[parsed.pattern.root()];
}

bool fires(const ParsedRule& parsed, const passes::RuleSet& set) {
  const Module empty = modules_with_each_float_control()[0];
  const std::vector<Typing> typings = typings_of(parsed.pattern);
  Random random(1);
  for (unsigned attempt = 0; attempt < 20'000; ++attempt) {
    const Typing& typing = random.pick(typings);
    RuleModel model(parsed, typing, empty, 0);
    if (!model.draw(random) && !parsed.guards.empty()) continue;
    Module module = empty;
    Builder builder(module, module.main());
    const Value root = build_pattern(builder, parsed, typing, model, random);

    passes::Observer observer;
    analysis::Analyses analyses(module.main());
    const CompileOptions options;
    const Plants plants;
    const passes::PassContext ctx{module, options, plants, observer, analyses};
    passes::Matcher matcher(module.main(), ctx);
    if (matcher.find(set, root) != &parsed) continue;
    builder.replace_at(root);
    const Value replacement = matcher.build_replacement(parsed, builder, root);
    EXPECT_EQ(module.main().type(replacement), module.main().type(root));
    EXPECT_EQ(validate(module).value_or(Violation()).message, "") << parsed.rule.name;
    return true;
  }
  return false;
}

constexpr int shards = 12;
using EveryRule = ::testing::TestWithParam<int>;

TEST_P(EveryRule, HoldsAndFires) {
  for (const auto& [parsed, set] : rules_of_shard(GetParam(), shards)) {
    EXPECT_EQ(refute(*parsed).value_or(""), "") << parsed->rule.name;
    EXPECT_TRUE(fires(*parsed, *set)) << parsed->rule.name << " is hidden by an earlier rule, or cannot be proved";
  }
}

INSTANTIATE_TEST_SUITE_P(Rules, EveryRule, ::testing::Range(0, shards));

TEST(Rules, AreManyAndHaveDistinctNames) {
  const std::vector<std::string_view> names = passes::rule_names();
  EXPECT_GE(names.size(), 200U);
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
}

TEST(Rules, WrongOnesAreRefuted) {
  const passes::Rule wrong[] = {
      rule("mask_at_any_width", "iand(ushr(a, 24), 0xff)", "ushr(a, 24)"),
      rule("modulo_gives_divisor", "imod(a, #b)", "ior(a, b)").when("ieq(bit_count(ineg(b)), 1)"),
      rule("negates_unsigned_divisor", "ineg(udiv(a, #b))", "udiv(a, ineg(b))"),
      rule("claims_nans", "flt(fsat(a), #b)", "flt(a, b)").when("flt(0, b)", "fge(1, b)"),
      rule("claims_denormals", "fmul(a, 1.0)", "a"),
      rule("claims_rounding", "fsub(fadd(a, b), b)", "a").inexact(Fp::specials | Fp::denormals),
      rule("negation_as_arithmetic", "fneg(a)", "fmul(a, -1)").inexact(Fp::specials | Fp::denormals),
      rule("absolute_into_dot", "fabs(fdot(a, b))", "fdot(fabs(a), fabs(b))").inexact(Fp::anything),
  };
  for (const passes::Rule& one : wrong) {
    EXPECT_NE(refute(ParsedRule(one)).value_or("").find(" became "), std::string::npos) << one.name;
  }
}

}  // namespace
}  // namespace lockstep::testing
