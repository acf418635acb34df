// What a validator objects to, without the place and the instruction that its message also gives.
#pragma once

#include <string>

#include "oracle/verdict.h"

namespace lockstep {

std::string complaint_in(const Verdict& invalid);  // "NoSignedWrap decoration may not be applied to Select"

std::string_view vulkan_rule_in(const Verdict& invalid);  // The VUID that it cites, if any.

// Whether they cite one rule, if about other opcodes, decorations or capabilities.
bool is_same_complaint(const Verdict& a, const Verdict& b);

}  // namespace lockstep
