// What users stored with a release opens whole. The files in samples/release-0.1.0 were written by that program.
#include <filesystem>

#include "reports/findings/folder.h"
#include "support/paths_testing.h"
#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

using nlohmann::json;

const std::string own = "campaigns/self-wrong-result-lower_doubles", outside = "campaigns/spirv-opt-wrong-result-ccp";

class Release : public StandInTest {
 protected:
  void SetUp() override {
    StandInTest::SetUp();
    std::filesystem::copy(source_path("tests/samples/release-0.1.0"), path(""),
                          std::filesystem::copy_options::recursive);
  }
  static json json_in(const std::string& file) { return json::parse(read_file(file).or_throw()); }

  // Fields may be added at any depth.
  static void expect_kept(const json& old, const json& now, const std::string& where) {
    if (!old.is_structured()) {
      EXPECT_EQ(old, now) << where;
      return;
    }
    ASSERT_TRUE(old.is_object() || old.size() == now.size()) << where;
    for (const auto& item : old.items()) {
      const json& counterpart = old.is_object() ? now.at(item.key()) : now.at(std::stoul(item.key()));
      expect_kept(item.value(), counterpart, where + '/' + item.key());
    }
  }
};

TEST_F(Release, AMergeKeepsEveryFieldAndFileOfItsFolder) {
  const json merged = json_of({"merge", "campaigns", "--out", "merged"}, 1).at(0);
  EXPECT_EQ(merged["tests"], 246 + 21);
  EXPECT_EQ(merged["findings"].size(), 2U);
  EXPECT_EQ(merged["warnings"], json::array());
  for (const auto& entry : std::filesystem::recursive_directory_iterator("campaigns")) {
    const std::string old = entry.path(), copy = "merged" + old.substr(old.find('/'));
    if (old.ends_with(".json")) {
      expect_kept(json_in(old), json_in(copy), old);
    } else if (entry.is_regular_file() && !old.ends_with("report.md")) {
      EXPECT_EQ(read_file(old).or_throw(), read_file(copy).or_throw()) << old;
    }
  }
}

TEST_F(Release, ItsReproducersShowTheirFindings) {
  for (const std::string& file : {own + "/reproducer.amber", own + "/original.ir"}) {
    EXPECT_EQ(json_of({"check", file, "--plant", "fneg64-keeps-nan"}, 1).at(0)["blame"], "lower_doubles");
    EXPECT_EQ(lockstep({"check", file}).exit_status, 0);
  }
  for (const std::string& file : {outside + "/reproducer.amber", outside + "/original.amber"}) {
    EXPECT_EQ(json_of({"check", file, "--target", "spirv-opt"}, 1).at(0)["blame"], "ccp");
  }
}

TEST_F(Release, ItsFindingsCanBeFiledKeptAndAvoided) {
  EXPECT_TRUE(contains(lockstep({"file", outside}).out, "spirv-opt: ccp folds SMin of constants as unsigned"));
  EXPECT_TRUE(lockstep({"keep", own}).succeeded());
  const std::string before = read_file(own + "/finding.json").or_throw();
  EXPECT_TRUE(lockstep({"fuzz", "--seed", "8", "--count", "5", "--avoid", own, "--out", "campaigns"}).succeeded());
  EXPECT_EQ(read_file(own + "/finding.json").or_throw(), before);
  EXPECT_EQ(read_folder("campaigns")->campaigns.size(), 3U);
}

TEST_F(Release, ItsBaselineStillKnowsItsBug) {
  const json outcome =
      json_of({"gate", "--target", "spirv-opt:--ccp", "--baseline", "known.json", "--seed", "4", "--count", "3"}, 0)
          .at(0);
  EXPECT_EQ(outcome["cases"].at(0)["standing"], "known");
  EXPECT_TRUE(contains(outcome["cases"][0]["reason"], "signed minimum"));
}

}  // namespace
}  // namespace lockstep::testing
