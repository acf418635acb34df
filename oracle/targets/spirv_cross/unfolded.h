// GLSL that leaves a front end nothing to fold. It means what the text that it was made from means, so if the two give
// different results, the front end has folded something wrongly.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace lockstep {

// In the body of a function, each literal and each global constant `c` becomes `(0, c)`, which is no constant
// expression. Labels of cases stay, and so does a lone size or index in brackets. Lines keep their numbers, from 1.
// Many built-in functions ask for a constant too: the caller learns those `kept_lines` from the front end's errors.
std::string with_nothing_to_fold(std::string_view glsl, const std::set<size_t>& kept_lines = {});

}  // namespace lockstep
