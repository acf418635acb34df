// Intel's OpenCL compiler, IGC, through its driver program ocloc. There is one stage: the binary, which runs on the
// simulator.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "compiler/eu/isa/listing.h"
#include "compiler/ir/graphics.h"
#include "compiler/spirv/output_checks.h"
#include "oracle/target_kind.h"
#include "oracle/targets/intel/filing.h"
#include "oracle/targets/intel/ocloc.h"
#include "oracle/targets/intel/on_devices.h"
#include "oracle/targets/intel/opencl_launch.h"
#include "oracle/targets/kernel_words.h"
#include "oracle/targets/spirv_tool.h"
#include "oracle/targets/tool_process.h"
#include "oracle/test/subgroups.h"

namespace lockstep {
namespace {

constexpr std::string_view stage_name = "ocloc";

class KernelStage final : public Stage {
 public:
  KernelStage(const intel::OpenclKernel& kernel, spirv::KernelShape shape)
      : kernel_(kernel), shape_(std::move(shape)) {}
  std::optional<std::string> validate() const override { return std::nullopt; }  // Loading did.
  std::string listing() const override { return eu::listing(kernel_.device(), kernel_.code()); }
  Outcome run(const Launch& launch, Memory& memory, const RunOptions& options) const override {
    return kernel_.run(shape_, launch, memory, options);
  }

 private:
  const intel::OpenclKernel& kernel_;
  spirv::KernelShape shape_;
};

bool asks_for_fast_math(std::string_view options) {
  constexpr std::string_view loosening[] = {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations",
                                            "-cl-finite-math-only",  "-cl-no-signed-zeros",
                                            "-cl-mad-enable",        "-cl-denorms-are-zero"};
  return std::ranges::any_of(loosening, [&](std::string_view one) { return options.find(one) != options.npos; });
}

class IgcTarget final : public Target {
 public:
  IgcTarget(const TargetOptions& options, const intel::Platform& platform, std::shared_ptr<intel::Ocloc> ocloc)
      : platform_(platform), ocloc_(std::move(ocloc)), options_(options.argument) {
    const bool is_default = intel::recorded_device(platform).empty();
    if (!ocloc_->compiles_for(platform)) {
      refusal_ = fmt::format("ocloc {} from {} {} for {} ({}); choose another GPU with --device", ocloc_->version(),
                             ocloc_->path(), is_default ? "no longer compiles" : "does not compile", platform.title,
                             platform.name);
      if (!options.devices.empty()) unsupported(refusal_);  // Otherwise each file may name a device that it has.
    }
    description_ = fmt::format("igc{}{}: ocloc {}{} from {}", options_.empty() ? "" : ":", options_, ocloc_->version(),
                               is_default ? "" : fmt::format(" for {}", platform.name), identify_file(ocloc_->path()));
  }

  std::string description() const override { return description_; }
  Rules rules() const override { return Rules::opencl; }
  bool is_outside() const override { return true; }
  bool compiles_in_this_process() const override { return false; }
  TargetLimits limits() const override {
    return {.needs_spirv = true,
            .min_subgroup_size = platform_.narrowest_simd(),
            .dialect = {.fast_math = asks_for_fast_math(options_)},
            .has_doubles = platform_.device.has_doubles,
            .lacking = {"checkedPointerCasts"}};  // Release 22.43 cannot link most of them.
  }

  Settings settle(const Test& test) const override {
    Settings settings = test.settings;
    settings.device = intel::recorded_device(platform_);
    settings.subgroup_size = subgroup_size_within(settings, platform_.narrowest_simd(), 32);
    const uint32_t simd = test.settings.compile.simd;
    settings.compile = {.simd = simd == 0 ? 0 : std::max(simd, platform_.narrowest_simd())};
    if (!optimizes(test.settings)) settings.compile.passes = {"none"};
    return settings;
  }

  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    return guarded([&] {
      if (program.spirv.words.empty() || program.module.language != ir::Language::opencl) {
        unsupported("this target takes OpenCL C or OpenCL SPIR-V, and the test has neither");
      }
      if (!refusal_.empty()) unsupported(refusal_);
      if (ir::uses_graphics(program.module)) unsupported("this target takes no images");
      const uint32_t subgroup_size = pinned_subgroup_size(program.module, settings);
      if (subgroup_size != 0 && subgroup_size < platform_.narrowest_simd())
        unsupported(fmt::format("the device has no subgroups of {} invocations", subgroup_size));
      sink.entering(stage_name);
      intel::OclocInput input = intel::ocloc_input(platform_, program, settings, options_);
      if (last_input_ != input) {
        last_ = ocloc_->compile(input);
        last_input_ = std::move(input);
      }
      if (last_.failure.message.empty()) {
        show_kernel(program, sink);
      } else {
        yield(last_.failure, stage_name, program, settings, sink);
      }
      return Done{};
    });
  }

  void investigate(const Test& /*test*/, Verdict& finding, bool in_full) const override {
    if (!in_full || finding.kind == FindingKind::hang) return;
    // A check ends at the module that fails, so that is the last one.
    std::ranges::move(ocloc_->dumps_of(last_input_, finding.kind == FindingKind::crash),
                      std::back_inserter(finding.explanation.attachments));
  }

 private:
  void show_kernel(const Program& program, StageSink& sink) const {
    const std::string& name = program.entry.name;
    const auto kernel = intel::OpenclKernel::load(
        platform_.device, last_.zebin, name.empty() ? spirv::default_entry_point(program.spirv.words) : name);
    if (!kernel && kernel.error().kind == ErrorKind::unsupported) unsupported(kernel.error().message);
    if (!kernel) return sink.failed(stage_name, FindingKind::invalid, kernel.error().message);
    spirv::KernelShape shape = program.entry.kernel;
    shape.local_size = program.module.workgroup_size;
    sink.stage(stage_name, KernelStage(*kernel, std::move(shape)));
  }

  const intel::Platform& platform_;
  std::shared_ptr<intel::Ocloc> ocloc_;  // One for all devices.
  std::string options_;
  std::string description_, refusal_;     // The second says that ocloc lacks the device.
  mutable intel::OclocInput last_input_;  // The kernels of one file share a module.
  mutable intel::OclocOutput last_;
};

Result<std::unique_ptr<Target>> make_igc_target(const TargetOptions& options) {
  return guarded([&] {
    const auto ocloc = std::make_shared<intel::Ocloc>(options.tool, options.timeout);
    return intel::on_devices(options.devices, [options, ocloc](const intel::Platform& platform) {
      return std::make_unique<IgcTarget>(options, platform, ocloc);
    });
  });
}

}  // namespace

TargetKind igc_kind() {
  return {.name = "igc",
          .make = make_igc_target,
          .language = ir::Language::opencl,
          .runs = Runs::on_the_simulator,
          .devices = intel::platform_names(),
          .project = igc_project,
          .recipe = igc_recipe};
}

}  // namespace lockstep
