#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/ir/builder.h"
#include "compiler/ir/walk.h"
#include "compiler/spirv/tighten.h"
#include "compiler/spirv/tools.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "oracle/targets/old_tools_testing.h"
#include "oracle/targets/spirv_tool.h"
#include "oracle/targets/stages.h"
#include "oracle/test/snippet_testing.h"

namespace lockstep {
namespace {

std::string shader(std::string_view body, std::string_view qualifier = "") {
  return fmt::format(R"(#version 450
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 32) in;
layout(binding = 0) {} buffer Words {{ uint w[32]; float f[32]; }};
shared uint s;
void main() {{ uint id = gl_LocalInvocationIndex; {} }}
)",
                     qualifier, body);
}

lockstep::Test test_of(std::string_view body) {
  return parse_test("#!amber\nSHADER compute cs GLSL TARGET_ENV spv1.3\n" + shader(body) + R"(END
BUFFER words DATA_TYPE uint32 SIZE 64 SERIES_FROM 35 INC_BY 1
PIPELINE compute p
  ATTACH cs
  BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
)",
                    "latitude.amber")
      .or_throw();
}

TEST(Latitude, RelaxedPrecisionExcusesOnlyWhatNeedsIt) {
  const auto halves =
      make_target("spirv-opt:--convert-relaxed-to-half --simplify-instructions", {}, testing::old_spirv_opt())
          .or_throw();
  const std::string relaxed = "mediump float x = float(w[id]); f[id] = x * x * 9.0;";
  const Verdict excused = check(test_of(relaxed), *halves);
  EXPECT_EQ(excused.judgement, Judgement::inconclusive);
  EXPECT_TRUE(excused.message.starts_with("the shader's RelaxedPrecision")) << excused.message;
  const Verdict found = check(test_of(relaxed + "w[id] = -(w[id] / 5u);"), *halves);
  EXPECT_EQ(found.blame, "simplify-instructions");
  EXPECT_EQ(found.warnings.size(), 1U);
}

// A device on which a system value is not what the reference run takes it for.
class OddDevice final : public VulkanSpirvTarget {
 public:
  OddDevice(ir::Op value, ir::Op change, uint32_t operand) : value_(value), change_(change), operand_(operand) {}
  std::string description() const override { return "odd"; }

 private:
  void compile_spirv(const Program& program, const Settings& /*settings*/, StageSink& sink) const override {
    ir::Module module = spirv::read(program.spirv, program.entry).or_throw();
    module.subgroup_size = 16;
    ir::Builder b(module, module.main());
    ir::Replacements replacements;
    for (const ir::Value id : ir::instrs_safe(b.fn)) {
      if (b.fn.op(id) != value_) continue;
      b.replace_at(id);
      replacements.add(id, b.alu_imm(change_, b.system_value(value_), operand_));
    }
    replacements.apply(b.fn);
    sink.stage("driver", IrStage(module));
  }

  ir::Op value_, change_;
  uint32_t operand_;
};

TEST(Latitude, LanesMayComeInAnyOrderButNotTwice) {
  const lockstep::Test test = test_of("w[id] = subgroupInclusiveAdd(w[id]) + gl_SubgroupID;");
  EXPECT_EQ(check(test, OddDevice(ir::Op::local_index, ir::Op::ixor, 0)).judgement, Judgement::pass);
  EXPECT_EQ(check(test, OddDevice(ir::Op::local_index, ir::Op::ixor, 3)).judgement, Judgement::inconclusive);
  EXPECT_EQ(check(test, OddDevice(ir::Op::subgroup_id, ir::Op::iand, 0)).judgement, Judgement::finding);
}

// A driver that orders lanes otherwise only in shaders with a scan, or only in those with a single buffer.
class ChoosyDevice final : public VulkanSpirvTarget {
 public:
  explicit ChoosyDevice(bool counts_buffers) : counts_buffers_(counts_buffers) {}
  std::string description() const override { return "choosy"; }
  bool is_device() const override { return true; }

 private:
  void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const override {
    const bool scans = spirv::disassemble(program.spirv.words).find("InclusiveScan") != std::string::npos;
    const auto buffers =
        std::ranges::count(program.module.variables.items(), ir::Space::storage, &ir::VariableData::space);
    const bool reorders = counts_buffers_ ? buffers == 1 : scans;
    OddDevice(ir::Op::local_index, ir::Op::ixor, reorders ? 3 : 0).compile(program, settings, sink).or_throw();
  }

  bool counts_buffers_;
};

TEST(Latitude, EachShaderMayHaveItsOwnOrderOfLanes) {
  const lockstep::Test test = test_of("w[id] = subgroupInclusiveAdd(w[id]);");
  const Verdict seen = check(test, ChoosyDevice(false)), hidden = check(test, ChoosyDevice(true));
  EXPECT_TRUE(seen.message.starts_with("the device does not fill subgroups")) << seen.message;
  EXPECT_TRUE(hidden.message.starts_with("the device may fill")) << hidden.message;
  EXPECT_EQ(hidden.judgement, Judgement::inconclusive);
}

class CrashingRuntime final : public Target {
 public:
  std::string description() const override { return "crashing"; }
  Rules rules() const override { return Rules::opencl; }
  bool is_outside() const override { return true; }
  Result<Done> compile(const Program& /*program*/, const Settings& /*settings*/, StageSink& sink) const override {
    sink.failed("driver", FindingKind::crash, "it fell over");
    return Done{};
  }
};

TEST(Latitude, OpenclNeedNotTakeALoopWithTwoEntries) {
  const auto judgement_entering_at = [](std::string_view arm) {
    const std::string body = fmt::format(R"(
      %first = load @words[0]
      %skips = ieq %first, 1
      region {{
      arm ^entry:
        if %skips {{ goto {} }}
      arm ^increment:
        atomic iadd @words[0], 1
      arm ^test:
        %now = load @words[0]
        %again = ult %now, 8
        if %again {{ goto ^increment }}
      }})",
                                         arm);
    return check(testing::snippet(body, {1}), CrashingRuntime()).judgement;
  };
  EXPECT_EQ(judgement_entering_at("^increment"), Judgement::finding);
  EXPECT_EQ(judgement_entering_at("^test"), Judgement::inconclusive);
}

TEST(Latitude, TighteningNamesWhatItTookAwayAndKeepsTheModuleValid) {
  const auto barrier = [](std::string_view scope, std::string_view order) {
    return fmt::format("controlBarrier(gl_ScopeWorkgroup, gl_Scope{}, gl_StorageSemanticsShared, gl_Semantics{});",
                       scope, order);
  };
  const std::pair<std::string, std::string_view> cases[] = {
      {shader("atomicAdd(s, 1u); atomicAdd(w[0], 1u); barrier();"), ""},
      {shader("memoryBarrierBuffer(); barrier(); w[id] = 1u;", "coherent"), ""},
      {shader("memoryBarrierBuffer(); barrier(); w[id] = 1u;"), "buffer without Coherent"},
      {shader("memoryBarrierImage(); barrier(); w[id] = 1u;", "coherent"),
       "barrier for only one of buffers and images"},
      {shader("groupMemoryBarrier(); barrier(); imageStore(image, ivec2(id), vec4(0));",
              "uniform writeonly image2D image; layout(binding = 1) coherent"),
       "buffer without Coherent"},
      {shader(barrier("Subgroup", "AcquireRelease")), "narrow memory scope"},
      {shader(barrier("Workgroup", "Release")), "barrier without AcquireRelease"},
      {shader("atomicAdd(w[0], 1u, gl_ScopeWorkgroup, 0, 0);"), "narrow memory scope"},
  };
  for (const auto& [text, freedom] : cases) {
    spirv::Binary binary = spirv::compile_glsl({text, "tighten.comp"}, "spv1.3").or_throw();
    EXPECT_EQ(spirv::tighten(binary).value_or(""), freedom) << text;
    EXPECT_TRUE(spirv::validate(binary)) << text;
    EXPECT_FALSE(spirv::tighten(binary)) << text;
  }
}

}  // namespace
}  // namespace lockstep
