#include "reports/markdown/markdown.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reports/explain/diff.h"
#include "reports/findings/facts.h"
#include "reports/findings/folder_files.h"
#include "reports/findings/title.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

std::string file_link(std::string_view name, const TestFile& file) {
  return fmt::format("[{0}{1}]({0}{1})", name, file.extension);
}

std::string summary(const Finding& finding, const Provenance& provenance) {
  const Witness& witness = finding.witness;
  const Verdict& verdict = witness.verdict;
  std::string text = fmt::format("# {} in {}\n\n**{}**\n\n| | |\n|---|---|\n", name_of(verdict.kind),
                                 markdown_text(verdict.blame), markdown_text(title_of(finding)));
  const auto row = [&](std::string_view label, const std::string& cell) {
    if (!cell.empty()) text += fmt::format("| {} | {} |\n", label, cell);
  };
  row("What happened", markdown_text(verdict.message));
  for (const Fact& fact : facts_about(finding, provenance)) row(fact.name, markdown_text(fact.value));
  if (!witness.reproducer.text.empty()) {
    row("Reproducer", file_link("reproducer", witness.reproducer));
    row("As generated", file_link("original", witness.original));
  }
  return text;
}

std::string replay_section(const Finding& finding, const Provenance& provenance) {
  std::string text = "\n## Replay\n";
  if (const std::string doubt = doubt_about(finding); !doubt.empty()) text += fmt::format("\n**{}**\n", doubt);
  if (finding.witness.replay != Replay::not_tried)
    text += '\n' + markdown_block(replay_command(finding, provenance), "sh");
  const std::string generate = generate_command(finding, provenance);
  return generate.empty() ? text : text + "\nThis generates the whole test:\n\n" + markdown_block(generate, "sh");
}

std::string words_section(const Verdict& verdict) {
  if (verdict.words.empty()) return "";
  std::string text = "\n## Words that differ\n\n| Buffer | Byte offset | Expected | Actual |\n|---|---|---|---|\n";
  for (const WrongWord& word : verdict.words) {
    text += fmt::format("| {} | {} | {} | 0x{:0{}x} |\n", markdown_text(word.buffer), word.offset,
                        markdown_text(word.expected), word.actual, 2 * word.size);
  }
  if (verdict.wrong_words <= verdict.words.size()) return text;
  return text + fmt::format("\nThese are the first {} of {}.\n", verdict.words.size(), verdict.wrong_words);
}

std::string pictures_section(const Verdict& verdict) {
  std::string names, rule, pictures;
  for (const Attachment& file : verdict.explanation.attachments) {
    if (!file.name.ends_with(".svg")) continue;
    const std::string name = file_name_part(file.name, ".");
    names += fmt::format("| {} ", markdown_text(name.substr(0, name.rfind('.'))));
    rule += "|---";
    pictures += fmt::format("| ![]({}{}) ", attachment_prefix, name);
  }
  return names.empty() ? "" : fmt::format("\n## Pixels\n\n{}|\n{}|\n{}|\n", names, rule, pictures);
}

std::string stack_section(const Verdict& verdict) {
  const std::vector<std::string> stack = stack_of(verdict);
  return stack.empty() ? "" : "\n## Stack\n\n" + markdown_block(fmt::format("{}\n", fmt::join(stack, "\n")));
}

std::string stages_section(const Verdict& verdict) {
  if (verdict.explanation.stage_names.empty()) return "";
  std::string text = "\n## Stages\n\n";
  for (size_t i = 0; i < verdict.explanation.stage_names.size(); ++i) {
    const std::string name = markdown_text(verdict.explanation.stage_names[i]);
    const bool blamed =
        i + 1 == verdict.explanation.stage_names.size() && verdict.explanation.stage_names[i] == verdict.blame;
    text += blamed ? fmt::format("{}. **{}**: {}\n", i + 1, name, name_of(verdict.kind))
                   : fmt::format("{}. {}\n", i + 1, name);
  }
  return text;
}

std::string source_section(const Verdict& verdict) {
  if (!compiles_source(verdict)) return "";
  return fmt::format("\n## What {} was given\n\n{}", markdown_text(verdict.blame),
                     markdown_block(verdict.explanation.before, "glsl"));
}

std::string translation_section(const Verdict& verdict) {
  std::string text;
  for (const Attachment& file : verdict.explanation.attachments) {
    if (file.name.starts_with("translated"))
      text += fmt::format("\n## The text on the way: {}\n\n{}", markdown_text(file.name), markdown_block(file.text));
  }
  return text;
}

std::string code_section(const Verdict& verdict) {
  const StageCode code = stage_code(verdict, 8);
  if (code.lines.empty()) return "";
  const std::string heading = fmt::format("\n## What {} {}\n\n", markdown_text(verdict.blame), code.verb);
  if (!code.is_diff) return heading + markdown_block(code.text());
  return heading + "Values and labels keep the numbers that they had before.\n\n" +
         markdown_block("--- before\n+++ after\n" + code.text(), "diff");
}

}  // namespace

std::string markdown_report(const Finding& finding, const Provenance& provenance) {
  const Verdict& verdict = finding.witness.verdict;
  return summary(finding, provenance) + replay_section(finding, provenance) + words_section(verdict) +
         stack_section(verdict) + pictures_section(verdict) + source_section(verdict) + translation_section(verdict) +
         code_section(verdict) + stages_section(verdict);
}

}  // namespace lockstep
