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

}  // namespace
}  // namespace lockstep::testing
