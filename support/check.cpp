#include "support/check.h"

#include <fmt/format.h>

namespace lockstep {

void check_failed(std::string_view what, std::string_view file, int line) {
  const std::string_view name = file.substr(file.rfind('/') + 1);
  throw InternalError(fmt::format("{}:{}: check failed: {}", name, line, what));
}

}  // namespace lockstep
