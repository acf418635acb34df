// What a SPIR-V tool is asked about itself.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>

#include "compiler/spirv/extensions.h"
#include "oracle/target.h"
#include "support/files.h"
#include "support/process.h"

namespace lockstep {
namespace {

class AskedTool : public ::testing::Test {
 protected:
  // The installed spirv-opt, behind some lines of shell.
  std::string optimizer(const std::string& lines) const {
    std::string path = folder_.file("spirv-opt");
    write_file(path, fmt::format("#!/bin/sh\n{}\nexec {} \"$@\"\n", lines, find_program("spirv-opt").value()))
        .or_throw();
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
  }

  // How often each flag occurs in many random pipelines.
  static std::map<std::string, unsigned> drawn_by(const Target& target) {
    std::map<std::string, unsigned> counts;
    lockstep::Test test{.generated = true};
    for (; test.settings.garbage_seed < 3000; ++test.settings.garbage_seed) {
      for (const std::string& flag : target.settle(test).tool_passes) ++counts[flag];
    }
    return counts;
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(AskedTool, RandomPipelinesHaveOnlyThePassesThatItHas) {
  const std::string tool = optimizer(
      R"(case " $* " in *' --code-sink '*) echo "error: Unknown flag '--code-sink'. Use --help" >&2; exit 1 ;; esac)");
  auto counts = drawn_by(*make_target("spirv-opt", {}, tool).or_throw());
  EXPECT_FALSE(counts.contains("--code-sink"));
  EXPECT_GT(counts["--remove-dont-inline"], 0U);
  EXPECT_GT(counts["--interpolate-fixup"], 0U) << "legalization is among the pipelines";
  EXPECT_GT(counts["--if-conversion"], 5 * counts["--loop-peeling"]);

  const std::string help = run_process({"spirv-opt", "--help"}, 60)->out;
  for (const char* recent : {"--canonicalize-ids", "--trim-capabilities", "--split-combined-image-sampler"})
    EXPECT_EQ(counts.contains(recent), help.find(recent) != std::string::npos) << recent;
  EXPECT_TRUE(drawn_by(*make_target("spirv-opt").or_throw()).contains("--code-sink"));
}

TEST_F(AskedTool, APipelineWithAPassThatHasNoFlagRunsWhole) {
  const std::string tool = optimizer(R"(case " $* " in *' -O '*) echo '; IR before pass secret' >&2 ;; esac)");
  EXPECT_EQ(make_target("spirv-opt:-O", {}, tool).or_throw()->settle({}).tool_passes, std::vector<std::string>{"-O"});
}

TEST_F(AskedTool, SaysWhichExtensionsItTakes) {
  constexpr const char* newer = "SPV_KHR_float_controls2";
  EXPECT_EQ(make_target("spirv-opt").or_throw()->takes_extension(newer), spirv::probe_module(newer).has_value());
  const auto installed = make_target("spirv-opt", {}, "spirv-opt").or_throw();
  if (installed->description().find("v2023.1") != std::string::npos) {
    for (const char* unknown : {newer, "SPV_KHR_maximal_reconvergence", "SPV_KHR_quad_control",
                                "SPV_EXT_replicated_composites", "SPV_KHR_relaxed_extended_instruction"})
      EXPECT_FALSE(installed->takes_extension(unknown)) << unknown;
  }
  for (const char* known : {"SPV_KHR_subgroup_rotate", "SPV_KHR_expect_assume", "SPV_KHR_integer_dot_product",
                            "SPV_KHR_non_semantic_info", "SPV_KHR_float_controls"})
    EXPECT_TRUE(installed->takes_extension(known)) << known;

  const auto one_pass = make_target("spirv-opt:--eliminate-dead-code-aggressive").or_throw();
  EXPECT_TRUE(one_pass->takes_extension("SPV_KHR_integer_dot_product"));
  EXPECT_FALSE(one_pass->takes_extension("SPV_KHR_expect_assume")) << "it is not on the pass's list";
}

TEST_F(AskedTool, ACommandLacksOnlyAnExtensionThatItRefusesInGoodOrder) {
  const auto takes = [](const std::string& fault) {
    return make_target(fmt::format(R"(cmd:sh -c '{}; cp "$0" "$1"' {{in}} {{out}})", fault))
        .or_throw()
        ->takes_extension("SPV_KHR_subgroup_rotate");
  };
  EXPECT_TRUE(takes("true"));
  EXPECT_FALSE(takes(R"(grep -q rotate "$0" && exit 1)"));
  EXPECT_TRUE(takes(R"(grep -q rotate "$0" && kill -SEGV $$)"));
  EXPECT_TRUE(takes("exit 1"));
}

}  // namespace
}  // namespace lockstep
