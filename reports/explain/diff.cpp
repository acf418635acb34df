#include "reports/explain/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <dtl/dtl.hpp>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "oracle/formats/script_text.h"
#include "support/characters.h"

namespace lockstep {
namespace {

using Lines = std::vector<std::string>;

struct Name {
  char sigil = 0;
  uint64_t number = 0;
  auto operator<=>(const Name&) const = default;
};

// A line with the numbers of its names taken out. A null character marks where each stood.
struct Pattern {
  std::string shape;
  std::vector<Name> names;
};

struct Change {
  char mark;             // ' ', '-' or '+'.
  size_t before, after;  // How many lines of each side precede it.
};

Pattern pattern_of(const std::string& line) {
  Pattern pattern;
  for (size_t i = 0; i < line.size(); ++i) {
    pattern.shape += line[i];
    const bool sigil =
        line[i] == '%' || line[i] == '^' || (line[i] == 'L' && (i == 0 || !is_word_character(line[i - 1])));
    if (!sigil || !std::isdigit(static_cast<unsigned char>(line[i + 1]))) continue;
    char* end = nullptr;
    pattern.names.push_back({line[i], std::strtoull(&line[i + 1], &end, 10)});
    pattern.shape += '\0';
    i = end - line.data() - 1;
  }
  return pattern;
}

Lines lines_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    const size_t length = std::min(text.find('\n'), text.size());
    lines.emplace_back(text.substr(0, length));
    std::erase(lines.back(), '\0');
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return lines;
}

std::vector<Change> changes_between(const Lines& before, const Lines& after) {
  dtl::Diff<std::string> diff(before, after);
  diff.compose();
  std::vector<Change> changes;
  size_t old_lines = 0, new_lines = 0, removed = 0, added = 0;
  const auto end_run = [&] {  // Within a run of changes, removals come first.
    for (; removed > 0; --removed) changes.push_back({'-', old_lines++, new_lines});
    for (; added > 0; --added) changes.push_back({'+', old_lines, new_lines++});
  };
  for (const auto& edit : diff.getSes().getSequence()) {
    if (edit.second.type != dtl::SES_COMMON) {
      ++(edit.second.type == dtl::SES_DELETE ? removed : added);
      continue;
    }
    end_run();
    changes.push_back({' ', old_lines++, new_lines++});
  }
  end_run();
  return changes;
}

// Lines of equal shape that line up vote on which name became which. The pairs with most votes win.
std::map<Name, uint64_t> match_names(const std::vector<Pattern>& before, const std::vector<Pattern>& after) {
  Lines old_shapes, new_shapes;
  for (const Pattern& pattern : before) old_shapes.push_back(pattern.shape);
  for (const Pattern& pattern : after) new_shapes.push_back(pattern.shape);
  std::map<std::pair<Name, Name>, int> votes;
  for (const Change& change : changes_between(old_shapes, new_shapes)) {
    if (change.mark != ' ') continue;
    const std::vector<Name>& old_names = before[change.before].names;
    for (size_t i = 0; i < old_names.size(); ++i) ++votes[{after[change.after].names[i], old_names[i]}];
  }
  std::vector<std::pair<std::pair<Name, Name>, int>> ranked(votes.begin(), votes.end());
  std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) { return a.second > b.second; });

  std::map<Name, uint64_t> numbers;
  std::set<Name> taken;
  for (const auto& vote : ranked) {
    const auto& [new_name, old_name] = vote.first;
    if (!numbers.contains(new_name) && taken.insert(old_name).second) numbers[new_name] = old_name.number;
  }
  return numbers;
}

Lines renumbered(const Lines& before, const Lines& after) {
  std::vector<Pattern> old_patterns, new_patterns;
  for (const std::string& line : before) old_patterns.push_back(pattern_of(line));
  for (const std::string& line : after) new_patterns.push_back(pattern_of(line));
  std::map<Name, uint64_t> numbers = match_names(old_patterns, new_patterns);
  std::map<char, uint64_t> unused;
  for (const Pattern& pattern : old_patterns) {
    for (const Name& name : pattern.names) unused[name.sigil] = std::max(unused[name.sigil], name.number + 1);
  }

  Lines lines;
  for (const Pattern& pattern : new_patterns) {
    std::string& line = lines.emplace_back();
    auto name = pattern.names.begin();
    for (char c : pattern.shape) {
      if (c != '\0') {
        line += c;
        continue;
      }
      if (!numbers.contains(*name)) numbers[*name] = unused[name->sigil]++;
      line += std::to_string(numbers[*name++]);
    }
  }
  return lines;
}

// Where `after` has the line, whatever its indentation; or else past its end.
size_t position_of(std::string_view line, const Lines& after) {
  const auto is_it = [&](const std::string& other) { return formats::trimmed(other) == formats::trimmed(line); };
  return line.empty() ? after.size() : std::find_if(after.begin(), after.end(), is_it) - after.begin();
}

// Hunks around each change, and around the line of `after` at position `wrong`.
StageCode diff_of(const Lines& before, const Lines& after, size_t context_lines, size_t wrong) {
  const Lines new_lines = renumbered(before, after);
  const std::vector<Change> changes = changes_between(before, new_lines);
  const auto is_wrong = [&](const Change& change) { return change.mark != '-' && change.after == wrong; };

  StageCode code{"changed", true};
  size_t begin = 0, end = 0;  // Of the hunk in the making.
  const auto finish_hunk = [&] {
    if (begin == end) return;
    const size_t head = code.lines.size();
    code.lines.emplace_back();
    size_t old_count = 0, new_count = 0;
    for (const Change& change : std::span(changes).subspan(begin, end - begin)) {
      old_count += change.mark != '+';
      new_count += change.mark != '-';
      code.lines.push_back(
          {change.mark, change.mark == '+' ? new_lines[change.after] : before[change.before], is_wrong(change)});
    }
    code.lines[head] = {'@', fmt::format("@ -{},{} +{},{} @@", changes[begin].before + (old_count != 0), old_count,
                                         changes[begin].after + (new_count != 0), new_count)};
  };
  for (size_t i = 0; i < changes.size(); ++i) {
    if (changes[i].mark == ' ' && !is_wrong(changes[i])) continue;
    if (const size_t from = i - std::min(i, context_lines); from > end) {
      finish_hunk();
      begin = from;
    }
    end = std::min(changes.size(), i + 1 + context_lines);
  }
  finish_hunk();
  return code;
}

}  // namespace

std::string listing_diff(std::string_view before, std::string_view after, size_t context_lines) {
  return diff_of(lines_of(before), lines_of(after), context_lines, SIZE_MAX).text();
}

std::string StageCode::text() const {
  std::string text;
  for (const CodeLine& line : lines) {
    if (is_diff) text += line.mark;
    text += line.text + (line.first_wrong ? "    ; <- the first wrong value\n" : "\n");
  }
  return text;
}

bool compiles_source(const Verdict& finding) {
  constexpr std::string_view header = "; SPIR-V";
  const Explanation& code = finding.explanation;
  return code.after.starts_with(header) && !code.before.empty() && !code.before.starts_with(header);
}

StageCode stage_code(const Verdict& finding, size_t context_lines) {
  Lines before = lines_of(finding.explanation.before), after = lines_of(finding.explanation.after);
  for (Lines* lines : {&before, &after}) {  // Every new id changes this line of SPIR-V's header.
    std::erase_if(*lines, [](const std::string& line) { return line.starts_with("; Bound: "); });
  }
  const size_t wrong = position_of(finding.explanation.first_wrong_value, after);
  if (!before.empty() && !after.empty() && !compiles_source(finding)) {
    StageCode diff = diff_of(before, after, context_lines, wrong);
    const auto is_change = [](const CodeLine& line) { return line.mark == '+' || line.mark == '-'; };
    if (std::any_of(diff.lines.begin(), diff.lines.end(), is_change)) return diff;
  }
  StageCode code{after.empty() ? "was given" : "made"};
  for (const std::string& line : after.empty() ? before : after) {
    code.lines.push_back({' ', line, !after.empty() && code.lines.size() == wrong});
  }
  return code;
}

}  // namespace lockstep
