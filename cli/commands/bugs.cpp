// lockstep bugs: the catalogue of planted bugs.
#include "compiler/bugs.h"

#include <fmt/format.h>

#include "cli/commands/all.h"
#include "cli/output/json.h"
#include "cli/output/output.h"

namespace lockstep::cli {
namespace {

struct BugsArguments {
  bool json = false;
};

void declare(Options& options, BugsArguments& to) { options.json(to.json); }

ExitStatus bugs_command(const BugsArguments& arguments) {
  for (const BugInfo& bug : bug_catalogue()) {
    if (arguments.json) {
      print_result(bug_json(bug));
      continue;
    }
    print_result(fmt::format("{} in {}\n  {}\n  {}{}{}{}\n", bug.id, bug.pass, bug.summary,
                             bug.held_out ? "held out, " : "", name_of(bug.origin), bug.source.empty() ? "" : ": ",
                             bug.source));
  }
  return ExitStatus::nothing_found;
}

}  // namespace

Action prepare_bugs(Options& options) { return prepare(options, declare, bugs_command); }

}  // namespace lockstep::cli
