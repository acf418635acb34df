#include "oracle/targets/judges.h"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/targets/newest.h"
#include "oracle/targets/opencl/runtime.h"
#include "oracle/targets/vulkan/driver.h"
#include "oracle/targets/vulkan/swiftshader.h"

namespace lockstep {
namespace {

Result<size_t> count_devices(ir::Language language, const std::string& driver, double timeout) {
  return guarded([&] {
    if (language == ir::Language::opencl) return opencl::Runtime({.driver = driver}, timeout).list_devices()->size();
    return vulkan::Driver({.driver = driver}, timeout).list_devices()->size();
  });
}

}  // namespace

Result<std::vector<JudgingDevice>> find_judges(ir::Language language, const std::vector<std::string>& drivers,
                                               double timeout) {
  return guarded([&] {
    const std::string_view api = language == ir::Language::opencl ? "opencl" : "vulkan";
    std::vector<JudgingDevice> judges;
    const auto add = [&](const std::string& driver, size_t count) {
      for (size_t i = 0; i < count; ++i) {
        const std::string spec = fmt::format("{}:{}", api, i);
        auto target = make_target(spec, {}, driver, timeout);
        // Nobody asked for an installed device, so one that cannot be used is passed over.
        if (target || !driver.empty()) judges.push_back({spec, std::move(target).or_throw()});
      }
    };
    for (const std::string& given : drivers) {
      const std::string driver = locate_tool(api, given).or_throw();
      add(driver, count_devices(language, driver, timeout).or_throw());
    }
    if (const Result<size_t> installed = count_devices(language, "", timeout)) add("", *installed);

    // It shares no code with Mesa, whose drivers are all that most machines have.
    const auto is_swiftshader = [](const JudgingDevice& judge) {
      return vulkan::is_swiftshader(judge.target->description());
    };
    if (language == ir::Language::opencl || std::ranges::any_of(judges, is_swiftshader)) return judges;
    if (const std::optional<std::string> library = vulkan::find_browsers_swiftshader()) {
      const std::string spec = "vulkan:swiftshader";
      if (auto target = make_target(spec, {}, *library, timeout)) judges.push_back({spec, *std::move(target)});
    }
    return judges;
  });
}

}  // namespace lockstep
