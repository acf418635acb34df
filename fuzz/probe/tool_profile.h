// What a tool does not take, and generated tests therefore leave out. docs/reference/profiles.md describes the file.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "fuzz/probe/ingredients.h"
#include "support/result.h"

namespace lockstep {

struct ToolProfile {
  std::map<Ingredient, std::string> left_out;  // With what the tool said of a test that had it, if that is known.

  GeneratorPolicy narrowed(GeneratorPolicy policy) const;
  // A test without the forms that are left out, if one can be found, and the seed that `generate` was given for it.
  struct Draw {
    uint64_t seed = 0;
    Test test;
  };
  Draw draw(uint64_t seed, uint64_t index, const GeneratorPolicy& narrowed_policy) const;
  std::vector<std::string> names() const;  // Sorted.
  void keep_only_those_of(const ToolProfile& other);
};

// An unknown name is rejected, as one in the file at `path`.
ToolProfile profile_from(const std::vector<std::string>& names, const std::string& path);

Result<ToolProfile> read_profile(const std::string& path);
std::string profile_text(const ToolProfile& profile);

}  // namespace lockstep
