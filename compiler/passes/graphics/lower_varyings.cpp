// Makes inputs and outputs private variables. A new entry point fills the inputs from their slots, calls the old one,
// and hands on the outputs, which can then no longer be read.
#include "compiler/ir/builder.h"
#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "compiler/passes/rewrite.h"
#include "compiler/passes/structure.h"

namespace lockstep::passes {

using namespace ir;

namespace {

bool is_varying(Space space) { return space == Space::input || space == Space::output; }

Instr input(const PassContext& ctx, Op op, Type type, uint32_t slot, Interpolation how) {
  if (how == Interpolation::centroid && ctx.planted(Bug::linear_for_perspective)) how = Interpolation::linear_centroid;
  return {.op = op, .type = type, .mode = static_cast<uint8_t>(how), .imm = slot};
}

Value lower_interpolation(const PassContext& ctx, Builder& b, Value id) {
  const Op op = b.fn.op(id);
  if (op < Op::interpolate_at_centroid || op > Op::interpolate_at_offset) return Value::none;
  const Value pointer = b.fn.operand(id, 0);
  const std::optional<uint32_t> slot = slot_of(b.module, b.fn, pointer);
  if (!slot) unsupported("interpolating an input that is chosen at run time");
  const Type type = b.fn.type(id);
  const Interpolation how = b.module.variables[root_variable(b.fn, pointer)].interpolation;
  if (how == Interpolation::flat) return b.emit(input(ctx, Op::load_input, type, *slot, how));
  if (op == Op::interpolate_at_centroid) {
    const Interpolation centroid = is_linear(how) ? Interpolation::linear_centroid : Interpolation::centroid;
    return b.emit(input(ctx, Op::load_input, type, *slot, centroid));
  }
  const Op lowered = op == Op::interpolate_at_sample ? Op::input_at_sample : Op::input_at_offset;
  const Interpolation centre = is_linear(how) ? Interpolation::linear : Interpolation::perspective;
  return b.emit(input(ctx, lowered, type, *slot, centre), {b.fn.operand(id, 1)});
}

void make_pointers_private(Module& module, Function& fn) {
  const auto retyped = [&](Type type) {
    return is_varying(type.space) ? module.types.pointer(Space::private_, module.types.pointee(type)) : type;
  };
  fn.result = retyped(fn.result);
  for (Value param : fn.params) fn[param].type = retyped(fn.type(param));
  for (Reg reg : fn.regs.ids()) fn.regs[reg].type = retyped(fn.regs[reg].type);
  for (Value id : instrs(fn)) {
    fn[id].type = retyped(fn.type(id));
    for (unsigned i = 0; i < fn[id].num_srcs; ++i) {
      const Value source = fn.operand(id, i);
      if (!is_varying(fn.type(source).space) || !is_blockless(fn.op(source))) continue;
      const Value same = fn.undef(retyped(fn.type(source)));
      fn.srcs(id)[i].value = same;
    }
  }
}

Value pointer_to(Builder& b, Variable variable, const Varying& part) {
  Value pointer = b.deref_var(variable);
  for (const uint32_t index : part.path) pointer = b.deref_element(pointer, index);
  return pointer;
}

}  // namespace

bool lower_varyings(Module& module, const PassContext& ctx) {
  std::vector<Variable> inputs, outputs;
  for (Variable id : module.variables.ids()) {
    const VariableData& data = module.variables[id];
    if (is_varying(data.space) && !data.type.is_none()) (data.space == Space::input ? inputs : outputs).push_back(id);
  }
  if (inputs.empty() && outputs.empty()) return false;
  for (FunctionId id : module.functions.ids()) {
    rewrite_instrs(module, module.functions[id], [&](Builder& b, Value at) { return lower_interpolation(ctx, b, at); });
    make_pointers_private(module, module.functions[id]);
  }
  const auto take = [&](Variable variable) {
    VariableData& data = module.variables[variable];
    return std::exchange(data, {data.name, data.type, Space::private_});
  };

  module.main().name = "shader";
  const FunctionId shader = std::exchange(module.entry, module.functions.add({}));
  module.main().name = "main";
  Builder b(module, module.main());
  for (Variable variable : inputs) {
    const VariableData was = take(variable);
    for (const Varying& part : varyings_of(module.types, was)) {
      const Value value = b.emit(input(ctx, Op::load_input, part.type, part.slot, was.interpolation));
      b.store(pointer_to(b, variable, part), value);
    }
  }
  b.emit({.op = Op::call, .imm = index_of(shader)});
  for (Variable variable : outputs) {
    for (const Varying& part : varyings_of(module.types, take(variable))) {
      b.emit({.op = Op::store_output, .imm = part.slot}, {b.load(pointer_to(b, variable, part))});
    }
  }
  return true;
}

}  // namespace lockstep::passes
