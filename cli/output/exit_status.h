#pragma once

#include <cstdint>

namespace lockstep::cli {

enum class ExitStatus : uint8_t { nothing_found, finding, bad_input, could_not_judge };

}  // namespace lockstep::cli
