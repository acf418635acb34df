#include "oracle/targets/command/command_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "compiler/spirv/optimizer.h"
#include "compiler/spirv/validation.h"
#include "oracle/targets/newest.h"
#include "support/text.h"

namespace lockstep::command {
namespace {

// The newest program of that word's name. A shell or a script stays, and will find the newest on the PATH.
std::string among_newest(const std::string& folder, const std::string& word, std::string_view command) {
  const std::string program = std::filesystem::path(word).filename();
  if (const std::optional<std::string> path = find_program(fmt::format("{}/{}", folder, program))) return *path;
  const std::optional<std::string> first = find_program(word);
  const auto is_named = [&](const std::filesystem::directory_entry& entry) {
    return command.find(entry.path().filename().string()) != std::string_view::npos;
  };
  const bool is_shell = program == "sh" || program == "bash";
  if (first && !is_shell && !is_script(*first) &&
      std::ranges::none_of(std::filesystem::directory_iterator(folder), is_named))
    reject(fmt::format("{}: the command runs none of the programs in {}", newest_name, folder));
  return word;
}

}  // namespace

bool takes_glsl(std::string_view command) { return command.find(glsl_input) != std::string_view::npos; }

Result<Steps> steps_of(std::string_view command) {
  return guarded([&] {
    Steps steps(1);
    for (std::string& word : split_words(command).or_throw()) {
      if (word == "&&") {
        steps.emplace_back();
      } else {
        steps.back().push_back(std::move(word));
      }
    }
    if (std::ranges::any_of(steps, &std::vector<std::string>::empty)) reject("&& must stand between two commands");
    return steps;
  });
}

CommandLine::CommandLine(const TargetOptions& options)
    : timeout(options.timeout), passes_through_wgsl(options.argument.find(wgsl_file) != std::string::npos) {
  const bool takes_spirv = options.argument.find("{in}") != std::string::npos;
  if (takes_spirv == takes_glsl(options.argument) || options.argument.find("{out}") == std::string::npos) {
    reject(
        "the target 'cmd' takes a command with {in} and {out}, such as 'cmd:spirv-opt -O {in} -o {out}', or with "
        "{in.glsl} in place of {in}");
  }
  steps = steps_of(options.argument).or_throw();
  validator.timeout = timeout;
  description = fmt::format("cmd: {} from ", options.argument);
  const std::string newest = options.tool == newest_name ? path_or_newest(options.tool, "bin").or_throw() : "";
  const std::string first = steps[0][0];
  std::vector<std::string> paths;
  bool looks_on_path = false;
  for (std::vector<std::string>& words : steps) {
    for (std::string& word : words) replace_all(word, wgsl_file, "{out}.wgsl");
    validator.legalizes |= std::ranges::count(words, spirv::legalization_flag) != 0;
    std::ranges::copy_if(words, std::back_inserter(validator.flags), spirv::relaxes_validation);

    if (!newest.empty()) {
      words[0] = among_newest(newest, words[0], options.argument);
    } else if (!options.tool.empty() && words[0] == first) {
      words[0] = options.tool;
    }
    const std::optional<std::string> path = find_program(words[0]);
    if (!path) unsupported(fmt::format("{}: no such program", words[0]));
    if (!newest.empty() && !path->starts_with(newest)) {
      const char* usual = std::getenv("PATH");
      words.insert(words.begin(), {"env", fmt::format("PATH={}:{}", newest, usual ? usual : "/usr/bin:/bin")});
      looks_on_path = true;
    }
    if (std::ranges::count(paths, *path) != 0) continue;
    name += (paths.empty() ? "" : "+") + path->substr(path->rfind('/') + 1);
    description += (paths.empty() ? "" : " and ") + identify_file(*path);
    paths.push_back(*path);
  }
  if (may_have_come_with_a_validator(paths.back())) validator.beside = paths.back();
  if (!looks_on_path) return;
  description += fmt::format(", with {} first on the PATH", newest);
  validator.beside = newest + "/spirv-opt";
}

// WGSL cannot keep floats from being rearranged or flushed, and lets a compiler assume that all are finite.
TargetLimits CommandLine::narrowed(TargetLimits limits) const {
  if (!passes_through_wgsl) return limits;
  limits.dialect.fast_math = true;
  for (const char* control :
       {"SignedZeroInfNanPreserve", "DenormPreserve", "DenormFlushToZero", "RoundingModeRTE", "RoundingModeRTZ"}) {
    for (const unsigned bits : {16U, 32U, 64U}) limits.lacking.push_back(fmt::format("shader{}Float{}", control, bits));
  }
  return limits;
}

}  // namespace lockstep::command
