#include "cli/options/loading.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <iterator>

#include "cli/options/values.h"
#include "compiler/spirv/environment.h"
#include "fuzz/checker.h"
#include "oracle/formats/formats.h"
#include "support/characters.h"
#include "support/files.h"

namespace lockstep::cli {
namespace {

bool is_identifier(std::string_view text) {
  return !text.empty() && (text[0] < '0' || text[0] > '9') && std::ranges::all_of(text, is_word_character);
}

// It can be repeated, and is recorded for other command lines.
void declare(Options& options, LoadOptions& to, const std::string& name, const std::string& placeholder,
             const std::string& help, const std::function<void(const std::string&)>& take) {
  options.each(name, placeholder, help, [&to, name, take](const std::string& given) {
    if (given.empty()) reject(fmt::format("{} needs a value that is not empty", name));
    take(given);
    to.words.insert(to.words.end(), {name, given});
  });
}

void require_definition(const std::string& given) {
  if (!is_identifier(given.substr(0, given.find_first_of("=("))) || given.find_first_of("\n\r") != given.npos)
    reject(fmt::format("-D takes NAME or NAME=VALUE on one line, not '{}'", given));
}

ir::ShaderStage parse_stage(const std::string& given) {
  return static_cast<ir::ShaderStage>(
      parse_choice("stage", given, {"comp", "frag", "vert", "compute", "fragment", "vertex"}) % 3);
}

void append_values(std::string_view option, const std::string& given, std::vector<GivenValue>& values) {
  for (const std::string& part : split_at_commas(given)) {
    const size_t equals = part.find('=');
    if (part.empty() || equals == 0 || equals == part.size() - 1)
      reject(fmt::format("{} takes NAME=VALUE or VALUE, with commas between, not '{}'", option, given));
    values.push_back({equals == part.npos ? "" : part.substr(0, equals), part.substr(equals + 1)});
  }
}

std::array<uint32_t, 3> parse_groups(const std::string& given) {
  constexpr uint64_t most = 65535;  // What every Vulkan device takes.
  const std::vector<std::string> parts = split_at_commas(given);
  std::array<uint32_t, 3> groups{1, 1, 1};
  if (parts.size() > groups.size()) reject(fmt::format("--groups takes X, X,Y or X,Y,Z, not '{}'", given));
  for (size_t i = 0; i < parts.size(); ++i)
    groups[i] = static_cast<uint32_t>(parse_number("--groups", parts[i], 1, most));
  return groups;
}

std::string read_standard_input() {
  std::string contents;
  for (std::istreambuf_iterator<char> at(std::cin), end; at != end; ++at) {
    if (contents.size() == max_file_size)
      reject(fmt::format("{}: it is larger than {} MiB", standard_input_name, max_file_size >> 20));
    contents += *at;
  }
  return contents;
}

}  // namespace

void declare_compiling(Options& options, LoadOptions& to) {
  using Text = const std::string&;
  declare(options, to, "-I", "DIR", "Look here too for the files that GLSL and OpenCL C include",
          [&to](Text given) { to.flags.include_folders.push_back(given); });
  declare(options, to, "-D", "NAME[=VALUE]", "Define a macro for GLSL and OpenCL C", [&to](Text given) {
    require_definition(given);
    to.flags.defines.push_back(given);
  });
  declare(options, to, "--stage", "comp|frag|vert", "The stage of GLSL whose name does not tell, or of the entry point",
          [&to](Text given) { to.stage = parse_stage(given); });
  declare(options, to, "--entry", "NAME",
          "Only this entry point or kernel; in GLSL, the function to run in place of main",
          [&to](Text given) { to.entry = given; });
  declare(options, to, "--target-env", "ENV", "What GLSL is compiled for: vulkan1.0 to vulkan1.4, or spv1.0 to spv1.6",
          [&to](Text given) {
            if (!spirv::is_environment(given))
              reject(fmt::format("--target-env takes vulkan1.0 to vulkan1.4 or spv1.0 to spv1.6, not '{}'", given));
            to.environment = given;
          });
  declare(options, to, "--cl-options", "OPTIONS", "Build options for OpenCL C, such as -cl-std=CL2.0, in quotes",
          [&to](Text given) { to.flags.opencl_options += ' ' + given; });
  declare(options, to, "--spec", "NAME=VALUE,...", "Specialization constants, by name or by id",
          [&to](Text given) { append_values("--spec", given, to.inputs.spec); });
}

void declare_loading(Options& options, LoadOptions& to) {
  using Text = const std::string&;
  declare_compiling(options, to);
  declare(options, to, "--push", "[NAME=]VALUE,...",
          "Push constants or a kernel's plain arguments, by name or in order",
          [&to](Text given) { append_values("--push", given, to.inputs.push); });
  declare(options, to, "--groups", "X[,Y[,Z]]", "How many workgroups to run",
          [&to](Text given) { to.inputs.groups = parse_groups(given); });
}

void declare_input_seed(Options& options, LoadOptions& to) {
  options.value("--seed", "N", "Seed of the inputs made up for a bare shader (default: 0)",
                [&to](const std::string& given) { to.inputs.seed = parse_number("--seed", given); });
}

LoadOptions for_paths(LoadOptions options, const std::vector<std::string>& paths) {
  if (std::ranges::count(paths, "-") != 0) options.standard_input = read_standard_input();
  if (paths.size() == 1) options.only_file = paths[0] == "-" ? standard_input_name : paths[0];
  return options;
}

void require_use_of_names(const LoadOptions& options, const std::vector<std::string>& files, double timeout) {
  if (!options.only_file.empty()) return;
  for (const auto list : {&KnownInputs::spec, &KnownInputs::push}) {
    for (const GivenValue& value : options.inputs.*list) {
      KnownInputs alone;
      (alone.*list).push_back(value);
      Worker worker([&](std::string_view file, Activity& activity) {
        activity.enter(HarnessStage::loader);
        const Result<Test> test = load_programs(std::string(file), options);
        // A file that cannot be read may have the name, and gets its own error.
        return wire::pack(!test || static_cast<bool>(guarded([&] { return require_use_of(alone, *test), Done{}; })));
      });
      const auto may_use_it = [&](const std::string& file) {
        const std::optional<Reply> reply = worker.call(file, timeout);
        return !reply || !reply->answered() || wire::unpack<bool>(reply->text);
      };
      if (value.name.empty() || std::ranges::any_of(files, may_use_it)) continue;
      reject(fmt::format("{} names '{}', which none of the shaders uses",
                         list == &KnownInputs::spec ? "--spec" : "--push", value.name));
    }
  }
}

}  // namespace lockstep::cli
