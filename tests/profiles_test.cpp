// Learning what a tool takes, and generating within that.
#include <filesystem>

#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

using nlohmann::json;

class Profiles : public StandInTest {
 protected:
  // `pattern` is for the tool's assembly.
  std::string refusing(const std::string& name, const std::string& pattern) const {
    return build(name, "echo >>\"$0.calls\"; spirv-dis \"$in\" | grep -qE '" + pattern +
                           "' && { echo stdin; echo 'no, thanks'; exit 1; } >&2");
  }
  static Words campaign(const std::string& command, const std::string& tool) {
    return Words{command, "--seed", "1", "--count", "40", "--no-reduce"} + testing(tool);
  }
  static size_t calls_of(const std::string& tool) { return std::filesystem::file_size(tool + ".calls"); }
};

TEST_F(Profiles, ACampaignLeavesOutWhatTheToolRefusesAndLearnsThatOnce) {
  const std::string tool = refusing("picky", "OpBitReverse|BufferBlock|OpSMulExtended");
  const json first = json_of(campaign("fuzz", tool), 0).at(0);
  EXPECT_EQ(first["left_out"], json({"operation:bit_reverse", "operation:imul_high", "spelling:buffer-blocks"}));
  EXPECT_EQ(first["unsupported"], 0);

  const size_t before = calls_of(tool);
  const ProcessResult probed = lockstep(Words{"probe", "-o", path("profile.json")} + testing(tool));
  EXPECT_TRUE(contains(probed.out, "operation:bit_reverse"));
  EXPECT_TRUE(contains(probed.out, "stdin | no, thanks"));
  EXPECT_LT(calls_of(tool), before + 32) << "the cache has it";
  EXPECT_EQ(json_of(campaign("fuzz", tool) + Words{"--profile", path("profile.json")}, 0).at(0)["left_out"],
            first["left_out"]);
  EXPECT_EQ(lockstep(campaign("fuzz", tool) + Words{"--profile", "none"}).exit_status, 3);

  // The baseline records it, so that a later build cannot pass by refusing more.
  const Words baseline{"--baseline", path("baseline.json")};
  EXPECT_EQ(lockstep(campaign("gate", tool) + baseline + Words{"--update-baseline"}).exit_status, 0);
  EXPECT_EQ(lockstep(campaign("gate", tool) + baseline).exit_status, 0);
  EXPECT_TRUE(contains(read_file("lockstep-gate/summary.md").or_throw(), "operation:imul_high"));
  const std::string pickier = refusing("pickier", "OpBitReverse|BufferBlock|OpSMulExtended|OpSwitch|OpBitCount");
  EXPECT_EQ(lockstep(campaign("gate", pickier) + baseline).exit_status, 3);
}

TEST_F(Profiles, WhatOnlyTheChangeRefusesIsARegression) {
  const ProcessResult result =
      lockstep(campaign("gate", refusing("change", "OpBitCount")) + Words{"--base-tool", build("base", "")});
  EXPECT_EQ(result.exit_status, 1) << result.out;
  EXPECT_TRUE(contains(result.out, "refusal"));
}

TEST_F(Profiles, TheUsersOwnIsHeeded) {
  const std::string profile =
      write("own.json", R"json({"format": 1, "left_out": ["form:OpBitFieldSExtract(u32)", "operation:bfi"]})json");
  const auto bit_fields_with = [&](const Words& options) {
    unsigned found = 0;
    for (unsigned index = 0; index < 12; ++index) {
      const ProcessResult test =
          lockstep(Words{"gen", "--seed", "1", "--index", std::to_string(index), "--target", "spirv-opt"} + options);
      EXPECT_TRUE(test.succeeded());
      found += contains(test.out, "OpBitFieldSExtract %uint %") || contains(test.out, "OpBitFieldInsert");
    }
    return found;
  };
  EXPECT_GT(bit_fields_with({}), 0U);
  EXPECT_EQ(bit_fields_with({"--profile", profile}), 0U);

  const auto expect_error = [&](const std::string& text, const std::string& message) {
    expect_refusal({"gen", "--seed", "1", "--profile", write("bad.json", text)}, 2, "bad.json: " + message);
  };
  expect_error(R"({"format": 1, "left_out": ["int8"]})", "'int8' cannot be left out");
  expect_error(R"({"format": 1, "leftout": []})", "unknown field 'leftout'");
  expect_error(R"({"format": 2})", "this lockstep reads only profiles of format 1");
  expect_error("feature:int8", "not a profile");
}

TEST_F(Profiles, AShaderThatPassesThroughWgslHasItsRulesForFloats) {
  const std::string test = write("sum.amber", R"(#!amber
SHADER compute sum GLSL
#version 450
layout(binding = 0) buffer B { float a, b, c; };
void main() {
  precise float rest = (a + b) - a;
  c = rest;
  a = 2;
}
END
BUFFER numbers DATA_TYPE float DATA 1000000000 1 0 END
PIPELINE compute pipeline
  ATTACH sum
  BIND BUFFER numbers AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 1 1 1
)");
  // It turns the difference into b, which the sum had lost in rounding.
  const std::string tool = build("rearranges", R"sh(b=$(spirv-dis --raw-id "$in" | awk '$3 == "OpFAdd" { print $6 }')
edit "s/OpFSub (%[0-9]+) .*/OpCopyObject \1 $b/")sh");
  json_of(Words{"check", test} + testing(tool), 1);
  json_of({"check", test, "--target", "cmd:" + tool + " {in} {out} {mid.wgsl}"}, 0);
}

}  // namespace
}  // namespace lockstep::testing
