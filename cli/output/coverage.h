// A campaign's blind spots, for its summary.
#pragma once

#include <string>

#include "reports/findings/tally.h"

namespace lockstep::cli {

std::string coverage_text(const Tally& tally);  // Indented lines.

}  // namespace lockstep::cli
