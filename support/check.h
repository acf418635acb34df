// Invariants that are checked in every build. A failure is our own bug; the oracle turns it into a `crash` finding.
#pragma once

#include <stdexcept>
#include <string_view>

namespace lockstep {

struct InternalError : std::logic_error {
  using std::logic_error::logic_error;
};

[[noreturn]] void check_failed(std::string_view what, std::string_view file, int line);

}  // namespace lockstep

#define LOCKSTEP_CHECK(condition) \
  (__builtin_expect(!!(condition), 1) ? void() : ::lockstep::check_failed(#condition, __FILE__, __LINE__))
#define LOCKSTEP_UNREACHABLE(why) ::lockstep::check_failed(why, __FILE__, __LINE__)
