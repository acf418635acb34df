// Walks the table of Vulkan's operations through the reference run. The bounds here are a second reading of the
// specification.
#include "interpreter/accuracy/vulkan.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <set>

#include "compiler/ir/floats.h"
#include "compiler/ir/signature.h"
#include "interpreter/accuracy/edges_testing.h"

namespace lockstep::interpreter {
namespace {

using testing::has_edges;
using testing::legal_floats;
using testing::ulp_of;

constexpr long double pi = std::numbers::pi_v<long double>;

// In `body`, T stands for the type.
std::optional<FloatSet> legal(std::string body, unsigned bits = 32) {
  for (size_t at = 0; (at = body.find('T', at)) != body.npos;) body.replace(at, 1, fmt::format("f{}", bits));
  return legal_floats(body, bits, Rules::vulkan);
}

std::string text(const std::string& body, unsigned bits = 32) {
  const std::optional<FloatSet> set = legal(body, bits);
  return set ? set->to_string() : "anything";
}

struct Bounded {
  std::string operation;  // Defines %f.
  long double real;
  double half, single;  // In ulps, or if negative an absolute error.
};

std::vector<Bounded> bounded_operations() {
  return {
      {"fdiv.T exact 5.0, 3.0", 5.0L / 3, 2.5, 2.5},
      {"fdiv.T exact 6.0, 3.0", 2, 1.25, 1.25},  // At a power of two the smaller spacing counts.
      {"frcp.T 3.0", 1.0L / 3, 2.5, 2.5},
      {"frsq.T 3.0", 1 / std::sqrt(3.0L), 2, 2},
      {"fexp.T 1.5", std::exp(1.5L), 4, 6},
      {"fexp2.T -2.5", std::exp2(-2.5L), 6, 8},
      {"flog.T 5.0", std::log(5.0L), 3, 3},
      {"flog.T 1.5", std::log(1.5L), -0x1p-7, -0x1p-21},
      {"flog2.T 5.0", std::log2(5.0L), 3, 3},
      {"flog2.T 0.75", std::log2(0.75L), -0x1p-7, -0x1p-21},
      {"fsin.T 3.0", std::sin(3.0L), -0x1p-7, -0x1p-11},
      {"fcos.T -1.0", std::cos(1.0L), -0x1p-7, -0x1p-11},
      {"fatan.T 1.0", pi / 4, 5, 4096},
      {"fatan2.T 1.0, -1.0", 3 * pi / 4, 5, 4096},
  };
}

// One step of the formula can err by `error` at least. We allow some multiple of the formula's whole error.
struct Inherited {
  std::string body;
  long double real, error;
  double slack;
};

const std::string vectors = "%v = vec 2.0, 3.0, 6.0\n%w = vec 0.1, 0.7, 0.3\n";
const std::string matrix = "%a = vec 0.1, 0.7\n%b = vec 3.0, 5.0\n%m = construct.matrix<2 x f32x2> %a, %b\n";
const std::string first_of_matrix = "\n%c = extract %r, 0\n%f = mov %c.x";
constexpr long double tenth = 0.1F, seven_tenths = 0.7F, three_tenths = 0.3F, u = 0x1p-23L;

std::vector<Inherited> inherited_operations() {
  const long double dot = 2 * tenth + 3 * seven_tenths + 6 * three_tenths;
  const std::string first = "\n%f = mov %r.x";
  return {
      {"%f = fsqrt 3.0", std::sqrt(3.0L), 4.5 * u, 1.5},
      {"%f = fpow 3.0, 2.5", std::pow(3.0L, 2.5L), 10.9 * 8 * u, 4},
      {"%f = fmod 7.5, 2.0", 1.5, u, 16},
      {"%f = frem -7.5, 2.0", -1.5, u, 16},
      {"%f = ffma exact 4097.0, 4097.0, -16785400.0", 9, 1, 1},
      {"%f = fradians 128.0", 128 * pi / 180, 1.8 * u, 16},
      {"%f = fdegrees 1.0", 180 / pi, 30 * u, 16},
      {"%f = ftan 1.0", std::tan(1.0L), 0x1p-11 * 4.7, 3.1},
      {"%f = fasin 0.5", pi / 6, 2048 * u, 3.1},
      {"%f = facos 0.5", pi / 3, 4096 * u, 3.1},
      {"%f = fsinh 1.0", std::sinh(1.0L), 5.6 * u, 6},
      {"%f = fcosh 1.0", std::cosh(1.0L), 5.6 * u, 6},
      {"%f = ftanh 1.0", std::tanh(1.0L), 7 * u, 8},
      {"%f = fasinh 3.0", std::asinh(3.0L), 3 * u, 12},
      {"%f = facosh 3.0", std::acosh(3.0L), 3 * u, 12},
      {"%f = fatanh 0.25", std::atanh(0.25L), 2 * u, 12},
      {"%f = fmix 3.0, 5.0, 0.1", 3 + 2 * tenth, 2 * u, 12},
      {"%f = fsmoothstep 0.0, 4.0, 1.0", 0.15625, 0.6 * u, 40},
      {vectors + "%f = fdot %v, %w", dot, 4 * u, 8},
      {vectors + "%f = flength %v", 7, 4.5 * 4 * u, 6},
      {vectors + "%z = vec 0.0, 0.0, 0.0\n%f = fdistance %v, %z", 7, 4.5 * 4 * u, 6},
      {vectors + "%r = fnormalize %v" + first, 2.0L / 7, 0.5 * u, 8},
      {vectors + "%r = fcross %v, %w" + first, 3 * three_tenths - 6 * seven_tenths, 4 * u, 8},
      {vectors + "%r = freflect %v, %w" + first, 2 - 2 * dot * tenth, u, 40},
      {"%i = vec 0.5, -0.5\n%n = vec 0.0, 1.0\n%r = frefract.f32x2 %i, %n, 0.5\n%f = mov %r.y", -std::sqrt(0.8125L),
       2 * u, 32},
      {matrix + "%r = matrix_times_vector.f32x2 %m, %b" + first, 3 * tenth + 15, 8 * u, 8},
      {matrix + "%r = vector_times_matrix.f32x2 %b, %m" + first, 3 * tenth + 5 * seven_tenths, 2 * u, 8},
      {matrix + "%r = matrix_times_matrix.matrix<2 x f32x2> %m, %m" + first_of_matrix, tenth * tenth + 3 * seven_tenths,
       2 * u, 8},
      {"%r = unpack_unorm4x8.f32x4 3" + first, 3.0L / 255, 2.5 * u / 128, 5},
      {"%r = unpack_snorm4x8.f32x4 3" + first, 3.0L / 127, 2.5 * u / 64, 5},
      {"%r = unpack_unorm2x16.f32x2 3" + first, 3.0L / 65535, 2.5 * u / 32768, 5},
      {"%r = unpack_snorm2x16.f32x2 3" + first, 3.0L / 32767, 2.5 * u / 16384, 5},
  };
}

using Cases = std::vector<std::pair<std::string, std::string>>;

// Correct results, correctly rounded ones, and those that are free.
Cases listed_results() {
  const std::string neighbours = "16777216 or 16777218", as_float = "\n%f = u2f.f32 %i",
                    as_number = "\n%f = b2f.f32 %t";
  const std::string four = "%v = vec 0.25, 0.0, 0.0, 0.0\n", two = "%v = vec 0.25, 0.0\n";
  const std::string toward_zero = "float_controls f32 toward_zero\n";
  return {
      {"%f = fadd 16777216.0, 1.5", neighbours},
      {"%f = fsub 16777218.0, 0.5", neighbours},
      {"%f = fmul 4097.0, 4097.0", "16785408 or 16785410"},
      {"%f = i2f.f32 16777217", neighbours},
      {"%f = u2f.f32 16777217", neighbours},
      {"%f = f2f.f32 16777217.0:f64", neighbours},
      {matrix + "%r = matrix_times_scalar.matrix<2 x f32x2> %m, 3.0" + first_of_matrix,
       "0.29999998211860657 or 0.30000001192092896"},
      {matrix + "%r = outer_product.matrix<2 x f32x2> %a, %b" + first_of_matrix,
       "0.29999998211860657 or 0.30000001192092896"},
      // A declared mode binds each single step, but not steps that may be rearranged.
      {toward_zero + "%f = fadd 16777216.0, 1.5", "16777216"},
      {toward_zero + "%f = fmul 4097.0, -4097.0", "-16785408"},
      {toward_zero + "%f = i2f.f32 16777219", "16777218"},
      {toward_zero + "%f = f2f.f32 16777219.5:f64", "16777218"},
      {toward_zero + "%f = fldexp partial 3.0, 2", "12"},
      {toward_zero + "%s = fadd 16777216.0, 1.5\n%d = fsub %s, 16777216.0\n%t = flt %d, 1.0" + as_number, "anything"},
      {toward_zero + "%f = fquantize16 2049.0", "2048 or 2050"},
      {"float_controls f16 toward_zero\n%v = vec 2049.0, 0.0\n%i = pack_half2x16.u32 %v" + as_float, "anything"},
      {"%v = vec 2.0, 0.0\n%i = pack_half2x16.u32 %v\n%h = u2u.u16 %i\n%f = u2f.f32 %h", "16384"},
      {"%v = vec 2.0, 0.0\n%i = pack_half2x16.u32 %v\n%h = ushr %i, 16\n%f = u2f.f32 %h", "anything"},
      {"float_controls f16 toward_zero\n%v = vec 2049.0, 0.0\n%i = pack_half2x16.u32 %v\n%r = unpack_half2x16.f32x2 "
       "%i\n%f = mov %r.x",
       "[2048, 2050]"},
      {"%r = unpack_half2x16.f32x2 0x4200\n%f = mov %r.x", "3"},
      {four + "%i = pack_unorm4x8.u32 %v" + as_float, "64"},
      {four + "%i = pack_snorm4x8.u32 %v" + as_float, "32"},
      {two + "%i = pack_unorm2x16.u32 %v" + as_float, "16384"},
      {two + "%i = pack_snorm2x16.u32 %v" + as_float, "8192"},
      {"%f = fneg 3.0", "-3"},
      {"%f = fabs -3.0", "3"},
      {"%f = fsign -3.0", "-1"},
      {"%f = fmin 3.0, 2.0", "2"},
      {"%f = fmax 3.0, 2.0", "3"},
      {"%f = fsat 3.0", "1"},
      {"%f = fclamp 3.0, 1.0, 2.0", "2"},
      {"%f = fclamp 3.0, 2.0, 1.0", "anything"},
      {"%f = frexp_sig 12.0", "0.75"},
      {"%i = frexp_exp 12.0" + as_float, "4"},
      {"%f = ffloor -2.5", "-3"},
      {"%f = fceil -2.5", "-2"},
      {"%f = ftrunc -2.5", "-2"},
      {"%f = fround_even 3.5", "4"},
      {"%f = fround 3.25", "3"},
      {"%f = fround 3.5", "3 or 4"},
      {"%q = fdiv 9.0, 3.0\n%f = fround %q", "3"},
      {"%f = ffract -2.25", "0.75"},
      {"%f = fmodf_fraction -2.25", "-0.25"},
      {"%f = fstep 2.0, 2.0", "1"},
      {"%i = f2i.u32 partial 3.75" + as_float, "3"},
      {"%i = f2u.u32 partial 3.75" + as_float, "3"},
      {"%t = feq 2.0, 2.0" + as_number, "1"},
      {"%t = fneu 2.0, 3.0" + as_number, "1"},
      {"%t = flt 2.0, 3.0" + as_number, "1"},
      {"%t = fge 3.0, 3.0" + as_number, "1"},
      {"%t = fisnan preserve nan" + as_number, "1"},
      {"%t = fisinf preserve inf" + as_number, "1"},
      {"%t = fisinf inf" + as_number, "anything"},
      {"subgroup_size 8\n%t = vote_equal preserve inf" + as_number, "1"},
      {vectors + "%r = ffaceforward %v, %w, %w\n%f = mov %r.x", "-2"},
      {matrix + "%r = transpose.matrix<2 x f32x2> %m\n%c = extract %r, 0\n%f = mov %c.y", "3"},
      {matrix + "%f = determinant.f32 %m", "anything"},
      {matrix + "%r = matrix_inverse.matrix<2 x f32x2> %m" + first_of_matrix, "anything"},
      {"%f = fsqrt 0.0", "anything"},
      {"%f = fsin 3.1416", "anything"},
      {"%f = fdiv exact 1.0, 0x1p127", "anything"},
      {"%f = fatan2 0.0, 0.0", "anything"},
      {"%f = fpow -1.0, 2.0", "anything"},
  };
}

TEST(VulkanAccuracy, EachBoundEndsWhereTheSpecificationSays) {
  for (const Bounded& one : bounded_operations()) {
    for (const unsigned bits : {16, 32}) {
      const double error = bits == 16 ? one.half : one.single;
      EXPECT_TRUE(has_edges(legal("%f = " + one.operation, bits), bits, one.real,
                            error < 0 ? -error : error * ulp_of(one.real, bits)))
          << one.operation << " on " << bits;
    }
  }
}

TEST(VulkanAccuracy, InheritedErrorsAreAllowedOnBothSidesAndStayNear) {
  for (const Inherited& one : inherited_operations()) {
    EXPECT_TRUE(has_edges(legal(one.body), 32, one.real, one.error, one.slack)) << one.body;
  }
}

TEST(VulkanAccuracy, ListedResults) {
  for (const auto& [body, results] : listed_results()) EXPECT_EQ(text(body), results) << body;
}

TEST(VulkanAccuracy, NoOperationIsLeftOut) {
  std::string tried;
  for (const Bounded& one : bounded_operations()) tried += "= " + one.operation;
  for (const Inherited& one : inherited_operations()) tried += one.body;
  for (const auto& one : listed_results()) tried += one.first;
  for (const VulkanBound& row : vulkan_bounds()) {
    const auto has = [&](char next) { return tried.find(fmt::format("= {}{}", name_of(row.op), next)) != tried.npos; };
    EXPECT_TRUE(has(' ') || has('.')) << name_of(row.op);
  }
  for (unsigned i = 1; i < ir::op_count; ++i) {
    const auto op = static_cast<ir::Op>(i);
    const bool is_on_floats = ir::is_alu(op)
                                  ? ir::alu_signature(op).has_floats()
                                  : op == ir::Op::fdot || (op >= ir::Op::fclamp && op <= ir::Op::matrix_inverse);
    EXPECT_TRUE(!is_on_floats || vulkan_bound(op)) << name_of(op);
  }
}

TEST(VulkanAccuracy, PreservationReachesOnlyTheListedInstructions) {
  const std::string denormals = "float_controls f32 preserve\n";
  const Cases cases{
      {"%f = fadd preserve inf, 1.0", "inf"},
      {"%f = fmul exact preserve inf, 0.0", "NaN"},
      {"%f = fstep preserve 1.0, nan", "1 or +0 or -0"},
      {"%f = fstep 1.0, nan", "anything"},
      {"%f = fclamp preserve inf, 0.0, 1.0", "anything"},
      {"%f = fmodf_fraction preserve inf", "anything"},
      {"%r = unpack_half2x16.f32x2 preserve 0x7c00\n%f = mov %r.x", "anything"},
      {"%f = i2f.f32 exact preserve 0", "+0 or -0"},
      // Identities of the real numbers still apply.
      {"%s = fadd preserve inf, 1.0\n%f = fsub preserve %s, inf", "anything"},
      {"%f = fsub preserve inf, inf", "anything"},
      {"%f = fmul preserve nan, 0.0", "anything"},
      {"%s = fadd preserve inf, 1.0\n%t = flt preserve inf, %s\n%f = b2f.f32 %t", "anything"},
      {denormals + "%f = fmul 0x1p-126, 0x1p-23", "1.401298464324817e-45"},
      {"float_controls f32 flush\n%f = fmul 0x1p-126, 0.5", "+0 or -0"},
      {"float_controls f32 flush\n%f = f2f.f32 0x1p-130:f64", "+0 or -0"},
      {denormals + "%f = fmax 0x1p-149, -1.0", "1.401298464324817e-45"},
      {denormals + "%f = fceil 0x1p-149", "1 or +0 or -0"},
      {denormals + "%f = fstep 0x1p-149, 0.0", "anything"},
  };
  for (const auto& [body, results] : cases) EXPECT_EQ(text(body), results) << body;
}

TEST(VulkanAccuracy, ADoubleIsPromisedAFloatsPrecision) {
  EXPECT_EQ(text("%f = fadd.T exact 16777216.0, 1.0", 64), "[16777216, 16777218]");
  EXPECT_EQ(text("%f = fadd.T 16777216.0, 2.0", 64), "16777218");
  EXPECT_EQ(text("%f = ftrunc.T 33554432.75", 64), "[33554432, 33554436]");
  EXPECT_EQ(text("%f = fround_even.T 5.5", 64), "6");
  EXPECT_EQ(text("%f = fmax.T 16777217.0, 1.0", 64), "16777217");
  EXPECT_EQ(text("%f = f2f.f16 exact nearest_even 19031.999999999996:f64", 16), "[19024, 19040]");
  EXPECT_EQ(text("float_controls f64 nearest_even\n%f = fadd.T 16777216.0, 1.0", 64), "16777217");
  for (const int exponent : {0, 200, 1000}) {
    const long double real = std::ldexp(5.0L / 3, exponent);
    EXPECT_TRUE(has_edges(legal(fmt::format("%f = fdiv.T exact 0x5p{}, 3.0", exponent), 64), 64, real,
                          std::ldexp(2.499L, exponent - 23), 1.001));
  }
}

}  // namespace
}  // namespace lockstep::interpreter
