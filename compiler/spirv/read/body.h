// The translation of one function: its builder, and the value of each id.
#pragma once

#include <string_view>
#include <vector>

#include "compiler/ir/builder.h"
#include "compiler/spirv/read/translation.h"

namespace lockstep::spirv::reading {

using ir::Op;
using ir::Src;
using ir::Type;
using ir::Value;

class Body {
 public:
  Body(Translation& in_translation, Declarations& in_unit, ir::FunctionId function);
  void finish();  // Completes the phis and hands the function to the module.

  bool is_users() const { return &unit == &translation.user; }  // And not a function of the OpenCL library.
  void move_to(uint32_t position);                              // The instruction that errors and new IR refer to.

  // A constant or a variable of the module is built in the first block, once.
  Value value(Id id) {
    const Slot& slot = unit.slot(id);
    return slot.body == number_ ? slot.value : module_value(id);
  }
  Value number(Id id);  // These two reject a value of another kind.
  Value pointer(Id id);
  bool has_value(Id id) { return unit.slot(id).body == number_; }
  void define(Instruction in, Value result);

  Type result_type(Instruction in) { return unit.type(in[1]).value; }
  Type numeric_result(Instruction in);
  Type pointee(Value to) const { return types.pointee(fn.type(to)); }
  // A pointer as the type that its place declares; any other value as it is.
  Value coerce(Value from, Type to);
  // Sets the builder's flags for an instruction that works on floats of these types, if on any.
  void set_float_flags(Instruction in, Type a, Type b);
  uint8_t fast_math_of_move(Instruction in, Type type) const;  // Its `FastMath::specials`, if it states them.
  Value temporary(Type type, std::string_view name);           // A pointer to a new variable of the function.

  // A phi names its sources by SPIR-V block, so each IR block in which one ends records that.
  void read_block(const BasicBlock& block);  // All but its branch.
  void continue_from(const BasicBlock& block) { leaving_.grown_to(b.cursor.block) = block.label[1]; }

  Translation& translation;
  Declarations& unit;
  const Index& index;
  ir::TypeTable& types;
  const ir::FunctionId function_id;
  ir::Function fn;
  ir::Builder b;

 private:
  struct OpenPhi {
    Value phi;
    Instruction source;
    uint32_t position;
  };
  using Predecessors = Arena<ir::Block, std::vector<ir::Block>>;

  std::optional<uint8_t> stated_fast_math(Instruction in, Type a, Type b) const;
  void apply_fast_math_to_move(Instruction in);
  Value module_value(Id of);
  Value build(const Constant& constant);
  void read_phi(Instruction in, Id from, uint32_t position);
  Value operand_from(Instruction phi, Id label);
  void add_sources(Value phi, Instruction source, const Predecessors& predecessors);
  Value value_leaving(ir::Block block, Instruction source, const Predecessors& predecessors);

  uint32_t number_;
  bool any_block_read_ = false;
  Arena<ir::Block, Id> leaving_;
  std::vector<OpenPhi> open_phis_;
};

}  // namespace lockstep::spirv::reading
