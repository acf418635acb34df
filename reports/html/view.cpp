#include "reports/html/view.h"

#include <algorithm>
#include <kainjow/mustache.hpp>

#include "support/check.h"
#include "support/quoting.h"

namespace lockstep::html {

namespace mustache = kainjow::mustache;

struct View::Data {
  static mustache::data of(const View& view) {
    mustache::data data;
    for (const auto& [name, text] : view.texts_) data.set(name, text.empty() ? mustache::data(false) : text);
    for (const List& list : view.lists_) {
      mustache::data items(mustache::data::type::list);
      for (const View& item : list.items) items.push_back(of(item));
      data.set(list.name, items);
      data.set("has_" + list.name, true);
    }
    return data;
  }
};

void View::add(const std::string& list, View item) {
  auto found = std::find_if(lists_.begin(), lists_.end(), [&](const List& other) { return other.name == list; });
  if (found == lists_.end()) found = lists_.insert(found, {list});
  found->items.push_back(std::move(item));
}

void View::add_texts(const std::string& list, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) add(list, {{"text", text}});
}

std::string View::render(std::string_view layout) const {
  mustache::mustache parsed{std::string(layout)};
  LOCKSTEP_CHECK(parsed.is_valid());
  parsed.set_custom_escape(xml_text);
  return parsed.render(Data::of(*this));
}

}  // namespace lockstep::html
