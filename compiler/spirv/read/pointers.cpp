// Access chains, casts and comparisons of pointers. A deref takes its type from what it is applied to and not from the
// SPIR-V result type, which knows neither a matrix's layout nor whether a Uniform block is a storage buffer.
//
// The IR has no pointer to a built-in, nor to a whole array of descriptors. Instructions that give one are skipped, and
// their users look back to the variable.
#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

// The array of descriptors that `pointer` is, or is a copy of; else none.
ir::Variable descriptor_array(Body& body, Id pointer) {
  if (body.has_value(pointer)) return ir::Variable::none;
  Instruction in = body.index.definition(pointer);
  while (in.op() == spv::Op::OpCopyObject && body.index.position(in[3]) < body.index.position(in[2])) {
    in = body.index.definition(in[3]);
  }
  if (in.op() != spv::Op::OpVariable || body.unit.is_split_block(in[2])) return ir::Variable::none;
  const ir::Variable variable = body.unit.variable(in[2]);
  return body.b.module.variables[variable].descriptors ? variable : ir::Variable::none;
}

Value step_into(Body& body, Value pointer, Id index) {
  const Type type = body.pointee(pointer);
  if (type.components == 1) reject("an access chain has too many indices");
  if (body.types.has_shape(type, ir::Shape::structure)) {
    const uint64_t member = body.unit.integer(index);
    if (member >= body.types.length(type)) reject("a structure has no such member");
    return body.b.deref_struct(pointer, static_cast<uint32_t>(member));
  }
  const Value element = body.b.deref_array(pointer, body.number(index));
  // C may point one past the end, and the end of a run-time array matters only to an access.
  const bool is_bounded = !body.index.is_kernel && body.types.length(type) != 0;
  return is_bounded ? body.b.flagged(element, ir::Flag::partial) : element;
}

Value read_access_chain(Body& body, Instruction in) {
  uint32_t next = 4;
  Value pointer = Value::none;
  if (const ir::Variable descriptors = descriptor_array(body, in[3]); descriptors != ir::Variable::none) {
    if (in.size() == next) unsupported("a pointer to a whole array of descriptors");
    pointer = body.b.deref_var(descriptors, body.number(in[next++]));
  } else if (in.size() > next && body.unit.is_split_block(in[3])) {
    pointer = body.b.deref_var(body.unit.block_member(in[3], static_cast<uint32_t>(body.unit.integer(in[next++]))));
  } else {
    pointer = body.pointer(in[3]);
    if (in.op() == spv::Op::OpPtrAccessChain || in.op() == spv::Op::OpInBoundsPtrAccessChain) {
      pointer = offset_pointer(body.b, pointer, body.number(in[next++]), body.unit.pointer_stride(in[3]));
    }
  }
  for (; next < in.size(); ++next) pointer = step_into(body, pointer, in[next]);
  return pointer;
}

Value cast(Body& body, Value from, Type to) {
  const Type type = body.fn.type(from);
  if (type.space != to.space) unsupported("a pointer that changes its address space");
  return type == to ? from : body.b.emit(Op::deref_cast, to, {from});
}

// For `Bug::bitcast_as_move`: each component of the result from the source's own, or from its last.
Value moved(ir::Builder& b, Type to, Value source) {
  const unsigned last = b.fn.type(source).components - 1U;
  Src bits(as_bits(b, source));
  for (unsigned i = 0; i < to.components; ++i) bits.set_component(i, i < last ? i : last);
  return b.bitcast(to, b.convert(Op::u2u, ir::int_type(to.bits), b.read(bits, to.components)));
}

Value read_bitcast(Body& body, Instruction in) {
  const Type to = body.result_type(in);
  const bool from_pointer = body.fn.type(body.value(in[3])).is_pointer();
  if (to.is_pointer())
    return from_pointer ? cast(body, body.value(in[3]), to)
                        : pointer_at(body, body.b.bitcast(ir::u64, body.number(in[3])), to);
  if (body.translation.plants.planted(Bug::bitcast_as_move) && body.is_users() && !from_pointer &&
      body.fn.type(body.number(in[3])).bits != to.bits) {
    return moved(body.b, body.numeric_result(in), body.number(in[3]));
  }
  return body.b.bitcast(body.numeric_result(in), from_pointer ? address_of(body, in[3]) : body.number(in[3]));
}

Value read_comparison(Body& body, Instruction in) {
  const Value left = address_of(body, in[3]), right = address_of(body, in[4]);
  if (in.op() != spv::Op::OpPtrDiff) return body.b.alu(in.op() == spv::Op::OpPtrEqual ? Op::ieq : Op::ine, left, right);
  const Value elements = body.b.alu_imm(Op::idiv, body.b.alu(Op::isub, left, right), body.unit.pointer_stride(in[3]));
  return body.b.convert(Op::i2i, body.numeric_result(in), elements);
}

}  // namespace

bool read_pointer_operation(Body& body, Instruction in) {
  Value result = Value::none;
  switch (in.op()) {
    case spv::Op::OpAccessChain:
    case spv::Op::OpInBoundsAccessChain:
    case spv::Op::OpPtrAccessChain:
    case spv::Op::OpInBoundsPtrAccessChain:
      if (is_built_in(body, in[3])) return true;
      result = read_access_chain(body, in);
      break;
    case spv::Op::OpCopyObject:
      if (is_built_in(body, in[3]) || descriptor_array(body, in[3]) != ir::Variable::none) return true;
      result = body.value(in[3]);
      break;
    case spv::Op::OpBitcast: result = read_bitcast(body, in); break;
    case spv::Op::OpConvertPtrToU:
      result = body.b.convert(Op::u2u, body.numeric_result(in), address_of(body, in[3]));
      break;
    case spv::Op::OpConvertUToPtr:
      result = pointer_at(body, body.b.convert(Op::u2u, ir::u64, body.number(in[3])), body.result_type(in));
      break;
    case spv::Op::OpPtrEqual:
    case spv::Op::OpPtrNotEqual:
    case spv::Op::OpPtrDiff: result = read_comparison(body, in); break;
    case spv::Op::OpArrayLength: {
      const Value block = body.pointer(in[3]);
      const Type type = body.pointee(block);
      if (!body.types.has_shape(type, ir::Shape::structure) || in[4] >= body.types.length(type)) {
        reject("a structure has no such member");
      }
      result = body.b.emit(Op::array_length, ir::u32, {body.b.deref_struct(block, in[4])});
      break;
    }
    default: return false;
  }
  body.define(in, result);
  return true;
}

}  // namespace lockstep::spirv::reading
