// What a driver may do with a captured dispatch that the reference run does not follow.
#pragma once

#include "oracle/formats/capture_reader.h"

namespace lockstep {

// One such freedom, as a clause; empty if there is none. `is_sample` says that some workgroups were not tracked.
std::string freedom_of_driver(const CapturedTest& captured, bool is_sample);

}  // namespace lockstep
