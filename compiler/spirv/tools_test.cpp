#include "compiler/spirv/tools.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "compiler/spirv/extensions.h"
#include "compiler/spirv/needs_testing.h"

namespace lockstep::spirv {
namespace {

const std::string minimal = R"(OpCapability Shader
OpMemoryModel Logical GLSL450 ; OpNop in a comment
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %main "a name with OpNop in it"
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%one = OpConstant %uint 1
%signature = OpTypeFunction %void

%main = OpFunction %void None %signature
%entry = OpLabel
%two = OpIAdd %uint %one %one
OpReturn
OpFunctionEnd
)";

std::string edited(const std::string& from, const std::string& to) {
  return std::string(minimal).replace(minimal.find(from), from.size(), to);
}

std::string bytes_of(const std::vector<uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * 4};
}

void expect_error(const Result<Binary>& result, const std::string& start, ErrorKind kind = ErrorKind::bad_input) {
  ASSERT_FALSE(result) << start;
  EXPECT_EQ(result.error().message.substr(0, start.size()), start);
  EXPECT_EQ(result.error().kind, kind) << start;
}

TEST(Tools, AssemblyKeepsItsLines) {
  const Binary binary = assemble({minimal, "t.amber", 101}).or_throw();
  EXPECT_EQ(binary.lines,
            (std::vector<uint32_t>{101, 102, 103, 104, 105, 106, 107, 108, 109, 111, 112, 113, 114, 115}));
  EXPECT_EQ(count_body_instructions(binary.words), 3U);
}

TEST(Tools, DisassemblyAssemblesAgain) {
  const Binary binary = assemble({minimal, "t"}, "vulkan1.0").or_throw();
  EXPECT_EQ(environment_of(binary.words), "spv1.0");
  const std::string text = disassemble(binary.words);
  EXPECT_EQ(assemble({text, "t"})->words, binary.words);
}

TEST(Tools, AssemblyGetsTheVersionThatItNeeds) {
  EXPECT_EQ(environment_of(assemble({minimal, "t"})->words), "spv1.3");
  const std::string later = edited("OpCapability Shader", "OpCapability Shader OpCapability DenormPreserve");
  EXPECT_EQ(environment_of(assemble({later, "t"})->words), "spv1.4");
  expect_error(assemble({later, "t"}, "spv1.3"), "t:1:");
}

TEST(Tools, ErrorsInAssemblyNameTheLine) {
  expect_error(assemble({"", "t"}), "t:1: there is no SPIR-V instruction");
  expect_error(assemble({minimal, "t"}, "spv9"), "t:1: unknown target environment 'spv9'");
  expect_error(assemble({edited("OpIAdd", "OpIAd"), "t", 11}), "t:23: Invalid Opcode name 'OpIAd'");
  expect_error(assemble({edited("OpIAdd", "OpFAdd"), "t"}), "t:13: Expected floating");
  expect_error(assemble({edited("Shader", "Shadre"), "t"}), "t:1: Invalid capability");
}

TEST(Tools, OnlyAnExtensionThatALibraryLacksIsBlamedOnIt) {
  const auto expect_blame = [](const Result<Binary>& result, const Library& library, const std::string& extension) {
    if (std::ranges::count(library.lacking, extension) == 0) return expect_error(result, "t:3: ");
    expect_error(result, "t:2: " + extension + " is newer than our " + library.name, ErrorKind::unsupported);
  };
  expect_blame(assemble({edited("Shader", "FloatControls2\nOpExtension \"SPV_KHR_float_controls2\"\nOpMistake"), "t"}),
               linked_spirv_tools(), "SPV_KHR_float_controls2");
  expect_blame(compile_glsl({"#version 450\n#extension GL_EXT_maximal_reconvergence : require\nmistake;\n", "t"}),
               linked_glslang(), "GL_EXT_maximal_reconvergence");
  const Library old{"tool 1", {"SPV_X"}};
  const auto blame = [&](const char* text) {
    return guarded([&] { return blame_newer_extension({text, "t"}, old), Binary(); });
  };
  expect_error(blame("\nSPV_X"), "t:2: SPV_X is newer than our tool 1", ErrorKind::unsupported);
  EXPECT_TRUE(blame("SPV_X2"));
}

TEST(Tools, AnUnknownSourceLanguageIsNoError) {
  EXPECT_TRUE(assemble({edited("OpName", "OpSource Slang 1\nOpName"), "t"}));
  std::vector<uint32_t> words = assemble({edited("OpName", "OpSource GLSL 7777\nOpName"), "t"})->words;
  std::ranges::find(words, 7777U)[-1] = 25;
  EXPECT_TRUE(from_bytes(bytes_of(words), "t"));
}

TEST(Tools, BinariesComeInEitherByteOrder) {
  const std::vector<uint32_t> words = assemble({minimal, "t"})->words;
  std::vector<uint32_t> swapped = words;
  for (uint32_t& word : swapped) word = __builtin_bswap32(word);
  EXPECT_EQ(from_bytes(bytes_of(swapped), "t")->words, words);

  const std::string bytes = bytes_of(words);
  expect_error(from_bytes("", "t"), "t: the file is empty");
  expect_error(from_bytes("text", "t"), "t: not a SPIR-V module");
  expect_error(from_bytes(bytes.substr(0, 22), "t"), "t: not a SPIR-V module: 22 bytes");
  expect_error(from_bytes(bytes.substr(0, 32), "t"), "t: instruction 2: the module ends inside OpMemoryModel");
}

TEST(Tools, ErrorsInGlslNameTheLine) {
  expect_error(compile_glsl({"#version 450\nvoid main() {\n  x = 1;\n}\n", "t", 5}), "t:7: 'x' : undeclared");
  expect_error(compile_glsl({"#version 450\n#extension GL_EXT_misspelt : require\n", "t"}), "t:2: '#extension'");
  expect_error(compile_glsl({"", "t"}), "t:1: Linking compute stage: Missing entry point");
}

TEST(Tools, ErrorsInOpenClNameTheLine) {
  testing::needs_opencl_c();
  expect_error(compile_opencl({"kernel void k() {\n  x = 1;\n}\n", "t.cl", 5}), "t.cl:6:3: error: use of undeclared");
}

TEST(Tools, OnlyHarmlessBuildOptionsReachClang) {
  testing::needs_opencl_c();
  const Source source{"kernel void k(global TYPE* p) { *p = VALUE; }", "t.cl"};
  EXPECT_TRUE(compile_opencl(source, "-D TYPE=int \"-DVALUE=1 + 2\" -cl-mad-enable -w"));
  for (const char* option : {"-fplugin=x.so", "-Xclang", "@options", "-o", "-Wl,x", "other.cl"}) {
    expect_error(compile_opencl(source, option), "t.cl: the build option '", ErrorKind::unsupported);
  }
  expect_error(compile_opencl(source, "-D @options"), "t.cl: the build option -D needs a name");
  expect_error(compile_opencl(source, "-D 'A"), "t.cl: in the build options, the quote ' is not closed");
}

}  // namespace
}  // namespace lockstep::spirv
