// Finds and applies algebraic rules.
#pragma once

#include <vector>

#include "compiler/analysis/range.h"
#include "compiler/ir/formula.h"
#include "compiler/passes/algebra/rules.h"
#include "compiler/passes/pass.h"

namespace lockstep::passes {

// The parameters of `replacement` and `guards` are the pattern's names, and last `it`, the whole match.
struct ParsedRule {
  explicit ParsedRule(const Rule& source);

  // The flags of the replacement's float instructions, given those of all that were matched.
  ir::Flags replacement_flags(ir::Flags matched) const;

  Rule rule;
  ir::Formula pattern;
  std::vector<uint8_t> argument_terms;  // The pattern's term for each parameter.
  ir::Formula replacement;
  std::vector<ir::Formula> guards;
  std::vector<uint8_t> commutative_terms;
  std::array<ir::Op, 2> source_ops{};  // What the root's first sources must be: `constant`, or none for anything.
};

class RuleSet {
 public:
  explicit RuleSet(std::initializer_list<std::span<const Rule>> tables);

  std::span<const ParsedRule> rules() const { return rules_; }
  std::span<const ParsedRule> rules_for(ir::Op root) const;

 private:
  std::vector<ParsedRule> rules_;  // Sorted by the root's opcode.
  std::array<uint16_t, ir::op_count + 1> first_{};
};

const RuleSet& algebraic_rule_set();
// With the wrong rules of planted_rules.cpp. It lasts until the next call with other plants.
const RuleSet& algebraic_rule_set(const Plants& plants);
const RuleSet& fusion_rule_set();

class Matcher {
 public:
  Matcher(const ir::Function& fn, const PassContext& ctx);

  // The first rule that may rewrite `id`, or null.
  const ParsedRule* find(const RuleSet& rules, ir::Value id);
  // Of the rule that `find` last gave.
  ir::Value build_replacement(const ParsedRule& rule, ir::Builder& builder, ir::Value id) const;

 private:
  bool matches(const ParsedRule& rule, ir::Value id);
  bool match(const ir::Formula& pattern, uint8_t index, const ir::Operand& operand);
  bool match_operation(const ir::Formula& pattern, uint8_t index, const ir::Operand& operand);
  bool holds(const ir::Formula& guard, unsigned components);

  const ir::Function& fn_;
  const PassContext& ctx_;
  analysis::Ranges ranges_;
  ir::Flags assumed_flags_;  // Of every instruction.

  // Of the attempt under way. The masks have a bit for each term of the pattern.
  std::array<ir::Operand, 32> matched_;
  uint32_t bound_ = 0, swapped_ = 0;
  ir::Flags flags_ = 0;
  bool flushes_ = false;
  std::vector<ir::Operand> arguments_;

  std::vector<ir::Type> guard_types_;
  std::vector<analysis::Range> guard_values_;
};

// Rewrites the function by the rules, and reports each that fires.
bool apply_rules(ir::Function& fn, const PassContext& ctx, const RuleSet& rules);

}  // namespace lockstep::passes
