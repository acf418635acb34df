#include "cli/commands/captured_tests.h"

#include <fmt/format.h>

#include "cli/output/output.h"
#include "oracle/captured/excerpts.h"
#include "oracle/captured/inquiry.h"
#include "oracle/targets/newest.h"
#include "oracle/targets/vulkan/driver.h"

namespace lockstep::cli {
namespace {

// As --target takes it.
std::optional<std::string> target_for(const capture::Recording& recording, const std::string& tool, double timeout) {
  const auto devices = vulkan::Driver({.driver = locate_tool("vulkan", tool).or_throw()}, timeout).list_devices();
  for (size_t i = 0; devices && i < devices->size(); ++i) {
    const vulkan::DeviceInfo& device = (*devices)[i];
    if (device.name == recording.device && device.driver == recording.driver) return fmt::format("vulkan:{}", i);
  }
  return std::nullopt;
}

CapturedVerdict inquire_in_worker(const std::string& file, uint64_t sample, double timeout, Activity& activity) {
  activity.work_on(file);
  activity.enter(HarnessStage::loader);
  Result<CapturedTest> captured = load_captured(file);
  if (!captured) return {verdict_of(captured.error())};
  activity.enter(HarnessStage::reference);
  std::unique_ptr<Target> device;
  const auto find_device = [&, recording = captured->recording] {
    if (const auto name = device ? std::nullopt : target_for(recording, "", timeout)) {
      if (auto made = make_target(*name, {}, "", timeout)) device = *std::move(made);
    }
    return device.get();
  };
  return inquire_into(*std::move(captured), {sample, find_device, [&] { activity.enter(HarnessStage::reference); }});
}

Result<capture::Recording> header_in(const std::string& file) {
  const Result<std::string> contents = read_file(file);
  return contents ? capture::parse_recording(*contents, file) : contents.error();
}

}  // namespace

bool is_judged_as_recorded(const std::string& file, const SubjectArguments& arguments) {
  return is_captured(file) && !arguments.names_target && arguments.plants.empty();
}

std::string recorded_target(const std::string& file) {
  const Result<capture::Recording> recording = header_in(file);
  return recording ? fmt::format("vulkan: {} as captured from {}", device_of(*recording), recording->program) : "";
}

Verdict check_recorded(const std::string& file, uint64_t sample, double timeout, Activity& activity) {
  return inquire_in_worker(file, sample, timeout, activity).verdict;
}

SubjectArguments with_recorded_driver(SubjectArguments arguments, const std::string& file) {
  const capture::Recording recording = header_in(file).or_throw();
  const std::optional<std::string> target = target_for(recording, arguments.tool, arguments.timeout);
  if (!target) {
    unsupported(
        fmt::format("{}: reducing needs the driver that it was captured on, which is {}; give that or another "
                    "with --target vulkan --tool PATH",
                    file, device_of(recording)));
  }
  arguments.target = *target;
  return arguments;
}

Excerpt find_failing_excerpt(const std::string& file, Checker checker, bool is_as_recorded) {
  checker.judges.clear();
  Worker inquirer([&](std::string_view, Activity& activity) {
    return wire::pack(inquire_in_worker(file, 0, checker.timeout, activity));
  });
  const Reply reply = inquirer.call("", checker.timeout).value();
  const auto [recorded, workgroup] =
      reply.answered() ? wire::unpack<CapturedVerdict>(reply.text) : CapturedVerdict{verdict_of_death(reply)};
  if (recorded.judgement == Judgement::error || (is_as_recorded && recorded.judgement == Judgement::pass))
    return {recorded};
  if (recorded.blame == shader_stage)
    unsupported(
        fmt::format("{}: the shader is at fault, so there is no report for a driver: {}", file, recorded.message));

  Verdict last = recorded;
  for (Test& excerpt : excerpts_of(load_captured(file).or_throw(), workgroup)) {
    Worker worker([&](std::string_view, Activity& activity) { return wire::pack(checker.check(excerpt, activity)); });
    last = verdict_of(worker.call("", checker.timeout).value());
    if (last.judgement == Judgement::finding) return {last, std::move(excerpt)};
  }
  if (!is_as_recorded || last.judgement != Judgement::pass) return {last};
  unsupported(fmt::format("{}: the driver is right when lockstep runs the dispatch again; the recording gave {}", file,
                          recorded.judgement == Judgement::finding ? headline(recorded) : recorded.message));
}

}  // namespace lockstep::cli
