// The state of samplers, images and draws as named fields, which AmberScript and the IR's text form both spell.
#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "interpreter/graphics/state.h"

namespace lockstep::formats {

struct Field {
  std::string name;  // AmberScript's keyword, if it has one, in lower case.
  std::variant<uint8_t*, uint32_t*, float*> place;
  std::vector<std::string_view> words;  // For a byte that is no number: what each value is called.

  std::string text() const;
  std::string keyword() const;
  bool set_word(std::string_view word) const;  // False if it is none of them.
  std::string choices() const;
};

using Fields = std::vector<Field>;

Fields fields_of(graphics::Sampler& sampler);
Fields fields_of(graphics::Depth& depth);
Fields fields_of(graphics::Stencil& stencil);
Fields fields_of(graphics::Blend& blend);  // Without `is_on`.
Fields fields_of(graphics::View& view);
Fields fields_of(graphics::DrawState& draw);

// Calls `visit` with each field that has not its default value.
template <class State, class Visit>
void for_each_changed(State state, const Visit& visit) {
  State plain;
  const Fields fields = fields_of(state), defaults = fields_of(plain);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].text() != defaults[i].text()) visit(fields[i]);
  }
}

std::string_view name_of(graphics::Usage usage);
std::string upper_case(std::string_view text);

}  // namespace lockstep::formats
