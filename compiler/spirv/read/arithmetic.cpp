// Arithmetic, comparisons, conversions and GLSL.std.450. Most are a row of compiler/spirv/opcodes.h.
#include <fmt/format.h>

#include "compiler/ir/floats.h"
#include "compiler/ir/signature.h"
#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {

using ir::Builder;
using ir::Flag;
using ir::Rounding;

namespace {

// The nearest integer of another width and signedness.
Value saturate(Builder& b, Value value, bool from_signed, Type to, bool to_signed) {
  const unsigned from_bits = b.fn.type(value).bits;
  if (from_signed && !to_signed) value = b.alu_imm(Op::imax, value, 0);
  if (from_signed && to_signed && to.bits < from_bits) value = b.alu_imm(Op::imax, value, 0 - sign_bit(to.bits));
  const unsigned magnitude_bits = to.bits - (to_signed ? 1U : 0U);
  if (magnitude_bits < from_bits - (from_signed ? 1U : 0U)) {
    value = b.alu_imm(from_signed ? Op::imin : Op::umin, value, low_mask(magnitude_bits));
  }
  return b.convert(from_signed ? Op::i2i : Op::u2u, to, value);
}

Value round_to_whole(Builder& b, Value value, Rounding rounding) {
  switch (rounding) {
    case Rounding::nearest_even: return b.alu(Op::fround_even, value);
    case Rounding::up: return b.alu(Op::fceil, value);
    case Rounding::down: return b.alu(Op::ffloor, value);
    default: return value;
  }
}

void read_decorations(Body& body, Id id, ir::Instr& instr, Src& first) {
  const Op op = instr.op;
  if (op == Op::iadd || op == Op::isub || op == Op::imul || op == Op::ineg || op == Op::ishl) {
    if (body.index.has(id, spv::Decoration::NoSignedWrap)) instr.flags |= Flag::no_signed_wrap;
    if (body.index.has(id, spv::Decoration::NoUnsignedWrap)) instr.flags |= Flag::no_unsigned_wrap;
  }
  if (const auto mode = body.index.decoration(id, spv::Decoration::FPRoundingMode)) {
    if (op == Op::f2i || op == Op::f2u) first = round_to_whole(body.b, first.value, rounding_of(*mode));
    if (op == Op::i2f || op == Op::u2f || op == Op::f2f) instr.mode = static_cast<uint8_t>(rounding_of(*mode));
  }
}

// Where the IR has a 32-bit integer, SPIR-V allows any width, and a scalar among vectors.
Value emit_alu(Builder& b, ir::Instr instr, std::span<Src> srcs) {
  const ir::AluSignature signature = ir::alu_signature(instr.op);
  const Type type = instr.type;
  for (size_t i = 0; i < srcs.size(); ++i) {
    const Type source = b.fn.type(srcs[i].value);
    if (signature.source(i) == ir::TypeClass::int32 && source.bits != 32) {
      srcs[i] = instr.op == Op::fldexp ? saturate(b, srcs[i].value, true, ir::u32, true)
                                       : b.convert(Op::u2u, ir::u32, srcs[i].value);
    }
    if (source.components == 1 && type.components > 1) srcs[i] = srcs[i].channel(0);
  }
  if (signature.result() != ir::TypeClass::int32) return b.emit(instr, srcs);
  instr.type = type.of(ir::u32);
  return b.convert(Op::i2i, type, b.emit(instr, srcs));
}

Value pair(Body& body, Instruction in, Value first, Value second) {
  return body.b.emit(Op::construct, body.result_type(in), {first, second});
}

Value read_two_results(Body& body, Instruction in, Op low, Op high) {
  const Value x = body.number(in[3]), y = body.number(in[4]);
  const Value first = body.b.alu(low, x, y);
  return pair(body, in, first, body.b.alu(high, x, y));
}

Value read_float_test(Body& body, Instruction in) {
  Builder& b = body.b;
  const Value x = body.number(in[3]);
  const Type type = b.fn.type(x);
  if (!type.is_float()) reject(fmt::format("{} needs floats", opcode_name(in.op())));
  body.set_float_flags(in, type, type);
  const spv::Op op = in.op();
  if (op == spv::Op::OpSignBitSet) return b.alu_imm(Op::ilt, as_bits(b, x), 0);
  if (op == spv::Op::OpIsFinite || op == spv::Op::OpIsNormal) {
    const Value exponent = b.alu_imm(Op::iand, as_bits(b, x), ir::infinity_bits(type.bits));
    const Value finite = b.alu_imm(Op::ine, exponent, ir::infinity_bits(type.bits));
    return op == spv::Op::OpIsFinite ? finite : b.alu(Op::iand, finite, b.alu_imm(Op::ine, exponent, 0));
  }
  const Value y = body.number(in[4]);
  const bool about_nans = op == spv::Op::OpOrdered || op == spv::Op::OpUnordered;
  const Value first = about_nans ? b.alu(Op::fisnan, x) : b.alu(Op::flt, x, y);
  const Value either = b.alu(Op::ior, first, about_nans ? b.alu(Op::fisnan, y) : b.alu(Op::flt, y, x));
  return op == spv::Op::OpOrdered || op == spv::Op::OpFUnordEqual ? b.alu(Op::inot, either) : either;
}

// For `Bug::convert_sign_from_type`: the conversion that the declared signedness suggests. Any other operation stays.
Op by_declared_sign(const Index& index, Instruction in, Op op) {
  const auto is_signed = [&](Id type_id) {
    const Instruction type = index.definition(type_id);
    return (type.op() == spv::Op::OpTypeVector ? index.definition(type[2]) : type)[3] != 0;
  };
  switch (op) {
    case Op::f2i:
    case Op::f2u: return is_signed(in[1]) ? Op::f2i : Op::f2u;
    case Op::i2f:
    case Op::u2f: return is_signed(index.type_of(in[3])) ? Op::i2f : Op::u2f;
    case Op::i2i:
    case Op::u2u: return is_signed(index.type_of(in[3])) ? Op::i2i : Op::u2u;
    default: return op;
  }
}

Value read_other(Body& body, Instruction in) {
  switch (in.op()) {
    case spv::Op::OpSelect: {
      const Type type = body.result_type(in);
      const Value condition = body.number(in[3]), if_true = body.coerce(body.value(in[4]), type);
      const Value chosen = body.b.select(condition, if_true, body.coerce(body.value(in[5]), type));
      body.fn[chosen].imm = body.fast_math_of_move(in, type);
      return chosen;
    }
    case spv::Op::OpIAddCarry: return read_two_results(body, in, Op::iadd, Op::uadd_carry);
    case spv::Op::OpISubBorrow: return read_two_results(body, in, Op::isub, Op::usub_borrow);
    case spv::Op::OpUMulExtended: return read_two_results(body, in, Op::imul, Op::umul_high);
    case spv::Op::OpSMulExtended: return read_two_results(body, in, Op::imul, Op::imul_high);
    case spv::Op::OpSatConvertSToU: return saturate(body.b, body.number(in[3]), true, body.numeric_result(in), false);
    case spv::Op::OpSatConvertUToS: return saturate(body.b, body.number(in[3]), false, body.numeric_result(in), true);
    case spv::Op::OpFOrdNotEqual:
    case spv::Op::OpFUnordEqual:
    case spv::Op::OpLessOrGreater:
    case spv::Op::OpOrdered:
    case spv::Op::OpUnordered:
    case spv::Op::OpIsFinite:
    case spv::Op::OpIsNormal:
    case spv::Op::OpSignBitSet: return read_float_test(body, in);
    default: break;
  }
  const Operation dot = find_operation(integer_dots, in.op());
  return dot.op == Op::none ? Value::none : apply(body, in, dot, 3);
}

// Modf and Frexp, which give their second result through a pointer or in a structure.
Value read_split(Body& body, Instruction in, Op first_op, Op second_op, bool through_pointer) {
  Builder& b = body.b;
  const Value x = body.number(in[5]);
  body.set_float_flags(in, b.fn.type(x), ir::no_type);
  const Value first = b.emit(first_op, b.fn.type(x), {x});
  Value second = b.alu(second_op, x);
  if (through_pointer) {
    const Value pointer = body.pointer(in[6]);
    store(body, pointer, b.convert(Op::i2i, body.pointee(pointer), second));
    return first;
  }
  const Type type = body.result_type(in);
  if (!type.is_aggregate() || body.types.length(type) != 2) reject("the result must be a structure of two members");
  second = b.convert(Op::i2i, body.types.element(type, 1), second);
  return pair(body, in, first, second);
}

}  // namespace

Rounding rounding_of(uint32_t mode) {
  constexpr std::array<Rounding, 4> modes{Rounding::nearest_even, Rounding::toward_zero, Rounding::up, Rounding::down};
  if (mode >= modes.size()) reject(fmt::format("there is no rounding mode {}", mode));
  return modes[mode];
}

Value as_bits(Builder& b, Value value) {
  const Type type = b.fn.type(value);
  return b.bitcast(ir::int_type(type.bits, type.components), value);
}

Value apply(Body& body, Instruction in, Operation operation, uint32_t first) {
  Builder& b = body.b;
  const Op op = operation.op;
  const bool is_alu = ir::is_alu(op);
  std::array<Src, 4> storage;
  const std::span<Src> srcs(storage.data(), ir::info(op).sources);
  for (uint32_t i = 0; i < srcs.size(); ++i) srcs[i] = is_alu ? body.number(in[first + i]) : body.value(in[first + i]);
  if (operation.form & Form::swapped) std::swap(storage[0], storage[1]);

  ir::Instr instr{.op = op, .type = is_alu ? body.numeric_result(in) : body.result_type(in)};
  if (instr.type.is_none()) reject(fmt::format("{} cannot be void", opcode_name(in.op())));
  const Type source = b.fn.type(storage[0].value);
  body.set_float_flags(in, instr.type, source);
  // A kernel survives a division by zero and a conversion out of range. Its shifts are masked by clang, not by SPIR-V.
  const bool shifts = op >= Op::ishl && op <= Op::ushr && body.is_users();
  if (operation.form & Form::partial && (!body.index.is_kernel || shifts)) instr.flags = Flag::partial;
  if (body.index.is_decorated(in[2])) {
    if ((op == Op::i2i || op == Op::u2u) && body.index.has(in[2], spv::Decoration::SaturatedConversion)) {
      return saturate(b, storage[0].value, op == Op::i2i, instr.type, op == Op::i2i);
    }
    read_decorations(body, in[2], instr, storage[0]);
  }
  if ((op == Op::f2i || op == Op::f2u) && body.index.is_kernel && body.is_users() &&
      !body.index.has(in[2], spv::Decoration::SaturatedConversion)) {
    const OpenclCall& call = *opencl_call_named(op == Op::f2i ? "convert_signed" : "convert_unsigned");
    return call_opencl(body, call, instr.type, std::array{storage[0].value});
  }
  if (!is_alu && ir::takes_swizzles(op)) instr.mode = source.components;
  const Value result = is_alu ? emit_alu(b, instr, srcs) : b.emit(instr, srcs);
  return operation.form & Form::negated ? b.alu(Op::inot, result) : result;
}

bool read_arithmetic(Body& body, Instruction in) {
  Operation operation = core_operation(in.op());
  if (body.translation.plants.planted(Bug::convert_sign_from_type) && body.is_users()) {
    operation.op = by_declared_sign(body.index, in, operation.op);
  }
  const bool is_unordered = (operation.op == Op::flt || operation.op == Op::fge) && operation.form & Form::negated;
  if (is_unordered && body.translation.plants.planted(Bug::unordered_as_ordered) && body.is_users()) {
    operation.op = operation.op == Op::flt ? Op::fge : Op::flt;
    operation.form ^= Form::negated;
  }
  if (operation.op == Op::imod && body.translation.plants.planted(Bug::smod_as_umod) && body.is_users()) {
    operation.op = Op::umod;
  }
  if (operation.op == Op::vector_times_matrix && body.translation.plants.planted(Bug::vector_times_matrix_swapped) &&
      body.fn.type(body.value(in[3])) == body.result_type(in)) {
    operation.op = Op::matrix_times_vector;
    operation.form ^= Form::swapped;
  }
  const Value result = operation.op != Op::none ? apply(body, in, operation, 3) : read_other(body, in);
  if (result != Value::none) body.define(in, result);
  return result != Value::none;
}

Value read_glsl_instruction(Body& body, Instruction in) {
  if (in[4] >= GLSLstd450Count) unsupported(fmt::format("GLSL.std.450 instruction {}", in[4]));
  const auto code = in.as<GLSLstd450>(4);
  if (const Operation operation = find_operation(glsl_operations, code); operation.op != Op::none) {
    return apply(body, in, operation, 5);
  }
  switch (code) {
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct: return read_split(body, in, Op::fmodf_fraction, Op::ftrunc, code == GLSLstd450Modf);
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: return read_split(body, in, Op::frexp_sig, Op::frexp_exp, code == GLSLstd450Frexp);
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32: return body.b.bitcast(body.numeric_result(in), body.number(in[5]));
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample:
    case GLSLstd450InterpolateAtOffset: return read_interpolation(body, in, find_operation(interpolations, code).op);
    default: unsupported(fmt::format("GLSL.std.450 instruction {}", in[4]));
  }
}

}  // namespace lockstep::spirv::reading
