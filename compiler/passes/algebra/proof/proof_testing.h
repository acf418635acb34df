// Shows that a rule is right, as strongly as Z3 allows. docs/internals/algebra.md says what each outcome means.
#pragma once

#include <string>

#include "compiler/passes/algebra/matcher.h"

namespace lockstep::testing {

// Those that show a rule to be right come first, strongest first.
enum class Shown : uint8_t { proved, proved_on_reals, proved_on_halves, enumerated_on_halves, refuted, neither };

std::string_view name_of(Shown shown);

struct Proof {
  Shown shown = Shown::neither;
  bool has_floats = false;
  std::string problem;  // A counterexample, or what stands in the way.
};

Proof prove(const passes::ParsedRule& rule);

}  // namespace lockstep::testing
