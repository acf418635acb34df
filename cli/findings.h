// What `fuzz` and `merge` both say and do at their end.
#pragma once

#include <string>

#include "cli/commands.h"
#include "reports/finding.h"

namespace lockstep::cli {

std::string finding_text(const Finding& finding, const Provenance& provenance);  // A paragraph of a summary.

// Writes the folder's report.html. The findings are safe without it, so a failure is only a warning.
void update_page(const std::string& folder);

// Says why, if too few tests were judged for silence to mean anything.
ExitStatus status_without_findings(uint64_t judged, uint64_t tests);

}  // namespace lockstep::cli
