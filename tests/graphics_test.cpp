// Draws, fragment campaigns and TGSI, end to end.
#include "compiler/spirv/needs_testing.h"
#include "support/paths_testing.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

using Graphics = ProgramTest;

std::string draw_with(const std::string& from, const std::string& to) {
  std::string text = read_file(source_path("oracle/formats/samples/draw.amber")).or_throw();
  return text.replace(text.find(from), from.size(), to);
}

TEST_F(Graphics, ADrawGivesItsPixelsAtEveryStageAndOnADevice) {
  const std::string file = source_path("oracle/formats/samples/draw.amber");
  EXPECT_GT(json_of({"check", file, "--json"}, 0).at(0)["stages"], 10);
  for (const char* simd : {"8", "16"}) EXPECT_EQ(lockstep({"run", file, "--on", "eu", "--simd", simd}).exit_status, 0);
  EXPECT_EQ(lockstep({"check", file, "--target", "vulkan"}).exit_status, 0);
}

TEST_F(Graphics, AWrongPixelFails) {
  const std::string file = write("wrong.amber", draw_with("EQ_RGBA 0 255 0", "EQ_RGBA 0 250 0"));
  const nlohmann::json verdict = json_of({"check", file, "--json"}, 1).at(0);
  EXPECT_EQ(verdict["blame"], "reference");
  EXPECT_TRUE(contains(verdict["message"], "line 43: buffer frame: G of pixel (4, 0)"));
}

TEST_F(Graphics, WhatIsMissingHasAName) {
  const std::string file = write("lines.amber", draw_with("DRAW_RECT POS 0 0 SIZE 16 8", "DRAW_ARRAY AS LINE_LIST"));
  EXPECT_TRUE(contains(json_of({"check", file, "--json"}, 3).at(0)["message"], "LINE_LIST"));
  expect_refusal({"fuzz", "--fragments", "--target", "anv", "--out", path("out")}, 3, "no fragment shaders");
}

TEST_F(Graphics, GeneratedFragmentTestsPass) {
  for (const auto& [target, count] : {std::pair("self", "60"), std::pair("legal-rewrites", "60")}) {
    const nlohmann::json summary = json_of({"fuzz", "--fragments", "--target", target, "--seed", "3", "--count", count,
                                            "--out", path(target), "--json"},
                                           0)
                                       .at(0);
    EXPECT_LE(summary["inconclusive"], 2) << target;
    EXPECT_EQ(summary["unsupported"], 0) << target;
  }
}

TEST_F(Graphics, AReportShowsWrongPixelsAsImages) {
  const std::string file = write("fine.frag", R"(#version 450
layout(location = 0) out vec4 color;
void main() { color = vec4(dFdyFine(gl_FragCoord.x * gl_FragCoord.y) / 8.0, 0, 0, 1); }
)");
  const nlohmann::json summary = json_of({"fuzz", "--corpus", file, "--plant", "coarse-for-fine", "--seed", "1",
                                          "--count", "20", "--no-reduce", "--out", path("out"), "--json"},
                                         1)
                                     .at(0);
  const std::string report = summary["findings"].at(0)["report"], folder = report.substr(0, report.rfind('/'));
  EXPECT_NE(read_file(folder + "/attachment-expected.svg").or_throw(),
            read_file(folder + "/attachment-actual.svg").or_throw());
  EXPECT_TRUE(contains(read_file(folder + "/attachment-difference.svg").or_throw(), "#d1242f"));
  EXPECT_TRUE(contains(read_file(report).or_throw(), "![](attachment-difference.svg)"));
  EXPECT_TRUE(contains(read_file(path("out/report.html")).or_throw(), "alt=\"difference\""));
}

TEST_F(Graphics, TgsiIsEmittedAndReadAgain) {
  needs_opencl_c();
  const std::string kernel =
      write("scale.cl", "kernel void scale(global float* y, float a) { y[get_global_id(0)] *= a; }\n");
  for (const std::string& file : {kernel, source_path("oracle/formats/samples/draw.amber")}) {
    ASSERT_EQ(lockstep({"compile", file, "--emit", "tgsi", "-o", path("out.tgsi")}).exit_status, 0) << file;
    EXPECT_TRUE(contains(read_file(path("out.tgsi")).or_throw(), file == kernel ? "STORE MEMORY[0].x" : "DDX_FINE"));
    EXPECT_EQ(json_of({"check", path("out.tgsi"), "--json"}, 0).at(0)["verdict"], "pass");
  }
  const std::string bytes = write("bytes.cl", "kernel void twice(global char* y) { y[get_global_id(0)] *= 2; }\n");
  EXPECT_EQ(lockstep({"compile", bytes, "--emit", "tgsi"}).exit_status, 3);
}

}  // namespace
}  // namespace lockstep::testing
