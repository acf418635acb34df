// The targets that go through source: glslang, a command that takes GLSL, and spirv-cross.
#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

std::string amber_with(const std::string& statements) {
  return R"(#!amber
SHADER compute cs GLSL
#version 450
layout(binding = 0) buffer B { uint w[]; };
void main() { )" +
         statements + R"( }
END
BUFFER data DATA_TYPE uint32 DATA 6 3 0 0 END
PIPELINE compute p
  ATTACH cs
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
)";
}

class SourceTargets : public StandInTest {
 protected:
  std::string shader() const { return write("xor.amber", amber_with("w[2] = w[0] ^ w[1]; /* mine */")); }

  // It takes ^ for |.
  Words wrong_front_end() const {
    const std::string tool = script("wrong", R"(sed -i 's/\^/|/' "$1" && exec glslangValidator -V "$1" -o "$2")");
    return {"--target", "cmd:" + tool + " {in.glsl} {out}"};
  }

  // Whatever it is given, it writes a shader with these statements.
  Words translator(const std::string& statements) const {
    const std::string text =
        "#version 460\nlayout(binding = 0) buffer B { uint w[]; };\n"
        "layout(constant_id = 0) const int N = 3;\nvoid main() { " +
        statements + " }\n";
    const std::string tool = script("cross", "for last; do :; done; cp " + write("fixed.comp", text) + " \"$last\"");
    return {"--target", "spirv-cross", "--tool", tool};
  }

  nlohmann::json finding_on(const Words& target) const { return json_of(Words{"check", shader()} + target, 1).at(0); }
};

TEST_F(SourceTargets, RightCompilersPass) {
  for (const char* target :
       {"glslang", "spirv-cross", "spirv-cross:hlsl", "cmd:glslangValidator -V {in.glsl} -o {out}"})
    json_of({"check", shader(), "--target", target}, 0);
  json_of({"check", shader(), "--target", "glslang", "--tool", "glslangValidator"}, 0);
  expect_refusal({"check", shader(), "--target", "spirv-cross:msl"}, 2, "glsl or hlsl");
  expect_refusal({"check", shader(), "--target", "cmd:cp {in} {in.glsl} {out}"}, 2, "in place of {in}");
}

TEST_F(SourceTargets, AFrontEndGetsTheUsersOwnTextAndIsQuotedWhole) {
  const std::string tool = script("refusing", R"(echo stdin; echo "no $2 shaders"; grep -o mine "$1"; exit 1)");
  const ProcessResult result = lockstep({"check", shader(), "--target", "cmd:" + tool + " {in.glsl} {stage} {out}"});
  EXPECT_EQ(result.exit_status, 3);
  EXPECT_TRUE(contains(result.out + result.err, "stdin | no compute shaders | mine"));
}

TEST_F(SourceTargets, AReproducerReplaysTheTextThatItHolds) {
  const Words target = wrong_front_end();
  EXPECT_EQ(finding_on(target)["kind"], "wrong-result");
  EXPECT_TRUE(lockstep(Words{"reduce", shader(), "-o", path("small.amber")} + target).succeeded());
  std::string small = read_file(path("small.amber")).or_throw();
  const size_t source = small.find("_source GLSL"), operation = small.find(" ^ ", source);
  ASSERT_NE(operation, std::string::npos) << small;
  EXPECT_LE(std::count(&small[source], &small[small.find("\nEND", source)], '\n'), 10) << small;
  json_of(Words{"check", path("small.amber")} + target, 1);
  json_of({"check", path("small.amber"), "--target", "glslang"}, 0);

  small[operation + 1] = '|';
  json_of({"check", write("edited.amber", small), "--target", "glslang"}, 1);
}

TEST_F(SourceTargets, TheFormOfTheIrHoldsTheTextToo) {
  const auto with = [&](const std::string& number) {
    return write("test.ir", R"(language vulkan
      variable @b storage [u32]
      store @b[0], 7
      .spirv main
      .glsl main "#version 460"
      .glsl main "layout(binding = 0) buffer B { uint w[]; }; void main() { w[0] = )" +
                                number + R"(; }"
      .buffer b u32 0
      .dispatch main 1 1 1 with b)");
  };
  json_of({"check", with("7"), "--target", "glslang"}, 0);
  json_of({"check", with("8"), "--target", "glslang"}, 1);
}

TEST_F(SourceTargets, SpirvCrossIsBlamedForWrongOrBrokenText) {
  const nlohmann::json wrong = finding_on(translator("w[2] = w[0] | w[1];"));
  EXPECT_EQ(wrong["kind"], "wrong-result");
  EXPECT_EQ(wrong["blame"], "spirv-cross");
  const nlohmann::json broken = finding_on(translator("w[2] = missing;"));
  EXPECT_EQ(broken["kind"], "invalid");
  EXPECT_EQ(broken["blame"], "spirv-cross");
  EXPECT_TRUE(contains(broken["message"], "undeclared identifier"));
}

// Every release so far makes invalid SPIR-V of this.
TEST_F(SourceTargets, GlslangIsBlamedForItsOwnPartOfTheRoundTrip) {
  const Words target = translator("w[2] = !(N > 1 && N * 2 < 9) ? 0u : w[0] ^ w[1];");
  if (lockstep(Words{"check", shader()} + target).succeeded()) GTEST_SKIP() << "this glslang has been mended";
  const nlohmann::json finding = finding_on(target);
  EXPECT_EQ(finding["kind"], "invalid");
  EXPECT_EQ(finding["blame"], "glslang");
}

}  // namespace
}  // namespace lockstep::testing
