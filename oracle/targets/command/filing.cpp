#include "oracle/targets/command/filing.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "oracle/targets/command/command_line.h"
#include "oracle/targets/glsl_tool.h"
#include "oracle/targets/recipes.h"
#include "support/quoting.h"
#include "support/text.h"

namespace lockstep::command {
namespace {

// A finding may come from anywhere, so only a command that is made of these goes into a script.
bool is_plain_naga(const Steps& steps) {
  constexpr auto harmless = std::to_array<std::string_view>({"--keep-coordinate-space", "--spirv-version", "1.3", "1.4",
                                                             "1.5", "1.6", "{in}", "{out}", glsl_input, wgsl_file});
  return std::ranges::all_of(steps, [&](const std::vector<std::string>& step) {
    return step[0] == "naga" && std::all_of(step.begin() + 1, step.end(), [&](const std::string& word) {
             return std::ranges::count(harmless, word) != 0;
           });
  });
}

void add_commands(const Steps& steps, const std::string& input, const Verdict& verdict, Recipe& recipe) {
  const std::string output = input + ".out.spv", middle = input + ".wgsl";
  for (std::vector<std::string> step : steps) {
    const bool writes_wgsl = step.back() == wgsl_file;
    for (std::string& word : step)
      word = word == "{in}" || word == glsl_input ? input
             : word == "{out}"                    ? output
             : word == wgsl_file                  ? middle
                                                  : word;
    recipe.commands += shell_line(step) + '\n';
    if (writes_wgsl) recipe.commands += fmt::format("cat {}\n", middle);
  }
  add_inspection(verdict, output, recipe);
}

}  // namespace

std::string_view usual_name_of(std::string_view description) {
  constexpr std::string_view start = "cmd: ";
  if (!description.starts_with(start)) return "";
  std::string_view program = description.substr(start.size());
  program = program.substr(0, program.find(' '));
  program.remove_prefix(program.rfind('/') + 1);
  return program == "naga" ? "naga" : program == "glslang" || program == "glslangValidator" ? "glslang" : "";
}

const Project* project_of(std::string_view description) {
  static const Project naga{.name = "naga",
                            .tracker = "https://github.com/gfx-rs/wgpu/issues",
                            .repository = "gfx-rs/wgpu",
                            .checklist = {"Try the newest naga, and search the tracker for the instruction."}};
  const std::string_view name = usual_name_of(description);
  if (name == "glslang") return kind_of_target(name).project(description);
  return name == "naga" ? &naga : nullptr;
}

Recipe recipe_of(const Reproduction& finding) {
  const Test& test = finding.test;
  const bool is_glsl = takes_glsl(finding.argument);
  Recipe recipe;
  std::vector<std::string> inputs;
  if (is_glsl) {
    for (const auto& [name, shader] : add_glsl(test, recipe)) inputs.push_back(name);
  } else {
    for (const AssembledModule& module : add_modules(test, recipe)) inputs.push_back(module.stem + ".spv");
  }
  if (const Result<Steps> steps = steps_of(finding.argument); steps && is_plain_naga(*steps)) {
    for (const std::string& input : inputs) add_commands(*steps, input, finding.verdict, recipe);
    add_wrong_word(finding.verdict, recipe);
    return recipe;
  }
  const char* each = is_glsl ? "each shader" : "each `.spv` file";
  recipe.remark = fmt::format("{} {}, with {} for `{}`. The reproducer has the inputs.", is_glsl ? "Run" : "Then run",
                              markdown_code(finding.argument), inputs.size() == 1 ? markdown_code(inputs[0]) : each,
                              is_glsl ? glsl_input : "{in}");
  return recipe;
}

}  // namespace lockstep::command
