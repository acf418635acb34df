// Replays corpus/outside/ on the tools that are installed. Its README describes the header of a test.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "compiler/spirv/needs_testing.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "oracle/targets/newest.h"
#include "support/files.h"
#include "support/paths_testing.h"
#include "support/process.h"

namespace lockstep {
namespace {

using Words = std::vector<std::string>;

// The rest of the comment "KEY: ", or nothing.
std::string field(const std::string& text, const std::string& key) {
  const size_t line = std::min(text.find("\n# " + key + ": "), text.find("\n; " + key + ": "));
  if (line == std::string::npos) return "";
  const size_t start = line + key.size() + 5;
  return text.substr(start, text.find('\n', start) - start);
}

std::vector<std::string> known_bugs() {
  Words files = testing::source_files("corpus/outside", ".amber");
  for (std::string& kernel : testing::source_files("corpus/outside", ".ir")) files.push_back(std::move(kernel));
  return files;
}

TEST(OutsideBugs, SelfHasNone) {
  const auto self = make_target("self").or_throw();
  ASSERT_GE(known_bugs().size(), 8U);
  for (const std::string& path : known_bugs()) {
    const Verdict verdict = check(load_test(path).or_throw(), *self);
    EXPECT_EQ(verdict.judgement, Judgement::pass) << path << ": " << verdict.message;
  }
}

class OutsideBug : public ::testing::TestWithParam<std::string> {};

TEST_P(OutsideBug, IsFoundInTheVersionsThatHaveIt) {
  const std::string text = read_file(GetParam()).or_throw(), spec = field(text, "target"),
                    cure = field(text, "unless the CPU has");
  const Words finding = split_words(field(text, "finding")).or_throw();
  ASSERT_GT(finding.size(), 3U);
  if (!cure.empty() && read_file("/proc/cpuinfo")->find(cure) != std::string::npos)
    GTEST_SKIP() << "this CPU has " << cure;
  if (spec == "igc") testing::needs_ocloc();
  if (spec == "opencl:pocl") testing::needs_opencl_c();  // For llvm-spirv.

  const bool is_driver = spec == "vulkan" || spec == "anv" || spec == "igc";
  const double timeout = is_driver && finding[0] == "hang" ? 2 : TargetOptions().timeout;
  std::string others;
  bool was_tried = false;
  Words tools{""};
  if (spec == "glslang") tools.emplace_back("glslangValidator");
  if (spec.starts_with("spirv-opt")) tools.emplace_back("spirv-opt");
  for (const std::string& tool : tools) {
    auto made = make_target(spec == "vulkan" ? "vulkan:lavapipe" : spec, {}, tool, timeout);
    if (!made && (spec == "vulkan:swiftshader" || spec.starts_with("opencl:") || spec.starts_with("cmd:")))
      GTEST_SKIP() << made.error().message;
    const auto target = std::move(made).or_throw();
    const std::string description = target->description();
    const auto is_installed = [&](const std::string& version) {
      return description.find(version) != std::string::npos;
    };
    if (std::none_of(finding.begin() + 3, finding.end(), is_installed)) {
      others += "\n  " + description;
      continue;
    }
    was_tried = true;
    const Verdict verdict = check(load_test(GetParam()).or_throw(), *target);
    EXPECT_EQ(name_of(verdict.kind), finding[0]) << description << ": " << verdict.message;
    EXPECT_EQ(verdict.blame, finding[1]) << description;
  }
  if (!was_tried) GTEST_SKIP() << "the bug is not known in what is installed:" << others;
}

class IntelBug : public OutsideBug {};

std::vector<std::string> intel_bugs() {
  Words files = known_bugs();
  std::erase_if(files, [](const std::string& path) {
    const std::string spec = field(read_file(path).or_throw(), "target");
    return spec != "anv" && spec != "igc";
  });
  return files;
}

// Only the program can load a driver that brings its own C library.
TEST_P(IntelBug, IsFoundInTheNewestCompiler) {
  const std::string text = read_file(GetParam()).or_throw(), spec = field(text, "target");
  const Words finding = split_words(field(text, "finding")).or_throw();
  const Result<std::string> path = path_or_newest(std::string(newest_name), "versions");
  const std::string versions = path ? read_file(*path).or_throw() : "";
  const auto is_newest = [&](const std::string& version) { return versions.find(' ' + version) != std::string::npos; };
  if (std::none_of(finding.begin() + 3, finding.end(), is_newest))
    GTEST_SKIP() << "the bug is not known in what ci/newest has unpacked";
  const ProcessResult result = run_process({testing::build_path("lockstep"), "check", GetParam(), "--target", spec,
                                            "--tool", "@newest", "--timeout", finding[0] == "hang" ? "2s" : "10s"},
                                           120)
                                   .or_throw();
  EXPECT_EQ(result.exit_status, 1);
  EXPECT_NE(result.out.find(": " + finding[0] + " in " + finding[1] + ": "), std::string::npos)
      << result.out << result.err;
}

std::string name_of_case(const ::testing::TestParamInfo<std::string>& file) {
  std::string name = std::filesystem::path(file.param).stem();
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Corpus, OutsideBug, ::testing::ValuesIn(known_bugs()), name_of_case);
INSTANTIATE_TEST_SUITE_P(Corpus, IntelBug, ::testing::ValuesIn(intel_bugs()), name_of_case);

}  // namespace
}  // namespace lockstep
