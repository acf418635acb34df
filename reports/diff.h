// The difference between two listings of one program.
#pragma once

#include <string>
#include <string_view>

namespace lockstep {

// A unified diff without file headers; empty if nothing differs. Listings number values (%7), blocks (^3) and labels
// (L12) by position, so one new instruction would change every later line. The later listing is therefore renumbered
// first: what both have keeps its earlier number, and what is new gets an unused one.
std::string listing_diff(std::string_view before, std::string_view after, size_t context_lines = 3);

}  // namespace lockstep
