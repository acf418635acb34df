// The values that fill a Mustache template. `{{name}}` escapes its text, so only `{{{name}}}` can make markup.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lockstep::html {

class View {
 public:
  using Text = std::pair<std::string, std::string>;

  View() = default;
  View(std::initializer_list<Text> texts) : texts_(texts) {}

  // `{{#name}}` shows its section unless the text is empty.
  void set(std::string name, std::string text) { texts_.emplace_back(std::move(name), std::move(text)); }
  // `{{#list}}` repeats its section for each item, and `{{#has_list}}` shows its own if there are any.
  void add(const std::string& list, View item);
  void add_texts(const std::string& list, const std::vector<std::string>& texts);  // Each is an item's `{{text}}`.

  std::string render(std::string_view layout) const;

 private:
  struct List {
    std::string name;
    std::vector<View> items;
  };
  struct Data;

  std::vector<Text> texts_;
  std::vector<List> lists_;
};

}  // namespace lockstep::html
