// The samples of legal and illegal results, through the program and a real command.
#include "support/paths_testing.h"
#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

class CommandVerdicts : public StandInTest {
 protected:
  static std::string sample(const std::string& name) { return source_path("oracle/targets/verdicts/" + name); }
  int status_of(const std::string& name, const std::string& fault) const {
    return lockstep(Words{"check", sample(name)} + testing(build("new", fault))).exit_status;
  }
};

TEST_F(CommandVerdicts, AToolMustKeepRemaindersAndRoundingModes) {
  EXPECT_EQ(status_of("loose-smod.amber", ""), 0);
  EXPECT_EQ(status_of("loose-smod.amber", "edit s/OpSMod/OpSRem/"), 1);
  EXPECT_EQ(status_of("loose-rtz.amber", ""), 0);
  EXPECT_EQ(status_of("loose-rtz.amber", "edit s/RoundingModeRTZ/RoundingModeRTE/"), 1);
}

TEST_F(CommandVerdicts, StepOfAPreservedNanIsZeroOrOne) {
  ASSERT_TRUE(
      lockstep({"compile", sample("vk-preserve-step-legal.comp"), "--emit", "spirv", "-o", "legal.spv"}).succeeded());
  EXPECT_EQ(status_of("vk-preserve-step.amber", ""), 0);
  EXPECT_EQ(status_of("vk-preserve-step.amber", "in=" + path("legal.spv")), 0);
  EXPECT_EQ(status_of("vk-preserve-step.amber", R"(edit 's/Step (%[0-9]+) (%[0-9]+)/FAbs \2/')"), 1);
}

}  // namespace
}  // namespace lockstep::testing
