#include "cli/options/restart.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "oracle/target_kind.h"
#include "oracle/targets/newest.h"
#include "oracle/targets/vulkan/driver_libraries.h"
#include "support/process.h"
#include "support/program_path.h"

namespace lockstep::cli {
namespace {

using Words = std::vector<std::string>;

constexpr double seconds_to_start = 20;

// As "--option VALUE" or "--option=VALUE".
Words values_of(const Words& words, const std::string& option) {
  Words values;
  const auto end = std::ranges::find(words, "--");
  for (auto word = words.begin(); word != end; ++word) {
    if (*word == option && word + 1 != end) values.push_back(word[1]);
    if (word->starts_with(option + '=')) values.push_back(word->substr(option.size() + 1));
  }
  return values;
}

// The paths of those tools, if the target's are drivers.
Words drivers_of(std::string_view target, const Words& tools) {
  const NewestBuild* build = std::ranges::find(newest_builds, name_in_spec(target), &NewestBuild::target);
  if (build == std::end(newest_builds) || !build->is_driver) return {};
  Words drivers;
  for (const std::string& tool : tools) {
    if (const Result<std::string> path = locate_tool(build->target, tool)) drivers.push_back(*path);
  }
  return drivers;
}

Words drivers_named_in(const Words& words) {
  const std::string command = words.size() > 1 ? words[1] : "";
  std::string target = command == "exec" ? "anv" : command == "capture" ? "vulkan" : "";
  for (const char* option : {"--target", "--on"}) {
    for (const std::string& value : values_of(words, option)) target = value;
  }
  if (words.size() > 1 && words[1] == "compare") target = "anv";
  Words drivers;
  const auto add = [&](std::string_view name, const std::string& option) {
    for (std::string& driver : drivers_of(name, values_of(words, option))) drivers.push_back(std::move(driver));
  };
  add(target, "--tool");
  add(target, "--base-tool");
  add("vulkan", "--second-opinion");
  return drivers;
}

void restart_for(const Words& drivers, const Words& words) {
  for (const std::string& driver : drivers) {
    const std::optional<std::string> loader = vulkan::own_loader_of(driver);
    if (!loader) continue;
    if (vulkan::runs_under(*loader)) return;
    // Libraries that are older than the system's will not do for lockstep, and the driver does not need them.
    const Result<ProcessResult> trial =
        run_process(vulkan::lockstep_under_loader(*loader, {"lockstep", "--version"}), seconds_to_start);
    if (!trial || !trial->succeeded()) continue;

    Words command = vulkan::lockstep_under_loader(*loader, words);
    std::vector<char*> pointers(command.size() + 1);
    for (size_t i = 0; i < command.size(); ++i) pointers[i] = command[i].data();
    execv(pointers[0], pointers.data());
    return;
  }
}

}  // namespace

void restart_for_drivers(const Words& words) { restart_for(drivers_named_in(words), words); }

void restart_for_tool(std::string_view target, const std::string& tool) {
  std::ifstream command_line("/proc/self/cmdline");
  Words words;
  for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
  if (!words.empty()) restart_for(drivers_of(target, {tool}), words);
}

}  // namespace lockstep::cli
