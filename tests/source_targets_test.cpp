// The targets that go through source: glslang, a command that takes GLSL, and spirv-cross.
#include "support/paths_testing.h"
#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

std::string amber_with(const std::string& statements,
                       const std::string& buffer = "layout(binding = 0) buffer B { uint w[]; };") {
  return R"(#!amber
SHADER compute cs GLSL
#version 450
)" + buffer +
         "\nvoid main() { " + statements + R"( }
END
BUFFER data DATA_TYPE uint32 DATA 6 3 0 0 END
PIPELINE compute p
  ATTACH cs
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
)";
}

class SourceTargets : public StandInTest {
 protected:
  std::string shader() const { return write("xor.amber", amber_with("w[2] = w[0] ^ w[1]; /* mine */")); }

  // It takes ^ for |.
  Words wrong_front_end() const {
    const std::string tool = script("wrong", R"(sed -i 's/\^/|/' "$1" && exec glslangValidator -V "$1" -o "$2")");
    return {"--target", "cmd:" + tool + " {in.glsl} {out}"};
  }

  // Whatever it is given, it writes a shader with these statements.
  Words translator(const std::string& statements, const std::string& declarations = "") const {
    const std::string text = "#version 460\n" + declarations +
                             "layout(binding = 0) buffer B { uint w[]; };\n"
                             "layout(constant_id = 0) const int N = 3;\nvoid main() { " +
                             statements + " }\n";
    const std::string tool = script("cross", "for last; do :; done; cp " + write("fixed.comp", text) + " \"$last\"");
    return {"--target", "spirv-cross", "--tool", tool};
  }

  nlohmann::json finding_on(const Words& target) const { return json_of(Words{"check", shader()} + target, 1).at(0); }
};

TEST_F(SourceTargets, RightCompilersPass) {
  for (const char* target :
       {"glslang", "spirv-cross", "spirv-cross:hlsl", "cmd:glslangValidator -V {in.glsl} -o {out}"})
    json_of({"check", shader(), "--target", target}, 0);
  json_of({"check", shader(), "--target", "glslang", "--tool", "glslangValidator"}, 0);
  expect_refusal({"check", shader(), "--target", "spirv-cross:msl"}, 2, "glsl or hlsl");
  expect_refusal({"check", shader(), "--target", "cmd:cp {in} {in.glsl} {out}"}, 2, "in place of {in}");
}

TEST_F(SourceTargets, AFrontEndGetsTheUsersOwnTextAndIsQuotedWhole) {
  const std::string tool = script("refusing", R"(echo stdin; echo "no $2 shaders"; grep -o mine "$1"; exit 1)");
  const ProcessResult result = lockstep({"check", shader(), "--target", "cmd:" + tool + " {in.glsl} {stage} {out}"});
  EXPECT_EQ(result.exit_status, 3);
  EXPECT_TRUE(contains(result.out + result.err, "stdin | no compute shaders | mine"));
}

TEST_F(SourceTargets, AReproducerReplaysTheTextThatItHolds) {
  const Words target = wrong_front_end();
  EXPECT_EQ(finding_on(target)["kind"], "wrong-result");
  EXPECT_TRUE(lockstep(Words{"reduce", shader(), "-o", path("small.amber")} + target).succeeded());
  std::string small = read_file(path("small.amber")).or_throw();
  const size_t source = small.find("_source GLSL"), operation = small.find(" ^ ", source);
  ASSERT_NE(operation, std::string::npos) << small;
  EXPECT_LE(std::count(&small[source], &small[small.find("\nEND", source)], '\n'), 10) << small;
  json_of(Words{"check", path("small.amber")} + target, 1);
  json_of({"check", path("small.amber"), "--target", "glslang"}, 0);

  small[operation + 1] = '|';
  json_of({"check", write("edited.amber", small), "--target", "glslang"}, 1);
}

TEST_F(SourceTargets, AFrontEndMustKeepPrecise) {
  const std::string test = write(
      "sum.amber", amber_with("float a = float(w[0] << 27), b = float(w[1]); precise float x = (a + b) - a; f = x;",
                              "layout(binding = 0) buffer B { uint w[3]; float f; };"));
  const std::string tool = script("lax", R"(sed -i 's/precise//' "$1" && exec glslangValidator -V "$1" -o "$2")");
  json_of({"check", test, "--target", "glslang"}, 0);
  const nlohmann::json finding = json_of({"check", test, "--target", "cmd:" + tool + " {in.glsl} {out}"}, 1).at(0);
  EXPECT_EQ(finding["kind"], "invalid");
  EXPECT_TRUE(contains(finding["message"], "NoContraction"));
}

TEST_F(SourceTargets, APreciseOperationThatWasFoldedIsNotMissed) {
  json_of({"check", source_path("tests/samples/folded-precise.amber"), "--target", "glslang"}, 0);
}

TEST_F(SourceTargets, AToolThatAlwaysFreezesConstantsIsNotBlamedForThat) {
  std::string text = amber_with("w[2] = N;",
                                "layout(binding = 0) buffer B { uint w[]; };\n"
                                "layout(constant_id = 0) const uint N = 3;");
  text.insert(text.find("\n  BIND"), " SPECIALIZE 0 AS uint32 4");
  const std::string test = write("specialized.amber", text);
  const ProcessResult always = lockstep({"check", test, "--target", "cmd:spirv-opt --freeze-spec-const {in} -o {out}"});
  EXPECT_EQ(always.exit_status, 3);
  EXPECT_TRUE(contains(always.out + always.err, "its default"));
  const std::string sometimes =
      script("sometimes", R"(grep -q trial "$1" && exec cp "$1" "$2"; spirv-opt --freeze-spec-const "$1" -o "$2")");
  json_of({"check", test, "--target", "cmd:" + sometimes + " {in} {out}"}, 1);
}

TEST_F(SourceTargets, AWordThatAFrontEndRefusesIsLeftOut) {
  const std::string profile = write("profile.json", R"({"format": 1, "left_out": ["word:findMSB", "word:bitCount"]})");
  const std::string tool = script("picky", R"(grep -E 'findMSB|bitCount' "$1" && exit 1; kill -SEGV $$)");
  const auto is_refused_with = [&](const std::string& chosen) {
    const ProcessResult result = lockstep({"fuzz", "--target", "cmd:" + tool + " {in.glsl} {out}", "--profile", chosen,
                                           "--seed", "1", "--count", "20", "--no-reduce", "--json"});
    return nlohmann::json::parse(result.out)["unsupported_reasons"].dump().find("picky") != std::string::npos;
  };
  EXPECT_TRUE(is_refused_with("none"));
  EXPECT_FALSE(is_refused_with(profile));
}

TEST_F(SourceTargets, ACommandMayHaveSteps) {
  const std::string spec = "cmd:copy {in} {mid.wgsl} && copy {mid.wgsl} {out}";
  json_of({"check", shader(), "--target", spec, "--tool", script("right", R"(cp "$1" "$2")")}, 0);
  const std::string late = script("late", R"(case $1 in *.wgsl) kill -SEGV $$ ;; esac; cp "$1" "$2")");
  const nlohmann::json finding = finding_on({"--target", spec, "--tool", late});
  EXPECT_EQ(finding["kind"], "crash");
  EXPECT_EQ(finding["blame"], "late");
  json_of({"check", shader(), "--target", "cmd:false {in} && cp {in} {out}"}, 3);
  expect_refusal({"check", shader(), "--target", "cmd:cp {in} {out} &&"}, 2, "between two commands");
}

TEST_F(SourceTargets, ACampaignCountsTheTimeOfEachTool) {
  const auto summary_of = [&](const std::string& target) {
    return json_of({"fuzz", "--target", target, "--profile", "none", "--seed", "1", "--count", "3", "--no-reduce"}, 0)
        .at(0);
  };
  const nlohmann::json copied = summary_of("cmd:cp {in} {out}");
  EXPECT_GT(copied["tool_seconds"]["compiler"], 0);
  EXPECT_EQ(copied["tool_seconds"]["way_back"], 0);
  EXPECT_GT(copied["median_instructions"], 20);
  EXPECT_EQ(summary_of("self")["tool_seconds"]["compiler"], 0);
}

TEST_F(SourceTargets, TheFormOfTheIrHoldsTheTextToo) {
  const auto with = [&](const std::string& number) {
    return write("test.ir", R"(language vulkan
      variable @b storage [u32]
      store @b[0], 7
      .spirv main
      .glsl main "#version 460"
      .glsl main "layout(binding = 0) buffer B { uint w[]; }; void main() { w[0] = )" +
                                number + R"(; }"
      .buffer b u32 0
      .dispatch main 1 1 1 with b)");
  };
  json_of({"check", with("7"), "--target", "glslang"}, 0);
  json_of({"check", with("8"), "--target", "glslang"}, 1);
}

TEST_F(SourceTargets, SpirvCrossIsBlamedForWrongOrBrokenText) {
  const nlohmann::json wrong = finding_on(translator("w[2] = w[0] | w[1];"));
  EXPECT_EQ(wrong["kind"], "wrong-result");
  EXPECT_EQ(wrong["blame"], "spirv-cross");
  const nlohmann::json broken = finding_on(translator("w[2] = missing;"));
  EXPECT_EQ(broken["kind"], "invalid");
  EXPECT_EQ(broken["blame"], "spirv-cross");
  EXPECT_TRUE(contains(broken["message"], "undeclared identifier"));
  EXPECT_TRUE(contains(finding_on(translator("int i = gl_LocalInvocationIndex;"))["message"],
                       "compile: cannot convert from input uint to int | ERROR"));
  EXPECT_TRUE(contains(finding_on(translator("N = 1;"))["message"], "(cannot modify a const) | ERROR"));
}

// Every release so far folds abs(-1s) to -1, and the test's own GLSL has no such call.
TEST_F(SourceTargets, GlslangIsBlamedForFoldingTheTranslationWrongly) {
  const std::string declarations = R"(#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer R;
layout(buffer_reference, std430) buffer R
{ uint value; };
const int16_t k = -1s;
)";
  const std::string needs_constants = "\nuint a[1 + 1];\n", needs_mending = "if (w[0] == 77u) R(16ul).value++;";
  for (const std::string& rest : {std::string(), needs_constants, needs_constants + needs_mending}) {
    for (const std::string one : {"uint(abs(false ? 0s : -1s))", "uint(abs(k))"})
      EXPECT_EQ(finding_on(translator("w[2] = (w[0] ^ w[1]) * " + one + ";" + rest, declarations))["blame"], "glslang");
  }
  EXPECT_EQ(finding_on(translator("w[2] = (w[0] | w[1]) * uint(abs(k));", declarations))["blame"], "spirv-cross");
}

// Every release so far puts OpAll into an OpSpecConstantOp.
TEST_F(SourceTargets, InlineSpirvDoesNotTakeTheBlameForASpecializationOperation) {
  const std::string declarations = R"(#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(set = "GLSL.std.450", id = 81) float clamped(float, float, float);
)";
  const nlohmann::json finding = finding_on(translator("w[2] = ivec2(N) == ivec2(3) ? 5u : 0u;", declarations));
  EXPECT_EQ(finding["kind"], "invalid");
  EXPECT_EQ(finding["blame"], "glslang");
}

TEST_F(SourceTargets, ANarrowSwitchThatGlslangRefusesIsUnsupported) {
  const std::string test = write("narrow.ir", R"(language vulkan
      variable @b storage [u32]
      %word = load.u32 @b[0]
      %half = u2u.u16 %word
      %back = u2u.u32 %half
      store @b[1], %back
      .spirv main
      .buffer b u32 7 0
      .dispatch main 1 1 1 with b)");
  const Words narrow = translator("switch (uint16_t(w[0])) { default: w[1] = w[0]; }",
                                  "#extension GL_EXT_shader_explicit_arithmetic_types : require\n");
  EXPECT_EQ(json_of(Words{"check", test} + narrow, 3).at(0)["verdict"], "unsupported");
  EXPECT_EQ(finding_on(translator("switch (1.5) { default: break; }"))["kind"], "invalid");
}

TEST_F(SourceTargets, ARestrictBufferDoesNotComeBackAliased) {
  const std::string right = "w[2] = w[0] ^ w[1];";
  for (const char* set : {"0", "2"}) {
    const std::string other = std::string("layout(set = ") + set + ", binding = 0) restrict buffer C { uint v[]; };\n";
    json_of(Words{"check", shader()} + translator(right, other), 0);
  }
}

TEST_F(SourceTargets, SpirvCrossIsNotBlamedWhereGlslangRefusesAConstantReference) {
  const std::string reference = R"(#extension GL_EXT_buffer_reference : require
#extension GL_ARB_gpu_shader_int64 : require
layout(buffer_reference) buffer R;
layout(buffer_reference, std430) buffer R
{ uint value; };
)";
  const std::string right = "w[2] = w[0] ^ w[1]; if (w[0] == 77u) R(16ul).value = atomicAdd(R(32ul).value, 1u);";
  json_of(Words{"check", shader()} + translator(right, reference), 0);
  EXPECT_TRUE(contains(finding_on(translator(right + " w[3] = missing;", reference))["message"],
                       "0:9: 'missing' : undeclared identifier"));
}

TEST_F(SourceTargets, WhatGlslangMisreadsInHlslIsNoFinding) {
  const std::string test = write("rest.ir", R"(language vulkan
      variable @b storage [f32]
      %x = load.f32 @b[0]
      %y = load.f32 @b[1]
      %rest = frem %x, %y
      store @b[2], %rest
      .spirv main
      .buffer b f32 -7 2 0
      .dispatch main 1 1 1 with b)");
  for (const std::string& file : {test, write("length.amber", amber_with("w[0] = w.length();"))})
    json_of({"check", file, "--target", "spirv-cross:hlsl"}, 0);
}

// Every release so far makes invalid SPIR-V of this.
TEST_F(SourceTargets, GlslangIsBlamedForItsOwnPartOfTheRoundTrip) {
  const Words target = translator("w[2] = !(N > 1 && N * 2 < 9) ? 0u : w[0] ^ w[1];");
  if (lockstep(Words{"check", shader()} + target).succeeded()) GTEST_SKIP() << "this glslang has been mended";
  const nlohmann::json finding = finding_on(target);
  EXPECT_EQ(finding["kind"], "invalid");
  EXPECT_EQ(finding["blame"], "glslang");
}

}  // namespace
}  // namespace lockstep::testing
