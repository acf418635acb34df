// lockstep bugs: the catalogue of planted bugs.
#include "compiler/bugs.h"

#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/output/json.h"
#include "cli/output/output.h"

namespace lockstep::cli {

ExitStatus bugs_command(const Arguments& arguments) {
  for (const BugInfo& bug : bug_catalogue()) {
    if (arguments.json) {
      print_result(bug_json(bug));
      continue;
    }
    print_result(fmt::format("{} in {}\n  {}\n  {}{}{}\n", bug.id, bug.pass, bug.summary, name_of(bug.origin),
                             bug.source.empty() ? "" : ": ", bug.source));
  }
  return ExitStatus::nothing_found;
}

}  // namespace lockstep::cli
