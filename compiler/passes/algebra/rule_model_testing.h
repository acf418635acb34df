// Interprets the two sides of a rule under the float law, which docs/internals/algebra.md states.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler/passes/algebra/matcher.h"

namespace lockstep::testing {

using Typing = std::vector<ir::Type>;  // A scalar type for each term of a pattern.

std::vector<Typing> typings_of(const ir::Formula& pattern);

// The legal values of one component.
struct Legal {
  uint64_t bits = 0;
  bool any_nan = false, either_zero = false, undefined = false;
};
using Pair = std::array<Legal, 2>;  // Two components, so that a dot product is more than a product.

// One operation under the float law. For a bitcast, `form` needs only the opcode.
Legal legal_result(const ir::AluForm& form, ir::Flags flags, const std::array<Legal, 4>& sources);

// Of all the real tables, those that this part of a sharded test takes.
inline auto rules_of_shard(int shard, int shards) {
  std::vector<std::pair<const passes::ParsedRule*, const passes::RuleSet*>> taken;
  int index = 0;
  for (const passes::RuleSet* set : {&passes::algebraic_rule_set(), &passes::fusion_rule_set()}) {
    for (const passes::ParsedRule& parsed : set->rules()) {
      if (index++ % shards == shard) taken.emplace_back(&parsed, set);
    }
  }
  return taken;
}

// A rule's formulas at one typing of its pattern.
struct TypedRule {
  struct Part {
    const ir::Formula& formula;
    Typing types;
  };

  TypedRule(const passes::ParsedRule& parsed, const Typing& typing);
  // What the term does to each component: a dot product multiplies, and a conversion between equal floats moves.
  static ir::AluForm form(const Part& part, size_t term, const ir::Module& module);

  const passes::ParsedRule& rule;
  Part pattern, replacement;
  std::vector<Part> guards;
  std::vector<ir::Operand> arguments;  // Of the replacement and the guards; only their types are set.
  unsigned components;                 // Of a variable: 2 in a dot product, else 1.
  Typing variables;                    // Of the pattern, once for each component.
};

// One rule at one typing, with `flags` on every instruction of its pattern.
class RuleModel {
 public:
  RuleModel(const passes::ParsedRule& rule, const Typing& typing, const ir::Module& module, ir::Flags flags);

  // These give the pattern's variables new values, and return whether its result is defined and the guards hold.
  bool assign(std::span<const uint64_t> values);  // As in `TypedRule::variables`.
  bool draw(Random& random);

  uint64_t value_of(uint8_t term) const { return pattern_.values[term][0].bits; }
  // Why the replacement is not a legal result of the pattern, if it is not.
  std::optional<std::string> counterexample();

 private:
  // Prepared once, since an exhaustive check runs it millions of times.
  struct Evaluation {
    const std::vector<ir::Term>& terms;
    uint8_t root;
    std::vector<ir::AluForm> forms;
    std::vector<Pair> values;  // Those of constants are there from the start.
  };

  Evaluation prepare(const TypedRule::Part& part, const ir::Module& module) const;
  Legal run(Evaluation& evaluation, const std::vector<Pair>& parameters, ir::Flags flags) const;

  TypedRule typed_;
  ir::Flags flags_;
  Evaluation pattern_, replacement_;
  std::vector<Evaluation> guards_;
  std::vector<Pair> parameters_, arguments_;
};

// Calls `check` with the rule's model under each float control and flag that lets the matcher apply it, until one
// call gives a counterexample.
std::optional<std::string> for_each_model(const passes::ParsedRule& rule, const Typing& typing,
                                          const std::function<std::optional<std::string>(RuleModel&)>& check);

}  // namespace lockstep::testing
