#include "oracle/targets/spirv_opt/filing.h"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/targets/recipes.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

bool is_pass_flag(std::string_view flag) {
  const std::string_view name = flag.substr(0, flag.find('='));
  return name.size() > 2 && name.starts_with("--") && plain_word(name) == name &&
         flag.find_first_not_of("0123456789", name.size() + 1) == std::string_view::npos;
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
  Recipe recipe;
  for (const AssembledModule& module : add_modules(test, recipe)) {
    recipe.commands += fmt::format("spirv-opt {0} {1}.spv -o {1}.opt.spv\n", shell_line(flags), module.stem);
    if (verdict.kind == FindingKind::crash || verdict.kind == FindingKind::hang || verdict.kind == FindingKind::refusal)
      continue;
    recipe.commands +=
        verdict.kind == FindingKind::invalid
            ? fmt::format("spirv-val --target-env vulkan1.3 --scalar-block-layout {}.opt.spv\n", module.stem)
            : fmt::format("spirv-dis {0}.opt.spv -o {0}.opt.spvasm\n", module.stem);
  }
  if (verdict.kind != FindingKind::wrong_result && verdict.kind != FindingKind::undefined) return recipe;

  recipe.remark = fmt::format("The fault is in {}. `reproducer.amber` has the inputs.",
                              test.programs.size() == 1 ? "`shader.opt.spvasm`" : "one of the `.opt.spvasm` files");
  if (test.programs.size() != 1 || !amber_sees_it(test, verdict)) return recipe;
  recipe.commands += fmt::format(
      "# The same test, with the optimized shader in place of the original.\n"
      "{{ sed '/^SHADER/q' reproducer.amber; cat shader.opt.spvasm; sed -n '/^END/,$p' reproducer.amber; }} "
      "> optimized.amber\n{}  # Should pass on any Vulkan driver.\n{}   # Should too, and fails.\n",
      amber_command(test, "reproducer.amber"), amber_command(test, "optimized.amber"));
  recipe.remark += " The last two commands need [Amber](https://github.com/google/amber), and only confirm it.";
  return recipe;
}

}  // namespace lockstep
