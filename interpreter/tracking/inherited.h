// Vulkan's "inherited" accuracy: the worst error of an operation's formula is legal on both sides of the real result.
//
// The reference run learns a macro's range by executing its formula. For a polynomial, the bound on the tree is already
// the same on both sides. Where the formula bends, as acos does near 1, the range is lopsided and must be mirrored.
#pragma once

#include "interpreter/tracking/tags.h"

namespace lockstep::interpreter {

// The real result lies somewhere in the range, so the range grows by its own width at each end.
Tag with_error_on_both_sides(Tag result, Facts& facts);

}  // namespace lockstep::interpreter
