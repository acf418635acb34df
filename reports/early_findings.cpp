// Reads the report.md that version 0.1.0 wrote. People may have edited it, so a part that does not fit is left out.
#include <cstdlib>

#include "reports/findings/folder_files.h"
#include "support/files.h"

namespace lockstep {
namespace {

std::string unescaped(std::string_view markdown) {
  std::string text;
  for (size_t i = 0; i < markdown.size(); ++i) text += markdown[i += markdown[i] == '\\' && i + 1 < markdown.size()];
  return text;
}

std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find(separator, at), text.size());
    parts.emplace_back(text.substr(at, end - at));
    at = end + separator.size();
  }
  return parts;
}

uint64_t number_at(const std::string& text, size_t at = 0) { return std::strtoull(text.c_str() + at, nullptr, 0); }

void take_word(const std::string& line, Verdict& verdict) {
  if (line.starts_with("These are the first ")) {
    verdict.wrong_words = static_cast<uint32_t>(number_at(line, line.rfind(' ')));
  }
  if (!line.starts_with("| ") || !line.ends_with(" |") || line.size() < 4) return;
  const std::vector<std::string> cells = split(line.substr(2, line.size() - 4), " | ");
  if (cells.size() != 4 || !cells[3].starts_with("0x") || cells[3].size() > 18) return;
  verdict.words.push_back({unescaped(cells[0]), static_cast<uint32_t>(number_at(cells[1])),
                           static_cast<uint32_t>(cells[3].size() / 2 - 1), unescaped(cells[2]), number_at(cells[3])});
  ++verdict.wrong_words;
}

void take_stage(const std::string& line, Verdict& verdict) {
  const size_t dot = line.find(". ");
  if (dot == std::string::npos || number_at(line) == 0) return;
  const std::string name = line.substr(dot + 2);
  verdict.stage_names.push_back(name.starts_with("**") ? verdict.blame : unescaped(name));
}

// A diff gives back only the lines near its changes.
void take_code(const std::string& heading, const std::string& line, Verdict& verdict) {
  if (heading.ends_with(" was given")) verdict.before += line + '\n';
  if (heading.ends_with(" made")) verdict.after += line + '\n';
  if (!heading.ends_with(" changed") || line.empty() || line == "--- before" || line == "+++ after") return;
  const std::string text = line[0] == '@' ? "...\n" : line.substr(1) + '\n';
  if (line[0] != '+') verdict.before += text;
  if (line[0] != '-') verdict.after += text;
}

void take_replay_command(const std::string& line, Provenance& provenance) {
  constexpr std::string_view option = " --timeout ";
  const size_t at = line.find(option);
  if (at != std::string::npos) provenance.timeout = std::max(0.0, std::strtod(&line[at + option.size()], nullptr));
}

}  // namespace

void recover_from_markdown(std::string_view report, StoredFinding& finding) {
  Verdict& verdict = finding.witness.verdict;
  std::string heading, fence;
  for (const std::string& line : split(normalize_text(report), "\n")) {
    if (line == fence && !fence.empty()) {
      fence.clear();
    } else if (!fence.empty()) {
      heading == "## Replay" ? take_replay_command(line, finding.provenance) : take_code(heading, line, verdict);
    } else if (line.starts_with("```")) {
      fence = line.substr(0, line.find_first_not_of('`'));
    } else if (line.starts_with("## ")) {
      heading = line;
    } else if (heading == "## Words that differ") {
      take_word(line, verdict);
    } else if (heading == "## Stages") {
      take_stage(line, verdict);
    }
  }
}

}  // namespace lockstep
