// OpenCL.std: the built-ins that are one IR operation, and those that move components about.
#include <spirv/unified1/OpenCL.std.h>

#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

using namespace OpenCLLIB;
using ir::Builder;

// The IR's sine, exponential and so on are only as accurate as Vulkan asks, which suits OpenCL's native forms alone.
constexpr Correspondence<uint32_t> opencl_operations[] = {
    {Ceil, Op::fceil},        {Floor, Op::ffloor},      {Trunc, Op::ftrunc},       {Rint, Op::fround_even},
    {Fabs, Op::fabs},         {Fma, Op::ffma},          {Mad, Op::ffma},           {Fmax, Op::fmax},
    {Fmin, Op::fmin},         {FMax_common, Op::fmax},  {FMin_common, Op::fmin},   {Ldexp, Op::fldexp},
    {Sqrt, Op::fsqrt},        {Rsqrt, Op::frsq},        {Half_divide, Op::fdiv},   {Half_recip, Op::frcp},
    {Half_rsqrt, Op::frsq},   {Half_sqrt, Op::fsqrt},   {Native_cos, Op::fcos},    {Native_divide, Op::fdiv},
    {Native_exp, Op::fexp},   {Native_exp2, Op::fexp2}, {Native_log, Op::flog},    {Native_log2, Op::flog2},
    {Native_powr, Op::fpow},  {Native_recip, Op::frcp}, {Native_rsqrt, Op::frsq},  {Native_sin, Op::fsin},
    {Native_sqrt, Op::fsqrt}, {Native_tan, Op::ftan},   {SAbs, Op::iabs},          {UAbs, Op::mov},
    {SMax, Op::imax},         {UMax, Op::umax},         {SMin, Op::imin},          {UMin, Op::umin},
    {SMul_hi, Op::imul_high}, {UMul_hi, Op::umul_high}, {Popcount, Op::bit_count},
};

// The components of vector number `offset`. They are only aligned as scalars, so each is an access of its own.
std::vector<Value> component_pointers(Body& body, Id offset, Id pointer, unsigned components, bool padded) {
  Builder& b = body.b;
  const Value base = body.pointer(pointer);
  if (!body.pointee(base).is_numeric()) reject("vload and vstore need a pointer to numbers");
  const uint32_t size = body.pointee(base).component_bytes();
  const Value first = offset_pointer(b, base, body.number(offset), size * (padded && components == 3 ? 4 : components));
  std::vector<Value> pointers;
  for (unsigned i = 0; i < components; ++i) pointers.push_back(offset_pointer(b, first, b.word(i), size));
  return pointers;
}

Value read_vload(Body& body, Instruction in) {
  const Type type = body.numeric_result(in);
  std::vector<Value> parts = component_pointers(body, in[5], in[6], type.components, in[4] == Vloada_halfn);
  for (Value& part : parts) part = body.b.load(part);
  return body.b.convert(Op::f2f, type, body.b.vec(parts));
}

void read_vstore(Body& body, Instruction in) {
  Builder& b = body.b;
  Value data = body.number(in[5]);
  const Type type = b.fn.type(data);
  if (in[4] != Vstoren) {
    const ir::Rounding rounding = in.size() > 8 ? rounding_of(in[8]) : ir::Rounding::nearest_even;
    data = b.emit({.op = Op::f2f, .type = type.of(ir::f16), .mode = static_cast<uint8_t>(rounding)}, {data});
  }
  const bool padded = in[4] == Vstorea_halfn || in[4] == Vstorea_halfn_r;
  const std::vector<Value> pointers = component_pointers(body, in[6], in[7], type.components, padded);
  for (unsigned i = 0; i < type.components; ++i) b.store(pointers[i], b.component(data, i));
}

// The mask's low bits choose a component, and in shuffle2 the next bit chooses the vector.
Value read_opencl_shuffle(Body& body, Instruction in) {
  Builder& b = body.b;
  const Value first = body.number(in[5]), mask = body.number(in[in.size() - 1]);
  const Type type = b.fn.type(first);
  std::vector<Value> parts;
  for (unsigned i = 0; i < b.fn.type(mask).components; ++i) {
    const Value choice = b.convert(Op::u2u, ir::u32, b.component(mask, i));
    const Value within = b.alu_imm(Op::iand, choice, type.components - 1U);
    parts.push_back(b.emit(Op::extract_dynamic, type.scalar(), {first, within}));
    if (in[4] == Shuffle) continue;
    const Value other = b.emit(Op::extract_dynamic, type.scalar(), {body.number(in[6]), within});
    parts.back() = b.select(b.alu_imm(Op::ieq, b.alu_imm(Op::iand, choice, type.components), 0), parts.back(), other);
  }
  return b.vec(parts);
}

Value read_selection(Body& body, Instruction in) {
  Builder& b = body.b;
  const Value x = body.number(in[5]), y = body.number(in[6]), choice = body.number(in[7]);
  if (in[4] == Select)
    return b.select(b.alu_imm(b.fn.type(choice).components > 1 ? Op::ilt : Op::ine, choice, 0), y, x);
  const Value x_bits = as_bits(b, x);
  const Value differing = b.alu(Op::ixor, x_bits, as_bits(b, y));
  return b.bitcast(b.fn.type(x), b.alu(Op::ixor, x_bits, b.alu(Op::iand, differing, as_bits(b, choice))));
}

}  // namespace

Value build_opencl_built_in(Body& body, uint32_t code, Type result, const std::vector<Value>& arguments) {
  if (const Op op = find_operation(opencl_operations, code).op; op != Op::none) {
    const std::vector<Src> srcs(arguments.begin(), arguments.end());
    return body.b.emit({.op = op, .type = result}, srcs);
  }
  const Value made = (code >= SAbs ? build_opencl_integer : build_opencl_float)(body.b, code, result, arguments);
  return made != Value::none ? made : call_library(body, code, result, arguments);
}

Value read_opencl_instruction(Body& body, Instruction in) {
  const uint32_t code = in[4];
  body.set_float_flags(in, ir::no_type, ir::no_type);
  if (const OpenclCall* call = opencl_call_for(code); call && body.is_users()) return read_opencl_call(body, in, *call);
  if (const Operation operation = find_operation(opencl_operations, code); operation.op != Op::none) {
    return apply(body, in, operation, 5);
  }
  if (code == Vloadn || code == Vload_half || code == Vload_halfn || code == Vloada_halfn) return read_vload(body, in);
  if (code >= Vstoren && code <= Vstorea_halfn_r) {
    read_vstore(body, in);
    return Value::none;
  }
  if (code == Shuffle || code == Shuffle2) return read_opencl_shuffle(body, in);
  if (code == Select || code == Bitselect) return read_selection(body, in);
  if (code == Prefetch) return Value::none;
  if (code == Printf) unsupported("printf");
  std::vector<Value> arguments{body.number(in[5])};
  for (uint32_t i = 6; i < in.size(); ++i) arguments.push_back(body.value(in[i]));
  return build_opencl_built_in(body, code, body.numeric_result(in), arguments);
}

}  // namespace lockstep::spirv::reading
