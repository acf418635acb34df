// Campaigns, end to end.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "compiler/bugs.h"
#include "support/paths_testing.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

using nlohmann::json;

class Fuzz : public ProgramTest {
 protected:
  json campaign(const std::string& out, Words options, int exit_status) const {
    options.insert(options.begin(), {"fuzz", "--seed", "1", "--out", path(out)});
    return json_of(options, exit_status).at(0);
  }
  static std::string contents(const json& file) { return read_file(file).or_throw(); }
};

class PlantedBug : public Fuzz, public ::testing::WithParamInterface<size_t> {};

TEST_P(PlantedBug, IsFoundBlamedAndReduced) {
  const BugInfo& bug = bug_catalogue()[GetParam()];
  const std::string plant(bug.id);
  const json result = campaign("it's out", {"--plant", plant, "--count", "5000", "--max-findings", "1"}, 1);
  ASSERT_EQ(result["findings"].size(), 1U);
  const json& finding = result["findings"][0];
  EXPECT_EQ(finding["blame"], bug.pass);
  EXPECT_EQ(finding["replay"], "confirmed");
  EXPECT_LE(finding["instructions"], bug.bug == Bug::fneg64_keeps_nan ? 10 : 40);
  EXPECT_EQ(lockstep({"check", finding["reproducer"]}).exit_status, 0);

  const std::string report = contents(finding["report"]);
  EXPECT_TRUE(contains(report, "```diff"));
  const size_t command = report.find("```sh\n") + 6;
  const ProcessResult replay =
      run_process({"sh", "-c", report.substr(command, report.find('\n', command) - command)}, 60).or_throw();
  EXPECT_EQ(replay.exit_status, 1) << replay.err;
  EXPECT_TRUE(contains(replay.out, fmt::format("{} in {}", finding["kind"].get<std::string>(), bug.pass)));

  const ProcessResult again = lockstep({"gen", "--seed", "1", "--index", finding["test"].dump()});
  const std::string file = write(again.out.starts_with("#!amber") ? "again.amber" : "again.ir", again.out);
  EXPECT_EQ(json_of({"check", file, "--plant", plant}, 1).at(0)["blame"], bug.pass);
}

// The first four of the catalogue. Each bug has a witness in corpus/, and tools/detection runs campaigns for all.
INSTANTIATE_TEST_SUITE_P(Catalogue, PlantedBug, ::testing::Range<size_t>(0, 4), [](const auto& instance) {
  std::string name(bug_catalogue()[instance.param].id);
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
});

TEST_F(Fuzz, FindsNothingWithoutAPlant) {
  const json result = campaign("out", {"--count", "100"}, 0);
  EXPECT_EQ(result["tests"], 100);
  EXPECT_LE(result["inconclusive"], 4);
  EXPECT_EQ(result["unsupported"], 0);
  EXPECT_EQ(result["findings"], json::array());
  EXPECT_GT(result["mean_stages"], 20);
  EXPECT_GT(result["seconds"], 0);
  EXPECT_LT(result["unreached_rules"].size(), campaign("out", {"--count", "1"}, 0)["unreached_rules"].size());
  EXPECT_TRUE(std::filesystem::exists(path("out/report.html")));
}

const Words unreduced_campaign{"--plant", "phi-swap,fneg64-keeps-nan", "--count", "101", "--no-reduce"};

Words with(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

TEST_F(Fuzz, ResultsDoNotDependOnJobs) {
  std::vector<json> results;
  for (const std::string jobs : {"1", "5"}) {
    json& result = results.emplace_back(campaign(jobs, with(unreduced_campaign, {"--jobs", jobs}), 1));
    result.erase("seconds");
    for (json& finding : result["findings"]) {
      finding["reproducer"] = contents(finding["reproducer"]);
      finding.erase("report");
    }
  }
  EXPECT_EQ(results[0], results[1]);
}

TEST_F(Fuzz, ShardsAddUpToTheWhole) {
  const auto totals = [&](int shards) {
    std::map<std::string, uint64_t> sums;
    for (int shard = 1; shard <= shards; ++shard) {
      const Words options{"fuzz",  "--json",    "--seed",  "1",
                          "--out", path("out"), "--shard", fmt::format("{}/{}", shard, shards)};
      const json result = json::parse(lockstep(with(options, unreduced_campaign)).out);
      for (const char* count : {"tests", "inconclusive", "unsupported"}) sums[count] += result[count].get<uint64_t>();
      for (const json& finding : result["findings"]) sums[finding["blame"]] += finding["hits"].get<uint64_t>();
    }
    return sums;
  };
  const auto whole = totals(1);
  EXPECT_EQ(whole.at("tests"), 101U);
  EXPECT_GT(whole.size(), 3U);
  EXPECT_EQ(totals(3), whole);
}

TEST_F(Fuzz, ASecondCampaignLeavesTheFirstOnesFindingsAlone) {
  const Words options = with(unreduced_campaign, {"--max-findings", "1"});
  const json first = campaign("out", options, 1)["findings"][0];
  write_file(first["report"], "my notes").or_throw();
  const json second = campaign("out", with(options, {"--fresh"}), 1)["findings"][0];
  EXPECT_NE(first["id"], second["id"]);
  EXPECT_EQ(contents(first["report"]), "my notes");
  EXPECT_EQ(contents(first["reproducer"]), contents(second["reproducer"]));
  EXPECT_EQ(json::parse(contents(path("out/" + second["id"].get<std::string>() + "/finding.json")))["format"], 1);
}

TEST_F(Fuzz, RefusesAnUnwritableFolderBeforeAnyWork) {
  expect_refusal({"fuzz", "--time", "1h", "--out", write("file", "") + "/out"}, 2, "cannot write findings");
}

TEST_F(Fuzz, CannotJudgeWithoutTests) { EXPECT_EQ(campaign("out", {"--count", "1", "--shard", "2/2"}, 3)["tests"], 0); }

TEST_F(Fuzz, StopsAtItsTimeLimit) { EXPECT_GE(campaign("out", {"--time", "700ms"}, 0)["seconds"], 0.7); }

TEST_F(Fuzz, AnInterruptStillGivesTheSummary) {
  // timeout(1) signals the whole process group, as a terminal does.
  const ProcessResult result = run_process({"timeout", "--preserve-status", "--signal=INT", "1", build_path("lockstep"),
                                            "fuzz", "--seed", "1", "--time", "1h", "--json", "--out", path("out")},
                                           60)
                                   .or_throw();
  EXPECT_TRUE(result.succeeded()) << result.ending();
  const json summary = json::parse(result.out);
  EXPECT_EQ(summary["interrupted"], true);
  EXPECT_EQ(summary["findings"], json::array());
  EXPECT_TRUE(std::filesystem::exists(path("out/report.html")));
}

}  // namespace
}  // namespace lockstep::testing
