// `lockstep capture` on tests/guest, and what `check`, `run` and `reduce` make of its files.
#include <fmt/format.h>

#include <csignal>
#include <filesystem>
#include <functional>

#include "capture/recording.h"
#include "compiler/ir/query.h"
#include "oracle/formats/formats.h"
#include "support/paths_testing.h"
#include "support/skip_testing.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

// The body starts in line 14.
constexpr std::string_view guest_shader = R"(#version 450
#extension GL_EXT_buffer_reference : enable
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
layout(local_size_x = 64) in; layout(constant_id = 0) const uint scale = 1;
layout(binding = 0) buffer Source {{ uint source[]; }};
layout(binding = 1) buffer Result {{ uint result[]; }};
{}
layout(push_constant) uniform Push {{ uint add; uint unset; {} }};
shared uint tile[64];
void main() {{
  uint id = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x;
{}
}}
)";

constexpr std::string_view other_bindings =
    "layout(binding = 2) uniform Block { uvec4 block; }; layout(binding = 3) uniform usamplerBuffer texels; "
    "layout(binding = 4) uniform sampler2D picture; layout(binding = 5, r32ui) uniform uimage2D canvas; "
    "layout(binding = 6) buffer Part { uint words[]; } parts[];";
constexpr std::string_view pointer_types =
    "layout(buffer_reference) buffer Words { uint at[]; }; layout(buffer_reference) buffer Table { Words words; };";

constexpr std::string_view simple = "result[id] += source[id] * scale + add + gl_NumWorkGroups.x;";
constexpr std::string_view of_every_kind = R"(
  ivec2 at = ivec2(lane % 8, lane / 8);
  result[id] += source[id] * scale + add + block.y + texelFetch(texels, int(lane)).x;
  source[id] = floatBitsToUint(textureLod(picture, (vec2(at) + 0.5) / 8, float(lane & 1)).x);
  if (id < 64) imageStore(canvas, at, imageLoad(canvas, at) + id);)";

class Capture : public ProgramTest {
 protected:
  std::string shader(std::string_view body) {
    const bool has_table = body.find("table") != std::string_view::npos;
    const std::string source = write("guest.comp", fmt::format(guest_shader, has_table ? pointer_types : other_bindings,
                                                               has_table ? "Table table;" : "", body));
    const std::string binary = path("guest.spv");
    const char* version = body == simple ? "vulkan1.0" : "vulkan1.1";
    const ProcessResult made =
        run_process({"glslangValidator", "-g", "--target-env", version, source, "-o", binary}, 60).or_throw();
    EXPECT_TRUE(made.succeeded()) << made.out;
    return binary;
  }

  Words guest(std::string_view body, int groups, const Words& ways = {}) {
    Words command{build_path("tests/guest"), shader(body), std::to_string(groups)};
    command.insert(command.end(), ways.begin(), ways.end());
    return command;
  }

  // Into an empty folder.
  ProcessResult capture(const Words& command, Words options = {}) {
    std::filesystem::remove_all(folder());
    options.insert(options.begin(), {"capture", "--out", folder()});
    options.emplace_back("--");
    options.insert(options.end(), command.begin(), command.end());
    ProcessResult result = lockstep(options);
    if (result.exit_status == 77) skip_test("this lavapipe lacks a feature for " + ::testing::PrintToString(command));
    return result;
  }

  std::string folder() const { return path("out"); }

  Words saved() const {
    std::set<std::string> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder())) files.insert(entry.path());
    return {files.begin(), files.end()};
  }

  nlohmann::json verdict(int exit_status, Words options = {}) {
    options.insert(options.begin(), {"check", saved().at(0)});
    return json_of(options, exit_status).at(0);
  }

  nlohmann::json verdict_on(std::string_view body, int groups, int exit_status, const Words& ways = {}) {
    EXPECT_EQ(capture(guest(body, groups, ways)).exit_status, 0);
    return verdict(exit_status);
  }

  // As another driver would have left it.
  void edit_result(uint32_t binding, const std::function<uint32_t(uint32_t index, uint32_t word)>& edit) {
    std::string bytes = read_file(saved().at(0)).or_throw();
    const capture::Recording recording = capture::parse_recording(bytes, "").or_throw();
    const auto descriptor = std::ranges::find(recording.descriptors, binding, &capture::Descriptor::binding);
    const capture::Region& region = recording.regions.at(descriptor->region);
    ASSERT_TRUE(region.has_result);
    auto* word = reinterpret_cast<uint8_t*>(&bytes.at(reinterpret_cast<const char*>(region.after) - bytes.data()));
    for (uint32_t i = 0; i < region.size / 4; ++i, word += 4)
      write_bytes(word, 4, edit(i, static_cast<uint32_t>(read_bytes(word, 4))));
    write_file(saved()[0], bytes).or_throw();
  }

  void spoil_result(uint32_t binding, uint32_t spoiled) {
    edit_result(binding, [&](uint32_t index, uint32_t word) { return index == spoiled ? word ^ 0x100 : word; });
  }

  void claim_subgroup_sizes(std::string_view sizes) {
    constexpr std::string_view key = "\"subgroup_sizes\":[";
    std::string bytes = read_file(saved().at(0)).or_throw();
    const size_t start = bytes.find(key) + key.size();
    write_file(saved()[0], bytes.replace(start, bytes.find(']', start) - start, sizes)).or_throw();
  }
};

struct Way {
  Words ways;
  std::string_view body = of_every_kind;
  size_t files = 1;
};

class CaptureWays : public Capture, public ::testing::WithParamInterface<Way> {};

TEST_P(CaptureWays, LeavesTheResultsAloneAndSavesWhatTheDeviceSaw) {
  const Words command = guest(GetParam().body, 3, GetParam().ways);
  const ProcessResult captured = capture(command), alone = run_process(command, 60).or_throw();
  EXPECT_EQ(captured.exit_status, 0) << captured.err;
  EXPECT_EQ(captured.out, alone.out);
  ASSERT_EQ(saved().size(), GetParam().files) << captured.err;
  for (const nlohmann::json& one : json_of({"check", folder()}, 0))
    EXPECT_TRUE(contains(one["target"], "llvmpipe")) << one;
  // The same file as a test like any other.
  EXPECT_EQ(verdict(0, {"--target", "vulkan:lavapipe"})["verdict"], "pass");
}

INSTANTIATE_TEST_SUITE_P(
    , CaptureWays,
    ::testing::Values(Way{{"plain"}}, Way{{"vulkan-1.0"}, simple}, Way{{"template"}}, Way{{"push"}},
                      Way{{"push", "template"}}, Way{{"copy"}}, Way{{"dynamic"}}, Way{{"inline-block", "copy"}},
                      Way{{"late"}, simple}, Way{{"indirect"}}, Way{{"base"}, simple}, Way{{"secondary"}},
                      Way{{"again"}, of_every_kind, 3}, Way{{"twice"}}, Way{{"timeline"}}, Way{{"chained"}},
                      Way{{"threads"}, simple, 3}, Way{{"maintenance6"}}, Way{{"maintenance6", "push"}},
                      Way{{"maintenance6", "push", "template"}}, Way{{"shader-object"}},
                      Way{{"in-place"}, "result[id] = source[id] * scale;"},
                      Way{{"array"}, "result[id] = parts[add - 5].words[lane] + parts[add - 4].words[id];"},
                      Way{{"addresses"}, "if (id < 100) result[id] = table.words.at[id]++;"},
                      Way{{"subgroup-size"},
                          "result[id] = gl_SubgroupSize > 4 ? subgroupInclusiveAdd(source[id]) : 0;"}),
    [](const auto& param) {
      std::string name;
      for (const std::string& way : param.param.ways) name += (name.empty() ? "" : "_") + way;
      std::ranges::replace_if(name, [](char c) { return c == '-' || c == '.'; }, '_');
      return name;
    });

TEST_F(Capture, TheValidationLayerHasNothingAgainstOurCommands) {
  const std::string settings = write("vk_layer_settings.txt", R"(
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.log_filename = /dev/stderr
khronos_validation.report_flags = error,info
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
)");
  for (const Words& ways : {Words{"indirect", "secondary", "again"}, Words{"addresses", "in-place"}}) {
    Words command{"env",
                  "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation",
                  "VK_LAYER_SETTINGS_PATH=" + settings,
                  program(),
                  "capture",
                  "--out",
                  folder(),
                  "--"};
    for (const std::string& word : guest(ways.size() == 3 ? of_every_kind : "result[id] = table.words.at[0];", 1, ways))
      command.push_back(word);
    const ProcessResult result = run_process(command, 600).or_throw();
    EXPECT_TRUE(contains(result.err, "Khronos Validation Layer Active"));
    EXPECT_FALSE(contains(result.err, "Validation Error")) << result.err;
  }
  EXPECT_EQ(saved().size(), 4U);  // The second capture has kept the files of the first.
}

TEST_F(Capture, NamesTheLineOfEachFaultOfAShader) {
  const std::pair<std::string_view, std::string_view> faults[] = {
      {"tile[lane] = source[id];\nresult[id] = tile[63 - lane];", "race"},
      {"\nresult[id] = source[id + 1];", "out of bounds"},
      {"\nresult[id] = imageLoad(canvas, ivec2(lane, 0)).x;", "reads outside an image"},
      {"\nif (texelFetch(picture, ivec2(-1), 0).x > 0) result[id] = 1;", "reads outside an image"},
      {"tile[lane] = 1;\nif (source[id] != 70) barrier();\nresult[id] = 1;", "divergent barrier"},
      {"source[id] = 0; barrier();\nresult[id] = source[id ^ 1];", "race"},
      {"uint x = source[id]; barrier(); x += source[id ^ 1];\nsource[id] = x;", "race"},
      {"\nresult[id] = id / (add - 7);", "divides by zero"},
      {"uint own = source[id];\nif (lane == 0) result[0] = own;", "another workgroup"}};
  for (const auto& [body, fault] : faults) {
    const nlohmann::json found = verdict_on(body, 2, 1);
    EXPECT_EQ(found["blame"], "shader");
    EXPECT_TRUE(contains(found["message"], std::string(fault)));
    EXPECT_TRUE(contains(found["message"], "guest.comp:15"));
  }
  expect_refusal({"reduce", saved().at(0), "-o", path("reduced.amber")}, 3, "the shader is at fault");
}

TEST_F(Capture, AnAccessOutOfBoundsIsNoFaultWithRobustness) {
  EXPECT_EQ(verdict_on("result[id] = source[id + 1];", 2, 0, {"robust"})["verdict"], "pass");
}

TEST_F(Capture, WhatProgramsCommonlyGetAwayWithIsAWarning) {
  EXPECT_TRUE(contains(verdict_on("imageStore(canvas, ivec2(lane, 0), uvec4(id));", 1, 0)["warnings"].at(0),
                       "robustImageAccess"));
  EXPECT_TRUE(contains(
      verdict_on("uint x = imageLoad(canvas, ivec2(lane, 0)).x; result[id] = lane < 8 ? x : 1;", 1, 0)["warnings"].at(
          0),
      "reads outside an image"));
  EXPECT_TRUE(contains(verdict_on("uint x = source[63 - id]; barrier(); source[id] = x;", 1, 0)["warnings"].at(0),
                       "memoryBarrierBuffer"));
  EXPECT_TRUE(contains(verdict_on("uint x = id / (add - 7); result[id] = add == 7 ? id : x;", 1, 0)["warnings"].at(0),
                       "divides by zero"));
  EXPECT_TRUE(contains(verdict_on("result[id] = source[id] + 1;", 1, 0, {"in-place"})["warnings"].at(0), "Aliased"));
  spoil_result(1, 5);
  EXPECT_EQ(verdict(3)["verdict"], "inconclusive");
}

TEST_F(Capture, ATieInARoundingIsNoFault) {
  EXPECT_FALSE(verdict_on("result[id] = uint(round(id * 0.5));", 1, 0).contains("warnings"));
}

TEST_F(Capture, AnInfinityIsNoFault) {
  const nlohmann::json found = verdict_on(R"(
    float least = uintBitsToFloat(0xFF7FFFF9 + add);
    if (least * 2 < float(id)) result[id] = id + 1;)",
                                          1, 0);
  EXPECT_FALSE(found.contains("warnings")) << found;
}

TEST_F(Capture, PushConstantsThatWereNeverSetDecideNothing) {
  EXPECT_TRUE(contains(verdict_on("if (unset == 1) result[id] = 1;", 1, 1)["message"], "undefined value"));
}

TEST_F(Capture, BlamesTheDriverForARealBugAndReducesIt) {
  // corpus/outside/lvp-loop-exit-value.amber, among other work.
  capture(guest(R"(
    uint x, sum = add;
    for (uint i = 0; i < scale; i++) sum += source[(id + i) % 256] * (i + 1);
    tile[lane] = sum;
    barrier();
    for (uint i = 0;; i++) {
      x = source[i];
      if (x > id) break;
    }
    result[id] = x + tile[63 - lane];)",
                4));
  const nlohmann::json found = nlohmann::json::parse(lockstep({"check", saved().at(0), "--json"}).out);
  if (!contains(found["target"], "Mesa 22.3.")) {
    ASSERT_NE(found["blame"], "shader") << found;
    if (found["verdict"] == "pass") skip_test("this lavapipe does not have the bug lvp-loop-exit-value");
  }
  EXPECT_EQ(verdict(1)["blame"], "driver");
  EXPECT_EQ(found["kind"], "wrong-result");
  EXPECT_TRUE(contains(found["message"], "llvmpipe"));

  const ProcessResult reduced = lockstep({"reduce", saved()[0], "-o", path("reduced.amber"), "--jobs", "1"});
  ASSERT_EQ(reduced.exit_status, 0) << reduced.err;
  EXPECT_LE(ir::count_instructions(load_test(path("reduced.amber"))->programs.at(0).module), 15U);
  EXPECT_EQ(json_of({"check", path("reduced.amber"), "--target", "vulkan:lavapipe"}, 1).at(0)["kind"], "wrong-result");
}

TEST_F(Capture, AWrongWordIsFoundInWhicheverWorkgroupOfALargeDispatch) {
  capture(guest(simple, 500));
  EXPECT_TRUE(contains(verdict(0, {"--sample", "6"})["message"], "a sample of 6 of its 500 workgroups"));
  spoil_result(1, 64 * 321 + 5);
  const nlohmann::json found = verdict(1, {"--sample", "6"});
  EXPECT_EQ(found["blame"], "driver");
  EXPECT_TRUE(contains(found["message"], "workgroup (321, 0, 0)"));
  for (const std::string size : {"1", "2", "499"})  // The suspect is one of them.
    EXPECT_TRUE(contains(verdict(1, {"--sample", size})["warnings"].at(0), "a sample of " + size + " of"));
  expect_refusal({"reduce", saved()[0], "-o", path("reduced.amber")}, 3, "the driver is right when lockstep runs");
}

TEST_F(Capture, AWrongTexelNamesItsWorkgroup) {
  capture(
      guest("if (lane < 2) imageStore(canvas, ivec2(lane, 0) + ivec2(id / 64 % 4 * 2, id / 256), uvec4(~id));", 32));
  spoil_result(5, 2 * 21);
  const nlohmann::json found = nlohmann::json::parse(lockstep({"check", saved().at(0), "--json", "--sample", "2"}).out);
  EXPECT_TRUE(contains(found["message"], "workgroup (21, 0, 0)"));
}

TEST_F(Capture, SubgroupsMayHaveFourOrSixtyFourInvocations) {
  capture(guest(R"(
    result[id] = subgroupAdd(1) | subgroupBallotBitCount(subgroupBallot(lane % 4 != 0)) << 8 |
                 subgroupBallotFindMSB(gl_SubgroupLeMask) << 16 | subgroupBallot(lane == 33).y << 24;)",
                1));
  for (const uint32_t size : {4U, 64U}) {
    edit_result(1, [&](uint32_t i, uint32_t word) {
      return i < 64 ? size | size / 4 * 3 << 8 | i % size << 16 | (size == 64 ? 2U : 0U) << 24 : word;
    });
    claim_subgroup_sizes(fmt::format("32,{}", size));
    EXPECT_EQ(verdict(0)["checked"]["decided_share"], 1);
    claim_subgroup_sizes("32");
    EXPECT_EQ(verdict(3)["verdict"], "inconclusive");
  }
}

TEST_F(Capture, ASampleTrustsNoAtomicThatOtherWorkgroupsMayShare) {
  capture(guest(R"(
    if (lane == 0) result[id] = atomicAdd(source[0], 1);
    if (lane != 0) result[id] = id;
    if (lane == 1) atomicMax(source[1], id);)",
                50));
  EXPECT_TRUE(contains(verdict(0, {"--sample", "1"})["message"], "a sample of 1 of"));
  EXPECT_TRUE(contains(verdict(0)["message"], "all 50 workgroups"));
}

TEST_F(Capture, ARaceWithAWorkgroupOutsideTheSampleIsTheShadersFault) {
  capture(guest("result[id] = id;\nif (id == 64 * 31) result[0] = 5;", 50));
  const nlohmann::json found = verdict(1, {"--sample", "2"});
  EXPECT_EQ(found["blame"], "shader");
  EXPECT_TRUE(contains(found["message"], "another workgroup"));
}

TEST_F(Capture, AWordThatTheHostMayHaveWrittenDoesNotBlameTheDriver) {
  capture(guest("if (lane < 32) result[id] = id;", 1));
  spoil_result(1, 40);
  EXPECT_TRUE(contains(verdict(3)["message"], "the host or another queue may have written"));
}

TEST_F(Capture, AShaderThatCrashesTheProgramIsSavedWithoutResults) {
  const ProcessResult result = capture(guest("\ntable.words.at[id] = 1;", 1));  // The address is never pushed.
  EXPECT_EQ(result.exit_status, 128 + SIGSEGV);
  EXPECT_TRUE(contains(result.err, "1 of them had not finished"));
  const nlohmann::json found = verdict(1);
  EXPECT_EQ(found["blame"], "shader");
  EXPECT_TRUE(contains(found["message"], "guest.comp:15"));
}

TEST_F(Capture, GivesTheProgramsOwnStatusAndFollowsItsChildren) {
  EXPECT_EQ(capture(guest(simple, 1, {"abort"})).exit_status, 128 + SIGABRT);
  EXPECT_EQ(verdict(0)["verdict"], "pass");
  Words script{"sh", "-c", R"(cd / && { "$@" & "$@"; wait; "$@" fail; })", "sh"};
  for (const std::string& word : guest(simple, 1, {"named"})) script.push_back(word);
  EXPECT_EQ(capture(script).exit_status, 42);
  EXPECT_EQ(saved(), (Words{folder() + "/0001-___blur_pass.capture", folder() + "/0002-___blur_pass.capture",
                            folder() + "/0003-___blur_pass.capture"}));
  EXPECT_TRUE(contains(capture({"true"}).err, "nothing was captured"));
}

TEST_F(Capture, SaysWhatItLeavesOut) {
  const Words again = guest(simple, 64, {"again"});
  EXPECT_TRUE(
      contains(capture(again, {"--per-pipeline", "4"}).err, "1 not saved: more of one pipeline than --per-pipeline"));
  EXPECT_TRUE(contains(capture(again, {"--max-size", "31K"}).err, "5 not saved: more data than --max-size"));
  EXPECT_TRUE(contains(capture(again, {"--max-total", "80K"}).err, "saved 1 of 5 dispatches"));
  EXPECT_TRUE(contains(capture(guest(simple, 1, {"twice"})).err, "1 not saved: submitted again"));
  EXPECT_TRUE(contains(capture(guest(simple, 1, {"conditional"})).err, "1 not saved: conditional rendering"));
}

TEST_F(Capture, ItsFilesOpenInOtherCommands) {
  capture(guest(simple, 1));
  EXPECT_EQ(json_of({"run", saved().at(0)}, 0).at(0)["buffers"].size(), 3U);
  EXPECT_EQ(lockstep({"compile", saved()[0]}).exit_status, 0);
  EXPECT_GT(verdict(0, {"--target", "self"})["stages"], 5);
}

TEST_F(Capture, AFileOfTheFirstFormatIsJudgedWithoutItsDriver) {
  const ProcessResult result = run_process({"env", "VK_ICD_FILENAMES=/dev/null", program(), "check",
                                            source_path("oracle/formats/samples/guest.capture")},
                                           60)
                                   .or_throw();
  EXPECT_TRUE(contains(result.out, "pass (all 2 workgroups)")) << result.err;
}

TEST_F(Capture, RefusesBadUsageAndDamagedFiles) {
  expect_refusal({"capture", "--out", folder(), "--", path("absent")}, 2, "cannot run");
  expect_refusal({"capture", "--out", folder(), "--max-size", "1T", "--", "true"}, 2, "--max-size takes a size");
  expect_refusal({"capture", "--out", write("file", ""), "--", "true"}, 2, "cannot make the folder");
  capture(guest(simple, 1));
  expect_refusal({"check", saved().at(0), "--push", "1"}, 2, "has its own inputs");
  expect_refusal({"check", saved()[0], "--rules", "ieee"}, 2, "--rules needs a --target");
  expect_refusal({"check", saved()[0], "--sample", "1", "--target", "self"}, 2, "--sample is for");
  const std::string bytes = read_file(saved()[0]).or_throw();
  EXPECT_TRUE(contains(json_of({"check", write("LOUD.CAPTURE", bytes)}, 0).at(0)["target"], "as captured"));
  const auto with = [&](std::string_view from, std::string_view to) {
    return write("bad.capture", std::string(bytes).replace(bytes.find(from), from.size(), to));
  };
  expect_refusal({"check", write("bad.capture", bytes.substr(0, bytes.size() - 1))}, 2,
                 "bad.capture: the file is cut short");
  expect_refusal({"check", with("capture 1", "capture 2")}, 2, "bad.capture:1: the format is newer");
  expect_refusal({"check", with("\"entry\"", "\"entrance\"")}, 2, "bad.capture:2: the header is damaged");
  expect_refusal({"check", with("\"offset\":0", "\"offset\":4")}, 2, "a descriptor reaches beyond its region");
}

}  // namespace
}  // namespace lockstep::testing
