// Campaign folders, end to end: resuming, mishaps, merging, and what is known beforehand.
#include "reports/findings/folder.h"

#include <fmt/format.h>

#include <filesystem>

#include "reports/findings/baseline.h"
#include "reports/store.h"
#include "support/paths_testing.h"
#include "support/random.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

using nlohmann::json;
namespace fs = std::filesystem;

const std::string plants = "phi-swap,fneg64-keeps-nan";

// What must be equal however a campaign was split up.
json outcome(const json& result) {
  json essence{{"tests", result["tests"]}, {"inconclusive", result["inconclusive"]}};
  for (const json& finding : result["findings"]) {
    essence[finding["blame"].get<std::string>()].push_back({finding["hits"], finding["hit_tests"], finding["test"]});
  }
  return essence;
}

std::map<std::string, std::string> snapshot(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && entry.path().filename() != ".lock")
      files[entry.path()] = read_file(entry.path()).or_throw();
  }
  return files;
}

class Folders : public ProgramTest {
 protected:
  Words fuzz(const std::string& out, int count, const Words& more = {}) const {
    Words words{"fuzz",  "--seed", "4", "--plant", plants, "--no-reduce", "--count", std::to_string(count),
                "--out", path(out)};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }
  // The campaign may be too short to find anything.
  static json result_of(Words words) {
    words.emplace_back("--json");
    const ProcessResult result = lockstep(words);
    const json summary = json::parse(result.out, nullptr, false);
    EXPECT_TRUE(summary.is_object()) << result.err;
    EXPECT_EQ(result.exit_status, summary.at("findings").empty() ? 0 : 1) << result.err;
    return summary;
  }
  Words as_command(Words words) const {
    words.insert(words.begin(), {"env", "TMPDIR=" + path(""), build_path("lockstep")});
    return words;
  }
  std::string record_of(const std::string& out, const json& result) const {
    return path(out + '/' + result["campaign"].get<std::string>() + ".campaign.json");
  }
};

TEST_F(Folders, ALargerCountResumesAndAReachedOneReportsAgain) {
  const json whole = result_of(fuzz("whole", 60));
  ASSERT_FALSE(whole["findings"].empty());
  const json part = result_of(fuzz("out", 25));
  const json resumed = result_of(fuzz("out", 60));
  EXPECT_EQ(resumed["resumed_tests"], 25);
  EXPECT_EQ(outcome(resumed), outcome(whole));
  EXPECT_EQ(resumed["unreached_rules"], whole["unreached_rules"]);

  write_file(resumed["findings"][0]["report"], "my notes").or_throw();
  const json again = result_of(fuzz("out", 60));
  EXPECT_EQ(again["resumed_tests"], 60);
  EXPECT_EQ(again["findings"], resumed["findings"]);
  EXPECT_EQ(read_file(again["findings"][0]["report"]).or_throw(), "my notes");

  EXPECT_EQ(outcome(result_of(fuzz("out", 25))), outcome(part));
  const Folder folder = read_folder(path("out")).or_throw();
  EXPECT_EQ(folder.totals.tests, 60U);
  ASSERT_EQ(folder.findings.size(), whole["findings"].size());
  EXPECT_EQ(folder.findings[0].hits, whole["findings"][0]["hits"]);
}

TEST_F(Folders, WithoutASeedTheLastCampaignGoesOnUntilItsCountIsReached) {
  const auto run = [&](const std::string& count) {
    return result_of({"fuzz", "--count", count, "--out", path("out")});
  };
  const json first = run("2"), more = run("4"), next = run("4");
  EXPECT_EQ(more["seed"], first["seed"]);
  EXPECT_EQ(more["resumed_tests"], 2);
  EXPECT_NE(next["seed"], first["seed"]);
  EXPECT_EQ(next["tests"], 4);
}

TEST_F(Folders, AnotherSeedPlantOrBuildIsAnotherCampaign) {
  const auto run = [&](const std::string& program, const std::string& seed, const Words& more = {}) {
    Words words{program, "fuzz", "--json", "--count", "2", "--seed", seed, "--out", path("out")};
    words.insert(words.end(), more.begin(), more.end());
    return json::parse(run_process(words, 60)->out)["resumed_tests"];
  };
  const std::string program = build_path("lockstep"), rebuilt = write("rebuilt", read_file(program).or_throw() + '\0');
  fs::permissions(rebuilt, fs::perms::owner_all);
  EXPECT_EQ(run(program, "1"), 0);
  EXPECT_EQ(run(program, "2"), 0);
  EXPECT_EQ(run(program, "1", {"--plant", "phi-swap"}), 0);
  EXPECT_EQ(run(rebuilt, "1"), 0);
  EXPECT_EQ(run(program, "1"), 2);
  EXPECT_EQ(read_folder(path("out"))->totals.tests, 8U);
}

TEST_F(Folders, FiftyKillsLoseNoTestAndNoFinding) {
  constexpr int endless = 1'000'000;
  const auto reducing = [&](const std::string& out, int count) {
    Words words = fuzz(out, count, {"--jobs", "2"});
    std::erase(words, "--no-reduce");
    return words;
  };
  fs::create_directory(path("out"));
  Random random(6);
  std::set<std::string> seen;
  uint64_t tests = 0;
  for (int kill = 0; kill < 50; ++kill) {
    // Most come within moments of the start. Some are later, or no reduction would ever end.
    const double seconds = random.between(20, random.percent(15) ? 900 : 200) * 1e-3;
    ASSERT_TRUE(run_process(as_command(reducing("out", endless)), seconds)->timed_out);  // By SIGKILL.
    const Folder folder = read_folder(path("out")).or_throw();
    ASSERT_EQ(folder.damaged, Words());
    ASSERT_GE(folder.totals.tests, tests);
    tests = folder.totals.tests;
    const FolderIndex index = index_folder(path("out")).or_throw();
    for (const StoredFinding& finding : index.findings) seen.insert(finding.folder);
    for (const std::string& finding : seen) ASSERT_EQ(read_finding(finding)->witness.replay, Replay::confirmed);
  }

  const auto count = static_cast<int>(tests + 60);
  const json resumed = result_of(reducing("out", count));
  EXPECT_EQ(resumed["resumed_tests"], tests);
  const json whole = result_of(fuzz("whole", count));
  const auto hits_by_pass = [](const json& result) {
    std::map<std::string, std::multiset<int>> tests_hit;
    for (const json& finding : result["findings"]) {
      for (int test : finding["hit_tests"]) tests_hit[finding["blame"]].insert(test);
      EXPECT_EQ(finding["hits"], finding["hit_tests"].size());
    }
    return std::tuple(result["tests"], result["mean_stages"], tests_hit);
  };
  EXPECT_EQ(hits_by_pass(resumed), hits_by_pass(whole));
  ASSERT_FALSE(resumed["findings"].empty());
  for (const json& finding : resumed["findings"]) {
    seen.erase(path("out/" + finding["id"].get<std::string>()));
    EXPECT_TRUE(finding["reduced"]);
    EXPECT_EQ(json_of({"check", finding["reproducer"], "--plant", plants}, 1).at(0)["blame"], finding["blame"]);
  }
  EXPECT_TRUE(seen.empty());
}

TEST_F(Folders, AFullDiskIsAnErrorAfterWhichTheCampaignResumes) {
  const json whole = result_of(fuzz("whole", 60));
  for (const std::string bytes : {"2000", "30000"}) {  // Too few for the record, and for a test.
    Words limited = as_command(fuzz("out", 60));
    limited.insert(limited.begin(), {"prlimit", "--fsize=" + bytes});
    const ProcessResult result = run_process(limited, 60).or_throw();
    EXPECT_EQ(result.exit_status, 2);
    EXPECT_TRUE(contains(result.err, "cannot write: File too large"));
    EXPECT_EQ(read_folder(path("out"))->damaged, Words());
  }
  EXPECT_EQ(outcome(result_of(fuzz("out", 60))), outcome(whole));
}

TEST_F(Folders, TheSameCampaignTwiceAtOnceIsRefused) {
  const json first = result_of(fuzz("out", 1));
  const FindingStore running = FindingStore::open(path("out"), {}).or_throw();
  ASSERT_TRUE(running.claim(first["campaign"]));
  expect_refusal(fuzz("out", 2), 2, "another process is running");
  expect_refusal({"merge", path("out"), "--out", path("out")}, 2, "is running there");
  EXPECT_EQ(result_of(fuzz("out", 2, {"--shard", "1/2"}))["tests"], 1);
}

TEST_F(Folders, ADamagedOrNewerFileIsNamedAndNothingIsHarmed) {
  const json result = result_of(fuzz("out", 60));
  const std::string finding = path("out/" + result["findings"].at(0)["id"].get<std::string>() + "/finding.json");
  for (const std::string& file : {record_of("out", result), finding}) {
    const std::string intact = read_file(file).or_throw();
    const auto with = [&](const char* field, const json& value) {
      json changed = json::parse(intact);
      changed[field] = value;
      return changed.dump();
    };
    const std::map<std::string, std::string> cases{{intact.substr(0, intact.size() / 2), "damaged: parse error"},
                                                   {std::string(100'000, '['), "damaged: it is nested too deeply"},
                                                   {with("seed", -1), "damaged: 'seed' is missing or malformed"},
                                                   {with("format", 99), "it has format 99"}};
    for (const auto& [text, complaint] : cases) {
      write_file(file, text).or_throw();
      const auto before = snapshot(path("out"));
      expect_refusal(fuzz("out", 70), 2, file + ": " + complaint);
      expect_refusal({"merge", path("out"), "--out", path("merged")}, 2, file + ": " + complaint);
      EXPECT_EQ(snapshot(path("out")), before);
      EXPECT_FALSE(fs::exists(path("merged")));
    }
    write_file(file, intact).or_throw();
  }
}

TEST_F(Folders, MergedShardsEqualOneRunHoweverOftenTheyAreGiven) {
  const json whole = result_of(fuzz("whole", 60));
  result_of(fuzz("early", 20, {"--shard", "1/3"}));
  for (const std::string shard : {"1", "2", "3"}) result_of(fuzz(shard, 60, {"--shard", shard + "/3"}));
  const auto merge = [&](const std::string& out, const Words& inputs) {
    Words words{"merge", "--out", path(out)};
    for (const std::string& input : inputs) words.push_back(path(input));
    return result_of(words);
  };
  EXPECT_TRUE(contains(merge("all", {"1", "3"})["warnings"].at(0), "of 3 shards, missing: 2"));
  const json merged = merge("all", {"2", "early", "3", "3", "all"});
  EXPECT_EQ(merged["warnings"], json::array());
  EXPECT_EQ(outcome(merged), outcome(whole));
  EXPECT_EQ(index_folder(path("all"))->findings.size(), whole["findings"].size());
  EXPECT_EQ(outcome(merge("overlapping", {"all", "whole"})), outcome(whole));
  EXPECT_EQ(outcome(result_of(fuzz("all", 70, {"--shard", "2/3"})))["tests"], 23);
  expect_refusal({"merge", source_path("docs"), "--out", path("none")}, 2, "neither a campaign nor a finding");
}

TEST_F(Folders, KnownFindingsRankLastAndDoNotFail) {
  const json all = result_of(fuzz("out", 100));
  const std::vector<StoredFinding> findings = read_folder(path("out"))->findings;
  ASSERT_GE(findings.size(), 2U);
  Baseline baseline{.path = path("known.yaml"), .target = "self"};
  baseline.bugs.push_back({.cause = findings[0].cause, .note = "reported"});
  write_baseline(baseline).or_throw();
  const json marked = result_of(fuzz("out", 100, {"--baseline", baseline.path}));
  EXPECT_EQ(marked["findings"].back()["id"], all["findings"][0]["id"]);
  EXPECT_EQ(marked["findings"].back()["known"], "reported");

  for (const StoredFinding& finding : findings) baseline.bugs.push_back({.cause = finding.cause});
  write_baseline(baseline).or_throw();
  EXPECT_EQ(lockstep(fuzz("out", 100, {"--baseline", baseline.path})).exit_status, 0);
  EXPECT_FALSE(read_finding(findings.back().folder)->known.empty());
}

TEST_F(Folders, AnAvoidedFindingIsSteeredRound) {
  const auto hits = [&](const Words& more) {
    Words words{"fuzz", "--seed", "4", "--plant", "fneg64-keeps-nan", "--count", "100", "--out", path("out")};
    words.insert(words.end(), more.begin(), more.end());
    const json findings = json_of(words, more.empty() ? 1 : 0).at(0)["findings"];
    return findings.empty() ? 0 : findings[0]["hits"].get<int>();
  };
  const int unsteered = hits({});
  EXPECT_LT(2 * hits({"--avoid", "self-wrong-result-lower_doubles"}), unsteered);
  expect_refusal({"fuzz", "--avoid", path("nothing")}, 2, "not a finding");
}

}  // namespace
}  // namespace lockstep::testing
