#include "oracle/targets/intel/filing.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "compiler/spirv/writer.h"
#include "oracle/targets/intel/ocloc_input.h"
#include "oracle/targets/kernel_words.h"
#include "oracle/targets/recipes.h"
#include "oracle/targets/vulkan/filing.h"
#include "support/process.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

// The options and the SIMD width that the target `igc` gives ocloc.
std::string ocloc_command(const std::string& argument, const Program& program, const Settings& settings) {
  std::vector<std::string> options = split_words(argument).or_throw();
  const auto is_plain = [](const std::string& word) { return word.starts_with("-cl-") && plain_word(word) == word; };
  if (!std::all_of(options.begin(), options.end(), is_plain)) unsupported("the target has options other than -cl-*");
  std::ranges::move(build_options_for(program, settings), std::back_inserter(options));

  const uint32_t simd = intel::forced_simd(program, settings);
  return fmt::format("{}IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=dumps/ ocloc compile -device {} --format zebin{}",
                     simd == 0 ? "" : fmt::format("IGC_ForceOCLSIMDWidth={} ", simd),
                     intel::platform_named(settings.device).ocloc_name,
                     options.empty() ? "" : " -options " + shell_word(shell_line(options)));
}

}  // namespace

const Project* igc_project(std::string_view /*description*/) {
  static const Project project{
      .name = "Intel Graphics Compiler",
      .tracker = "https://github.com/intel/intel-graphics-compiler/issues",
      .repository = "intel/intel-graphics-compiler",
      .checklist = {"Add the versions of opencl-clang, the SPIR-V translator and LLVM that your IGC was built with.",
                    "Attach the dumps that reproduce.sh asks IGC for.",
                    "Gen9 is a legacy platform there. For a bug on skl, see whether a newer device has it too."}};
  return &project;
}

Recipe igc_recipe(const Reproduction& finding) {
  Test test = finding.test;
  const intel::Platform& platform = intel::platform_named(test.settings.device);
  for (Program& program : test.programs) {
    if (program.spirv.words.empty()) program.spirv.words = spirv::write(program.module)->words;
    program.spirv.words = intel::words_for_ocloc(platform, program.spirv.words);
  }
  Recipe recipe{
      .remark = fmt::format("ocloc only compiles the kernel, and the dumps have its assembly. The reproducer has the "
                            "arguments. lockstep ran the {} code on a simulator, not on hardware.",
                            platform.architecture)};
  const std::vector<AssembledModule> modules = add_modules(test, recipe);
  for (size_t i = 0; i < modules.size(); ++i) {
    recipe.commands += fmt::format("{} -spirv_input -file {}.spv -out_dir compiled\n",
                                   ocloc_command(finding.argument, test.programs[i], test.settings), modules[i].stem);
  }
  return recipe;
}

Recipe anv_recipe(const Reproduction& finding) {
  Recipe recipe = driver_recipe(finding);
  const intel::Platform& platform = intel::platform_named(finding.test.settings.device);
  recipe.remark +=
      fmt::format(" lockstep ran the driver's {} code on a simulator, not on hardware; Amber needs a GPU like {}.",
                  platform.architecture, platform.title);
  return recipe;
}

}  // namespace lockstep
