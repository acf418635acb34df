// Shaders without inputs, end to end: what a verdict says was checked, and findings that need particular inputs.
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

using BareShaders = ProgramTest;

// sin has no bound so far from 0, so only the flag is decided.
constexpr const char* hashing_shader = R"(#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { float a[]; };
layout(binding = 1) buffer Out { uint done; float o[]; };
void main() { uint i = gl_GlobalInvocationID.x; o[i] = fract(sin(a[i] * 12.9898 + 200.0) * 43758.5453); if (i == 0u) done = 1u; }
)";

constexpr const char* shader_with_modes = R"(#version 450
layout(local_size_x = 4) in;
layout(constant_id = 3) const int kind = 0;
layout(binding = 0) buffer B { uint o[]; };
layout(push_constant) uniform P { uint mode; };
void main() { uint i = gl_GlobalInvocationID.x; if (kind == 6 && mode == 4711) o[i] ^= 5; else o[i] += 1; }
)";

TEST_F(BareShaders, AVerdictSaysHowMuchWasChecked) {
  const std::string shader = write("modes.comp", shader_with_modes);
  EXPECT_TRUE(
      contains(lockstep({"check", shader}).out,
               "100% of instructions executed, 100% of written words decided, 100% of live instructions observed"));
  const nlohmann::json checked = json_of({"check", shader, "--push", "mode=1"}, 0).at(0)["checked"];
  EXPECT_LT(checked["executed_share"], 1);
  EXPECT_EQ(checked["decided_share"], 1);
  EXPECT_EQ(checked["weak"], false);
}

TEST_F(BareShaders, OneFlagIsNoPass) {
  const nlohmann::json verdict = json_of({"check", write("hash.comp", hashing_shader)}, 3).at(0);
  EXPECT_TRUE(contains(verdict["message"].get<std::string>(), "too little was checked"));
  EXPECT_EQ(verdict["checked"]["executed_share"], 1);
  EXPECT_LT(verdict["checked"]["decided_share"], 0.1);
}

TEST_F(BareShaders, TheSameWithItsOwnInputsIsCalledWeak) {
  const ProcessResult result =
      lockstep({"check", write("hash.amber", std::string("#!amber\nSHADER compute s GLSL\n") + hashing_shader + R"(END
BUFFER a DATA_TYPE float SIZE 64 FILL 1.5
BUFFER o DATA_TYPE uint32 SIZE 65 FILL 0
PIPELINE compute p
  ATTACH s
  BIND BUFFER a AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER o AS storage DESCRIPTOR_SET 0 BINDING 1
END
RUN p 1 1 1
EXPECT o IDX 0 EQ 1
)")});
  EXPECT_EQ(result.exit_status, 0) << result.err;
  EXPECT_TRUE(contains(result.out, "but a weak one: 100% of instructions executed, 1% of written words decided"));
}

TEST_F(BareShaders, AReproducerCarriesTheInputsThatShowedTheFinding) {
  const std::string shader = write("modes.comp", shader_with_modes), small = path("small.amber");
  const std::string tool = write("tool",
                                 "spirv-dis --raw-id \"$1\" | sed s/OpBitwiseXor/OpBitwiseOr/ |\n"
                                 "spirv-as --target-env spv1.3 --preserve-numeric-ids - -o \"$2\"\n");
  const std::string target = "cmd:sh " + tool + " {in} {out}";
  const ProcessResult found = lockstep({"check", shader, "--target", target});
  EXPECT_EQ(found.exit_status, 1) << found.out << found.err;
  EXPECT_TRUE(contains(found.err, "specialized with 3=0x6"));
  ASSERT_EQ(lockstep({"reduce", shader, "--target", target, "-o", small}).exit_status, 0);
  EXPECT_EQ(lockstep({"check", small, "--target", target}).exit_status, 1);
  EXPECT_EQ(lockstep({"check", small}).exit_status, 0);
}

TEST_F(BareShaders, AToolThatFreezesConstantsIsNotBlamedForThoseThatWeMadeUp) {
  const ProcessResult result =
      lockstep({"check", write("modes.comp", shader_with_modes), "--target", "spirv-opt:--freeze-spec-const"});
  EXPECT_EQ(result.exit_status, 0) << result.out;
  EXPECT_TRUE(contains(result.err, "freezes the specialization constants"));
}

}  // namespace
}  // namespace lockstep::testing
