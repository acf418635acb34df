#include "support/skip_testing.h"

#include <gtest/gtest.h>

namespace lockstep::testing {

void skip_test(const std::string& reason) {
  [&] { GTEST_SKIP() << reason; }();
  // GoogleTest takes this exception to have been reported already.
  throw ::testing::AssertionException({::testing::TestPartResult::kSkip, __FILE__, __LINE__, reason.c_str()});
}

}  // namespace lockstep::testing
