// A tally as it is saved with a campaign. Passes, rules and opcodes go by name, since the next build may have others.
#pragma once

#include <nlohmann/json.hpp>

#include "reports/findings/tally.h"

namespace lockstep {

nlohmann::ordered_json tally_json(const Tally& tally);
Tally tally_from(const nlohmann::ordered_json& json);  // Rejects one that is damaged.

}  // namespace lockstep
