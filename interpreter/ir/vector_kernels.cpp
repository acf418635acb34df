// Kernels for the commonest 32-bit operations, in the widest vectors that the processor has. Highway compiles this
// file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "interpreter/ir/vector_kernels.cpp"
#include <hwy/foreach_target.h>  // Before highway.h.
#include <hwy/highway.h>

#include "interpreter/ir/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::interpreter::HWY_NAMESPACE {

#if HWY_NATIVE_FMA && !HWY_HAVE_SCALABLE

using namespace hwy::HWY_NAMESPACE;
using ir::Op;

template <Op op, class D, class V>
HWY_INLINE V apply(D d, V a, V b, V c) {
  const RebindToSigned<D> di;
  const RebindToFloat<D> df;
  const auto truth = [&](auto mask) { return IfThenElseZero(RebindMask(d, mask), Set(d, 1)); };
  [[maybe_unused]] const auto sa = BitCast(di, a), sb = BitCast(di, b);
  [[maybe_unused]] const auto fa = BitCast(df, a), fb = BitCast(df, b);
  [[maybe_unused]] const V count = And(b, Set(d, 31));
  if constexpr (op == Op::select) return IfThenElse(Eq(a, Zero(d)), c, b);
  if constexpr (op == Op::iadd) return Add(a, b);
  if constexpr (op == Op::isub) return Sub(a, b);
  if constexpr (op == Op::imul) return Mul(a, b);
  if constexpr (op == Op::iand) return And(a, b);
  if constexpr (op == Op::ior) return Or(a, b);
  if constexpr (op == Op::ixor) return Xor(a, b);
  if constexpr (op == Op::ishl) return Shl(a, count);
  if constexpr (op == Op::ushr) return Shr(a, count);
  if constexpr (op == Op::ishr) return BitCast(d, Shr(sa, BitCast(di, count)));
  if constexpr (op == Op::umin) return Min(a, b);
  if constexpr (op == Op::umax) return Max(a, b);
  if constexpr (op == Op::ieq) return truth(Eq(a, b));
  if constexpr (op == Op::ine) return truth(Not(Eq(a, b)));
  if constexpr (op == Op::ult) return truth(Lt(a, b));
  if constexpr (op == Op::uge) return truth(Not(Lt(a, b)));
  if constexpr (op == Op::ilt) return truth(Lt(sa, sb));
  if constexpr (op == Op::ige) return truth(Not(Lt(sa, sb)));
  if constexpr (op == Op::flt) return truth(Lt(fa, fb));
  if constexpr (op == Op::fge) return truth(Ge(fa, fb));
  if constexpr (op == Op::fadd) return BitCast(d, Add(fa, fb));
  if constexpr (op == Op::fsub) return BitCast(d, Sub(fa, fb));
  if constexpr (op == Op::fmul) return BitCast(d, Mul(fa, fb));
  if constexpr (op == Op::ffma) return BitCast(d, MulAdd(fa, fb, BitCast(df, c)));
  if constexpr (op == Op::ffloor) return BitCast(d, Floor(fa));
}

// Advances `lane` by whole vectors, and returns whether a float result is a NaN.
template <Op op, class D>
HWY_INLINE bool run_whole(D d, uint32_t* result, const void* const* sources, size_t& lane, size_t end) {
  constexpr size_t last = op == Op::select || op == Op::ffma ? 2 : op == Op::ffloor ? 0 : 1;
  const auto source = [&](size_t i) { return static_cast<const uint32_t*>(sources[std::min(i, last)]); };
  const uint32_t *a = source(0), *b = source(1), *c = source(2);
  const RebindToFloat<D> df;
  auto nans = FirstN(df, 0);
  for (; lane + MaxLanes(d) <= end; lane += MaxLanes(d)) {
    const auto value = apply<op>(d, LoadU(d, a + lane), LoadU(d, b + lane), LoadU(d, c + lane));
    if constexpr (op >= Op::fadd && op <= Op::ffloor) nans = Or(nans, IsNaN(BitCast(df, value)));
    StoreU(value, d, result + lane);
  }
  return !AllFalse(df, nans);
}

template <Op op>
void run(void* result, const void* const* sources, uint32_t begin, uint32_t end) {
  size_t lane = begin;
  auto* words = static_cast<uint32_t*>(result);
  bool has_nan = run_whole<op>(ScalableTag<uint32_t>(), words, sources, lane, end);
  has_nan |= run_whole<op>(CappedTag<uint32_t, lane_chunk>(), words, sources, lane, end);
  // Which operand's payload a NaN takes depends on the host's instruction.
  if (has_nan) portable_kernel_for({op, 32, 32})(result, sources, begin, end);
}

template <Op... ops>
constexpr std::array<Kernel, ir::op_count> table_of() {
  std::array<Kernel, ir::op_count> table{};
  ((table[static_cast<size_t>(ops)] = run<ops>), ...);
  return table;
}

Kernel vector_kernel(Op op) {
  using enum Op;
  static constexpr auto table = table_of<select, iadd, isub, imul, iand, ior, ixor, ishl, ushr, ishr, umin, umax, ieq,
                                         ine, ult, uge, ilt, ige, flt, fge, fadd, fsub, fmul, ffma, ffloor>();
  return table[static_cast<size_t>(op)];
}

#else

Kernel vector_kernel(ir::Op /*op*/) { return nullptr; }

#endif

}  // namespace lockstep::interpreter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::interpreter {

HWY_EXPORT(vector_kernel);

Kernel kernel_for(const ir::AluForm& form) {
  const Kernel portable = portable_kernel_for(form);
  const Kernel vector = portable && form.source_bits == 32 ? HWY_DYNAMIC_DISPATCH(vector_kernel)(form.op) : nullptr;
  return vector ? vector : portable;
}

}  // namespace lockstep::interpreter
#endif
