// OpenCL's generic address space, which the IR lacks. A generic pointer is a 64-bit address with a tag for its space in
// two bits that no address uses; global memory and null have none. An access tests the tag and has an arm for each
// space, unless the pointer comes straight from a cast.
#include <spirv/unified1/OpenCL.std.h>

#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

using ir::Space;

constexpr uint64_t local_tag = uint64_t{1} << 60, private_tag = uint64_t{1} << 61, any_tag = local_tag | private_tag;

uint64_t tag_of(Space space) { return space == Space::shared ? local_tag : space == Space::function ? private_tag : 0; }

Value has_space(ir::Builder& b, Value address, Space space) {
  return b.alu_imm(Op::ieq, b.alu_imm(Op::iand, address, any_tag), tag_of(space));
}

Type pointer_into(Body& body, Space space, Id generic) {
  const Type pointee = body.unit.type(body.index.pointee_type(generic)).memory;
  return body.types.pointer(space, pointee.is_none() ? ir::u8 : pointee);
}

// The pointer that the generic one was cast from; none if it has been anywhere else since.
Value cast_from(Body& body, Id generic) {
  Instruction in = body.index.definition(generic);
  while (in.op() == spv::Op::OpBitcast && body.index.position(in[3]) < body.index.position(in[2]))
    in = body.index.definition(in[3]);
  if (in.op() != spv::Op::OpPtrCastToGeneric) return Value::none;
  const Value pointer = body.pointer(in[3]);
  const Type type = pointer_into(body, body.fn.type(pointer).space, generic);
  return type == body.fn.type(pointer) ? pointer : body.b.emit(Op::deref_cast, type, {pointer});
}

// The words that hold the pointers which the instruction reads or writes through.
std::vector<uint32_t> accessed_operands(const Index& index, Instruction in) {
  using enum spv::Op;
  using namespace OpenCLLIB;
  const spv::Op op = in.op();
  if (op == OpStore || op == OpAtomicStore) return {1};
  if (op == OpCopyMemory || op == OpCopyMemorySized) return {1, 2};
  if (op == OpLoad || (op >= OpAtomicLoad && op <= OpAtomicXor) || find_operation(atomic_combiners, op).op != Op::none)
    return {3};
  if (op != OpExtInst || index.definition(in[3]).string(2) != "OpenCL.std") return {};
  switch (in[4]) {
    case Fract:
    case Frexp:
    case Lgamma_r:
    case Modf:
    case Sincos:
    case Vloadn:
    case Vload_half:
    case Vload_halfn:
    case Vloada_halfn: return {6};
    default:
      return in[4] == Remquo || (in[4] >= Vstoren && in[4] <= Vstorea_halfn_r) ? std::vector{7U}
                                                                               : std::vector<uint32_t>();
  }
}

// Reads the instruction as if its generic operand were this pointer, and gives its result, if it has one.
Value read_through(Body& body, Instruction in, Id generic, Value pointer) {
  const Value address = std::exchange(body.unit.slot(generic).value, pointer);
  read_instruction(body, in);
  body.unit.slot(generic).value = address;
  const bool is_void = in.op() == spv::Op::OpStore || in.op() == spv::Op::OpAtomicStore ||
                       in.op() == spv::Op::OpCopyMemory || in.op() == spv::Op::OpCopyMemorySized ||
                       body.result_type(in).is_none();
  return is_void ? Value::none : body.value(in[2]);
}

// Global memory is the last resort.
Value read_in_each_space(Body& body, Instruction in, Id generic, std::span<const Space> spaces) {
  ir::Builder& b = body.b;
  const Value address = body.value(generic);
  const auto read_in = [&](Space space) {
    return read_through(body, in, generic, pointer_at(body, address, pointer_into(body, space, generic)));
  };
  if (spaces.empty()) return read_in(Space::global);
  const ir::Node node = b.begin_if(has_space(b, address, spaces[0]));
  const Value here = read_in(spaces[0]);
  b.begin_else(node);
  const Value elsewhere = read_in_each_space(body, in, generic, spaces.subspan(1));
  b.end(node);
  return here == Value::none ? here : b.if_phi(node, here, elsewhere);
}

bool read_generic_access(Body& body, Instruction in) {
  for (const uint32_t word : accessed_operands(body.index, in)) {
    const Id generic = in[word];
    if (!is_generic_pointer(body.index, generic) || body.fn.type(body.value(generic)).is_pointer()) continue;
    if (const Value pointer = cast_from(body, generic); pointer != Value::none) {
      read_through(body, in, generic, pointer);
      return true;
    }
    // An atomic on private memory is undefined, which the address then shows.
    const bool is_atomic = in.op() >= spv::Op::OpAtomicLoad;
    std::vector<Space> spaces;
    if (body.index.makes_generic(spv::StorageClass::Workgroup)) spaces.push_back(Space::shared);
    if (body.index.makes_generic(spv::StorageClass::Function) && !is_atomic) spaces.push_back(Space::function);
    if (const Value result = read_in_each_space(body, in, generic, spaces); result != Value::none)
      body.define(in, result);
    return true;
  }
  return false;
}

Value read_generic_chain(Body& body, Instruction in) {
  ir::Builder& b = body.b;
  Value address = body.number(in[3]);
  const auto advance = [&](Id index, uint32_t stride) {
    const Value distance = b.alu_imm(Op::imul, b.convert(Op::i2i, ir::u64, body.number(index)), stride);
    address = b.alu(Op::iadd, address, distance);
  };
  uint32_t next = 4;
  if (in.op() == spv::Op::OpPtrAccessChain || in.op() == spv::Op::OpInBoundsPtrAccessChain)
    advance(in[next++], body.unit.pointer_stride(in[3]));
  for (Type type = body.unit.type(body.index.pointee_type(in[3])).memory; next < in.size(); ++next) {
    if (!type.is_aggregate() && type.components <= 1) reject("an access chain has too many indices");
    uint64_t member = 0;
    if (body.types.has_shape(type, ir::Shape::structure)) {
      member = body.unit.integer(in[next]);
      if (member >= body.types.length(type)) reject("a structure has no such member");
      address = b.alu_imm(Op::iadd, address, body.types.offset(type, static_cast<uint32_t>(member)));
    } else {
      advance(in[next], body.types.stride(type));
    }
    type = body.types.element(type, static_cast<uint32_t>(member));
  }
  return address;
}

// to_global and its like give null for a pointer into another space.
Value read_checked_cast(Body& body, Instruction in) {
  const Type type = body.result_type(in);
  const Value address = body.number(in[3]), fits = has_space(body.b, address, type.space);
  return pointer_at(body, body.b.select(fits, address, body.b.constant(ir::u64, 0)), type);
}

}  // namespace

bool is_generic_pointer(const Index& index, Id value) {
  const Instruction type = index.definition(index.type_of(value));
  return type.op() == spv::Op::OpTypePointer && type.as<spv::StorageClass>(2) == spv::StorageClass::Generic;
}

// clang compares a generic address with that of a local array without a cast, so all addresses have their tags.
Value address_of(Body& body, Id pointer) {
  ir::Builder& b = body.b;
  if (is_generic_pointer(body.index, pointer)) return body.number(pointer);
  const Value value = body.pointer(pointer), address = b.emit(Op::pointer_to_int, ir::u64, {value});
  const uint64_t tag = body.index.has(spv::Capability::GenericPointer) ? tag_of(body.fn.type(value).space) : 0;
  if (tag == 0) return address;
  const Value is_null = b.alu_imm(Op::ieq, address, 0);
  return b.select(is_null, address, b.alu_imm(Op::ior, address, tag));
}

Value pointer_at(Body& body, Value address, Type type) {
  if (type == ir::u64) return address;  // A generic one.
  if (!type.is_pointer()) reject("the result must be a pointer");
  if (body.index.has(spv::Capability::GenericPointer) && tag_of(type.space) != 0)
    address = body.b.alu_imm(Op::iand, address, ~any_tag);
  return body.b.emit(Op::deref_cast, type, {address});
}

bool read_generic_operation(Body& body, Instruction in) {
  switch (in.op()) {
    case spv::Op::OpPtrCastToGeneric: body.define(in, address_of(body, in[3])); return true;
    case spv::Op::OpGenericCastToPtr:
      body.define(in, pointer_at(body, body.number(in[3]), body.result_type(in)));
      return true;
    case spv::Op::OpGenericCastToPtrExplicit: body.define(in, read_checked_cast(body, in)); return true;
    case spv::Op::OpAccessChain:
    case spv::Op::OpInBoundsAccessChain:
    case spv::Op::OpPtrAccessChain:
    case spv::Op::OpInBoundsPtrAccessChain:
      if (!is_generic_pointer(body.index, in[3])) return false;
      body.define(in, read_generic_chain(body, in));
      return true;
    default: return read_generic_access(body, in);
  }
}

}  // namespace lockstep::spirv::reading
