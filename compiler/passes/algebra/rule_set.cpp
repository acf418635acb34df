// Parses the tables of rules, once, and indexes them by the opcode at the root of the pattern.
#include <algorithm>

#include "compiler/passes/algebra/matcher.h"
#include "compiler/passes/rewrite.h"
#include "support/check.h"

namespace lockstep::passes {

using namespace ir;

namespace {

std::vector<std::string> parameters_of(const Formula& pattern) {
  std::vector<std::string> names;
  for (const Formula::Name& name : pattern.names()) names.push_back(name.text);
  names.emplace_back("it");
  return names;
}

Op root_op(const ParsedRule& rule) { return rule.pattern.terms()[rule.pattern.root()].op; }

}  // namespace

ParsedRule::ParsedRule(const Rule& source)
    : rule(source), pattern(Formula::pattern(source.pattern)), replacement(source.replacement, parameters_of(pattern)) {
  const std::vector<Term>& terms = pattern.terms();
  LOCKSTEP_CHECK(terms.size() <= 32);
  for (const Formula::Name& name : pattern.names()) argument_terms.push_back(name.term);
  argument_terms.push_back(pattern.root());
  for (std::string_view guard : source.guards) {
    if (!guard.empty()) guards.emplace_back(guard, parameters_of(pattern));
  }
  for (size_t i = 0; i < terms.size(); ++i) {
    if (is_commutative(terms[i].op)) commutative_terms.push_back(static_cast<uint8_t>(i));
  }
  const Term& root = terms[pattern.root()];
  for (unsigned i = 0; i < source_ops.size() && i < root.arity; ++i) {
    const Term& term = terms[root.srcs[i]];
    source_ops[i] = term.is_literal() || term.constant ? Op::constant : term.op;
  }
}

Flags ParsedRule::replacement_flags(Flags matched) const {
  // select(c, 1.0, 0.0) gives +0, while a b2f without `preserve` may give either zero. An fneg only passes on the
  // freedom of its source.
  const Op root = root_op(*this);
  return is_bit_exact(root) && root != Op::fneg ? matched | Flag::preserve : matched;
}

RuleSet::RuleSet(std::initializer_list<std::span<const Rule>> tables) {
  for (std::span<const Rule> table : tables) {
    for (const Rule& rule : table) rules_.emplace_back(rule);
  }
  std::stable_sort(rules_.begin(), rules_.end(),
                   [](const ParsedRule& a, const ParsedRule& b) { return root_op(a) < root_op(b); });
  for (const ParsedRule& rule : rules_) ++first_[index_of(root_op(rule)) + 1];
  for (unsigned op = 0; op < op_count; ++op) first_[op + 1] += first_[op];
}

std::span<const ParsedRule> RuleSet::rules_for(Op root) const {
  return {rules_.data() + first_[index_of(root)], rules_.data() + first_[index_of(root) + 1]};
}

std::vector<std::string_view> rule_names() {
  std::vector<std::string_view> names;
  for (const RuleSet* set : {&algebraic_rule_set(), &fusion_rule_set()}) {
    for (const ParsedRule& parsed : set->rules()) names.push_back(parsed.rule.name);
  }
  return names;
}

}  // namespace lockstep::passes
