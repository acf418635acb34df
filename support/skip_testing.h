// Skipping a test from any depth of calls.
#pragma once

#include <string>

namespace lockstep::testing {

// Ends the running test, which is reported as skipped for that reason. What has failed in it so far still fails it.
[[noreturn]] void skip_test(const std::string& reason);

}  // namespace lockstep::testing
