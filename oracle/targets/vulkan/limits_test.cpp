// The runner's checks against devices that are smaller than any at hand.
#include "oracle/targets/vulkan/limits.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/ir/text.h"
#include "compiler/spirv/writer.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "oracle/targets/vulkan/requirements.h"
#include "oracle/targets/vulkan/vulkan.h"
#include "support/paths_testing.h"

namespace lockstep::vulkan {
namespace {

class SmallDevice : public ::testing::Test {
 protected:
  std::string refusal(const std::string& sample, const std::function<void(DeviceInfo&)>& shrink) const {
    DeviceInfo device = lavapipe_;
    shrink(device);
    const auto route = [&](const Program&, const Settings&, Job&) -> const Driver& { return driver_; };
    const Verdict verdict =
        check(load_test(testing::source_path(sample)).or_throw(), *make_device_target(device, "", route));
    return verdict.judgement == Judgement::unsupported ? verdict.message : std::string(name_of(verdict.judgement));
  }

  const Driver driver_{{"lavapipe"}, 60};
  const DeviceInfo lavapipe_ = *driver_.device();
};

constexpr const char *dispatch = "tests/samples/vk-ballot-khr.amber",
                     *draw = "tests/samples/vertex-known-fold-bug.amber";

TEST_F(SmallDevice, EachLimitIsNamed) {
#define LOCKSTEP_EXPECT_NAMED(sample, limit) \
  EXPECT_NE(refusal(sample, [](DeviceInfo& device) { device.limits.limit = 0; }).find(#limit), std::string::npos)
  LOCKSTEP_EXPECT_NAMED(dispatch, maxComputeWorkGroupCount[2]);
  LOCKSTEP_EXPECT_NAMED(dispatch, maxComputeWorkGroupSize[0]);
  LOCKSTEP_EXPECT_NAMED(dispatch, maxComputeWorkGroupInvocations);
  LOCKSTEP_EXPECT_NAMED(dispatch, maxComputeWorkgroupSubgroups);
  LOCKSTEP_EXPECT_NAMED(dispatch, maxStorageBufferRange);
  LOCKSTEP_EXPECT_NAMED(dispatch, maxPerStageDescriptorStorageBuffers);
  LOCKSTEP_EXPECT_NAMED(dispatch, maxPerStageResources);
  LOCKSTEP_EXPECT_NAMED(dispatch, maxMemoryAllocationCount);
  LOCKSTEP_EXPECT_NAMED(dispatch, maxBufferSize);
  LOCKSTEP_EXPECT_NAMED(draw, maxDescriptorSetUniformBuffers);
  LOCKSTEP_EXPECT_NAMED(draw, maxColorAttachments);
  LOCKSTEP_EXPECT_NAMED(draw, maxFramebufferHeight);
  LOCKSTEP_EXPECT_NAMED(draw, maxVertexInputAttributes);
  LOCKSTEP_EXPECT_NAMED(draw, maxVertexInputBindingStride);
  LOCKSTEP_EXPECT_NAMED(draw, maxVertexOutputComponents);
  LOCKSTEP_EXPECT_NAMED(draw, maxFragmentInputComponents);
  LOCKSTEP_EXPECT_NAMED(draw, maxFragmentOutputAttachments);
#undef LOCKSTEP_EXPECT_NAMED
  EXPECT_EQ(refusal(draw, [](DeviceInfo& device) { device.limits.maxFramebufferHeight = 8; }), "pass");
}

TEST_F(SmallDevice, AMissingExtensionIsNamed) {
  const std::string extension = "VK_EXT_shader_subgroup_ballot";
  EXPECT_EQ(refusal(dispatch, [&](DeviceInfo& device) { std::erase(device.abilities, extension); }),
            "the device lacks " + extension);
}

TEST(Requirements, AnAtomicNeedsTheFeatureOfItsMemory) {
  const ir::Module module = ir::parse("variable @sum shared u64\natomic iadd @sum, 1", "atomic.ir").or_throw();
  const std::vector<std::string> names = required_abilities(module, spirv::write(module)->words);
  EXPECT_EQ(std::ranges::count(names, "shaderSharedInt64Atomics"), 1);
  EXPECT_EQ(std::ranges::count(names, "shaderBufferInt64Atomics"), 0);
}

}  // namespace
}  // namespace lockstep::vulkan
