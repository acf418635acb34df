#include "compiler/spellings.h"

#include <algorithm>

namespace lockstep::spellings {

std::vector<std::string> names_in(std::span<const Row> rows) {
  std::vector<std::string> names;
  for (const Row& row : rows) std::ranges::replace(names.emplace_back(row.identifier), '_', '-');
  return names;
}

}  // namespace lockstep::spellings
