#include <gtest/gtest.h>

#include "compiler/spirv/needs_testing.h"
#include "oracle/formats/formats.h"
#include "oracle/reference/reference.h"

namespace lockstep {
namespace {

Test glsl(const std::string& body, uint64_t seed = 0) {
  return parse_test(
             "#version 450\n#extension GL_EXT_buffer_reference : enable\nlayout(local_size_x = 32) in;\n"
             "#define ID gl_GlobalInvocationID.x\n" +
                 body,
             "a.comp", {.inputs = {.seed = seed}})
      .or_throw();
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
  expect_decided(glsl(body), 64);
  EXPECT_EQ(write_test(glsl(body)), write_test(glsl(body)));
  EXPECT_NE(write_test(glsl(body)), write_test(glsl(body, 1)));
}

TEST(Inputs, ChangeUntilAScatterHasNoRace) {
  expect_decided(glsl(R"(
    layout(binding = 0) buffer Order { uint order[]; };
    layout(binding = 1) buffer Out { uint result[]; };
    void main() { result[order[ID]] = ID; })"),
                 64);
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
  ASSERT_EQ(test.programs.size(), 2U);
  expect_decided(test, 129);
}

TEST(Inputs, ServeAModuleWithoutDirectives) {
  expect_decided(
      parse_test("resource binding=3\n%a = load_at.u32 storage[0] 0\nstore_at storage[0] 4, %a", "a.ir").or_throw(), 1);
}

}  // namespace
}  // namespace lockstep
