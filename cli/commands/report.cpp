// lockstep report: the HTML page of a campaign folder.
#include <fmt/format.h>

#include "cli/commands/all.h"
#include "cli/output/output.h"
#include "reports/html/page.h"

namespace lockstep::cli {
namespace {

struct ReportArguments {
  std::vector<std::string> files;
  std::string output;
};

void declare(Options& options, ReportArguments& to) {
  options.files(to.files, "A campaign's folder", "DIR").exactly_one();
  options.text("-o,--output", "FILE", to.output, "Where to write the page (default: DIR/report.html)");
}

ExitStatus report_command(const ReportArguments& arguments) {
  const std::string& path = arguments.files.at(0);
  const Folder folder = read_folder(path).or_throw();
  for (const std::string& damage : folder.damaged) print_note("lockstep: warning: left out " + damage);
  if (folder.campaigns.empty() && folder.findings.empty()) {
    print_note(fmt::format("lockstep: warning: {} holds no campaign and no finding", path));
  }
  const std::string page = arguments.output.empty() ? html_report_path(path) : arguments.output;
  write_output(page, html_report(folder, path));
  if (page != "-") print_result(page + '\n');
  return ExitStatus::nothing_found;
}

}  // namespace

Action prepare_report(Options& options) { return prepare(options, declare, report_command); }

}  // namespace lockstep::cli
