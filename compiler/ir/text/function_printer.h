// Prints one function. Listings and messages show invalid IR too, so an id out of range prints as a question mark.
#pragma once

#include <string>
#include <vector>

#include "compiler/ir/text/names.h"
#include "compiler/ir/text/typing.h"

namespace lockstep::ir::text {

class FunctionPrinter {
 public:
  FunctionPrinter(const Module& module, const Function& fn, Names& names);

  std::string signature();
  void append_body(std::string& out);  // Registers, then statements.
  std::string statement(Value id);     // For a `branch`, the head of its node.

 private:
  void number_values();
  void number_labels();
  bool follows_source_order(Value phi) const;

  void append_arm(std::string& out, Arm arm, unsigned depth);
  void append_node(std::string& out, Node node, unsigned depth);
  std::string case_line(Node node, Arm arm);

  bool is_constant_or_undef(Value id) const;
  Type type_of(Value id) const { return fn_.instrs.contains(id) ? fn_.type(id) : no_type; }
  std::string label(Block block) const;
  std::string value(Value id, Type expected);
  std::string source(Value id, unsigned i, Type expected);
  std::vector<std::string> operands(Value id, bool typed);
  bool needs_type(Value id) const;
  std::string attributes(Value id) const;
  std::string register_place(const Instr& instr, const std::string* index) const;
  std::string operand_list(Value id, std::vector<std::string> operands) const;

  const Function& fn_;
  Names& names_;
  Typing typing_;
  Arena<Value, uint32_t> numbers_;
  Arena<Value, uint8_t> used_early_;  // Ahead of its definition, and not by a phi.
  Arena<Block, uint32_t> positions_, labels_;
  Arena<Reg, uint32_t> reg_numbers_;
  std::vector<Reg> regs_;  // In order of first use.
};

}  // namespace lockstep::ir::text
