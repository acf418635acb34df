// Messages about a user's shader name its lines and variables.
#include <fmt/format.h>

#include "compiler/spirv/needs_testing.h"
#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

class SourceMessages : public StandInTest {
 protected:
  static std::string message_of(const Words& arguments, int exit_status = 3) {
    return json_of(Words{"check", "--json"} + arguments, exit_status).at(0)["message"];
  }

  // The statement is on line 10. AmberScript fixes the inputs.
  std::string glsl_test(const std::string& statement) const {
    write("divide.glsl", "uint divide(uint a, uint b) {\n  return a / b;\n}\n");
    return amber_test("GLSL", R"(#version 450
#include "divide.glsl"
layout(local_size_x = 4) in;
struct Light { uint id; uvec2 size; }; layout(binding = 0) buffer B { uint zero; Light lights[]; } scene;
shared uint tile[5];
void main() { uint i = gl_LocalInvocationIndex;
  tile[i] = i;
)" + statement + "\n}\n");
  }

  std::string amber_test(const std::string& format, const std::string& shader) const {
    write("a.amber",
          fmt::format("#!amber\nSHADER compute s {}\n{}END\nBUFFER data DATA_TYPE uint32 SIZE 18 FILL 0\n"
                      "PIPELINE compute p\n  ATTACH s\n  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\n"
                      "RUN p 1 1 1\n",
                      format, shader));
    return "a.amber";
  }
};

TEST_F(SourceMessages, UndefinedBehaviourInGlsl) {
  const std::pair<std::string, std::string> cases[] = {
      {"scene.lights[i].id = tile[i + 1];",
       "race on byte 4 of shared memory (tile[1]): invocation 0 reads it at a.amber:10 (tile[i + 1]), and invocation 1 "
       "wrote it at a.amber:9 (tile[i])"},
      {"scene.lights[i + 1].size.y = 1;",
       "in buffer 0 (scene.lights[4].size.y), at a.amber:10 (scene.lights[i + 1].size.y)"},
      {"scene.zero = divide(i, scene.zero);", "divides by zero, at divide.glsl:2 (a / b)"},
      {"if (i < 3) barrier();", "divergent barrier: 3 of 4 invocations reach a.amber:10 together"},
      {"uint unset; if (unset > i) scene.zero = 1;", "branches on an undefined value, at a.amber:10 (unset > i)"},
  };
  for (const auto& [statement, wanted] : cases) {
    const std::string message = message_of({glsl_test(statement)});
    EXPECT_TRUE(contains(message, wanted));
    EXPECT_FALSE(contains(message, "%"));
  }
}

TEST_F(SourceMessages, AWrongWordNamesItsMember) {
  const Words tool = testing(build("subtracts", "edit s/OpIAdd/OpISub/"));
  EXPECT_TRUE(contains(message_of(Words{glsl_test("scene.lights[i].size.y = 8 + i;")} + tool, 1),
                       "buffer data: byte 36 (scene.lights[1].size.y) is 0x00000007, expected 0x00000009"));
}

TEST_F(SourceMessages, AKernelsHeaderAndArguments) {
  needs_opencl_c();
  write("get.h", "int get(local int* from, int at) {\n  return from[at];\n}\n");
  write("a.cl",
        "#include \"get.h\"\nkernel void k(global int* out) {\n  local int tile[65];\n  int i = get_local_id(0);\n"
        "  tile[i] = i;\n  out[i] = get(tile, i + 1);\n}\n");
  EXPECT_TRUE(contains(
      message_of({"a.cl"}),
      "(tile[1]): invocation 0 reads it at get.h:2 (from[at]), and invocation 1 wrote it at a.cl:5 (tile[i])"));
}

// A module that divides by a buffer's word. Names and a line can be filled in.
constexpr std::string_view dividing_module = R"(OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "scene.hlsl"
%total = OpString "total"
%type_name = OpString "uint"
{}
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%c0 = OpConstant %uint 0
%c4 = OpConstant %uint 4
%c5 = OpConstant %uint 5
%c6 = OpConstant %uint 6
%c32 = OpConstant %uint 32
%block = OpTypeStruct %uint
%block_pointer = OpTypePointer StorageBuffer %block
%pointer = OpTypePointer StorageBuffer %uint
%buffer = OpVariable %block_pointer StorageBuffer
%source = OpExtInst %void %debug DebugSource %file
%unit = OpExtInst %void %debug DebugCompilationUnit %c4 %c4 %source %c5
%basic = OpExtInst %void %debug DebugTypeBasic %type_name %c32 %c6 %c0
%local = OpExtInst %void %debug DebugLocalVariable %total %basic %source %c4 %c0 %unit %c4
%plain = OpExtInst %void %debug DebugExpression
%main = OpFunction %void None %signature
%entry = OpLabel
%word = OpAccessChain %pointer %buffer %c0
%loaded = OpLoad %uint %word
{}
%quotient = OpUDiv %uint %c5 %loaded
OpStore %word %quotient
OpReturn
OpFunctionEnd
)";

TEST_F(SourceMessages, AModulesOwnDebugInformation) {
  const auto message_with = [&](std::string_view names, std::string_view line) {
    return message_of({amber_test("SPIRV-ASM TARGET_ENV spv1.3", fmt::format(dividing_module, names, line))});
  };
  EXPECT_TRUE(message_with("", "").ends_with("divides by zero, at a.amber:39"));
  EXPECT_TRUE(
      message_with("OpMemberName %block 0 \"count\"", "OpLine %file 77 0").ends_with("at scene.hlsl:77 (5 / count)"));
  EXPECT_TRUE(message_with("",
                           "%line = OpExtInst %void %debug DebugLine %source %c32 %c32 %c0 %c0\n"
                           "%value = OpExtInst %void %debug DebugValue %local %loaded %plain")
                  .ends_with("at scene.hlsl:32 (5 / total)"));
}

}  // namespace
}  // namespace lockstep::testing
