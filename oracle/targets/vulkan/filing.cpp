#include "oracle/targets/vulkan/filing.h"

#include "oracle/targets/recipes.h"

namespace lockstep {

const Project* mesa_project(std::string_view /*description*/) {
  static const Project project{
      .name = "Mesa",
      .tracker = "https://gitlab.freedesktop.org/mesa/mesa/-/issues",
      .marks = {"/mesa/", "/mesa.git/", "freedesktop.org"},
      .forbids_tools = true,
      .description_heading = "Describe the issue",
      .versions_heading = "Driver and test",
      .questions = {{"System information", "Paste the output of `inxi -GSC -xx` here."},
                    {"Regression", "Say whether an earlier Mesa was right, and whether git main is still wrong."},
                    {"Log files as attachment",
                     "For a crash or a hang, attach a backtrace and the output of `dmesg`."}},
      .checklist = {"Mesa forbids tools to post, and wants your own words: take the facts from issue.md.",
                    "Try the newest release and git main, and search the tracker."}};
  return &project;
}

const Project* swiftshader_project() {
  static const Project project{
      .name = "SwiftShader",
      .tracker = "https://g.co/swiftshaderbugs",
      .marks = {"swiftshader"},
      .checklist = {
          "Give the version of the browser that the library came with, or the commit that it was built from.",
          "SwiftShader has two back ends, Subzero and LLVM. The device's name says which this is; try the other."}};
  return &project;
}

Recipe driver_recipe(const Reproduction& finding) {
  const Test& test = finding.test;
  const Verdict& verdict = finding.verdict;
  if (!finding.is_amber) unsupported("AmberScript cannot hold this test");
  Recipe recipe{.commands = amber_command(test, "reproducer.amber") + '\n',
                .remark = "That is [Amber](https://github.com/google/amber). `VK_ICD_FILENAMES` chooses the driver."};
  if (verdict.kind == FindingKind::wrong_result && !amber_sees_it(test, verdict)) {
    recipe.remark +=
        " Vulkan allows a range for the wrong words, so no `EXPECT` line checks them: "
        "`-B SET:BINDING -b FILE` dumps their buffer.";
  }
  return recipe;
}

}  // namespace lockstep
