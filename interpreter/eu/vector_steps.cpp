// Highway compiles this file once for each instruction set.
#include "interpreter/eu/vector_steps.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "interpreter/eu/alu.h"
#include "interpreter/eu/thread.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "interpreter/eu/vector_steps.cpp"
// At 256 bits AVX-512 adds only compile time. Other architectures round halves in their own way.
#define HWY_DISABLED_TARGETS (HWY_AVX3 | HWY_AVX3_DL | HWY_SSE4)
#include <hwy/foreach_target.h>  // Before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::simulator::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2

using namespace hwy::HWY_NAMESPACE;
using eu::Condition;
using eu::Opcode;
using eu::Type;

template <class T>
constexpr unsigned lane_count = 32 / sizeof(T);
template <class T>
constexpr CappedTag<T, lane_count<T>> tag;
template <class T>
using Vector = Vec<CappedTag<T, lane_count<T>>>;
template <class T>
using Word = hwy::MakeUnsigned<T>;
template <class T>
constexpr bool is_real = std::is_floating_point_v<T>;

template <class T>
HWY_INLINE T load(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
HWY_INLINE Vector<T> load_vector(const uint8_t* from) {
  return BitCast(tag<T>, LoadU(tag<uint8_t>, from));
}

// The lanes whose bit is set.
template <class T>
HWY_INLINE auto spread(uint64_t mask) {
  return LoadMaskBits(tag<T>, reinterpret_cast<const uint8_t*>(&mask));
}

template <class T>
HWY_INLINE void store(uint8_t* to, Vector<T> values, uint32_t mask) {
  StoreU(BitCast(tag<uint8_t>, IfThenElse(spread<T>(mask), values, load_vector<T>(to))), tag<uint8_t>, to);
}

// Every modifier is ((x & keep) ^ flip) + carry, so that reading a source takes no branch.
template <class W>
struct ModifierBits {
  W keep, flip, carry;
};
template <class W, W ones = std::numeric_limits<W>::max(), W sign = ones / 2 + 1>
constexpr std::array<ModifierBits<W>, 6> modifier_bits{
    {{ones, 0, 0}, {ones, ones, 0}, {ones, ones, 1}, {ones, sign, 0}, {~sign, 0, 0}, {~sign, sign, 0}}};

template <class T>
HWY_INLINE Vector<T> read(const uint8_t* bytes, Slot slot, unsigned channel) {
  using W = Word<T>;
  const uint8_t* at = bytes + slot.offset + size_t{channel} * slot.stride;
  const auto is_scalar = MaskFromVec(Set(tag<W>, W{0} - (slot.stride == 0)));
  const Vector<W> value = IfThenElse(is_scalar, Set(tag<W>, load<W>(at)), load_vector<W>(at));
  const auto& [keep, flip, carry] = modifier_bits<W>[static_cast<size_t>(slot.modifier)];
  return BitCast(tag<T>, Add(Xor(And(value, Set(tag<W>, keep)), Set(tag<W>, flip)), Set(tag<W>, carry)));
}

template <class T>
HWY_INLINE bool needs_general_path(const Thread& thread, const Step& step) {
  const uint32_t kept = step.index & eu::FloatControl::keep_hf_denormals;
  return is_real<T> && (thread.get<uint32_t>(Storage::control) & (eu::FloatControl::rounding | kept)) != kept;
}

// What becomes of denormal sources and results.
template <class T>
class Denormals {
 public:
  HWY_INLINE Denormals(const Thread& thread, const Step& step)
      : lost_((step.index & ~thread.get<uint32_t>(Storage::control)) != 0 ? std::numeric_limits<W>::max() / 2 : 0) {}

  HWY_INLINE Vector<T> operator()(Vector<T> x) const {
    if constexpr (is_real<T>) {
      const Vector<W> bits = BitCast(tag<W>, x), exponent = Set(tag<W>, std::bit_cast<W>(T{HUGE_VALF}));
      const Vector<W> lost = IfThenElseZero(Eq(And(bits, exponent), Zero(tag<W>)), Set(tag<W>, lost_));
      return BitCast(tag<T>, AndNot(lost, bits));
    }
    return x;
  }

 private:
  using W = Word<T>;
  W lost_;  // The bits that one loses.
};

// A vector step's own channels may be those of a temporary.
const Step* run_generally(Thread& thread, const Step* step) {
  const Step whole{.site = step->site, .channels = Channels(thread.executable.code[step->site])};
  return run_alu(thread, &whole);
}

template <class T>
HWY_INLINE Vector<T> canonical(Vector<T> x) {
  if constexpr (is_real<T>) return IfThenElse(IsNaN(x), Set(tag<T>, std::numeric_limits<T>::quiet_NaN()), x);
  return x;
}

template <class T, Condition condition>
HWY_INLINE auto holds(Vector<T> a, Vector<T> b) {
  if constexpr (condition == Condition::eq) return Eq(a, b);
  if constexpr (condition == Condition::ne) return Not(Eq(a, b));
  if constexpr (condition == Condition::lt) return Lt(a, b);
  if constexpr (condition == Condition::le && is_real<T>) return Le(a, b);
  if constexpr (condition == Condition::le && !is_real<T>) return Not(Lt(b, a));
}

// Opcodes that the instruction set lacks.
enum class Extra : uint8_t { abs, saturate, minimum, maximum };

template <class T, Extra op, class V = Vector<T>>
HWY_INLINE V apply(V a, V b, V /*c*/) {
  if constexpr (op == Extra::abs) {
    return Abs(a);
  } else if constexpr (op == Extra::saturate) {
    return IfThenElse(Gt(a, Set(tag<T>, 1)), Set(tag<T>, 1), IfThenElseZero(Gt(a, Zero(tag<T>)), a));
  } else {
    auto takes_first = op == Extra::minimum ? holds<T, Condition::lt>(a, b) : holds<T, Condition::le>(b, a);
    if constexpr (is_real<T>) takes_first = Or(takes_first, AndNot(IsNaN(a), IsNaN(b)));
    return IfThenElse(takes_first, a, b);
  }
}

template <class T, class Function>
HWY_INLINE Vector<T> each_lane(Vector<T> x, Function function) {
  std::array<T, lane_count<T>> values;
  StoreU(x, tag<T>, values.data());
  for (T& value : values) value = static_cast<T>(function(value));
  return LoadU(tag<T>, values.data());
}

template <class T, Opcode op, class V = Vector<T>>
HWY_INLINE V apply(V a, V b, V c) {
  constexpr T last_bit = 8 * sizeof(T) - 1;
  if constexpr (op == Opcode::mov) return a;
  if constexpr (op == Opcode::not_) return Not(a);
  if constexpr (op == Opcode::and_) return And(a, b);
  if constexpr (op == Opcode::or_) return Or(a, b);
  if constexpr (op == Opcode::xor_) return Xor(a, b);
  if constexpr (op == Opcode::shl) return Shl(a, And(b, Set(tag<T>, last_bit)));
  if constexpr (op == Opcode::shr || op == Opcode::asr) return Shr(a, And(b, Set(tag<T>, last_bit)));
  if constexpr (op == Opcode::add) return canonical<T>(Add(a, b));
  if constexpr (op == Opcode::mul) return canonical<T>(Mul(a, b));
  if constexpr (op == Opcode::add3) return Add(Add(a, b), c);
  if constexpr (op == Opcode::mad && is_real<T>) return canonical<T>(MulAdd(b, c, a));
  if constexpr (op == Opcode::mad && !is_real<T>) return Add(Mul(b, c), a);
  if constexpr (op == Opcode::rndu) return canonical<T>(Ceil(a));
  if constexpr (op == Opcode::rndd) return canonical<T>(Floor(a));
  if constexpr (op == Opcode::rnde) return canonical<T>(Round(a));
  if constexpr (op == Opcode::rndz) return canonical<T>(Trunc(a));
  if constexpr (op == Opcode::lzd) return each_lane<T>(a, [](T x) { return std::countl_zero(x); });
  if constexpr (op == Opcode::cbit) return each_lane<T>(a, [](T x) { return std::popcount(x); });
  if constexpr (op == Opcode::fbl) return each_lane<T>(a, [](T x) { return x == 0 ? -1 : std::countr_zero(x); });
  if constexpr (op == Opcode::frc) return canonical<T>(Sub(a, Floor(a)));
}

// The compiler drops the reads of sources that `op` does not use.
template <class T, auto op>
const Step* lanewise(Thread& thread, const Step* step) {
  if (needs_general_path<T>(thread, *step)) return run_generally(thread, step);
  uint8_t* bytes = thread.bytes;
  uint8_t* to = bytes + step->dst.offset;
  const Slot a = step->src[0], b = step->src[1], c = step->src[2];
  const Denormals<T> flush(thread, *step);
  uint32_t mask = thread.enabled(step->channels);
  for (unsigned i = 0, count = step->channels.count; i < count; i += lane_count<T>, mask >>= lane_count<T>) {
    const auto result =
        apply<T, op>(flush(read<T>(bytes, a, i)), flush(read<T>(bytes, b, i)), flush(read<T>(bytes, c, i)));
    store<T>(to + i * sizeof(T), flush(result), mask);
  }
  return step + 1;
}

template <class T>
const Step* select(Thread& thread, const Step* step) {
  if (needs_general_path<T>(thread, *step)) return run_generally(thread, step);
  uint8_t* bytes = thread.bytes;
  uint8_t* to = bytes + step->dst.offset;
  const Slot a = step->src[0], b = step->src[1];
  const uint32_t mask = thread.unmasked(step->channels), first = thread.predicate(step->channels);
  for (unsigned i = 0, count = step->channels.count; i < count; i += lane_count<T>) {
    store<T>(to + i * sizeof(T), IfThenElse(spread<T>(first >> i), read<T>(bytes, a, i), read<T>(bytes, b, i)),
             mask >> i);
  }
  return step + 1;
}

// Each source in turn chooses between the halves of the table.
const Step* truth_table(Thread& thread, const Step* step) {
  using T = uint32_t;
  uint8_t* bytes = thread.bytes;
  const auto row = [&](unsigned number) { return Set(tag<T>, T{0} - (step->index >> number & 1)); };
  const auto choose = [](Vector<T> by, Vector<T> one, Vector<T> zero) { return Or(And(by, one), AndNot(by, zero)); };
  uint32_t mask = thread.enabled(step->channels);
  for (unsigned i = 0, count = step->channels.count; i < count; i += lane_count<T>, mask >>= lane_count<T>) {
    const auto a = read<T>(bytes, step->src[0], i), b = read<T>(bytes, step->src[1], i);
    const auto low = choose(b, choose(a, row(3), row(2)), choose(a, row(1), row(0)));
    const auto high = choose(b, choose(a, row(7), row(6)), choose(a, row(5), row(4)));
    store<T>(bytes + step->dst.offset + i * sizeof(T), choose(read<T>(bytes, step->src[2], i), high, low), mask);
  }
  return step + 1;
}

template <class T, Condition condition>
const Step* compare(Thread& thread, const Step* step) {
  if (needs_general_path<T>(thread, *step)) return run_generally(thread, step);
  uint8_t* bytes = thread.bytes;
  uint8_t* to = bytes + step->dst.offset;
  const Slot left = step->src[0], right = step->src[1];
  const uint32_t mask = thread.enabled(step->channels);
  const Denormals<T> flush(thread, *step);
  uint32_t flags = 0;
  for (unsigned i = 0, count = step->channels.count; i < count; i += lane_count<T>) {
    const auto result = holds<T, condition>(flush(read<T>(bytes, left, i)), flush(read<T>(bytes, right, i)));
    store<T>(to + i * sizeof(T), VecFromMask(tag<T>, result), mask >> i);
    std::array<uint8_t, 8> bits{};
    StoreMaskBits(tag<T>, result, bits.data());
    flags |= uint32_t{bits[0]} << i;
  }
  thread.write_flag(step->channels, mask, flags);
  return step + 1;
}

template <class To, class From>
HWY_INLINE To convert(From value) {
  if constexpr (std::is_same_v<From, hwy::float16_t>) {
    const auto half = BitCast(CappedTag<From, 1>(), Set(CappedTag<uint16_t, 1>(), std::bit_cast<uint16_t>(value)));
    return convert<To>(double{GetLane(PromoteTo(CappedTag<float, 1>(), half))});
  } else if constexpr (is_real<From> && is_real<To>) {
    return std::isnan(value) ? std::numeric_limits<To>::quiet_NaN() : static_cast<To>(value);
  } else if constexpr (is_real<From>) {
    constexpr To least = std::numeric_limits<To>::min(), most = std::numeric_limits<To>::max();
    if (value >= static_cast<From>(most)) return most;
    return value > static_cast<From>(least) ? static_cast<To>(value) : std::isnan(value) ? 0 : least;
  } else {
    return static_cast<To>(value);
  }
}

template <class From, class To>
const Step* gather(Thread& thread, const Step* step) {
  const uint8_t* from = thread.bytes + step->src[0].offset;
  uint8_t* to = thread.bytes + step->dst.offset;
  const size_t stride = step->src[0].stride;
  if constexpr (std::is_integral_v<From> && sizeof(From) < 4 && std::is_same_v<To, uint32_t>) {
    using Extended = std::conditional_t<std::is_signed_v<From>, int32_t, uint32_t>;
    constexpr int spare_bits = 32 - 8 * sizeof(From);
    if (stride == 4) {  // Each element is in the low bits of a lane already.
      for (size_t at = 0; at < size_t{4} * step->channels.count; at += 32) {
        const auto lanes = ShiftRight<spare_bits>(ShiftLeft<spare_bits>(load_vector<Extended>(from + at)));
        StoreU(BitCast(tag<uint8_t>, lanes), tag<uint8_t>, to + at);
      }
      return step + 1;
    }
  }
  for (unsigned i = 0, count = step->channels.count; i < count; i += lane_count<To>) {
    std::array<To, lane_count<To>> values;
#pragma GCC unroll 8
    for (unsigned k = 0; k < lane_count<To>; ++k, from += stride) values[k] = convert<To>(load<From>(from));
    StoreU(BitCast(tag<uint8_t>, LoadU(tag<To>, values.data())), tag<uint8_t>, to + i * sizeof(To));
  }
  return step + 1;
}

template <size_t size>
const Step* follow_addresses(Thread& thread, const Step* step) {
  const uint32_t wrap = thread.executable.grf_bytes - size;
  uint8_t* const bytes = thread.bytes;
  const uint8_t* const addresses = bytes + step->src[0].offset;
  uint8_t* const to = bytes + step->dst.offset;
  for (size_t i = 0, count = step->channels.count, added = step->index; i < count; ++i)
    std::memcpy(to + i * size, bytes + Storage::grf + ((load<uint16_t>(addresses + 2 * i) + added) & wrap), size);
  return step + 1;
}

const Step* narrow_to_half(Thread& thread, const Step* step) {
  for (unsigned i = 0; i < step->channels.count; i += lane_count<float>) {
    const Vector<float> values = canonical<float>(read<float>(thread.bytes, step->src[0], i));
    const auto halves = BitCast(CappedTag<uint16_t, 8>(), DemoteTo(CappedTag<hwy::float16_t, 8>(), values));
    store<uint32_t>(thread.bytes + step->dst.offset + i * sizeof(float), PromoteTo(tag<uint32_t>, halves), ~0U);
  }
  return step + 1;
}

template <size_t size>
const Step* scatter(Thread& thread, const Step* step) {
  const uint8_t* from = thread.bytes + step->src[0].offset;
  uint8_t* to = thread.bytes + step->dst.offset;
  const size_t from_stride = step->src[0].stride, to_stride = step->dst.stride;
  const uint32_t mask = thread.enabled(step->channels);
  if (size < 4 && from_stride == 4 && to_stride == 4) {  // Each element goes to the low bits of a lane.
    using T = uint32_t;
    const Vector<T> own = Set(tag<T>, static_cast<T>(low_mask(8 * size)));
    for (size_t i = 0, count = step->channels.count; i < count; i += lane_count<T>) {
      const Vector<T> merged = Or(And(own, load_vector<T>(from + 4 * i)), AndNot(own, load_vector<T>(to + 4 * i)));
      store<T>(to + 4 * i, merged, mask >> i);
    }
    return step + 1;
  }
  for (const unsigned i : SetBits{mask}) {
    std::memcpy(to + i * to_stride, from + i * from_stride, size);
  }
  return step + 1;
}

// Calls `pick` with a value of the lane's C++ type.
template <class Pick>
Handler for_lane(Type lane, Pick pick) {
  switch (lane) {
    case Type::ud: return pick(uint32_t{});
    case Type::d: return pick(int32_t{});
    case Type::uq: return pick(uint64_t{});
    case Type::q: return pick(int64_t{});
    case Type::f: return pick(float{});
    case Type::df: return pick(double{});
    default: return nullptr;
  }
}

Handler counting_step(Opcode op) {
  switch (op) {
    case Opcode::lzd: return lanewise<uint32_t, Opcode::lzd>;
    case Opcode::cbit: return lanewise<uint32_t, Opcode::cbit>;
    case Opcode::fbl: return lanewise<uint32_t, Opcode::fbl>;
    default: return nullptr;
  }
}

template <class T>
Handler integer_step(Opcode op) {
  using U = Word<T>;
  switch (op) {
    case Opcode::mov: return lanewise<U, Opcode::mov>;
    case Opcode::sel: return select<U>;
    case Opcode::not_: return lanewise<U, Opcode::not_>;
    case Opcode::and_: return lanewise<U, Opcode::and_>;
    case Opcode::or_: return lanewise<U, Opcode::or_>;
    case Opcode::xor_: return lanewise<U, Opcode::xor_>;
    case Opcode::shl: return lanewise<U, Opcode::shl>;
    case Opcode::shr: return lanewise<U, Opcode::shr>;
    case Opcode::asr: return lanewise<T, Opcode::asr>;
    case Opcode::add: return lanewise<U, Opcode::add>;
    case Opcode::add3: return lanewise<U, Opcode::add3>;
    case Opcode::mul: return lanewise<U, Opcode::mul>;
    case Opcode::mad: return lanewise<U, Opcode::mad>;
    default: return sizeof(T) == 4 ? counting_step(op) : nullptr;
  }
}

Handler rounding_step(Opcode op) {
  switch (op) {
    case Opcode::rndu: return lanewise<float, Opcode::rndu>;
    case Opcode::rndd: return lanewise<float, Opcode::rndd>;
    case Opcode::rnde: return lanewise<float, Opcode::rnde>;
    case Opcode::rndz: return lanewise<float, Opcode::rndz>;
    case Opcode::frc: return lanewise<float, Opcode::frc>;
    default: return nullptr;
  }
}

template <class T>
Handler float_step(Opcode op) {
  switch (op) {
    case Opcode::mov: return lanewise<T, Opcode::mov>;
    case Opcode::sel: return select<T>;
    case Opcode::add: return lanewise<T, Opcode::add>;
    case Opcode::mul: return lanewise<T, Opcode::mul>;
    case Opcode::mad: return lanewise<T, Opcode::mad>;
    default: return sizeof(T) == 4 ? rounding_step(op) : nullptr;
  }
}

Handler lanewise_step(Opcode op, Type lane) {
  return for_lane(lane, [op]<class T>(T) {
    if constexpr (is_real<T>) {
      return float_step<T>(op);
    } else {
      return integer_step<T>(op);
    }
  });
}

Handler integer_abs_step(Type lane) {
  return size_of(lane) == 4 ? lanewise<int32_t, Extra::abs> : lanewise<int64_t, Extra::abs>;
}

Handler truth_table_step(Type lane) { return size_of(lane) == 4 ? truth_table : nullptr; }

Handler saturate_step(Type lane) {
  return lane == Type::f ? lanewise<float, Extra::saturate> : lanewise<double, Extra::saturate>;
}

Handler extremum_step(Condition condition, Type lane) {
  return for_lane(lane, [condition]<class T>(T) -> Handler {
    if (condition == Condition::lt) return lanewise<T, Extra::minimum>;
    return condition == Condition::ge ? lanewise<T, Extra::maximum> : nullptr;
  });
}

Handler compare_step(Condition condition, Type lane) {
  return for_lane(lane, [condition]<class T>(T) -> Handler {
    using Equatable = std::conditional_t<is_real<T>, T, Word<T>>;
    switch (condition) {
      case Condition::eq: return compare<Equatable, Condition::eq>;
      case Condition::ne: return compare<Equatable, Condition::ne>;
      case Condition::lt: return compare<T, Condition::lt>;
      case Condition::le: return compare<T, Condition::le>;
      default: return nullptr;
    }
  });
}

Handler gather_step(Type from, Type lane) {
  return for_lane(lane, [from, lane]<class T>(T) -> Handler {
    using FromInteger = std::conditional_t<is_real<T>, T, Word<T>>;
    if (from == lane) return gather<Word<T>, Word<T>>;
    switch (from) {
      case Type::ub: return gather<uint8_t, FromInteger>;
      case Type::b: return gather<int8_t, FromInteger>;
      case Type::uw: return gather<uint16_t, FromInteger>;
      case Type::w: return gather<int16_t, FromInteger>;
      case Type::ud: return gather<uint32_t, FromInteger>;
      case Type::d: return gather<int32_t, FromInteger>;
      case Type::uq: return gather<uint64_t, FromInteger>;
      case Type::q: return gather<int64_t, FromInteger>;
      case Type::hf: return lane == Type::f ? gather<hwy::float16_t, float> : nullptr;
      case Type::f: return gather<float, T>;
      case Type::df: return gather<double, T>;
      default: return nullptr;
    }
  });
}

Handler follow_addresses_step(unsigned size) {
  static constexpr std::array<Handler, 4> by_size{follow_addresses<1>, follow_addresses<2>, follow_addresses<4>,
                                                  follow_addresses<8>};
  return by_size[std::countr_zero(size)];
}

Handler scatter_step(unsigned size) {
  static constexpr std::array<Handler, 4> by_size{scatter<1>, scatter<2>, scatter<4>, scatter<8>};
  return by_size[std::countr_zero(size)];
}

const VectorSteps* steps() {
  static constexpr VectorSteps all{lanewise_step,  integer_abs_step, truth_table_step, saturate_step,
                                   extremum_step,  compare_step,     gather_step,      follow_addresses_step,
                                   narrow_to_half, scatter_step};
  return &all;
}

#else

const VectorSteps* steps() { return nullptr; }

#endif

}  // namespace lockstep::simulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::simulator {

HWY_EXPORT(steps);

const VectorSteps* vector_steps() { return HWY_DYNAMIC_DISPATCH(steps)(); }

}  // namespace lockstep::simulator
#endif
