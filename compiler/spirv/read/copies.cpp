// Copies of memory. clang writes every assignment of a structure or an array as a copy of bytes; where the two ends
// have one type it becomes a typed copy again, so that the variables can still live in registers.
#include <algorithm>

#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {

using ir::Builder;

namespace {

constexpr uint64_t max_unrolled_units = 8;

// Both pointers are aligned to `alignment`.
void copy_bytes(Builder& b, Value to, Value from, Value size, uint32_t alignment) {
  const bool is_known = b.fn.op(size) == Op::constant;
  const uint64_t known = b.fn[size].imm;
  const uint32_t unit = is_known ? 1U << std::countr_zero(known | alignment | 4) : 1;
  const auto as_units = [&](Value pointer) {
    return b.emit(Op::deref_cast, b.module.types.pointer(b.fn.type(pointer).space, ir::int_type(unit * 8)), {pointer});
  };
  to = as_units(to);
  from = as_units(from);
  const auto copy_unit = [&](Value i, Value nothing) {
    const Value data = b.load(offset_pointer(b, from, i, unit));
    b.store(offset_pointer(b, to, i, unit), data);
    return nothing;
  };
  if (is_known && known / unit <= max_unrolled_units) {
    for (uint32_t i = 0; i < known / unit; ++i) copy_unit(b.word(i), Value::none);
    return;
  }
  const Value first = b.word(0);
  const Value end = is_known ? b.word(static_cast<uint32_t>(known / unit)) : b.convert(Op::u2u, ir::u32, size);
  build_loop(b, first, end, b.word(1), Value::none, copy_unit);
}

Id before_cast(const Index& index, Id pointer) {
  const Instruction in = index.definition(pointer);
  const bool casts_pointer =
      in.op() == spv::Op::OpBitcast && index.definition(index.type_of(in[3])).op() == spv::Op::OpTypePointer;
  return casts_pointer && !is_generic_pointer(index, pointer) ? in[3] : pointer;
}

// llvm-spirv writes a memset as a copy from a constant.
bool is_all_zeros(const Index& index, Id pointer) {
  const Instruction in = index.definition(pointer);
  return in.op() == spv::Op::OpVariable && in.as<spv::StorageClass>(3) == spv::StorageClass::UniformConstant &&
         in.size() > 4 && index.definition(in[4]).op() == spv::Op::OpConstantNull;
}

void read_sized_copy(Body& body, Instruction in) {
  const Index& index = body.index;
  const Id to = before_cast(index, in[1]), from = before_cast(index, in[2]);
  const Value size = body.number(in[3]);
  const bool states_alignment = in.word_or(4, 0) & static_cast<uint32_t>(spv::MemoryAccessMask::Aligned);
  const uint32_t alignment = states_alignment ? std::max(in[5], 1U) : 1;
  const TypeEntry& type = body.unit.type(index.pointee_type(to));
  if (body.fn.op(size) == Op::constant && body.fn[size].imm == type.size && !type.irregular &&
      alignment >= body.types.alignment(type.memory)) {
    if (is_all_zeros(index, from)) return store_zero(body.b, body.pointer(to));
    if (index.pointee_type(from) == index.pointee_type(to)) {
      body.b.emit(Op::copy, ir::no_type, {body.pointer(to), body.pointer(from)});
      return;
    }
  }
  const Value target = body.pointer(to);
  copy_bytes(body.b, target, body.pointer(from), size, alignment);
}

// The invocations share the elements between them, and the wait is a barrier. The stride applies to the global end.
void read_async_copy(Body& body, Instruction in) {
  Builder& b = body.b;
  const Value to = body.pointer(in[4]), from = body.pointer(in[5]);
  const Value count = b.convert(Op::u2u, ir::u32, body.number(in[6]));
  const Value stride = b.convert(Op::u2u, ir::u32, body.number(in[7]));
  const uint32_t size = body.unit.pointer_stride(in[4]);
  const auto element = [&](Value pointer, Value i) {
    return offset_pointer(b, pointer, b.fn.type(pointer).space == ir::Space::shared ? i : b.alu(Op::imul, i, stride),
                          size);
  };
  const Value first = b.system_value(Op::local_index);
  build_loop(b, first, count, b.word(b.module.invocations()), Value::none, [&](Value i, Value nothing) {
    const Value data = b.load(element(from, i));
    b.store(element(to, i), data);
    return nothing;
  });
  body.define(in, body.value(in[8]));
}

}  // namespace

bool is_passed_by_value(const Index& index, Id parameter) {
  const auto by_value = static_cast<uint32_t>(spv::FunctionParameterAttribute::ByVal);
  return index.decoration(parameter, spv::Decoration::FuncParamAttr, by_value).has_value();
}

Value private_copy(Body& body, Value pointer, const TypeEntry& type) {
  const Value copy = body.temporary(type.memory, "argument");
  if (type.irregular) {
    copy_bytes(body.b, copy, pointer, body.b.word(type.size), type.alignment);
  } else {
    body.b.emit(Op::copy, ir::no_type, {copy, pointer});
  }
  return copy;
}

bool read_copy(Body& body, Instruction in) {
  switch (in.op()) {
    case spv::Op::OpCopyMemory: {
      const Value to = body.pointer(in[1]);
      if (is_built_in(body, in[2])) {
        const Type type = body.pointee(to);
        if (!type.is_numeric()) reject("a built-in is a scalar or a vector");
        body.b.store(to, load_built_in(body, in[2], type));
      } else {
        body.b.emit(Op::copy, ir::no_type, {to, body.pointer(in[2])});
      }
      return true;
    }
    case spv::Op::OpCopyMemorySized: read_sized_copy(body, in); return true;
    case spv::Op::OpGroupAsyncCopy: read_async_copy(body, in); return true;
    case spv::Op::OpGroupWaitEvents: body.b.barrier(ir::MemoryKinds::all); return true;
    default: return false;
  }
}

}  // namespace lockstep::spirv::reading
