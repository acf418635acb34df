// Runs every NAME.test below this folder.
#include <gtest/gtest.h>

#include <cstdlib>

#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/passes/file_case_testing.h"
#include "compiler/passes/pipeline.h"
#include "support/paths_testing.h"

namespace lockstep::testing {
namespace {

// Validates and executes each stage, and stops at the first that is wrong.
class Checker : public passes::Observer {
 public:
  explicit Checker(const FileCase& test) : test_(test) {}

  bool changed(std::string_view pass, const ir::Module& module) override {
    const std::optional<ir::Violation> violation = ir::validate(module);
    const std::optional<std::string> problem = violation ? violation->message : check_runs(test_, module);
    if (problem) ADD_FAILURE() << "after " << pass << ": " << *problem << '\n' << ir::print(module);
    return !problem;
  }

 private:
  const FileCase& test_;
};

std::string where(const FileCase& test) { return test.path + ':' + std::to_string(test.line) + ": " + test.title; }

// Returns whether it rewrote the case.
bool check_case(FileCase& test, bool may_bless) {
  SCOPED_TRACE(where(test));
  EXPECT_FALSE(test.passes.empty() || test.runs.empty()) << "a case needs a passes: line and a run: line";
  ir::Module module = test.before();
  if (const auto problem = check_runs(test, module)) {
    ADD_FAILURE() << "before any pass: " << *problem;
    return false;
  }
  Checker checker(test);
  if (!passes::run_passes(module, test.passes, test.options, {}, checker)) return false;
  const Result<std::string> expected = guarded([&] { return ir::print(test.after()); });
  if (may_bless && (!expected || *expected != ir::print(module))) {
    bless(test, module);
    return true;
  }
  EXPECT_EQ(*expected, ir::print(module));
  return false;
}

std::string file_name(const ::testing::TestParamInfo<std::string>& file) {
  const size_t start = file.param.rfind('/') + 1;
  return file.param.substr(start, file.param.rfind('.') - start);
}

std::vector<std::string> structural_files() {
  std::vector<std::string> files;
  for (const char* folder : {"compiler/passes/control", "compiler/passes/ssa", "compiler/passes/variables"}) {
    for (const std::string& file : source_files(folder, ".test")) files.push_back(file);
  }
  return files;
}

using PassFile = ::testing::TestWithParam<std::string>;

TEST_P(PassFile, ChangesAsWrittenAndComputesTheSame) {
  std::vector<FileCase> cases = read_cases(GetParam());
  ASSERT_FALSE(cases.empty());
  bool rewritten = false;
  for (FileCase& test : cases) rewritten |= check_case(test, std::getenv("LOCKSTEP_BLESS") != nullptr);
  if (rewritten) write_cases(GetParam(), cases);
}

INSTANTIATE_TEST_SUITE_P(Passes, PassFile, ::testing::ValuesIn(source_files("compiler/passes", ".test")), file_name);

// These cases have one legal result each, so no pass may change it.
using ExactFile = ::testing::TestWithParam<std::string>;

TEST_P(ExactFile, SurvivesEveryPassAndAnyOrder) {
  const std::vector<std::string_view> all = passes::pass_names();
  Random random(1);
  for (const FileCase& test : read_cases(GetParam())) {
    SCOPED_TRACE(where(test));
    const ir::Module original = test.before();
    Checker checker(test);
    ir::Module module = original;
    EXPECT_TRUE(passes::run_pipeline(module, {}, {}, checker));
    for (std::string_view first : all) {
      std::vector<std::string> names{std::string(first)};
      while (names.size() < 8) names.emplace_back(random.pick(all));
      module = original;
      ASSERT_TRUE(passes::run_passes(module, names, {}, {}, checker)) << ::testing::PrintToString(names);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Passes, ExactFile, ::testing::ValuesIn(structural_files()), file_name);

}  // namespace
}  // namespace lockstep::testing
