#include "reports/findings/json_fields.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/files.h"

namespace lockstep {

OrderedJson read_json(const std::string& path, std::string_view kind) {
  constexpr int deepest = 8;  // Copying a value recurses.
  const auto limit_depth = [&](int depth, OrderedJson::parse_event_t, OrderedJson&) {
    if (depth > deepest) reject(fmt::format("{}: not a {}: it nests too deeply", path, kind));
    return true;
  };
  try {
    return OrderedJson::parse(normalize_text(read_file(path).or_throw()), limit_depth);
  } catch (const OrderedJson::exception& error) {
    const std::string_view what = error.what();
    reject(fmt::format("{}: not a {}:{}", path, kind, what.substr(what.find(']') + 1)));
  }
}

std::string json_text(const OrderedJson& json) {
  return json.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

JsonFields::JsonFields(const OrderedJson& json, std::string place, std::initializer_list<std::string_view> names)
    : json_(json), place_(std::move(place)) {
  if (!json.is_object()) fail("expected an object");
  for (const auto& field : json.items()) {
    if (std::ranges::count(names, field.key()) == 0) fail(fmt::format("unknown field '{}'", field.key()));
  }
}

std::string JsonFields::text(const std::string& name) const {
  return json_.contains(name) ? text_in(json_[name], name) : "";
}

std::string JsonFields::required_text(const std::string& name) const {
  std::string value = text(name);
  if (value.empty()) fail(fmt::format("'{}' is missing", name));
  return value;
}

const OrderedJson& JsonFields::list(const std::string& name) const {
  static const OrderedJson none = OrderedJson::array();
  const OrderedJson& value = json_.contains(name) ? json_[name] : none;
  if (!value.is_array()) fail(fmt::format("'{}' must be a list", name));
  return value;
}

std::vector<std::string> JsonFields::sorted_texts(const std::string& name) const {
  std::vector<std::string> texts;
  for (const OrderedJson& item : list(name)) texts.push_back(text_in(item, name));
  std::ranges::sort(texts);
  return texts;
}

uint64_t JsonFields::number(const std::string& name) const {
  if (!json_.contains(name)) fail(fmt::format("'{}' is missing", name));
  return number_in(json_[name], name);
}

bool JsonFields::flag(const std::string& name) const {
  const OrderedJson value = json_.value(name, OrderedJson(false));
  if (!value.is_boolean()) fail(fmt::format("'{}' must be true or false", name));
  return value.get<bool>();
}

uint64_t JsonFields::number_in(const OrderedJson& value, const std::string& name) const {
  if (!value.is_number_unsigned()) fail(fmt::format("'{}' must hold whole numbers", name));
  return value.get<uint64_t>();
}

std::string JsonFields::text_in(const OrderedJson& value, const std::string& name) const {
  if (!value.is_string()) fail(fmt::format("'{}' must hold text", name));
  return value.get<std::string>();
}

void JsonFields::fail(std::string_view cause) const { reject(fmt::format("{}: {}", place_, cause)); }

}  // namespace lockstep
