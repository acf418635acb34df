// How the printer spells types, variables and functions.
#pragma once

#include <string>
#include <vector>

#include "compiler/ir/ir.h"

namespace lockstep::ir::text {

class Names {
 public:
  // With `name_structures`, a structure is spelt by a name that `type_definitions` then declares.
  Names(const Module& module, bool name_structures);

  std::string of(Type type, unsigned depth = 0);
  std::string of(Variable id) const { return variables_.contains(id) ? variables_[id] : "@?"; }
  std::string of(FunctionId id) const { return functions_.contains(id) ? functions_[id] : "@?"; }

  const std::string& type_definitions() const { return definitions_; }
  TypeTable& types() { return types_; }

 private:
  std::string structure(Type type, unsigned depth);
  std::string matrix(Type type, unsigned depth);

  TypeTable types_;  // A copy, because asking for the natural layout of a type adds it.
  bool name_structures_;
  std::vector<uint32_t> structure_numbers_;  // By index in the table.
  uint32_t structure_count_ = 0;
  std::string definitions_;
  Arena<Variable, std::string> variables_;
  Arena<FunctionId, std::string> functions_;
};

// Whether a variable is declared inside the function `owner`, or for none ahead of all functions.
inline bool is_declared_in(const VariableData& variable, FunctionId owner) {
  return !variable.type.is_none() && variable.owner == owner;
}

}  // namespace lockstep::ir::text
