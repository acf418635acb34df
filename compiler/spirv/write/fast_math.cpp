// FPFastMathMode. One operation of the IR can become several instructions, and each that works on floats is decorated.
#include "compiler/spirv/write/function_writer.h"

namespace lockstep::spirv::writing {
namespace {

bool works_on_floats(spv::Op op) {
  using enum spv::Op;
  switch (op) {
    case OpExtInst:
    case OpSelect:
    case OpFConvert:
    case OpQuantizeToF16:
    case OpFNegate:
    case OpFAdd:
    case OpFSub:
    case OpFMul:
    case OpFDiv:
    case OpIsNan:
    case OpIsInf:
    case OpGroupNonUniformAllEqual:
    case OpGroupNonUniformFAdd:
    case OpGroupNonUniformFMul:
    case OpGroupNonUniformFMin:
    case OpGroupNonUniformFMax: return true;
    default:
      return (op >= OpConvertFToU && op <= OpConvertUToF) || (op >= OpFRem && op <= OpDot) ||
             (op >= OpFOrdEqual && op <= OpFUnordGreaterThanEqual) || (op >= OpDPdx && op <= OpFwidthCoarse);
  }
}

}  // namespace

void FunctionWriter::choose_fast_math(ir::Value id) {
  fast_math_.reset();
  if (id == ir::Value::none || !module_.has(ir::Mode::fast_math_flags)) return;
  const ir::Instr& instr = fn_[id];
  std::optional<uint8_t> by_default;
  const auto note_type = [&](ir::Type of) {
    if (module_.types.has_shape(of, ir::Shape::matrix)) of = module_.types.element(of, 0);
    if (of.is_float()) by_default = by_default.value_or(0) | declarations_.default_fast_math(of.bits);
  };
  uint8_t allowed = instr.fast_math();
  if (const std::optional<Comparison> merged = merging_.comparison(id)) {
    note_type(fn_.type(merged->left.value));
    allowed = ir::FastMath::allowed_by(merged->flags, 0);
  } else {
    note_type(instr.type);
    if (instr.num_srcs > 0) note_type(fn_.type(fn_.operand(id, 0)));
  }
  if (!by_default) return;
  // A move has nothing to rewrite, and keeps special values unless it promises otherwise.
  const bool only_moves = instr.op == ir::Op::mov || instr.op == ir::Op::select || instr.op == ir::Op::vec;
  if (only_moves) allowed = instr.promised_fast_math() | (*by_default & ir::FastMath::rewrites);
  if (allowed != *by_default) fast_math_ = allowed;
}

void FunctionWriter::decorate_fast_math(spv::Op op, Id result) {
  if (!fast_math_ || !works_on_floats(op)) return;
  constexpr uint8_t implied_by_transform = ir::FastMath::contract | ir::FastMath::reassociate;
  const uint8_t allowed = *fast_math_ | (*fast_math_ & ir::FastMath::transform ? implied_by_transform : 0);
  assembly_.decorate(result, spv::Decoration::FPFastMathMode, {recent::mask_of(allowed)});
}

}  // namespace lockstep::spirv::writing
