#include "oracle/targets/device_names.h"

#include <fmt/format.h>

#include "support/result.h"
#include "support/text.h"

namespace lockstep {
namespace {

// Some drivers do not give the name that they are known by.
std::string_view own_name_for(std::string_view choice) {
  constexpr std::pair<std::string_view, std::string_view> names[] = {{"lavapipe", "llvmpipe"},
                                                                     {"pocl", "Portable Computing Language"}};
  for (const auto& [usual, own] : names) {
    if (choice.size() == usual.size() && contains_in_any_case(choice, usual)) return own;
  }
  return choice;
}

}  // namespace

size_t index_of_name(std::string_view api, const std::vector<std::string>& names, const std::string& choice) {
  const bool is_number = choice.find_first_not_of("0123456789") == std::string::npos && !choice.empty();
  std::string listed;
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_number ? choice == std::to_string(i) : contains_in_any_case(names[i], own_name_for(choice))) return i;
    listed += fmt::format("; {} is {}", i, names[i]);
  }
  unsupported(fmt::format("there is no {} device '{}'{}", api, choice, listed));
}

}  // namespace lockstep
