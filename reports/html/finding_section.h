// One finding in the HTML report.
#pragma once

#include <string>

#include "reports/findings/finding.h"
#include "reports/html/view.h"

namespace lockstep::html {

// What its row in the list and its heading both show. Ranks count from 1.
View finding_summary(const StoredFinding& finding, size_t rank);

// Reads the reproducer in a worker process, since SPIRV-Cross aborts on some modules.
std::string finding_section(const StoredFinding& finding, size_t rank);

}  // namespace lockstep::html
