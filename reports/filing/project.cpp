#include "reports/filing/project.h"

#include <algorithm>
#include <cctype>
#include <string>

namespace lockstep::filing {
namespace {

const Project unknown{};

const Project spirv_tools{.name = "SPIRV-Tools",
                          .tracker = "https://github.com/KhronosGroup/SPIRV-Tools/issues",
                          .repository = "KhronosGroup/SPIRV-Tools",
                          .checklist = {"Try the newest spirv-opt, and search the tracker for the pass."}};

const Project igc{
    .name = "Intel Graphics Compiler",
    .tracker = "https://github.com/intel/intel-graphics-compiler/issues",
    .repository = "intel/intel-graphics-compiler",
    .checklist = {"Add the versions of opencl-clang, the SPIR-V translator and LLVM that your IGC was built with.",
                  "Attach the dumps that reproduce.sh asks IGC for.",
                  "Gen9 is a legacy platform there, so see whether a newer device has the bug too."}};

const Project mesa{
    .name = "Mesa",
    .tracker = "https://gitlab.freedesktop.org/mesa/mesa/-/issues",
    .forbids_tools = true,
    .description_heading = "Describe the issue",
    .versions_heading = "Driver and test",
    .questions = {{"System information", "Paste the output of `inxi -GSC -xx` here."},
                  {"Regression", "Say whether an earlier Mesa was right, and whether git main is still wrong."},
                  {"Log files as attachment", "For a crash or a hang, attach a backtrace and the output of `dmesg`."}},
    .checklist = {"Mesa forbids tools to post, and wants your own words: take the facts from issue.md.",
                  "Try the newest release and git main, and search the tracker."}};

bool mentions(std::string_view text, std::string_view part) {
  const auto alike = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  return std::search(text.begin(), text.end(), part.begin(), part.end(), alike) != text.end();
}

}  // namespace

const Project& project_for(const Provenance& provenance) {
  const std::string target = provenance.target.substr(0, provenance.target.find(':'));
  if (target == "spirv-opt") return spirv_tools;
  if (target == "igc") return igc;
  const bool is_mesa = target == "anv" || (target == "vulkan" && mentions(provenance.target_description, "Mesa"));
  return is_mesa ? mesa : unknown;
}

const Project* project_at(std::string_view repository) {
  const std::string whole = '/' + std::string(repository) + '/';
  if (mentions(whole, "/mesa/") || mentions(whole, "/mesa.git/") || mentions(whole, "freedesktop.org")) return &mesa;
  for (const Project* project : {&spirv_tools, &igc}) {
    if (mentions(repository, project->repository)) return project;
  }
  return nullptr;
}

}  // namespace lockstep::filing
