// A second look at a program whose compilation went wrong.
#pragma once

#include <functional>
#include <optional>

#include "oracle/judge/failure.h"

namespace lockstep {

// A correct pass can expose what an earlier one allowed: undefined behaviour, or a wider set of results. If so, this
// moves the blame to the first stage that allows it.
void blame_first_cause(Failure& failure, Verdict& verdict);

// If the blamed stage applied rules, names the one whose application first makes the code wrong, or allows what went
// wrong. A rule that merely prepares the pattern for a wrong one leaves code that `is_right`, and so is not named.
void blame_rule(const Failure& failure, Verdict& verdict, const std::function<bool(const ir::Module&)>& is_right);

// The SPIR-V of the stage that went wrong; empty if it has none.
spirv::Binary spirv_of_failed_stage(const Failure& failure);

// Fills in the stage names, the listings around the blamed stage, and its first wrong value.
void add_listings(const Failure& failure, Verdict& verdict);

}  // namespace lockstep
