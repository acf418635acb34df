// Pins each macro with values worked by hand.
#include "compiler/ir/macros.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

#include "compiler/ir/formula.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/ir/walk.h"
#include "interpreter/ir/interpreter.h"

namespace lockstep::ir {
namespace {

// The operands that the cases share. Lane 5 of one subgroup of 8 stores the result.
constexpr std::string_view frame = R"(
workgroup_size 8
subgroup_size 8
type M2 = matrix<2 x f32x2>
type M3 = matrix<3 x f32x3>
variable @out storage {0}
%lane = subgroup_lane
%tens = imul %lane, 10
%pair = vec %lane, %tens
%from_four = uge %lane, 4
%from_five = uge %lane, 5
%below_four = ult %lane, 4
%u = vec 1.0, 2.0, 2.0
%v = vec 4.0, 6.0, 2.0
%up = vec 0.0, 1.0, 0.0
%slant = vec 0.6, -0.8, 0.0
%left = vec 1.0, 2.0
%right = vec 3.0, 4.0
%m = construct.M2 %left, %right
%n = construct.M3 %u, %v, %up
%colour = vec -2.0, -0.25, 0.2, 1.0
%flags = vec true, false
%votes = vec 0xf64, 1, 0, 0
%result = {1}
%chosen = ieq %lane, 5
if %chosen {{ store @out, %result }}
)";

struct Case {
  std::string_view type, instruction;
  std::vector<double> expected;
};

// clang-format off
const Case cases[] = {
    {"f32", "fdot %u, %v", {20}},
    {"b1", "all %flags", {0}},
    {"b1", "any %flags", {1}},
    {"f32", "extract_dynamic.f32 %v, 1", {6}},
    {"f32x3", "insert_dynamic.f32x3 %v, 9.0, 2", {4, 6, 9}},
    {"u32", "iclamp.u32 -5, 2, 7", {2}},
    {"u32", "uclamp.u32 -5, 2, 7", {7}},
    {"f32", "fclamp.f32 9.0, 2.0, 7.0", {7}},
    {"f32", "fround.f32 -2.6", {-3}},
    {"f32", "fradians.f32 90.0", {1.5707963}},
    {"f32", "fdegrees.f32 1.0", {57.29578}},
    {"f32", "ftan.f32 1.0", {1.5574077}},
    {"f32", "fasin.f32 0.5", {0.5235988}},
    {"f32", "facos.f32 -0.5", {2.0943951}},
    {"f32", "fsinh.f32 0.6931472", {0.75}},
    {"f32", "fcosh.f32 0.6931472", {1.25}},
    {"f32", "ftanh.f32 0.6931472", {0.6}},
    {"f32", "fasinh.f32 0.75", {0.6931472}},
    {"f32", "facosh.f32 1.25", {0.6931472}},
    {"f32", "fatanh.f32 0.6", {0.6931472}},
    {"f32", "fmix.f32 2.0, 10.0, 0.25", {4}},
    {"f32x3", "fstep.f32x3 %v, %u", {0, 0, 1}},
    {"f32", "fsmoothstep.f32 1.0, 5.0, 2.0", {0.15625}},
    {"f32", "fmodf_fraction.f32 -2.25", {-0.25}},
    {"f32", "fmodf_fraction.f32 preserve inf", {0}},
    {"f32", "flength.f32 %u", {3}},
    {"f32", "flength.f32 -4.0", {4}},
    {"f32", "fdistance.f32 %u, %v", {5}},
    {"f32x3", "fcross.f32x3 %u, %v", {-8, 6, -2}},
    {"f32x2", "fnormalize.f32x2 %right", {0.6, 0.8}},
    {"f32x3", "ffaceforward.f32x3 %v, %slant, %up", {4, 6, 2}},
    {"f32x3", "ffaceforward.f32x3 %v, %u, %up", {-4, -6, -2}},
    {"f32x3", "freflect.f32x3 %slant, %up", {0.6, 0.8, 0}},
    {"f32x3", "frefract.f32x3 %slant, %up, 1.3333333", {0.8, -0.6, 0}},
    {"f32x3", "frefract.f32x3 %slant, %up, 2.0", {0, 0, 0}},
    {"u32", "pack_snorm4x8.u32 %colour", {0x7f19e081}},
    {"u32", "pack_unorm4x8.u32 %colour", {0xff330000}},
    {"u32", "pack_snorm2x16.u32 %left", {0x7fff7fff}},
    {"u32", "pack_unorm2x16.u32 %left", {0xffffffff}},
    {"u32", "pack_half2x16.u32 %left", {0x40003c00}},
    {"f32x4", "unpack_snorm4x8.f32x4 0x7f00ff80", {-1, -1.0 / 127, 0, 1}},
    {"f32x4", "unpack_unorm4x8.f32x4 0xff330001", {1.0 / 255, 0, 0.2, 1}},
    {"f32x2", "unpack_snorm2x16.f32x2 0x80007fff", {1, -1}},
    {"f32x2", "unpack_unorm2x16.f32x2 0xffff3333", {0.2, 1}},
    {"f32x2", "unpack_half2x16.f32x2 0xc0003800", {0.5, -2}},
    {"M2", "matrix_times_scalar.M2 %m, 2.0", {2, 4, 6, 8}},
    {"f32x2", "matrix_times_vector.f32x2 %m, %left", {7, 10}},
    {"f32x2", "vector_times_matrix.f32x2 %left, %m", {5, 11}},
    {"M2", "matrix_times_matrix.M2 %m, %m", {7, 10, 15, 22}},
    {"M2", "outer_product.M2 %left, %right", {3, 6, 4, 8}},
    {"M2", "transpose.M2 %m", {1, 3, 2, 4}},
    {"f32", "determinant.f32 %n", {6}},
    {"M2", "matrix_inverse.M2 %m", {-2, 1, 1.5, -0.5}},
    {"M3", "matrix_inverse.M3 %n", {-1.0 / 3, 1.0 / 3, -4.0 / 3, 0, 0, 1, 2.0 / 3, -1.0 / 6, -1.0 / 3}},
    {"u32", "broadcast.u32 %tens, 2", {20}},
    {"u32", "shuffle_xor.u32 %tens, 3", {60}},
    {"u32", "shuffle_up.u32 %tens, 2", {30}},
    {"u32", "shuffle_down.u32 %tens, 2", {70}},
    {"u32", "quad_broadcast.u32 %tens, 3", {70}},
    {"u32", "quad_swap.u32 %tens, 1", {70}},
    {"b1", "vote_equal.b1 %tens", {0}},
    {"b1", "vote_equal.b1 %u", {1}},
    {"b1", "inverse_ballot.b1 %votes", {1}},
    {"b1", "ballot_bit_extract.b1 %votes, 3", {0}},
    {"u32", "ballot_find_lsb.u32 %votes", {2}},
    {"u32", "ballot_find_msb.u32 %votes", {6}},
    {"u32", "ballot_bit_count.u32 %votes", {3}},
    {"u32", "ballot_inclusive_count.u32 %votes", {2}},
    {"u32", "ballot_exclusive_count.u32 %votes", {1}},
    {"u32x4", "subgroup_eq_mask.u32x4", {0x20, 0, 0, 0}},
    {"u32x4", "subgroup_ge_mask.u32x4", {0xe0, 0, 0, 0}},
    {"u32x4", "subgroup_gt_mask.u32x4", {0xc0, 0, 0, 0}},
    {"u32x4", "subgroup_le_mask.u32x4", {0x3f, 0, 0, 0}},
    {"u32x4", "subgroup_lt_mask.u32x4", {0x1f, 0, 0, 0}},
    {"u32", "rotate.u32 %tens, 4, 0", {10}},
    {"u32", "rotate.u32 %tens, 3, 4", {40}},
    {"b1", "quad_all.b1 %from_five", {0}},
    {"b1", "quad_all.b1 %from_four", {1}},
    {"b1", "quad_any.b1 %from_five", {1}},
    {"b1", "quad_any.b1 %below_four", {0}},
    // The bytes are -1 or 255, 2, 3, 4 and 2, 3, -4 or 252, 5.
    {"u32", "sdot.u32 0x040302ff, 0x05fc0302", {12}},
    {"u32", "udot.u32 0x040302ff, 0x05fc0302", {1292}},
    {"u32", "sudot.u32 0x040302ff, 0x05fc0302", {780}},
    {"u32", "udot.u32 %pair, %pair", {2525}},
    {"u32", "sdot_sat.u32 0x040302ff, 0x05fc0302, 0x7ffffffa", {0x7fffffff}},
    {"u32", "sdot_sat.u32 0xff, 9, 0x80000003", {0x80000000}},
    {"u32", "udot_sat.u32 0x040302ff, 0x05fc0302, 0xffffff00", {0xffffffff}},
    {"u32", "sudot_sat.u32 0x040302ff, 0x05fc0302, 20", {800}},
};
// clang-format on

Module expanded(const Case& test) {
  Module module = parse(fmt::format(frame, test.type, test.instruction), "case.ir").or_throw();
  EXPECT_TRUE(expand_macros(module, module.main()));
  return module;
}

TEST(Macros, GiveTheValuesWorkedByHand) {
  for (const Case& test : cases) {
    SCOPED_TRACE(test.instruction);
    const Module module = expanded(test);
    ASSERT_EQ(validate(module).value_or(Violation()).message, "");
    for (Value id : instrs(module.main())) EXPECT_FALSE(is_macro(module.main().op(id)));

    Memory memory({Bytes(4 * test.expected.size())});
    ASSERT_EQ(interpreter::run(module, {.bindings = {{}}}, memory).message, "");
    const bool is_float = test.type[0] == 'f' || test.type[0] == 'M';
    for (size_t i = 0; i < test.expected.size(); ++i) {
      const auto word = static_cast<uint32_t>(read_bytes(&memory.buffer(0)[4 * i], 4));
      const double actual = is_float ? double{std::bit_cast<float>(word)} : word;
      EXPECT_NEAR(actual, test.expected[i], is_float ? 1e-5 : 0) << "component " << i;
    }
  }
}

TEST(Macros, EachHasACase) {
  for (Op op = Op::fdot; is_macro(op); op = static_cast<Op>(index_of(op) + 1)) {
    const auto tests_it = [&](const Case& test) {
      return test.instruction.substr(0, test.instruction.find_first_of(". ")) == name_of(op);
    };
    EXPECT_TRUE(std::any_of(std::begin(cases), std::end(cases), tests_it)) << name_of(op);
  }
}

TEST(Macros, KeepPreserveAndPartialButNotExact) {
  const std::string text = print(expanded({"f32", "fclamp.f32 exact preserve partial 9.0, 2.0, 7.0"}));
  EXPECT_NE(text.find("fmax.f32 preserve partial"), std::string::npos) << text;
  EXPECT_EQ(text.find("exact"), std::string::npos) << text;
}

TEST(Formula, AMistakeIsAnInternalError) {
  for (const char* text : {"iadd(a)", "iadd(a, e)", "iadd(a, b", "a.q", "t = a; t = b; t", "a b", "bits(1)"}) {
    EXPECT_THROW(Formula{text}, InternalError) << text;
  }
}

}  // namespace
}  // namespace lockstep::ir
