// Which results an ALU operation may legally give.
#pragma once

#include <array>

#include "compiler/ir/evaluate.h"
#include "interpreter/accuracy/vulkan.h"
#include "interpreter/dialect.h"
#include "interpreter/rules.h"
#include "interpreter/tracking/float_sets.h"
#include "interpreter/tracking/tags.h"

namespace lockstep::interpreter {

using Operands = std::array<Operand, 4>;

struct Ruling {
  Tag tag = Tag::exact;
  // What the operation does wrong. It is certain to if `tag` is at least `undefined`, and otherwise only may.
  const char* hazard = nullptr;

  Ruling(Tag result = Tag::exact, const char* problem = nullptr) : tag(result), hazard(problem) {}
};

bool opencl_may_flush(const ir::Module& module, unsigned bits);

// What a float may be after a move that is allowed these `FastMath::specials`. Any move may quiet a NaN.
Tag after_move(Operand value, unsigned bits, uint8_t fast_math, Facts& facts);

// One instruction, to be applied to each invocation's operands.
class AluRules {
 public:
  AluRules(const ir::Module& module, Rules rules, Dialect dialect, const ir::AluForm& form, ir::Flags flags,
           Facts& facts, uint8_t promised_fast_math = 0);

  bool exact_on_exact_operands() const;
  // `result` is what the machine computed.
  Ruling apply(const Operands& operands, uint64_t result) const;

 private:
  using Sets = std::array<FloatSet, 3>;

  // alu_rules.cpp
  Ruling select(const Operands& operands) const;
  Ruling integer(const Operands& operands, uint64_t result) const;
  Ruling division(const Operands& operands, Tag doubt) const;
  std::optional<Tag> on_bits_of_float(const Operands& operands) const;
  bool wraps(const Operands& operands, uint64_t result) const;

  // float_rules.cpp
  Ruling floating(const Operands& operands, uint64_t result) const;
  bool plainly_exact(const Operands& operands, uint64_t result) const;
  Tag sign_operation(Operand operand, FloatSet set, uint64_t result) const;
  FloatSet operand_set(Operand operand) const;
  Tag with_special_operands(const Operands& operands, const Sets& sets, uint64_t result) const;
  std::optional<FloatSet> rounded_once(const Operands& operands, const Sets& sets) const;
  Tag rearranged(const Operands& operands, const Sets& sets, uint64_t result) const;
  Tag by_opencl_table(const Sets& sets, uint64_t result) const;
  Tag approximated(const Sets& sets, uint64_t result) const;
  Ruling to_integer(const Operands& operands, const Sets& sets) const;
  Tag comparison(const Operands& operands, Sets sets) const;
  Tag conclude(FloatSet set, uint64_t result, const Tree& tree = {}) const;
  Tree tree_of(Operand operand, const FloatSet& set) const;
  bool is_tree(Operand operand) const { return Facts::names_fact(operand.tag) && facts_[operand.tag].is_tree(); }

  // fast_math_rules.cpp
  bool allows(uint8_t fast_math) const { return (fast_math_ & fast_math) != 0; }
  Tag moved(const Operands& operands) const;
  bool may_reorder_with(Operand operand) const;
  bool may_be_unrounded(Operand operand) const;
  Tree tree_of_one_step(const Operands& operands, const Sets& sets, const FloatSet& results) const;

  // rounded_rules.cpp
  Tag rounded(const Operands& operands, const Sets& sets, uint64_t result, const Tree& tree = {}) const;
  FloatSet sampled(ir::Op op, const Operands& operands, const Sets& sets) const;
  bool include_unfused(FloatSet& set, const Operands& operands, const Sets& sets) const;

  bool is_arithmetic() const { return op_ >= ir::Op::fadd && op_ <= ir::Op::ffma; }
  bool may_split() const { return op_ == ir::Op::ffma && (rules_ == Rules::vulkan || in_formula_); }
  Precision precision(unsigned bits) const;
  bool has_free_ties() const { return op_ == ir::Op::fround_even && partial_ && rules_ == Rules::vulkan; }
  bool may_flush(unsigned bits) const;

  const ir::Module& module_;
  Rules rules_;
  Dialect dialect_;
  ir::AluForm form_;
  ir::Op op_;
  ir::Flags flags_;
  Facts& facts_;
  const VulkanBound* bound_;
  unsigned sources_, float_sources_;  // The floats come first.
  bool float_result_;
  uint8_t fast_math_;         // All that it is allowed.
  uint8_t specials_of_move_;  // Of a move or a select.
  bool consumer_decides_;     // Whether two instructions may merge: `Mode::fast_math_flags`.
  bool exact_, partial_, in_formula_;
  bool is_kernel_;         // OpenCL's own freedoms apply.
  bool mode_binds_;        // Each rounding goes the way that the machine's does.
  bool may_truncate_;      // Or else toward zero.
  bool coarsens_doubles_;  // Its operands and result need only a float's precision.
  bool may_flush_sources_, may_flush_result_;
};

}  // namespace lockstep::interpreter
