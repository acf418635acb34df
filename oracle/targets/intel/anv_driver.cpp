#include "oracle/targets/intel/anv_driver.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <optional>

#include "interpreter/trace.h"
#include "oracle/targets/intel/gpu.h"
#include "oracle/targets/newest.h"
#include "support/activity.h"
#include "support/tool_time.h"

namespace lockstep::intel {
namespace {

constexpr size_t most_traced_lines = 1'000'000;

// After whatever the user has put there.
void add_to_variable(const char* name, const std::string& item) {
  const char* given = std::getenv(name);
  setenv(name, (given && *given ? fmt::format("{},{}", given, item) : item).c_str(), 1);
}

class SimulatedGpu final : public vulkan::Emulator {
 public:
  SimulatedGpu(const Platform& platform, MesaSwitches switches) : platform_(platform), switches_(std::move(switches)) {}

  void start() override {
    setenv("VK_ENABLE_PIPELINE_CACHE", "false", 1);  // It would keep every shader of a campaign in memory.
    if (switches_.spills_all) add_to_variable("INTEL_DEBUG", "spill_fs");
    if (switches_.has_images) make_driver_compute();
    if (!switches_.compacts) add_to_variable("INTEL_DEBUG", "nocompact");
    if (!switches_.skipped_pass.empty()) add_to_variable("NIR_SKIP", switches_.skipped_pass);
    if (!switches_.log.empty()) {
      add_to_variable("INTEL_DEBUG", "cs");
      add_to_variable("NIR_DEBUG", "print_cs");
    }
    // Without a pass that it needs the driver complains at length.
    if (!switches_.log.empty() || !switches_.skipped_pass.empty()) redirect_output();
    plug_in(platform_.chip,
            [this](int memory_fd, const Submission& submission) { return submit(memory_fd, submission); });
  }

  void begin(const vulkan::Job& job) override {
    outcome_ = {};
    trace_ = {};
    lines_.clear();
    options_ = {job.garbage_seed, job.step_limit, job.is_debugged ? &trace_ : nullptr, job.model};
    if (!job.is_traced) return;
    trace_.print = [this](std::string_view line) {
      if (lines_.size() <= most_traced_lines)
        lines_.emplace_back(lines_.size() < most_traced_lines ? line : "(and so on)");
    };
  }

  void end(vulkan::JobResult& result) override {
    result.steps = outcome_.steps;
    result.traced_lines = std::move(lines_);
    result.warnings = std::move(trace_.warnings);
    result.forms.assign(trace_.forms.begin(), trace_.forms.end());
    if (outcome_.status == Status::ok) return;
    result.status = outcome_.status;
    result.message = outcome_.message;
  }

 private:
  void redirect_output() const {
    const std::string& log = switches_.log;
    const int file = log.empty() ? memfd_create("unread", 0) : open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(file, stream);
    // Mesa prints to both, a few characters at a time, and may crash.
    for (std::FILE* stream : {stdout, stderr}) std::setvbuf(stream, nullptr, _IOLBF, BUFSIZ);
  }

  // The driver is never told of a failure, which would cost it its device.
  bool submit(int memory_fd, const Submission& submission) {
    if (outcome_.status != Status::ok) return true;
    const Result<Outcome> outcome = guarded([&] {
      const OwnCode simulating;
      const ToolTimer timer(ToolTimer::Work::our_own);
      if (!gpu_) gpu_.emplace(platform_.device, memory_fd);
      return gpu_->submit(submission, options_);
    });
    const uint64_t earlier_steps = outcome_.steps;
    outcome_ = outcome ? *outcome : Outcome{Status::unsupported, outcome.error().message};
    outcome_.steps += earlier_steps;
    return true;
  }

  const Platform& platform_;
  MesaSwitches switches_;
  std::optional<Gpu> gpu_;
  RunOptions options_;
  Trace trace_;
  std::vector<std::string> lines_;
  Outcome outcome_;
};

}  // namespace

void make_driver_compute() {
  setenv("ANV_QUEUE_OVERRIDE", "gc=0,c=1", 0);
  add_to_variable("INTEL_DEBUG", "noccs,nohiz");
}

Result<std::string> find_anv(const std::string& tool) {
  if (!tool.empty()) return locate_tool("anv", tool);
  utsname system{};
  uname(&system);
  for (const char* prefix : {"/etc", "/usr/local/share", "/usr/share"}) {
    for (const std::string& suffix : {fmt::format(".{}", system.machine), std::string()}) {
      std::string path = fmt::format("{}/vulkan/icd.d/intel_icd{}.json", prefix, suffix);
      if (access(path.c_str(), R_OK) == 0) return path;
    }
  }
  return Error{ErrorKind::unsupported,
               "Mesa's Intel driver is missing; install the package mesa-vulkan-drivers, or name a build with --tool"};
}

std::unique_ptr<vulkan::Driver> start_anv(const std::string& driver, const Platform& platform, MesaSwitches switches,
                                          double timeout) {
  const vulkan::DeviceChoice choice{"Intel", driver, std::make_shared<SimulatedGpu>(platform, std::move(switches))};
  return std::make_unique<vulkan::Driver>(choice, timeout);
}

}  // namespace lockstep::intel
