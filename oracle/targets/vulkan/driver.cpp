#include "oracle/targets/vulkan/driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "oracle/targets/bound_size.h"
#include "oracle/targets/device_listing.h"
#include "oracle/targets/device_names.h"
#include "oracle/targets/vulkan/api.h"
#include "support/wire.h"

namespace lockstep::vulkan {

// For the wire.
auto fields(DeviceInfo& d) {
  return std::tie(d.name, d.driver, d.abilities, d.spirv_minor, d.subgroup_size, d.min_subgroup_size,
                  d.max_subgroup_size, d.limits);
}
auto fields(Job& j) {
  return std::tie(j.words, j.entry, j.specializations, j.subgroup_size, j.full_subgroups, j.uses_addresses, j.addresses,
                  j.groups, j.bindings, j.uniforms, j.buffers, j.garbage_seed, j.step_limit, j.is_debugged, j.is_traced,
                  j.invocations, j.push_bytes, j.format_uses, j.model, j.draw, j.vertex_words, j.vertex_entry,
                  j.vertex_specializations, j.robustness, j.input_attachments);
}
auto fields(JobResult& r) {
  return std::tie(r.status, r.message, r.buffers, r.compile_seconds, r.steps, r.traced_lines, r.warnings, r.forms);
}

namespace {

// What runs in the driver's process.
class Server {
 public:
  explicit Server(DeviceChoice choice) : choice_(std::move(choice)) {}

  std::string answer(std::string_view request, Activity& activity) {
    activity.enter("driver");
    if (!request.empty()) return wire::pack(run(wire::unpack<Job>(request), activity));
    return packed_listing(guarded([&] { return list(); }));
  }

 private:
  std::vector<DeviceInfo> list() {
    if (!instance_ && choice_.emulator) choice_.emulator->start();
    if (!instance_) instance_.emplace(choice_.driver);
    std::vector<DeviceInfo> devices;
    for (VkPhysicalDevice device : instance_->devices) devices.push_back(describe(*instance_, device));
    return devices;
  }

  // Robustness changes the code that a driver makes, so each kind has a device of its own.
  const Device& device_with(Robustness robustness) {
    const std::pair key(robustness.buffers, robustness.images);
    if (!devices_.contains(key)) {
      const size_t index = index_of_device("Vulkan", list(), choice_.device);
      devices_.try_emplace(key, *instance_, instance_->devices[index], robustness);
    }
    return devices_.at(key);
  }

  JobResult run(const Job& job, Activity& activity) {
    try {
      const Device& device = device_with(job.robustness);
      if (choice_.emulator) choice_.emulator->begin(job);
      JobResult result = dispatch(device, job, activity);
      if (choice_.emulator) choice_.emulator->end(result);
      return result;
    } catch (const ErrorException& error) {
      return {Status::unsupported, error.what()};
    } catch (const InternalError&) {  // A driver fails no check of ours.
      activity.enter(OwnStage{"Vulkan runner"});
      throw;
    } catch (const CallFailed& failure) {
      const bool lacks_memory =
          failure.result == VK_ERROR_OUT_OF_HOST_MEMORY || failure.result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
      return {lacks_memory ? Status::unsupported : Status::crashed, failure.what()};
    }
  }

  DeviceChoice choice_;
  std::optional<Instance> instance_;
  std::map<std::pair<Robustness::Level, Robustness::Level>, Device> devices_;
};

}  // namespace

bool DeviceInfo::has(std::string_view ability) const {
  constexpr std::string_view separator = " or ";
  const size_t end = ability.find(separator);
  if (std::find(abilities.begin(), abilities.end(), ability.substr(0, end)) != abilities.end()) return true;
  return end != std::string_view::npos && has(ability.substr(end + separator.size()));
}

void DeviceInfo::require(std::string_view ability) const {
  if (!has(ability)) unsupported(fmt::format("the device lacks {}", ability));
}

VkDescriptorType Job::descriptor_type(const Binding& binding) const {
  constexpr std::array by_usage{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,       VK_DESCRIPTOR_TYPE_SAMPLER,
                                VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,        VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT,     VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER};
  const bool is_uniform = std::ranges::count(uniforms, ir::Resource{binding.resource.set, binding.resource.binding});
  return is_uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : by_usage[static_cast<size_t>(binding.view.usage)];
}

uint32_t Job::size_of(const Binding& binding) const { return bound_size(binding, buffers); }

uint32_t Job::push_range() const {
  const auto push = std::ranges::find(bindings, ir::push_constants, &Binding::resource);
  return align_up(std::max(push_bytes, push == bindings.end() ? 0 : size_of(*push)), 4);
}

Driver::Driver(DeviceChoice choice, double timeout)
    : choice_(std::move(choice)),
      timeout_(timeout),
      worker_([server = std::make_shared<Server>(choice_)](std::string_view request, Activity& activity) {
        return server->answer(request, activity);
      }) {}

Result<std::vector<DeviceInfo>> Driver::list_devices() const {
  return ask_for_devices<DeviceInfo>(worker_, "the Vulkan driver", timeout_);
}

Result<DeviceInfo> Driver::device() const {
  return guarded([&] {
    const std::vector<DeviceInfo> devices = list_devices().or_throw();
    return devices[index_of_device("Vulkan", devices, choice_.device)];
  });
}

JobResult Driver::run(const Job& job) const {
  // An emulator stands in for one device.
  if (std::exchange(robustness_, job.robustness) != job.robustness && choice_.emulator) worker_.stop();
  const Reply reply = worker_.run(wire::pack(job), timeout_);
  if (!reply.answered()) {
    return {.status = reply.end == Reply::End::hung ? Status::out_of_steps : Status::crashed,
            .message = "the driver: " + reply.text,
            .was_compiling = reply.stage == compiling};
  }
  auto result = wire::unpack<JobResult>(reply.text);
  compile_seconds_ += result.compile_seconds;
  if (result.status == Status::crashed) worker_.stop();  // A lost device stays lost.
  return result;
}

}  // namespace lockstep::vulkan
