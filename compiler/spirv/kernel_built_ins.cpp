#include "compiler/spirv/kernel_built_ins.h"

#include <spirv/unified1/OpenCL.std.h>

#include <spirv/unified1/spirv.hpp11>
#include <string_view>
#include <vector>

#include "compiler/ir/query.h"

namespace lockstep::spirv {
namespace {

using namespace OpenCLLIB;
using Takes = KernelBuiltIn::Takes;

using Set = KernelBuiltIn::Set;

template <class Code>
struct Row {
  Code code;
  Takes takes;
  unsigned arity;
  std::string_view formula;
};

constexpr Row<spv::Op> core_rows[] = {
    {spv::Op::OpSatConvertSToU, Takes::words, 1, "u2u@16(imin(imax(a, 0), 65535))"},
    {spv::Op::OpSatConvertUToS, Takes::words, 1, "u2u@8(umin(a, 127))"},
    {spv::Op::OpSatConvertSToU, Takes::integers, 1, "imax(a, 0)"},
    {spv::Op::OpSatConvertUToS, Takes::integers, 1, "umin(a, smax)"},
    {spv::Op::OpIsFinite, Takes::floats, 1, "flt(fabs(a), inf)"},
    {spv::Op::OpIsNormal, Takes::singles, 1, "m = fabs(a); iand(fge(m, 0x1p-126), flt(m, inf))"},
    {spv::Op::OpOrdered, Takes::floats, 2, "iand(feq(a, a), feq(b, b))"},
    {spv::Op::OpUnordered, Takes::floats, 2, "ior(fneu(a, a), fneu(b, b))"},
    {spv::Op::OpSignBitSet, Takes::float_bits, 1, "ilt(bitcast(a), 0)"},
};

constexpr Row<spv::Op> saturated_rows[] = {
    {spv::Op::OpUConvert, Takes::words, 1, "u2u@8(umin(a, 255))"},
    {spv::Op::OpSConvert, Takes::words, 1, "i2i@16(imin(imax(a, -32768), 32767))"},
};

constexpr Row<Entrypoints> opencl_rows[] = {
    {UClamp, Takes::integers, 3, "y = umin(b, c); z = umax(b, c); select(ult(a, y), y, umin(a, z))"},
    {SClamp, Takes::integers, 3, "y = imin(b, c); z = imax(b, c); select(ilt(a, y), y, imin(a, z))"},
    {UMad24, Takes::words, 3, "x = ushr(a, 8); y = ushr(b, 8); iadd(imul(x, y), c)"},
    // The signed ones are free if they overflow, and so is SMad_hi.
    {SMad24, Takes::words, 3, "x = ishr(a, 16); y = ishr(b, 16); z = ishr(c, 1); iadd(imul(x, y), z)"},
    {UMul24, Takes::words, 2, "x = ushr(a, 8); y = ushr(b, 8); imul(x, y)"},
    {SMul24, Takes::words, 2, "x = ishr(a, 8); y = ishr(b, 24); imul(x, y)"},
    {U_Upsample, Takes::shorts, 2, "iadd(imul(u2u@32(a), 65536), u2u@32(b))"},
    {Copysign, Takes::float_bits, 2, "m = fabs(a); select(ilt(bitcast(b), 0), fneg(m), m)"},
    {Nextafter, Takes::float_bits, 2,
     "x = select(ieq(iand(bitcast(a), smax), 1), 1.0, a);"  // The step from a denormal to zero is free.
     "k = bitcast(x); n = select(ine(flt(x, b), flt(x, 0.0)), iadd(k, 1), isub(k, 1));"
     "t = bitcast(select(feq(x, 0.0), ior(iand(bitcast(b), smin), 1), n));"
     "select(ior(flt(x, b), flt(b, x)), t, select(feq(x, b), b, fadd(x, b)))"},
    {Sign, Takes::floats, 1, "select(feq(a, 0.0), a, select(flt(0.0, a), 1.0, select(flt(a, 0.0), -1.0, 0.0)))"},
    {Step, Takes::floats, 2, "select(flt(b, a), 0.0, 1.0)"},
    {UAdd_sat, Takes::integers, 2, "s = iadd(a, b); select(ult(s, a), -1, s)"},
    {USub_sat, Takes::integers, 2, "select(ult(a, b), 0, isub(a, b))"},
    {SAdd_sat, Takes::integers, 2, "iadd(a, imin(imax(b, isub(smin, imin(a, 0))), isub(smax, imax(a, 0))))"},
    {SSub_sat, Takes::integers, 2, "isub(a, imin(imax(b, isub(imax(a, -1), smax)), isub(imin(a, -1), smin)))"},
    {UAbs_diff, Takes::integers, 2, "select(ult(a, b), isub(b, a), isub(a, b))"},
    {SAbs_diff, Takes::integers, 2, "select(ilt(a, b), isub(b, a), isub(a, b))"},
    {UHadd, Takes::integers, 2, "iadd(iadd(ushr(a, 1), ushr(b, 1)), iand(iand(a, b), 1))"},
    {SHadd, Takes::integers, 2, "iadd(iadd(ishr(a, 1), ishr(b, 1)), iand(iand(a, b), 1))"},
    {URhadd, Takes::integers, 2, "iadd(iadd(ushr(a, 1), ushr(b, 1)), iand(ior(a, b), 1))"},
    {SRhadd, Takes::integers, 2, "iadd(iadd(ishr(a, 1), ishr(b, 1)), iand(ior(a, b), 1))"},
    {UMad_sat, Takes::integers, 3,
     "p = imul(a, b); s = iadd(p, c); select(ior(ine(umul_high(a, b), 0), ult(s, p)), -1, s)"},
    {SMad_sat, Takes::integers, 3,
     "p = imul(a, b); s = iadd(p, c); h = isub(iadd(imul_high(a, b), b2i(ult(s, p))), b2i(ilt(c, 0)));"
     "select(ieq(h, ineg(b2i(ilt(s, 0)))), s, select(ilt(h, 0), smin, smax))"},
    {UMad_hi, Takes::integers, 3, "iadd(umul_high(a, b), c)"},
    {SMad_hi, Takes::integers, 3, "z = ishr(c, 1); iadd(imul_high(a, b), z)"},
    {UMul_hi, Takes::integers, 2, "umul_high(a, b)"},
    {SMul_hi, Takes::integers, 2, "imul_high(a, b)"},
    {Rotate, Takes::words, 2, "ior(ishl(a, iand(b, 31)), ushr(a, iand(ineg(b), 31)))"},
    {Bitselect, Takes::integers, 3, "ior(iand(a, inot(c)), iand(b, c))"},
    {Select, Takes::integer_scalars, 3, "select(ine(c, 0), b, a)"},
    {Select, Takes::integer_vectors, 3, "select(ilt(c, 0), b, a)"},
    {Round, Takes::floats, 1,
     "t = ftrunc(a); select(fge(fabs(fsub(a, t)), 0.5), fadd(t, select(flt(a, 0.0), -1.0, 1.0)), t)"},
    {Fdim, Takes::floats, 2, "select(flt(b, a), fsub(a, b), select(ior(fisnan(a), fisnan(b)), fadd(a, b), 0.0))"},
    {Maxmag, Takes::floats, 2, "m = fabs(a); n = fabs(b); select(flt(n, m), a, select(flt(m, n), b, fmax(a, b)))"},
    {Minmag, Takes::floats, 2, "m = fabs(a); n = fabs(b); select(flt(m, n), a, select(flt(n, m), b, fmin(a, b)))"},
};

class Match {
 public:
  Match(const ir::Function& fn, const ir::Formula& formula, unsigned components)
      : fn_(fn), formula_(formula), components_(components) {}

  bool holds(uint8_t index, ir::Src src) {
    const ir::Term& term = formula_.terms()[index];
    if (term.is_literal()) return is_literal(term, src);
    if (term.kind == ir::Term::Kind::parameter) return binds(parameters_[term.value], src);
    const ir::Instr& instr = fn_[src.value];
    if (instr.op != term.op || instr.has(ir::Flag::saturate) || !ir::is_plain(fn_, src, components_)) return false;
    if (term.bits != 0 && term.bits != instr.type.bits) return false;
    // A formula works on each component alone, and a bitcast of two floats to one long does not.
    if (instr.op == ir::Op::bitcast && fn_.type(fn_.operand(src.value, 0)).bits != instr.type.bits) return false;
    for (const ir::Formula::Name& name : formula_.names()) {
      if (name.term == index && name.text[0] >= 'x') named_[name.text[0] - 'x'] = src;
    }
    for (unsigned i = 0; i < term.arity; ++i) {
      if (!holds(term.srcs[i], fn_.src(src.value, i))) return false;
    }
    return true;
  }

  ir::Type parameter_type() const { return scalar_.vector(components_); }
  ir::Src argument(size_t i) const { return named_[i].value != ir::Value::none ? named_[i] : parameters_[i]; }

 private:
  bool binds(ir::Src& parameter, ir::Src src) {
    if (scalar_.is_none()) scalar_ = fn_.type(src.value).scalar();
    if (parameter.value == ir::Value::none) parameter = src;
    return fn_.type(src.value).scalar() == scalar_ && parameter.value == src.value && parameter.tag == src.tag &&
           ((parameter.swizzle ^ src.swizzle) & low_mask(4 * components_)) == 0;
  }

  bool is_literal(const ir::Term& term, ir::Src src) const {
    for (unsigned i = 0; i < components_; ++i) {
      if (ir::constant_component(fn_, src, i) != term.literal(fn_.type(src.value).scalar())) return false;
    }
    return true;
  }

  const ir::Function& fn_;
  const ir::Formula& formula_;
  unsigned components_;
  ir::Type scalar_;
  std::array<ir::Src, 3> parameters_, named_;
};

}  // namespace

bool KernelBuiltIn::admits(ir::Type type) const {
  switch (takes) {
    case Takes::float_bits:
    case Takes::floats: return type.is_float();
    case Takes::singles: return type.scalar() == ir::f32;
    case Takes::shorts: return type.scalar() == ir::u16;
    case Takes::words: return type.scalar() == ir::u32;
    case Takes::integer_scalars: return type.is_int() && type.components == 1;
    case Takes::integer_vectors: return type.is_int() && type.components > 1;
    default: return type.is_int();
  }
}

ir::Type KernelBuiltIn::result(ir::Type parameter) const {
  const std::array<ir::Operand, 3> operands{{{{}, parameter}, {{}, parameter}, {{}, parameter}}};
  std::vector<ir::Type> types;
  formula.infer_types(operands, parameter.scalar(), types);
  return parameter.of(types[formula.root()]);
}

std::span<const KernelBuiltIn> kernel_built_ins() {
  static const std::vector<KernelBuiltIn> all = [] {
    std::vector<KernelBuiltIn> parsed;
    const auto add = [&](const auto& rows, Set set) {
      for (const auto& row : rows) {
        parsed.push_back({static_cast<uint32_t>(row.code), set, row.takes, row.arity, ir::Formula(row.formula)});
      }
    };
    add(core_rows, Set::core);
    add(saturated_rows, Set::saturated_core);
    add(opencl_rows, Set::opencl_std);
    return parsed;
  }();
  return all;
}

bool has_kernel_form(ir::Op op) {
  using ir::Op;
  return op != Op::fatan && op != Op::fatan2 && op != Op::fasin && op != Op::facos &&
         (op < Op::frexp_sig || op > Op::fquantize16);
}

bool computes(const ir::Function& fn, ir::Value id, const KernelBuiltIn& built_in, std::array<ir::Src, 3>& arguments) {
  Match match(fn, built_in.formula, fn.type(id).components);
  if (!match.holds(built_in.formula.root(), id) || !built_in.admits(match.parameter_type())) return false;
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = match.argument(i);
  return built_in.result(match.parameter_type()) == fn.type(id);
}

}  // namespace lockstep::spirv
