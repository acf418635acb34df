#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/write/legalize.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Op;
using ir::Shape;
using ir::Space;
using ir::Type;
using ir::Value;

bool is_part_of_another_type(const ir::TypeTable& types, Type part) {
  // The table may hold an array of such structures, left from an array of descriptors; no memory can.
  if (ends_in_run_time_array(types, part)) return false;
  for (uint32_t index = 0; index < types.count(); ++index) {
    const ir::TypeInfo& info = types.info({.kind = ir::Kind::aggregate, .index = index});
    if (info.shape == Shape::array && info.element == part) return true;
    for (const ir::Member& member : info.members) {
      if (member.type == part) return true;
    }
  }
  return false;
}

// Only a structure's member can state a matrix's layout.
bool is_bare_matrix(const ir::TypeTable& types, Type type) {
  while (types.has_shape(type, Shape::array)) type = types.info(type).element;
  return types.has_shape(type, Shape::matrix);
}

// Makes `id` the first member of a `wrapper` that a copy of the instruction points to.
void point_through(ir::Builder& builder, Value id, Type wrapper) {
  ir::Function& fn = builder.fn;
  builder.cursor = ir::before(fn, id);
  const ir::Instr old = fn[id];
  const Type pointer = builder.module.types.pointer(old.type.space, wrapper);
  const ir::Src whole = builder.emit({.op = old.op, .type = pointer, .imm = old.imm}, fn.srcs(id));
  fn[id].op = Op::deref_struct;
  fn[id].imm = 0;
  ir::set_srcs(fn, id, {&whole, 1});
}

void wrap_variable(ir::Module& module, ir::Variable variable) {
  const Type wrapper = module.types.structure_at({{module.variables[variable].type, 0}});
  module.variables[variable].type = wrapper;
  for (ir::FunctionId function : module.functions.ids()) {
    ir::Function& fn = module.functions[function];
    ir::Builder builder(module, fn);
    for (Value id : ir::instrs(fn)) {
      if (fn.op(id) == Op::deref_var && fn[id].variable() == variable) point_through(builder, id, wrapper);
    }
  }
}

// The outermost wildcard in the chain, or none.
Value first_wildcard(const ir::Function& fn, Value pointer) {
  Value found = Value::none;
  for (; fn.op(pointer) >= Op::deref_struct && fn.op(pointer) <= Op::deref_wildcard; pointer = fn.operand(pointer, 0)) {
    if (fn.op(pointer) == Op::deref_wildcard) found = pointer;
  }
  return found;
}

Value with_index(ir::Builder& builder, Value pointer, Value wildcard, uint32_t index) {
  const ir::Function& fn = builder.fn;
  if (pointer == wildcard) return builder.deref_element(fn.operand(pointer, 0), index);
  std::vector<ir::Src> srcs(fn.srcs(pointer).begin(), fn.srcs(pointer).end());
  srcs[0] = with_index(builder, srcs[0].value, wildcard, index);
  const ir::Instr& old = fn[pointer];
  return builder.emit({.op = old.op, .flags = old.flags, .type = old.type, .imm = old.imm}, srcs);
}

void copy_each(ir::Builder& builder, Value to, Value from) {
  const ir::Function& fn = builder.fn;
  const Value to_all = first_wildcard(fn, to), from_all = first_wildcard(fn, from);
  if (to_all == Value::none) {
    builder.emit(Op::copy, ir::no_type, {to, from});
    return;
  }
  const ir::TypeTable& types = builder.module.types;
  const uint32_t length = types.length(types.pointee(fn.type(fn.operand(to_all, 0))));
  for (uint32_t i = 0; i < length; ++i) {
    const Value element = with_index(builder, to, to_all, i);
    copy_each(builder, element, with_index(builder, from, from_all, i));
  }
}

// SPIR-V has no null constant for a device address.
void cast_null_addresses(ir::Builder& builder) {
  ir::Function& fn = builder.fn;
  ir::Replacements replacements;
  builder.cursor = ir::after_phis(fn, ir::first_block(fn));
  for (Value id : fn.instrs.ids()) {
    if (fn.op(id) != Op::constant || fn.type(id).space != Space::global) continue;
    const Value zero = fn.constant(ir::u64, 0);
    replacements.add(id, builder.emit(Op::deref_cast, fn.type(id), {zero}));
  }
  replacements.apply(fn);
}

}  // namespace

bool ends_in_run_time_array(const ir::TypeTable& types, Type structure) {
  const std::vector<ir::Member>& members = types.info(structure).members;
  return !members.empty() && types.has_shape(members.back().type, Shape::array) &&
         types.length(members.back().type) == 0;
}

void expand_wildcards(ir::Module& module, ir::Function& fn) {
  ir::Builder builder(module, fn);
  for (Value id : ir::instrs_safe(fn)) {
    if (fn.op(id) != Op::copy || first_wildcard(fn, fn.operand(id, 0)) == Value::none) continue;
    builder.cursor = ir::before(fn, id);
    copy_each(builder, fn.operand(id, 0), fn.operand(id, 1));
    ir::remove(fn, id);
  }
  for (ir::Block block : ir::blocks_reverse(fn)) {
    for (Value id : ir::instrs_reverse_safe(fn, block)) {
      if (first_wildcard(fn, id) != Value::none) ir::remove(fn, id);
    }
  }
}

void legalize_memory(ir::Module& module) {
  ir::TypeTable& types = module.types;
  for (ir::Variable variable : module.variables.ids()) {
    const ir::VariableData& data = module.variables[variable];
    const bool is_block =
        (data.space >= Space::storage && data.space <= Space::push) || (data.space == Space::shared && data.aliased);
    if (data.type.is_none() || !is_block) continue;
    while (!types.has_shape(data.type, Shape::structure) || is_part_of_another_type(types, data.type)) {
      wrap_variable(module, variable);
    }
  }
  for (ir::FunctionId function : module.functions.ids()) {
    ir::Function& fn = module.functions[function];
    ir::Builder builder(module, fn);
    bool has_wildcards = false;
    for (Value id : ir::instrs(fn)) {
      has_wildcards |= fn.op(id) == Op::deref_wildcard;
      if (fn.op(id) != Op::deref_cast || fn.type(id).space != Space::global) continue;
      const Type pointee = types.pointee(fn.type(id));
      if (is_bare_matrix(types, pointee)) point_through(builder, id, types.structure_at({{pointee, 0}}));
    }
    if (has_wildcards) expand_wildcards(module, fn);
    cast_null_addresses(builder);
  }
}

}  // namespace lockstep::spirv::writing
