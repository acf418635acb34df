// Variables of a function, loads, stores and initializers.
#include <bit>

#include "compiler/ir/marks.h"
#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {

using ir::Builder;

namespace {

constexpr uint32_t max_scalars_in_one_store = 64;

// The IR's accesses are aligned to their scalar. A member of a packed structure is not, and goes byte by byte.
bool is_misaligned(Body& body, Instruction in, uint32_t operands, Type type) {
  const bool states_alignment = in.word_or(operands, 0) & static_cast<uint32_t>(spv::MemoryAccessMask::Aligned);
  return states_alignment && body.index.is_kernel && (type.is_int() || type.is_float()) &&
         in[operands + 1] < type.component_bytes();
}

ir::Flags alignment_mark(Instruction in, uint32_t operands, Type type) {
  const bool states_alignment = in.word_or(operands, 0) & static_cast<uint32_t>(spv::MemoryAccessMask::Aligned);
  const bool is_whole = states_alignment && type.components > 1 &&
                        in[operands + 1] >= type.component_bytes() * std::bit_ceil(uint32_t{type.components});
  return is_whole ? ir::Mark::aligned_vector : 0;
}

Value byte_pointer(Builder& b, Value pointer, uint32_t offset) {
  const Value bytes = b.emit(Op::deref_cast, b.module.types.pointer(b.fn.type(pointer).space, ir::u8), {pointer});
  return offset_pointer(b, bytes, b.word(offset), 1);
}

Value load_bytes(Builder& b, Value pointer, Type type) {
  const unsigned size = type.component_bytes();
  std::vector<Value> components, bytes(size);
  for (unsigned c = 0; c < type.components; ++c) {
    for (unsigned i = 0; i < size; ++i) bytes[i] = b.load(byte_pointer(b, pointer, c * size + i));
    components.push_back(b.bitcast(type.scalar(), b.vec(bytes)));
  }
  return b.vec(components);
}

void store_bytes(Builder& b, Value pointer, Value value) {
  const Type type = b.fn.type(value);
  const unsigned size = type.component_bytes();
  for (unsigned c = 0; c < type.components; ++c) {
    const Value bytes = b.bitcast(ir::u8.vector(size), b.component(value, c));
    for (unsigned i = 0; i < size; ++i) {
      const Value to = byte_pointer(b, pointer, c * size + i);
      b.store(to, b.component(bytes, i));
    }
  }
}

// clang may reach a three-component variable as four, and ours has no room for a fourth. Gives the variable, or none.
Value widened_variable(Body& body, Value pointer) {
  const ir::Function& fn = body.fn;
  if (fn.op(pointer) != Op::deref_cast || fn.op(fn.operand(pointer, 0)) != Op::deref_var) return Value::none;
  const Type wide = body.pointee(pointer), narrow = body.pointee(fn.operand(pointer, 0));
  return narrow.components == 3 && wide == narrow.vector(4) ? fn.operand(pointer, 0) : Value::none;
}

// Each member of a block of inputs or outputs is a variable of its own.
Value load_block(Body& body, Id block, Type type) {
  if (!body.types.has_shape(type, ir::Shape::structure)) reject("a block is read as something else");
  std::vector<Value> members;
  for (uint32_t i = 0; i < body.types.length(type); ++i) {
    const Value member = body.b.load(body.b.deref_var(body.unit.block_member(block, i)));
    members.push_back(body.coerce(member, body.types.element(type, i)));
  }
  return body.b.construct(type, members);
}

void store_block(Body& body, Id block, Value value) {
  const Type type = body.fn.type(value);
  if (!body.types.has_shape(type, ir::Shape::structure)) reject("a block is written as something else");
  for (uint32_t i = 0; i < body.types.length(type); ++i) {
    const Value member = body.b.deref_var(body.unit.block_member(block, i));
    store(body, member, body.b.extract(value, i));
  }
}

Value read_load(Body& body, Instruction in) {
  Builder& b = body.b;
  const Type type = body.result_type(in);
  if (is_built_in(body, in[3])) {
    if (!body.types.has_shape(type, ir::Shape::array)) return load_built_in(body, in[3], body.numeric_result(in));
    return b.construct(type, {load_built_in(body, in[3], ir::u32)});  // The sample mask.
  }
  if (body.unit.is_split_block(in[3])) return load_block(body, in[3], type);
  const Value pointer = body.pointer(in[3]);
  if (body.fn.type(pointer).space == ir::Space::opaque) return pointer;
  if (is_misaligned(body, in, 4, type)) return load_bytes(b, pointer, type);
  if (const Value variable = widened_variable(body, pointer); variable != Value::none) {
    const Src loaded = b.load(variable);
    const std::array<Src, 4> parts{loaded.channel(0), loaded.channel(1), loaded.channel(2),
                                   b.fn.undef(body.pointee(variable).scalar())};
    return b.vec(parts);
  }
  return body.coerce(b.flagged(b.load(pointer), alignment_mark(in, 4, type)), type);
}

// The IR keeps no image in memory. clang stores each argument in a variable, once; that variable is then the image.
bool is_image_argument(const Index& index, Id variable) {
  return index.is_kernel && index.definition(index.pointee_type(variable)).op() == spv::Op::OpTypeImage;
}

void read_store(Body& body, Instruction in) {
  if (is_image_argument(body.index, in[1])) {
    if (body.has_value(in[1])) unsupported("a variable that holds one image and then another");
    return body.define(body.index.definition(in[1], spv::Op::OpVariable), body.pointer(in[2]));
  }
  if (body.unit.is_split_block(in[1])) return store_block(body, in[1], body.value(in[2]));
  const Value pointer = body.pointer(in[1]), value = body.value(in[2]);
  if (body.fn.type(value).space == ir::Space::opaque) unsupported("an image or a sampler that is kept in a variable");
  if (is_misaligned(body, in, 3, body.fn.type(value))) return store_bytes(body.b, pointer, value);
  if (const Value variable = widened_variable(body, pointer); variable != Value::none) {
    return store(body, variable, body.b.read(value, 3));
  }
  const Value stored = body.b.store(pointer, body.coerce(value, body.pointee(pointer)));
  body.b.flagged(stored, alignment_mark(in, 3, body.fn.type(value)));
}

bool loses_initializers(const Body& body) {
  return body.translation.plants.planted(Bug::callee_initializer_lost) && body.is_users() &&
         body.function_id != body.b.module.entry;
}

void initialize(Body& body, Instruction variable) {
  if (body.unit.is_split_block(variable[2])) return store_block(body, variable[2], body.value(variable[4]));
  const Value pointer = body.pointer(variable[2]);
  if (body.index.definition(variable[4]).op() == spv::Op::OpConstantNull) return store_zero(body.b, pointer);
  store(body, pointer, body.value(variable[4]));
}

}  // namespace

Value zero_value(Builder& b, Type type) {
  if (!type.is_aggregate()) return b.constant(type, 0);
  const ir::TypeTable& types = b.module.types;
  if (types.length(type) > UINT16_MAX) unsupported("a constant of more than 65535 parts");
  std::vector<Value> parts;
  for (uint32_t i = 0; i < types.length(type); ++i) {
    const bool repeats = i > 0 && types.element(type, i) == types.element(type, i - 1);
    parts.push_back(repeats ? parts.back() : zero_value(b, types.element(type, i)));
  }
  return b.construct(type, parts);
}

Value offset_pointer(Builder& b, Value pointer, Value index, uint32_t stride) {
  if (b.fn.op(index) == Op::constant && b.fn[index].imm == 0) return pointer;
  return b.emit({.op = Op::deref_offset, .type = b.fn.type(pointer), .imm = stride}, {pointer, index});
}

void store_zero(Builder& b, Value pointer) {
  ir::TypeTable& types = b.module.types;
  const Type type = types.pointee(b.fn.type(pointer));
  if (types.scalar_count(type) <= max_scalars_in_one_store) {
    b.store(pointer, zero_value(b, types.value_type(type)));
  } else if (types.has_shape(type, ir::Shape::structure)) {
    for (uint32_t i = 0; i < types.length(type); ++i) store_zero(b, b.deref_struct(pointer, i));
  } else {
    const Value first = b.word(0), end = b.word(types.length(type));
    build_loop(b, first, end, b.word(1), Value::none, [&](Value i, Value nothing) {
      store_zero(b, b.deref_array(pointer, i));
      return nothing;
    });
  }
}

void store(Body& body, Value pointer, Value value) { body.b.store(pointer, body.coerce(value, body.pointee(pointer))); }

void initialize_variables(Body& body) {
  Builder& b = body.b;
  std::vector<Instruction> shared;
  for (const Instruction variable : body.index.variables) {
    if (variable.size() < 5) continue;
    const auto storage = variable.as<spv::StorageClass>(3);
    const bool draws = b.module.stage != ir::ShaderStage::compute;
    if (storage == spv::StorageClass::Private || (storage == spv::StorageClass::Output && draws))
      initialize(body, variable);
    if (storage == spv::StorageClass::Workgroup) shared.push_back(variable);
  }
  if (shared.empty()) return;
  const ir::Node node = b.begin_if(b.alu_imm(Op::ieq, b.system_value(Op::local_index), 0));
  for (const Instruction variable : shared) initialize(body, variable);
  b.end(node);
  b.barrier(ir::MemoryKinds::shared);
}

Value build_loop(Builder& b, Value first, Value end, Value step, Value initial,
                 const std::function<Value(Value i, Value carried)>& next) {
  const ir::Node loop = b.begin_loop();
  const ir::Block header = b.cursor.block, ahead = b.fn[loop].before, latch = b.fn[b.fn[loop].last].last;
  const Value i = b.phi(header, b.fn.type(first), {{first, ahead}});
  const Value carried = initial == Value::none ? initial : b.phi(header, b.fn.type(initial), {{initial, ahead}});
  b.jump_if(b.alu(Op::uge, i, end), Op::jump_break);
  const Value result = next(i, carried);
  if (carried != Value::none) ir::add_src(b.fn, carried, {result, latch});
  ir::add_src(b.fn, i, {b.alu(Op::iadd, i, step), latch});
  b.end(loop);
  return carried;
}

bool read_memory_access(Body& body, Instruction in) {
  switch (in.op()) {
    case spv::Op::OpLoad: body.define(in, read_load(body, in)); return true;
    case spv::Op::OpStore: read_store(body, in); return true;
    case spv::Op::OpVariable:
      if (is_image_argument(body.index, in[2])) return true;
      body.define(in, body.b.deref_var(body.unit.variable(in[2], body.function_id)));
      if (in.size() > 4 && !loses_initializers(body)) initialize(body, in);
      return true;
    default: return false;
  }
}

}  // namespace lockstep::spirv::reading
