// Intel's OpenCL compiler, IGC, through its driver program ocloc. There is one stage: the binary, which runs on the
// simulator.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "compiler/eu/isa/listing.h"
#include "compiler/ir/graphics.h"
#include "compiler/spirv/output_checks.h"
#include "oracle/target_kind.h"
#include "oracle/targets/intel/filing.h"
#include "oracle/targets/intel/ocloc_input.h"
#include "oracle/targets/intel/on_devices.h"
#include "oracle/targets/intel/opencl_launch.h"
#include "oracle/targets/kernel_words.h"
#include "oracle/targets/spirv_tool.h"
#include "oracle/targets/tool_process.h"
#include "oracle/test/subgroups.h"
#include "support/files.h"
#include "support/process.h"
#include "support/stack.h"

namespace lockstep {
namespace {

constexpr std::string_view stage_name = "ocloc";
constexpr double slowness = 5;     // IGC takes seconds over a large kernel, so it gets that many times the time limit.
constexpr int crash_status = 224;  // ocloc catches its own signals.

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

struct Request {
  std::vector<uint32_t> words;
  uint32_t simd = 0;
  std::string options;
  bool operator==(const Request&) const = default;
};

struct Compilation {
  Request request;
  ToolOutput failure;  // If it has a message.
  intel::Zebin zebin;
};

std::string first_error(const ProcessResult& result) {
  std::string text = result.out + '\n' + result.err;
  take_stack(text);
  const size_t found = std::min(text.find("rror"), text.find("InvalidModule"));
  if (found == text.npos) return "";
  const size_t start = text.rfind('\n', found) + 1;
  return ": " + text.substr(start, std::min<size_t>(text.find('\n', start) - start, 300));
}

// ocloc explains a refusal. With its heap corrupted it may exit with 1 and not a word.
bool has_crashed(const ProcessResult& result) {
  if (result.timed_out || result.out_of_memory) return false;
  return fault_of(result) == FindingKind::crash || result.exit_status == crash_status || first_error(result).empty();
}

ToolOutput failure_of(const ProcessResult& result) {
  const std::string message = fmt::format("ocloc {}{}", result.ending(), first_error(result));
  if (result.timed_out) return {.fault = FindingKind::hang, .message = message};
  if (result.out_of_memory) return {.fault = FindingKind::crash, .message = message};
  if (!has_crashed(result)) return {.refused = true, .message = message};
  const std::string stack = result.out.substr(result.out.rfind('\n') + 1);
  return {.fault = FindingKind::crash, .message = stack.empty() ? message : fmt::format("{} {}", message, stack)};
}

bool asks_for_fast_math(std::string_view options) {
  constexpr std::string_view loosening[] = {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations",
                                            "-cl-finite-math-only",  "-cl-no-signed-zeros",
                                            "-cl-mad-enable",        "-cl-denorms-are-zero"};
  return std::ranges::any_of(loosening, [&](std::string_view one) { return options.find(one) != options.npos; });
}

std::string find_ocloc(const std::string& tool) {
  const std::optional<std::string> found = find_program(tool.empty() ? "ocloc" : tool);
  if (!found && !tool.empty()) reject(fmt::format("{}: there is no such program", tool));
  if (!found) unsupported("ocloc is missing; install the package intel-opencl-icd, or name a build with --tool");
  const std::unique_ptr<char, void (*)(void*)> whole(realpath(found->c_str(), nullptr), std::free);
  return whole ? whole.get() : *found;
}

class IgcTarget final : public Target {
 public:
  IgcTarget(const TargetOptions& options, const intel::Platform& platform)
      : platform_(platform),
        ocloc_(find_ocloc(options.tool)),
        options_(options.argument),
        timeout_(slowness * options.timeout) {
    const TemporaryFolder folder;
    run_ocloc(folder, {"query", "OCL_DRIVER_VERSION"});
    const Result<std::string> version = read_file(folder.file("OCL_DRIVER_VERSION"));
    if (!version) unsupported(fmt::format("{} does not tell its version, as ocloc would", ocloc_));
    const std::string number = version->substr(0, version->find_first_of(std::string_view(" \n\0", 3)));
    const bool is_default = intel::recorded_device(platform).empty();
    if (printed_by(run_ocloc(folder, {"ids", std::string(platform.ocloc_name)})).find("Unknown acronym") !=
        std::string::npos) {
      refusal_ = fmt::format("ocloc {} from {} {} for {} ({}); choose another GPU with --device", number, ocloc_,
                             is_default ? "no longer compiles" : "does not compile", platform.title, platform.name);
      if (!options.devices.empty()) unsupported(refusal_);  // Otherwise each file may name a device that it has.
    }
    description_ = fmt::format("igc{}{}: ocloc {}{} from {}", options_.empty() ? "" : ":", options_, number,
                               is_default ? "" : fmt::format(" for {}", platform.name), identify_file(ocloc_));
  }

  std::string description() const override { return description_; }
  Rules rules() const override { return Rules::opencl; }
  bool is_outside() const override { return true; }
  bool compiles_in_this_process() const override { return false; }
  TargetLimits limits() const override {
    return {.needs_spirv = true,
            .min_subgroup_size = platform_.narrowest_simd(),
            .dialect = {.fast_math = asks_for_fast_math(options_)},
            .has_doubles = platform_.device.has_doubles};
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
      // Where a kernel requires a width, forcing one too gives code of one width that is labelled with the other.
      const uint32_t simd = program.module.subgroup_size != 0 ? 0
                            : subgroup_size != 0              ? subgroup_size
                                                              : settings.compile.simd;
      Request request{intel::words_for_ocloc(platform_, program.spirv.words), simd, options_};
      for (const std::string& option : build_options_for(program, settings)) request.options += ' ' + option;
      if (last_.request != request) last_ = run_compiler(std::move(request));
      if (last_.failure.message.empty()) {
        show_kernel(program, sink);
      } else {
        yield(last_.failure, stage_name, program, settings, sink);
      }
      return Done{};
    });
  }

 private:
  // In a folder of its own, since it leaves files where it runs.
  ProcessResult run_ocloc(const TemporaryFolder& folder, std::vector<std::string> arguments, uint32_t simd = 0) const {
    arguments.insert(arguments.begin(), ocloc_);
    if (simd != 0) arguments.insert(arguments.begin(), fmt::format("IGC_ForceOCLSIMDWidth={}", simd));
    arguments.insert(arguments.begin(), {"env", "-C", folder.path()});
    return run_compiler_process(arguments, timeout_, has_crashed);
  }

  Compilation run_compiler(Request request) const {
    const TemporaryFolder folder;
    write_file(folder.file("in.spv"), {reinterpret_cast<const char*>(request.words.data()), 4 * request.words.size()})
        .or_throw();
    std::vector<std::string> arguments =
        split_words("compile -file in.spv -spirv_input --format zebin -output out -output_no_suffix").or_throw();
    arguments.insert(arguments.end(), {"-device", std::string(platform_.ocloc_name)});
    if (!request.options.empty()) arguments.insert(arguments.end(), {"-options", request.options});
    const ProcessResult result = run_ocloc(folder, arguments, request.simd);

    Compilation compilation{std::move(request)};
    if (!result.succeeded()) {
      compilation.failure = failure_of(result);
      return compilation;
    }
    // Later releases add the extension.
    const Result<std::string> file =
        read_file(folder.file(std::filesystem::exists(folder.file("out")) ? "out" : "out.bin"));
    if (!file) {
      compilation.failure = {.fault = FindingKind::invalid, .message = "ocloc reported success, but wrote no file"};
      return compilation;
    }
    Result<intel::Zebin> zebin = intel::read_zebin({reinterpret_cast<const uint8_t*>(file->data()), file->size()});
    if (!zebin) unsupported("ocloc's output cannot be read: " + zebin.error().message);
    compilation.zebin = *std::move(zebin);
    return compilation;
  }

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
  std::string ocloc_, options_;
  double timeout_;
  std::string description_, refusal_;  // The second says that ocloc lacks the device.
  mutable Compilation last_;           // The kernels of one file share a module.
};

Result<std::unique_ptr<Target>> make_igc_target(const TargetOptions& options) {
  return guarded([&] {
    return intel::on_devices(options.devices, [options](const intel::Platform& platform) {
      return std::make_unique<IgcTarget>(options, platform);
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
