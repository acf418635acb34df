// Atomics and barriers. Of memory semantics the IR keeps which kinds of memory they order, and not at which scope.
#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

using Semantics = spv::MemorySemanticsMask;

bool has_any(uint64_t semantics, Semantics bits) { return (semantics & static_cast<uint32_t>(bits)) != 0; }

uint8_t memory_kinds(uint64_t semantics) {
  const bool buffers =
      has_any(semantics, Semantics::UniformMemory | Semantics::CrossWorkgroupMemory | Semantics::ImageMemory);
  return (has_any(semantics, Semantics::WorkgroupMemory) ? ir::MemoryKinds::shared : 0) |
         (buffers ? ir::MemoryKinds::buffers : 0);
}

void fence(Body& body, uint64_t semantics) {
  if (const uint8_t kinds = memory_kinds(semantics)) body.b.emit({.op = Op::memory_barrier, .mode = kinds});
}

Value emit_atomic(Body& body, Instruction in, Id place) {
  ir::Builder& b = body.b;
  const bool on_image = body.index.storage_class(place) == spv::StorageClass::Image;
  const Value pointer = on_image ? Value::none : body.pointer(place);
  if (in.op() == spv::Op::OpAtomicStore) {
    if (on_image) return image_atomic(body, place, Op::mov, {body.number(in[4])});
    return b.flagged(b.store(pointer, body.number(in[4])), ir::Flag::atomic);
  }
  const Type type = body.numeric_result(in);
  body.set_float_flags(in, type, type);
  const auto update = [&](Op combine, Value operand) {
    if (on_image) return image_atomic(body, place, combine, {operand});
    return b.emit({.op = Op::atomic, .type = type, .combine = combine}, {pointer, operand});
  };
  switch (in.op()) {
    case spv::Op::OpAtomicLoad:
      return on_image ? update(Op::ior, b.word(0)) : b.flagged(b.load(pointer), ir::Flag::atomic);
    case spv::Op::OpAtomicIIncrement: return update(Op::iadd, b.constant(type, 1));
    case spv::Op::OpAtomicIDecrement: {
      const bool is_cut = type.bits == 64 && body.translation.plants.planted(Bug::atomic_decrement_32_bit);
      return update(Op::iadd, b.constant(type, low_mask(is_cut ? 32 : type.bits)));
    }
    case spv::Op::OpAtomicCompareExchange:
    case spv::Op::OpAtomicCompareExchangeWeak: {
      Value comparator = body.number(in[8]), value = body.number(in[7]);
      if (body.translation.plants.planted(Bug::cmpxchg_swapped)) std::swap(comparator, value);
      if (on_image) return image_atomic(body, place, Op::none, {comparator, value});
      return b.emit(Op::atomic_cmpxchg, type, {pointer, comparator, value});
    }
    default: {
      const Operation operation = find_operation(atomic_combiners, in.op());
      const Value operand = body.number(in[6]);
      return update(operation.op, operation.form & Form::negated ? b.alu(Op::ineg, operand) : operand);
    }
  }
}

void read_atomic(Body& body, Instruction in) {
  const Semantics both_ways = Semantics::AcquireRelease | Semantics::SequentiallyConsistent;
  const bool has_result = in.op() != spv::Op::OpAtomicStore;
  const uint64_t semantics = body.unit.integer(in[has_result ? 5 : 3]);
  if (has_any(semantics, Semantics::Release | both_ways)) fence(body, semantics);
  const Value result = emit_atomic(body, in, in[has_result ? 3 : 1]);
  if (has_any(semantics, Semantics::Acquire | both_ways)) fence(body, semantics);
  if (has_result) body.define(in, result);
}

// llvm-spirv passes on the flags of `barrier` as they are computed, so they need not be constant.
uint64_t barrier_semantics(Body& body, Id id) {
  const Value semantics = body.number(id);
  return body.fn.op(semantics) == Op::constant ? body.fn[semantics].imm : UINT32_MAX;
}

void read_control_barrier(Body& body, Instruction in) {
  const uint64_t semantics = barrier_semantics(body, in[3]);
  switch (static_cast<spv::Scope>(body.unit.integer(in[1]))) {
    case spv::Scope::Workgroup: body.b.barrier(memory_kinds(semantics)); return;
    case spv::Scope::Subgroup:
      if (body.index.is_kernel && memory_kinds(semantics) != 0) meet_in_subgroup(body);
      body.b.emit({.op = Op::subgroup_barrier, .mode = memory_kinds(semantics)});
      return;
    case spv::Scope::Invocation: return fence(body, semantics);
    default: unsupported("a barrier between workgroups");
  }
}

}  // namespace

bool read_synchronization(Body& body, Instruction in) {
  const spv::Op op = in.op();
  if (op == spv::Op::OpControlBarrier) {
    read_control_barrier(body, in);
  } else if (op == spv::Op::OpMemoryBarrier) {
    fence(body, barrier_semantics(body, in[2]));
  } else if ((op >= spv::Op::OpAtomicLoad && op <= spv::Op::OpAtomicIDecrement) ||
             find_operation(atomic_combiners, op).op != Op::none) {
    read_atomic(body, in);
  } else {
    return false;
  }
  return true;
}

}  // namespace lockstep::spirv::reading
