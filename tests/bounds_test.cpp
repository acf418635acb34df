// Robust access, and arrays of descriptors without a length.
#include "oracle/formats/formats.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

class Bounds : public ProgramTest {
 protected:
  // `data` has four words bound of its eight, and `picture` is two texels wide.
  std::string test_with(const std::string& feature, const std::string& code, const std::string& expect) const {
    return write("test.amber", "#!amber\n" + (feature.empty() ? "" : "DEVICE_FEATURE " + feature) + R"(
SHADER compute cs GLSL
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) buffer Results { uint results[]; };
layout(binding = 2, r32ui) uniform uimage2D picture;
void main() { uint i = gl_LocalInvocationIndex; )" +
                                   code + R"( }
END
BUFFER data DATA_TYPE uint32 DATA 1 2 3 4 5 6 7 8 END
BUFFER results DATA_TYPE uint32 SIZE 4 FILL 9
IMAGE picture DATA_TYPE uint32 DIM_2D WIDTH 2 HEIGHT 1 DATA 5 6 END
PIPELINE compute p
  ATTACH cs
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_RANGE 16
  BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER picture AS storage_image DESCRIPTOR_SET 0 BINDING 2
END
RUN p 1 1 1
)" + expect + '\n');
  }

  static std::string judgement(const std::string& file, const std::string& target = "self") {
    const std::string out = lockstep({"check", file, "--target", target}).out;
    const size_t start = out.find(file + ": ") + file.size() + 2;
    return out.substr(start, out.find_first_of(" :", start) - start);
  }

  // A tool that edits the assembly with a sed expression.
  std::string editing(const std::string& edit) const {
    return "cmd:sh " +
           write("tool.sh", "spirv-dis \"$1\" | sed -E '" + edit + "' | spirv-as --target-env spv1.3 - -o \"$2\"\n") +
           " {in} {out}";
  }
};

TEST_F(Bounds, WithoutTheFeatureAnOverrunIsUndefined) {
  for (const char* feature : {"", "robustImageAccess2"})
    EXPECT_EQ(judgement(test_with(feature, "results[i] = data[i + 2];", "")), "inconclusive");
  EXPECT_EQ(judgement(test_with("robustBufferAccess2", "imageStore(picture, ivec2(i, 0), uvec4(1));", "")),
            "inconclusive");
}

TEST_F(Bounds, TheSecondFeatureReadsZerosAndDropsWrites) {
  for (const char* target : {"self", "spirv-opt", "vulkan"}) {
    EXPECT_EQ(
        judgement(test_with("robustBufferAccess2", "results[i] = data[i + 2];", "EXPECT results IDX 0 EQ 3 4 0 0"),
                  target),
        "pass");
    EXPECT_EQ(judgement(test_with("Robustness2Features.robustBufferAccess2", "data[i + 2] = 0;",
                                  "EXPECT data IDX 0 EQ 1 2 0 0 5 6 7 8"),
                        target),
              "pass");
  }
  EXPECT_EQ(judgement(test_with("robustBufferAccess2", "results[i] = data[i * 3000000 - 3000000];",
                                "EXPECT results IDX 0 EQ 0 1 0 0")),
            "pass");
}

TEST_F(Bounds, OnlyTheFirstFeatureAllowsClamping) {
  const std::string code = "results[i] = data[i == 3 ? 100 : i];",
                    clamping = editing("s/(OpConstant %uint) 100$/\\1 3/");
  EXPECT_EQ(judgement(test_with("robustBufferAccess", code, ""), clamping), "pass");
  EXPECT_EQ(judgement(test_with("robustBufferAccess2", code, ""), clamping), "wrong-result");
  const std::string stores = "if (i == 0) data[i + 100] = 7; results[i] = i;";
  EXPECT_EQ(judgement(test_with("robustBufferAccess", stores, ""), clamping), "pass");
  EXPECT_EQ(judgement(test_with("robustBufferAccess2", stores, ""), clamping), "wrong-result");
  // What is in bounds still counts.
  EXPECT_EQ(judgement(test_with("robustBufferAccess", code, ""), editing("s/OpIEqual/OpINotEqual/")), "wrong-result");
}

TEST_F(Bounds, RobustImagesReadZerosAndDropWrites) {
  const std::string code = "results[i] = imageAtomicAdd(picture, ivec2(i, 0), 1) + imageLoad(picture, ivec2(i, 1)).x;";
  for (const char* feature : {"robustImageAccess", "robustImageAccess2"}) {
    const std::string file = test_with(feature, code, "EXPECT results IDX 0 EQ 5 6 0 0\nEXPECT picture IDX 0 EQ 6 7");
    for (const char* target : {"self", "vulkan"}) EXPECT_EQ(judgement(file, target), "pass") << feature << target;
  }
}

TEST_F(Bounds, RobustnessSurvivesReductionAndBothFormats) {
  const std::string file = test_with("robustBufferAccess2", "results[i] = data[i + 100];", "");
  const lockstep::Test test = load_test(file).or_throw();
  for (const auto& [text, name] :
       {std::pair(write_amber(test).or_throw(), "a.amber"), std::pair(write_ir_test(test), "a.ir")})
    EXPECT_EQ(parse_test(text, name)->settings.compile.robustness, test.settings.compile.robustness) << text;

  const std::string tool = editing("s/(OpConstant %u?int) 100$/\\1 0/");
  ASSERT_EQ(lockstep({"reduce", file, "--target", tool, "--jobs", "1", "-o", path("small.amber")}).exit_status, 0);
  EXPECT_EQ(judgement(path("small.amber"), tool), "wrong-result");
  EXPECT_EQ(judgement(path("small.amber")), "pass");
}

TEST_F(Bounds, AnArrayWithoutALengthIsAsLongAsItsBinding) {
  const auto script = [&](const std::string& bound) {
    return write("test.amber", R"(#!amber
SHADER compute cs GLSL
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 3) in;
layout(binding = 0) buffer Bank { uint word; } banks[];
void main() { banks[nonuniformEXT(gl_LocalInvocationIndex)].word += gl_LocalInvocationIndex; }
END
BUFFER a DATA_TYPE uint32 DATA 10 END
BUFFER b DATA_TYPE uint32 DATA 20 END
BUFFER c DATA_TYPE uint32 DATA 30 END
PIPELINE compute p
  ATTACH cs
  BIND BUFFER_ARRAY )" + bound + " AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\nRUN p 1 1 1\nEXPECT b IDX 0 EQ 21\n");
  };
  for (const char* target : {"self", "spirv-opt", "legal-rewrites"})
    EXPECT_EQ(judgement(script("a b c"), target), "pass");
  EXPECT_EQ(judgement(script("a b c"), editing("s/OpIAdd/OpISub/")), "wrong-result");
  EXPECT_EQ(judgement(script("a b")), "inconclusive");
}

TEST_F(Bounds, ABareShaderGetsDescriptorsBeyondTheSixteenthSampler) {
  const std::string file = write("bare.comp", R"(#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 40) in;
layout(binding = 0) uniform texture2D pictures[];
layout(binding = 1) uniform sampler samplers[];
layout(binding = 2) buffer Results { vec4 results[]; };
void main() {
  uint i = gl_LocalInvocationIndex;
  results[i] = textureLod(sampler2D(pictures[nonuniformEXT(i)], samplers[nonuniformEXT(39 - i)]), vec2(0.3), 0);
})");
  for (const char* target : {"self", "spirv-opt"}) EXPECT_EQ(judgement(file, target), "pass");
}

}  // namespace
}  // namespace lockstep::testing
