// Round trips: what is written is valid, and read back it is defined and gives the same results.
#include "compiler/spirv/writer.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "compiler/ir/text.h"
#include "compiler/spirv/tools.h"
#include "fuzz/gen/generator.h"
#include "oracle/formats/formats.h"
#include "oracle/reference/reference.h"
#include "oracle/target.h"
#include "support/paths_testing.h"

namespace lockstep {
namespace {

void expect_round_trip(Test test, uint64_t style) {
  const Reference before = run_reference(test);
  ASSERT_EQ(before.outcome.status, Status::ok) << before.outcome.message;

  Program& program = test.programs.at(0);
  const Result<spirv::Written> written = spirv::write(program.module, style);
  ASSERT_TRUE(written) << written.error().message;
  const spirv::Binary binary{.words = written->words};
  const Result<Done> valid = spirv::validate(binary);
  ASSERT_TRUE(valid) << valid.error().message;
  const Result<ir::Module> module = spirv::read(binary, written->entry);
  ASSERT_TRUE(module) << module.error().message;

  const uint32_t subgroup_size = program.module.subgroup_size;
  program.module = *module;
  program.module.subgroup_size = subgroup_size;
  const Reference after = run_reference(test);
  ASSERT_EQ(after.outcome.status, Status::ok) << after.outcome.message;
  EXPECT_GT(before.checked_words, 0U);
  EXPECT_GE(after.checked_words, before.checked_words);
  EXPECT_TRUE(after.buffers == before.buffers);
}

TEST(Writer, RoundTripsWhatNeedsLegalizing) {
  const std::vector<std::string> paths = testing::source_files("compiler/spirv/write/cases", ".ir");
  ASSERT_FALSE(paths.empty());
  for (const std::string& path : paths) {
    const Result<lockstep::Test> test = load_test(path);
    ASSERT_TRUE(test) << test.error().message;
    for (uint64_t style = 0; style < 8; ++style) {
      SCOPED_TRACE(path + ", style " + std::to_string(style));
      expect_round_trip(*test, style);
    }
  }
}

// Without floats there is one legal result, so the buffers can be compared as bytes.
GeneratorPolicy integer_policy() {
  return {
      .allowed =
          Features::all().without(Feature::opencl).without(Feature::strict_floats).without(Feature::relaxed_floats)};
}

TEST(Writer, RoundTripsGeneratedTests) {
  for (uint64_t index = 0; index < 40; ++index) {
    SCOPED_TRACE(index);
    expect_round_trip(generate(3, index, integer_policy()), index);
  }
}

// Optimizers leave shapes that no front end makes.
class RoundTripOfStages : public StageSink {
 public:
  explicit RoundTripOfStages(const lockstep::Test& test) : test_(test) {}

  bool stage(std::string_view name, const Stage& stage) override {
    if (name == "lower_io" || name == "locals_to_regs" || stage.module() == nullptr) return false;
    SCOPED_TRACE(name);
    test_.programs[0].module = *stage.module();
    expect_round_trip(test_, test_.settings.style);
    ++stages;
    return true;
  }
  void failed(std::string_view name, FindingKind, std::string_view why) override {
    ADD_FAILURE() << name << ": " << why;
  }

  uint32_t stages = 0;

 private:
  lockstep::Test test_;
};

TEST(Writer, RoundTripsOptimizedModules) {
  const Result<std::unique_ptr<Target>> target = make_target("self");
  ASSERT_TRUE(target);
  const char* count = std::getenv("LOCKSTEP_TEST_COUNT");
  const uint64_t tests = count != nullptr ? std::strtoull(count, nullptr, 10) / 10 : 15;
  for (uint64_t index = 0; index < tests; ++index) {
    SCOPED_TRACE(index);
    const lockstep::Test test = generate(4, index, integer_policy());
    RoundTripOfStages sink(test);
    ASSERT_TRUE((*target)->compile(test.programs[0], test.settings, sink));
    EXPECT_GT(sink.stages, 1U);
  }
}

std::string written_text(const std::string& text, uint64_t style = 0) {
  const Result<spirv::Written> written = spirv::write(ir::parse(text, "test.ir").or_throw(), style);
  return written ? spirv::disassemble(written->words) : written.error().message;
}

TEST(Writer, SaysFlagsAsDecorationsAndModes) {
  const std::string text = written_text(
      "float_controls f32 toward_zero flush\nvariable @b storage [f32]\n%x = load @b[0]\n"
      "%y = fmul exact preserve %x, %x\nstore @b[0], %y");
  for (const char* wanted :
       {"NoContraction", "SignedZeroInfNanPreserve 32", "RoundingModeRTZ 32", "DenormFlushToZero 32"}) {
    EXPECT_NE(text.find(wanted), std::string::npos) << wanted;
  }
  EXPECT_EQ(text.find("OpBitcast"), std::string::npos);
}

TEST(Writer, AMergedComparisonStaysExact) {
  const std::string less = "variable @b storage [f32]\n%x = load @b[0]\n%y = load @b[1]\n%l = flt exact %x, %y\n";
  for (const char* rest : {"%n = inot %l", "%g = flt exact %y, %x\n%o = ior %l, %g\n%n = inot %o"}) {
    unsigned merged = 0;
    for (uint64_t style = 1; style < 16; ++style) {
      const std::string text = written_text(less + rest + "\n%f = b2f.f32 %n\nstore @b[0], %f", style);
      if (text.find("OpFUnord") == std::string::npos) continue;
      ++merged;
      EXPECT_NE(text.find("NoContraction"), std::string::npos) << text;
    }
    EXPECT_GT(merged, 0U) << rest;
  }
}

TEST(Writer, NamesWhatADeviceNeeds) {
  const Result<spirv::Written> written =
      spirv::write(ir::parse("variable @b storage [u8]\nstore @b[0], 1", "test.ir").or_throw());
  EXPECT_EQ(written->features, (std::vector<std::string>{"Storage8BitFeatures.storageBuffer8BitAccess",
                                                         "Float16Int8Features.shaderInt8"}));
  EXPECT_EQ(written->extensions, (std::vector<std::string>{"VK_KHR_8bit_storage", "VK_KHR_shader_float16_int8"}));
}

TEST(Writer, NamesWhatItCannotSay) {
  const std::pair<const char*, const char*> cases[] = {
      {"region {\narm ^a:\nleave\n}", "a goto graph"},
      {"language opencl\n%x = u2f.f32 3\n%y = fatan %x", "fatan in OpenCL SPIR-V"},
      {"register $r u32\nstore_reg $r, 1", "store_reg"},
      {"variable @b storage [u32x8]\n%v = load @b[0]", "a vector of 8 components"},
      {"variable @b storage [f64]\n%x = load @b[0]\n%y = fsin %x", "fsin of a double"},
      {"%x = u2f.f32 up 16777217", "a rounding mode"},
  };
  for (const auto& [text, message] : cases) EXPECT_NE(written_text(text).find(message), std::string::npos) << text;
}

}  // namespace
}  // namespace lockstep
