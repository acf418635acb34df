// What a whole work-group does together. The IR has no such operations, so they stand in for plainer ones, at points
// that every work-item reaches.
#include "compiler/ir/floats.h"
#include "compiler/ir/walk.h"
#include "compiler/spirv/write/kernel_writer.h"

namespace lockstep::spirv::writing {

using ir::Op;
using ir::Value;

namespace {

// Looks through casts and pointer arithmetic too.
ir::Variable variable_under(const ir::Function& fn, Value pointer) {
  while (ir::is_deref(fn.op(pointer)) && fn.op(pointer) != Op::deref_var) pointer = fn.operand(pointer, 0);
  return fn.op(pointer) == Op::deref_var ? fn[pointer].variable() : ir::Variable::none;
}

bool is_only_loaded(const ir::Module& module, ir::Variable buffer) {
  for (const ir::Function& fn : module.functions.items()) {
    for (const Value id : ir::instrs(fn)) {
      if (fn.op(id) == Op::load || ir::is_deref(fn.op(id))) continue;
      for (const ir::Src src : fn.srcs(id)) {
        if (variable_under(fn, src.value) == buffer) return false;
      }
    }
  }
  return !module.variables[buffer].aliased;
}

}  // namespace

// Each step gives the linear local id back, but only if its function is right.
Id KernelWriter::through_work_group_functions(Id index) {
  using enum spv::Op;
  using spv::GroupOperation;
  assembly_.require(spv::Capability::Groups);
  const Id integer = type(ir::u32), boolean = type(ir::b1);
  const Id scope = declarations_.unsigned_word(word(spv::Scope::Workgroup));
  const uint32_t all = module_.invocations();
  const auto number = [&](uint32_t value) { return declarations_.unsigned_word(value); };
  const auto combined = [&](spv::Op op, GroupOperation how, Id part) {
    return compute(op, {integer, scope, word(how), part});
  };
  const auto expect = [&](Id result, uint32_t expected) {
    index = compute(OpIAdd, {integer, index, compute(OpISub, {integer, result, number(expected)})});
  };
  uint64_t step = 0;
  const auto takes_step = [&] { return style_.uses(Spelling::work_group_steps, step++); };

  if (takes_step()) index = combined(OpGroupIAdd, GroupOperation::ExclusiveScan, number(1));
  if (takes_step()) {
    expect(combined(OpGroupIAdd, GroupOperation::Reduce, index), all * (all - 1) / 2);
  } else {
    expect(combined(OpGroupUMax, GroupOperation::InclusiveScan, compute(OpISub, {integer, number(all), index})), all);
  }
  if (takes_step()) {
    const auto [x, y, z] = module_.workgroup_size;
    const Id id = declarations_.constant_composite({type(ir::u64.vector(3)), declarations_.literal(ir::u64, x / 2),
                                                    declarations_.literal(ir::u64, y - 1),
                                                    declarations_.literal(ir::u64, z / 2)});
    expect(compute(OpGroupBroadcast, {integer, scope, index, id}), x / 2 + x * (y - 1 + y * (z / 2)));
  }
  if (all > 1 && takes_step()) {
    const bool asks_any = takes_step();
    const Id vote = compute(asks_any ? OpGroupAny : OpGroupAll,
                            {boolean, scope, compute(OpIEqual, {boolean, index, number(all / 2)})});
    expect(compute(OpSelect, {integer, vote, number(1), number(0)}), asks_any);
  } else if (takes_step()) {
    const Id count = compute(OpGroupFAdd, {type(ir::f32), scope, word(GroupOperation::InclusiveScan),
                                           declarations_.literal(ir::f32, ir::from_double(1, 32))});
    index = compute(OpISub, {integer, compute(OpConvertFToU, {integer, count}), number(1)});
  }
  return index;
}

std::optional<KernelWriter::Column> KernelWriter::column_of(Value access) const {
  const Value member = fn_.operand(access, 0);
  const ir::Type of = module_.types.pointee(fn_.type(member));
  if ((!of.is_int() && !of.is_float()) || of.components != 1 || fn_.op(member) != Op::deref_struct) return std::nullopt;
  const Value own = fn_.operand(member, 0);
  if (fn_.op(own) != Op::deref_offset || fn_.op(fn_.operand(own, 1)) != Op::local_index) return std::nullopt;
  const Value first = fn_.operand(own, 0);
  if (fn_.op(first) != Op::deref_cast || fn_.op(fn_.operand(first, 0)) != Op::deref_var) return std::nullopt;
  if (module_.variables[variable_under(fn_, first)].space != ir::Space::storage || fn_[own].imm == 0 ||
      fn_[own].imm % of.component_bytes() != 0 || !is_reached_by_all(access))
    return std::nullopt;
  return Column{of, member, own, first};
}

Id KernelWriter::new_local_column(const Column& column) {
  using enum spv::Op;
  const auto storage = spv::StorageClass::Workgroup;
  const Id array = assembly_.type(OpTypeArray, {type(column.type), declarations_.unsigned_word(module_.invocations())});
  const Id local =
      assembly_.distinct_value(OpVariable, {assembly_.type(OpTypePointer, {word(storage), array}), word(storage)});
  assembly_.add_interface(local, storage);
  return local;
}

KernelWriter::Place KernelWriter::local_cell(const Column& column, Id array, Id index) {
  Place cell{0, spv::StorageClass::Workgroup, column.type};
  cell.pointer = compute(spv::Op::OpInBoundsAccessChain, {pointer_type(cell), array, index});
  return cell;
}

void KernelWriter::copy_column(const Column& column, Id array, bool to_local) {
  using enum spv::Op;
  const Id event = assembly_.type(OpTypeEvent, {}), scope = declarations_.unsigned_word(word(spv::Scope::Workgroup));
  const Id local = local_cell(column, array, declarations_.unsigned_word(0)).pointer;
  const Id global = part(place_of(column.first), static_cast<uint32_t>(fn_[column.member].imm)).pointer;
  const Id copied =
      compute(OpGroupAsyncCopy, {event, scope, to_local ? local : global, to_local ? global : local,
                                 declarations_.literal(ir::u64, module_.invocations()),
                                 declarations_.literal(ir::u64, fn_[column.own].imm / column.type.component_bytes()),
                                 assembly_.constant(OpConstantNull, {event})});
  const uint32_t in_function = word(spv::StorageClass::Function);
  const Id events = add_local({assembly_.type(OpTypePointer, {in_function, event}), in_function});
  emit(OpStore, {events, copied});
  emit(OpGroupWaitEvents, {scope, declarations_.unsigned_word(1), events});
}

Id KernelWriter::write_load_by_async_copy(Value id) {
  if (has_copied_in_ || !style_.uses(Spelling::async_copies)) return 0;
  const std::optional<Column> column = column_of(id);
  if (!column || !is_only_loaded(module_, variable_under(fn_, column->first))) return 0;
  has_copied_in_ = true;
  const Id array = new_local_column(*column);
  copy_column(*column, array, true);
  return load_from(local_cell(*column, array, operand(column->own, 1)));
}

// Any work-item may do the copying, so barriers keep it apart from all other accesses.
bool KernelWriter::write_store_by_async_copy(Value id) {
  if (has_copied_out_ || !style_.uses(Spelling::async_stores)) return false;
  const std::optional<Column> column = column_of(id);
  if (!column) return false;
  has_copied_out_ = true;
  const Id array = new_local_column(*column);
  const Place cell = local_cell(*column, array, operand(column->own, 1));
  store_to(cell, operand(id, 1));
  const ir::Instr barrier{.op = Op::barrier, .mode = ir::MemoryKinds::all};
  write_barrier(barrier);
  copy_column(*column, array, false);
  write_barrier(barrier);
  return true;
}

}  // namespace lockstep::spirv::writing
