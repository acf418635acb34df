#include "compiler/ir/evaluate.h"

#include "compiler/ir/rounding.h"
#include "compiler/ir/semantics.h"
#include "compiler/ir/signature.h"
#include "support/check.h"

namespace lockstep::ir {
namespace {

using Scalar = uint64_t (*)(uint64_t, uint64_t, uint64_t, uint64_t);

template <Op op, unsigned N, unsigned D>
struct ScalarInstance {
  static uint64_t run(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    return semantics::Meaning<op>::template of<N, D>(a, b, c, d);
  }
};

Scalar scalar_for(Op op, unsigned source_bits, unsigned result_bits) {
  LOCKSTEP_CHECK(is_alu(op));
  const Scalar scalar = semantics::find_instance<Scalar, ScalarInstance>(op, source_bits, result_bits);
  LOCKSTEP_CHECK(scalar != nullptr);
  return scalar;
}

bool follows_rounding_mode(Op op) {
  return (op >= Op::fadd && op <= Op::ffma) || op == Op::ffract || op == Op::fldexp || op == Op::i2f || op == Op::u2f ||
         op == Op::f2f;
}

}  // namespace

AluForm alu_form(const Module& module, Op op, unsigned source_bits, unsigned result_bits) {
  AluForm form{op, static_cast<uint8_t>(source_bits), static_cast<uint8_t>(result_bits)};
  if (op <= Op::fabs) return form;
  const AluSignature signature = alu_signature(op);
  const bool float_source = signature.source(0) == TypeClass::floating, float_result = is_floating(signature.result());
  form.flush_sources = float_source && module.controls(source_bits).denormals == Denormals::flush;
  form.flush_result = float_result && module.controls(result_bits).denormals == Denormals::flush;
  if (follows_rounding_mode(op)) form.rounding = module.controls(result_bits).rounding;
  return form;
}

AluForm alu_form(const Module& module, const Function& fn, Value id) {
  const Instr& instr = fn[id];
  const unsigned source_bits = instr.op == Op::select ? instr.type.bits : fn.type(fn.operand(id, 0)).bits;
  AluForm form = alu_form(module, instr.op, source_bits, instr.type.bits);
  if (instr.mode != 0) form.rounding = static_cast<Rounding>(instr.mode);
  form.saturate = instr.has(Flag::saturate);
  return form;
}

uint64_t evaluate(const AluForm& form, std::array<uint64_t, 4> operands) {
  if (form.flush_sources) {
    const AluSignature signature = alu_signature(form.op);
    for (size_t i = 0; i < signature.arity(); ++i) {
      if (signature.source(i) == TypeClass::floating) operands[i] = flush_denormal(operands[i], form.source_bits);
    }
  }
  const Scalar scalar = scalar_for(form.op, form.source_bits, form.result_bits);
  const RoundingScope rounding(form.rounding);
  uint64_t result = scalar(operands[0], operands[1], operands[2], operands[3]);
  if (form.flush_result) result = flush_denormal(result, form.result_bits);
  return form.saturate ? scalar_for(Op::fsat, form.result_bits, form.result_bits)(result, 0, 0, 0) : result;
}

uint64_t identity_of(Op combine, unsigned bits) {
  switch (combine) {
    case Op::imul: return 1;
    case Op::iand:
    case Op::umin: return low_mask(bits);
    case Op::imin: return low_mask(bits - 1);
    case Op::imax: return sign_bit(bits);
    case Op::fmul: return from_double(1, bits);
    case Op::fmin: return infinity_bits(bits);
    case Op::fmax: return infinity_bits(bits) | sign_bit(bits);
    default: return 0;
  }
}

}  // namespace lockstep::ir
