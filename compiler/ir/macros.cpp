// Chooses the expansion of a macro, and holds those that walk over the components of a vector.
#include "compiler/ir/macros.h"

#include "compiler/ir/macros_parts.h"
#include "compiler/ir/query.h"

namespace lockstep::ir {
namespace {

Value expand_reduction(Builder& b, Value id) {
  const Instr instr = b.fn[id];
  const Op combine = instr.op == Op::fdot ? Op::fadd : instr.op == Op::all ? Op::iand : Op::ior;
  Value result = Value::none;
  for (unsigned i = 0; i < instr.mode; ++i) {
    const Src first = b.fn.src(id, 0).channel(i);
    const Value part =
        instr.op == Op::fdot ? b.emit(Op::fmul, instr.type, {first, b.fn.src(id, 1).channel(i)}) : b.read(first, 1);
    result = i == 0 ? part : b.alu(combine, result, part);
  }
  return result;
}

// An index out of range gives an undefined value.
Value expand_extract(Builder& b, Value id) {
  const Value vector = b.fn.operand(id, 0), index = b.fn.operand(id, 1);
  const Type type = b.fn.type(id);
  Value result = b.fn.undef(type);
  for (unsigned i = b.fn.type(vector).components; i-- > 0;) {
    result = b.emit(Op::select, type, {b.alu_imm(Op::ieq, index, i), Src(vector).channel(i), result});
  }
  return result;
}

Value expand_insert(Builder& b, Value id) {
  const Value index = b.fn.operand(id, 2);
  std::vector<Value> positions;
  for (unsigned i = 0; i < b.fn.type(id).components; ++i) positions.push_back(b.fn.constant(b.fn.type(index), i));
  const Value chosen = b.alu(Op::ieq, b.vec(positions), index);
  return b.select(chosen, b.fn.operand(id, 1), b.fn.operand(id, 0));
}

Value expand_vote_equal(Builder& b, Value id) {
  static const Formula floats("vote_all(all(feq(a, broadcast_first(a))))");
  static const Formula others("vote_all(all(ieq(a, broadcast_first(a))))");
  return (b.fn.type(b.fn.operand(id, 0)).is_float() ? floats : others).build_for(b, id);
}

Value expand_quad_vote(Builder& b, Value id) {
  const bool is_all = b.fn.op(id) == Op::quad_all;
  const Value condition = b.fn.operand(id, 0);
  const Value ballot = b.emit(Op::ballot, u32.vector(4), {is_all ? b.alu(Op::inot, condition) : condition});
  Value votes = b.component(ballot, 0);
  Value first = b.alu_imm(Op::iand, b.system_value(Op::subgroup_lane), ~3U);
  if (b.module.subgroup_size > 32) {
    const Value later_votes = b.component(ballot, 1);
    votes = b.select(b.alu_imm(Op::ult, first, 32), votes, later_votes);
    first = b.alu_imm(Op::iand, first, 31);
  }
  return b.alu_imm(is_all ? Op::ieq : Op::ine, b.alu_imm(Op::iand, b.alu(Op::ushr, votes, first), 15), 0);
}

Value expand_once(Builder& builder, Value id) {
  const Op op = builder.fn.op(id);
  if (is_reduction(op)) return expand_reduction(builder, id);
  if (is_matrix_macro(op)) return expand_matrix_macro(builder, id);
  if (op == Op::extract_dynamic) return expand_extract(builder, id);
  if (op == Op::insert_dynamic) return expand_insert(builder, id);
  if (op == Op::vote_equal) return expand_vote_equal(builder, id);
  if (op == Op::quad_all || op == Op::quad_any) return expand_quad_vote(builder, id);
  if (is_integer_dot(op)) return expand_integer_dot(builder, id);
  return macro_formula(op, builder.module.subgroup_size)->build_for(builder, id);
}

}  // namespace

Value expand_macro(Builder& builder, Value id) {
  Function& fn = builder.fn;
  const Instr macro = fn[id];
  builder.replace_at(id);
  builder.flags &= Flag::preserve;
  Value result = expand_once(builder, id);
  if (macro.has(Flag::saturate)) result = builder.alu(Op::fsat, result);

  Replacements nested;
  for (Value made = macro.prev == Value::none ? fn[macro.block].first : fn[macro.prev].next; made != id;) {
    const Value next = fn[made].next;
    nested.apply(fn, made);
    if (fn.op(made) == Op::fmin || fn.op(made) == Op::fmax) fn[made].flags |= macro.flags & Flag::partial;
    // On a rounding, `partial` says that the source language lets a tie go either way.
    if (fn.op(made) == Op::fround_even && macro.op != Op::fround) fn[made].flags |= Flag::partial;
    if (is_macro(fn.op(made))) {
      nested.add(made, expand_macro(builder, made));
      remove(fn, made);
    }
    made = next;
  }
  builder.cursor = before(fn, id);
  return nested.resolve(result);
}

bool expand_macros(Module& module, Function& fn) {
  Builder builder(module, fn);
  Replacements replacements;
  for (Value id : instrs_safe(fn)) {
    if (!is_macro(fn.op(id))) continue;
    replacements.apply(fn, id);
    replacements.add(id, expand_macro(builder, id));
    remove(fn, id);
  }
  return replacements.apply(fn);
}

}  // namespace lockstep::ir
