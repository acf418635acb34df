// The liberties that only OpenCL gives.
#include <algorithm>

#include "compiler/ir/floats.h"
#include "compiler/ir/marks.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/opencl_calls.h"
#include "interpreter/accuracy/opencl.h"
#include "interpreter/tracking/marking.h"
#include "oracle/targets/legal_rewrites/liberties.h"

namespace lockstep::liberty {
namespace {

using namespace ir;

// Built-ins are then correctly rounded, and give garbage where they are undefined. libclc's need not be legal.
bool leave_out_library(Module& module, Random& /*random*/) {
  if (std::optional<Module> marked = interpreter::marked_for(Rules::opencl, module, true)) module = *std::move(marked);
  return true;
}

// False in a component where an operand is zero, infinite or a NaN, so that the result may be prescribed.
Value has_ordinary_operands(const Site& site) {
  Builder& b = site.b;
  Value all = b.boolean(true);
  for (const Src src : std::vector(site.fn.srcs(site.id).begin(), site.fn.srcs(site.id).end())) {
    const Type type = site.fn.type(src.value);
    all = b.alu(Op::iand, all, b.alu_imm(Op::ine, b.alu_imm(Op::ishl, site.bits_of(src.value), 1), 0));
    if (type.is_float()) all = b.alu(Op::iand, all, site.magnitude_below(src.value, infinity_bits(type.bits)));
  }
  return all;
}

// The whole of a bound toward zero, and half of it away from zero, where the steps may double.
int steps_within(float ulps, Random& random) {
  const auto most = static_cast<int>(ulps - 0.5F);
  return random.percent(50) ? -most : most / 2;
}

Value other_built_in(const Site& site) {
  const Type type = site.instr.type;
  if (!site.instr.has(Mark::opencl_built_in) || !type.is_float()) return Value::none;
  const interpreter::OpenclBound& bound =
      *interpreter::opencl_bound(spirv::opencl_call_of(site.b.module.functions[site.instr.callee()])->name);
  const float ulps = bound.ulps.of(type.bits);
  if (ulps == interpreter::Ulps::unbounded) return site.b.constant(type, site.random.next());
  const int steps = bound.tolerance ? -1 : ulps < 1 ? 0 : steps_within(ulps, site.random);
  if (steps == 0) return Value::none;
  const Value result = site.again(), moved = site.nudged(result, steps);
  return bound.is_geometric ? moved : site.b.select(has_ordinary_operands(site), moved, result);
}

Value approximate_as_opencl_may(const Site& site) {
  const Op op = site.instr.op;
  const float ulps = op == Op::fdiv ? 2.5F : op == Op::fsqrt ? 3 : op == Op::frsq ? 2 : 0;
  if (ulps == 0 || site.instr.type.bits != 32) return Value::none;
  return site.nudged(site.again(), steps_within(ulps, site.random));
}

Value other_conversion(const Site& site) {
  Builder& b = site.b;
  const Op op = site.instr.op;
  if ((op != Op::f2i && op != Op::f2u) || !site.instr.has(Flag::partial)) return Value::none;
  const Value number = b.convert(Op::f2f, f64, site.source(0)), whole = b.alu(Op::ftrunc, number);
  const double limit = static_cast<double>(sign_bit(site.instr.type.bits)) * (op == Op::f2u ? 2 : 1);
  const Value is_below = b.alu(Op::flt, whole, b.number(f64, limit));
  const Value fits = b.alu(Op::iand, is_below, b.alu(Op::fge, whole, b.number(f64, op == Op::f2u ? 0 : -limit)));
  const Value result = site.again();
  return b.select(fits, result, site.fn.constant(site.instr.type.scalar(), site.random.next()));
}

// A device may choose that for its arithmetic. Conversions still round to nearest.
bool truncate_halves(Module& module, Random& random) {
  if (module.controls(16).rounding != Rounding::unspecified || random.percent(50)) return false;
  module.controls(16).rounding = Rounding::toward_zero;
  for (const FunctionId function : module.functions.ids()) {
    Function& fn = module.functions[function];
    for (const Value id : instrs(fn)) {
      const bool converts = fn.op(id) >= Op::i2f && fn.op(id) <= Op::f2f && fn.type(id).bits == 16;
      if (converts && fn[id].mode == 0) fn[id].mode = static_cast<uint8_t>(Rounding::nearest_even);
    }
  }
  return true;
}

constexpr Liberty opencl_table[] = {
    {"correct_built_ins", leave_out_library},
    {"commute", everywhere<commute>},
    {"cancel", everywhere<cancel>},
    {"reciprocals", everywhere<use_reciprocal>},
    {"distribute", everywhere<distribute>},
    {"reassociate", everywhere<reassociate>},
    {"fuse_or_split", everywhere<fuse_or_split>},
    {"other_built_ins", everywhere<other_built_in>},
    {"approximate", everywhere<approximate_as_opencl_may>},
    {"other_conversions", everywhere<other_conversion>},
    {"flush", everywhere<flush>},
    {"other_nans", everywhere<other_nans>},
    {"other_zeros", everywhere<other_zeros>},
    {"other_integers", everywhere<other_integers>},
    {"truncate_halves", truncate_halves},
};

}  // namespace

std::span<const Liberty> of_opencl() { return opencl_table; }

}  // namespace lockstep::liberty
