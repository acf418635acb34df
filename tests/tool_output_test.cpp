// What a SPIR-V tool makes of each shader of a test, end to end. The stand-in tools edit the assembly.
#include "oracle/targets/old_tools_testing.h"
#include "support/paths_testing.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

class ToolOutput : public ProgramTest {
 protected:
  // A tool that applies a sed script to the modules that have that execution model, and copies the others.
  std::string editor(const std::string& model, const std::string& script) const {
    const std::string edit = write("edit.sed", script + '\n');
    return "cmd:sh " +
           write("tool.sh", "spirv-dis \"$1\" | grep -q 'OpEntryPoint " + model + "' || exec cp \"$1\" \"$2\"\n" +
                                "spirv-dis \"$1\" | sed -E -f " + edit +
                                " | spirv-as --target-env spv1.3 - -o \"$2\"\n") +
           " {in} {out}";
  }

  static nlohmann::json verdict(const std::string& file, const std::string& target, int status) {
    return json_of({"check", file, "--target", target}, status).at(0);
  }

  static void expect_invalid(const std::string& file, const std::string& target, const std::string& why) {
    const nlohmann::json found = verdict(file, target, 1);
    EXPECT_EQ(found["kind"], "invalid") << found;
    EXPECT_TRUE(contains(found["message"], why));
  }

  const std::string draw_ = source_path("tests/samples/vertex-known-fold-bug.amber");
};

TEST_F(ToolOutput, AVertexShaderGoesThroughTheTool) {
  for (const char* target : {"spirv-opt", "cmd:spirv-opt -O {in} -o {out}"}) {
    const nlohmann::json found = json_of({"check", draw_, "--target", target, "--tool", old_spirv_opt()}, 1).at(0);
    EXPECT_EQ(found["kind"], "wrong-result");
    EXPECT_TRUE(contains(found["message"], "in the vertex shader vs"));
  }
  EXPECT_EQ(verdict(draw_, "cmd:cp {in} {out}", 0)["stages"], 2);
  for (const char* target : {"self", "vulkan", "legal-rewrites"}) verdict(draw_, target, 0);
}

TEST_F(ToolOutput, AVertexShaderIsReducedAndReplays) {
  for (const std::string name : {"small.amber", "small.ir"}) {
    const ProcessResult result = lockstep(
        {"reduce", draw_, "--target", "spirv-opt", "--tool", old_spirv_opt(), "--jobs", "1", "-o", path(name)});
    ASSERT_EQ(result.exit_status, 0) << result.err;
    const nlohmann::json found =
        json_of({"check", path(name), "--target", "spirv-opt", "--tool", old_spirv_opt()}, 1).at(0);
    EXPECT_EQ(found["blame"], "simplify-instructions");
    EXPECT_TRUE(contains(found["message"], "in the vertex shader"));
    verdict(path(name), "vulkan", 0);
  }
  EXPECT_FALSE(
      contains(read_file(path("small.amber")).or_throw(), "OpConstant %uint 5"));  // The vertex shader's divisor.
}

TEST_F(ToolOutput, ACampaignReportsAVertexShaderWithItsListings) {
  const nlohmann::json summary =
      json_of({"fuzz", "--corpus", draw_, "--target", "spirv-opt:-O", "--tool", old_spirv_opt(), "--seed", "1",
               "--count", "20", "--max-findings", "1", "--jobs", "1", "--out", path("out")},
              1)
          .at(0);
  const nlohmann::json& finding = summary["findings"].at(0);
  EXPECT_EQ(finding["replay"], "confirmed");
  EXPECT_TRUE(contains(read_file(finding["report"]).or_throw(), "in the vertex shader"));
  EXPECT_TRUE(contains(read_file(finding["report"]).or_throw(), "OpSNegate"));
}

TEST_F(ToolOutput, AChangedInputOrOutputIsAFindingEvenIfNoPixelShowsIt) {
  EXPECT_EQ(verdict(draw_, editor("Vertex", "s/%tint Location 0/%tint Location 3/"), 1)["kind"], "wrong-result");
  expect_invalid(draw_, editor("Fragment", "/%tint Flat/d"), "the interpolation of the input at location 0");
  std::string text = read_file(draw_).or_throw();
  const std::string blind =
      write("blind.amber", text.replace(text.find("color = tint"), 12, "color = vec4(0, 1, 0, 1)"));
  expect_invalid(blind, editor("Vertex", "s/%tint Location 0/%tint Location 3/"), "new output at location 3");
  expect_invalid(blind, editor("Vertex", "/OpEntryPoint/s/ %tint//; /%tint/d"), "no longer writes location 0");
}

// Nothing that the tools below change has any effect on the result.
constexpr const char* idle_parts = R"(#version 450
layout(local_size_x = 4) in;
layout(constant_id = 0) const int count = 2;
layout(binding = 0) buffer Words { uint w[4]; };
layout(binding = 1) uniform Rare { uint rare; };
uint table[count];
void main() {
  uint id = gl_LocalInvocationIndex;
  if (id < 4u) w[id] = 7u;
  switch (id) {
    case 100u: table[0] = rare; break;
    case 101u: w[0] = table[1]; break;
  }
}
)";

TEST_F(ToolOutput, AChangedEntryPointOrBindingIsInvalid) {
  const std::string file = write("idle.comp", idle_parts);
  const auto tool = [&](const std::string& script) { return editor("GLCompute", script); };
  verdict(file, tool(""), 0);
  expect_invalid(file, tool(R"(/OpEntryPoint/s/"main"/"other"/)"), "lost the entry point 'main'");
  expect_invalid(file, tool("s/Binding 1/Binding 5/"), "uses set 0 binding 5");
  expect_invalid(file, tool("s/%Rare Block/%Rare BufferBlock/"), "another kind or number of descriptors");
  expect_invalid(file, tool("s/%v3uint %uint_4 %uint_1/%v3uint %uint_4 %uint_4/"), "a workgroup of 4 by 4 by 1");
}

TEST_F(ToolOutput, WhatTheValidatorOverlooksIsInvalid) {
  const std::string file = write("idle.comp", idle_parts);
  const auto tool = [&](const std::string& script) { return editor("GLCompute", script); };
  const std::string short_one = "%short = OpSpecConstantComposite %_arr_uint_count %uint_7\\n";
  const std::string unused = "s/^.*= OpFunction %void/" + short_one + "&/";
  expect_invalid(file, tool(unused), "wrong number of parts");
  expect_invalid(file, tool(unused + "; s/OpReturn$/OpStore %table %short\\n&/"), "wrong number of parts");
  expect_invalid(file, tool("/OpSwitch/s/ 101 / 100 /"), "100");
  expect_invalid(file, tool("s/^.*Binding 1/&\\n&/; s/Binding 1/Binding 9/"), "the output: instruction");
}

TEST_F(ToolOutput, WhatWeLackIsUnsupportedByName) {
  const std::string clock =
      "s/OpCapability Shader/&\\nOpCapability ShaderClockKHR\\nOpCapability Int64\\n"
      "OpExtension \"SPV_KHR_shader_clock\"/;"
      "s/^.*= OpFunction %void/%long = OpTypeInt 64 0\\n%scope = OpConstant %uint 3\\n&/;"
      "s/OpReturn$/%now = OpReadClockKHR %long %scope\\n&/";
  const std::string file = write("idle.comp", idle_parts);
  EXPECT_TRUE(contains(verdict(file, editor("GLCompute", clock), 3)["message"], "OpReadClockKHR"));
  expect_invalid(file, editor("GLCompute", clock + "; s/Binding 1/Binding 5/"), "set 0 binding 5");
  const std::string newer = "s/OpCapability Shader/&\\n!0x00020011 !32767\\nOpExtension \"SPV_KHR_of_next_year\"/";
  EXPECT_TRUE(contains(verdict(file, editor("GLCompute", newer), 3)["message"], "SPV_KHR_of_next_year"));
}

}  // namespace
}  // namespace lockstep::testing
