// Writes one function.
//
// A value with one use in its own block waits as an expression until that use takes it. Any other gets a variable. What
// waits is put into a variable after all before anything happens that could change its value, so a statement never has
// two parts whose order matters.
#pragma once

#include <string>
#include <vector>

#include "compiler/glsl/statements.h"
#include "compiler/glsl/usage.h"
#include "compiler/glsl/variables.h"

namespace lockstep::glsl {

struct FunctionText {
  std::string head, body;
};

class FunctionWriter {
 public:
  FunctionWriter(Declarations& declarations, Expressions& make, Variables& variables, ir::FunctionId function);
  FunctionText write();

 private:
  using Op = ir::Op;
  using Value = ir::Value;

  struct OpenArm {
    ir::Arm arm;
    Statements* statements;
  };

  struct Breakable {
    bool is_switch = false;
    bool has_continue = false;
    std::string flag;  // Of a switch: it is set if the loop around is to be left too.
  };

  // A piece of memory.
  struct Place {
    Expression at;
    const Layout* layout = nullptr;  // Null: all its parts have the types of values.
    std::string column;              // Of the transposed matrix `at`, in brackets, if the place is that column.
    bool has_signed_parts = false;
  };

  // values.cpp
  Composer composer() { return {make_, style_, *open_.back().statements}; }
  void emit(Statement statement) { open_.back().statements->push_back(std::move(statement)); }
  std::string fresh_name() { return 'v' + std::to_string(++names_); }
  bool is_constant(Value id) const;
  Expression take(Value id);
  Expression read(ir::Src src, unsigned components);
  Expression operand(Value id, unsigned i);
  Expression operand_or_scalar(Value id, unsigned i);
  Arguments operands(Value id);
  void define(Value id, Expression value);
  void name(Value id, const Expression& value);
  void settle(Traits of_what_comes);
  void perform(const Expression& effect);
  Statement declaration(const std::string& qualifiers, const Expression& variable, const Expression* value);
  Expression new_variable(const Expression& initial);
  Expression new_variable(ir::Type type, bool is_signed);
  Expression stable(const Expression& value);
  Expression unconditional(const Expression& value);
  Statements& statements_of(ir::Arm arm);
  void write_instruction(Value id);

  // control_flow.cpp
  std::string write_head();
  Statements write_arm(ir::Arm arm);
  void write_block(ir::Block block);
  void set_phis(ir::Block block);
  void set_phi(Value phi, const Expression* value);
  void write_if(ir::Node node, const Expression& condition);
  void write_loop(ir::Node node);
  void write_switch(ir::Node node, Expression selector);
  void write_jump(Value id);
  void write_break();
  void write_return(const Expression* result);
  Expression write_call(Value id);
  std::string attribute(ir::Node node);
  bool returns_through_parameter(const ir::Function& fn) const;

  // operations.cpp
  Expression write_operation(Value id);
  Expression write_operator(Value id, std::string_view symbol, std::optional<bool> is_signed);
  Expression write_comparison(Value id, std::string_view symbol, std::optional<bool> is_signed);
  Expression write_logic(Value id);
  Expression write_select(Value id);
  Expression write_conversion(Value id);
  Expression write_two_results(Value id);
  Expression write_reduction(Value id);
  Expression write_built_in(Value id);
  void give_one_sign(Arguments& arguments, std::optional<bool> is_signed);

  // composites.cpp
  Expression write_composite(Value id);
  Expression write_vector(Value id);
  Expression write_bitcast(Value id);
  Expression index(Value id, uint32_t length, bool is_repeated);

  // memory.cpp
  Expression write_memory_access(Value id);
  Place place(Value pointer, bool is_repeated);
  Place place_of_variable(Value pointer, bool compares = false);
  Place step(Place whole, const Expression& index);
  Place step(const Place& whole, uint32_t index);
  Place whole_place(Value pointer);
  Expression load(const Place& from);
  void store(const Place& to, const Expression& value);
  void write_store(Value pointer, const Expression& value);
  bool declare_local(ir::Variable local, const Expression* initial);
  Expression write_atomic(Value id, std::string_view prefix, Arguments where, const Expression& cell);
  Expression write_memory_atomic(Value id);
  void write_barrier(const ir::Instr& instr);

  // subgroups.cpp
  Expression write_system_value(Value id);
  Expression write_subgroup_operation(Value id);

  // graphics.cpp
  Expression write_fragment_operation(Value id);
  Expression write_image_access(Value id);
  Expression write_sampling(Value id, ir::ImageType image);
  Expression sampler_for(Value id, ir::ImageType image, bool compares);
  Expression leading(Value id, unsigned i, unsigned components);
  Expression texel_offsets(Value id, ir::ImageType image);

  Declarations& declarations_;
  Expressions& make_;
  Variables& variables_;
  const ir::Module& module_;
  const Style style_;
  const ir::FunctionId function_;
  const ir::Function& fn_;

  const Arena<Value, Usage> usage_;
  Arena<Value, Expression> values_;
  std::vector<Value> waiting_;
  Arena<Value, uint8_t> is_declared_;  // Of phis.
  Arena<ir::Variable, uint8_t> has_local_;
  std::vector<OpenArm> open_;  // The statement for a node is added when all its arms are closed.
  std::vector<Breakable> breakables_;
  uint32_t names_ = 0;
};

}  // namespace lockstep::glsl
