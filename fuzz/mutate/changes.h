// The changes that a mutant is made of. Each picks its own place, and returns false if it found none; it may have
// added dead instructions by then.
#pragma once

#include <span>
#include <string_view>

#include "fuzz/mutate/site.h"

namespace lockstep::mutate {

enum class Effect : uint8_t {
  keeps_meaning,  // The module stays valid, and every result stays as it was.
  changes_code,   // In any way: the module may become invalid, undefined or endless.
  changes_inputs,
};

struct Change {
  std::string_view name;
  Effect effect;
  uint32_t weight;
  bool (*apply)(const Site& site);
};

std::span<const Change> flow_changes();
std::span<const Change> synonym_changes();
std::span<const Change> free_changes();

const std::vector<Change>& all_changes();

}  // namespace lockstep::mutate
