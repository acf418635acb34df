#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>
// mpfr.h declares its intmax_t functions only after <cstdint>.
#include <mpfr.h>

#include <cmath>

#include "compiler/eu/isa/gen9/device.h"
#include "compiler/eu/isa/iga_testing.h"
#include "compiler/eu/isa/listing.h"
#include "compiler/eu/isa/random_inst_testing.h"
#include "interpreter/eu/decoder.h"
#include "interpreter/eu/thread.h"
#include "interpreter/eu/vector_steps.h"

namespace lockstep::simulator {
namespace {

using namespace eu;

constexpr uint32_t keep_denormals =
    FloatControl::keep_df_denormals | FloatControl::keep_f_denormals | FloatControl::keep_hf_denormals;

std::vector<Inst> with_end_of_thread(std::vector<Inst> code) {
  code.push_back(end_of_thread(127));
  return code;
}

// One thread of code without messages, whose registers a test can read and write.
struct Bench {
  Bench(std::vector<Inst> instructions, Level level, Paths paths, uint32_t dispatch_mask = ~0U)
      : code(with_end_of_thread(std::move(instructions))),
        executable(gen9::device, code, level, gen9::hardware_registers, paths) {
    thread.start(0, dispatch_mask, 1);
  }

  uint8_t* element(uint32_t number, Type type, unsigned index) const {
    return thread.bytes + Storage::grf + number * gen9::register_bytes + index * size_of(type);
  }
  void put(uint32_t number, Type type, unsigned index, uint64_t bits) const {
    write_bytes(element(number, type, index), size_of(type), bits);
  }
  uint64_t get(uint32_t number, Type type, unsigned index) const {
    return read_bytes(element(number, type, index), size_of(type));
  }

  std::vector<Inst> code;
  Executable executable;
  Memory memory{{}};
  Dispatch dispatch{memory};
  Thread thread{executable, dispatch};
};

// Sources are scalars in r2, r3 and r4, the result is in r1, and `A:t` is short for `r2<0;1,0>:t`.
struct Example {
  const char* text;
  std::array<uint64_t, 3> sources;
  uint64_t result;
  uint32_t control = keep_denormals;
};

constexpr uint64_t minus(uint32_t value) { return 0U - value; }
constexpr uint64_t one = 0x3F800000, nan = 0x7FC00000, negative = 0x80000000;

// clang-format off
constexpr Example examples[] = {
  {"mov R:q A:w", {0x8000}, 0xFFFFFFFFFFFF8000}, {"mov R:q A:uw", {0x8000}, 0x8000},
  {"mov (sat)R:ub A:d", {300}, 255}, {"mov (sat)R:w A:d", {minus(40000)}, 0x8000},
  {"mov R:q -A:d", {0x80000000}, 0xFFFFFFFF80000000}, {"mov R:d (abs)A:d", {minus(5)}, 5},
  {"add R:uq A:ud B:ud", {0xFFFFFFFF, 2}, 0x100000001}, {"add (sat)R:d A:d B:d", {0x7FFFFFFF, 1}, 0x7FFFFFFF},
  {"add R:ud A:ud -B:ud", {1, 3}, minus(2)}, {"avg R:ud A:ud B:ud", {0xFFFFFFFF, 0xFFFFFFFE}, 0xFFFFFFFF},
  {"mul R:q A:d B:d", {minus(3), 0x40000000}, 0xFFFFFFFF40000000}, {"mul R:d A:d B:uw", {minus(1), 0xFFFF}, 0xFFFF0001},
  {"and R:ud A:ud ~B:ud", {0xFF, 0x0F}, 0xF0}, {"or R:ud A:ud B:ud", {5, 3}, 7}, {"xor R:ud A:ud B:ud", {5, 3}, 6},
  {"not R:uw A:uw", {0xF0}, 0xFF0F},
  {"shl R:w A:w B:w", {1, 16}, 0}, {"shl R:d A:d B:d", {1, 33}, 2}, {"shl R:q A:d B:d", {3, 32}, 0x300000000},
  {"shr R:d A:uq B:d", {0x500000000, 32}, 5}, {"shr R:d A:d B:d", {minus(1), 28}, 15}, {"asr R:d A:d B:d", {minus(9), 1}, minus(5)},
  {"cmp (lt)f0.0 R:d A:d B:ud", {minus(1), 1}, minus(1)}, {"cmp (lt)f0.0 R:d A:ud B:ud", {minus(1), 1}, 0},
  {"sel (lt)f0.0 R:d A:d B:d", {minus(1), 1}, minus(1)}, {"sel (ge)f0.0 R:uw A:uw B:uw", {0x8000, 1}, 0x8000},
  {"lzd R:ud A:ud", {0}, 32}, {"lzd R:ud A:ud", {0x100}, 23}, {"cbit R:ud A:ud", {0xF0F1}, 9},
  {"fbl R:ud A:ud", {0x50}, 4}, {"fbl R:ud A:ud", {0}, minus(1)}, {"fbh R:ud A:ud", {minus(1)}, 0},
  {"fbh R:ud A:d", {minus(1)}, minus(1)}, {"fbh R:ud A:d", {minus(3)}, 30}, {"bfrev R:ud A:ud", {0x12345678}, 0x1E6A2C48},
  {"bfe R:d r2<0;0>:d r3<0;0>:d r4<0>:d", {4, 8, 0xA00}, minus(6)}, {"bfe R:ud r2<0;0>:ud r3<0;0>:ud r4<0>:ud", {36, 8, 0xFA00}, 10},
  {"bfi1 R:ud A:ud B:ud", {4, 8}, 0xF00}, {"bfi2 R:ud r2<0;0>:ud r3<0;0>:ud r4<0>:ud", {0xF00, 0x35, 0xAAAA}, 0xA5AA},
  {"math.iqot R:d A:d B:d", {minus(7), 2}, minus(3)}, {"math.irem R:d A:d B:d", {minus(7), 2}, minus(1)},
  {"math.iqot R:ud A:ud B:ud", {minus(7), 2}, 0x7FFFFFFC}, {"math.iqot R:d A:d B:d", {0x80000000, minus(1)}, 0x80000000},
  {"math.iqot R:ud A:ud B:ud", {7, 0}, minus(1)},
  {"mul acc0<1>:ud A:ud B:uw\nmach R:ud A:ud B:ud {AccWrEn}", {0xFFFFFFFF, 0xFFFFFFFF}, 0xFFFFFFFE},
  {"mul acc0<1>:d A:d B:uw\nmach R:d A:d B:d {AccWrEn}", {0x12345678, minus(0x10001)}, minus(0x1235)},
  {"mul acc0<1>:d A:d B:uw\nmach R:d A:d B:d {AccWrEn}\nmov R:d acc0<0;1,0>:d", {0x10003, 0x20005}, 0xB000F},
  {"addc R:ud A:ud B:ud {AccWrEn}\nmov R:ud acc0<0;1,0>:ud", {0xFFFFFFFF, 1}, 1},
  {"subb R:ud A:ud B:ud {AccWrEn}\nmov R:ud acc0<0;1,0>:ud", {1, 2}, 1}, {"subb R:ud A:ud B:ud {AccWrEn}", {1, 2}, minus(1)},
  {"mov acc0<1>:w A:w\nmac R:w A:w B:w", {3, 4}, 15},
  // The result is tested after its conversion to the destination's type.
  {"add (eq)f1.1 null<1>:uw A:uw B:uw\n(f1.1) sel R:d A:d 7:d", {0xFFFF, 1}, 0xFFFF},
  {"mov R:f -A:f", {0x7F800001}, 0xFF800001}, {"mov R:f -(abs)A:f", {one}, one | negative},
  {"mov (sat)R:f A:f", {nan}, 0}, {"mov (sat)R:f A:f", {0x40000000}, one}, {"mov (sat)R:f A:f", {one | negative}, 0},
  {"sel (lt)f0.0 R:f A:f B:f", {one, nan}, one}, {"sel (ge)f0.0 R:f A:f B:f", {nan, one}, one},
  {"cmp (ne)f0.0 R:f A:f B:f", {nan, nan}, minus(1)}, {"cmp (ge)f0.0 R:f A:f B:f", {nan, one}, 0},
  {"cmp (eq)f0.0 R:f A:f B:f", {negative, 0}, minus(1)}, {"cmp (un)f0.0 R:f A:f B:f", {one, nan}, minus(1)},
  {"sel (gt)f0.0 R:f A:f B:f", {one, nan}, nan}, {"sel (ne)f0.0 R:f A:f B:f", {nan, one}, nan},
  {"csel (gt)f0.0 R:f r2<0;0>:f r3<0;0>:f r4<0>:f", {5, 6, one}, 5}, {"frc R:f A:f", {0xBFA00000}, 0x3F400000},
  {"lrp R:f r2<0;0>:f r3<0;0>:f r4<0>:f", {0x3E800000, 0x41000000, 0x40800000}, 0x40A00000},
  {"mov R:f 0xC8:vf", {}, 0xC0400000}, {"mov R:w 0xE:v", {}, 0xFFFE}, {"mov R:w 0xE:uv", {}, 14},
  {"math.inv R:f A:f", {0x40400000}, 0x3EAAAAAB}, {"math.sqt R:f A:f", {0x40000000}, 0x3FB504F3},
  {"math.rsqt R:f A:f", {0x40800000}, 0x3F000000}, {"math.exp R:f A:f", {0x40400000}, 0x41000000},
  {"math.log R:f A:f", {0x41000000}, 0x40400000}, {"math.sin R:f A:f", {one}, 0x3F576AA4},
  {"math.cos R:f A:f", {one}, 0x3F0A5140}, {"math.fdiv R:hf A:hf B:hf", {0x3C00, 0x4200}, 0x3555},
  {"math.pow R:f A:f B:f", {0x40400000, 0x40000000}, 0x41100000},
  // With cr0 clear, arithmetic flushes denormal sources and results, and conversions keep them.
  {"add R:f A:f B:f", {negative | 1, negative | 1}, negative, 0}, {"mul R:f A:f B:f", {0x00800000, 0x3F000000}, 0, 0},
  {"add R:df A:df B:df", {1, 1}, 2, FloatControl::keep_df_denormals}, {"add R:hf A:hf B:hf", {1, 1}, 0, 0},
  {"rndu R:f A:f", {1}, 0, 0}, {"mov R:f A:hf", {1}, 0x33800000, 0},
};
// clang-format on

std::vector<Inst> parse_example(const std::string& lines) {
  std::string text = "(W) ";
  bool has_size = false, in_predicate = false;
  for (const char c : lines) {
    if (c == ' ' && !in_predicate && !std::exchange(has_size, true)) text += " (1)";
    if (c == '(' || c == ' ') in_predicate = c == '(' && !has_size;
    if (c == '\n') has_size = false;
    text += c;
  }
  for (const auto& [from, to] : {std::pair("R:", "r1<1>:"), {"A:", "r2<0;1,0>:"}, {"B:", "r3<0;1,0>:"}}) {
    for (size_t at = text.find(from); at != std::string::npos; at = text.find(from)) text.replace(at, 2, to);
  }
  return decode(gen9::device, iga::assemble(text).or_throw()).or_throw();
}

TEST(Alu, WorkedExamples) {
  for (const Example& example : examples) {
    SCOPED_TRACE(example.text);
    const std::vector<Inst> code = parse_example(example.text);
    for (const Paths paths : {Paths::general_only, Paths::fastest}) {
      Bench bench(code, Level::selected, paths);
      for (unsigned k = 0; k < 3; ++k) bench.put(2 + k, Type::uq, 0, example.sources[k]);
      bench.thread.set(Storage::control, example.control);
      bench.thread.run();
      EXPECT_EQ(bench.get(1, code.back().dst.type, 0), example.result);
    }
  }
}

// All that an instruction can change, or why it stopped.
Bytes state_after(const Inst& inst, Level level, Paths paths, uint64_t seed, bool& vectorized) {
  Random random(seed);
  Bench bench({inst}, level, paths, random.percent(50) ? ~0U : static_cast<uint32_t>(random.next()));
  for (unsigned k = 0; k < source_count(inst); ++k) {
    const Operand& operand = inst.src[k];
    if (operand.file != File::grf) continue;
    for (unsigned i = 0; i < 32; ++i) bench.put(operand.number, operand.type, i, random_element(random, operand.type));
  }
  bench.thread.set(Storage::control, random.pick({keep_denormals, keep_denormals, 0U, random.below(0x800) & ~1U}));
  vectorized = bench.executable.steps[0].run !=
               Executable(gen9::device, bench.code, level, 128, Paths::general_only).steps[0].run;
  try {
    bench.thread.run();
  } catch (const StopRun& stop) {
    return {stop.message.begin(), stop.message.end()};
  }
  const uint8_t* bytes = bench.thread.bytes;
  Bytes state(bytes + Storage::grf, bytes + bench.executable.immediates_offset());
  state.insert(state.end(), bytes, bytes + Storage::channel_enable);
  return state;
}

class AluPaths : public testing::TestWithParam<Level> {};

TEST_P(AluPaths, VectorStepsAgreeWithTheGeneralPath) {
  if (!vector_steps()) GTEST_SKIP() << "this processor runs only the general path";
  Random random(3);
  constexpr int count = 15000;
  int vectorized_count = 0;
  std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  std::erase_if(targets, [](int64_t target) { return hwy::SetSupportedTargetsForTest(target), !vector_steps(); });
  for (int i = 0; i < count; ++i) {
    hwy::SetSupportedTargetsForTest(targets[i % targets.size()]);
    const Inst inst = random_alu_inst(random, GetParam(), 12);
    bool vectorized = false;
    const Bytes fast = state_after(inst, GetParam(), Paths::fastest, i, vectorized);
    if (!vectorized) continue;
    ++vectorized_count;
    ASSERT_TRUE(fast == state_after(inst, GetParam(), Paths::general_only, i, vectorized))
        << to_string(gen9::device, inst);
  }
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_GT(vectorized_count, count / 5);
}
INSTANTIATE_TEST_SUITE_P(Levels, AluPaths, testing::Values(Level::selected, Level::allocated, Level::outside));

TEST(Alu, AllocatedCodeRunsTwoRegistersAsTwoHalves) {
  const std::vector<Inst> code =
      decode(gen9::device, iga::assemble("mov (16) r3<1>:ud r2<8;8,1>:ud").or_throw()).or_throw();
  for (const auto& [level, expected] : {std::pair(Level::legalized, 8U), {Level::allocated, 0U}}) {
    Bench bench(code, level, Paths::fastest);
    for (unsigned i = 0; i < 16; ++i) bench.put(2, Type::ud, i, i);
    bench.thread.run();
    EXPECT_EQ(bench.get(4, Type::ud, 0), expected);
  }
}

struct Number {
  explicit Number(mpfr_prec_t precision = 64) { mpfr_init2(value, precision); }
  Number(const Number&) = delete;
  ~Number() { mpfr_clear(value); }
  mpfr_t value;
};

struct FloatFormat {
  int precision, bias;
};
FloatFormat format_of(Type type) {
  return type == Type::hf ? FloatFormat{11, 15} : type == Type::f ? FloatFormat{24, 127} : FloatFormat{53, 1023};
}

void set_number(Number& number, uint64_t bits, Type type) {
  const unsigned width = 8 * size_of(type);
  if (!is_float(type)) {
    is_signed(type) ? mpfr_set_sj(number.value, sign_extend(bits, width), MPFR_RNDN)
                    : mpfr_set_uj(number.value, bits, MPFR_RNDN);
    return;
  }
  const auto [precision, bias] = format_of(type);
  const auto exponent = static_cast<int>((bits & low_mask(width - 1)) >> (precision - 1));
  const uint64_t fraction = bits & low_mask(precision - 1), leading = exponent == 0 ? 0 : sign_bit(precision);
  mpfr_set_uj_2exp(number.value, leading | fraction, std::max(exponent, 1) - bias - precision + 1, MPFR_RNDN);
  if (exponent == 2 * bias + 1) fraction == 0 ? mpfr_set_inf(number.value, 1) : mpfr_set_nan(number.value);
  mpfr_setsign(number.value, number.value, bits >> (width - 1) != 0, MPFR_RNDN);
}

// MPFR's ternary value.
int compute(Opcode op, mpfr_ptr result, const std::array<Number, 3>& in, mpfr_rnd_t mode) {
  switch (op) {
    case Opcode::add: return mpfr_add(result, in[0].value, in[1].value, mode);
    case Opcode::mul: return mpfr_mul(result, in[0].value, in[1].value, mode);
    case Opcode::mad: return mpfr_fma(result, in[1].value, in[2].value, in[0].value, mode);
    case Opcode::rndu: return mpfr_rint_ceil(result, in[0].value, mode);
    case Opcode::rndd: return mpfr_rint_floor(result, in[0].value, mode);
    case Opcode::rnde: return mpfr_rint_roundeven(result, in[0].value, mode);
    case Opcode::rndz: return mpfr_rint_trunc(result, in[0].value, mode);
    default: return mpfr_set(result, in[0].value, mode);
  }
}

bool matches_mpfr(Opcode op, const std::array<Number, 3>& in, mpfr_rnd_t mode, Type type, uint64_t bits) {
  if (!is_float(type)) {
    const unsigned width = 8 * size_of(type);
    const auto most = static_cast<intmax_t>(low_mask(width - 1));
    if (!is_signed(type)) return bits == std::min<uint64_t>(mpfr_get_uj(in[0].value, MPFR_RNDZ), low_mask(width));
    return sign_extend(bits, width) == std::clamp(mpfr_get_sj(in[0].value, MPFR_RNDZ), -most - 1, most);
  }
  const auto [precision, bias] = format_of(type);
  Number expected(precision), actual;
  int ternary = compute(op, expected.value, in, mode);
  const mpfr_exp_t least = mpfr_get_emin(), most = mpfr_get_emax();
  mpfr_set_emin(3 - bias - precision);
  mpfr_set_emax(bias + 1);
  ternary = mpfr_check_range(expected.value, ternary, mode);
  mpfr_subnormalize(expected.value, ternary, mode);
  mpfr_set_emin(least);
  mpfr_set_emax(most);
  set_number(actual, bits, type);
  if (mpfr_nan_p(expected.value)) return mpfr_nan_p(actual.value);
  return mpfr_equal_p(expected.value, actual.value) && mpfr_signbit(expected.value) == mpfr_signbit(actual.value);
}

void compare_with_mpfr(Opcode op, Type to, Type from, int rounds) {
  constexpr std::array modes{MPFR_RNDN, MPFR_RNDU, MPFR_RNDD, MPFR_RNDZ};
  Inst inst{.op = op, .exec_size = 32, .dst = destination(File::grf, 0, to)};
  for (unsigned k = 0; k < source_count(inst); ++k) inst.src[k] = source(File::grf, 8 * (k + 1), from, 0, strided(1));
  Random random(4);
  std::array<Number, 3> in;
  for (int round = 0; round < rounds; ++round) {
    const unsigned mode = round % 5 % 4;  // The fifth is to nearest again, in vector steps.
    Bench bench({inst}, Level::selected, round % 5 == 4 ? Paths::fastest : Paths::general_only);
    for (unsigned i = 0; i < 32; ++i) {
      for (unsigned k = 0; k < 3; ++k) bench.put(8 * (k + 1), from, i, random_element(random, from));
    }
    bench.thread.set(Storage::control, keep_denormals | mode << 4);
    bench.thread.run();
    for (unsigned i = 0; i < 32; ++i) {
      for (unsigned k = 0; k < 3; ++k) set_number(in[k], bench.get(8 * (k + 1), from, i), from);
      ASSERT_TRUE(matches_mpfr(op, in, modes[mode], to, bench.get(0, to, i)))
          << to_string(gen9::device, inst) << std::hex << " in mode " << mode << " of " << bench.get(8, from, i) << " "
          << bench.get(16, from, i) << " " << bench.get(24, from, i) << " gives " << bench.get(0, to, i);
    }
  }
}

constexpr std::array float_types{Type::hf, Type::f, Type::df};

TEST(Mpfr, Arithmetic) {
  for (const Type type : float_types) {
    for (const Opcode op : {Opcode::add, Opcode::mul, Opcode::mad}) compare_with_mpfr(op, type, type, 750);
  }
}

TEST(Mpfr, RoundingToIntegers) {
  for (const Type type : float_types) {
    for (const Opcode op : {Opcode::rndu, Opcode::rndd, Opcode::rnde, Opcode::rndz})
      compare_with_mpfr(op, type, type, 100);
  }
}

TEST(Mpfr, Conversions) {
  for (const Type type : float_types) {
    for (const Type other : float_types) compare_with_mpfr(Opcode::mov, type, other, 200);
    for (const Type integer : {Type::b, Type::ub, Type::w, Type::uw, Type::d, Type::ud, Type::q, Type::uq}) {
      compare_with_mpfr(Opcode::mov, type, integer, 50);
      compare_with_mpfr(Opcode::mov, integer, type, 50);
    }
  }
}

}  // namespace
}  // namespace lockstep::simulator
