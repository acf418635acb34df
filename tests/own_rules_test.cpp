// A SPIR-V tool is judged by its own validator, flags and passes, and glslang's faults are not the user's.
#include <fmt/format.h>

#include <filesystem>

#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

// spirv-opt folds this signed minimum to 0. The buffer is reached directly, or as DXC would: through a local variable.
std::string minimum_test(bool is_legal, const std::string& extension = "") {
  return fmt::format(R"(#!amber
SHADER compute cs SPIRV-ASM TARGET_ENV spv1.3
OpCapability Shader
{}
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %block DescriptorSet 0
OpDecorate %block Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%negative = OpConstant %uint 4294967291
%Block = OpTypeStruct %uint
%to_block = OpTypePointer StorageBuffer %Block
%to_word = OpTypePointer StorageBuffer %uint
%to_pointer = OpTypePointer Function %to_block
%block = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %signature
%entry = OpLabel
{}
%least = OpExtInst %uint %glsl SMin %zero %negative
OpStore %word %least
OpReturn
OpFunctionEnd
END
BUFFER word DATA_TYPE uint32 DATA 1 END
PIPELINE compute p
  ATTACH cs
  BIND BUFFER word AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
)",
                     extension.empty() ? "" : fmt::format("OpExtension \"{}\"", extension),
                     is_legal ? "%word = OpAccessChain %to_word %block %zero"
                              : "%local = OpVariable %to_pointer Function\nOpStore %local %block\n"
                                "%loaded = OpLoad %to_block %local\n%word = OpAccessChain %to_word %loaded %zero");
}

class OwnRules : public StandInTest {
 protected:
  static nlohmann::json checked(const std::string& file, const Words& options, int status) {
    return json_of(Words{"check", file} + options, status).at(0);
  }

  // One that has the installed validator's rules, after `rule` has had its say about the assembly "$text".
  std::string validator(const std::string& name, const std::string& rule) const {
    return script(
        name, fmt::format("for file; do :; done\ntext=$(spirv-dis \"$file\" 2>&1)\n{}\nexec spirv-val \"$@\"", rule));
  }

  const std::string legal_ = write("legal.amber", minimum_test(true));
  const std::vector<Words> optimizers_{{}, {"--tool", "spirv-opt"}};
};

constexpr const char* adds_a_name = R"(edit 's/^.*OpDecorate .* Block$/OpName %2 "added"\n&/')";
constexpr const char* forbids_names =
    R"(case $text in *'"added"'*) printf 'error: line 6: No names\n  OpName\n' >&2; exit 1 ;; esac)";

TEST_F(OwnRules, TheValidatorBesideTheToolJudgesItsOutput) {
  const Words strict = testing(build("strict", adds_a_name));
  checked(legal_, strict, 0);
  validator("strict/spirv-val", forbids_names);
  const nlohmann::json finding = checked(legal_, strict, 1);
  EXPECT_EQ(finding["kind"], "invalid");
  EXPECT_TRUE(contains(finding["message"], "the output: instruction 6: No names OpName"));

  const Words lax = testing(build("lax", R"(edit 's/^.*OpDecorate .* Block$/&\nOpDecorate %2 Flat/')"));
  EXPECT_EQ(checked(legal_, lax, 1)["kind"], "invalid");
  validator("lax/spirv-val", "case $text in *Flat*) exit 0 ;; esac");
  checked(legal_, lax, 0);
}

TEST_F(OwnRules, TheOptionNamesAnotherValidator) {
  const Words tool = testing(build("tool", adds_a_name));
  const std::string strict = validator("elsewhere/strict", forbids_names);
  EXPECT_EQ(checked(legal_, tool + Words{"--validator", strict}, 1)["kind"], "invalid");
  EXPECT_TRUE(contains(lockstep(Words{"check", legal_, "--validator", strict} + tool).out, "from " + strict));
  for (const char* useless : {"true", "false"})
    expect_refusal(Words{"check", legal_, "--validator", useless} + tool, 2, "does not tell a valid module");
  expect_refusal(Words{"check", legal_, "--validator", "./absent"} + tool, 3, "./absent: no such program");
  expect_refusal({"check", legal_, "--validator", strict}, 2, "--validator is for the targets that write SPIR-V");
}

TEST_F(OwnRules, AToolIsNotBlamedForAnInputThatItsValidatorRefuses) {
  for (const char* fault : {"", "kill -SEGV $$"}) {
    const Words tool = testing(build("old", fault));
    validator("old/spirv-val", "case $text in *SMin*) echo 'error: line 3: Too new' >&2; exit 1 ;; esac");
    EXPECT_TRUE(contains(checked(legal_, tool, 3)["message"], "validator does not take the input"));
  }
}

TEST_F(OwnRules, AValidatorThatCrashesGivesNoVerdict) {
  validator("tool/spirv-val", "case $text in *SMin*) kill -SEGV $$ ;; esac");
  checked(legal_, testing(build("tool", "")), 0);
  checked(legal_, testing(build("tool", "edit s/OpStore/OpCopyMemory/")), 1);
}

TEST_F(OwnRules, SpirvOptAloneValidatesWithTheValidatorInsideIt) {
  std::filesystem::copy_file(find_program("spirv-opt").value(), path("spirv-opt"));
  const ProcessResult result =
      lockstep({"check", legal_, "--target", "spirv-opt:--merge-blocks", "--tool", path("spirv-opt")});
  EXPECT_EQ(result.exit_status, 0) << result.err;
  EXPECT_TRUE(contains(result.out, "validated by itself"));
}

TEST_F(OwnRules, EveryWayToNameAPipelineGivesThePassAtFault) {
  write("passes.cfg", "# A comment\n--merge-return --loop-unroll-partial 2\r\n\n--preserve-bindings\n--ccp\n");
  for (const Words& tool : optimizers_) {
    for (const std::string flags : {"-O", "-Os", "--legalize-hlsl", "-Oconfig=passes.cfg",
                                    "--scalar-block-layout --target-env=vulkan1.2 --validate-after-all --ccp"})
      EXPECT_EQ(checked(legal_, Words{"--target", "spirv-opt:" + flags} + tool, 1)["blame"], "ccp") << flags;
  }
}

TEST_F(OwnRules, BadFlagsAreNamed) {
  write("nested.cfg", "--ccp\n-Oconfig=nested.cfg\n");
  write("empty.cfg", "# Nothing\n");
  for (const Words& tool : optimizers_) {
    for (const auto& [flags, message] : {std::pair{"-Oconfig=absent.cfg", "absent.cfg"},
                                         {"-Oconfig=nested.cfg", "nested.cfg:2: "},
                                         {"-Oconfig=empty.cfg", "empty.cfg: the file has no flags"},
                                         {"-O shader.spv", "'shader.spv' is not a flag"},
                                         {"--ccp -o", "-o has no place"},
                                         {"--ccp --target-env=vulkan9", "--target-env"},
                                         {"--no-such-pass", "Unknown flag '--no-such-pass'"}})
      expect_refusal(Words{"check", legal_, "--target", std::string("spirv-opt:") + flags} + tool, 2, message);
  }
}

TEST_F(OwnRules, AModuleThatIsNotLegalYetGoesOnlyToToolsThatExpectOne) {
  const std::string file = write("dxc.amber", minimum_test(false));
  const nlohmann::json on_device = checked(file, {"--target", "vulkan"}, 3);
  EXPECT_TRUE(contains(on_device["message"], "valid only before legalization"));
  for (const Words& tool : optimizers_) {
    for (const std::string flags : {"--before-hlsl-legalization --legalize-hlsl", "--legalize-hlsl"})
      EXPECT_EQ(checked(file, Words{"--target", "spirv-opt:" + flags} + tool, 1)["blame"], "ccp") << flags;
    checked(file, Words{"--target", "spirv-opt:--before-hlsl-legalization --merge-blocks"} + tool, 0);
    const nlohmann::json unasked = checked(file, Words{"--target", "spirv-opt:--merge-blocks"} + tool, 3);
    EXPECT_TRUE(contains(unasked["message"], "needs --before-hlsl-legalization"));
  }
  EXPECT_EQ(checked(file, {"--target", "cmd:spirv-opt --legalize-hlsl {in} -o {out}"}, 1)["kind"], "wrong-result");
}

TEST_F(OwnRules, APipelineThatSkipsTheModuleIsNoPass) {
  const std::string file = write("wrap.amber", minimum_test(true, "SPV_KHR_no_integer_wrap_decoration"));
  for (const Words& tool : optimizers_) {
    const Words dead_code = Words{"--target", "spirv-opt:--eliminate-local-single-store"} + tool;
    checked(legal_, dead_code, 0);
    EXPECT_TRUE(contains(checked(file, dead_code, 3)["message"], "skips a module that declares SPV_KHR_no_integer"));
    checked(file, Words{"--target", "spirv-opt:--eliminate-local-single-store --merge-blocks"} + tool, 0);
  }
}

// A call with debug information, as `glslang -gVS` writes it. `line` is where the callee's statement is said to be.
std::string call_with_debug_information(int line) {
  return fmt::format(R"(OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%name = OpString "call"
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %block DescriptorSet 0
OpDecorate %block Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%0 = OpConstant %uint 0
%1 = OpConstant %uint 1
%2 = OpConstant %uint 2
%line = OpConstant %uint {}
%Block = OpTypeStruct %uint
%to_block = OpTypePointer StorageBuffer %Block
%to_word = OpTypePointer StorageBuffer %uint
%block = OpVariable %to_block StorageBuffer
%source = OpExtInst %void %debug DebugSource %name
%unit = OpExtInst %void %debug DebugCompilationUnit %1 %2 %source %2
%type = OpExtInst %void %debug DebugTypeFunction %0 %void
%outer = OpExtInst %void %debug DebugFunction %name %type %source %2 %0 %unit %name %0 %2
%inner = OpExtInst %void %debug DebugFunction %name %type %source %1 %0 %unit %name %0 %1
%main = OpFunction %void None %signature
%first = OpLabel
%a = OpExtInst %void %debug DebugScope %outer
%b = OpExtInst %void %debug DebugFunctionDefinition %outer %main
%c = OpFunctionCall %void %callee
OpReturn
OpFunctionEnd
%callee = OpFunction %void None %signature
%second = OpLabel
%d = OpExtInst %void %debug DebugScope %inner
%e = OpExtInst %void %debug DebugFunctionDefinition %inner %callee
%f = OpExtInst %void %debug DebugLine %source %line %line %0 %0
%word = OpAccessChain %to_word %block %0
OpStore %word %2
OpReturn
OpFunctionEnd
)",
                     line);
}

// Current releases end a scope after its block's terminator, which the validator of 2023 rejects.
TEST_F(OwnRules, DebugInformationIsHeldToTheRulesOfTheToolsRelease) {
  checked(write("call.spvasm", call_with_debug_information(1)), {"--target", "spirv-opt"}, 0);

  const std::string from_line_0 = write("old.spvasm", call_with_debug_information(0));
  checked(from_line_0, {}, 0);
  const int status = lockstep({"check", from_line_0, "--target", "spirv-opt"}).exit_status;
  EXPECT_TRUE(status == 0 || status == 3) << status;
}

TEST_F(OwnRules, AnUnsignedIndexOfFewBitsIsNeverNegative) {
  checked(write("index.amber", R"(#!amber
SHADER compute cs GLSL
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Words { int w[2]; };
void main() {
  int table[250];
  table[uint8_t(w[0])] = 7;
  w[1] = table[uint16_t(w[0])];
}
END
BUFFER words DATA_TYPE int32 DATA 240 0 END
PIPELINE compute p
  ATTACH cs
  BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
EXPECT words IDX 0 EQ 240 7
)"),
          {}, 0);
}

TEST_F(OwnRules, AnInvalidTranslationIsGlslangs) {
  const ProcessResult result = lockstep({"check", write("both.comp", R"(#version 450
layout(constant_id = 0) const int size = 4;
const bool is_usual = (size > 2) && (size + 1 < 8);
layout(binding = 0) buffer Words { uint w; };
void main() { w = !is_usual ? 1u : 2u; }
)")});
  if (result.exit_status == 0) GTEST_SKIP() << "this glslang translates the shader correctly";
  EXPECT_EQ(result.exit_status, 3);
  EXPECT_TRUE(contains(result.out + result.err, "accepts the shader, but its translation is invalid"));
}

}  // namespace
}  // namespace lockstep::testing
