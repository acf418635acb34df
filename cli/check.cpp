// lockstep check: every stage of the given tests, each test in a worker process.
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/values.h"
#include "support/wire.h"

namespace lockstep::cli {

ExitStatus check_command(const Arguments& arguments) {
  Subject subject(arguments);
  subject.seat_judges(arguments);
  const std::vector<std::string> files = expand_folders(arguments.files);
  VerdictPrinter printer(arguments.json, subject.target.get());
  map_in_workers(
      files.size(), arguments.jobs, arguments.timeout,
      [&](size_t i, Activity& activity) {
        return wire::pack(subject.checker.check_file(files[i], arguments.seed.value_or(0), activity));
      },
      [&](size_t i, const Reply& reply) { printer.print(files[i], verdict_of(reply)); });
  return printer.finish();
}

}  // namespace lockstep::cli
