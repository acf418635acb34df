// The difference between two listings of one program.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "oracle/verdict.h"

namespace lockstep {

// A unified diff without file headers; empty if nothing differs. Listings number values (%7), blocks (^3) and labels
// (L12) by position, so one new instruction would change every later line. The later listing is therefore renumbered
// first: what both have keeps its earlier number, and what is new gets an unused one.
std::string listing_diff(std::string_view before, std::string_view after, size_t context_lines = 3);

struct CodeLine {
  char mark = ' ';  // In a diff also '-', '+', or '@' for the head of a hunk.
  std::string text;
  bool first_wrong = false;
};

// The code to show for the blamed stage: its diff, or else the one listing that there is. No lines if there is neither.
struct StageCode {
  std::string_view verb;  // What the stage did to it: "changed", "made" or "was given".
  bool is_diff = false;
  std::vector<CodeLine> lines;

  std::string text() const;
};

StageCode stage_code(const Verdict& finding, size_t context_lines);

// Whether the stage was given source and made SPIR-V. Its code is then only what it made.
bool compiles_source(const Verdict& finding);

}  // namespace lockstep
