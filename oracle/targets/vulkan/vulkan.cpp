// A Vulkan device. Its compiler shows no steps, so there is one stage: the run.
#include "oracle/targets/vulkan/vulkan.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/spirv/output_checks.h"
#include "compiler/spirv/tools.h"
#include "compiler/spirv/validation.h"
#include "compiler/spirv/vulkan_support.h"
#include "interpreter/trace.h"
#include "oracle/target_kind.h"
#include "oracle/targets/spirv_tool.h"
#include "oracle/targets/vulkan/filing.h"
#include "oracle/targets/vulkan/lavapipe_nir.h"
#include "oracle/targets/vulkan/limits.h"
#include "oracle/targets/vulkan/pipeline_rules.h"
#include "oracle/targets/vulkan/requirements.h"
#include "oracle/targets/vulkan/swiftshader.h"
#include "oracle/test/script.h"
#include "oracle/test/subgroups.h"
#include "support/text.h"

namespace lockstep {
namespace {

// LLVM can take ten seconds over 250 instructions with many branches, and does finish.
constexpr double slowness_of_lavapipe = 5;

bool is_lavapipe(const vulkan::DeviceInfo& device) { return device.name.starts_with("llvmpipe"); }

bool has_shared_blocks(const ir::Module& module) {
  return std::ranges::any_of(module.variables.items(), [](const ir::VariableData& variable) {
    return variable.space == ir::Space::shared && variable.aliased;
  });
}

void require_fit_for_a_driver(const spirv::Binary& binary) {
  const Result<Done> valid = spirv::validate(binary);
  if (valid) return;
  const char* state = spirv::needs_legalization(binary) ? "valid only before legalization" : "not valid";
  unsupported(fmt::format("a driver may do anything with a module that is {}: {}", state, valid.error().message));
}

// Gives the words to hand to the driver.
std::vector<uint32_t> words_for(const vulkan::DeviceInfo& device, const ir::Module& module,
                                const spirv::Binary& binary) {
  if (!binary.path.empty()) require_fit_for_a_driver(binary);  // What we write ourselves is.
  std::vector<uint32_t> words = spirv::with_scalars_first(spirv::without_no_wrap_extension(binary.words));
  if (const uint32_t minor = words[1] >> 8 & 0xFF; minor > device.spirv_minor) {
    unsupported(fmt::format("the device lacks SPIR-V 1.{}", minor));
  }
  for (const std::string& ability : vulkan::required_abilities(module, words)) device.require(ability);
  if (!device.has("scalarBlockLayout") && spirv::needs_scalar_layout(binary, false))
    device.require("scalarBlockLayout");
  constexpr std::string_view in_shared_memory = "workgroupMemoryExplicitLayoutScalarBlockLayout";
  if (!device.has(in_shared_memory) && has_shared_blocks(module) && spirv::needs_scalar_layout(binary, true))
    device.require(in_shared_memory);
  if (module.stage != ir::ShaderStage::compute && ir::observes_subgroups(module))
    device.require(module.stage == ir::ShaderStage::vertex ? "subgroupsInVertexShaders" : "subgroupsInFragmentShaders");
  vulkan::require_within(device.limits, module);
  return words;
}

bool uses_addresses(std::span<const uint32_t> words) {
  return std::ranges::count(vulkan::required_abilities(words), "bufferDeviceAddress") != 0;
}

class DeviceStage final : public Stage {
 public:
  DeviceStage(const vulkan::Driver& driver, const vulkan::DeviceInfo& device, const ir::Module& module, vulkan::Job job)
      : driver_(driver), device_(device), module_(module), job_(std::move(job)) {}

  std::optional<std::string> validate() const override { return std::nullopt; }
  std::string listing() const override { return spirv::disassemble(job_.words); }

  Outcome run(const Launch& launch, Memory& memory, const RunOptions& options) const override {
    Result<vulkan::Job> job = guarded([&] { return job_for(launch, memory); });
    if (!job) return {Status::unsupported, job.error().message};
    job->garbage_seed = options.garbage_seed;
    job->step_limit = options.step_limit;
    job->model = options.model;
    job->is_debugged = options.trace != nullptr;
    job->is_traced = options.trace && options.trace->print;
    vulkan::JobResult result = driver_.run(*job);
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
  vulkan::Job job_for(const Launch& launch, Memory& memory) const {
    vulkan::Job job = job_;
    job.groups = launch.groups;
    for (const Binding& binding : launch.bindings) {
      (binding.resource == held_addresses ? job.addresses : job.bindings).push_back(binding);
    }
    for (uint32_t i = 0; i < memory.shared_region(); ++i) job.buffers.push_back(memory.buffer(i));
    vulkan::fit_to_launch({module_, job_.words}, launch, device_, job);
    if (launch.draw) add_vertex_shader(launch, job);
    vulkan::require_within(device_.limits, job);
    return job;
  }

  void add_vertex_shader(const Launch& launch, vulkan::Job& job) const {
    const auto& [module, binary, entry] = launch.draw->other;
    if (binary->words.empty()) unsupported("the vertex shader has no SPIR-V");
    job.draw = *launch.draw;
    job.vertex_words = words_for(device_, *module, *binary);
    job.vertex_entry = entry->name.empty() ? spirv::default_entry_point(job.vertex_words) : entry->name;
    job.vertex_specializations = entry->specializations;
    job.uses_addresses |= uses_addresses(job.vertex_words);
    const vulkan::Shader vertex{*module, job.vertex_words};
    vulkan::fit_to_launch(vertex, launch, device_, job);
    vulkan::require_valid_draw(vertex, {module_, job_.words}, launch, device_);
  }

  const vulkan::Driver& driver_;
  const vulkan::DeviceInfo& device_;
  const ir::Module& module_;
  vulkan::Job job_;
  mutable std::string compiler_hang_;
};

class VulkanTarget final : public VulkanSpirvTarget {
 public:
  VulkanTarget(vulkan::DeviceInfo device, std::string source, DriverRoute route, TargetOptions options = {})
      : source_(std::move(source)),
        device_(std::move(device)),
        route_(std::move(route)),
        options_(std::move(options)) {}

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
    const TargetLimits allowed = limits();
    settings.subgroup_size = subgroup_size_within(settings, allowed.min_subgroup_size, allowed.max_subgroup_size);
    const auto observes = [](const Program& program) { return ir::observes_subgroups(program.module); };
    if (settings.subgroup_size == 0 && std::any_of(test.programs.begin(), test.programs.end(), observes)) {
      settings.subgroup_size = std::clamp(device_.subgroup_size, 8U, 32U);
    }
    return settings;
  }

  void investigate(const Test& test, Verdict& finding, bool in_full) const override {
    if (!in_full || finding.kind == FindingKind::hang || !is_lavapipe(device_)) return;
    std::string nir = nir_from_lavapipe(options_, test);
    if (!nir.empty()) finding.explanation.attachments.push_back({"final.nir", std::move(nir)});
  }

 private:
  void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const override {
    vulkan::Job job{words_for(device_, program.module, program.spirv), program.entry.name,
                    program.entry.specializations};
    if (job.entry.empty()) job.entry = spirv::default_entry_point(job.words);
    job.invocations = program.module.invocations();
    job.uses_addresses = uses_addresses(job.words);
    pin_subgroups(program.module, pinned_subgroup_size(program.module, settings), job);
    sink.entering("driver");
    const vulkan::Driver& driver = route_(program, settings, job);
    const DeviceStage stage(driver, device_, program.module, std::move(job));
    sink.stage("driver", stage);
    // Otherwise it would share a bucket with wrong code that never ends.
    if (!stage.compiler_hang().empty()) sink.failed("driver", FindingKind::hang, stage.compiler_hang());
  }

  void pin_subgroups(const ir::Module& module, uint32_t size, vulkan::Job& job) const {
    // In a draw the size is the device's choice, and the reference run leaves open what depends on it.
    if (size == 0 || module.stage != ir::ShaderStage::compute || !ir::observes_subgroups(module)) return;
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
  TargetOptions options_;  // That start the same driver again.
};

// Empty for the installed drivers.
std::string driver_for(const TargetOptions& options) {
  if (!options.tool.empty() || !vulkan::is_swiftshader(options.argument)) return options.tool;
  if (vulkan::Driver({options.argument}, options.timeout).device()) return "";
  const std::optional<std::string> library = vulkan::find_browsers_swiftshader();
  if (!library)
    unsupported("SwiftShader is missing; install the package chromium-common, or name its library with --tool");
  return *library;
}

Result<std::unique_ptr<Target>> make_vulkan_target(const TargetOptions& given) {
  return guarded([&]() -> std::unique_ptr<Target> {
    TargetOptions options = given;
    options.tool = driver_for(given);
    std::string source = options.tool.empty() ? "the installed drivers" : identify_file(options.tool);
    const vulkan::DeviceChoice choice{options.argument, options.tool};
    auto driver = std::make_shared<vulkan::Driver>(choice, options.timeout);
    vulkan::DeviceInfo device = driver->device().or_throw();
    if (is_lavapipe(device)) driver = std::make_shared<vulkan::Driver>(choice, slowness_of_lavapipe * options.timeout);
    return std::make_unique<VulkanTarget>(
        std::move(device), std::move(source),
        [driver](const Program&, const Settings&, vulkan::Job&) -> const vulkan::Driver& { return *driver; }, options);
  });
}

const Project* project_of_driver(std::string_view description) {
  if (vulkan::is_swiftshader(description)) return swiftshader_project();
  return contains_in_any_case(description, "Mesa") ? mesa_project(description) : nullptr;
}

std::string_view usual_name_of_driver(std::string_view description) {
  if (vulkan::is_swiftshader(description)) return "SwiftShader";
  return description.find("llvmpipe") == std::string_view::npos ? "" : "lavapipe";
}

}  // namespace

std::unique_ptr<Target> make_device_target(vulkan::DeviceInfo device, std::string source, DriverRoute route) {
  return std::make_unique<VulkanTarget>(std::move(device), std::move(source), std::move(route));
}

StageKind kind_of_driver_stage(std::string_view stage) {
  return stage == "driver" ? StageKind::whole_compiler : StageKind::pass;
}

TargetKind vulkan_kind() {
  return {.name = "vulkan",
          .make = make_vulkan_target,
          .language = ir::Language::vulkan,
          .runs = Runs::on_a_device,
          .kind_of_stage = kind_of_driver_stage,
          .project = project_of_driver,
          .usual_name = usual_name_of_driver,
          .recipe = driver_recipe};
}

}  // namespace lockstep
