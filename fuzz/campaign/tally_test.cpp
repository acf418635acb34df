// What tests reach is counted, and the counts survive being split, saved and merged.
#include "reports/findings/tally.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "fuzz/campaign/coverage.h"
#include "oracle/formats/formats.h"
#include "reports/findings/tally_json.h"

namespace lockstep {
namespace {

bool misses(const Reach& reach, const std::string& name) {
  const std::vector<std::string> missed = reach.unreached();
  return std::find(missed.begin(), missed.end(), name) != missed.end();
}

Tally tally_of(const std::string& statements, std::string_view target_name, uint64_t number = 0) {
  const std::string shader =
      "#version 450\nlayout(binding = 0) buffer B { uint x[4]; };\nvoid main() {" + statements + "}";
  const auto target = make_target(target_name).or_throw();
  const CoverageNames names = coverage_names(kind_of_target(target_name));
  Activity activity;
  Coverage coverage;
  const Verdict verdict =
      CoverageProbe(names).check(parse_test(shader, "a.comp").or_throw(), number, {target.get()}, activity, coverage);
  Tally tally(names);
  tally.add(number, verdict, coverage);
  return tally;
}

TEST(Tally, NamesWhatNoTestReached) {
  const Tally tally = tally_of("x[0] = x[1] * 8;", "self");
  EXPECT_FALSE(misses(tally.opcodes, "imul"));
  EXPECT_TRUE(misses(tally.opcodes, "udiv"));
  EXPECT_FALSE(misses(tally.instructions, "OpIMul"));
  EXPECT_TRUE(misses(tally.instructions, "OpUDiv"));
  EXPECT_FALSE(misses(tally.rules, "imul_power_of_two"));
  EXPECT_TRUE(misses(tally.rules, "udiv_one"));
  EXPECT_FALSE(misses(tally.passes, "opt_algebraic"));
  EXPECT_TRUE(misses(tally.passes, "opt_unroll"));

  const Tally outside = tally_of("x[0] = x[1] * 8;", "spirv-opt");
  EXPECT_EQ(outside.passes.size() + outside.rules.size(), 0U);
  EXPECT_EQ(outside.opcodes.unreached(), tally.opcodes.unreached());
}

TEST(Tally, SamplesTheShareOfWorkThatIsChecked) {
  const std::string wasteful = "x[0] = (x[1] * x[2] + x[3]) * x[2] ^ x[1]; x[0] = x[1];";
  EXPECT_GT(tally_of("x[0] = x[1] * 8;", "self").live_share(), 0.99);
  EXPECT_LT(tally_of(wasteful, "self").live_share(), 0.5);
  EXPECT_EQ(tally_of(wasteful, "self", 1).live_samples, 0U);
}

TEST(Tally, SavedPartsMergeIntoTheWhole) {
  const CoverageNames names{.passes = {"a", "b", "c"}, .opcodes = {"x"}};
  Tally whole(names);
  std::array parts{whole, whole};
  for (uint8_t test = 0; test < 9; ++test) {
    const Verdict verdict{
        .judgement = std::array{Judgement::pass, Judgement::unsupported, Judgement::inconclusive}[test % 3],
        .stages = test,
        .message = "line " + std::to_string(test)};
    const Coverage coverage{{.passes = {test == 1, true}}, test / 10.0};
    whole.add(test, verdict, coverage);
    parts[test % 2].add(test, verdict, coverage);
  }
  Tally merged;
  for (const Tally& part : parts) merged.merge(tally_from(tally_json(part)));
  EXPECT_EQ(tally_json(merged), tally_json(whole));
  EXPECT_EQ(merged.passes.unreached(), std::vector<std::string>{"c"});
  EXPECT_EQ(merged.unsupported.commonest().at(0).message, "line 1");
  EXPECT_NEAR(merged.live_share(), 0.4, 1e-5);
}

TEST(Tally, DamagedCountsAreRejected) {
  nlohmann::ordered_json negative = tally_json({});
  negative["tests"] = -1;
  for (const auto& json : {nlohmann::ordered_json::array(), negative}) {
    const Result<Tally> tally = guarded([&] { return tally_from(json); });
    ASSERT_FALSE(tally) << json;
    EXPECT_TRUE(tally.error().message.starts_with("'tally' is malformed"));
  }
}

}  // namespace
}  // namespace lockstep
