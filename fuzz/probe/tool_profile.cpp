#include "fuzz/probe/tool_profile.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/findings/json_fields.h"

namespace lockstep {
namespace {

constexpr uint64_t profile_format = 1;

}  // namespace

GeneratorPolicy ToolProfile::narrowed(GeneratorPolicy policy) const {
  for (const auto& [ingredient, reason] : left_out) leave_out(ingredient, policy);
  return policy;
}

ToolProfile::Draw ToolProfile::draw(uint64_t seed, uint64_t index, const GeneratorPolicy& narrowed_policy) const {
  constexpr uint64_t most_attempts = 24;
  Draw drawn{seed, generate(seed, index, narrowed_policy)};
  if (left_out.empty() || !is_form(left_out.rbegin()->first)) return drawn;  // Forms come last.
  const std::string origin = drawn.test.settings.origin;
  const auto is_left_out = [&](const std::string& form) { return left_out.contains(ingredient_named(form).value()); };
  const bool has_words = std::ranges::any_of(left_out, [](const auto& entry) { return is_word(entry.first); });
  // Words take longer to find.
  const auto is_unfit = [&](const Test& test) {
    return std::ranges::any_of(forms_of(test), is_left_out) ||
           (has_words && std::ranges::any_of(words_of(test), is_left_out));
  };
  for (uint64_t attempt = 1; attempt < most_attempts && is_unfit(drawn.test); ++attempt)
    drawn = {mix(seed, attempt), generate(mix(seed, attempt), index, narrowed_policy)};
  drawn.test.settings.origin = origin;
  return drawn;
}

std::vector<std::string> ToolProfile::names() const {
  std::vector<std::string> all;
  for (const auto& [ingredient, reason] : left_out) all.push_back(name_of(ingredient));
  std::ranges::sort(all);
  return all;
}

void ToolProfile::keep_only_those_of(const ToolProfile& other) {
  std::erase_if(left_out, [&](const auto& entry) { return !other.left_out.contains(entry.first); });
}

ToolProfile profile_from(const std::vector<std::string>& names, const std::string& path) {
  ToolProfile profile;
  for (const std::string& name : names) {
    const std::optional<Ingredient> ingredient = ingredient_named(name);
    if (!ingredient)
      reject(fmt::format("{}: '{}' cannot be left out; `lockstep probe --list` has all that can", path, name));
    profile.left_out.try_emplace(*ingredient);
  }
  return profile;
}

Result<ToolProfile> read_profile(const std::string& path) {
  return guarded([&] {
    const OrderedJson json = read_json(path, "profile");
    const JsonFields fields(json, path, {"format", "left_out", "reasons"});
    if (fields.number("format") != profile_format)
      fields.fail(fmt::format("this lockstep reads only profiles of format {}", profile_format));
    ToolProfile profile = profile_from(fields.sorted_texts("left_out"), path);
    const OrderedJson reasons = json.value("reasons", OrderedJson::object());
    for (auto& [ingredient, reason] : profile.left_out) {
      if (reasons.contains(name_of(ingredient))) reason = fields.text_in(reasons[name_of(ingredient)], "reasons");
    }
    return profile;
  });
}

std::string profile_text(const ToolProfile& profile) {
  OrderedJson reasons = OrderedJson::object();
  for (const auto& [ingredient, reason] : profile.left_out) {
    if (!reason.empty()) reasons[name_of(ingredient)] = reason;
  }
  return json_text({{"format", profile_format}, {"left_out", profile.names()}, {"reasons", reasons}});
}

}  // namespace lockstep
