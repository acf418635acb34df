// SwiftShader and OpenCL devices, as targets and as second opinions.
#include <filesystem>

#include "compiler/spirv/needs_testing.h"
#include "support/paths_testing.h"
#include "support/skip_testing.h"
#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

using nlohmann::json;

class OtherDevices : public StandInTest {
 protected:
  static void needs(const std::string& target, const std::string& file) {
    const ProcessResult result = lockstep({"check", file, "--target", target});
    if (result.exit_status == 3 && !contains(result.out, "Target: ")) skip_test(result.err);
  }

  // It has an argument of each kind. `expected` is the last word of its result.
  std::string kernel(int expected) const {
    return write("mix.cl", R"(/*!
[config]
name: mix
[test]
kernel_name: mix_up
dimensions: 1
global_size: 4 0 0
local_size: 2 0 0
arg_in: 0 buffer int[4] 1 2 3 4
arg_out: 0 buffer int[4] 31 21 52 )" +
                               std::to_string(expected) + R"(
arg_in: 1 int 10
arg_in: 2 short3 1 2 11
!*/
kernel void mix_up(global int* words, int factor, short3 extra) {
  local int tile[2];
  tile[get_local_id(0)] = words[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  words[get_global_id(0)] = tile[1 - get_local_id(0)] * factor + extra.z + get_group_id(0);
})");
  }
};

TEST_F(OtherDevices, SwiftShaderIsFoundByNameAndGivesASecondOpinion) {
  const std::string shader =
      write("triple.comp", "#version 450\nlayout(binding = 0) buffer B { uint w; };\nvoid main() { w *= 3; }\n");
  needs("vulkan:swiftshader", shader);
  const json own = json_of({"check", shader, "--target", "vulkan:swiftshader"}, 0).at(0);
  EXPECT_TRUE(contains(own["target"], "SwiftShader"));
  const ProcessResult wrong = lockstep(Words{"check", shader} + testing(build("adds", "edit s/OpIMul/OpIAdd/")));
  EXPECT_TRUE(contains(wrong.out, "SwiftShader driver agrees with lockstep: the input gives the expected result"));

  const ProcessResult shared =
      lockstep({"check", source_path("corpus/outside/opt-fold-min-signedness.amber"), "--target", "spirv-opt:--ccp"});
  EXPECT_FALSE(contains(shared.out, "lockstep is wrong"));
}

TEST_F(OtherDevices, AnOpenclDeviceRunsAKernel) {
  needs_opencl_c();
  needs("opencl:pocl", kernel(42));
  EXPECT_TRUE(contains(json_of({"check", kernel(42), "--target", "opencl:pocl"}, 0).at(0)["target"],
                       "Portable Computing Language"));
  EXPECT_EQ(lockstep({"run", kernel(42), "--on", "opencl:pocl"}).exit_status, 0);
  const ProcessResult wrong = lockstep({"run", kernel(43), "--on", "opencl:pocl"});
  EXPECT_EQ(wrong.exit_status, 1);
  EXPECT_TRUE(contains(wrong.out, "42"));
  expect_refusal({"check", kernel(42), "--target", "opencl:no such"}, 3, "there is no OpenCL device 'no such'; 0 is ");
  expect_refusal({"check", kernel(42), "--target", "opencl", "--tool", write("empty.so", "")}, 3,
                 "empty.so: no OpenCL device");
}

// Debian 12's PoCL gets its kernels through a translator that crashes on most, unless they are respelled.
TEST_F(OtherDevices, AnOpenclDeviceTakesConstructionsShufflesAndNullScalars) {
  needs_opencl_c();
  needs("opencl:pocl", kernel(42));
  const std::string parts = write("parts.spvasm", R"(
         OpCapability Kernel
         OpCapability Addresses
         OpMemoryModel Physical64 OpenCL
         OpEntryPoint Kernel %main "parts"
 %void = OpTypeVoid
 %uint = OpTypeInt 32 0
%uint2 = OpTypeVector %uint 2
%uint4 = OpTypeVector %uint 4
 %both = OpTypeStruct %uint %uint4
  %ptr = OpTypePointer CrossWorkgroup %uint4
   %fn = OpTypeFunction %void %ptr
 %zero = OpConstantNull %uint
 %main = OpFunction %void None %fn
 %data = OpFunctionParameter %ptr
%entry = OpLabel
%given = OpLoad %uint4 %data Aligned 16
    %w = OpCompositeExtract %uint %given 3
 %pair = OpCompositeConstruct %uint2 %w %zero
%mixed = OpVectorShuffle %uint2 %pair %given 4 0
 %four = OpCompositeConstruct %uint4 %mixed %pair
%whole = OpCompositeConstruct %both %w %four
 %back = OpCompositeExtract %uint4 %whole 1
         OpStore %data %back Aligned 16
         OpReturn
         OpFunctionEnd
)");
  EXPECT_EQ(json_of({"check", parts, "--target", "opencl:pocl"}, 0).at(0)["verdict"], "pass");
}

}  // namespace
}  // namespace lockstep::testing
