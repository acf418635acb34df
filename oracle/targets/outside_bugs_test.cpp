// The tests of corpus/outside/ are sound. tools/ledger replays them on the compilers that they are about.
#include <gtest/gtest.h>

#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "support/paths_testing.h"

namespace lockstep {
namespace {

TEST(OutsideBugs, SelfHasNone) {
  const auto self = make_target("self").or_throw();
  for (const char* extension : {".amber", ".ir"}) {
    const std::vector<std::string> files = testing::source_files("corpus/outside", extension);
    ASSERT_GE(files.size(), 8U);
    for (const std::string& path : files) {
      const Verdict verdict = check(load_test(path).or_throw(), *self);
      EXPECT_EQ(verdict.judgement, Judgement::pass) << path << ": " << verdict.message;
    }
  }
}

}  // namespace
}  // namespace lockstep
