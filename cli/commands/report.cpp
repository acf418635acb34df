// lockstep report: the HTML page of a campaign folder.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/output/output.h"
#include "reports/html/page.h"

namespace lockstep::cli {

ExitStatus report_command(const Arguments& arguments) {
  const std::string& path = arguments.files.at(0);
  const Folder folder = *read_folder(path);
  for (const std::string& damage : folder.damaged) print_note("lockstep: warning: left out " + damage);
  if (folder.campaigns.empty() && folder.findings.empty()) {
    print_note(fmt::format("lockstep: warning: {} holds no campaign and no finding", path));
  }
  Arguments to_page = arguments;
  if (to_page.output.empty()) to_page.output = html_report_path(path);
  write_output(to_page, html_report(folder, path));
  if (to_page.output != "-") print_result(to_page.output + '\n');
  return ExitStatus::nothing_found;
}

}  // namespace lockstep::cli
