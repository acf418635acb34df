// What `fuzz` and `merge` both say and do at their end.
#pragma once

#include <string>

#include "cli/output/exit_status.h"
#include "reports/findings/standard.h"

namespace lockstep::cli {

std::string finding_text(const Finding& finding, const Provenance& provenance);  // A paragraph of a summary.

// Writes the folder's report.html. The findings are safe without it, so a failure is only a warning.
void update_page(const std::string& folder);

// If it is that the run could not judge, this says why. `gaps` are those of a folder.
ExitStatus status_of_run(const NewFailures& failures, const Totals& totals, const std::vector<std::string>& gaps = {});

}  // namespace lockstep::cli
