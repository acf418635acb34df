// Asks the reference run which values one result may have, and tries the edges of a bound on it.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "interpreter/dialect.h"
#include "interpreter/ir/expectation.h"
#include "interpreter/rules.h"

namespace lockstep::testing {

// `body` is IR that defines the float %f, of that many bits. Gives nothing if any value is legal.
std::optional<interpreter::FloatSet> legal_floats(const std::string& body, unsigned bits, Rules rules,
                                                  Dialect dialect = {});

// The outermost floats within `error` of `real` are legal, and the first ones beyond `slack` times that error are not.
::testing::AssertionResult has_edges(const std::optional<interpreter::FloatSet>& legal, unsigned bits, long double real,
                                     long double error, double slack = 1);

long double ulp_of(long double real, unsigned bits);

}  // namespace lockstep::testing
