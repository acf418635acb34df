// An OpenCL device. Its compiler shows no steps, so there is one stage: the run.
#include "compiler/spirv/opencl.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/graphics.h"
#include "compiler/spirv/tools.h"
#include "compiler/spirv/words.h"
#include "interpreter/memory.h"
#include "oracle/target_kind.h"
#include "oracle/targets/kernel_words.h"
#include "oracle/targets/opencl/filing.h"
#include "oracle/targets/opencl/runtime.h"
#include "oracle/targets/tool_process.h"
#include "oracle/targets/vulkan/vulkan.h"
#include "oracle/test/script.h"
#include "oracle/test/subgroups.h"

namespace lockstep {
namespace {

constexpr std::string_view driver_stage = "driver";
constexpr double slowness = 5;  // These compilers take seconds over a large kernel, and some compile at its launch.
constexpr std::string_view required_size = "cl_intel_required_subgroup_size";

class OpenclStage final : public Stage {
 public:
  OpenclStage(const opencl::Runtime& runtime, const Program& program, opencl::Build build)
      : runtime_(runtime), program_(program), build_(std::move(build)) {}

  std::optional<std::string> validate() const override { return std::nullopt; }
  std::string listing() const override { return spirv::disassemble(build_.words); }

  Outcome run(const Launch& launch, Memory& memory, const RunOptions& /*options*/) const override {
    if (std::ranges::count(launch.bindings, held_addresses, &Binding::resource) != 0)
      return {Status::unsupported, "a buffer holds an address, which only the runtime knows"};
    std::vector<Bytes> buffers;
    for (uint32_t i = 0; i < memory.shared_region(); ++i) buffers.push_back(memory.buffer(i));
    const Result<opencl::Job> job =
        guarded([&] { return opencl::job_for(program_, build_, launch, std::move(buffers)); });
    if (!job) return {Status::unsupported, job.error().message};
    opencl::JobResult result = runtime_.run(*job);
    for (uint32_t i = 0; i < result.buffers.size(); ++i) memory.buffer(i) = std::move(result.buffers[i]);
    return {result.status, std::move(result.message)};
  }

 private:
  const opencl::Runtime& runtime_;
  const Program& program_;
  opencl::Build build_;
};

// A runtime may do anything with a module that needs what its device lacks.
void require_capabilities(const opencl::DeviceInfo& device, std::span<const uint32_t> words) {
  constexpr std::pair<spv::Capability, std::string_view> needs[] = {
      {spv::Capability::Float16, "cl_khr_fp16"},
      {spv::Capability::Float64, "cl_khr_fp64"},
      {spv::Capability::Int64Atomics, "cl_khr_int64_extended_atomics"},
      {spv::Capability::AtomicFloat32AddEXT, "cl_ext_float_atomics"},
      {spv::Capability::SubgroupShuffleINTEL, "cl_intel_subgroups"},
      {spv::Capability::GroupNonUniformVote, "cl_khr_subgroup_non_uniform_vote"},
      {spv::Capability::GroupNonUniformArithmetic, "cl_khr_subgroup_non_uniform_arithmetic"},
      {spv::Capability::GroupNonUniformBallot, "cl_khr_subgroup_ballot"},
      {spv::Capability::GroupNonUniformShuffle, "cl_khr_subgroup_shuffle"},
      {spv::Capability::GroupNonUniformShuffleRelative, "cl_khr_subgroup_shuffle_relative"},
      {spv::Capability::GroupNonUniformClustered, "cl_khr_subgroup_clustered_reduce"}};
  const std::string version = fmt::format("SPIR-V_1.{}", words[1] >> 8 & 0xFF);
  if (device.takes_spirv() && std::ranges::count(device.languages, version) == 0)
    unsupported("the device lacks " + version);
  for (const spirv::Instruction in : spirv::Instructions(words)) {
    if (in.op() == spv::Op::OpMemoryModel) {
      const uint32_t bits = in.as<spv::AddressingModel>(1) == spv::AddressingModel::Physical32 ? 32 : 64;
      if (bits != device.address_bits) unsupported(fmt::format("the device lacks addresses of {} bits", bits));
      return;
    }
    for (const auto& [capability, extension] : needs) {
      if (in.op() == spv::Op::OpCapability && in.as<spv::Capability>(1) == capability && !device.has(extension))
        unsupported(fmt::format("the device lacks {}", extension));
    }
  }
}

bool has_floats_of(const ir::Module& module, unsigned bits) {
  return std::ranges::any_of(module.functions.items(), [&](const ir::Function& fn) {
    return std::ranges::any_of(
        fn.instrs.items(), [&](const ir::Instr& instr) { return instr.type.is_float() && instr.type.bits == bits; });
  });
}

class OpenclTarget final : public Target {
 public:
  explicit OpenclTarget(const TargetOptions& options)
      : source_(options.tool.empty() ? "the installed runtimes" : identify_file(options.tool)),
        runtime_({options.argument, options.tool}, slowness * options.timeout),
        device_(runtime_.device().or_throw()) {
    if (!device_.takes_spirv()) spirv::find_translator().or_throw();
  }

  std::string description() const override {
    return fmt::format("opencl: {}, {}{} from {}", device_.name, device_.driver,
                       device_.takes_spirv() ? "" : " behind llvm-spirv", source_);
  }
  Rules rules() const override { return Rules::opencl; }
  bool is_outside() const override { return true; }
  bool is_device() const override { return true; }
  bool compiles_in_this_process() const override { return false; }

  TargetLimits limits() const override {
    TargetLimits limits{.needs_spirv = true, .has_doubles = device_.has("cl_khr_fp64")};
    const std::pair<bool, const char*> abilities[] = {{device_.has("cl_khr_fp16"), "shaderFloat16"},
                                                      {device_.keeps_half_denormals, "shaderDenormPreserveFloat16"},
                                                      {device_.keeps_float_denormals, "shaderDenormPreserveFloat32"},
                                                      {device_.has(required_size), "subgroupBasic"}};
    for (const auto& [has_it, ability] : abilities) {
      if (!has_it) limits.lacking.emplace_back(ability);
    }
    // These are optional, and no extension announces them.
    limits.lacking.insert(limits.lacking.end(), {"genericAddressSpace", "workGroupFunctions"});
    return limits;
  }

  Settings settle(const Test& test) const override {
    Settings settings = test.settings;
    settings.compile = {};
    if (!optimizes(test.settings)) settings.compile.passes = {"none"};
    return settings;
  }

  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    return guarded([&] {
      require_fit(program, settings);
      opencl::Build build = opencl::build_for(program, settings);
      require_capabilities(device_, build.words);
      sink.entering(driver_stage);
      const opencl::JobResult built = runtime_.run({build});
      if (built.status == Status::unsupported) unsupported(built.message);
      if (built.status == Status::ok) {
        sink.stage(driver_stage, OpenclStage(runtime_, program, std::move(build)));
      } else {
        sink.failed(driver_stage, built.status == Status::crashed ? FindingKind::crash : FindingKind::hang,
                    built.message);
      }
      return Done{};
    });
  }

 private:
  void require_fit(const Program& program, const Settings& settings) const {
    const ir::Module& module = program.module;
    if (program.spirv.words.empty() || module.language != ir::Language::opencl)
      unsupported("this target takes OpenCL C or OpenCL SPIR-V, and the test has neither");
    if (ir::uses_graphics(module)) unsupported("this target takes no images");
    if (pinned_subgroup_size(module, settings) != 0 && (module.subgroup_size == 0 || !device_.has(required_size)))
      unsupported("the kernel's results depend on the size of a subgroup, which is the device's choice");
    for (const auto& [bits, keeps_them] :
         {std::pair(16U, device_.keeps_half_denormals), std::pair(32U, device_.keeps_float_denormals)}) {
      if (!keeps_them && module.controls(bits).denormals == ir::Denormals::preserve && has_floats_of(module, bits))
        unsupported(fmt::format("the device lacks denormals of {} bits", bits));
    }
  }

  std::string source_;
  opencl::Runtime runtime_;
  opencl::DeviceInfo device_;
};

Result<std::unique_ptr<Target>> make_opencl_target(const TargetOptions& options) {
  return guarded([&]() -> std::unique_ptr<Target> { return std::make_unique<OpenclTarget>(options); });
}

}  // namespace

TargetKind opencl_kind() {
  return {.name = "opencl",
          .make = make_opencl_target,
          .language = ir::Language::opencl,
          .runs = Runs::on_a_device,
          .is_probed = true,
          .kind_of_stage = kind_of_driver_stage,
          .project = opencl::project_of_runtime,
          .usual_name = opencl::usual_name_of_runtime,
          .recipe = opencl::runtime_recipe};
}

}  // namespace lockstep
