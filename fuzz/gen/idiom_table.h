// Expressions that people and other compilers write, as text: an operation's name and its operands in parentheses.
//
//   a b c    integers          p q r    booleans          x y z    floats          s t    32-bit counts
//   C D      any constant      P        a power of two    M        low bits set    S      the sign bit
//   K L      constant counts   B        a multiple of 8   N        the width       H      N - 1
//   W        N - K             U        2^K               J        2^K - 1         V      -2^K
//
// A letter stands for one value throughout, and a number for itself. A conversion gives the idiom's own integer or
// float type unless a suffix such as `.8` names a width. A prefix such as `32:` fixes the width of the integers.
#pragma once

#include <span>
#include <string_view>

namespace lockstep::gen {

// Each string holds several, with spaces between them.
std::span<const std::string_view> integer_idioms();
std::span<const std::string_view> float_idioms();
std::span<const std::string_view> approximate_idioms();  // Their floats are positive and moderate.

}  // namespace lockstep::gen
