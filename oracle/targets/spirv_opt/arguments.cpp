#include "oracle/targets/spirv_opt/arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "compiler/spirv/optimizer.h"
#include "compiler/spirv/validation.h"
#include "support/files.h"
#include "support/process.h"

namespace lockstep {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view config_flag = "-Oconfig=";

// We validate and print for ourselves. --validate-after-all would turn invalid output into a mere refusal.
constexpr std::array<std::string_view, 4> needless{"--skip-validation", "--validate-after-all", "--print-all",
                                                   "--time-report"};
constexpr std::array<std::string_view, 4> not_for_passes{"-o", "-h", "--help", "--version"};

// "--loop-fission 5" is "--loop-fission=5".
Words with_values_joined(const Words& words, std::string_view place) {
  Words flags;
  for (const std::string& word : words) {
    if (word.starts_with('-') || word.starts_with("+-")) {
      if (std::ranges::count(not_for_passes, word) != 0)
        reject(fmt::format("{}: {} has no place among the passes", place, word));
      flags.push_back(word);
    } else if (!flags.empty() && flags.back().find("--") <= 1 && flags.back().find('=') == std::string::npos) {
      flags.back() += '=' + word;
    } else {
      reject(fmt::format("{}: '{}' is not a flag of spirv-opt", place, word));
    }
  }
  return flags;
}

// As spirv-opt reads it: there are no quotes, and a comment is a whole line.
Words read_config(const std::string& path) {
  Words words;
  std::istringstream lines(normalize_text(read_file(path).or_throw()));
  uint32_t number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (line.starts_with('#')) continue;
    std::istringstream rest(line);
    for (std::string word; rest >> word; words.push_back(word)) {
      if (word.starts_with(config_flag))
        reject(fmt::format("{}:{}: spirv-opt allows no {} inside such a file", path, number, config_flag));
    }
  }
  if (words.empty()) reject(fmt::format("{}: the file has no flags", path));
  return with_values_joined(words, path);
}

void sort_flag(const std::string& flag, Words& passes, SpirvOptArguments& arguments) {
  if (std::ranges::count(needless, flag) != 0) return;
  const bool is_for_validator = spirv::relaxes_validation(flag) || flag.starts_with(spirv::environment_flag);
  const bool is_option = spirv::is_optimizer_option(flag);
  if (is_for_validator) arguments.for_validator.push_back(flag);
  if (is_option) arguments.options.push_back(flag);
  if (!is_for_validator && !is_option) passes.push_back(flag);
  arguments.legalizes |= flag == spirv::legalization_flag;
}

}  // namespace

SpirvOptArguments parse_spirv_opt_arguments(std::string_view text, bool reads_files) {
  SpirvOptArguments arguments;
  for (const std::string& word : with_values_joined(split_words(text).or_throw(), "--target")) {
    const bool is_extra = word.starts_with('+');
    const std::string flag = word.substr(is_extra ? 1 : 0);
    Words& passes = is_extra ? arguments.extra : arguments.pipeline;
    if (!flag.starts_with(config_flag)) {
      sort_flag(flag, passes, arguments);
    } else if (reads_files) {
      for (const std::string& inner : read_config(flag.substr(config_flag.size()))) sort_flag(inner, passes, arguments);
    }
  }
  if (!arguments.pipeline.empty() && !arguments.extra.empty())
    reject("spirv-opt takes a pipeline, or passes to add with +, but not both");
  return arguments;
}

}  // namespace lockstep
