#include "compiler/glsl/style.h"

#include <algorithm>
#include <string>

#include "support/random.h"

namespace lockstep::glsl {
namespace {

constexpr uint64_t salt = 0x6c736c67;  // So that the choices do not follow those of the SPIR-V writer.

#define LOCKSTEP_PERCENT(name, percent) percent,
constexpr uint8_t percentages[] = {LOCKSTEP_GLSL_SPELLINGS(LOCKSTEP_PERCENT)};
#undef LOCKSTEP_PERCENT

const std::vector<std::string>& spelling_names() {
  static const std::vector<std::string> names = [] {
#define LOCKSTEP_NAME(name, percent) #name,
    std::vector<std::string> all{LOCKSTEP_GLSL_SPELLINGS(LOCKSTEP_NAME)};
#undef LOCKSTEP_NAME
    for (std::string& name : all) std::ranges::replace(name, '_', '-');
    return all;
  }();
  return names;
}

uint64_t draw_for(uint64_t seed, Spelling spelling) { return mix(mix(seed, salt), static_cast<uint64_t>(spelling)); }

}  // namespace

std::vector<Spelling> members_of(Spellings spellings) {
  std::vector<Spelling> members;
  for (size_t i = 0; i < std::size(percentages); ++i) {
    const auto spelling = static_cast<Spelling>(i);
    if ((spellings & bit_of(spelling)) != 0) members.push_back(spelling);
  }
  return members;
}

std::string_view name_of(Spelling spelling) { return spelling_names()[static_cast<size_t>(spelling)]; }

std::optional<Spelling> spelling_named(std::string_view name) {
  const auto found = std::ranges::find(spelling_names(), name);
  if (found == spelling_names().end()) return std::nullopt;
  return static_cast<Spelling>(found - spelling_names().begin());
}

Style::Style(uint64_t seed, Spellings allowed) : seed_(seed) {
  for (const Spelling spelling : members_of(seed == 0 ? 0 : allowed)) {
    if (draw_for(seed, spelling) % 100 < percentages[static_cast<size_t>(spelling)]) chosen_ |= bit_of(spelling);
  }
}

bool Style::uses(Spelling spelling, uint64_t kind) const { return uses(spelling) && draw(spelling, kind) % 100 < 50; }

uint64_t Style::draw(Spelling spelling, uint64_t kind) const { return mix(draw_for(seed_, spelling), kind); }

}  // namespace lockstep::glsl
