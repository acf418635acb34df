// What a stage did, read from the listings on either side of it. SPIR-V instructions are named as in the
// specification, and those that every shader has, such as loads, are left out.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "oracle/verdict.h"

namespace lockstep {

struct CodeChange {
  using Turns = std::set<std::pair<std::string, std::string>>;

  std::vector<std::string> removed, added;  // Those of which there are fewer, or more. One that nothing uses is gone.
  Turns turned;                             // Results that one instruction gave, and then another.
  bool folds_constants = false;             // All that went was computed from constants, and nothing came.
  std::string_view misread_as;  // "signed" or "unsigned", if the wrong word is the minimum or maximum in that sense.

  std::vector<std::string> marked() const;  // For `Cause::edit`.
};

CodeChange change_in(const Verdict& finding);

// The same as `marked`, for listings of our own IR: "+vec", "-store_at".
std::vector<std::string> edit_of_ir(const Verdict& finding);

// Sorted, each once, with the declarations that few shaders have.
std::vector<std::string> instructions_in(std::string_view listing);

}  // namespace lockstep
