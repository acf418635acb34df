#include "compiler/spirv/kernel_built_ins.h"

#include <spirv/unified1/OpenCL.std.h>

#include <string_view>
#include <vector>

#include "compiler/ir/query.h"

namespace lockstep::spirv {
namespace {

using namespace OpenCLLIB;
using Takes = KernelBuiltIn::Takes;

struct Row {
  Entrypoints code;
  Takes takes;
  unsigned arity;
  std::string_view formula;
};

constexpr Row rows[] = {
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
    {SMad_hi, Takes::integers, 3, "iadd(imul_high(a, b), c)"},
    {UMul_hi, Takes::integers, 2, "umul_high(a, b)"},
    {SMul_hi, Takes::integers, 2, "imul_high(a, b)"},
    {Rotate, Takes::words, 2, "ior(ishl(a, iand(b, 31)), ushr(a, iand(ineg(b), 31)))"},
    {Bitselect, Takes::integers, 3, "ior(iand(a, inot(c)), iand(b, c))"},
    {Select, Takes::integer_scalars, 3, "select(ine(c, 0), b, a)"},
    {Select, Takes::integer_vectors, 3, "select(ilt(c, 0), b, a)"},
    {Round, Takes::floats, 1,
     "t = ftrunc(a); select(fge(fabs(fsub(a, t)), 0.5), fadd(t, select(flt(a, 0.0), -1.0, 1.0)), t)"},
    {Fdim, Takes::floats, 2, "select(flt(b, a), fsub(a, b), select(ior(fisnan(a), fisnan(b)), fadd(a, b), 0.0))"},
    {Maxmag, Takes::floats, 2, "x = fabs(a); y = fabs(b); select(flt(y, x), a, select(flt(x, y), b, fmax(a, b)))"},
    {Minmag, Takes::floats, 2, "x = fabs(a); y = fabs(b); select(flt(x, y), a, select(flt(y, x), b, fmin(a, b)))"},
};

class Match {
 public:
  Match(const ir::Function& fn, const ir::Formula& formula, ir::Type type, std::array<ir::Src, 3>& arguments)
      : fn_(fn), terms_(formula.terms()), type_(type), arguments_(arguments) {}

  bool holds(uint8_t index, ir::Src src) {
    const ir::Term& term = terms_[index];
    if (term.kind == ir::Term::Kind::parameter) return binds(arguments_[term.value], src);
    if (term.is_literal()) return is_literal(term, src);
    const ir::Instr& instr = fn_[src.value];
    if (instr.op != term.op || instr.has(ir::Flag::saturate) || !ir::is_plain(fn_, src, type_.components)) return false;
    if (!instr.type.is_bool() && instr.type != type_) return false;
    for (unsigned i = 0; i < term.arity; ++i) {
      if (!holds(term.srcs[i], fn_.src(src.value, i))) return false;
    }
    return true;
  }

 private:
  bool binds(ir::Src& argument, ir::Src src) const {
    if (fn_.type(src.value).scalar() != type_.scalar()) return false;
    if (argument.value == ir::Value::none) argument = src;
    return argument.value == src.value && argument.tag == src.tag &&
           ((argument.swizzle ^ src.swizzle) & low_mask(4U * type_.components)) == 0;
  }

  bool is_literal(const ir::Term& term, ir::Src src) const {
    for (unsigned i = 0; i < type_.components; ++i) {
      if (ir::constant_component(fn_, src, i) != term.literal(fn_.type(src.value).scalar())) return false;
    }
    return true;
  }

  const ir::Function& fn_;
  const std::vector<ir::Term>& terms_;
  ir::Type type_;
  std::array<ir::Src, 3>& arguments_;
};

}  // namespace

bool KernelBuiltIn::admits(ir::Type type) const {
  switch (takes) {
    case Takes::floats: return type.is_float();
    case Takes::words: return type.scalar() == ir::u32;
    case Takes::integer_scalars: return type.is_int() && type.components == 1;
    case Takes::integer_vectors: return type.is_int() && type.components > 1;
    default: return type.is_int();
  }
}

std::span<const KernelBuiltIn> kernel_built_ins() {
  static const std::vector<KernelBuiltIn> all = [] {
    std::vector<KernelBuiltIn> parsed;
    for (const Row& row : rows) parsed.push_back({row.code, row.takes, row.arity, ir::Formula(row.formula)});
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
  arguments = {};
  return built_in.admits(fn.type(id)) &&
         Match(fn, built_in.formula, fn.type(id), arguments).holds(built_in.formula.root(), id);
}

}  // namespace lockstep::spirv
