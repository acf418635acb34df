// Makes instructions at a cursor and works out their types. It folds nothing.
//
// C++ leaves the order of a call's arguments open, and compilers differ. Code whose output must be the same everywhere,
// as the generator's must, builds at most one operand inside an argument list.
#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "compiler/ir/edit.h"
#include "compiler/ir/ir.h"

namespace lockstep::ir {

class Builder {
 public:
  Builder(Module& in_module, Function& in_function);  // At the end of the function.
  Builder(Module& in_module, Function& in_function, Cursor at) : module(in_module), fn(in_function), cursor(at) {}

  // Moves ahead of `id` and takes over its line and its float flags, to build its replacement.
  void replace_at(Value id);
  void allow(uint8_t fast_math);  // Sets `flags` and `promised_fast_math` to give exactly that.

  Value constant(Type type, uint64_t bits);  // A vector type gives a `vec` of equal components.
  Value number(Type type, double value);     // The same, from a value: rounded to nearest, or truncated.
  Value word(uint32_t value) { return fn.constant(u32, value); }
  Value boolean(bool value) { return fn.constant(b1, value); }

  // Any instruction. The builder's `flags` go on those that work on floats.
  Value emit(Instr instr, std::span<const Src> srcs);
  Value emit(Instr instr, std::initializer_list<Src> srcs = {}) { return emit(instr, {srcs.begin(), srcs.size()}); }
  Value emit(Op op, Type type, std::initializer_list<Src> srcs = {}) { return emit({.op = op, .type = type}, srcs); }

  // An ALU operation on whole values. A scalar among vectors is spread over them.
  Value alu(Op op, Value a, Value b = Value::none, Value c = Value::none, Value d = Value::none);
  // The same with a constant of the right type as the second source.
  Value alu_imm(Op op, Value a, uint64_t bits);
  Value select(Value condition, Value a, Value b) { return alu(Op::select, condition, a, b); }
  // A conversion to the scalar type `to`, keeping the number of components. Between equal types it makes nothing.
  Value convert(Op op, Type to, Value a);
  Value bitcast(Type to, Value a);                         // Likewise nothing between equal types.
  Value reduction(Op op, Value a, Value b = Value::none);  // fdot, all or any.
  Value flagged(Value id, Flags more);                     // Adds flags to `id` and returns it.

  // What `src` reads as a value of its own: a mov, unless the source is plain.
  Value read(Src src, unsigned components);
  Value read_src(Value id, unsigned i);  // Of an existing instruction.
  Value component(Value vector, unsigned i) { return read(Src(vector).channel(i), 1); }
  Value splat(Value scalar, unsigned components) { return read(Src(scalar).channel(0), components); }
  Value vec(std::span<const Src> components);
  Value vec(const std::vector<Value>& components);

  // These three take vectors as well as aggregates.
  Value construct(Type type, const std::vector<Value>& elements);
  Value extract(Value whole, uint32_t index);
  Value insert(Value whole, Value element, uint32_t index);

  Value deref_var(Variable variable, Value descriptor = Value::none);
  Value deref_struct(Value pointer, uint32_t member);
  Value deref_array(Value pointer, Value index);
  Value deref_element(Value pointer, uint32_t index);  // Whichever of the two fits.
  Value deref_wildcard(Value pointer);
  Value load(Value pointer);
  Value store(Value pointer, Value value) { return emit(Op::store, no_type, {pointer, value}); }

  Value load_reg(Reg reg, Value index = Value::none);
  Value store_reg(Reg reg, Value value, Value index = Value::none);  // All components.

  Value system_value(Op op);
  Value barrier(uint8_t memory_kinds) { return emit({.op = Op::barrier, .mode = memory_kinds}); }

  // Goes after the block's other phis, wherever the cursor is. More sources can follow with `add_src`.
  Value phi(Block block, Type type, std::initializer_list<Src> srcs = {});
  Value jump(Op op, Arm target = Arm::none) { return emit({.op = op, .imm = index_of(target)}); }

  // Each leaves the cursor in the node's first arm, if it has one.
  Node begin_if(Value condition);
  Node begin_loop();
  Node begin_switch(Value selector);
  Node begin_region();
  void begin_else(Node node) { enter(fn[node].last); }
  void begin_continue(Node node) { enter(fn[node].last); }
  Arm begin_case(Node node, const std::vector<uint64_t>& labels, bool is_default = false);
  void enter(Arm arm);  // To the end of the arm.
  void end(Node node);  // To just after the node.
  Value if_phi(Node node, Value then_value, Value else_value);
  void jump_if(Value condition, Op op);  // if (condition) { break, continue or leave }

  Module& module;
  Function& fn;
  Cursor cursor;
  Flags flags = 0;
  uint8_t promised_fast_math = 0;
  uint32_t line = 0;
};

// The result type of an ALU operation other than a conversion, given its sources' types.
Type alu_result_type(Op op, std::span<const Type> sources, unsigned components);

}  // namespace lockstep::ir
