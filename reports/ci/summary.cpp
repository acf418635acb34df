// The gate's outcome for people: in a terminal, and as Markdown for a CI run's page or a comment.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reports/ci/outcome.h"
#include "reports/explain/diff.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

// GitHub drops a job's summary that is over 1 MiB.
constexpr size_t most_in_full = 10, most_rows = 100, most_diff_lines = 60;

bool needs_attention(const GateCase& one) { return one.standing <= Standing::flaky; }

std::string indented(std::string_view lines) {
  std::string text;
  for (char c : lines) {
    if (text.empty() || text.back() == '\n') text += "  ";
    text += c;
  }
  return text;
}

std::string case_in_full(const GateCase& one) {
  std::string text = fmt::format("\n### {}: {}\n\n{}", name_of(one.standing), markdown_code(one.title()),
                                 markdown_block(one.details()));
  const StageCode code = stage_code(one.verdict, 3);
  if (code.is_diff && code.lines.size() <= most_diff_lines) text += '\n' + markdown_block(code.text(), "diff");
  return text;
}

}  // namespace

std::string summary_markdown(const GateOutcome& outcome) {
  std::string text = fmt::format("## {}\n\n{}.\n\n- Target: {}\n- Old bugs: {}\n", markdown_text(outcome.headline()),
                                 outcome.totals(), markdown_code(outcome.subject), markdown_code(outcome.reference));
  if (!outcome.left_out.empty())
    text += fmt::format("- Left out of the generated tests: {}\n",
                        markdown_code(fmt::to_string(fmt::join(outcome.left_out, ", "))));
  std::string list;
  size_t shown = 0;
  for (const GateCase& one : outcome.cases) {
    if (one.standing == Standing::passed) continue;
    if (++shown <= most_in_full && needs_attention(one)) {
      text += case_in_full(one);
    } else if (shown <= most_rows) {
      list += fmt::format("- **{}** {}: {}\n", name_of(one.standing), markdown_code(one.title()),
                          markdown_code(one.brief()));
    }
  }
  if (shown > most_rows) list += fmt::format("- and {} more, which junit.xml lists\n", shown - most_rows);
  if (!list.empty()) text += "\n### Also\n\n" + list;
  return text + "\nTo run the same tests again:\n\n" + markdown_block(outcome.rerun, "sh");
}

std::string summary_text(const GateOutcome& outcome) {
  std::string text;
  for (auto one = outcome.cases.rbegin(); one != outcome.cases.rend(); ++one) {  // What matters most is seen last.
    if (one->standing == Standing::passed) continue;
    text += needs_attention(*one)
                ? fmt::format("\n{}: {}\n{}", name_of(one->standing), one->title(), indented(one->details()))
                : fmt::format("{}: {}: {}\n", name_of(one->standing), one->title(), one->brief());
  }
  return fmt::format("{}{}{}\n  target {}\n  old bugs: {}\n  again: {}\n{}\n", text, text.empty() ? "" : "\n",
                     outcome.totals(), outcome.subject, outcome.reference, outcome.rerun, outcome.headline());
}

}  // namespace lockstep
