// Runs build/lockstep as a user would, in a scratch folder.
#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/files.h"
#include "support/process.h"

namespace lockstep::testing {

using Words = std::vector<std::string>;

class ProgramTest : public ::testing::Test {
 protected:
  static std::string program();
  static ProcessResult lockstep(Words arguments);
  // Expects that exit status, and gives the objects that were printed.
  static std::vector<nlohmann::json> json_of(Words arguments, int exit_status);
  // Expects that exit status, and `message` on standard error with nothing on standard output.
  static void expect_refusal(const Words& arguments, int exit_status, const std::string& message);

  std::string path(const std::string& name) const { return folder_.file(name); }
  std::string write(const std::string& name, const std::string& contents) const;  // Gives its path.

 private:
  TemporaryFolder folder_;
};

::testing::AssertionResult contains(const std::string& text, const std::string& part);

}  // namespace lockstep::testing
