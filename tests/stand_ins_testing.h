// Shell scripts that stand in for builds of a compiler from SPIR-V to SPIR-V.
#pragma once

#include "tests/program_testing.h"

namespace lockstep::testing {

inline Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

class StandInTest : public ProgramTest {
 protected:
  // Each test runs in its own folder, so that the gate's default corpus is the test's too.
  void SetUp() override;
  void TearDown() override;

  std::string script(const std::string& name, const std::string& text) const;  // Gives its path.

  // A compiler that runs `fault` and then copies its input "$1" to its output "$2". The fault may use these:
  //   chosen     true for three inputs in ten
  //   one_in N   true by chance
  //   run_number prints how often this build has asked for it, or 0 while lockstep tries what it takes
  //   edit SED   makes that change to the assembly, and ends
  std::string build(const std::string& name, const std::string& fault) const;

  static Words testing(const std::string& tool) { return {"--target", "cmd:tool {in} {out}", "--tool", tool}; }
  std::string generated_tests(unsigned count) const;  // Gives their folder.

 private:
  std::string started_in_;
};

}  // namespace lockstep::testing
