// Reading and writing the JSON files that people also edit.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

using OrderedJson = nlohmann::ordered_json;

// Rejects a file that is not JSON as not being a `kind`, such as "baseline".
OrderedJson read_json(const std::string& path, std::string_view kind);
std::string json_text(const OrderedJson& json);

// The fields of an object. An unknown one is an error, since a misspelt name would silently change the file's meaning.
// Every function rejects what is not of its type. Text and lists may be absent.
class JsonFields {
 public:
  JsonFields(const OrderedJson& json, std::string place, std::initializer_list<std::string_view> names);

  std::string text(const std::string& name) const;
  std::string required_text(const std::string& name) const;
  const OrderedJson& list(const std::string& name) const;
  std::vector<std::string> sorted_texts(const std::string& name) const;
  uint64_t number(const std::string& name) const;
  bool flag(const std::string& name) const;

  // For a value within the field `name`.
  uint64_t number_in(const OrderedJson& value, const std::string& name) const;
  std::string text_in(const OrderedJson& value, const std::string& name) const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  const OrderedJson& json_;
  std::string place_;
};

}  // namespace lockstep
