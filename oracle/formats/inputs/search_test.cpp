#include <gtest/gtest.h>

#include "compiler/spirv/needs_testing.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "oracle/reference/compare.h"

namespace lockstep {
namespace {

std::string source_of(const std::string& body) {
  const bool has_size = body.find("local_size") != std::string::npos;
  return "#version 450\n#extension GL_EXT_buffer_reference : enable\n"
         "#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable\n#define ID gl_GlobalInvocationID.x\n" +
         std::string(has_size ? "" : "layout(local_size_x = 32) in;\n") + body;
}

Test glsl(const std::string& body, const KnownInputs& known = {}) {
  return parse_test(source_of(body), "a.comp", {.inputs = known}).or_throw();
}

Verdict verdict_on(const Test& test) { return check(test, *make_target("self").or_throw(), {.surveys = true}); }

// Expects the inputs to pass, and to tell the shader from each in which the first text is replaced by the second.
void expect_to_notice(const std::string& body, std::initializer_list<std::pair<std::string, std::string>> faults) {
  const Test test = glsl(body);
  const Reference legal = run_reference(test, {.rules = Rules::vulkan});
  ASSERT_EQ(legal.outcome.status, Status::ok) << legal.outcome.message;
  EXPECT_TRUE(legal.warnings.empty());
  for (const auto& [right, wrong] : faults) {
    std::string source = source_of(body);
    source.replace(source.rfind(right), right.size(), wrong);
    const spirv::Binary binary = parse_programs(source, "b.comp")->programs[0].spirv;
    Test faulty = test;
    for (Program& program : faulty.programs) program.module = spirv::read(binary, program.entry).or_throw();
    const Reference run = run_reference(faulty);
    EXPECT_TRUE(run.outcome.status != Status::ok || !find_mismatches(legal, run.buffers).empty()) << wrong;
  }
}

void expect_decided(const Test& test, uint32_t words) {
  const Reference reference = run_reference(test);
  EXPECT_EQ(reference.outcome.status, Status::ok) << reference.outcome.message;
  EXPECT_TRUE(reference.warnings.empty());
  EXPECT_GE(reference.checked_words, words);
}

TEST(Inputs, FollowTheDeclarationsAndTheSeed) {
  const std::string body = R"(
    layout(push_constant) uniform Push { uint count; float scale; };
    layout(binding = 0) buffer In { vec4 values[]; } inputs[2];
    layout(binding = 1) buffer Out { float sums[]; };
    void main() { if (ID < count) sums[ID] = scale * dot(inputs[0].values[ID], inputs[1].values[ID]); })";
  expect_decided(glsl(body), 8);
  EXPECT_EQ(write_test(glsl(body)), write_test(glsl(body)));
  EXPECT_NE(write_test(glsl(body)), write_test(glsl(body, {.seed = 1})));
}

TEST(Inputs, ChangeUntilAScatterHasNoRace) {
  expect_decided(glsl(R"(
    layout(binding = 0) buffer Order { uint order[]; };
    layout(binding = 1) buffer Out { uint result[]; };
    void main() { result[order[ID]] = ID; })"),
                 32);
}

TEST(Inputs, GiveAnAddressABufferToPointAt) {
  expect_decided(glsl(R"(
    layout(buffer_reference) buffer Numbers { uint at[]; };
    layout(push_constant) uniform Push { Numbers numbers; };
    void main() { numbers.at[ID] += 1; })"),
                 32);
}

TEST(Inputs, DoNotHideARaceBehindEqualValues) {
  const Outcome outcome = run_reference(glsl(R"(
    layout(binding = 0) buffer Data { float data[]; };
    void main() { data[0] = data[ID + 1]; })"))
                              .outcome;
  EXPECT_EQ(outcome.status, Status::undefined);
  EXPECT_NE(outcome.message.find("race"), std::string::npos) << outcome.message;
}

TEST(Inputs, GiveEachKernelAShapeAndArguments) {
  testing::needs_opencl_c();
  const lockstep::Test test = parse_test(R"(
    /*! Not a header. */
    kernel void task(global int* total, int step) { *total += step; }
    kernel void swap(global float* data, local float* scratch) {
      scratch[get_local_id(0)] = data[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      data[get_global_id(0)] = scratch[get_local_id(0) ^ 1];
    })",
                                         "a.cl")
                                  .or_throw();
  expect_decided(test, 5);
  const Verdict verdict = verdict_on(test);
  EXPECT_EQ(verdict.thoroughness.observed, verdict.thoroughness.live);
}

TEST(Inputs, ServeAModuleWithoutDirectives) {
  expect_decided(
      parse_test("resource binding=3\n%a = load_at.u32 storage[0] 0\nstore_at storage[0] 4, %a", "a.ir").or_throw(), 1);
}

TEST(Inputs, TellParametersApart) {
  expect_to_notice(
      R"(
    layout(binding = 0) buffer B { uint o[]; };
    layout(push_constant) uniform P { uint count, scale, bias; };
    void main() { if (ID < count) o[ID] = ID * scale + bias; })",
      {{"count, scale, bias", "scale, count, bias"}, {"scale, bias", "bias, scale"}, {"< count", "<= count"}});
}

TEST(Inputs, TakeTheValuesThatAreComparedWith) {
  expect_to_notice(R"(
    layout(binding = 0) buffer B { float o[]; };
    layout(binding = 1) buffer K { uint keys[]; };
    layout(push_constant) uniform P { uint mode, flags, count; };
    void main() {
      if (gl_WorkGroupID.x >= count / 256) return;
      float x = o[ID];
      if (mode == 0) x = x * x + 1.0; else if (mode == 70001) x = x / 4.0 - 2.0;
      if ((flags & 0x4000) != 0) x += 8.0;
      if (keys[ID] == 0xC0FFEE) x -= 16.0;
      o[ID] = x;
    })",
                   {{"+ 1.0", "- 1.0"}, {"- 2.0", "+ 2.0"}, {"+= 8.0", "-= 8.0"}, {"-= 16.0", "+= 16.0"}});
}

TEST(Inputs, AreNotAllTame) {
  expect_to_notice(R"(
    layout(local_size_x = 1) in;
    layout(binding = 0) buffer B { uint w[]; };
    void main() { w[1] = -(w[0] / 5000u); })",
                   {{"-(", "("}});
}

TEST(Inputs, FindStridesUnderWhichNoInvocationsRace) {
  expect_to_notice(R"(
    layout(local_size_x = 4, local_size_y = 4, local_size_z = 2) in;
    layout(binding = 0) buffer In { float a[]; };
    layout(binding = 1) buffer Out { float o[]; };
    layout(push_constant) uniform P { uint width, height, depth, row, slice, start; };
    void main() {
      uvec3 at = gl_GlobalInvocationID;
      if (at.x >= width || at.y >= height || at.z >= depth) return;
      o[at.z * slice + at.y * row + at.x] = a[start + (at.z * height + at.y) * width + at.x] + 1.0;
    })",
                   {{"at.z * slice", "at.z * row"}, {"at.y * row", "at.y * slice"}, {"start + ", ""}});
}

TEST(Inputs, SpecializeTheShader) {
  expect_to_notice(R"(
    layout(constant_id = 0) const int kind = 0;
    layout(constant_id = 1) const uint known_size = 0;
    layout(constant_id = 2) const bool negates = false;
    layout(binding = 0) buffer B { int o[]; };
    layout(push_constant) uniform P { uint size; };
    int apply(int how, int x) { return how == 9 ? x * 3 : how == -233 ? x + 5 : x; }
    void main() {
      if (ID >= (known_size == 0 ? size : known_size)) return;
      o[ID] = apply(kind, o[ID]);
      if (negates) o[ID] = -o[ID];
    })",
                   {{"x * 3", "x * 4"}, {"x + 5", "x + 6"}, {"-o[ID]", "o[ID]"}, {"? size", "? 0"}});
}

TEST(Inputs, LeaveDefaultsThatCannotWork) {
  for (const char* body : {
           "layout(local_size_x_id = 0) in; layout(constant_id = 1) const uint group = 0;\n"
           "layout(binding = 0) buffer B { uint o[]; }; void main() { o[ID] = ID / group; }",
           "layout(local_size_x = 1) in; layout(constant_id = 0) const uint rows = 1; shared uint tile[rows / 4];\n"
           "layout(binding = 0) buffer B { uint o[]; }; void main() { tile[0] = 1; o[0] = tile[0]; }",
           // The two constants are one, with different defaults.
           "layout(local_size_x_id = 0) in; layout(constant_id = 0) const uint size = 8; shared uint all[size];\n"
           "layout(binding = 0) buffer B { uint o[]; }; void main() { uint i = gl_LocalInvocationID.x;\n"
           "all[i] = o[ID]; barrier(); o[ID] = all[size - 1 - i]; }",
       }) {
    const Verdict verdict = verdict_on(glsl(body));
    EXPECT_EQ(verdict.judgement, Judgement::pass) << body << verdict.message;
  }
}

TEST(Inputs, MakeBuffersAndImagesAsLargeAsTheShaderNeeds) {
  expect_decided(glsl(R"(
    layout(binding = 0) buffer B { uint o[]; };
    layout(binding = 1, r32ui) uniform writeonly uimage2D image;
    void main() { o[20000 + 100 * ID] = ID; imageStore(image, ivec2(3 * ID, 20), uvec4(ID)); })"),
                 64);
}

TEST(Inputs, ShortenALoopOverAWholeArray) {
  const lockstep::Test test = glsl(R"(
    layout(local_size_x = 256) in;
    layout(binding = 0) buffer A { vec4 a[]; };
    layout(binding = 1) buffer B { float o[]; };
    void main() { float best = 1000.0; for (int j = 0; j < a.length(); ++j) best = min(best, length(a[j] - float(ID))); o[ID] = best; })");
  expect_decided(test, 256);
  EXPECT_LT(run_reference(test).outcome.steps, 10'000U);
}

TEST(Inputs, NoticeThatAnIntegerIsAnAddress) {
  expect_decided(glsl(R"(
    layout(buffer_reference) buffer Numbers { float at[]; };
    layout(push_constant) uniform Push { uint64_t address; };
    void main() { Numbers(address).at[ID] *= 3.0; })"),
                 32);
}

TEST(Inputs, GiveAShadowLookupADepthImage) {
  const lockstep::Test test = parse_test(R"(#version 450
    layout(binding = 0) uniform sampler2DShadow map;
    layout(location = 0) in vec3 place;
    layout(location = 0) out float lit;
    void main() { lit = texture(map, place); })",
                                         "a.frag")
                                  .or_throw();
  EXPECT_EQ(verdict_on(test).judgement, Judgement::pass);
  EXPECT_EQ(verdict_on(parse_test(write_amber(test).or_throw(), "a.amber").or_throw()).judgement, Judgement::pass);
}

TEST(Inputs, KeepWhatTheUserHasGiven) {
  const lockstep::Test test = glsl(R"(
    layout(constant_id = 4) const uint factor = 0;
    layout(binding = 0) buffer B { uint o[]; };
    layout(push_constant) uniform P { uint mode, bias; };
    void main() { o[ID] = factor == 2 || mode == 5 ? 0 : o[ID] * factor + bias; })",
                                   {.spec = {{"4", "7"}}, .push = {{"mode", "77"}}, .groups = {{3, 1, 1}}});
  for (const Command& command : test.commands) {
    const auto& [program, launch] = std::get<Dispatch>(command);
    EXPECT_EQ(test.programs[program].entry.specializations, (std::vector<spirv::Specialization>{{4, 7}}));
    EXPECT_EQ(launch.groups, (std::array{3U, 1U, 1U}));
    EXPECT_EQ(read_bytes(test.buffers[launch.find(ir::push_constants)->buffer].bytes.data(), 4), 77U);
  }
}

TEST(Inputs, SayThatAShaderIsUndefinedOnAllOfThem) {
  const Verdict verdict = verdict_on(glsl(R"(
    layout(binding = 0) buffer B { uint o[]; };
    layout(push_constant) uniform P { uint mode; };
    shared uint tile[8];
    void main() { if (mode == 3) return; tile[ID + 8] = 1; o[ID] = tile[0]; })"));
  EXPECT_EQ(verdict.judgement, Judgement::inconclusive);
  EXPECT_TRUE(verdict.message.starts_with("the shader is undefined")) << verdict.message;
}

TEST(Inputs, MentionARaceThatOnlyALoneInvocationAvoids) {
  const Verdict verdict = verdict_on(glsl(R"(
    layout(binding = 0) buffer B { uint sum; uint a[]; };
    layout(push_constant) uniform P { uint count; };
    void main() { if (ID < count) sum += a[ID]; })"));
  const std::string said = verdict.warnings.empty() ? verdict.message : verdict.warnings[0];
  EXPECT_NE(said.find("race"), std::string::npos) << said;
}

TEST(Inputs, AskForRobustImagesOnlyWhereNoImageIsLargeEnough) {
  const auto reading = [](const std::string& place) {
    return glsl(
        "layout(binding = 0) buffer B { float o[]; }; layout(binding = 1) uniform sampler2D image;\n"
        "void main() { if (texelFetch(image, ivec2(" +
        place + ", 0), 0).x >= 0) o[ID] += 1; }");
  };
  EXPECT_EQ(reading("ID + 40").settings.compile.robustness, Robustness());
  const Verdict verdict = verdict_on(reading("int(ID) - 1"));
  EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message;
  EXPECT_NE(verdict.warnings.at(0).find("robustImageAccess"), std::string::npos);
}

TEST(Inputs, LetOneInvocationThroughToAnAtomicCounter) {
  expect_to_notice(R"(
    layout(binding = 0) buffer Marks { uint marks[]; };
    layout(binding = 1) buffer List { uint count; uint list[]; };
    void main() { if (marks[ID] != 0) list[atomicAdd(count, 1)] = 3 * ID + 7; })",
                   {{"+ 7", "+ 8"}});
}

TEST(Inputs, GiveATileASquareWorkgroup) {
  const Verdict verdict = verdict_on(glsl(R"(
    layout(local_size_x_id = 0, local_size_y_id = 1) in;
    layout(binding = 0) buffer B { uint o[]; };
    shared uint tile[8][8];
    void main() {
      uvec2 at = gl_LocalInvocationID.xy;
      tile[at.y][at.x] = o[8 * at.y + at.x];
      barrier();
      o[64 + 8 * at.y + at.x] = tile[7 - at.x][7 - at.y];
    })"));
  EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message;
}

TEST(Inputs, GiveAnImageTheLevelsThatAreNamed) {
  expect_to_notice(R"(
    layout(binding = 0) buffer B { float o[]; };
    layout(binding = 1) uniform sampler2D image;
    void main() { o[ID] = texelFetch(image, ivec2(ID, 1), 2).x + textureSize(image, 3).x; })",
                   {{"1), 2)", "1), 1)"}, {"image, 3", "image, 2"}});
}

TEST(Inputs, TryTheCommonestSubgroupSize) {
  const Verdict verdict = verdict_on(glsl(R"(
    #extension GL_KHR_shader_subgroup_arithmetic : enable
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer B { uint o[]; };
    shared uint sums[2];
    void main() {
      uint sum = subgroupAdd(o[ID]);
      if (gl_SubgroupInvocationID == 0) sums[gl_SubgroupID] = sum;
      barrier();
      o[ID] = sums[0] + sums[1];
    })"));
  EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message;
}

TEST(Inputs, ShowADiscardInTheDepthIfThereIsNoColour) {
  const auto with = [](const std::string& statement) {
    return verdict_on(
               parse_test("#version 450\nlayout(location = 0) flat in int x; void main() {" + statement + "}", "a.frag")
                   .or_throw())
        .judgement;
  };
  EXPECT_EQ(with("if (x > 5) discard;"), Judgement::pass);
  EXPECT_EQ(with(""), Judgement::inconclusive);
}

TEST(Inputs, ServeABlockThatIsReadWhole) {
  const Verdict verdict = verdict_on(parse_test(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main" %in %out
    OpExecutionMode %main OriginUpperLeft
    OpDecorate %Pair Block
    OpDecorate %in Location 0
    OpDecorate %out Location 0
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %float = OpTypeFloat 32
    %Pair = OpTypeStruct %float %float
    %to_in = OpTypePointer Input %Pair
    %to_out = OpTypePointer Output %float
    %in = OpVariable %to_in Input
    %out = OpVariable %to_out Output
    %main = OpFunction %void None %fn
    %start = OpLabel
    %pair = OpLoad %Pair %in
    %second = OpCompositeExtract %float %pair 1
    OpStore %out %second
    OpReturn
    OpFunctionEnd)",
                                                "a.spvasm")
                                         .or_throw());
  EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message;
}

TEST(Inputs, SayThatAShaderHasNoOutput) {
  const std::string buffer = "layout(binding = 0) buffer B { uint o[]; }; ";
  EXPECT_TRUE(verdict_on(glsl(buffer + "void main() { uint x = o[ID]; }")).message.ends_with("or an output"));
  EXPECT_TRUE(verdict_on(glsl(buffer + "void main() { uint x; o[ID] = x; }")).message.ends_with("in a buffer"));
}

TEST(Inputs, AFarIndexNeverLandsInTheNextBuffer) {
  for (const std::string index : {"0x40000000", "0x40000000 + ID"}) {
    const Verdict verdict =
        verdict_on(glsl("layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; };\n"
                        "layout(binding = 2) buffer O { uint o[]; }; void main() { o[ID] = a[" +
                        index + "] + b[ID]; }"));
    EXPECT_NE(verdict.message.find("out of bounds"), std::string::npos) << verdict.message;
  }
}

TEST(Thoroughness, LeavesOutDeadCodeAndCountsWhatDidNotRun) {
  const auto of = [](const std::string& statements) {
    return verdict_on(glsl("layout(binding = 0) buffer B { uint o[]; }; void main() { " + statements + " }"))
        .thoroughness;
  };
  const Thoroughness plain = of("o[ID] += 1;"), wasteful = of("uint x = o[ID] * 3 + 1; o[ID] += 1;");
  EXPECT_EQ(plain.observed, plain.instructions);
  EXPECT_EQ(plain.decided_words, plain.written_words);
  EXPECT_EQ(wasteful.executed, wasteful.instructions);
  EXPECT_LT(wasteful.live, wasteful.instructions);
  EXPECT_EQ(wasteful.observed, wasteful.live);

  const Thoroughness shut =
      of("uint x = o[ID]; x = (x * 3 + 1) * (x + 7) * (x + 9) ^ x; if (ID > 9999) o[ID] = x; o[ID] = 1;");
  EXPECT_LT(shut.executed, shut.instructions);
  EXPECT_TRUE(shut.is_weak());
}

}  // namespace
}  // namespace lockstep
