// What a stage did to SPIR-V, read from the listings on either side of it. Instructions are named as in the
// specification, and those that every shader has, such as loads, are left out. Other listings have no instructions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "oracle/verdict.h"

namespace lockstep {

struct CodeChange {
  std::vector<std::string> removed, added;  // Those of which there are fewer, or more. One that nothing uses is gone.
  bool folds_constants = false;             // All that went was computed from constants, and nothing came.
  std::string_view misread_as;  // "signed" or "unsigned", if the wrong word is the minimum or maximum in that sense.

  std::vector<std::string> marked() const;  // For `Cause::edit`.
};

CodeChange change_in(const Verdict& finding);

std::vector<std::string> instructions_in(std::string_view listing);  // Sorted, each once.

}  // namespace lockstep
