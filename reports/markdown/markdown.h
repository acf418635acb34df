// A finding for people: report.md.
#pragma once

#include <string>

#include "reports/findings/finding.h"

namespace lockstep {

std::string markdown_report(const Finding& finding, const Provenance& provenance);

}  // namespace lockstep
