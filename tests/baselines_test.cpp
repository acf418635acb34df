// The baselines that come with lockstep.
#include "reports/findings/baseline.h"
#include "support/paths_testing.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

using Baselines = ProgramTest;

TEST_F(Baselines, EachOpensNamesTestsThatExistAndIsFoundByItsTool) {
  const Words files = source_files("corpus/baselines", ".json");
  ASSERT_GE(files.size(), 8U);
  for (const std::string& file : files) {
    const std::string target = nlohmann::json::parse(read_file(file).or_throw())["target"];
    const Result<Baseline> baseline = read_baseline(file, target);
    ASSERT_TRUE(baseline) << baseline.error().message;
    for (const KnownBug& bug : baseline->bugs) {
      EXPECT_TRUE(bug.test.empty() ? !bug.note.empty() : bool(read_file(baseline->test_path(bug)))) << bug.name();
    }
    EXPECT_EQ(find_baseline(source_path("corpus/baselines"), target, "a build of " + baseline->tool), file);
  }
  EXPECT_EQ(find_baseline(source_path("corpus/baselines"), "spirv-opt", "SPIRV-Tools v1999.1"), "");
  EXPECT_NE(find_baseline(source_path("corpus/baselines"), "spirv-opt", "SPIRV-Tools 2026.4, built in"), "");
  EXPECT_EQ(find_baseline(path("missing"), "anv", "Mesa 22.3.6"), "");
}

}  // namespace
}  // namespace lockstep::testing
