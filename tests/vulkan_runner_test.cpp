// The Vulkan runner under the Khronos validation layers, and what it refuses to ask of a device.
#include <fmt/format.h>

#include "support/paths_testing.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

class VulkanRunner : public ProgramTest {
 protected:
  // Expects no complaint from the layers, and gives all that was printed.
  std::string validated(const Words& arguments) const {
    const std::string settings = write("vk_layer_settings.txt", R"(
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.log_filename = /dev/stderr
khronos_validation.report_flags = error,info
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
)");
    Words command{"env", "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation", "VK_LAYER_SETTINGS_PATH=" + settings,
                  build_path("lockstep")};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const ProcessResult result = run_process(command, 600).or_throw();
    EXPECT_TRUE(contains(result.err, "Khronos Validation Layer Active"));
    EXPECT_FALSE(contains(result.err, "Validation Error")) << result.err;
    return result.out;
  }

  std::string draw_with(const std::string& from, const std::string& to) const {
    std::string text = read_file(source_path("tests/samples/vertex-known-fold-bug.amber")).or_throw();
    return write("draw.amber", text.replace(text.find(from), from.size(), to));
  }

  void expect_refused(const std::string& file, const std::string& why) const {
    const auto verdict = nlohmann::json::parse(validated({"check", file, "--target", "vulkan:lavapipe", "--json"}));
    EXPECT_EQ(verdict["verdict"], "unsupported") << verdict;
    EXPECT_TRUE(contains(verdict["message"], why));
  }
};

TEST_F(VulkanRunner, GeneratedTestsAreValid) {
  for (const Words& kind : {Words{}, Words{"--fragments"}}) {
    Words arguments{"fuzz",
                    "--target",
                    "vulkan:lavapipe",
                    "--seed",
                    "1",
                    "--count",
                    "24",
                    "--no-reduce",
                    "--json",
                    "--out",
                    path(std::to_string(kind.size()))};
    arguments.insert(arguments.end(), kind.begin(), kind.end());
    const auto summary = nlohmann::json::parse(validated(arguments));
    EXPECT_EQ(summary["tests"], 24);
    EXPECT_EQ(summary["unsupported"], 0);
  }
}

TEST_F(VulkanRunner, ExtensionsAreEnabled) {
  for (const char* name : {"tests/samples/vk-ballot-khr.amber", "tests/samples/pointer-in-local-struct.amber",
                           "tests/samples/vertex-known-fold-bug.amber", "oracle/formats/samples/draw.amber"}) {
    EXPECT_TRUE(contains(validated({"check", source_path(name), "--target", "vulkan:lavapipe"}), ": pass"));
  }
}

std::string module_with(const std::string& declarations, const std::string& decorations = "") {
  return fmt::format(R"(OpCapability Shader
{}
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
{}
%void = OpTypeVoid
%plain = OpTypeFunction %void
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%Block = OpTypeStruct %uint
%to_block = OpTypePointer StorageBuffer %Block
%to_word = OpTypePointer StorageBuffer %uint
%data = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %plain
%start = OpLabel
%word = OpAccessChain %to_word %data %zero
%old = OpLoad %uint %word
%sum = OpIAdd %uint %old %zero
OpStore %word %sum
OpReturn
OpFunctionEnd
)",
                     declarations, decorations);
}

TEST_F(VulkanRunner, AnExtensionThatVulkanLacksIsNeverPassedOn) {
  const std::string no_wrap =
      module_with("OpExtension \"SPV_KHR_no_integer_wrap_decoration\"", "OpDecorate %sum NoSignedWrap");
  EXPECT_TRUE(contains(validated({"check", write("wrap.spvasm", no_wrap), "--target", "vulkan:lavapipe"}), ": pass"));
  expect_refused(write("amd.spvasm", module_with("OpExtension \"SPV_AMD_gcn_shader\"")), "SPV_AMD_gcn_shader");
  expect_refused(write("sparse.spvasm", module_with("OpCapability SparseResidency")), "capability 41");
}

TEST_F(VulkanRunner, TheLayersCanSpecializeAModule) {
  std::string text = module_with("", "OpDecorate %n SpecId 0");
  text.insert(text.find("%Block = "), R"(%bool = OpTypeBool
%bools = OpTypeVector %bool 2
%pair = OpTypeVector %uint 2
%n = OpSpecConstant %uint 3
%both = OpSpecConstantComposite %pair %n %zero
%same = OpSpecConstantOp %bools IEqual %both %both
%true = OpConstantTrue %bool
)");
  EXPECT_TRUE(contains(validated({"check", write("late.spvasm", text), "--target", "vulkan:lavapipe"}), ": pass"));
}

TEST_F(VulkanRunner, ADrawBeyondTheDeviceIsUnsupportedByName) {
  expect_refused(
      draw_with("  FRAMEBUFFER_SIZE", "  BIND BUFFER args AS uniform DESCRIPTOR_SET 900 BINDING 0\n  FRAMEBUFFER_SIZE"),
      "maxBoundDescriptorSets");
  expect_refused(draw_with("DATA 35 END", "SIZE 100000 FILL 35"), "maxUniformBufferRange");
  expect_refused(
      draw_with("  FRAMEBUFFER_SIZE 8 8", "  FRAMEBUFFER_SIZE 8 8\n  VIEWPORT 0.0 0.0 SIZE 8.0 8.0 MAX_DEPTH 2.0"),
      "viewport");
}

TEST_F(VulkanRunner, AFormatFeatureIsAskedFor) {
  expect_refused(write("filter.amber", R"(#!amber
SHADER compute cs GLSL
#version 450
layout(binding = 0) uniform usampler2D texels;
layout(binding = 1) buffer Result { uint x[2]; };
void main() { x[0] = textureLod(texels, vec2(0.25), 0.0).x; x[1] = 1u; }
END
IMAGE texels FORMAT R32_UINT DIM_2D WIDTH 2 HEIGHT 2 FILL 3
BUFFER result DATA_TYPE uint32 SIZE 2 FILL 0
SAMPLER smooth MAG_FILTER linear MIN_FILTER linear
PIPELINE compute p
  ATTACH cs
  BIND BUFFER texels AS combined_image_sampler SAMPLER smooth DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER result AS storage DESCRIPTOR_SET 0 BINDING 1
END
RUN p 1 1 1
)"),
                 "SAMPLED_IMAGE_FILTER_LINEAR for R32_UINT");
}

TEST_F(VulkanRunner, ADescriptorMustBeBoundEvenIfNoInvocationReadsIt) {
  expect_refused(draw_with("void main() { color = tint; }",
                           "layout(binding = 3) uniform Rare { vec4 rare; };\n"
                           "void main() { color = tint; if (tint.z > 0.5) color = rare; }"),
                 "set 0 binding 3");
}

}  // namespace
}  // namespace lockstep::testing
