#include "oracle/targets/spirv_opt/filing.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "compiler/spirv/validation.h"
#include "oracle/targets/recipes.h"
#include "oracle/targets/spirv_opt/arguments.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

bool is_pass_flag(std::string_view flag) {
  const std::string_view name = flag.substr(0, flag.find('='));
  return name.size() > 2 && name.starts_with("--") && plain_word(name) == name &&
         flag.find_first_not_of("0123456789", name.size() + 1) == std::string_view::npos;
}

// Each with a space before it. The parser has already held them to the flags that we know, but not their values.
std::string plain_flags(const std::vector<std::string>& flags) {
  std::string text;
  for (const std::string& flag : flags) {
    const std::string value = flag.substr(std::min(flag.find('='), flag.size() - 1) + 1);
    if (value.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.") == std::string::npos) text += ' ' + flag;
  }
  return text;
}

}  // namespace

const Project* spirv_tools_project(std::string_view /*description*/) {
  static const Project project{.name = "SPIRV-Tools",
                               .tracker = "https://github.com/KhronosGroup/SPIRV-Tools/issues",
                               .repository = "KhronosGroup/SPIRV-Tools",
                               .checklist = {"Try the newest spirv-opt, and search the tracker for the pass."}};
  return &project;
}

Recipe spirv_opt_recipe(const Reproduction& finding) {
  const Test& test = finding.test;
  const Verdict& verdict = finding.verdict;
  const std::vector<std::string>& flags = test.settings.tool_passes;
  if (flags.empty() || !std::all_of(flags.begin(), flags.end(), is_pass_flag)) {
    unsupported("the reproducer does not record a list of plain passes");
  }
  SpirvOptArguments arguments = parse_spirv_opt_arguments(finding.argument, false);
  const auto is_not_legal = [](const Program& program) { return spirv::needs_legalization(program.spirv); };
  if (std::ranges::any_of(test.programs, is_not_legal))
    arguments.for_validator.emplace_back(spirv::before_legalization_flag);
  // spirv-val takes the environment as a word of its own, and spirv-opt only some of the validator's flags.
  std::string for_validator = plain_flags(arguments.for_validator);
  std::ranges::replace(for_validator, '=', ' ');
  const std::string options = plain_flags(arguments.options) + (for_validator.empty() ? "" : " --skip-validation");

  Recipe recipe{.commands = "spirv-opt --version  # Put the build in question first on the PATH.\n"};
  for (const AssembledModule& module : add_modules(test, recipe)) {
    recipe.commands +=
        fmt::format("spirv-opt{2} {0} {1}.spv -o {1}.opt.spv\n", shell_line(flags), module.stem, options);
    if (verdict.kind == FindingKind::crash || verdict.kind == FindingKind::hang || verdict.kind == FindingKind::refusal)
      continue;
    recipe.commands += verdict.kind == FindingKind::invalid
                           ? fmt::format("spirv-val --target-env vulkan1.3 --scalar-block-layout{} {}.opt.spv\n",
                                         for_validator, module.stem)
                           : fmt::format(
                                 "spirv-dis {0}.opt.spv -o {0}.opt.spvasm\n"
                                 "spirv-dis {0}.spv | diff -U 8 - {0}.opt.spvasm || true\n",
                                 module.stem);
  }
  if (verdict.kind != FindingKind::wrong_result && verdict.kind != FindingKind::undefined) return recipe;

  for (const WrongWord& word : std::span(verdict.words).first(std::min<size_t>(verdict.words.size(), 1))) {
    recipe.commands +=
        fmt::format("printf '%s\\n' {}\n",
                    shell_word(fmt::format("Byte {} of {} should be {}. After this change it is 0x{:0{}x}.",
                                           word.offset, word.buffer, word.expected, word.actual, 2 * word.size)));
  }
  recipe.remark = fmt::format("The fault is in {}. `reproducer.amber` has the inputs.",
                              test.programs.size() == 1 ? "`shader.opt.spvasm`" : "one of the `.opt.spvasm` files");
  if (test.programs.size() != 1 || !amber_sees_it(test, verdict)) return recipe;
  recipe.commands += fmt::format(
      "command -v amber >/dev/null || exit 0  # The rest only confirms it on a driver.\n"
      "# The same test, with the optimized shader in place of the original.\n"
      "{{ sed '/^SHADER/q' reproducer.amber; cat shader.opt.spvasm; sed -n '/^END/,$p' reproducer.amber; }} "
      "> optimized.amber\n{}  # Should pass on any Vulkan driver.\n{}   # Should too, and fails.\n",
      amber_command(test, "reproducer.amber"), amber_command(test, "optimized.amber"));
  recipe.remark += " If [Amber](https://github.com/google/amber) is installed, the last two commands confirm it.";
  return recipe;
}

}  // namespace lockstep
