// Moves and integer operations.
#include "interpreter/tracking/alu_rules.h"

#include "compiler/ir/floats.h"
#include "compiler/ir/marks.h"
#include "compiler/ir/signature.h"

namespace lockstep::interpreter {

using ir::FastMath;
using ir::Flag;
using ir::Mark;
using ir::Op;

namespace {

bool is_shift(Op op) { return op >= Op::ishl && op <= Op::ushr; }
bool is_bit_field(Op op) { return op >= Op::ubfe && op <= Op::bfi; }

}  // namespace

// Doubles have denormals, unless -cl-denorms-are-zero was given.
bool opencl_may_flush(const ir::Module& module, unsigned bits) {
  const ir::Denormals mode = module.controls(bits).denormals;
  if (bits < 64 || mode != ir::Denormals::unspecified) return mode != ir::Denormals::preserve;
  return module.controls(32).denormals == ir::Denormals::flush;
}

AluRules::AluRules(const ir::Module& module, Rules rules, Dialect dialect, const ir::AluForm& form, ir::Flags flags,
                   Facts& facts, uint8_t promised_fast_math)
    : module_(module),
      rules_(rules),
      dialect_(dialect),
      form_(form),
      op_(form.op),
      flags_(flags),
      facts_(facts),
      bound_(vulkan_bound(op_)) {
  const ir::AluSignature signature = ir::alu_signature(op_);
  const bool is_vulkan = rules == Rules::vulkan, has_mode = form.rounding != ir::Rounding::unspecified;
  sources_ = static_cast<unsigned>(signature.arity());
  float_sources_ = 0;
  for (unsigned i = 0; i < sources_; ++i) float_sources_ += signature.source(i) == ir::TypeClass::floating;
  float_result_ = ir::is_floating(signature.result());
  consumer_decides_ = module.has(ir::Mode::fast_math_flags);
  fast_math_ = dialect.fast_math ? FastMath::all : FastMath::allowed_by(flags, promised_fast_math);
  // SignedZeroInfNanPreserve covers only some instructions. Fast-math flags cover all that have a fixed result.
  const bool is_covered = bound_ && (bound_->keeps_specials || (consumer_decides_ && !ir::is_approximate(op_))) &&
                          !(flags & Mark::ignores_specials);
  if (is_vulkan && !is_covered) fast_math_ |= FastMath::specials;
  exact_ = !allows(FastMath::transform);
  const bool is_move = op_ == Op::mov || op_ == Op::select;
  specials_of_move_ = is_move && is_vulkan ? promised_fast_math & FastMath::specials : 0;
  partial_ = flags & Flag::partial;
  in_formula_ = flags & Mark::in_formula;
  is_kernel_ = rules != Rules::ieee && module.language == ir::Language::opencl;
  // In Vulkan a declared mode binds without NoContraction too, which only forbids rearranging.
  mode_binds_ = (is_vulkan ? has_mode && !in_formula_ : exact_) && op_ != Op::ffract && op_ != Op::fquantize16;
  // An OpenCL device may choose that for its halves.
  may_truncate_ =
      rules == Rules::opencl && (is_arithmetic() || op_ == Op::fldexp) && form.result_bits == 16 && !has_mode;
  coarsens_doubles_ = is_vulkan && bound_ && bound_->accuracy != Accuracy::correct &&
                      (form.source_bits == 64 || form.result_bits == 64) && form.result_bits != 32 &&
                      (precision(64).held_to == 32 || ir::is_approximate(op_));
  may_flush_sources_ = float_sources_ != 0 && may_flush(form.source_bits);
  may_flush_result_ = float_result_ && may_flush(form.result_bits);
}

// Vulkan promises a double only a float's precision. A rounding mode for doubles would mean nothing at that, so a
// shader that declares one gets all 53 bits.
Precision AluRules::precision(unsigned bits) const {
  const bool is_coarse =
      rules_ == Rules::vulkan && bits == 64 && module_.controls(64).rounding == ir::Rounding::unspecified;
  return {bits, is_coarse ? 32 : bits};
}

bool AluRules::may_flush(unsigned bits) const {
  const ir::Denormals mode = module_.controls(bits).denormals;
  if (rules_ == Rules::ieee) return mode == ir::Denormals::flush;
  if (rules_ == Rules::opencl) return opencl_may_flush(module_, bits);
  return mode != ir::Denormals::preserve || !bound_->keeps_denormals || flags_ & Mark::ignores_denormals;
}

bool AluRules::exact_on_exact_operands() const {
  if (op_ == Op::fneg || op_ == Op::fabs) return rules_ == Rules::ieee;
  if (op_ == Op::b2f) return !allows(FastMath::no_signed_zeros);
  if (specials_of_move_ != 0) return false;
  return float_sources_ == 0 && !float_result_ && !ir::is_integer_division(op_) && !is_bit_field(op_) &&
         (flags_ & (Flag::promises | Mark::checks_index)) == 0;
}

Ruling AluRules::apply(const Operands& operands, uint64_t result) const {
  if (specials_of_move_ != 0) return moved(operands);
  if (op_ == Op::mov) return operands[0].tag;
  if (op_ == Op::select) return select(operands);
  if (float_sources_ == 0 && !float_result_) return integer(operands, result);
  const Ruling ruling = floating(operands, result);
  return flags_ & Mark::unbounded ? std::max(Tag::ambiguous, facts_.doubt(ruling.tag)) : ruling;
}

Ruling AluRules::select(const Operands& operands) const {
  const auto& [condition, a, b, unused] = operands;
  if (condition.tag == Tag::exact) return condition.bits ? a.tag : b.tag;
  if (condition.tag != Tag::poison && a.tag == Tag::exact && b.tag == Tag::exact && a.bits == b.bits) return Tag::exact;
  if (condition.tag == Tag::poison || !(flags_ & Mark::ignores_specials) || !(flags_ & Flag::preserve))
    return condition.tag;
  // This is Step in a shader that keeps its NaNs. It may compare them either way, but has no result other than 0 and 1.
  const unsigned bits = form_.result_bits;
  if (a.bits != 0 || b.bits != ir::from_double(1, bits) || a.tag == Tag::poison || b.tag == Tag::poison)
    return condition.tag;
  FloatSet either = set_of(b.bits, bits);
  include_zeros(either);
  return facts_.add({either, {}, form_.result_bits});
}

Ruling AluRules::integer(const Operands& operands, uint64_t result) const {
  const unsigned bits = form_.source_bits;
  Tag doubt = Tag::exact;
  for (unsigned i = 0; i < sources_; ++i) doubt = std::max(doubt, facts_.doubt(operands[i].tag));
  if (ir::is_integer_division(op_)) return division(operands, doubt);
  if (doubt != Tag::exact) {
    if (const std::optional<Tag> range = on_bits_of_float(operands)) return *range;
    const auto decides = [&](Operand operand) {
      return operand.tag == Tag::exact && operand.bits == (op_ == Op::ior ? low_mask(bits) : 0);
    };
    const bool narrows = op_ == Op::iand || op_ == Op::ior || op_ == Op::imul;
    return narrows && doubt != Tag::poison && (decides(operands[0]) || decides(operands[1])) ? Tag::exact : doubt;
  }
  if (flags_ & Mark::checks_index && result == 0) return {Tag::undefined, "uses an index outside its vector"};
  if (is_shift(op_) && partial_ && operands[1].bits >= bits) return Tag::poison;
  if (is_bit_field(op_) && operands[sources_ - 2].bits + operands[sources_ - 1].bits > bits) return Tag::poison;
  if (!wraps(operands, result)) return Tag::exact;
  return {Tag::poison, rules_ == Rules::vulkan ? "overflows where it promised not to" : nullptr};
}

// Shaders estimate a reciprocal or a root by shifting a float's bits and subtracting them from a constant. Positive
// floats are ordered like their bits, so the results for the two ends of a range bound all others.
std::optional<Tag> AluRules::on_bits_of_float(const Operands& operands) const {
  const size_t side = operands[0].tag == Tag::exact ? 1 : 0;
  const bool is_monotone =
      op_ == Op::iadd || op_ == Op::isub || (op_ == Op::ushr && side == 0 && operands[1].bits < 32);
  if (!is_monotone || form_.source_bits != 32 || flags_ & Flag::promises || operands[1 - side].tag != Tag::exact ||
      !Facts::names_fact(operands[side].tag))
    return std::nullopt;
  const auto is_positive = [](const FloatSet& set) {
    return is_finite(set) && !set.integers && !has_zero(set) && set.low >= smallest_normal(32);
  };
  const FloatSet given = facts_[operands[side].tag].set;
  if (!is_positive(given)) return std::nullopt;
  FloatSet results;
  for (const double end : {given.low, given.high}) {
    Operands at_end = operands;
    at_end[side].bits = ir::from_double(end, 32);
    include(results, ir::evaluate(form_, {at_end[0].bits, at_end[1].bits}), 32);
  }
  if (!is_positive(results)) return std::nullopt;
  results.ends_only &= given.ends_only;
  return facts_.add({results, {}, 32});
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
  const bool is_defined = op_ == Op::idiv || rules_ != Rules::vulkan || dialect_.negative_remainders;
  return any_negative && !is_defined ? Tag::poison : doubt;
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
