// fuzz --corpus, end to end.
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

using FuzzCorpus = ProgramTest;

constexpr const char* straight_shader = R"(#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint x[8]; uint y[4]; };
void main() {
  uint id = gl_LocalInvocationIndex, a = x[id], b = x[id + 4];
  y[id] = (a * 3 + b) ^ (b << 2);
}
)";

// The shader has no loop.
TEST_F(FuzzCorpus, FindsABugThatNoFileShowsAndNamesTheFile) {
  const std::string plant = "reverse-walk-skips-loop", shader = write("straight.comp", straight_shader);
  write("broken.comp", "#version 450\nvoid main() { oops }\n");
  EXPECT_EQ(lockstep({"check", shader, "--plant", plant}).exit_status, 0);

  const ProcessResult result = lockstep({"fuzz", "--corpus", path(""), "--plant", plant, "--seed", "1", "--count",
                                         "500", "--max-findings", "1", "--out", path("out"), "--json"});
  ASSERT_EQ(result.exit_status, 1) << result.err;
  EXPECT_TRUE(contains(result.err, "not mutated: " + path("broken.comp") + ":2"));
  const nlohmann::json summary = nlohmann::json::parse(result.out);
  EXPECT_EQ(summary["inconclusive"], 0);
  const nlohmann::json& finding = summary["findings"].at(0);
  EXPECT_EQ(finding["made_from"], shader);
  EXPECT_EQ(finding["replay"], "confirmed");
  EXPECT_TRUE(contains(read_file(finding["report"]).or_throw(), "straight.comp"));
  EXPECT_EQ(lockstep({"check", finding["reproducer"]}).exit_status, 0);
}

TEST_F(FuzzCorpus, ReadsOnlyTheFilesThatItGetsTo) {
  for (const char* name : {"a.comp", "b.comp", "c.comp", "d.comp"}) write(name, straight_shader);
  const ProcessResult result =
      lockstep({"fuzz", "--corpus", path(""), "--seed", "1", "--count", "2", "--out", path("out")});
  EXPECT_EQ(result.exit_status, 0) << result.err;
  EXPECT_TRUE(contains(result.err, "Mutated 2 of 4 files; this run did not get to 2"));
}

TEST_F(FuzzCorpus, NeedsAFileThatCanBeMutated) {
  const std::string broken = write("broken.comp", "oops"), idle = write("idle.comp", "#version 450\nvoid main() {}\n");
  expect_refusal({"fuzz", "--corpus", broken, "--out", path("out")}, 2, "no file of --corpus");
  expect_refusal({"fuzz", "--corpus", idle, "--out", path("out")}, 3, "nothing to check");
}

TEST_F(FuzzCorpus, AVertexShaderKeepsItsOwnSpirv) {
  const std::string shader = write("pick.vert", R"(#version 450
layout(location = 0) in vec4 corner;
layout(location = 0) out vec4 colour;
void main() {
  colour = corner.wzyx;
  gl_Position = corner;
})");
  const nlohmann::json campaign =
      json_of({"fuzz", "--corpus", shader, "--seed", "1", "--count", "20", "--out", path("out")}, 0).at(0);
  EXPECT_EQ(campaign["tests"], 20);
  EXPECT_EQ(campaign["unsupported"], 0);
}

}  // namespace
}  // namespace lockstep::testing
