// Moves and integer operations.
#include "interpreter/tracking/alu_rules.h"

#include "compiler/ir/floats.h"

namespace lockstep::interpreter {

using ir::Flag;
using ir::Op;

namespace {

// Vulkan's SignedZeroInfNanPreserve does not reach the GLSL.std.450 instructions, nor the remainders.
bool vulkan_can_preserve(Op op) {
  return op == Op::fneg || (op >= Op::fadd && op <= Op::fmul) || op == Op::fdiv || op >= Op::feq;
}

bool is_shift(Op op) { return op >= Op::ishl && op <= Op::ushr; }
bool is_bit_field(Op op) { return op >= Op::ubfe && op <= Op::bfi; }

}  // namespace

AluRules::AluRules(const ir::Module& module, Rules rules, const ir::AluForm& form, ir::Flags flags, Facts& facts)
    : module_(module), rules_(rules), form_(form), op_(form.op), flags_(flags), facts_(facts) {
  const std::string_view signature = ir::info(op_).signature;
  sources_ = static_cast<unsigned>(signature.size() - 2);
  float_sources_ = static_cast<unsigned>(std::count(signature.begin() + 2, signature.end(), 'f'));
  float_result_ = signature[0] == 'f' || signature[0] == 'F';
  exact_ = flags & Flag::exact;
  preserve_ = flags & Flag::preserve && (rules != Rules::vulkan || vulkan_can_preserve(op_));
  partial_ = flags & Flag::partial;
  rounds_as_machine_ = exact_ && (rules != Rules::vulkan || form.rounding != ir::Rounding::unspecified) &&
                       op_ != Op::ffract && op_ != Op::fquantize16;
  may_flush_sources_ = float_sources_ != 0 && may_flush(form.source_bits);
  may_flush_result_ = float_result_ && may_flush(form.result_bits);
}

bool AluRules::may_flush(unsigned bits) const {
  const ir::Denormals mode = module_.controls(bits).denormals;
  if (rules_ == Rules::ieee) return mode == ir::Denormals::flush;
  const bool preserve_binds = op_ <= Op::ffma || (op_ >= Op::fsat && op_ <= Op::fmax) || op_ >= Op::feq;
  return mode != ir::Denormals::preserve || (rules_ == Rules::vulkan && !preserve_binds);
}

bool AluRules::exact_on_exact_operands() const {
  if (op_ == Op::fneg || op_ == Op::fabs) return rules_ == Rules::ieee;
  if (op_ == Op::b2f) return preserve_;
  return float_sources_ == 0 && !float_result_ && !ir::is_integer_division(op_) && !is_bit_field(op_) &&
         (flags_ & Flag::promises) == 0;
}

Ruling AluRules::apply(const Operands& operands, uint64_t result) const {
  if (op_ == Op::mov) return operands[0].tag;
  if (op_ == Op::select) return select(operands);
  return float_sources_ != 0 || float_result_ ? floating(operands, result) : integer(operands, result);
}

Ruling AluRules::select(const Operands& operands) const {
  const auto& [condition, a, b, unused] = operands;
  if (condition.tag == Tag::exact) return condition.bits ? a.tag : b.tag;
  if (condition.tag != Tag::poison && a.tag == Tag::exact && b.tag == Tag::exact && a.bits == b.bits) return Tag::exact;
  return condition.tag;
}

Ruling AluRules::integer(const Operands& operands, uint64_t result) const {
  const unsigned bits = form_.source_bits;
  Tag doubt = Tag::exact;
  for (unsigned i = 0; i < sources_; ++i) doubt = std::max(doubt, facts_.doubt(operands[i].tag));
  if (ir::is_integer_division(op_)) return division(operands, doubt);
  if (doubt != Tag::exact) {
    const auto decides = [&](Operand operand) {
      return operand.tag == Tag::exact && operand.bits == (op_ == Op::ior ? low_mask(bits) : 0);
    };
    const bool narrows = op_ == Op::iand || op_ == Op::ior || op_ == Op::imul;
    return narrows && doubt != Tag::poison && (decides(operands[0]) || decides(operands[1])) ? Tag::exact : doubt;
  }
  if (is_shift(op_) && partial_ && operands[1].bits >= bits) return Tag::poison;
  if (is_bit_field(op_) && operands[sources_ - 2].bits + operands[sources_ - 1].bits > bits) return Tag::poison;
  if (!wraps(operands, result)) return Tag::exact;
  return {Tag::poison, rules_ == Rules::vulkan ? "overflows where it promised not to" : nullptr};
}

Ruling AluRules::division(const Operands& operands, Tag doubt) const {
  const unsigned bits = form_.source_bits;
  const uint64_t a = operands[0].bits, b = operands[1].bits;
  const auto trap = [&](const char* problem) { return partial_ ? problem : nullptr; };
  if (facts_.doubt(operands[1].tag) != Tag::exact) return {doubt, trap("divides by a value that may be zero")};
  if (b == 0) return {Tag::undefined, trap("divides by zero")};
  if (op_ == Op::udiv || op_ == Op::umod) return doubt;
  if (b == low_mask(bits) && (partial_ || rules_ != Rules::ieee)) {
    if (doubt != Tag::exact) return {doubt, trap("divides by -1 a value that may be the most negative")};
    if (a == sign_bit(bits)) return {Tag::undefined, trap("divides the most negative number by -1")};
  }
  const bool any_negative = ((a | b) & sign_bit(bits)) != 0;
  return op_ != Op::idiv && any_negative && rules_ == Rules::vulkan ? Tag::poison : doubt;
}

bool AluRules::wraps(const Operands& operands, uint64_t result) const {
  __extension__ using Wide = __int128;
  const unsigned bits = form_.source_bits;
  const auto differs = [&](Wide a, Wide b, Wide kept) {
    Wide whole = 0;
    switch (op_) {
      case Op::iadd: return a + b != kept;
      case Op::isub: return a - b != kept;
      case Op::ineg: return -a != kept;
      case Op::imul: return __builtin_mul_overflow(a, b, &whole) || whole != kept;
      case Op::ishl: return a * (Wide{1} << (operands[1].bits & (bits - 1))) != kept;
      default: return false;
    }
  };
  const uint64_t a = operands[0].bits, b = operands[1].bits;
  if (flags_ & Flag::no_unsigned_wrap && differs(a, b, result)) return true;
  return flags_ & Flag::no_signed_wrap &&
         differs(sign_extend(a, bits), sign_extend(b, bits), sign_extend(result, bits));
}

}  // namespace lockstep::interpreter
