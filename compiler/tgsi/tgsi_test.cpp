// The samples are what Mesa 22.3.6's softpipe driver dumps for the GLSL files beside them.
#include "compiler/tgsi/tgsi.h"

#include <gtest/gtest.h>

#include <bit>

#include "fuzz/gen/generator.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "oracle/test/snippet_testing.h"
#include "support/files.h"
#include "support/paths_testing.h"

namespace lockstep::tgsi {
namespace {

std::string sample(const std::string& name) { return testing::source_path("compiler/tgsi/samples/" + name); }

// The first buffer after a run of one invocation that ends by storing TEMP[0] there.
std::vector<uint32_t> result_of(const std::string& immediates, const std::string& code) {
  const std::string text = "COMP\nDCL BUFFER[0]\nDCL TEMP[0..1]\nIMM[0] UINT32 {0, 1, 2, 3}\n" + immediates + '\n' +
                           code + "\nSTORE BUFFER[0], IMM[0].xxxx, TEMP[0]\nEND\n";
  Test test{.buffers = {{"out", Bytes(16)}}, .programs = {{"main", read(text, "a.tgsi").or_throw()}}};
  test.commands.emplace_back(Dispatch{0, {.bindings = {{}}}});
  return testing::words_of(execute(test, Executor::ir).buffers.at(0));
}

uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }
using Words = std::vector<uint32_t>;

TEST(Tgsi, SourcesAreReadBeforeTheDestinationIsWritten) {
  EXPECT_EQ(result_of("", "MOV TEMP[0], IMM[0]\nMOV TEMP[0].xyz, TEMP[0].yxww"), (Words{1, 0, 3, 3}));
}

TEST(Tgsi, AModifierHasTheTypeOfItsOpcode) {
  EXPECT_EQ(result_of("IMM[1] FLT32 { -1.5000, 0.2500, 0.0, 0.0}",
                      "UADD TEMP[0].x, IMM[0].yyyy, -IMM[0].wwww\nADD TEMP[0].y, -|IMM[1].xxxx|, IMM[1].yyyy\n"
                      "MOV_SAT TEMP[0].z, -IMM[1].xxxx\nFSLT TEMP[0].w, IMM[1].xxxx, IMM[1].yyyy"),
            (Words{~1U, bits(-1.25F), bits(1), ~0U}));
}

TEST(Tgsi, ADoubleTakesTwoChannels) {
  EXPECT_EQ(result_of("IMM[1] FLT64 {1.5, -4.0}",
                      "DMUL TEMP[1], IMM[1], IMM[1].zwzw\nD2I TEMP[0].xy, TEMP[1]\nDSLT TEMP[0].z, IMM[1], TEMP[1]\n"
                      "D2F TEMP[0].w, IMM[1]"),
            (Words{~5U, 16, ~0U, bits(1.5F)}));
}

TEST(Tgsi, CodeAfterAJumpDoesNotRun) {
  EXPECT_EQ(result_of("",
                      "MOV TEMP[0], IMM[0].xxxx\nBGNLOOP\nUADD TEMP[0].x, TEMP[0].xxxx, IMM[0].yyyy\n"
                      "USLT TEMP[1].x, TEMP[0].xxxx, IMM[0].wwww\nUIF TEMP[1].xxxx\nCONT\nMOV TEMP[0].y, IMM[0].yyyy\n"
                      "ENDIF\nBRK\nENDLOOP"),
            (Words{3, 0, 0, 0}));
}

TEST(Tgsi, MesasDumpComputesWhatItsSourceDoes) {
  const lockstep::Test source = load_test(sample("softpipe.comp")).or_throw();
  lockstep::Test dump = source;
  dump.programs = {{"main", read(read_file(sample("softpipe_comp.tgsi")).or_throw(), "dump").or_throw()}};
  const Execution expected = execute(source, Executor::ir);
  EXPECT_NE(expected.buffers.at(0), source.buffers.at(0).bytes);
  EXPECT_EQ(execute(dump, Executor::ir).buffers, expected.buffers);
}

TEST(Tgsi, MesasDumpsPassEveryStage) {
  for (const char* name : {"softpipe_comp.tgsi", "softpipe_frag.tgsi"}) {
    const Verdict verdict = check(load_test(sample(name)).or_throw(), *make_target("self").or_throw());
    EXPECT_EQ(name_of(verdict.judgement), "pass") << name << ": " << verdict.message;
  }
}

TEST(Tgsi, TheRoundTripIsAStageOfGeneratedTests) {
  const std::unique_ptr<Target> self = make_target("self").or_throw();
  unsigned round_trips = 0;
  for (uint64_t index = 0; index < 60; ++index) {
    const auto count = [&](std::string_view stage) { round_trips += stage == "tgsi_round_trip"; };
    const Verdict verdict = check(generate(5, index, {.limits = self->limits()}), *self, {.on_stage = count});
    EXPECT_NE(verdict.judgement, Judgement::finding) << index << ": " << verdict.message;
  }
  EXPECT_GE(round_trips, 6U);
}

TEST(Tgsi, AnErrorNamesItsLineAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"VERTEX", "a:1: a shader starts with FRAG or COMP"},
      {"VERT", "a:1: not supported: VERT shaders"},
      {"COMP\nMOV TEMP[0], TEMP[1]\nEND", "a:2: TEMP[1] is not declared"},
      {"COMP\nDCL TEMP[0]\nADD TEMP[0], TEMP[0]\nEND", "a:3: ADD has too few operands"},
      {"COMP\nDCL TEMP[0]\nLIT TEMP[0], TEMP[0]\nEND", "a:3: not supported: the opcode LIT"},
      {"COMP\nDCL TEMP[0\nEND", "a:2: 'TEMP[0' lacks a ']'"},
      {"COMP\nBRK\nEND", "a:2: BRK outside a loop"},
      {"COMP\nBGNLOOP\nENDIF", "a:3: ENDIF has nothing to match"},
      {"COMP\nKILL\nEND", "a:2: "},
      {"FRAG\nDCL SVIEW[0], CUBE, FLOAT", "a:2: not supported: the texture target CUBE"},
      {"FRAG\nKILL", "a:2: the shader lacks its END"},
  };
  for (const auto& [text, message] : cases) {
    const Result<ir::Module> module = read(text, "a");
    ASSERT_FALSE(module) << text;
    EXPECT_TRUE(module.error().message.starts_with(message)) << module.error().message;
  }
}

}  // namespace
}  // namespace lockstep::tgsi
