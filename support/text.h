// Searching in text.
#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>

namespace lockstep {

inline bool contains_in_any_case(std::string_view text, std::string_view part) {
  const auto alike = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  return std::search(text.begin(), text.end(), part.begin(), part.end(), alike) != text.end();
}

}  // namespace lockstep
