// libFuzzer's targets for the parsers that we wrote. Each takes any bytes, and must either refuse them with a message
// or make something valid of them. Anything else is a crash: an `InternalError`, another exception, or worse.
#pragma once

#include <span>
#include <string_view>

#include "support/result.h"

namespace lockstep {

struct ParserTarget {
  std::string_view name;
  void (*parse)(std::string_view bytes);  // Refuses as `reject` does.

  Result<Done> run(std::string_view bytes) const;
};

std::span<const ParserTarget> parser_targets();

}  // namespace lockstep
