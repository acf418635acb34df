// Walks the table of OpenCL's built-ins through the reference run. The bounds here are a second reading of the
// specification, and the real results are MPFR's or worked by hand.
#include "interpreter/accuracy/opencl.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
// After <cstdint>, on which its declarations depend.
#include <mpfr.h>

#include "compiler/ir/floats.h"
#include "compiler/spirv/opencl_calls.h"
#include "interpreter/accuracy/edges_testing.h"
#include "oracle/reference/compare.h"
#include "oracle/test/snippet_testing.h"

namespace lockstep::interpreter {
namespace {

using testing::has_edges;
using testing::legal_floats;
using testing::ulp_of;
using Numbers = std::vector<double>;
using Vectors = std::vector<Numbers>;

constexpr double inf = HUGE_VAL, nan = NAN, none = -1;

// IR that calls the built-in. %f is that component of the result, as a float.
std::string call(const std::string& name, unsigned bits, const Vectors& arguments, unsigned component = 0) {
  const std::string head = "language opencl\n";
  if (!spirv::opencl_call_named(name)) {
    const std::string first = fmt::format("{}%f = {} exact preserve {:#x}:f{}", head,
                                          name == "divide" ? "fdiv"
                                          : name == "sqrt" ? "fsqrt"
                                                           : "frsq",
                                          ir::from_double(arguments[0][0], bits), bits);
    return name != "divide" ? first : fmt::format("{}, {:#x}:f{}", first, ir::from_double(arguments[1][0], bits), bits);
  }
  const std::string_view signature = spirv::opencl_call_named(name)->signature;
  const size_t width = arguments[0].size();
  const auto type = [&](char letter) {
    const std::string scalar = letter == 'f' || letter == 's' ? fmt::format("f{}", bits) : "u32";
    return width == 1 || letter == 's' ? scalar : fmt::format("{}x{}", scalar, width);
  };
  std::vector<std::string> parameters, values;
  std::string body;
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::vector<std::string> parts;
    for (const double part : arguments[i]) {
      parts.push_back(signature[2 + i] == 'f' ? fmt::format("{:#x}:f{}", ir::from_double(part, bits), bits)
                                              : fmt::format("{}:u32", static_cast<int>(part)));
    }
    body += fmt::format("%a{} = {} {}\n", i, width == 1 ? "mov" : "vec", fmt::join(parts, ", "));
    parameters.push_back(fmt::format("%p{}: {}", i, type(signature[2 + i])));
    values.push_back(fmt::format("%a{}", i));
  }
  const bool gives_float = signature[0] == 'f' || signature[0] == 's';
  return fmt::format(
      "{0}function @__opencl_{1}({2}) -> {3} {{\nreturn undef\n}}\n{4}%r = call @__opencl_{1}({5})\n"
      "%f = {6}.f{7} {8}%r.{9}",
      head, name, fmt::join(parameters, ", "), type(signature[0]), body, fmt::join(values, ", "),
      gives_float ? "mov" : "i2f", bits, gives_float ? "" : "exact preserve ", "xyzw"[component]);
}

std::optional<FloatSet> legal(const std::string& name, unsigned bits, const Numbers& arguments) {
  Vectors scalars;
  for (const double argument : arguments) scalars.push_back({argument});
  return legal_floats(call(name, bits, scalars), bits, Rules::opencl);
}

std::string text_of(const std::optional<FloatSet>& set) { return set ? set->to_string() : "anything"; }

using Unary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
using Binary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

long double exactly(Binary function, double x, double y) {
  mpfr_t a, b;
  mpfr_inits2(200, a, b, nullptr);
  mpfr_set_d(a, x, MPFR_RNDN);
  mpfr_set_d(b, y, MPFR_RNDN);
  function(a, a, b, MPFR_RNDN);
  const long double result = mpfr_get_ld(a, MPFR_RNDN);
  mpfr_clears(a, b, nullptr);
  return result;
}

template <Unary function>
int of_x(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr /*y*/, mpfr_rnd_t rounding) {
  return function(result, x, rounding);
}
int root(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr n, mpfr_rnd_t rounding) {
  return mpfr_rootn_si(result, x, mpfr_get_si(n, rounding), rounding);
}
int reciprocal(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) { return mpfr_ui_div(result, 1, x, rounding); }
template <bool to_degrees>
int in_other_unit(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_t factor;
  mpfr_init2(factor, 200);
  mpfr_const_pi(factor, rounding);
  mpfr_div_ui(factor, factor, 180, rounding);
  const int inexact = (to_degrees ? mpfr_div : mpfr_mul)(result, x, factor, rounding);
  mpfr_clear(factor);
  return inexact;
}

struct Bounded {
  std::string name;
  Binary function;
  std::array<double, 3> ulps;  // For halves, floats and doubles.
  Numbers arguments{0.6875};
};

std::vector<Bounded> bounded_functions() {
  const Numbers pair{0.6875, 1.375}, power{0.6875, 3};
  std::vector<Bounded> all{
      {"acos", of_x<mpfr_acos>, {2, 4, 4}},      {"acosh", of_x<mpfr_acosh>, {2, 4, 4}, {1.375}},
      {"acospi", of_x<mpfr_acospi>, {2, 5, 5}},  {"asin", of_x<mpfr_asin>, {2, 4, 4}},
      {"asinh", of_x<mpfr_asinh>, {2, 4, 4}},    {"asinpi", of_x<mpfr_asinpi>, {2, 5, 5}},
      {"atan", of_x<mpfr_atan>, {2, 5, 5}},      {"atan2", mpfr_atan2, {2, 6, 6}, pair},
      {"atanh", of_x<mpfr_atanh>, {2, 5, 5}},    {"atan2pi", mpfr_atan2pi, {2, 6, 6}, pair},
      {"atanpi", of_x<mpfr_atanpi>, {2, 5, 5}},  {"cbrt", of_x<mpfr_cbrt>, {2, 2, 2}},
      {"cos", of_x<mpfr_cos>, {2, 4, 4}, {999}}, {"cosh", of_x<mpfr_cosh>, {2, 4, 4}},
      {"cospi", of_x<mpfr_cospi>, {2, 4, 4}},    {"degrees", of_x<in_other_unit<true>>, {2, 2, 2}},
      {"erf", of_x<mpfr_erf>, {4, 16, 16}},      {"erfc", of_x<mpfr_erfc>, {4, 16, 16}},
      {"exp", of_x<mpfr_exp>, {2, 3, 3}},        {"exp2", of_x<mpfr_exp2>, {2, 3, 3}},
      {"exp10", of_x<mpfr_exp10>, {2, 3, 3}},    {"expm1", of_x<mpfr_expm1>, {2, 3, 3}},
      {"hypot", mpfr_hypot, {2, 4, 4}, pair},    {"log", of_x<mpfr_log>, {2, 3, 3}},
      {"log2", of_x<mpfr_log2>, {2, 3, 3}},      {"log10", of_x<mpfr_log10>, {2, 3, 3}},
      {"log1p", of_x<mpfr_log1p>, {2, 2, 2}},    {"pow", mpfr_pow, {4, 16, 16}, pair},
      {"pown", mpfr_pow, {4, 16, 16}, power},    {"powr", mpfr_pow, {4, 16, 16}, pair},
      {"rootn", root, {4, 16, 16}, power},       {"radians", of_x<in_other_unit<false>>, {2, 2, 2}},
      {"sin", of_x<mpfr_sin>, {2, 4, 4}, {999}}, {"rsqrt", of_x<mpfr_rec_sqrt>, {1, 2, 2}},
      {"sincos", of_x<mpfr_sin>, {2, 4, 4}},     {"sincos_cosine", of_x<mpfr_cos>, {2, 4, 4}},
      {"sinh", of_x<mpfr_sinh>, {2, 4, 4}},      {"sinpi", of_x<mpfr_sinpi>, {2, 4, 4}},
      {"tan", of_x<mpfr_tan>, {2.5, 5, 5}},      {"sqrt", of_x<mpfr_sqrt>, {1.5, 3, 0.5}},
      {"tanh", of_x<mpfr_tanh>, {2, 5, 5}},      {"divide", mpfr_div, {1, 2.5, 0.5}, {1.375, 3}},
      {"tanpi", of_x<mpfr_tanpi>, {2, 6, 6}},    {"tgamma", of_x<mpfr_gamma>, {4, 16, 16}},
      {"lgamma", nullptr, {none, none, none}},   {"lgamma_r", nullptr, {none, none, none}},
  };
  std::vector<Bounded> cheap{{"recip", of_x<reciprocal>}};
  for (const char* name :
       {"cos", "divide", "exp", "exp2", "exp10", "log", "log2", "log10", "powr", "rsqrt", "sin", "sqrt", "tan"}) {
    cheap.push_back(*std::ranges::find(all, name, &Bounded::name));
  }
  for (const Bounded& one : cheap) {
    all.push_back({"half_" + one.name, one.function, {none, 8192, none}, one.arguments});
    all.push_back({"native_" + one.name, one.function, {none, none, none}, one.arguments});
  }
  return all;
}

// A tolerance, or ulps that grow with the width. All results are exact.
struct Worked {
  std::string name;
  Vectors arguments;
  long double real;
  std::array<double, 3> error;
  bool is_absolute = false;
};

std::vector<Worked> worked_functions() {
  const Numbers to{2, 3, 6}, origin{0, 0, 0};
  return {
      {"length", {to}, 7, {1.75, 4.25, 8.5}},
      {"distance", {to, origin}, 7, {6, 8.5, 11.5}},
      {"normalize", {to}, 2.0L / 7, {4, 5, 7.5}},
      {"fast_length", {to}, 7, {none, 8194.5, none}},
      {"fast_distance", {to, origin}, 7, {none, 8197.5, none}},
      {"fast_normalize", {to}, 2.0L / 7, {none, 8195, none}},
      {"dot", {to, {1, 1, 1}}, 11, {180 * 0x1p-10, 180 * 0x1p-23, 180 * 0x1p-23}, true},
      {"cross", {to, {1, 1, 1}}, -3, {108 * 0x1p-10, 108 * 0x1p-23, 108 * 0x1p-23}, true},
      {"mix", {{1}, {3}, {0.25}}, 1.5, {none, 1e-3, none}, true},
      {"smoothstep", {{0}, {4}, {1}}, 0.15625, {none, 1e-5, none}, true},
  };
}

struct Exact {
  std::string name;
  Numbers arguments;
  std::string results;
};

// Each holds for all three widths.
std::vector<Exact> exact_results() {
  return {
      {"copysign", {3, -0.0}, "-3"},
      {"copysign", {3, nan}, "anything"},
      {"fdim", {5, 3}, "2"},
      {"fdim", {3, 5}, "+0"},
      {"fmod", {-7, 2}, "-1"},
      {"remainder", {7, 2}, "-1"},
      {"remquo", {7, 2}, "-1"},
      {"remquo_quotient", {-7, 2}, "-4"},
      {"remquo_quotient", {inf, 2}, "+0"},
      {"remquo_quotient", {999, 2}, "anything"},
      {"fract", {-1.25}, "0.75"},
      {"fract", {-inf}, "-0"},
      {"fract_floor", {-1.25}, "-2"},
      {"frexp", {12}, "0.75"},
      {"frexp_exponent", {12}, "4"},
      {"frexp_exponent", {inf}, "+0"},
      {"ilogb", {12}, "3"},
      {"ilogb", {0}, "anything"},
      {"logb", {0}, "-inf"},
      {"lgamma_r_sign", {-0.5}, "-1"},
      {"lgamma_r_sign", {-2}, "+0"},
      {"maxmag", {2, -3}, "-3"},
      {"minmag", {2, -3}, "2"},
      {"maxmag", {0, -0.0}, "+0 or -0"},
      {"modf", {-2}, "-0"},
      {"modf_whole", {-2.5}, "-2"},
      {"nan", {1}, "NaN"},
      {"nextafter", {2, 2}, "2"},
      {"round", {2.5}, "3"},
      {"round", {-0.25}, "-0"},
      {"fclamp", {nan, 1, 2}, "1"},
      {"fclamp", {1, 3, 2}, "anything"},
      {"fmax_common", {1, 2}, "2"},
      {"fmax_common", {nan, 2}, "anything"},
      {"fmin_common", {1, 2}, "1"},
      {"fmin_common", {1, inf}, "anything"},
      {"sign", {nan}, "+0"},
      {"sign", {-0.0}, "-0"},
      {"step", {2, 2}, "1"},
      {"step", {2, 1}, "+0"},
      // Prescribed results get no allowance.
      {"sin", {-0.0}, "-0"},
      {"sin", {inf}, "NaN"},
      {"cos", {0}, "1"},
      {"log", {1}, "+0"},
      {"log", {0}, "-inf"},
      {"exp", {-inf}, "+0"},
      {"sinpi", {-3}, "-0"},
      {"cospi", {2.5}, "+0"},
      {"tanpi", {1}, "-0"},
      {"tanpi", {1.5}, "-inf"},
      {"atan2pi", {inf, -inf}, "0.75"},
      {"pown", {nan, 0}, "1"},
      {"powr", {0, 0}, "NaN"},
      {"rootn", {-0.0, -3}, "-inf"},
      {"rootn", {-8, 2}, "NaN"},
      {"divide", {-1, 0}, "-inf"},
      {"sqrt", {-0.0}, "-0"},
      {"hypot", {inf, nan}, "inf"},
      // Outside a domain.
      {"mix", {1, 2, 1.5}, "anything"},
      {"smoothstep", {2, 2, 1}, "anything"},
      {"half_powr", {-1, 2}, "anything"},
      // Those that are formulas of the IR.
      {"convert_signed", {-2.5}, "-2"},
      {"convert_signed", {inf}, "anything"},
      {"convert_unsigned", {2.5}, "2"},
      {"convert_unsigned", {-1}, "anything"},
      {"s_clamp", {5, -3, -2}, "-2"},
      {"s_clamp", {5, 3, -2}, "anything"},
      {"u_clamp", {5, 3, -2}, "5"},
      {"u_clamp", {5, 3, 2}, "anything"},
      {"s_mul24", {-0x800000, 0}, "+0"},
      {"s_mul24", {0x800000, 0}, "anything"},
      {"s_mul24", {-3, 5}, "-15"},
      {"s_mul24", {0x10000, 0x8000}, "anything"},
      {"s_mul24", {0x10000, 0x10000}, "anything"},
      {"u_mul24", {0x10000, 0x10000}, "+0"},
      {"s_mad24", {0x8000, 0x8000, -0x40000000}, "+0"},
      {"s_mad24", {0x8000, 0x8000, 0x40000000}, "anything"},
      {"s_mad24", {0x10000, -0x8000, -1}, "anything"},
      {"s_mad_hi", {0x10000, 0x10000, 2}, "3"},
      {"s_mad_hi", {0x10000, 0x10000, 0x7FFFFFFF}, "anything"},
      {"u_mul24", {0xFFFFFF, 0}, "+0"},
      {"u_mul24", {0, 0x1000000}, "anything"},
      {"s_mad24", {0x7FFFFF, 0, 3}, "3"},
      {"s_mad24", {0, -0x800001, 3}, "anything"},
      {"u_mad24", {2, 3, 4}, "10"},
      {"u_mad24", {-1, 3, 4}, "anything"},
      {"mad", {2, 3, 4}, "10"},
      {"dimension", {2}, "2"},
      {"dimension", {3}, "anything"},
  };
}

TEST(OpenclAccuracy, EachBoundEndsWhereTheSpecificationSays) {
  for (const unsigned bits : {16, 32, 64}) {
    for (const Bounded& one : bounded_functions()) {
      SCOPED_TRACE(fmt::format("{} on {} bits", one.name, bits));
      const double ulps = one.ulps[bits / 32];
      if (ulps == none) {
        EXPECT_EQ(text_of(legal(one.name, bits, one.arguments)), "anything");
        continue;
      }
      const long double real = exactly(one.function, one.arguments[0], one.arguments.back());
      const double slack = bits == 64 ? 1.01 : 1;  // For the error of a long double.
      EXPECT_TRUE(has_edges(legal(one.name, bits, one.arguments), bits, real, ulps * ulp_of(real, bits), slack));
    }
    for (const Worked& one : worked_functions()) {
      SCOPED_TRACE(fmt::format("{} on {} bits", one.name, bits));
      const auto set = legal_floats(call(one.name, bits, one.arguments), bits, Rules::opencl);
      const double error = one.error[bits / 32];
      if (error == none) {
        EXPECT_EQ(text_of(set), "anything");
        continue;
      }
      EXPECT_TRUE(has_edges(set, bits, one.real, one.is_absolute ? error : error * ulp_of(one.real, bits)));
    }
  }
}

TEST(OpenclAccuracy, ExactResultsAndDomains) {
  for (const unsigned bits : {16, 32, 64}) {
    for (const Exact& one : exact_results()) {
      EXPECT_EQ(text_of(legal(one.name, bits, one.arguments)), one.results)
          << fmt::format("{}({}) on {} bits", one.name, fmt::join(one.arguments, ", "), bits);
    }
  }
  EXPECT_TRUE(legal("half_sin", 32, {65536}));
  EXPECT_FALSE(legal("half_sin", 32, {65537}));
  EXPECT_EQ(text_of(legal("nextafter", 32, {1, 0})), "0.9999999403953552");
  EXPECT_EQ(text_of(legal("nextafter", 32, {-0x1p-149, 1})), "anything");
  EXPECT_EQ(text_of(legal("fract", 32, {-1e-30})), "0.9999999403953552");
  EXPECT_EQ(text_of(legal("mad", 32, {4097, 4097, -16785408})), "1 or +0");
}

TEST(OpenclAccuracy, NoBuiltInIsLeftOut) {
  std::set<std::string> tried;
  for (const Bounded& one : bounded_functions()) tried.insert(one.name);
  for (const Worked& one : worked_functions()) tried.insert(one.name);
  for (const Exact& one : exact_results()) tried.insert(one.name);
  for (const OpenclBound& row : opencl_bounds()) EXPECT_TRUE(tried.contains(std::string(row.name))) << row.name;
  for (const auto& row : spirv::opencl_calls()) EXPECT_TRUE(tried.contains(std::string(row.name))) << row.name;
}

TEST(OpenclAccuracy, OnlyFloatsAndHalvesMayBeFlushed) {
  EXPECT_EQ(text_of(legal("logb", 32, {0x1p-140})), "-inf or -140");
  EXPECT_EQ(text_of(legal("logb", 64, {0x1p-1040})), "-1040");
  EXPECT_EQ(text_of(legal("exp", 32, {100})), "[3.4028234663852886e+38, inf]");
}

TEST(OpenclAccuracy, AnInexactOperandWidensTheResult) {
  const auto of = [](const std::string& name, const std::string& operand) {
    std::string body = call(name, 32, {{0}});
    const std::string constant = "%a0 = mov 0x0:f32";
    body.replace(body.find(constant), constant.size(), operand);
    return legal_floats(body, 32, Rules::opencl);
  };
  const long double third = 1.0L / 3;
  EXPECT_TRUE(has_edges(of("exp", "%a0 = fdiv exact preserve 1.0, 3.0"), 32, std::exp(third), 3.2 * 0x1p-23, 1.2));
  // The sum may be anywhere within 0.6 of 1.5, so the sine may reach its peak between the ends.
  const std::string wide = "%big = fadd 1000000.0, 1.51\n%a0 = fsub %big, 1000000.0";
  ASSERT_TRUE(of("sin", wide));
  EXPECT_TRUE(of("sin", wide)->contains(ir::from_double(1, 32), 32));
  EXPECT_FALSE(of("tan", wide));
}

TEST(OpenclAccuracy, FastMathLeavesApproximationsFree) {
  EXPECT_FALSE(legal_floats(call("sin", 32, {{1}}), 32, Rules::opencl, {.fast_math = true}));
  EXPECT_EQ(text_of(legal_floats(call("round", 32, {{1.5}}), 32, Rules::opencl, {.fast_math = true})), "2");
}

}  // namespace
}  // namespace lockstep::interpreter
