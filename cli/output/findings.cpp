#include "cli/output/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/output/output.h"
#include "reports/findings/title.h"
#include "reports/html/page.h"

namespace lockstep::cli {

std::string finding_text(const Finding& finding, const Provenance& provenance) {
  const Witness& witness = finding.witness;
  std::string text = '\n' + headline(witness.verdict);
  text += "\n  title: " + title_of(finding);
  if (const std::vector<std::string> stages = finding.other_stages(); !stages.empty()) {
    text += fmt::format("\n  same bug in: {}", fmt::join(stages, ", "));
  }
  if (!finding.known.empty()) text += "\n  known: " + finding.known;
  const std::string needs = to_string(finding.cause.signature.value_or(Signature()));
  if (!needs.empty()) text += "\n  needs: " + needs;
  if (!witness.made_from.empty()) text += "\n  made from: " + witness.made_from;
  text += "\n  " + counted(finding.hits, "hit");
  if (witness.replay != Replay::not_tried) {
    text += fmt::format(", reproducer of {}", counted(witness.reproducer.instructions, "instruction"));
    if (finding.flaky()) text += finding.intermittent ? " that is FLAKY" : " that DID NOT REPLAY";
    if (finding.one_off) text += "; its test passed when it was run again";
    if (witness.replay == Replay::unfinished) text += " that there was no time to replay";
    text += "\n  replay: " + replay_command(finding, provenance);
  }
  return text + fmt::format("\n  report: {}/report.md\n", finding.folder) + opinions_text(witness.verdict);
}

void update_page(const std::string& folder) {
  const Result<std::string> page = write_html_report(folder);
  if (!page) print_note("lockstep: warning: no report.html: " + page.error().message);
}

ExitStatus status_of_run(const NewFailures& failures, const Totals& totals, const std::vector<std::string>& gaps) {
  if (failures.fail_a_run_of(totals.tests)) return ExitStatus::finding;
  const std::string why = gaps.empty() ? why_not_judged(totals) : gaps.front();
  if (why.empty()) return ExitStatus::nothing_found;
  print_note("lockstep: could not judge: " + why);
  return ExitStatus::could_not_judge;
}

}  // namespace lockstep::cli
