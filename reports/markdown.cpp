#include "reports/markdown.h"

#include <fmt/core.h>

#include "reports/diff.h"
#include "reports/quoting.h"
#include "reports/version.h"

namespace lockstep {
namespace {

std::string file_link(std::string_view name, const TestFile& file) {
  return fmt::format("[{0}{1}]({0}{1}), {2} instructions", name, file.extension, file.instructions);
}

std::string summary(const Finding& finding, const Provenance& provenance) {
  const Witness& witness = finding.witness;
  const Verdict& verdict = witness.verdict;
  std::string text =
      fmt::format("# {} in {}\n\n| | |\n|---|---|\n", name_of(verdict.kind), markdown_text(verdict.blame));
  const auto row = [&](std::string_view label, const std::string& cell) {
    if (!cell.empty()) text += fmt::format("| {} | {} |\n", label, cell);
  };
  row("What happened", markdown_text(verdict.message));
  row(fmt::format("Rule broken ({})", name_of(provenance.rules)), markdown_text(verdict.rule));
  row("Target", markdown_text(provenance.target_description));
  for (const std::string& opinion : verdict.opinions) row("Second opinion", markdown_text(opinion));
  for (const std::string& plant : provenance.plants) row("Planted bug", markdown_text(plant));
  row("Found by", fmt::format("lockstep {}, seed {}, test {}", version, provenance.seed, witness.test));
  row("Tests that hit it", std::to_string(finding.hits));
  if (!witness.reproducer.text.empty()) {
    row("Reproducer", file_link("reproducer", witness.reproducer) + (witness.reduced ? "" : ", not reduced"));
    row("As generated", file_link("original", witness.original));
  }
  return text;
}

std::string replay_section(const Finding& finding, const Provenance& provenance) {
  std::string text = "\n## Replay\n\n";
  const Replay replay = finding.witness.replay;
  if (replay == Replay::lost)
    text += "**The file did not show this finding when it was replayed.** It may be flaky.\n\n";
  if (replay == Replay::unfinished) text += "**The campaign ended before the replay of this file did.**\n\n";
  if (replay == Replay::not_tried) {
    text += "The test could not be written to a file. This generates it:\n\n";
  } else {
    text += markdown_block(replay_command(finding, provenance), "sh") + "\nThis generates the whole test again:\n\n";
  }
  return text + markdown_block(generate_command(finding, provenance), "sh");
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

std::string stages_section(const Verdict& verdict) {
  if (verdict.stage_names.empty()) return "";
  std::string text = "\n## Stages\n\n";
  for (size_t i = 0; i < verdict.stage_names.size(); ++i) {
    const std::string name = markdown_text(verdict.stage_names[i]);
    const bool blamed = i + 1 == verdict.stage_names.size() && verdict.stage_names[i] == verdict.blame;
    text += blamed ? fmt::format("{}. **{}**: {}\n", i + 1, name, name_of(verdict.kind))
                   : fmt::format("{}. {}\n", i + 1, name);
  }
  return text;
}

std::string code_section(const Verdict& verdict) {
  const std::string stage = markdown_text(verdict.blame);
  if (verdict.before.empty() && verdict.after.empty()) return "";
  if (verdict.after.empty()) return fmt::format("\n## What {} was given\n\n{}", stage, markdown_block(verdict.before));
  const std::string diff = verdict.before.empty() ? "" : listing_diff(verdict.before, verdict.after, 8);
  if (diff.empty()) return fmt::format("\n## What {} made\n\n{}", stage, markdown_block(verdict.after));
  return fmt::format("\n## What {} changed\n\nValues and labels keep the numbers that they had before.\n\n{}", stage,
                     markdown_block("--- before\n+++ after\n" + diff, "diff"));
}

}  // namespace

std::string markdown_report(const Finding& finding, const Provenance& provenance) {
  const Verdict& verdict = finding.witness.verdict;
  return summary(finding, provenance) + replay_section(finding, provenance) + words_section(verdict) +
         code_section(verdict) + stages_section(verdict);
}

}  // namespace lockstep
