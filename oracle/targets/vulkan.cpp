// A Vulkan device. Its compiler shows no steps, so there is one stage: the run.
#include "oracle/targets/vulkan.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/spirv/output_checks.h"
#include "compiler/spirv/tools.h"
#include "interpreter/trace.h"
#include "oracle/script.h"
#include "oracle/subgroups.h"
#include "oracle/targets/built_in.h"
#include "oracle/targets/spirv_tool.h"
#include "oracle/vulkan/requirements.h"

namespace lockstep {
namespace {

void note_uniforms(const ir::Module& module, vulkan::Job& job) {
  for (const ir::VariableData& variable : module.variables.items()) {
    if (variable.space == ir::Space::uniform) job.uniforms.push_back(variable.resource);
  }
}

class DeviceStage final : public Stage {
 public:
  DeviceStage(const vulkan::Driver& driver, const vulkan::DeviceInfo& device, vulkan::Job job)
      : driver_(driver), device_(device), job_(std::move(job)) {}

  std::optional<std::string> validate() const override { return std::nullopt; }
  std::string listing() const override { return spirv::disassemble(job_.words); }

  Outcome run(const Launch& launch, Memory& memory, const RunOptions& options) const override {
    vulkan::Job job = job_;
    job.groups = launch.groups;
    for (const Binding& binding : launch.bindings) {
      (binding.resource == held_addresses ? job.addresses : job.bindings).push_back(binding);
    }
    if (launch.draw) {
      const graphics::OtherShader& shader = launch.draw->other;
      if (shader.spirv->words.empty()) return {Status::unsupported, "the vertex shader has no SPIR-V"};
      job.draw = *launch.draw;
      job.vertex_words = shader.spirv->words;
      job.vertex_entry = shader.entry->name.empty() ? spirv::default_entry_point(job.vertex_words) : shader.entry->name;
      job.vertex_specializations = shader.entry->specializations;
      note_uniforms(*shader.module, job);
    }
    job.garbage_seed = options.garbage_seed;
    job.step_limit = options.step_limit;
    job.model = options.model;
    job.is_debugged = options.trace != nullptr;
    job.is_traced = options.trace && options.trace->print;
    for (const Binding& binding : job.bindings) {
      if (binding.resource.set != ir::push_constants.set && binding.offset % device_.offset_alignment != 0) {
        return {Status::unsupported,
                fmt::format("the device binds buffers only at multiples of {} bytes", device_.offset_alignment)};
      }
    }
    if (memory.bound(launch, ir::push_constants).value_or(Window{}).size > device_.max_push_bytes) {
      return {Status::unsupported,
              fmt::format("the device has only {} bytes of push constants", device_.max_push_bytes)};
    }
    for (uint32_t i = 0; i < memory.shared_region(); ++i) job.buffers.push_back(memory.buffer(i));
    vulkan::JobResult result = driver_.run(job);
    if (result.status == Status::out_of_steps && result.was_compiling) compiler_hang_ = result.message;
    for (uint32_t i = 0; i < result.buffers.size(); ++i) memory.buffer(i) = std::move(result.buffers[i]);
    if (Trace* trace = options.trace) {
      for (const std::string& line : result.traced_lines) trace->print(line);
      trace->warnings.insert(trace->warnings.end(), result.warnings.begin(), result.warnings.end());
      trace->forms.insert(result.forms.begin(), result.forms.end());
    }
    return {result.status, std::move(result.message), result.steps};
  }

  const std::string& compiler_hang() const { return compiler_hang_; }  // Empty unless a run got no further.

 private:
  const vulkan::Driver& driver_;
  const vulkan::DeviceInfo& device_;
  vulkan::Job job_;
  mutable std::string compiler_hang_;
};

class VulkanTarget final : public VulkanSpirvTarget {
 public:
  VulkanTarget(vulkan::DeviceInfo device, std::string source, DriverRoute route)
      : source_(std::move(source)), device_(std::move(device)), route_(std::move(route)) {}

  std::string description() const override {
    return fmt::format("vulkan: {}, {} from {}", device_.name, device_.driver, source_);
  }

  bool is_device() const override { return true; }

  TargetLimits limits() const override {
    const bool can_choose = device_.min_subgroup_size != 0;
    return {true,
            device_.abilities,
            can_choose ? device_.min_subgroup_size : device_.subgroup_size,
            can_choose ? device_.max_subgroup_size : device_.subgroup_size,
            device_.has("fragmentStoresAndAtomics"),
            {.negative_remainders = device_.has("maintenance8")}};
  }

  Settings settle(const Test& test) const override {
    Settings settings = test.settings;
    const auto observes = [](const Program& program) { return ir::observes_subgroups(program.module); };
    if (settings.subgroup_size == 0 && std::any_of(test.programs.begin(), test.programs.end(), observes)) {
      settings.subgroup_size = std::clamp(device_.subgroup_size, 8U, 32U);
    }
    return settings;
  }

 private:
  void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const override {
    const std::vector<uint32_t>& words = program.spirv.words;
    vulkan::Job job{words, program.entry.name, program.entry.specializations};
    if (job.entry.empty()) job.entry = spirv::default_entry_point(words);
    if (const uint32_t minor = words[1] >> 8 & 0xFF; minor > device_.spirv_minor) {
      unsupported(fmt::format("the device lacks SPIR-V 1.{}", minor));
    }
    for (const std::string& ability : vulkan::required_abilities(words)) {
      if (!device_.has(ability)) unsupported("the device lacks " + ability);
      job.uses_addresses |= ability == "bufferDeviceAddress";
    }
    require_room(program.module);
    pin_subgroups(program.module, pinned_subgroup_size(program.module, settings), job);
    note_uniforms(program.module, job);
    sink.entering("driver");
    const vulkan::Driver& driver = route_(program, settings, job);
    const DeviceStage stage(driver, device_, std::move(job));
    sink.stage("driver", stage);
    // Otherwise it would share a bucket with wrong code that never ends.
    if (!stage.compiler_hang().empty()) sink.failed("driver", FindingKind::hang, stage.compiler_hang());
  }

  // A driver need not check its limits, and may do anything beyond them.
  void require_room(const ir::Module& module) const {
    const auto& size = module.workgroup_size;
    const auto& most = device_.max_workgroup_size;
    if (module.invocations() > device_.max_invocations) {
      unsupported(fmt::format("the device's workgroups have at most {} invocations", device_.max_invocations));
    }
    if (size[0] > most[0] || size[1] > most[1] || size[2] > most[2]) {
      unsupported(fmt::format("the device's workgroups are at most {} by {} by {}", most[0], most[1], most[2]));
    }
    uint64_t apart = 0, overlaid = 0;
    for (const ir::VariableData& variable : module.variables.items()) {
      if (variable.space != ir::Space::shared || variable.type.is_none()) continue;
      const uint64_t bytes = module.types.size(variable.type);
      if (variable.aliased) overlaid = std::max(overlaid, bytes);
      if (!variable.aliased) apart += bytes;
    }
    if (apart + overlaid > device_.max_shared_bytes) {
      unsupported(fmt::format("the device has only {} bytes of shared memory", device_.max_shared_bytes));
    }
  }

  void pin_subgroups(const ir::Module& module, uint32_t size, vulkan::Job& job) const {
    if (size == 0 || !ir::observes_subgroups(module)) return;
    if (module.stage != ir::ShaderStage::compute)
      unsupported("subgroup operations in a draw on a device, which may group its fragments in any way");
    const TargetLimits allowed = limits();
    if (size < allowed.min_subgroup_size || size > allowed.max_subgroup_size) {
      unsupported(fmt::format("the device has no subgroups of {} invocations", size));
    }
    job.subgroup_size = device_.min_subgroup_size != 0 ? size : 0;
    job.full_subgroups = device_.has("computeFullSubgroups") && module.workgroup_size[0] % size == 0;
  }

  std::string source_;
  vulkan::DeviceInfo device_;
  DriverRoute route_;
};

}  // namespace

std::unique_ptr<Target> make_device_target(vulkan::DeviceInfo device, std::string source, DriverRoute route) {
  return std::make_unique<VulkanTarget>(std::move(device), std::move(source), std::move(route));
}

Result<std::unique_ptr<Target>> make_vulkan_target(const TargetOptions& options) {
  return guarded([&] {
    std::string source = options.tool.empty() ? "the installed drivers" : identify_file(options.tool);
    const auto driver =
        std::make_shared<vulkan::Driver>(vulkan::DeviceChoice{options.argument, options.tool}, options.timeout);
    return make_device_target(
        *driver->device(), std::move(source),
        [driver](const Program&, const Settings&, vulkan::Job&) -> const vulkan::Driver& { return *driver; });
  });
}

}  // namespace lockstep
