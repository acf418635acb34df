// Which results an ALU operation may legally give.
#pragma once

#include <array>

#include "compiler/ir/evaluate.h"
#include "interpreter/rules.h"
#include "interpreter/tracking/tags.h"

namespace lockstep::interpreter {

using Operands = std::array<Operand, 4>;

struct Ruling {
  Tag tag = Tag::exact;
  // What the operation does wrong. It is certain to if `tag` is at least `undefined`, and otherwise only may.
  const char* hazard = nullptr;

  Ruling(Tag result = Tag::exact, const char* problem = nullptr) : tag(result), hazard(problem) {}
};

// One instruction, to be applied to each invocation's operands.
class AluRules {
 public:
  AluRules(const ir::Module& module, Rules rules, const ir::AluForm& form, ir::Flags flags, Facts& facts);

  bool exact_on_exact_operands() const;
  // `result` is what the machine computed.
  Ruling apply(const Operands& operands, uint64_t result) const;

 private:
  using Sets = std::array<FloatSet, 3>;

  // alu_rules.cpp
  Ruling select(const Operands& operands) const;
  Ruling integer(const Operands& operands, uint64_t result) const;
  Ruling division(const Operands& operands, Tag doubt) const;
  bool wraps(const Operands& operands, uint64_t result) const;

  // float_rules.cpp
  Ruling floating(const Operands& operands, uint64_t result) const;
  bool plainly_exact(const Operands& operands, uint64_t result) const;
  Tag sign_operation(Operand operand, FloatSet set, uint64_t result) const;
  Tag rearranged(const Operands& operands, const Sets& sets, uint64_t result) const;
  Tag approximated(const Sets& sets, uint64_t result) const;
  Ruling to_integer(const Operands& operands, const Sets& sets) const;
  Tag comparison(const Operands& operands, Sets sets) const;
  Tag rounded(const Operands& operands, const Sets& sets, uint64_t result) const;
  FloatSet sampled(ir::Op op, const Operands& operands, const Sets& sets) const;
  Tag conclude(FloatSet set, uint64_t result, const Tree& tree = {}) const;
  Tree tree_of(Operand operand, const FloatSet& set) const;
  bool is_tree(Operand operand) const { return Facts::names_fact(operand.tag) && facts_[operand.tag].is_tree(); }
  bool has_free_ties() const { return op_ == ir::Op::fround_even && partial_ && rules_ == Rules::vulkan; }
  bool may_flush(unsigned bits) const;

  const ir::Module& module_;
  Rules rules_;
  ir::AluForm form_;
  ir::Op op_;
  ir::Flags flags_;
  Facts& facts_;
  unsigned sources_, float_sources_;  // The floats come first.
  bool float_result_;
  bool exact_, preserve_, partial_;
  bool rounds_as_machine_, may_flush_sources_, may_flush_result_;
};

}  // namespace lockstep::interpreter
