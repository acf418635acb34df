// A Vulkan driver in a process of its own, so that it can crash, hang or lose its device without taking anything else
// down. No other process of ours loads a driver, which keeps them all safe to fork.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "compiler/spirv/reader.h"
#include "interpreter/launch.h"
#include "oracle/targets/side_worker.h"
#include "support/files.h"
#include "support/result.h"

namespace lockstep::vulkan {

struct Job;
struct JobResult;

// Stands in for the hardware, inside the driver's process.
class Emulator {
 public:
  virtual ~Emulator() = default;
  virtual void start() = 0;  // Before the driver is loaded.
  virtual void begin(const Job& job) = 0;
  virtual void end(JobResult& result) = 0;
};

struct DeviceChoice {
  std::string device;  // Its number, or a part of its name. Empty: the first.
  std::string driver;  // An ICD file or a driver's library. Empty: the installed ones.
  std::shared_ptr<Emulator> emulator;
};

struct Limits : VkPhysicalDeviceLimits {
  uint32_t maxComputeWorkgroupSubgroups = 0;
  uint64_t maxBufferSize = 0;
};

struct DeviceInfo {
  std::string name, driver;
  std::vector<std::string> abilities;  // Its extensions, and the features and properties that are true.
  uint32_t spirv_minor = 0;
  uint32_t subgroup_size = 0;
  uint32_t min_subgroup_size = 0, max_subgroup_size = 0;  // That a pipeline can ask for.
  Limits limits{};

  bool has(std::string_view ability) const;      // "A or B" asks for either.
  void require(std::string_view ability) const;  // Or it is `unsupported`.
};

// What the shaders ask of a format, beyond what its binding does.
struct FormatUse {
  uint8_t format = 0;
  bool is_texel_buffer = false;
  VkFormatFeatureFlags2 feature = 0;
};

struct InputAttachment {
  uint32_t index = 0;
  ir::Resource resource;
};

struct Job {
  std::vector<uint32_t> words;
  std::string entry;
  std::vector<spirv::Specialization> specializations;
  uint32_t invocations = 0;    // In a workgroup.
  uint32_t subgroup_size = 0;  // 0: any.
  bool full_subgroups = false;
  bool uses_addresses = false;
  std::vector<Binding> addresses;  // In these ranges, the `Memory::address_of` a buffer becomes its device address.
  std::array<uint32_t, 3> groups{};
  std::vector<Binding> bindings;
  std::vector<ir::Resource> uniforms;  // The other bindings without a view are storage buffers or push constants.
  uint32_t push_bytes = 0;             // That the shaders declare.
  std::vector<FormatUse> format_uses;
  std::vector<Bytes> buffers;
  Robustness robustness;

  // Of a draw, whose fragment shader is the one above.
  std::optional<graphics::DrawState> draw;
  std::vector<uint32_t> vertex_words;
  std::string vertex_entry;
  std::vector<spirv::Specialization> vertex_specializations;
  std::vector<InputAttachment> input_attachments;

  // `RunOptions`, for an emulator.
  uint64_t garbage_seed = 0, step_limit = 0;
  bool is_debugged = false, is_traced = false;
  Model model = Model::usual;

  VkDescriptorType descriptor_type(const Binding& binding) const;
  uint32_t size_of(const Binding& binding) const;
  uint32_t push_range() const;
};

struct JobResult {
  Status status = Status::ok;
  std::string message;
  std::vector<Bytes> buffers;
  double compile_seconds = 0;  // On the CPU.
  bool was_compiling = false;  // When the driver's process crashed or hung.

  // From an emulator; see `Trace`.
  uint64_t steps = 0;
  std::vector<std::string> traced_lines, warnings, forms;
};

// Makes the loader of this process and its children see only that ICD file or library. `folder` must outlast them.
void select_driver(const std::string& driver, const TemporaryFolder& folder);

class Driver {
 public:
  Driver(DeviceChoice choice, double timeout);

  Result<std::vector<DeviceInfo>> list_devices() const;
  Result<DeviceInfo> device() const;  // The chosen one. The error names the package to install.
  JobResult run(const Job& job) const;
  double compile_seconds() const { return compile_seconds_; }  // Of all runs so far.

 private:
  DeviceChoice choice_;
  double timeout_;
  mutable SideWorker worker_;
  mutable double compile_seconds_ = 0;
  mutable Robustness robustness_;  // Of the last job.
};

}  // namespace lockstep::vulkan
