#include "tests/program_testing.h"

#include <filesystem>
#include <sstream>

#include "support/paths_testing.h"

namespace lockstep::testing {

std::string ProgramTest::program() { return build_path("lockstep"); }

ProcessResult ProgramTest::lockstep(Words arguments) {
  arguments.insert(arguments.begin(), program());
  ProcessResult result = run_process(arguments, 600).or_throw();
  EXPECT_TRUE(result.signal == 0 && !result.timed_out) << result.ending();
  return result;
}

std::vector<nlohmann::json> ProgramTest::json_of(Words arguments, int exit_status) {
  arguments.emplace_back("--json");
  const ProcessResult result = lockstep(arguments);
  EXPECT_EQ(result.exit_status, exit_status) << result.out << result.err;
  // Beside a finding, the status would not show it.
  EXPECT_TRUE(exit_status != 1 || !contains(result.err, "lockstep: internal error")) << result.err;
  std::vector<nlohmann::json> objects;
  std::istringstream lines(result.out);
  for (std::string line; std::getline(lines, line);) objects.push_back(nlohmann::json::parse(line));
  return objects;
}

void ProgramTest::expect_refusal(const Words& arguments, int exit_status, const std::string& message) {
  SCOPED_TRACE(::testing::PrintToString(arguments));
  const ProcessResult result = lockstep(arguments);
  EXPECT_EQ(result.exit_status, exit_status);
  EXPECT_TRUE(contains(result.err, message));
  EXPECT_EQ(result.out, "");
}

std::string ProgramTest::write(const std::string& name, const std::string& contents) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  write_file(path(name), contents).or_throw();
  return path(name);
}

::testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "'" << part << "' is not in:\n" << text;
}

}  // namespace lockstep::testing
