// The writer's text is compiled by the glslang that we link, and must then compute what the IR does.
#include "compiler/glsl/writer.h"

#include <gtest/gtest.h>

#include "fuzz/campaign/campaign.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "oracle/test/write_glsl.h"
#include "oracle/test/write_spirv.h"

namespace lockstep::glsl {
namespace {

// glslang has bugs with these, in one release or another.
constexpr Spellings safe_spellings =
    all_spellings & ~bit_of(Spelling::spec_constants) & ~bit_of(Spelling::narrow_indices);

const Target& front_end() {
  static const std::unique_ptr<Target> target = make_target("glslang").or_throw();
  return *target;
}

lockstep::Test test_of(const std::string& text) { return parse_test(text, "test.ir").or_throw(); }

Result<std::string> text_of(const std::string& ir) {
  return write(parse_programs(ir, "test.ir").or_throw().programs.at(0).module);
}

// Gives the plain text.
std::string expect_same_meaning(const std::string& ir) {
  lockstep::Test test = test_of(ir);
  write_spirv(test.programs[0], {}).or_throw();
  test.settings.glsl_spellings = safe_spellings;
  for (uint64_t style = 8; style-- > 0;) {
    test.settings.style = style;
    const Verdict verdict = check(test, front_end());
    EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message << glsl_for(test.programs[0], test.settings)->text;
  }
  return glsl_for(test.programs[0], test.settings)->text;
}

TEST(GlslWriter, ThePlainSpellingReadsAsAPersonWouldWriteIt) {
  EXPECT_EQ(text_of(R"(
    workgroup_size 4
    variable @out storage [u32]
    %id = local_index
    loop {
      %i = phi.u32 0, %next
      %sum = phi.u32 %id, %more
      %done = ige %i, 3
      if %done { break }
      %shifted = ishl partial %sum, 1
      %more = iadd %shifted, %i
    } continue {
      %next = iadd %i, 1
    }
    store @out[%id], %sum)")
                .or_throw(),
            R"(#version 460
layout(local_size_x = 4) in;
layout(binding = 0, std430) buffer Block1 { uint out_1[]; };

void main() {
  uint v1 = 0u;
  uint v2 = gl_LocalInvocationIndex;
  uint v3;
  for (; int(v1) < 3; v1 = v1 + 1u, v2 = v3) {
    v3 = (v2 << 1u) + v1;
  }
  out_1[gl_LocalInvocationIndex] = v2;
}
)");
}

TEST(GlslWriter, NamesWhatGlslCannotSay) {
  const auto refusal = [](const std::string& ir) {
    const Result<std::string> text = text_of(ir);
    return text || text.error().kind != ErrorKind::unsupported ? "" : text.error().message;
  };
  const std::string buffer = "variable @b storage [f32]\n%x = load @b[0]\n";
  EXPECT_EQ(refusal("float_controls f32 toward_zero\n" + buffer), "a rounding or denormal mode in GLSL");
  EXPECT_EQ(refusal(buffer + "%y = fadd preserve %x, %x\nstore @b[1], %y"),
            "floats that keep NaNs, infinities and the sign of zero, in GLSL");
  EXPECT_EQ(refusal(buffer + "%c = flt %x, 0\n%p = select %c, @b[1], @b[2]\nstore %p, %x"),
            "a variable pointer in GLSL");
}

TEST(GlslWriter, PadsWrapsAndTransposesWhereGlslCannotPlace) {
  const std::string text = expect_same_meaning(R"(
    type Inner = {u32 at 0, [2 x f32x2 stride=16] at 16, matrix<2 x f32x3 stride=16> at 48, \
                  matrix<2 x f32x3 stride=8 row_major> at 80}
    variable @b storage {[2 x Inner stride=128]}
    %whole = load @b[0][0]
    store @b[0][1], %whole
    %i = load @b[0][0][0]
    %column = load @b[0][0][3][%i]
    store @b[0][1][2][0], %column
    %one = load @b[0][0][3][0][2]
    store @b[0][1][1][%i][0], %one
    .buffer b u32 1 f32 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 38*26
    .dispatch main 1 1 1 with b)");
  for (const char* device : {" pad", ".value", "transpose("}) EXPECT_NE(text.find(device), std::string::npos) << text;
}

TEST(GlslWriter, OneVariablePassedTwiceStaysOneVariable) {
  expect_same_meaning(R"(
    variable @b storage [u32]
    function @f(%p: ptr<function, u32>, %q: ptr<function, u32>) -> u32 {
      store %p, 5
      %seen = load %q
      return %seen
    }
    entry @main {
      variable @x function u32
      variable @y function u32
      store @x, 1
      store @y, 2
      %apart = call @f(@x, @y)
      %same = call @f(@y, @y)
      store @b[0], %apart
      store @b[1], %same
    }
    .buffer b u32 0 0
    .dispatch main 1 1 1 with b)");
}

TEST(GlslWriter, LeavesALoopFromASwitchAndSwapsPhis) {
  expect_same_meaning(R"(
    workgroup_size 6
    variable @b storage [u32]
    %id = local_index
    loop {
      %i = phi.u32 %id, %next
      %x = phi.u32 10, %y
      %y = phi.u32 20, %x
      %wide = u2u.u64 %i
      switch %wide {
      case 1:
        continue
      case 4, 7:
        break
      }
      store @b[%id], %x
    } continue {
      %next = iadd %i, 1
      %odd = iand %i, 1
      %is_odd = ine %odd, 0
      if %is_odd { store @b[%id], %i }
    }
    %old = load @b[%id]
    %sum = iadd %old, %y
    store @b[%id], %sum
    .buffer b u32 6*0
    .dispatch main 1 1 1 with b)");
}

TEST(GlslWriter, AnAtomicKeepsItsSignWhateverTheMemoryHas) {
  expect_same_meaning(R"(
    workgroup_size 4
    variable @b storage [u32]
    %id = local_index
    %x = isub 1, %id
    %least = atomic imin @b[0], %x
    %most = atomic umax @b[1], %x
    .buffer b u32 0 0
    .dispatch main 1 1 1 with b)");
}

TEST(GlslWriter, AConstantIsRoundedBeforeItIsFoldedFurther) {
  expect_same_meaning(R"(
    variable @b storage [f32]
    %sum = fadd exact 16777216.0, 0.5
    %rest = fsub exact %sum, 16777216.0
    store @b[0], %rest
    .buffer b f32 9
    .dispatch main 1 1 1 with b)");
}

TEST(GlslWriter, GeneratedTestsKeepTheirMeaning) {
  constexpr uint64_t count = 60;
  GeneratorPolicy policy = policy_for({&front_end()});
  // glslang folds some functions of these wrongly.
  for (const Feature width : {Feature::int8, Feature::int16, Feature::int64})
    policy.allowed = policy.allowed.without(width);
  uint64_t passed = 0;
  for (uint64_t index = 0; index < count; ++index) {
    lockstep::Test test = generate(3, index, policy);
    test.settings.glsl_spellings = safe_spellings;
    const Verdict verdict = check(test, front_end());
    EXPECT_NE(verdict.kind, FindingKind::wrong_result) << index << ": " << verdict.message;
    passed += verdict.judgement == Judgement::pass;
  }
  EXPECT_GE(passed, count * 9 / 10);
}

TEST(GlslWriter, EverySpellingChangesSomeText) {
  const GeneratorPolicy policy = policy_for({&front_end()});
  Spellings unseen = all_spellings;
  for (uint64_t index = 0; index < 400 && unseen != 0; ++index) {
    const lockstep::Test test = generate(4, index, policy);
    const ir::Module& module = test.programs.back().module;
    const Style style(test.settings.style);
    const Result<std::string> text = write(module, style);
    for (const Spelling spelling : members_of(text ? unseen & style.chosen() : 0)) {
      if (*text != *write(module, {test.settings.style, ~bit_of(spelling)})) unseen &= ~bit_of(spelling);
    }
  }
  for (const Spelling spelling : members_of(unseen)) ADD_FAILURE() << name_of(spelling);
}

}  // namespace
}  // namespace lockstep::glsl
