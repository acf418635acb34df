#include "oracle/formats/formats.h"

#include <gtest/gtest.h>

#include "compiler/ir/text.h"
#include "compiler/spirv/needs_testing.h"
#include "compiler/spirv/tools.h"
#include "fuzz/gen/generator.h"
#include "oracle/check.h"
#include "oracle/formats/data_types.h"
#include "oracle/reference/reference.h"
#include "support/files.h"
#include "support/paths_testing.h"

namespace lockstep {
namespace {

std::string sample_path(const std::string& name) { return testing::source_path("oracle/formats/samples/" + name); }

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

Verdict run(const Test& test) { return execute(test, Executor::ir).verdict; }

struct Sample {
  std::string name;
  std::string_view right, wrong;  // An expected value, and one that must fail in its place.
};

void PrintTo(const Sample& sample, std::ostream* out) { *out << sample.name; }

class Samples : public ::testing::TestWithParam<Sample> {
 protected:
  void SetUp() override {
    if (GetParam().name.ends_with(".cl")) testing::needs_opencl_c();
  }
  std::string text() const { return read_file(sample_path(GetParam().name)).or_throw(); }
  Result<lockstep::Test> parse(std::string_view contents) const {
    return parse_test(contents, sample_path(GetParam().name));
  }
};

INSTANTIATE_TEST_SUITE_P(Formats, Samples,
                         ::testing::Values(Sample{"bindings.amber", "EQ 1137", "EQ 1138"},
                                           Sample{"floats.amber", "10% EQ", "5% EQ"},
                                           Sample{"vkscript.amber", "2%", "1%"},
                                           Sample{"kernels.cl", "0.6666667", "0.666667"},
                                           Sample{"script.ir", "tolerance 16", "tolerance 15"}),
                         [](const auto& sample) { return replaced(sample.param.name, ".", "_"); });

TEST_P(Samples, MeetsItsExpectationsAndNoOthers) {
  const Verdict verdict = run(parse(text()).or_throw());
  EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message;
  EXPECT_EQ(run(parse(replaced(text(), GetParam().right, GetParam().wrong)).or_throw()).judgement, Judgement::finding);
}

TEST_P(Samples, IsWrittenSoThatItReadsTheSame) {
  const lockstep::Test test = parse(text()).or_throw();
  const std::string path = "again" + std::string(extension_for(test));
  const lockstep::Test again = parse_test(write_test(test), path).or_throw();
  // The assembler numbers ids anew, so the text is settled only from the second time on.
  EXPECT_EQ(write_test(parse_test(write_test(again), path).or_throw()), write_test(again));
  EXPECT_EQ(ir::print(again.programs.back().module), ir::print(test.programs.back().module));
  EXPECT_EQ(execute(again, Executor::ir).buffers, execute(test, Executor::ir).buffers);
  EXPECT_EQ(run(again).judgement, Judgement::pass);
  EXPECT_EQ(write_ir_test(parse_test(write_ir_test(test), "again.ir").or_throw()), write_ir_test(test));
}

TEST_P(Samples, ReadsTheSameAsEditorsSaveIt) {
  std::string saved = "\xEF\xBB\xBF" + replaced(text(), "\n", " \r\n\t");
  saved.resize(saved.rfind('\r'));
  EXPECT_EQ(write_ir_test(parse(saved).or_throw()), write_ir_test(parse(text()).or_throw()));
}

void expect_place_in_error(const Result<Test>& test) {
  if (test) return;
  const std::string& message = test.error().message;
  const size_t colon = message.find(':');
  EXPECT_TRUE(colon != std::string::npos && std::isdigit(message[colon + 1]) != 0) << message;
}

TEST(Formats, AcceptsOrRejectsEveryPrefix) {
  const std::string shader =
      "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %1 \"main\"\n"
      "OpExecutionMode %1 LocalSize 1 1 1\n%2 = OpTypeVoid\n%3 = OpTypeFunction %2\n"
      "%1 = OpFunction %2 None %3\n%4 = OpLabel\nOpReturn\nOpFunctionEnd\n";
  const std::string amber = read_file(sample_path("bindings.amber")).or_throw(),
                    vkscript = read_file(sample_path("vkscript.amber")).or_throw();
  const std::string kernels = read_file(sample_path("kernels.cl")).or_throw();
  const std::pair<std::string, std::string> files[] = {
      {"a.ir", read_file(sample_path("script.ir")).or_throw()},
      {"a.amber", "SHADER compute sum SPIRV-ASM\n" + shader + amber.substr(amber.find("END"))},
      {"a.amber", "[compute shader spirv]\n" + shader + vkscript.substr(vkscript.find("[test]"))},
      {"a.program_test", kernels.substr(3, kernels.find("!*/") - 3)},
  };
  for (const auto& [path, text] : files) {
    for (size_t size = 0; size <= text.size(); ++size) expect_place_in_error(parse_test(text.substr(0, size), path));
  }
}

TEST(Formats, ReadsNumbersAsPiglitDoes) {
  testing::needs_opencl_c();
  const Verdict verdict =
      run(parse_test(
              "/*!\n[config]\n[test]\nkernel_name: k\nglobal_size: 1 0 0\narg_in: 1 uchar 0x103\n"
              "arg_out: 0 buffer float[2] 3 nan\n!*/\nkernel void k(global float* f, uchar n) { f[0] = f[1] = n; }\n",
              "a.cl")
              .or_throw());
  EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message;
  ASSERT_EQ(verdict.warnings.size(), 1U);
  EXPECT_NE(verdict.warnings[0].find("byte 4 is 3, expected nan"), std::string::npos) << verdict.warnings[0];
}

TEST(Formats, NamesTheLineAndCauseOfBadInput) {
  const std::string buffer = "BUFFER b DATA_TYPE uint8 SIZE 2 FILL 0\n";
  const std::pair<std::string, std::string> cases[] = {
      {" \n", "a.amber:1: the file is empty"},
      {"#!amber\n", "a.amber:1: the file ends without running a shader"},
      {buffer + "EXPECT b IDX 0 EQ 0\n", "a.amber:2: the file ends without running a shader"},
      {"\nBUFER b", "a.amber:2: expected a command such as SHADER, BUFFER, PIPELINE, RUN or EXPECT, found 'BUFER'"},
      {"SHADER compute s GLSL\nvoid main() {", "a.amber:2: the SHADER of line 1 has no END"},
      {"BUFFER b DATA_TYPE flaot DATA 1 END", "a.amber:1: unknown data type 'flaot'"},
      {"BUFFER b DATA_TYPE int8 DATA\n1\n300 END", "a.amber:3: expected an integer of 8 bits, found '300'"},
      {"BUFFER b DATA_TYPE float DATA 1,5 END", "a.amber:1: expected a number, found '1,5'"},
      {"BUFFER b DATA_TYPE vec2<float> DATA 1 2 3 END", "a.amber:1: 3 values do not fill elements of 2"},
      {buffer + buffer, "a.amber:2: there is already a buffer 'b'"},
      {buffer + "EXPECT b IDX 1 EQ 0 0", "a.amber:2: the check reads up to byte 3, and b has 2"},
      {"RUN p 1 1 1", "a.amber:1: there is no pipeline 'p'"},
      {"PIPELINE compute p\nEND", "a.amber:2: pipeline p has no ATTACH"},
      {"# lockstep: format 2",
       "a.amber:1:20: the file is in format 2, and this release reads up to 1; use a newer lockstep"},
      {"# lockstep: colour red", "a.amber:1:13: unknown directive 'colour': misspelt, or from a newer lockstep"},
      {"[tset]", "a.amber:1: unknown section '[tset]'"},
      {"[test]\n\ncompute 1 1 1", "a.amber:3: the file has no [compute shader]"},
      {"barrier\n.buffer b u32 1\n.dispatch with c", "a.ir:3:16: there is no buffer 'c'"},
      {".buffer b u32 \\\n 1\n%a = ineg %b", "a.ir:3:11: %b is not defined"},
      {"barrier\n.buffer b u32 1\n.address b of b", "a.ir:3:10: b has no 8 bytes at offset 0"},
      {"/*!\n[config]\nkernal_name: k\n!*/", "a.cl:3: unknown key 'kernal_name' in [config]"},
      {"/*!\n[config]\n[test]\narg_in: 0 int2 1\n!*/", "a.cl:4: 1 values where the type holds 2"},
      {"\n/*!\n[config]\n", "a.cl:2: the header has no closing !*/"},
      {std::string("v\0o\0", 4), "a.comp:1: a zero byte; the file must be text in UTF-8"},
  };
  for (const auto& [text, message] : cases) {
    const Result<lockstep::Test> test = parse_test(text, message.substr(0, message.find(':')));
    ASSERT_FALSE(test) << text;
    EXPECT_EQ(test.error().message, message);
    EXPECT_EQ(test.error().kind, ErrorKind::bad_input);
  }
}

TEST(Formats, NamesWhatIsUnsupported) {
  const std::pair<std::string, std::string> cases[] = {
      {"\nIMAGE i DATA_TYPE float DIM_2D WIDTH 1 HEIGHT 1 SAMPLES 4", "a.amber:2: not supported: multisampled images"},
      {"BUFFER b DATA_TYPE double SIZE 4000000000 FILL 0", "a.amber:1: not supported: more than 256 MiB of buffers"},
      {"[fragment shader]", "a.amber:1: not supported: graphics ([fragment shader])"},
      {"void main() {}", "a.geom:1: not supported: .geom shaders"},
      {"[config]\nrequire_device_extensions: cl_amd_media_ops",
       "a.program_test:2: not supported: the extension cl_amd_media_ops"},
  };
  for (const auto& [text, message] : cases) {
    const Result<lockstep::Test> test = parse_test(text, message.substr(0, message.find(':')));
    ASSERT_FALSE(test) << text;
    EXPECT_EQ(test.error().message, message);
    EXPECT_EQ(test.error().kind, ErrorKind::unsupported);
  }
}

std::string doubling(const std::string& first, const std::string& pattern) {
  std::string text = first;
  for (int i = 1; i < 40; ++i)
    text += replaced(replaced(pattern, "THIS", std::to_string(i)), "LAST", std::to_string(i - 1));
  return text;
}

TEST(Formats, RefusesSmallFilesThatAskForTooMuch) {
  const std::string glsl = "#version 450\nlayout(binding = 0) buffer B { uint d[]; };\n";
  const std::string macros = doubling("#define A0 d[0]++;\n", "#define ATHIS ALAST ALAST\n");
  const std::string module = "variable @o storage [u32]\nstore @o[0], 1\n";
  const auto repeated = [](const std::string& part, size_t count) {
    return replaced(std::string(count, '_'), "_", part);
  };
  const std::array<std::string, 3> cases[] = {
      {"a.comp", glsl + macros + "void main() { A39 }", "16 million tokens"},
      {"a.cl", macros + "kernel void k(global int* d) { A39 }", "16 million tokens"},
      {"a.cl", "#define F(x) x x\n" + repeated("F(", 40) + repeated(")", 40), "16 million tokens"},
      {"a.comp", glsl + "void main() { d[0] = " + repeated("1 + ", 5000) + "1; }", "4000 operators"},
      {"a.comp", glsl + "void main() " + repeated("{", 300), "256 deep"},
      {"a.comp", glsl + doubling("void f0() {}\n", "void fTHIS() { fLAST(); fLAST(); }\n") + "void main() { f39(); }",
       "calls are inlined"},
      {"a.ir", "variable @a function [3000000 x u32]\n%all = load @a", "a million instructions"},
      {"a.ir", "workgroup_size 1024\nvariable @a private [400000 x u32]\n" + module, "128 MiB"},
      {"a.ir", "variable @a storage [200000000 x u32]\nstore @a[0], 1", "256 MiB"},
      {"a.ir", "variable @a storage [u32] binding=1 descriptors=100000\n" + module, "4096 descriptors"},
      {"a.ir", module + ".buffer o u32 0\n.dispatch main 65535 65535 65535", "16 million workgroups"},
      {"a.amber",
       "BUFFER b DATA_TYPE uint32 SIZE 99 FILL 0\nREPEAT 90000\nEXPECT b IDX 0 EQ" + repeated(" 0", 99) + "\nEND",
       "4 million"},
  };
  for (const auto& [path, text, cause] : cases) {
    const Result<lockstep::Test> test = parse_test(text, path);
    ASSERT_FALSE(test) << cause;
    EXPECT_EQ(test.error().kind, ErrorKind::unsupported) << test.error().message;
    EXPECT_NE(test.error().message.find(cause), std::string::npos) << test.error().message;
  }
}

TEST(Formats, ReadsBareShadersAsTheyAreSaved) {
  const TemporaryFolder folder;
  const auto loaded = [&](const std::string& extension, std::string_view contents) {
    const std::string path = folder.file("тест 着色器 (1)" + extension);
    write_file(path, contents).or_throw();
    return execute(load_test(path).or_throw(), Executor::ir).buffers;
  };
  const auto saved = [](const std::string& text) {
    return "\xEF\xBB\xBF" + replaced(replaced(text, " ", "\t"), "\n", "\r\n");
  };
  const std::string glsl =
      "#version 450\nlayout(binding = 0) buffer B { uint d[]; };\nvoid main() { d[gl_WorkGroupID.x] += 7; }";
  std::vector<uint32_t> words = spirv::compile_glsl({glsl, "a.comp"})->words;
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), 4 * words.size());
  const std::vector<Bytes> result = loaded(".comp", glsl);
  EXPECT_EQ(loaded(".COMP", saved(glsl)), result);
  EXPECT_EQ(loaded(".spvasm", saved(spirv::disassemble(words))), result);
  EXPECT_EQ(loaded(".comp", replaced(glsl, " ", "\xC2\xA0")), result);
  EXPECT_EQ(loaded(".spv", bytes), result);
  for (uint32_t& word : words) word = __builtin_bswap32(word);
  EXPECT_EQ(loaded(".spv", bytes), result);
}

TEST(Formats, PadsDataAsAmberDoes) {
  EXPECT_EQ(formats::amber_type("vec3<float16>", false)->bytes(), 8U);
  EXPECT_EQ(formats::amber_type("mat3x2<float>", false)->bytes(), 24U);
  EXPECT_EQ(formats::amber_type("mat3x2<float>", true)->offset_of(3), 20U);
  EXPECT_EQ(formats::amber_type("int32", true)->bytes(), 4U);
  EXPECT_EQ(formats::amber_type("R8G8B8_UNORM", false)->bytes(), 3U);
  EXPECT_EQ(formats::vkscript_type("dmat3", false)->bytes(), 96U);
  EXPECT_EQ(formats::amber_float_bits(1.0009, 16), 0x3C00U);  // The nearest half is 0x3C01.
}

TEST(Formats, SizesAVkScriptBufferInElements) {
  EXPECT_EQ(load_test(sample_path("vkscript.amber"))->buffers[0].bytes.size(), 12U);
}

TEST(Formats, KeepsTheSettingsOfAReproducer) {
  lockstep::Test test = load_test(sample_path("bindings.amber")).or_throw();
  const Settings settings = load_test(sample_path("script.ir"))->settings;
  test.settings = settings;
  test.buffers[0].name = "1st \"buffer\"";
  test.buffers[1].addresses = {{8, 0, 4}};
  const lockstep::Test again = parse_test(write_amber(test).or_throw(), "again.amber").or_throw();
  EXPECT_EQ(again.settings.origin, "a \"sample\"; by hand");
  EXPECT_EQ(again.settings.rules, Rules::vulkan);
  EXPECT_EQ(again.settings.compile.simd, 16U);
  EXPECT_EQ(again.settings.subgroup_size, 16U);
  EXPECT_EQ(again.settings.garbage_seed, 7U);
  EXPECT_EQ(again.settings.style, 9U);
  EXPECT_EQ(again.buffers[1].addresses, test.buffers[1].addresses);
}

TEST(Formats, StatesRequirementsInWordsThatAmberKnows) {
  lockstep::Test test = load_test(sample_path("floats.amber")).or_throw();
  test.features = {"shaderInt64", "DescriptorIndexingFeatures.shaderStorageBufferArrayNonUniformIndexing"};
  test.programs[0].module.controls(32).denormals = ir::Denormals::preserve;
  const std::string text = write_amber(test).or_throw();
  EXPECT_NE(text.find("\nDEVICE_PROPERTY FloatControlsProperties.shaderDenormPreserveFloat32\n"), std::string::npos);
  EXPECT_EQ(text.find("DEVICE_FEATURE DescriptorIndexing"), std::string::npos);
  EXPECT_EQ(parse_test(text, "again.amber")->features, test.features);
}

TEST(Formats, HoldsGeneratedTests) {
  for (uint64_t index = 0; index < 25; ++index) {
    SCOPED_TRACE(index);
    lockstep::Test test = generate(1, index);
    record_expectations(test);
    const std::string text = write_ir_test(test);
    const lockstep::Test from_ir = parse_test(text, "a.ir").or_throw();
    EXPECT_EQ(write_ir_test(from_ir), text);
    EXPECT_EQ(execute(from_ir, Executor::ir).buffers, execute(test, Executor::ir).buffers);
    const Verdict verdict = run(parse_test(write_test(test), "a" + std::string(extension_for(test))).or_throw());
    EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message;
  }
}

}  // namespace
}  // namespace lockstep
