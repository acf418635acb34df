// Freedoms of an implementation that the reference run does not follow. Vulkan's are RelaxedPrecision, the scope and
// strength of synchronization, which invocations share a subgroup, and how often a vertex is shaded. OpenCL's is to
// forbid irreducible control flow. A result that matches the reference is legal all the same, so they matter only once
// an outside compiler is about to be blamed.
#pragma once

#include "oracle/target.h"

namespace lockstep {

bool may_have_an_excuse(const Verdict& verdict, const Target& target);

// What the target itself is free to choose, if that may explain the finding. Empty if nothing does.
std::string_view choice_that_explains(const Verdict& finding, const Test& test, const Target& target, Rules rules);

struct TightTest {
  Test test;
  std::string_view freedom;  // One of those that were taken away.
};

// The test with the freedoms that its shaders grant taken away. None if they grant none.
std::optional<TightTest> without_freedoms(const Test& test);

}  // namespace lockstep
