// Each fast-math flag, from SPIR-V to the results that the reference run allows.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <bit>
#include <limits>

#include "compiler/ir/text.h"
#include "compiler/spirv/recent.h"
#include "compiler/spirv/tools.h"
#include "oracle/formats/formats.h"
#include "oracle/reference/compare.h"
#include "oracle/test/write_spirv.h"

namespace lockstep {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity(), nan = std::numeric_limits<float>::quiet_NaN();

// It stores `%second`, which like `%first` is made from the inputs `%a`, `%b` and `%c`.
struct Shader {
  std::string first, second;
  std::array<float, 3> inputs;
  std::string first_flags, second_flags;  // Empty: no decoration.
  uint32_t by_default = 0;
};

lockstep::Test test_of(const Shader& shader) {
  const auto decoration = [](std::string_view id, const std::string& flags) {
    return flags.empty() ? "" : fmt::format("OpDecorate %{} FPFastMathMode {}\n", id, flags);
  };
  const auto bits = std::bit_cast<std::array<uint32_t, 3>>(shader.inputs);
  const std::string text =
      fmt::format(R"(#!amber
SHADER compute cs SPIRV-ASM TARGET_ENV spv1.4
OpCapability Shader
OpCapability FloatControls2
OpCapability RoundingModeRTE
OpExtension "SPV_KHR_float_controls2"
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %data
OpExecutionMode %main LocalSize 1 1 1
OpExecutionMode %main RoundingModeRTE 32
OpExecutionModeId %main FPFastMathDefault %float %flags
{}{}OpDecorate %floats ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%floats = OpTypeRuntimeArray %float
%block = OpTypeStruct %floats
%to_block = OpTypePointer StorageBuffer %block
%to_float = OpTypePointer StorageBuffer %float
%data = OpVariable %to_block StorageBuffer
%true = OpConstantTrue %bool
%flags = OpConstant %uint {}
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%main = OpFunction %void None %signature
%entry = OpLabel
%at_a = OpAccessChain %to_float %data %u0 %u0
%at_b = OpAccessChain %to_float %data %u0 %u1
%at_c = OpAccessChain %to_float %data %u0 %u2
%a = OpLoad %float %at_a
%b = OpLoad %float %at_b
%c = OpLoad %float %at_c
%first = {}
%second = {}
OpStore %at_a %second
OpReturn
OpFunctionEnd
END
BUFFER words DATA_TYPE uint32 DATA {} {} {} END
PIPELINE compute p
  ATTACH cs
  BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
)",
                  decoration("first", shader.first_flags), decoration("second", shader.second_flags), shader.by_default,
                  shader.first, shader.second, bits[0], bits[1], bits[2]);
  return parse_test(text, "fast-math.amber").or_throw();
}

bool allows(const lockstep::Test& test, float result) {
  const Reference reference = run_reference(test, {.rules = Rules::vulkan});
  EXPECT_EQ(reference.outcome.status, Status::ok) << reference.outcome.message;
  std::vector<Bytes> buffers = reference.buffers;
  write_bytes(buffers[0].data(), 4, std::bit_cast<uint32_t>(result));
  return find_mismatches(reference, buffers).empty();
}

// The IR's text, and the SPIR-V that we write from it, must give the same answer.
bool allows(const Shader& shader, float result) {
  lockstep::Test test = test_of(shader);
  const bool as_read = allows(test, result);
  Program& program = test.programs[0];
  program.module = ir::parse(ir::print(program.module), "printed.ir").or_throw();
  for (const uint64_t style : {0, 1, 2, 3}) {
    lockstep::Test again = test;
    Program& written = again.programs[0];
    write_spirv(written, style).or_throw();
    EXPECT_TRUE(spirv::validate(written.spirv));
    written.module = spirv::read(written.spirv, written.entry).or_throw();
    EXPECT_EQ(allows(again, result), as_read) << spirv::disassemble(written.spirv.words);
  }
  return as_read;
}

class FastMath : public ::testing::Test {
  void SetUp() override {
    if (!spirv::recent::are_known_to_our_tools()) GTEST_SKIP() << "this SPIRV-Tools lacks SPV_KHR_float_controls2";
  }
};

Shader with(Shader shader, const std::string& first_flags, const std::string& second_flags) {
  shader.first_flags = first_flags;
  shader.second_flags = second_flags;
  return shader;
}

TEST_F(FastMath, TheUserOfASumDecidesWhetherItMayBeReordered) {
  Shader cancels{"OpFAdd %float %a %b", "OpFSub %float %first %b", {0.5, 0x1p24}};
  EXPECT_TRUE(allows(cancels, 0));
  EXPECT_FALSE(allows(cancels, 0.5));
  EXPECT_FALSE(allows(with(cancels, "AllowReassoc|AllowContract|AllowTransform", ""), 0.5));
  EXPECT_FALSE(allows(with(cancels, "", "NotNaN|NotInf|NSZ|AllowRecip"), 0.5));
  EXPECT_TRUE(allows(with(cancels, "", "AllowReassoc"), 0.5));
  EXPECT_TRUE(allows(with(cancels, "", "AllowContract"), 0.5));  // It may keep the sum unrounded.

  cancels.by_default = spirv::recent::mask_of(ir::FastMath::reassociate);
  EXPECT_TRUE(allows(cancels, 0.5));
  EXPECT_FALSE(allows(with(cancels, "", "None"), 0.5));
}

TEST_F(FastMath, OnlyContractionFusesAProductIntoASum) {
  const Shader residue{"OpFMul %float %a %a", "OpFSub %float %first %c", {1 + 0x1p-12, 0, 1 + 0x1p-11}};
  EXPECT_TRUE(allows(residue, 0));
  EXPECT_FALSE(allows(residue, 0x1p-24));
  EXPECT_FALSE(allows(with(residue, "AllowContract", ""), 0x1p-24));
  EXPECT_FALSE(allows(with(residue, "", "AllowReassoc"), 0x1p-24));
  EXPECT_TRUE(allows(with(residue, "", "AllowContract"), 0x1p-24));
  EXPECT_FALSE(allows(with(residue, "", "AllowContract"), 0.25));
}

TEST_F(FastMath, OnlyATransformationDistributes) {
  // a * c and b * c each lose their last bit, which is all that their difference has.
  const Shader difference{"OpFSub %float %a %b", "OpFMul %float %first %c", {0x1p24 - 1, 0x1p24 - 2, 3}};
  EXPECT_FALSE(allows(with(difference, "", "AllowContract|AllowReassoc"), 4));
  EXPECT_TRUE(allows(with(difference, "", "AllowContract|AllowReassoc|AllowTransform"), 4));
}

TEST_F(FastMath, AReciprocalWidensAQuotient) {
  const Shader quotient{"OpCopyObject %float %a", "OpFDiv %float %first %b", {7.5, 5}};
  const float four_ulps_up = 1.5F + 4 * 0x1p-23F;
  EXPECT_FALSE(allows(quotient, four_ulps_up));
  EXPECT_TRUE(allows(with(quotient, "", "AllowRecip"), four_ulps_up));
}

TEST_F(FastMath, EachKindOfSpecialValueHasItsOwnFlag) {
  const auto sum = [](float a, float b, const std::string& flags) {
    return Shader{"OpCopyObject %float %a", "OpFAdd %float %first %b", {a, b}, "", flags};
  };
  EXPECT_FALSE(allows(sum(nan, 1, "NotInf|NSZ"), 7));
  EXPECT_TRUE(allows(sum(nan, 1, "NotNaN"), 7));
  EXPECT_FALSE(allows(sum(infinity, 1, "NotNaN|NSZ"), 7));
  EXPECT_TRUE(allows(sum(infinity, 1, "NotInf"), 7));
  EXPECT_FALSE(allows(sum(-0.0, -0.0, "NotNaN|NotInf"), 0));
  EXPECT_TRUE(allows(sum(-0.0, -0.0, "NSZ"), 0));
}

TEST_F(FastMath, ItBindsExtendedInstructionsAndMoves) {
  const Shader magnitude{"OpCopyObject %float %a", "OpExtInst %float %glsl FAbs %first", {-0.0}};
  EXPECT_FALSE(allows(magnitude, -0.0));
  EXPECT_TRUE(allows(with(magnitude, "", "NSZ"), -0.0));

  Shader choice{"OpCopyObject %float %a", "OpSelect %float %true %first %b", {1, nan}};
  EXPECT_FALSE(allows(choice, 7));
  EXPECT_TRUE(allows(with(choice, "", "NotNaN"), 7));

  choice.inputs = {infinity, 1};
  EXPECT_FALSE(allows(choice, 7));
  EXPECT_TRUE(allows(test_of(with(choice, "NotInf", "")), 7));
  choice.by_default = spirv::recent::mask_of(ir::FastMath::no_infinities);
  EXPECT_TRUE(allows(with(choice, "", "None"), 7));  // The store has the default.
}

}  // namespace
}  // namespace lockstep
