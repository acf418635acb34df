// The ALU operations that a kernel spells otherwise than a shader.
#include <spirv/unified1/OpenCL.std.h>

#include <bit>

#include "compiler/ir/query.h"
#include "compiler/spirv/kernel_built_ins.h"
#include "compiler/spirv/write/kernel_writer.h"

namespace lockstep::spirv::writing {
namespace {

using namespace OpenCLLIB;
using ir::Op;
using ir::Type;
using ir::Value;

// The IR's transcendental functions are as loose as the native ones.
constexpr std::pair<GLSLstd450, Entrypoints> counterparts[] = {
    {GLSLstd450RoundEven, Rint},   {GLSLstd450Trunc, Trunc},    {GLSLstd450FAbs, Fabs},
    {GLSLstd450SAbs, SAbs},        {GLSLstd450Floor, Floor},    {GLSLstd450Ceil, Ceil},
    {GLSLstd450Sin, Native_sin},   {GLSLstd450Cos, Native_cos}, {GLSLstd450Pow, Native_powr},
    {GLSLstd450Exp, Native_exp},   {GLSLstd450Log, Native_log}, {GLSLstd450Exp2, Native_exp2},
    {GLSLstd450Log2, Native_log2}, {GLSLstd450Sqrt, Sqrt},      {GLSLstd450InverseSqrt, Rsqrt},
    {GLSLstd450FMin, Fmin},        {GLSLstd450FMax, Fmax},      {GLSLstd450NMin, Fmin},
    {GLSLstd450NMax, Fmax},        {GLSLstd450NClamp, FClamp},  {GLSLstd450UMin, UMin},
    {GLSLstd450SMin, SMin},        {GLSLstd450UMax, UMax},      {GLSLstd450SMax, SMax},
    {GLSLstd450Fma, Fma},          {GLSLstd450Ldexp, Ldexp},
};

ir::Rounding rounding_to_whole(Op op) {
  if (op == Op::fround_even) return ir::Rounding::nearest_even;
  return op == Op::fceil ? ir::Rounding::up : op == Op::ffloor ? ir::Rounding::down : ir::Rounding::unspecified;
}

}  // namespace

uint32_t rounding_mode(ir::Rounding rounding) {
  using Mode = spv::FPRoundingMode;
  constexpr std::array<Mode, 5> modes{Mode::RTE, Mode::RTE, Mode::RTZ, Mode::RTP, Mode::RTN};
  return word(modes[static_cast<size_t>(rounding)]);
}

Id KernelWriter::extended(GLSLstd450 code, const Words& type_and_operands) {
  for (const auto& [glsl, opencl] : counterparts) {
    if (glsl == code) return call_built_in(opencl, type_and_operands);
  }
  LOCKSTEP_UNREACHABLE("an operation that OpenCL lacks outlived legalization");
}

// In a kernel it is the liberties that are declared.
void KernelWriter::decorate_precision(const ir::Instr& instr, Id result) {
  using Mode = spv::FPFastMathModeMask;
  const bool takes_mode = (instr.op >= Op::fadd && instr.op <= Op::fmul) || instr.op == Op::fdiv;
  if (!takes_mode || instr.has(ir::Flag::preserve | ir::Flag::saturate)) return;
  const Mode mode = instr.has(ir::Flag::exact) ? Mode::NotNaN | Mode::NotInf | Mode::NSZ : Mode::Fast;
  assembly_.decorate(result, spv::Decoration::FPFastMathMode, {word(mode)});
}

Id KernelWriter::resized(Id id, Type from, Type to) {
  return from.bits == to.bits ? id : compute(spv::Op::OpUConvert, {type(to), id});
}

Id KernelWriter::write_bit_search(Value id) {
  const Op op = fn_.op(id);
  const Type of = fn_.type(id), from = of.of(fn_.type(fn_.operand(id, 0)));
  const Id bits = source(fn_.src(id, 0), of.components);
  const Entrypoints code = op == Op::bit_count ? Popcount : op == Op::find_lsb ? Ctz : Clz;
  const Id count = resized(call_built_in(code, {type(from), bits}), from, of);
  if (op == Op::bit_count) return count;
  if (op == Op::ufind_msb)
    return compute(spv::Op::OpISub, {type(of), declarations_.literal(of, from.bits - 1U), count});
  const Id is_none = compute(spv::Op::OpIEqual, {type(of.of(ir::b1)), count, declarations_.literal(of, from.bits)});
  return compute(spv::Op::OpSelect, {type(of), is_none, declarations_.literal(of, UINT32_MAX), count});
}

// 0 unless it is a swizzle that the style spells so. The high bits of the mask do not count.
Id KernelWriter::write_shuffle(Value id) {
  const ir::Src src = fn_.src(id, 0);
  const Type of = fn_.type(id), from = fn_.type(src.value);
  const auto fits = [](Type vector) { return vector.components > 1 && std::has_single_bit(vector.components); };
  if (fn_.op(id) != Op::mov || src.tag != 0 || of.is_bool() || !fits(of) || !fits(from)) return 0;
  if (!style_.uses(Spelling::shuffle_functions)) return 0;
  const Type selector = ir::int_type(of.bits);
  Words mask{type(of.of(selector))};
  for (unsigned i = 0; i < of.components; ++i) {
    mask.push_back(declarations_.literal(selector, src.component(i) + from.components * (2 * i + 1)));
  }
  if (style_.uses(Spelling::shuffle_functions, 1))
    return call_built_in(Shuffle, {type(of), value(src.value), composite(mask)});
  return call_built_in(Shuffle2, {type(of), declarations_.literal(from, 0), value(src.value), composite(mask)});
}

Id KernelWriter::write_whole_part(Value id) {
  const Place whole{assembly_.fresh(), spv::StorageClass::Function, fn_.type(id)};
  append_result(locals_, spv::Op::OpVariable, whole.pointer, {pointer_type(whole), word(whole.storage)});
  Words operands = type_and_sources(id);
  operands.push_back(pointer_operand(whole));
  call_built_in(Modf, operands);
  return load_from(whole);
}

Id KernelWriter::write_conversion(Value id) {
  const ir::Instr& instr = fn_[id];
  ir::Src number = fn_.src(id, 0);
  auto rounding = static_cast<ir::Rounding>(instr.mode);
  const ir::Rounding whole = rounding_to_whole(fn_.op(number.value));
  if (instr.type.is_int() && whole != ir::Rounding::unspecified && ir::is_plain(fn_, number, instr.type.components)) {
    rounding = whole;
    number = fn_.src(number.value, 0);
  }
  const Id result = compute(find_row(core_operations, instr.op, instr.type.is_int() ? Form::partial : 0)->code,
                            {type(instr.type), source(number, instr.type.components)});
  if (rounding != ir::Rounding::unspecified) {
    assembly_.decorate(result, spv::Decoration::FPRoundingMode, {rounding_mode(rounding)});
  }
  if (instr.type.is_int() && !instr.has(ir::Flag::partial)) {
    assembly_.decorate(result, spv::Decoration::SaturatedConversion);
  }
  return result;
}

// With four components the last of each operand does not count, and that of the result is a zero to take away.
Id KernelWriter::write_cross_product(Value id) {
  Words operands = type_and_sources(id);
  if (!style_.uses(Spelling::wide_cross_products)) return call_built_in(Cross, operands);
  const Id narrow = operands[0], wide = type(fn_.type(id).vector(4));
  const auto widened = [&](Id vector) { return compute(spv::Op::OpVectorShuffle, {wide, vector, vector, 0, 1, 2, 1}); };
  const Id product = call_built_in(Cross, {wide, widened(operands[1]), widened(operands[2])});
  return compute(spv::Op::OpFSub, {narrow, compute(spv::Op::OpVectorShuffle, {narrow, product, product, 0, 1, 2}),
                                   compute(spv::Op::OpVectorShuffle, {narrow, product, product, 3, 3, 3})});
}

Id KernelWriter::write_kernel_operation(Value id) {
  const ir::Instr& instr = fn_[id];
  if (instr.op == Op::inot && instr.type.is_bool() && !merging_.comparison(id) && !style_.uses(Spelling::logical_not)) {
    Words operands = type_and_sources(id);
    operands.push_back(declarations_.literal(instr.type, 1));
    return compute(spv::Op::OpLogicalNotEqual, operands);
  }
  std::array<ir::Src, 3> arguments;
  for (const KernelBuiltIn& built_in : kernel_built_ins()) {
    if (!computes(fn_, id, built_in, arguments)) continue;
    Words operands{type(instr.type)};
    for (unsigned i = 0; i < built_in.arity; ++i) operands.push_back(source(arguments[i], instr.type.components));
    if (built_in.set == KernelBuiltIn::Set::opencl_std) return call_built_in(built_in.code, operands);
    const Id result = compute(static_cast<spv::Op>(built_in.code), operands);
    if (built_in.set != KernelBuiltIn::Set::core) assembly_.decorate(result, spv::Decoration::SaturatedConversion);
    return result;
  }
  if (const Id loaded = write_half_load(id)) return loaded;
  if ((instr.op == Op::fmin || instr.op == Op::fmax) && !instr.has(ir::Flag::preserve) &&
      style_.uses(Spelling::common_functions))
    return call_built_in(instr.op == Op::fmin ? FMin_common : FMax_common, type_and_sources(id));
  if (const Id shuffled = write_shuffle(id)) return shuffled;
  if (instr.op == Op::ftrunc && style_.uses(Spelling::library_functions)) return write_whole_part(id);
  if (instr.op >= Op::bit_count && instr.op <= Op::ufind_msb) return write_bit_search(id);
  const bool converts = instr.op >= Op::i2f && instr.op <= Op::f2u;
  if (converts && fn_.type(fn_.operand(id, 0)).scalar() != instr.type.scalar()) return write_conversion(id);
  if (instr.op < Op::ishl || instr.op > Op::ushr) return write_operation(id);
  // LLVM, on which OpenCL compilers build, wants a count of the value's own type.
  Words operands = type_and_sources(id);
  operands[2] = resized(operands[2], instr.type.of(ir::u32), instr.type);
  return compute(find_row(core_operations, instr.op, Form::partial)->code, operands);
}

}  // namespace lockstep::spirv::writing
