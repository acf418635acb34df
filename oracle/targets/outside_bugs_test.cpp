// Replays corpus/outside/ on the tools that are installed. Its README describes the header of a test.
#include <gtest/gtest.h>

#include <algorithm>

#include "oracle/check.h"
#include "oracle/formats/formats.h"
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

void expect_finding(const std::string& path, const Words& finding, const Target& target) {
  const auto is_installed = [&](const std::string& version) {
    return target.description().find(version) != std::string::npos;
  };
  if (std::none_of(finding.begin() + 3, finding.end(), is_installed)) return;
  const Verdict verdict = check(load_test(path).or_throw(), target);
  EXPECT_EQ(name_of(verdict.kind), finding[0]) << path << ": " << verdict.message;
  EXPECT_EQ(verdict.blame, finding[1]) << path;
}

TEST(OutsideBugs, SelfHasNone) {
  const auto self = make_target("self").or_throw();
  ASSERT_GE(known_bugs().size(), 8U);
  for (const std::string& path : known_bugs()) {
    const Verdict verdict = check(load_test(path).or_throw(), *self);
    EXPECT_EQ(verdict.judgement, Judgement::pass) << path << ": " << verdict.message;
  }
}

TEST(OutsideBugs, AreFoundInTheVersionsThatHaveThem) {
  const auto lavapipe = make_target("vulkan:lavapipe").or_throw();
  const std::string cpu = read_file("/proc/cpuinfo").or_throw();
  for (const std::string& path : known_bugs()) {
    const std::string text = read_file(path).or_throw(), target = field(text, "target"),
                      cure = field(text, "unless the CPU has");
    const Words finding = split_words(field(text, "finding")).or_throw();
    ASSERT_GT(finding.size(), 3U) << path;
    if (!cure.empty() && cpu.find(cure) != std::string::npos) continue;
    if (target == "vulkan") {
      expect_finding(path, finding, *lavapipe);
      continue;
    }
    if (target == "anv" || target == "igc") {
      const double timeout = finding[0] == "hang" ? 2 : TargetOptions().timeout;
      expect_finding(path, finding, *make_target(target, {}, "", timeout).or_throw());
      continue;
    }
    for (const char* tool : {"", "spirv-opt"}) expect_finding(path, finding, *make_target(target, {}, tool).or_throw());
  }
}

}  // namespace
}  // namespace lockstep
