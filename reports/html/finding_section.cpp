#include "reports/html/finding_section.h"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/formats/formats.h"
#include "reports/explain/diff.h"
#include "reports/explain/glsl.h"
#include "reports/explain/words.h"
#include "reports/findings/facts.h"
#include "reports/findings/title.h"
#include "reports/html/layout.h"
#include "support/quoting.h"
#include "support/wire.h"
#include "support/worker.h"

namespace lockstep::html {
namespace {

// A page of a hundred unreduced findings must still open.
constexpr size_t most_lines = 1500, most_bytes = 100'000;
constexpr size_t words_in_sight = 3, passes_in_sight = 8;

// What only the reproducer itself can tell.
struct Study {
  std::string glsl, glsl_origin, no_glsl;
  std::vector<std::string> tool_passes;
  std::vector<std::string> doubles;  // The expected and the actual one for each word.
};
auto fields(Study& s) { return std::tie(s.glsl, s.glsl_origin, s.no_glsl, s.tool_passes, s.doubles); }

Study study_here(const Finding& finding) {
  const Result<Test> test = parse_test(finding.witness.reproducer.text, finding.reproducer_path());
  if (!test) return {.no_glsl = "the reproducer cannot be read: " + test.error().message};
  Study study{.tool_passes = test->settings.tool_passes};
  if (const Result<GlslListing> glsl = glsl_of(*test)) {
    study.glsl = glsl->text;
    study.glsl_origin = glsl->origin;
  } else {
    study.no_glsl = glsl.error().message;
  }
  for (const WrongWord& word : enclosing_doubles(*test, finding.witness.verdict)) {
    study.doubles.insert(study.doubles.end(), {expected_readings(word).as_float, actual_readings(word).as_float});
  }
  return study;
}

Study study_of(const Finding& finding) {
  constexpr double seconds = 2;
  if (finding.witness.reproducer.text.empty()) return {};
  Worker worker([&](std::string_view, Activity& activity) {
    activity.enter("SPIRV-Cross");
    return wire::pack(study_here(finding));
  });
  const Reply reply = worker.call("", seconds, {.after_interrupt = never}).value();
  return reply.answered() ? wire::unpack<Study>(reply.text) : Study{.no_glsl = "its translation failed: " + reply.text};
}

std::string shortened(const std::string& text) {
  if (text.size() <= most_bytes) return text;
  return fmt::format("{}\n... and {} more bytes\n", text.substr(0, most_bytes), text.size() - most_bytes);
}

void add_stages(const Verdict& verdict, View& view) {
  const std::vector<std::string>& names = verdict.explanation.stage_names;
  if (names.empty()) return;
  view.add("stages", {{"name", "reference"}, {"state", "passed"}});
  // A pass may run several times, and the list ends with the run that is blamed.
  const auto after_blamed = std::find(names.rbegin(), names.rend(), verdict.blame).base();
  for (auto name = names.begin(); name != names.end(); ++name) {
    const char* state = name + 1 < after_blamed ? "passed" : name + 1 == after_blamed ? "blamed" : "later";
    view.add("stages", {{"name", *name}, {"state", state}});
  }
}

View side_of_word(const char* side, const Readings& shown, const std::string& other_bits) {
  View view{{"side", side},
            {"hex", shown.hex},
            {"unsigned", shown.as_unsigned},
            {"signed", shown.as_signed},
            {"float", shown.as_float}};
  std::string same;
  for (size_t i = 0; i < shown.binary.size(); ++i) {
    const char bit = shown.binary[i], other = i < other_bits.size() ? other_bits[i] : '.';
    if (i != 0 && i % 8 == 0) same += ' ';
    if (bit == other || bit == '.' || other == '.') {
      same += bit;
    } else {
      view.add("bits", {{"same", std::exchange(same, "")}, {"wrong", {bit}}});
    }
  }
  view.add("bits", {{"same", same}});
  return view;
}

void add_words(const Verdict& verdict, const Study& study, View& view) {
  const size_t listed = verdict.words.size();
  View first, rest;
  for (size_t i = 0; i < listed; ++i) {
    const WrongWord& word = verdict.words[i];
    const Readings expected = expected_readings(word), actual = actual_readings(word);
    View above = side_of_word("expected", expected, ""), below = side_of_word("actual", actual, expected.binary);
    above.set("place", fmt::format("{}, byte {}", word.buffer, word.offset));
    if (!study.doubles.empty())
      above.set("double", study.doubles[2 * i]), below.set("double", study.doubles[2 * i + 1]);
    View pair;
    pair.add("sides", std::move(above));
    pair.add("sides", std::move(below));
    (i < words_in_sight ? first : rest).add("words", std::move(pair));
  }
  view.set("doubles", study.doubles.empty() ? "" : "yes");
  if (listed > 0) view.add("word_tables", std::move(first));
  if (listed <= words_in_sight) return;
  rest.set("folded", fmt::format("{} more of the {} that differ", listed - words_in_sight,
                                 std::max<size_t>(verdict.wrong_words, listed)));
  view.add("word_tables", std::move(rest));
}

void add_code(const Verdict& verdict, View& view) {
  const StageCode code = stage_code(verdict, 6);
  view.set("verb", std::string(code.verb));
  for (size_t i = 0; i < code.lines.size(); ++i) {
    const CodeLine& line = code.lines[i];
    if (i == most_lines) {
      view.add("lines", {{"style", "hunk"}, {"text", "... report.md in the finding's folder has the rest"}});
    }
    if (i >= most_lines && !line.first_wrong) continue;
    const std::string style = line.mark == '+'   ? "added"
                              : line.mark == '-' ? "removed"
                              : line.mark == '@' ? "hunk"
                                                 : "";
    view.add("lines", {{"style", line.first_wrong ? style + " first-wrong" : style},
                       {"text", code.is_diff ? line.mark + line.text : line.text}});
  }
  if (code.is_diff) view.set("code_hint", "Values and labels keep the numbers that they had before.");
}

void add_files(const Witness& witness, const Study& study, View& view) {
  if (witness.reproducer.text.empty()) return;
  view.set("glsl", shortened(study.glsl));
  view.set("glsl_origin", study.glsl_origin);
  view.set("no_glsl", study.no_glsl);
  const std::string text = shortened(witness.reproducer.text);
  if (study.glsl.empty()) {
    view.set("reproducer", text);
  } else {
    view.add("files", {{"name", "reproducer" + witness.reproducer.extension}, {"text", text}});
  }
  for (const Attachment& file : witness.verdict.explanation.attachments) {
    if (!file.name.ends_with(".svg")) {
      view.add("files", {{"name", file.name}, {"text", shortened(file.text)}});
      continue;
    }
    // As an image, a file runs no script, whatever it holds.
    std::string escaped;
    for (const char c : file.text)
      escaped +=
          std::isalnum(static_cast<uint8_t>(c)) ? std::string{c} : fmt::format("%{:02X}", static_cast<uint8_t>(c));
    view.add("pictures", {{"name", file.name.substr(0, file.name.size() - 4)}, {"escaped", escaped}});
  }
}

}  // namespace

View finding_summary(const StoredFinding& finding, size_t rank) {
  const Witness& witness = finding.witness;
  const Verdict& verdict = witness.verdict;
  View view{{"rank", std::to_string(rank)},
            {"kind", std::string(name_of(verdict.kind))},
            {"blame", verdict.blame},
            {"summary", title_of(finding)},
            {"message", verdict.message},
            {"instructions", witness.reproducer.text.empty() ? "" : std::to_string(witness.reproducer.instructions)},
            {"hits", std::to_string(finding.hits)}};
  if (finding.is_fixed()) view.add_texts("tags", {"fixed"});
  if (!finding.known.empty()) view.add_texts("tags", {"known"});
  if (witness.replay != Replay::confirmed) view.add_texts("tags", {finding.flaky() ? "flaky" : "unconfirmed"});
  return view;
}

std::string finding_section(const StoredFinding& finding, size_t rank) {
  const Verdict& verdict = finding.witness.verdict;
  const Study study = study_of(finding);
  View view = finding_summary(finding, rank);
  view.set("doubt", doubt_about(finding));
  const bool has_file = !finding.witness.reproducer.text.empty();
  view.set("command", (has_file ? replay_command : generate_command)(finding, finding.provenance));

  std::vector<Fact> facts = facts_about(finding, finding.provenance);
  if (const size_t passes = study.tool_passes.size(); passes > 0) {
    facts.push_back({"Pipeline", passes <= passes_in_sight
                                     ? shell_line(study.tool_passes)
                                     : fmt::format("{} passes, which the reproducer lists", passes)});
  }
  facts.push_back({"Folder", finding.folder});
  for (const Fact& fact : facts) view.add("facts", {{"name", fact.name}, {"value", fact.value}});

  add_stages(verdict, view);
  add_words(verdict, study, view);
  add_code(verdict, view);
  add_files(finding.witness, study, view);
  return view.render(finding_layout);
}

}  // namespace lockstep::html
