// Pointers, loads and stores, atomics, calls and barriers.
#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/spirv/write/function_writer.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Op;
using ir::Space;
using ir::Type;
using ir::Value;
using spv::Capability;

bool has_divergent_descriptor(const ir::Function& fn, Value pointer) {
  while (fn.op(pointer) == Op::deref_struct || fn.op(pointer) == Op::deref_array) pointer = fn.operand(pointer, 0);
  return fn.op(pointer) == Op::deref_var && !fn.srcs(pointer).empty() &&
         !is_plainly_uniform(fn, fn.operand(pointer, 0));
}

uint32_t memory_semantics(uint8_t kinds, bool in_kernel) {
  using Mask = spv::MemorySemanticsMask;
  if (kinds == 0) return 0;
  return word(Mask::AcquireRelease) | (kinds & ir::MemoryKinds::shared ? word(Mask::WorkgroupMemory) : 0) |
         (kinds & ir::MemoryKinds::buffers ? word(in_kernel ? Mask::CrossWorkgroupMemory : Mask::UniformMemory) : 0);
}

bool holds_booleans(const ir::TypeTable& types, Type type) {
  if (!type.is_aggregate()) return type.is_bool();
  const ir::TypeInfo& info = types.info(type);
  if (info.shape != ir::Shape::structure) return holds_booleans(types, info.element);
  return std::any_of(info.members.begin(), info.members.end(),
                     [&](const ir::Member& member) { return holds_booleans(types, member.type); });
}

// The strongest that the operation may have.
uint32_t atomic_semantics(Op op, Space space) {
  using Mask = spv::MemorySemanticsMask;
  return word(op == Op::load    ? Mask::Acquire
              : op == Op::store ? Mask::Release
                                : Mask::AcquireRelease) |
         word(space == Space::shared ? Mask::WorkgroupMemory : Mask::UniformMemory);
}

Capability float_atomic_capability(Op combine, unsigned bits) {
  if (bits == 16) unsupported("an atomic on halves");
  if (combine == Op::fadd) return bits == 32 ? Capability::AtomicFloat32AddEXT : Capability::AtomicFloat64AddEXT;
  return bits == 32 ? Capability::AtomicFloat32MinMaxEXT : Capability::AtomicFloat64MinMaxEXT;
}

}  // namespace

bool is_plainly_uniform(const ir::Function& fn, Value id, unsigned depth) {
  const Op op = fn.op(id);
  if (op == Op::constant || op == Op::workgroup_id || op == Op::num_workgroups) return true;
  const bool reads_constants = op == Op::load && (fn.type(fn.operand(id, 0)).space == Space::uniform ||
                                                  fn.type(fn.operand(id, 0)).space == Space::push);
  if (depth == 0 || !(ir::is_alu(op) || ir::is_deref(op) || reads_constants)) return false;
  for (ir::Src src : fn.srcs(id)) {
    if (!is_plainly_uniform(fn, src.value, depth - 1)) return false;
  }
  return true;
}

void FunctionWriter::allow_variable_pointer(Type of) {
  if (!of.is_pointer() || of.space == Space::global || assembly_.is_kernel()) return;
  if (of.space != Space::storage && of.space != Space::shared) {
    unsupported("a variable pointer outside storage buffers and shared memory");
  }
  assembly_.require(Capability::VariablePointersStorageBuffer);
  assembly_.require(Capability::VariablePointers);
}

Id FunctionWriter::write_memory_instruction(Value id) {
  const ir::Instr& instr = fn_[id];
  if (instr.has(ir::Flag::atomic)) return write_atomic(id, operand(id, 0));
  switch (instr.op) {
    case Op::deref_var: return write_variable(id);
    case Op::deref_struct:
    case Op::deref_array: return write_access_chain(id);
    case Op::deref_offset: return write_pointer_offset(id);
    case Op::deref_cast:
    case Op::pointer_to_int: return write_cast(id);
    case Op::array_length: return write_array_length(id);
    case Op::load: return load(fn_.operand(id, 0));
    case Op::store:
      if (id != initializing_store_) store(fn_.operand(id, 0), operand(id, 1));
      return 0;
    case Op::copy: write_copy(id); return 0;
    case Op::atomic:
    case Op::atomic_cmpxchg: return write_atomic(id, operand(id, 0));
    default: LOCKSTEP_UNREACHABLE("a wildcard outlived legalization");
  }
}

Id FunctionWriter::add_local(Words type_class_and_initializer) {
  const Id id = assembly_.fresh();
  append_result(locals_, spv::Op::OpVariable, id, type_class_and_initializer);
  return id;
}

// A constant that is stored at the first mention of a variable can be its initializer, unless the store may run again
// or, for a private variable, a callee may have come before it.
Id FunctionWriter::initializer_for(Value deref) {
  const Value next = fn_[deref].next;
  if (fn_.op(next) != Op::store || fn_.operand(next, 0) != deref || !style_.uses(Spelling::initializers)) return 0;
  const Space space = fn_.type(deref).space;
  const bool comes_first =
      space == Space::function || (space == Space::private_ && function_ == module_.entry && !has_called_);
  if (!comes_first || ir::enclosing(fn_, fn_[deref].block, ir::NodeKind::loop) != ir::Node::none) return 0;
  if (fn_[next].has(ir::Flag::atomic) || fn_.type(fn_.operand(next, 1)).is_pointer()) return 0;
  const Id initial = operand(next, 1);
  if (declarations_.constness(initial) == Constness::none) return 0;
  initializing_store_ = next;
  return initial;
}

Id FunctionWriter::write_variable(Value id) {
  const ir::Variable variable = fn_[id].variable();
  const ir::VariableData& data = module_.variables[variable];
  if (data.space == Space::opaque) return declarations_.variable(variable);  // Each user picks its own element.
  allow_variable_pointer(data.type);
  if (data.space == Space::function) {
    Id& local = local_ids_[variable];
    if (local != 0) return local;
    Words operands{type(fn_.type(id)), word(spv::StorageClass::Function)};
    if (const Id initial = initializer_for(id)) operands.push_back(initial);
    local = add_local(std::move(operands));
    declarations_.describe_variable(local, variable);
    declare_local(local, data.type);
    return local;
  }
  const Id global = declarations_.variable(variable, declarations_.is_declared(variable) ? 0 : initializer_for(id));
  if (const std::vector<ir::Variable> members = declarations_.block_around(variable); !members.empty()) {
    const auto member = static_cast<uint32_t>(std::ranges::find(members, variable) - members.begin());
    return compute(spv::Op::OpAccessChain, {type(fn_.type(id)), global, declarations_.unsigned_word(member)});
  }
  const bool has_alias = data.space == Space::storage && module_.has(ir::Mode::before_legalization);
  if (data.descriptors == 0) return has_alias ? through_alias(global, fn_.type(id)) : global;

  const bool storage = data.space == Space::storage;
  const Id index = operand(id, 0);
  if (declarations_.constness(index) == Constness::none) {
    assembly_.require(storage ? Capability::StorageBufferArrayDynamicIndexing
                              : Capability::UniformBufferArrayDynamicIndexing);
  }
  const Id element = compute(spv::Op::OpAccessChain, {type(fn_.type(id)), global, index});
  if (has_divergent_descriptor(fn_, id)) {
    assembly_.require(Capability::ShaderNonUniform);
    assembly_.require(storage ? Capability::StorageBufferArrayNonUniformIndexing
                              : Capability::UniformBufferArrayNonUniformIndexing);
    assembly_.decorate(element, spv::Decoration::NonUniform);
  }
  return element;
}

// Without the capability for variable pointers, only legalization makes this valid.
Id FunctionWriter::through_alias(Id buffer, Type pointer) {
  const uint32_t storage = word(spv::StorageClass::Function);
  const Id alias = add_local({assembly_.type(spv::Op::OpTypePointer, {storage, type(pointer)}), storage});
  emit(spv::Op::OpStore, {alias, buffer});
  return compute(spv::Op::OpLoad, {type(pointer), alias});
}

Id FunctionWriter::write_access_chain(Value id) {
  const Path& path = merging_.path(id);
  Words operands{type(fn_.type(id)), value(path.base)};
  for (Value step : path.steps) {
    operands.push_back(fn_.op(step) == Op::deref_array ? operand(step, 1)
                                                       : declarations_.literal(ir::u32, fn_[step].imm));
  }
  const Id chain = compute(
      style_.uses(Spelling::in_bounds_chains) ? spv::Op::OpInBoundsAccessChain : spv::Op::OpAccessChain, operands);
  if (has_divergent_descriptor(fn_, id)) assembly_.decorate(chain, spv::Decoration::NonUniform);
  return chain;
}

Id FunctionWriter::write_pointer_offset(Value id) {
  const Type pointer = fn_.type(id);
  allow_variable_pointer(pointer);
  if (declarations_.pointer_stride(pointer) != fn_[id].imm) unsupported("pointers of one type with two strides");
  return compute(spv::Op::OpPtrAccessChain, {type(pointer), operand(id, 0), operand(id, 1)});
}

Id FunctionWriter::write_cast(Value id) {
  const Type from = fn_.type(fn_.operand(id, 0)), to = fn_.type(id);
  if (from == to) return operand(id, 0);
  if ((from.is_pointer() && from.space != Space::global) || (to.is_pointer() && to.space != Space::global)) {
    unsupported("a cast of a pointer that is not a device address");
  }
  if (!from.is_pointer() && style_.uses(Spelling::linked_addresses))
    return through_linked_structure(operand(id, 0), to);
  if (from.is_pointer() != to.is_pointer() && style_.uses(Spelling::address_bitcasts)) {
    Id bits = operand(id, 0);
    if (style_.uses(Spelling::address_bitcasts, 1)) bits = compute(spv::Op::OpBitcast, {type(ir::u32.vector(2)), bits});
    return compute(spv::Op::OpBitcast, {type(to), bits});
  }
  const spv::Op code = !to.is_pointer()    ? spv::Op::OpConvertPtrToU
                       : from.is_pointer() ? spv::Op::OpBitcast
                                           : spv::Op::OpConvertUToPtr;
  if (code != spv::Op::OpConvertPtrToU) return compute(code, {type(to), operand(id, 0)});
  return from_unsigned(compute(code, {declarations_.unsigned_type(to), operand(id, 0)}), to);
}

Id FunctionWriter::write_array_length(Value id) {
  const Value member = fn_.operand(id, 0);
  if (fn_.op(member) != Op::deref_struct) unsupported("the length of an array that is reached by a variable pointer");
  const Id length = compute(spv::Op::OpArrayLength, {declarations_.unsigned_type(ir::u32), operand(member, 0),
                                                     static_cast<uint32_t>(fn_[member].imm)});
  return from_unsigned(length, ir::u32);
}

// Between the type of a value and the type that it has in memory, piece by piece, as SPIR-V 1.3 requires.
Id FunctionWriter::change_layout(Id id, Type stored, Space space, bool to_memory) {
  const Id plain = type(stored), laid_out = declarations_.memory_type(stored, space);
  if (plain == laid_out) return id;
  if (stored.is_bool()) {
    const Id zero = declarations_.literal(stored.of(ir::u32), 0);
    return to_memory ? compute(spv::Op::OpSelect, {laid_out, id, declarations_.literal(stored.of(ir::u32), 1), zero})
                     : compute(spv::Op::OpINotEqual, {plain, id, zero});
  }
  if (stored.is_int()) return compute(spv::Op::OpBitcast, {to_memory ? laid_out : plain, id});
  const bool is_varying = space == Space::input || space == Space::output;
  if (style_.uses(Spelling::later_version) && !is_varying && !holds_booleans(module_.types, stored)) {
    return compute(spv::Op::OpCopyLogical, {to_memory ? laid_out : plain, id});
  }
  Words parts{to_memory ? laid_out : plain};
  for (uint32_t i = 0; i < module_.types.length(stored); ++i) {
    const Type element = module_.types.element(stored, i);
    const Id part = compute(spv::Op::OpCompositeExtract,
                            {to_memory ? type(element) : declarations_.memory_type(element, space), id, i});
    parts.push_back(change_layout(part, element, space, to_memory));
  }
  return compute(spv::Op::OpCompositeConstruct, parts);
}

// Under the Vulkan memory model, barriers order only the accesses that say so.
bool FunctionWriter::is_non_private(Space space) const {
  return module_.has(ir::Mode::memory_model) &&
         (space == Space::shared || space == Space::storage || space == Space::global);
}

// That model has a feature of its own for the Device scope, and one queue family runs a whole dispatch.
Id FunctionWriter::widest_scope() {
  return declarations_.unsigned_word(
      word(module_.has(ir::Mode::memory_model) ? spv::Scope::QueueFamily : spv::Scope::Device));
}

Words FunctionWriter::with_access_flags(Words operands, Type pointer, bool writes) {
  using Mask = spv::MemoryAccessMask;
  Words flags{style_.uses(Spelling::volatile_access, word(pointer.space)) ? word(Mask::Volatile) : 0};
  if (pointer.space == Space::global) {
    flags[0] |= word(Mask::Aligned);
    flags.push_back(module_.types.alignment(module_.types.pointee(pointer)));
  }
  if (is_non_private(pointer.space)) flags[0] |= word(Mask::NonPrivatePointer);
  if (is_non_private(pointer.space) && style_.uses(Spelling::available_at_once)) {
    flags[0] |= word(writes ? Mask::MakePointerAvailable : Mask::MakePointerVisible);
    const bool has_workgroup = module_.stage == ir::ShaderStage::compute;
    flags.push_back(has_workgroup ? declarations_.unsigned_word(word(spv::Scope::Workgroup)) : widest_scope());
  }
  if (flags[0] != 0) operands.insert(operands.end(), flags.begin(), flags.end());
  return operands;
}

Id FunctionWriter::accessed(Value pointer) {
  const Type of = fn_.type(pointer);
  if (of.space > Space::push || !style_.uses(Spelling::empty_chains, word(of.space)) ||
      has_divergent_descriptor(fn_, pointer))
    return value(pointer);
  return compute(spv::Op::OpAccessChain, {type(of), value(pointer)});
}

Id FunctionWriter::load(Value pointer) {
  const Type of = fn_.type(pointer), stored = module_.types.pointee(of);
  const Id held = declarations_.memory_type(stored, of.space);
  const std::optional<Member> member = member_of_whole_block(pointer);
  const Id id = member ? compute(spv::Op::OpCompositeExtract,
                                 {held, compute(spv::Op::OpLoad, {member->block_type, member->block}), member->index})
                       : compute(spv::Op::OpLoad, with_access_flags({held, accessed(pointer)}, of, false));
  return change_layout(id, stored, of.space, false);
}

void FunctionWriter::store(Value pointer, Id id) {
  const Type of = fn_.type(pointer);
  if (const std::optional<Member> member = member_of_whole_block(pointer)) {
    const Id part = change_layout(id, module_.types.pointee(of), of.space, true);
    const Id old = compute(spv::Op::OpLoad, {member->block_type, member->block});
    return emit(spv::Op::OpStore,
                {member->block, compute(spv::Op::OpCompositeInsert, {member->block_type, part, old, member->index})});
  }
  emit(spv::Op::OpStore,
       with_access_flags({accessed(pointer), change_layout(id, module_.types.pointee(of), of.space, true)}, of, true));
}

void FunctionWriter::write_copy(Value id) {
  const Value to = fn_.operand(id, 0), from = fn_.operand(id, 1);
  const auto memory_type = [&](Value pointer) {
    return declarations_.memory_type(module_.types.pointee(fn_.type(pointer)), fn_.type(pointer).space);
  };
  const Id to_type = memory_type(to), from_type = memory_type(from);
  const bool logical = fn_.type(to).space != Space::global && fn_.type(from).space != Space::global;
  const bool is_private = !is_non_private(fn_.type(to).space) && !is_non_private(fn_.type(from).space);
  if (to_type == from_type && logical && is_private && style_.uses(Spelling::copy_memory)) {
    emit(spv::Op::OpCopyMemory, {value(to), value(from)});
  } else {
    store(to, load(from));
  }
}

Id FunctionWriter::write_atomic(Value id, Id address) {
  const ir::Instr& instr = fn_[id];
  const Type pointer = fn_.type(fn_.operand(id, 0)), cell = module_.types.pointee(pointer);
  if (pointer.space < Space::shared) unsupported("an atomic on an invocation's own variable");
  if (cell.is_int() && cell.bits == 64) assembly_.require(Capability::Int64Atomics);
  const Id scope =
      pointer.space == Space::shared ? declarations_.unsigned_word(word(spv::Scope::Workgroup)) : widest_scope();
  const Id relaxed = declarations_.unsigned_word(0);
  const Id order = style_.uses(Spelling::ordered_atomics)
                       ? declarations_.unsigned_word(atomic_semantics(instr.op, pointer.space))
                       : relaxed;
  switch (instr.op) {
    case Op::load: return compute(spv::Op::OpAtomicLoad, {type(cell), address, scope, order});
    case Op::store: emit(spv::Op::OpAtomicStore, {address, scope, order, operand(id, 1)}); return 0;
    case Op::atomic_cmpxchg:
      if (!cell.is_int()) unsupported("a compare-exchange of floats");
      return compute(assembly_.is_kernel() && style_.uses(Spelling::weak_exchanges)
                         ? spv::Op::OpAtomicCompareExchangeWeak
                         : spv::Op::OpAtomicCompareExchange,
                     {type(cell), address, scope, order, relaxed, operand(id, 2), operand(id, 1)});
    default: break;
  }
  const ir::Instr& amount = fn_[fn_.operand(id, 1)];
  if (instr.combine == Op::iadd && amount.op == Op::constant && style_.uses(Spelling::atomic_increment)) {
    if (amount.imm == 1) return compute(spv::Op::OpAtomicIIncrement, {type(cell), address, scope, order});
    if (amount.imm == low_mask(cell.bits)) {
      return compute(spv::Op::OpAtomicIDecrement, {type(cell), address, scope, order});
    }
    const Id negative = declarations_.literal(cell, (0 - amount.imm) & low_mask(cell.bits));
    return compute(spv::Op::OpAtomicISub, {type(cell), address, scope, order, negative});
  }
  if (instr.combine == Op::iadd && amount.op == Op::ineg && style_.uses(Spelling::atomic_increment)) {
    return compute(spv::Op::OpAtomicISub,
                   {type(cell), address, scope, order, source(fn_.src(fn_.operand(id, 1), 0), 1)});
  }
  const auto* row = find_row(atomic_combiners, instr.combine);
  if (row == nullptr) unsupported("an atomic " + std::string(ir::name_of(instr.combine)));
  if (cell.is_float() && instr.combine != Op::mov) assembly_.require(float_atomic_capability(instr.combine, cell.bits));
  return compute(row->code, {type(cell), address, scope, order, operand(id, 1)});
}

Id FunctionWriter::write_call(Value id) {
  has_called_ = true;
  Words operands{type(fn_.type(id)), declarations_.function(fn_[id].callee())};
  for (ir::Src argument : fn_.srcs(id)) {
    const ir::Instr& instr = fn_[argument.value];
    if (instr.type.is_pointer() && instr.type.space <= Space::private_ && instr.op != Op::deref_var &&
        instr.op != Op::param) {
      unsupported("a pointer into a private variable as an argument");
    }
    operands.push_back(value(argument.value));
  }
  return compute(spv::Op::OpFunctionCall, operands);
}

void FunctionWriter::write_barrier(const ir::Instr& instr) {
  if (instr.op == Op::memory_barrier && instr.mode == 0) return;
  const auto is_image = [](const ir::VariableData& data) { return data.image.kind == ir::ImageType::Kind::storage; };
  // Under the Vulkan memory model a fence before a barrier would need another after it, so the barrier does their work.
  const bool has_model = module_.has(ir::Mode::memory_model);
  const uint8_t kinds = instr.mode | (has_model && instr.op != Op::memory_barrier ? declarations_.fenced_memory() : 0);
  const bool orders_images =
      kinds & ir::MemoryKinds::buffers && std::ranges::any_of(module_.variables.items(), is_image);
  using Mask = spv::MemorySemanticsMask;
  uint32_t mask = memory_semantics(kinds, assembly_.is_kernel()) | (orders_images ? word(Mask::ImageMemory) : 0);
  if (has_model && kinds != 0 && (orders_images || !style_.uses(Spelling::available_at_once)))
    mask |= word(Mask::MakeAvailable | Mask::MakeVisible);
  const Id semantics = declarations_.unsigned_word(mask);
  const bool in_subgroup = instr.op == Op::subgroup_barrier;
  if (in_subgroup) assembly_.require(Capability::GroupNonUniform);
  const Id scope = declarations_.unsigned_word(word(in_subgroup ? spv::Scope::Subgroup : spv::Scope::Workgroup));
  const Id memory_scope = !in_subgroup && style_.uses(Spelling::wide_fences) ? widest_scope() : scope;
  if (instr.op == Op::memory_barrier) return emit(spv::Op::OpMemoryBarrier, {memory_scope, semantics});
  emit(spv::Op::OpControlBarrier, {scope, memory_scope, semantics});
}

}  // namespace lockstep::spirv::writing
