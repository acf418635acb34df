// Mesa's Intel Vulkan driver, whose kernels run on the simulator. There is one stage, as for any Vulkan device; a debug
// build of Mesa lets `investigate` narrow a finding down to a NIR pass.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/ir/graphics.h"
#include "oracle/check.h"
#include "oracle/target_kind.h"
#include "oracle/targets/intel/anv_driver.h"
#include "oracle/targets/intel/filing.h"
#include "oracle/targets/intel/mesa_log.h"
#include "oracle/targets/intel/on_devices.h"
#include "oracle/targets/spirv_tool.h"
#include "oracle/targets/vulkan/filing.h"
#include "oracle/targets/vulkan/vulkan.h"

namespace lockstep {
namespace {

constexpr uint32_t few_registers = 40;      // How a reproducer says that everything is spilled.
constexpr double slowness_of_spilling = 5;  // We ask for it, so the time that it takes is no hang of Mesa's.

struct Build {
  const intel::Platform& platform;
  std::string driver, source;
  vulkan::DeviceInfo device;
  double timeout = 0;
};

bool spills_all(const CompileOptions& options) { return options.registers < CompileOptions().registers; }

class AnvTarget final : public Target {
 public:
  explicit AnvTarget(Build build, intel::MesaSwitches switches = {})
      : build_(std::move(build)),
        switches_(std::move(switches)),
        device_(make_device_target(build_.device, build_.source, std::bind_front(&AnvTarget::route, this))) {}

  std::string description() const override {
    return fmt::format("anv: {}, {} from {}", build_.device.name, build_.device.driver, build_.source);
  }
  Rules rules() const override { return Rules::vulkan; }
  bool is_outside() const override { return true; }
  bool is_device() const override { return true; }
  TargetLimits limits() const override {
    TargetLimits allowed = device_->limits();
    allowed.takes_graphics = false;
    allowed.takes_images = true;
    return allowed;
  }

  Settings settle(const Test& test) const override {
    Settings settings = device_->settle(test);
    settings.device = intel::recorded_device(build_.platform);
    CompileOptions given = test.settings.compile;
    if (given.simd != 0) given.simd = std::max(given.simd, build_.platform.narrowest_simd());
    if (test.settings.subgroup_size == 0 && settings.subgroup_size != 0 && given.simd != 0)
      settings.subgroup_size = given.simd;
    settings.compile = {.simd = given.simd, .compact = given.compact, .robustness = given.robustness};
    // Spilling everything takes Mesa ten times as long, and at SIMD32 up to a thousand times.
    const bool is_wide = given.simd == 32 || settings.subgroup_size == 32;
    const bool is_affordable = !test.generated || (given.registers % 8 == 0 && !is_wide);
    if (spills_all(given) && is_affordable) settings.compile.registers = few_registers;
    return settings;
  }

  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const override {
    if (program.module.stage != ir::ShaderStage::compute)
      return Error{ErrorKind::unsupported, "draws on the simulated Intel device"};
    return device_->compile(program, settings, sink);
  }

  void investigate(const Test& test, Verdict& finding, bool in_full) const override {
    if (finding.kind == FindingKind::hang || (is_release_build_ && !in_full)) return;
    const TemporaryFolder folder;
    const std::string path = folder.file("mesa.log");
    const Verdict again = check_with(test, {.log = path});
    const Result<std::string> text = read_file(path);
    if (!text) return;
    const intel::MesaLog log = intel::read_mesa_log(*text);
    is_release_build_ = log.changes.empty() && !log.assembly.empty();
    if (again.kind == finding.kind) blame_pass(test, log, in_full, finding);
    if (!in_full) return;
    for (const Attachment& part : {Attachment{"final.nir", log.final_nir}, Attachment{"kernel.asm", log.assembly},
                                   Attachment{"assertion.txt", log.complaint}}) {
      if (!part.text.empty()) finding.explanation.attachments.push_back(part);
    }
  }

 private:
  const vulkan::Driver& route(const Program& program, const Settings& settings, vulkan::Job& job) {
    const CompileOptions& options = settings.compile;
    // Asking for a subgroup size is Vulkan's way to choose the SIMD width.
    const uint32_t most_threads = build_.device.limits.maxComputeWorkgroupSubgroups;
    if (job.subgroup_size == 0 && program.module.invocations() <= most_threads * options.simd)
      job.subgroup_size = options.simd;
    intel::MesaSwitches switches = switches_;
    switches.spills_all = spills_all(options);
    switches.compacts = options.compact;
    switches.has_images = ir::uses_graphics(program.module);
    auto& driver = drivers_[{switches.spills_all, switches.compacts, switches.has_images}];
    const double timeout = build_.timeout * (switches.spills_all ? slowness_of_spilling : 1);
    if (!driver) driver = intel::start_anv(build_.driver, build_.platform, std::move(switches), timeout);
    return *driver;
  }

  Verdict check_with(const Test& test, intel::MesaSwitches switches) const {
    CheckOptions options;
    options.investigate = false;
    return check(test, AnvTarget(build_, std::move(switches)), options);
  }

  void blame_pass(const Test& test, const intel::MesaLog& log, bool in_full, Verdict& finding) const {
    std::string cures;
    for (const std::string& pass : intel::suspects(log)) {
      if (check_with(test, {.skipped_pass = pass}).judgement != Judgement::pass) continue;
      if (cures.empty()) finding.rewrite = pass;
      if (!in_full) return;
      cures += fmt::format("NIR_SKIP={}\n", pass);
    }
    if (cures.empty()) return;
    finding.explanation.attachments.push_back({"skips.txt", "The result is right with any one of these:\n" + cures});
    for (const intel::NirChange& change : log.changes) {
      if (change.pass != finding.rewrite) continue;
      finding.explanation.before += change.before;
      finding.explanation.after += change.after;
    }
  }

  Build build_;
  intel::MesaSwitches switches_;
  std::unique_ptr<Target> device_;
  std::map<std::array<bool, 3>, std::unique_ptr<vulkan::Driver>> drivers_;  // By their switches.
  mutable bool is_release_build_ = false;                                   // Once that is known.
};

Result<std::unique_ptr<Target>> make_anv_target(const TargetOptions& options) {
  return guarded([&]() -> std::unique_ptr<Target> {
    if (!options.argument.empty()) reject("the target 'anv' takes no argument");
    const std::string driver = intel::find_anv(options.tool).or_throw();
    const std::string source = options.tool.empty() ? driver : identify_file(driver);
    return intel::on_devices(options.devices, [=, timeout = options.timeout](const intel::Platform& platform) {
      const Result<vulkan::DeviceInfo> device = intel::start_anv(driver, platform, {}, timeout)->device();
      if (device) return std::make_unique<AnvTarget>(Build{platform, driver, source, *device, timeout});
      if (intel::recorded_device(platform).empty())
        unsupported(fmt::format("Mesa's Intel driver does not start: {}", device.error().message));
      unsupported(fmt::format("Mesa's Intel driver does not start on {} ({}), for which it may be too old: {}",
                              platform.title, platform.name, device.error().message));
    });
  });
}

}  // namespace

TargetKind anv_kind() {
  return {.name = "anv",
          .make = make_anv_target,
          .language = ir::Language::vulkan,
          .runs = Runs::on_the_simulator,
          .devices = intel::platform_names(),
          .kind_of_stage = kind_of_driver_stage,
          .project = mesa_project,
          .recipe = anv_recipe};
}

}  // namespace lockstep
