// Sets and names of spellings, for every writer that has several ways to say a thing. A writer lists its own in one
// table, which gives an enumeration that ends with `count`, and the rows that `rows_of` returns.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::spellings {

struct Row {
  std::string_view identifier;
  uint8_t percent;  // Of the seeds that use it.
};

#define LOCKSTEP_SPELLING_ENUMERATOR(name, percent) name,
#define LOCKSTEP_SPELLING_ROW(name, percent) {#name, percent},

template <class Spelling>
concept Listed = requires(Spelling spelling) { rows_of(spelling); };

using Spellings = uint64_t;  // A bit for each.

template <Listed Spelling>
constexpr Spellings bit_of(Spelling spelling) {
  return Spellings{1} << static_cast<unsigned>(spelling);
}

template <Listed Spelling>
inline constexpr Spellings all = ~Spellings{0} >> (64 - static_cast<unsigned>(Spelling::count));

template <Listed Spelling>
constexpr uint8_t percent_of(Spelling spelling) {
  return rows_of(spelling)[static_cast<size_t>(spelling)].percent;
}

template <Listed Spelling>
std::vector<Spelling> members_of(Spellings set) {
  std::vector<Spelling> members;
  for (unsigned i = 0; i < static_cast<unsigned>(Spelling::count); ++i) {
    if ((set >> i & 1) != 0) members.push_back(static_cast<Spelling>(i));
  }
  return members;
}

std::vector<std::string> names_in(std::span<const Row> rows);

// "null-constants". Tests store these.
template <Listed Spelling>
std::string_view name_of(Spelling spelling) {
  static const std::vector<std::string> names = names_in(rows_of(spelling));
  return names[static_cast<size_t>(spelling)];
}

template <Listed Spelling>
std::optional<Spelling> named(std::string_view name) {
  for (const Spelling spelling : members_of<Spelling>(all<Spelling>)) {
    if (name_of(spelling) == name) return spelling;
  }
  return std::nullopt;
}

}  // namespace lockstep::spellings
