// Extensions of SPIR-V from 2021 on, end to end.
#include <fmt/format.h>

#include "compiler/spirv/recent.h"
#include "support/paths_testing.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

class CurrentSpirv : public ProgramTest {
 protected:
  void SetUp() override {
    if (!spirv::recent::are_known_to_our_tools()) GTEST_SKIP() << "SPIRV-Tools is older than 2024.3";
  }

  // A workgroup of 32 invocations, each with an `id` and a word `w[id]` that starts as that.
  std::string shader(const std::string& header, const std::string& body, const std::string& attribute = "",
                     unsigned groups = 1) const {
    return write("test.amber", fmt::format(R"(#!amber
SHADER compute cs GLSL TARGET_ENV spv1.6
#version 460
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_maximal_reconvergence : require
{}
layout(local_size_x = 32) in;
layout(binding = 0) buffer Words {{ uint w[]; }};
void main() {} {{ uint id = gl_LocalInvocationIndex; {} }}
END
BUFFER words DATA_TYPE uint32 SIZE 32 SERIES_FROM 0 INC_BY 1
PIPELINE compute p
  ATTACH cs
  BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p {} 1 1
)",
                                           header, attribute, body, groups));
  }

  static std::string message_of(const std::string& file, int exit_status,
                                const std::string& target = "legal-rewrites") {
    return json_of({"check", file, "--target", target}, exit_status).at(0)["message"];
  }

  static constexpr const char* maximal = "[[maximally_reconverges]]";
};

TEST_F(CurrentSpirv, MaximalReconvergenceFixesWhoTakesPart) {
  const std::string in_loop = "for (uint i = 0u; i < id % 4u; ++i) w[id] += subgroupBallot(true).x;";
  EXPECT_TRUE(contains(message_of(shader("", in_loop), 3), "nothing to check"));
  message_of(shader("", in_loop, maximal), 0);
  message_of(shader("", in_loop, maximal), 0, "self");
}

TEST_F(CurrentSpirv, ButNotAmongTheSelectorsOfOneCase) {
  const auto in_switch = [&](const std::string& labels) {
    return shader("", "switch (id % 4u) { " + labels + " w[id] = subgroupBallot(true).x; break; }", maximal);
  };
  message_of(in_switch("case 1u:"), 0);
  EXPECT_TRUE(contains(message_of(in_switch("case 1u: case 2u:"), 3), "nothing to check"));
}

TEST_F(CurrentSpirv, AQuadVoteOfFragmentsIsFixedInFullQuads) {
  const auto fragments = [&](const std::string& layout) {
    return write("quads.frag", fmt::format(R"(#version 460
#extension GL_EXT_maximal_reconvergence : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_quad_control : require
{}
layout(location = 0) out vec4 color;
void main() [[maximally_reconverges]] {{ color = vec4(subgroupQuadAny(gl_FragCoord.x < 1.0) ? 1.0 : 0.0); }})",
                                           layout));
  };
  message_of(fragments("layout(full_quads) in;"), 0);
  message_of(fragments("layout(full_quads) in;"), 0, "self");
  EXPECT_TRUE(contains(message_of(fragments(""), 3), "nothing to check"));
}

TEST_F(CurrentSpirv, AMemoryScopeMustReachTheOtherInvocation) {
  const std::string model = "#pragma use_vulkan_memory_model\nshared uint s[32];";
  const auto exchange = [&](const std::string& scope, unsigned distance) {
    return shader(model,
                  fmt::format("s[id] = id; controlBarrier(gl_ScopeWorkgroup, gl_Scope{}, gl_StorageSemanticsShared, "
                              "gl_SemanticsAcquireRelease); w[id] = s[id ^ {}u];",
                              scope, distance));
  };
  message_of(exchange("Workgroup", 16), 0, "self");
  message_of(exchange("Subgroup", 1), 0, "self");
  EXPECT_TRUE(contains(message_of(exchange("Subgroup", 16), 3, "self"), "scope is too narrow"));

  const auto count = [&](const std::string& scope, unsigned groups) {
    return shader(model, fmt::format("atomicAdd(w[0], 1u, gl_Scope{}, 0, 0);", scope), "", groups);
  };
  message_of(count("Workgroup", 1), 0, "self");
  message_of(count("QueueFamily", 2), 0, "self");
  EXPECT_TRUE(contains(message_of(count("Subgroup", 1), 3, "self"), "does not include the other"));
  EXPECT_TRUE(contains(message_of(count("Workgroup", 2), 3, "self"), "another workgroup"));
}

TEST_F(CurrentSpirv, AFalseAssumptionIsUndefinedAndAFalseExpectationIsNot) {
  const std::string header = "#extension GL_EXT_expect_assume : require";
  message_of(shader(header, "assumeEXT(w[id] < 32u); w[id] = expectEXT(w[id], 7u) + 1u;"), 0, "self");
  EXPECT_TRUE(contains(message_of(shader(header, "assumeEXT(w[id] < 31u); w[id] = 1u;"), 3, "self"), "undefined"));
}

TEST_F(CurrentSpirv, ASaturatingDotProductThatOverflowsOnItsWayIsUndefined) {
  const auto dot = [&](const std::string& factor) {
    return shader("#extension GL_EXT_integer_dot_product : require",
                  fmt::format("w[id] = dotAccSatEXT(uvec2({0}, w[id]), uvec2({0}, 2u), 0xFFFFFFF0u);", factor));
  };
  message_of(dot("3u"), 0, "self");
  EXPECT_TRUE(contains(message_of(dot("0x10000u"), 3, "self"), "nothing to check"));
}

TEST_F(CurrentSpirv, AFaultIsNamedThoughTheDebugInformationHasNoSourceText) {
  std::string text = read_file(source_path("corpus/outside/invalid-strip-debug.amber")).or_throw();
  const std::string store = "OpStore %24 %uint_0";
  text.replace(text.find(store), store.size(), "OpStore %24 %24");
  expect_refusal({"check", write("faulty.amber", text)}, 2, "OpStore");
}

// A shader that does nothing. It has the types %void and %uint, and the constant %two.
std::string idle_shader(const std::string& requirements, const std::string& interface, const std::string& decorations,
                        const std::string& declarations) {
  return "OpCapability Shader\n" + requirements + "\nOpMemoryModel Logical GLSL450\n" +
         "OpEntryPoint GLCompute %main \"main\" " + interface + "\nOpExecutionMode %main LocalSize 1 1 1\n" +
         decorations + R"(
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%two = OpConstant %uint 2
)" + declarations +
         R"(
%main = OpFunction %void None %signature
%entry = OpLabel
OpReturn
OpFunctionEnd
)";
}

// spirv-opt leaves one when it removes the last member.
TEST_F(CurrentSpirv, AStructureWithoutMembersCanBeReplicated) {
  if (!spirv::recent::are_known_to_our_tools()) GTEST_SKIP() << "an older SPIRV-Tools lacks replicated composites";
  const std::string shader =
      idle_shader("OpCapability ReplicatedCompositesEXT\nOpExtension \"SPV_EXT_replicated_composites\"", "", "",
                  "%empty = OpTypeStruct\n%nothing = OpConstantCompositeReplicateEXT %empty %two");
  const ProcessResult result = lockstep({"compile", write("empty.spvasm", shader)});
  EXPECT_TRUE(result.succeeded()) << result.err;
}

TEST_F(CurrentSpirv, ANeedlessLayoutOfSharedMemoryStillLoads) {
  const std::string shader = idle_shader("", "%shared", "OpDecorate %array ArrayStride 4", R"(
%array = OpTypeArray %uint %two
%pointer = OpTypePointer Workgroup %array
%shared = OpVariable %pointer Workgroup)");
  const ProcessResult result = lockstep({"compile", write("strided.spvasm", shader)});
  EXPECT_TRUE(result.succeeded()) << result.err;
}

TEST_F(CurrentSpirv, WhatRemainsIsUnsupportedByName) {
  const std::pair<std::string, std::string> cases[] = {
      {"#extension GL_KHR_cooperative_matrix : require\n#pragma use_vulkan_memory_model\n"
       "#define M coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>\n"
       "#define BODY M m = M(id); w[id] = m[0];",
       "CooperativeMatrix"},
      {"#extension GL_EXT_bfloat16 : require\n#define BODY w[id] = uint(float(bfloat16_t(float(w[id]))));", "bfloat16"},
      {"#extension GL_EXT_ray_query : require\n#define BODY rayQueryEXT q; w[id] = uint(rayQueryProceedEXT(q));",
       "RayQuery"},
  };
  for (const auto& [header, name] : cases) EXPECT_TRUE(contains(message_of(shader(header, "BODY"), 3, "self"), name));
}

}  // namespace
}  // namespace lockstep::testing
