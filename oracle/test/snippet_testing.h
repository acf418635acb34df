// Tests made from a few lines of IR.
#pragma once

#include <string>
#include <vector>

#include "oracle/test/test.h"

namespace lockstep::testing {

// One dispatch of `body`, in which `@words`, `@floats` and `@doubles` are views of one buffer that starts as `words`.
Test snippet(const std::string& body, const std::vector<uint32_t>& words, uint32_t groups = 1);

std::vector<uint32_t> words_of(const Bytes& bytes);

}  // namespace lockstep::testing
