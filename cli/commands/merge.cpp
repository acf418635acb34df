// lockstep merge: shards and campaigns into one folder, and its summary.
#include "reports/merge.h"

#include <fmt/format.h>

#include "cli/commands/all.h"
#include "cli/commands/merge.h"
#include "cli/output/findings.h"
#include "cli/output/json.h"
#include "cli/output/output.h"

namespace lockstep::cli {
namespace {

void declare(Options& options, MergeArguments& to) {
  options.files(to.files, "Campaign folders", "DIR");
  options.text("--out", "DIR", to.out, "The folder to join them in; what it holds already stays").required();
  options.json(to.json);
}

std::string summary_text(const Folder& merged) {
  const Totals& totals = merged.totals;
  std::string text = fmt::format("{} in {}: {}, {} inconclusive, {} unsupported\n", counted(totals.tests, "test"),
                                 counted(merged.campaigns.size(), "campaign"),
                                 counted(merged.findings.size(), "finding"), totals.inconclusive, totals.unsupported);
  for (const StoredFinding& finding : merged.findings) text += finding_text(finding, finding.provenance);
  return text;
}

}  // namespace

ExitStatus merge_command(const MergeArguments& arguments) {
  const Folder merged = merge_folders(arguments.files, arguments.out).or_throw();
  for (const std::string& note : merged.notes) print_note("lockstep: warning: " + note);
  update_page(arguments.out);
  print_result(arguments.json ? merged_json(merged) : summary_text(merged));
  NewFailures failures;
  for (const Finding& finding : merged.findings) failures.add(finding);
  return status_of_run(failures, merged.totals, merged.gaps);
}

Action prepare_merge(Options& options) { return prepare(options, declare, merge_command); }

}  // namespace lockstep::cli
