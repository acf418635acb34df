// Replays corpus/: old findings stay fixed, and each planted bug has a witness that tells it from the right compiler.
#include <gtest/gtest.h>

#include "compiler/spirv/needs_testing.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "support/paths_testing.h"

namespace lockstep {
namespace {

std::vector<std::string> tests_in(std::string_view folder) {
  std::vector<std::string> files = testing::source_files(folder, "");
  std::erase_if(files, [](const std::string& file) { return !has_test_extension(file); });
  return files;
}

Verdict check_file(const std::string& path, const Plants& plants = {}) {
  return check(load_test(path).or_throw(), *make_target("self", plants).or_throw());
}

void expect_pass(const std::string& path) {
  const Verdict verdict = check_file(path);
  EXPECT_EQ(name_of(verdict.judgement), "pass") << path << ": " << verdict.blame << ": " << verdict.message;
}

TEST(Corpus, EveryRegressionPasses) {
  const std::vector<std::string> files = tests_in("corpus/regressions");
  EXPECT_FALSE(files.empty());
  for (const std::string& file : files) expect_pass(file);
}

void expect_witnesses(bool in_opencl_c) {
  std::vector<std::string> files = tests_in("corpus/witnesses");
  std::vector<BugInfo> bugs(bug_catalogue().begin(), bug_catalogue().end());
  std::ranges::sort(bugs, std::greater(), &BugInfo::id);  // One bug's name may begin with another's.
  for (const BugInfo& bug : bugs) {
    Plants plants;
    plants.add(bug.bug);
    const std::string prefix = testing::source_path("corpus/witnesses/" + std::string(bug.id));
    const size_t witnesses = std::erase_if(files, [&](const std::string& file) {
      if (!file.starts_with(prefix)) return false;
      if (file.ends_with(".cl") != in_opencl_c) return true;
      EXPECT_EQ(check_file(file, plants).blame, bug.pass) << file;
      expect_pass(file);
      return true;
    });
    EXPECT_GT(witnesses, 0U) << bug.id << " has no witness";
  }
  EXPECT_EQ(files, std::vector<std::string>()) << "are named after no bug";
}

TEST(Corpus, EveryWitnessFailsWithItsPlantAndPassesWithout) { expect_witnesses(false); }

TEST(Corpus, SoDoesEveryWitnessInOpenclC) {
  testing::needs_opencl_c();
  expect_witnesses(true);
}

}  // namespace
}  // namespace lockstep
