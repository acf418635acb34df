#include "reports/filing/standalone.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/spirv/tools.h"
#include "compiler/spirv/writer.h"
#include "oracle/formats/formats.h"
#include "oracle/test/subgroups.h"
#include "support/process.h"
#include "support/quoting.h"

namespace lockstep::filing {
namespace {

struct Module {
  std::string stem;  // Of its files.
  std::string environment;
};

// Adds the assembly of each shader, and the commands that assemble it.
std::vector<Module> add_modules(const Test& test, Standalone& recipe) {
  std::vector<Module> modules;
  for (const Program& program : test.programs) {
    const auto words = program.spirv.words.empty() ? spirv::write(program.module)->words : program.spirv.words;
    const Module& module = modules.emplace_back(
        Module{modules.empty() ? "shader" : fmt::format("shader{}", modules.size() + 1), spirv::environment_of(words)});
    recipe.inputs.push_back({module.stem + ".spvasm", spirv::disassemble(words)});
    recipe.commands +=
        fmt::format("spirv-as --target-env {1} {0}.spvasm -o {0}.spv\n", module.stem, module.environment);
  }
  return modules;
}

// EXPECT lines hold only the words that Vulkan fixes exactly.
bool amber_sees_it(const Test& test, const Verdict& verdict) {
  const auto covers = [&](const Expect& expect, const WrongWord& word) {
    return test.buffers[expect.buffer].name == word.buffer &&
           std::any_of(expect.numbers.begin(), expect.numbers.end(),
                       [&](const Expect::Number& number) { return number.offset == word.offset; });
  };
  return std::any_of(test.commands.begin(), test.commands.end(), [&](const Command& command) {
    const Expect* expect = std::get_if<Expect>(&command);
    return expect && std::any_of(verdict.words.begin(), verdict.words.end(),
                                 [&](const WrongWord& word) { return covers(*expect, word); });
  });
}

// Needs a test that AmberScript holds. -d: the validation layers need not be installed.
std::string amber_command(const Test& test, std::string_view file) {
  return fmt::format("amber -d -v 1.2 -t {} {}", spirv::environment_of(test.programs.at(0).spirv.words), file);
}

bool is_pass_flag(std::string_view flag) {
  const std::string_view name = flag.substr(0, flag.find('='));
  return name.size() > 2 && name.starts_with("--") && plain_word(name) == name &&
         flag.find_first_not_of("0123456789", name.size() + 1) == std::string_view::npos;
}

Standalone for_spirv_opt(const StoredFinding& finding, const Test& test) {
  const Verdict& verdict = finding.witness.verdict;
  const std::vector<std::string>& flags = test.settings.tool_passes;
  if (flags.empty() || !std::all_of(flags.begin(), flags.end(), is_pass_flag)) {
    unsupported("the reproducer does not record a list of plain passes");
  }
  Standalone recipe;
  for (const Module& module : add_modules(test, recipe)) {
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

Standalone for_driver(const StoredFinding& finding, const Test& test) {
  const Verdict& verdict = finding.witness.verdict;
  if (finding.witness.reproducer.extension != ".amber") unsupported("AmberScript cannot hold this test");
  Standalone recipe{
      .commands = amber_command(test, "reproducer.amber") + '\n',
      .remark = "That is [Amber](https://github.com/google/amber). `VK_ICD_FILENAMES` chooses the driver."};
  if (verdict.kind == FindingKind::wrong_result && !amber_sees_it(test, verdict)) {
    recipe.remark +=
        " Vulkan allows a range for the wrong words, so no `EXPECT` line checks them: "
        "`-B SET:BINDING -b FILE` dumps their buffer.";
  }
  if (finding.provenance.target.starts_with("anv")) {
    recipe.remark += " lockstep ran the driver's Gen9 code on a simulator, not on hardware; Amber needs a Gen9 GPU.";
  }
  return recipe;
}

// The options and the SIMD width that the target `igc` gives ocloc.
std::string ocloc_command(const std::string& target, const Program& program, const Settings& settings) {
  std::vector<std::string> options = *split_words(target.substr(std::min(target.find(':'), target.size() - 1) + 1));
  const auto is_plain = [](const std::string& word) { return word.starts_with("-cl-") && plain_word(word) == word; };
  if (!std::all_of(options.begin(), options.end(), is_plain)) unsupported("the target has options other than -cl-*");
  if (settings.compile.passes == std::vector<std::string>{"none"}) options.emplace_back("-cl-opt-disable");
  if (program.module.controls(32).denormals == ir::Denormals::flush) options.emplace_back("-cl-denorms-are-zero");

  const uint32_t pinned = pinned_subgroup_size(program.module, settings);
  const uint32_t simd = program.module.subgroup_size != 0 ? 0 : pinned != 0 ? pinned : settings.compile.simd;
  return fmt::format("{}IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=dumps/ ocloc compile -device skl --format zebin{}",
                     simd == 0 ? "" : fmt::format("IGC_ForceOCLSIMDWidth={} ", simd),
                     options.empty() ? "" : " -options " + shell_word(shell_line(options)));
}

Standalone for_igc(const StoredFinding& finding, const Test& test) {
  Standalone recipe{.remark =
                        "ocloc only compiles the kernel, and the dumps have its assembly. The reproducer has the "
                        "arguments. lockstep ran the Gen9 code on a simulator, not on hardware."};
  const std::vector<Module> modules = add_modules(test, recipe);
  for (size_t i = 0; i < modules.size(); ++i) {
    recipe.commands +=
        fmt::format("{} -spirv_input -file {}.spv -out_dir compiled\n",
                    ocloc_command(finding.provenance.target, test.programs[i], test.settings), modules[i].stem);
  }
  return recipe;
}

Standalone for_command(const StoredFinding& finding, const Test& test) {
  Standalone recipe;
  add_modules(test, recipe);
  const std::string& target = finding.provenance.target;
  recipe.remark = fmt::format("Then run {}, with {} for `{{in}}`. The reproducer has the inputs.",
                              markdown_code(target.substr(target.find(':') + 1)),
                              test.programs.size() == 1 ? "`shader.spv`" : "each `.spv` file");
  return recipe;
}

}  // namespace

Standalone standalone_for(const StoredFinding& finding, const Test& test) {
  using Recipe = Standalone (*)(const StoredFinding&, const Test&);
  static const std::vector<std::pair<std::string_view, Recipe>> recipes{{"spirv-opt", for_spirv_opt},
                                                                        {"vulkan", for_driver},
                                                                        {"anv", for_driver},
                                                                        {"igc", for_igc},
                                                                        {"cmd", for_command}};
  const std::string& target = finding.provenance.target;
  const Result<Standalone> made = guarded([&] {
    if (test.programs.empty()) unsupported("the reproducer has no shader");
    for (const auto& [name, recipe] : recipes) {
      if (name == target.substr(0, target.find(':'))) return recipe(finding, test);
    }
    unsupported("the target is a part of lockstep");
  });
  if (made) return *made;
  return {.remark = fmt::format("Only lockstep can replay this: {}.", markdown_text(made.error().message))};
}

}  // namespace lockstep::filing
