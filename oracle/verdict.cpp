#include "oracle/verdict.h"

#include <array>

namespace lockstep {

std::string_view name_of(Judgement judgement) {
  static constexpr std::array<std::string_view, 5> names{"pass", "finding", "inconclusive", "unsupported", "error"};
  return names[static_cast<size_t>(judgement)];
}

std::string_view name_of(FindingKind kind) {
  static constexpr std::array<std::string_view, 7> names{"",      "wrong-result", "undefined", "invalid",
                                                         "crash", "hang",         "refusal"};
  return names[static_cast<size_t>(kind)];
}

}  // namespace lockstep
