// What the steps on code share: listing edits by function or by instruction, and replacing values.
#pragma once

#include <functional>

#include "fuzz/reduce/steps.h"

namespace lockstep::reduce {

// One function of the test that is being edited.
struct Site {
  Test& test;
  uint32_t program;
  ir::Module& module;
  ir::Function& fn;

  ir::Builder at(ir::Cursor cursor) const { return {module, fn, cursor}; }
  ir::Builder at_start() const;
  ir::Builder after(ir::Value id) const;  // After all phis, if it is one.
  // Changes every use of `old` and removes it.
  void replace(ir::Value old, ir::Value with) const;
  // Moves an instruction that `is_fixed_address`, and those it needs, to where all others can use it.
  void hoist(ir::Value id) const;
  // Zero; or undefined, for a pointer or an aggregate. It can be used anywhere in the function.
  ir::Value zero(ir::Type type) const;
};

// One function of the test whose edits are being listed.
class Listing {
 public:
  Listing(const Test& test, uint32_t program, ir::FunctionId function, Edits& edits);

  void add(std::function<void(const Site&)> edit) const;
  // Skipped if an earlier edit has removed the instruction or the node.
  void add(ir::Value id, std::function<void(const Site&)> edit) const;
  void add(ir::Node node, std::function<void(const Site&)> edit) const;

  const ir::Module& module;
  const ir::Function& fn;

 private:
  uint32_t program_;
  ir::FunctionId function_;
  Edits& edits_;
};

Edits for_functions(const Test& test, const std::function<void(const Listing&)>& list);
Edits for_instructions(const Test& test, const std::function<void(const Listing&, ir::Value)>& list);
void for_sites(Test& test, uint32_t program, const std::function<void(const Site&)>& edit);

// Whether it is a system value, or a pointer made from variables, constants and those alone.
bool is_fixed_address(const ir::Function& fn, ir::Value id);
bool is_bound_at(const ir::VariableData& variable, const ir::Resource& resource);

// The launches of one program's dispatches.
std::vector<Launch*> launches_of(Test& test, uint32_t program);

// Component `i` of a vector, computed at the builder's cursor by scalar instructions as far back as that is possible.
ir::Value scalar_slice(ir::Builder& builder, ir::Value vector, unsigned i);

}  // namespace lockstep::reduce
