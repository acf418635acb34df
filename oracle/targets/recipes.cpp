#include "oracle/targets/recipes.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/spirv/tools.h"
#include "compiler/spirv/writer.h"
#include "support/quoting.h"

namespace lockstep {

std::vector<AssembledModule> add_modules(const Test& test, Recipe& recipe) {
  std::vector<AssembledModule> modules;
  for (const Program& program : test.programs) {
    const auto words = program.spirv.words.empty() ? spirv::write(program.module)->words : program.spirv.words;
    const AssembledModule& module = modules.emplace_back(AssembledModule{
        modules.empty() ? "shader" : fmt::format("shader{}", modules.size() + 1), spirv::environment_of(words)});
    recipe.inputs.push_back({module.stem + ".spvasm", spirv::disassemble(words)});
    recipe.commands +=
        fmt::format("spirv-as --target-env {1} {0}.spvasm -o {0}.spv\n", module.stem, module.environment);
  }
  return modules;
}

void add_inspection(const Verdict& verdict, std::string_view binary, Recipe& recipe) {
  if (verdict.kind == FindingKind::invalid)
    recipe.commands += fmt::format("spirv-val --target-env vulkan1.3 --scalar-block-layout {}\n", binary);
  if (verdict.kind == FindingKind::wrong_result || verdict.kind == FindingKind::undefined)
    recipe.commands += fmt::format("spirv-dis {}\n", binary);
}

void add_wrong_word(const Verdict& verdict, Recipe& recipe) {
  if (verdict.words.empty()) return;
  const WrongWord& word = verdict.words[0];
  recipe.remark += fmt::format(
      "The fault is in the code that this prints. With the reproducer's inputs, byte {} of {} "
      "should be {}, and is 0x{:0{}x}.",
      word.offset, markdown_code(word.buffer), markdown_text(word.expected), word.actual, 2 * word.size);
}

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

// With -d, the validation layers need not be installed.
std::string amber_command(const Test& test, std::string_view file) {
  return fmt::format("amber -d -v 1.2 -t {} {}", spirv::environment_of(test.programs.at(0).spirv.words), file);
}

}  // namespace lockstep
