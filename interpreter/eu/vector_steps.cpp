#include "interpreter/eu/vector_steps.h"

#if defined(__x86_64__)

#include <immintrin.h>

#include <cmath>
#include <limits>
#include <type_traits>

#include "interpreter/eu/alu.h"
#include "interpreter/eu/thread.h"

// The rest of the program needs only baseline x86-64, so each function that handles a vector names its extensions.
#define LOCKSTEP_STEP [[gnu::target("avx2,fma,f16c,bmi2")]]
#define LOCKSTEP_LANES [[gnu::target("avx2,fma,f16c,bmi2"), gnu::always_inline]] inline

namespace lockstep::simulator {
namespace {

using eu::Condition;
using eu::Opcode;
using eu::Type;

constexpr unsigned vector_bytes = 32;

template <class T>
struct Lanes {
  using Vector [[gnu::vector_size(vector_bytes)]] = T;
};
template <class T>
using Vector = typename Lanes<T>::Vector;
template <class T>
using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
template <class T>
using Bits = Vector<Word<T>>;
template <class T>
constexpr unsigned lane_count = vector_bytes / sizeof(T);
template <class T>
constexpr bool is_real = std::is_floating_point_v<T>;

template <class To, class From>
LOCKSTEP_LANES To as(From from) {
  return __builtin_bit_cast(To, from);
}

template <class T>
LOCKSTEP_LANES T load(const uint8_t* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

// All ones in the lanes whose bit is set.
template <class T>
LOCKSTEP_LANES Bits<T> spread(uint32_t mask) {
  Bits<T> own_bits{};
  if constexpr (sizeof(T) == 4) {
    own_bits = Bits<T>{1, 2, 4, 8, 16, 32, 64, 128};
  } else {
    own_bits = Bits<T>{1, 2, 4, 8};
  }
  return as<Bits<T>>((own_bits & mask) == own_bits);
}

template <class V, class Mask>
LOCKSTEP_LANES V choose(Mask mask, V yes, V no) {
  return as<V>(_mm256_blendv_ps(as<__m256>(no), as<__m256>(yes), as<__m256>(mask)));
}

template <class T, class V>
LOCKSTEP_LANES void store(uint8_t* to, V values, uint32_t mask) {
  const V merged = choose(spread<T>(mask), values, load<V>(to));
  __builtin_memcpy(to, &merged, sizeof merged);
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
LOCKSTEP_LANES Vector<T> read(const uint8_t* bytes, Slot slot, unsigned channel) {
  const uint8_t* at = bytes + slot.offset + size_t{channel} * slot.stride;
  const auto is_scalar = _mm256_set1_epi32(slot.stride - 1);  // The sign bit decides.
  const Bits<T> value = choose(is_scalar, Bits<T>{} + load<Word<T>>(at), load<Bits<T>>(at));
  const auto& [keep, flip, carry] = modifier_bits<Word<T>>[static_cast<size_t>(slot.modifier)];
  return as<Vector<T>>(((value & keep) ^ flip) + carry);
}

template <class T>
LOCKSTEP_LANES bool needs_general_path(const Thread& thread, const Step& step) {
  return is_real<T> &&
         (thread.get<uint32_t>(Storage::control) & (eu::FloatControl::rounding | step.index)) != step.index;
}

// A vector step's own channels may be those of a temporary.
const Step* run_generally(Thread& thread, const Step* step) {
  const Step whole{.site = step->site, .channels = Channels(thread.program.code[step->site])};
  return run_alu(thread, &whole);
}

template <class V>
LOCKSTEP_LANES auto is_nan(V x) {
  return x != x;  // NOLINT(misc-redundant-expression): a vector has no std::isnan.
}

template <class T>
LOCKSTEP_LANES Vector<T> canonical(Vector<T> x) {
  if constexpr (is_real<T>) return choose(is_nan(x), Vector<T>{} + std::numeric_limits<T>::quiet_NaN(), x);
  return x;
}

template <int mode>
LOCKSTEP_LANES Vector<float> to_integral(Vector<float> x) {
  return as<Vector<float>>(_mm256_round_ps(as<__m256>(x), mode | _MM_FROUND_NO_EXC));
}

// Opcodes that the instruction set lacks.
enum class Extra : uint8_t { abs, saturate, minimum, maximum };

template <class T, Extra op, class V = Vector<T>>
LOCKSTEP_LANES V apply(V a, V b, V) {
  if constexpr (op == Extra::abs) return choose(a < 0, as<V>(-as<Bits<T>>(a)), a);
  if constexpr (op == Extra::saturate) return choose(a > 1, V{} + 1, choose(a > 0, a, V{}));
  if constexpr (op == Extra::minimum) return choose((a < b) | (is_nan(b) & ~is_nan(a)), a, b);
  if constexpr (op == Extra::maximum) return choose((a >= b) | (is_nan(b) & ~is_nan(a)), a, b);
}

template <class T, Opcode op, class V = Vector<T>>
LOCKSTEP_LANES V apply(V a, V b, V c) {
  constexpr unsigned last_bit = 8 * sizeof(T) - 1;
  if constexpr (op == Opcode::mov) return a;
  if constexpr (op == Opcode::not_) return ~a;
  if constexpr (op == Opcode::and_) return a & b;
  if constexpr (op == Opcode::or_) return a | b;
  if constexpr (op == Opcode::xor_) return a ^ b;
  if constexpr (op == Opcode::shl) return a << (b & last_bit);
  if constexpr (op == Opcode::shr || op == Opcode::asr) return a >> (b & last_bit);
  if constexpr (op == Opcode::add) return canonical<T>(a + b);
  if constexpr (op == Opcode::mul) return canonical<T>(a * b);
  if constexpr (op == Opcode::mad && sizeof(T) == 4) return canonical<T>(_mm256_fmadd_ps(b, c, a));
  if constexpr (op == Opcode::mad && sizeof(T) == 8) return canonical<T>(_mm256_fmadd_pd(b, c, a));
  if constexpr (op == Opcode::rndu) return canonical<T>(to_integral<_MM_FROUND_TO_POS_INF>(a));
  if constexpr (op == Opcode::rndd) return canonical<T>(to_integral<_MM_FROUND_TO_NEG_INF>(a));
  if constexpr (op == Opcode::rnde) return canonical<T>(to_integral<_MM_FROUND_TO_NEAREST_INT>(a));
  if constexpr (op == Opcode::rndz) return canonical<T>(to_integral<_MM_FROUND_TO_ZERO>(a));
  if constexpr (op == Opcode::frc) return canonical<T>(a - to_integral<_MM_FROUND_TO_NEG_INF>(a));
}

// The compiler drops the reads of sources that `op` does not use.
template <class T, auto op>
LOCKSTEP_STEP const Step* lanewise(Thread& thread, const Step* step) {
  if (needs_general_path<T>(thread, *step)) return run_generally(thread, step);
  uint8_t* bytes = thread.bytes;
  uint8_t* to = bytes + step->dst.offset;
  const Slot a = step->src[0], b = step->src[1], c = step->src[2];
  uint32_t mask = thread.enabled(step->channels);
  for (unsigned i = 0, count = step->channels.count; i < count; i += lane_count<T>, mask >>= lane_count<T>) {
    store<T>(to + i * sizeof(T), apply<T, op>(read<T>(bytes, a, i), read<T>(bytes, b, i), read<T>(bytes, c, i)), mask);
  }
  return step + 1;
}

template <class T>
LOCKSTEP_STEP const Step* select(Thread& thread, const Step* step) {
  if (needs_general_path<T>(thread, *step)) return run_generally(thread, step);
  uint8_t* bytes = thread.bytes;
  uint8_t* to = bytes + step->dst.offset;
  const Slot a = step->src[0], b = step->src[1];
  const uint32_t mask = thread.unmasked(step->channels), first = thread.predicate(step->channels);
  for (unsigned i = 0, count = step->channels.count; i < count; i += lane_count<T>) {
    store<T>(to + i * sizeof(T), choose(spread<T>(first >> i), read<T>(bytes, a, i), read<T>(bytes, b, i)), mask >> i);
  }
  return step + 1;
}

template <class T, Condition condition>
LOCKSTEP_STEP const Step* compare(Thread& thread, const Step* step) {
  if (needs_general_path<T>(thread, *step)) return run_generally(thread, step);
  uint8_t* bytes = thread.bytes;
  uint8_t* to = bytes + step->dst.offset;
  const Slot left = step->src[0], right = step->src[1];
  const uint32_t mask = thread.enabled(step->channels);
  uint32_t flags = 0;
  for (unsigned i = 0, count = step->channels.count; i < count; i += lane_count<T>) {
    const Vector<T> a = read<T>(bytes, left, i), b = read<T>(bytes, right, i);
    const auto result = condition == Condition::eq   ? a == b
                        : condition == Condition::ne ? a != b
                        : condition == Condition::lt ? a < b
                                                     : a <= b;
    store<T>(to + i * sizeof(T), result, mask >> i);
    const int signs = sizeof(T) == 4 ? _mm256_movemask_ps(as<__m256>(result)) : _mm256_movemask_pd(as<__m256d>(result));
    flags |= static_cast<uint32_t>(signs) << i;
  }
  thread.write_flag(step->channels, mask, flags);
  return step + 1;
}

struct Half {
  uint16_t bits;
};

template <class To, class From>
LOCKSTEP_LANES To convert(From value) {
  if constexpr (std::is_same_v<From, Half>) {
    return convert<To>(double{_cvtsh_ss(value.bits)});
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
LOCKSTEP_STEP const Step* gather(Thread& thread, const Step* step) {
  const uint8_t* from = thread.bytes + step->src[0].offset;
  uint8_t* to = thread.bytes + step->dst.offset;
  const size_t stride = step->src[0].stride;
  for (unsigned i = 0, count = step->channels.count; i < count; i += lane_count<To>) {
    Vector<To> values{};
#pragma GCC unroll 8
    for (unsigned k = 0; k < lane_count<To>; ++k, from += stride) values[k] = convert<To>(load<From>(from));
    __builtin_memcpy(to + i * sizeof(To), &values, sizeof values);
  }
  return step + 1;
}

LOCKSTEP_STEP const Step* narrow_to_half(Thread& thread, const Step* step) {
  for (unsigned i = 0; i < step->channels.count; i += lane_count<float>) {
    const Vector<float> values = canonical<float>(read<float>(thread.bytes, step->src[0], i));
    const __m256i halves = _mm256_cvtepu16_epi32(_mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
    __builtin_memcpy(thread.bytes + step->dst.offset + i * sizeof(float), &halves, sizeof halves);
  }
  return step + 1;
}

template <size_t size>
LOCKSTEP_STEP const Step* scatter(Thread& thread, const Step* step) {
  const uint8_t* from = thread.bytes + step->src[0].offset;
  uint8_t* to = thread.bytes + step->dst.offset;
  const size_t from_stride = step->src[0].stride, to_stride = step->dst.stride;
  for (const unsigned i : SetBits{thread.enabled(step->channels)}) {
    __builtin_memcpy(to + i * to_stride, from + i * from_stride, size);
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
    case Opcode::mul: return lanewise<U, Opcode::mul>;
    default: return nullptr;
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

}  // namespace

bool host_has_vector_steps() {
  // Every processor with these three has F16C, which Clang 16 cannot ask about.
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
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
      case Type::hf: return lane == Type::f ? gather<Half, float> : nullptr;
      case Type::f: return gather<float, T>;
      case Type::df: return gather<double, T>;
      default: return nullptr;
    }
  });
}

Handler narrow_to_half_step() { return narrow_to_half; }

Handler scatter_step(unsigned size) {
  static constexpr std::array<Handler, 4> by_size{scatter<1>, scatter<2>, scatter<4>, scatter<8>};
  return by_size[std::countr_zero(size)];
}

}  // namespace lockstep::simulator

#else

namespace lockstep::simulator {

bool host_has_vector_steps() { return false; }
Handler lanewise_step(eu::Opcode, eu::Type) { return nullptr; }
Handler integer_abs_step(eu::Type) { return nullptr; }
Handler saturate_step(eu::Type) { return nullptr; }
Handler extremum_step(eu::Condition, eu::Type) { return nullptr; }
Handler compare_step(eu::Condition, eu::Type) { return nullptr; }
Handler gather_step(eu::Type, eu::Type) { return nullptr; }
Handler narrow_to_half_step() { return nullptr; }
Handler scatter_step(unsigned) { return nullptr; }

}  // namespace lockstep::simulator

#endif
