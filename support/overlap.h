#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace lockstep {

// Whether some name is in both lists.
inline bool overlap(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

}  // namespace lockstep
