// The commands other than fuzz, end to end: what they print, where, and with which exit status.
#include <fmt/format.h>

#include "compiler/bugs.h"
#include "compiler/spirv/needs_testing.h"
#include "reports/version.h"
#include "support/paths_testing.h"
#include "tests/program_testing.h"

namespace lockstep::testing {
namespace {

using Commands = ProgramTest;

const std::string triple_shader = R"(#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() { data[gl_LocalInvocationIndex] *= 3u; }
)";

std::string amber(const std::string& shader, const std::string& data, const std::string& last_line = "") {
  return fmt::format(R"(#!amber
SHADER compute main_shader GLSL
{}END
BUFFER data DATA_TYPE uint32 DATA {} END
PIPELINE compute pipeline
  ATTACH main_shader
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 1 1 1
{}
)",
                     shader, data, last_line);
}

std::string triple_test(const std::string& expected = "3 6 9 12") {
  return amber(triple_shader, "1 2 3 4", "EXPECT data IDX 0 EQ " + expected);
}

const std::string fragment_test = "#!amber\nSHADER vertex v PASSTHROUGH\nPIPELINE graphics p\n  ATTACH v\nEND\n";

TEST_F(Commands, PrintHelpAndVersion) {
  EXPECT_EQ(lockstep({"--version"}).out, fmt::format("lockstep {}\n", version));
  const std::string manual = read_file(source_path("docs/reference/commands.md")).or_throw();
  for (const std::string command : {"fuzz", "check", "run", "compile", "gen", "reduce", "bugs", "doctor"}) {
    EXPECT_TRUE(contains(lockstep({"--help"}).out, "\n  " + command));
    const ProcessResult help = lockstep({command, "--help"});
    EXPECT_EQ(help.exit_status, 0);
    for (size_t at = help.out.find("--"); at != std::string::npos; at = help.out.find("--", at + 2)) {
      EXPECT_TRUE(contains(manual, help.out.substr(at, help.out.find_first_of(" ,)\n", at) - at)));
    }
  }
  expect_refusal({}, 2, "Usage");
}

TEST_F(Commands, NameTheValidChoicesForAnUnknownValue) {
  const std::string file = write("a.amber", triple_test());
  expect_refusal({"fuz"}, 2, "choose from fuzz, check");
  expect_refusal({"fuzz", "--target", "selfie"}, 2, "self, spirv-cross, spirv-opt");
  expect_refusal({"fuzz", "--plant", "phi-swap,nope"}, 2, "unknown bug 'nope'; choose from fneg64-keeps-nan");
  expect_refusal({"check", file, "--rules", "metal"}, 2, "ieee, vulkan, opencl");
  expect_refusal({"run", file, "--on", "gpu"}, 2, "ir, eu");
  expect_refusal({"run", file, "--simd", "4"}, 2, "8, 16, 32");
  expect_refusal({"compile", file, "--emit", "elf"}, 2, "ir, spirv, tgsi, asm, bin");
  expect_refusal({"compile", file, "--passes", "opt_magic"}, 2, "opt_cse");
  expect_refusal({"compile", file, "--lower", "all"}, 2, "dneg");
}

TEST_F(Commands, RejectMalformedOptions) {
  for (const std::string time : {"", "0s", "-3s", "5x", "s", "nan"})
    expect_refusal({"fuzz", "--time", time}, 2, "--time");
  for (const std::string count : {"0", "-1", "1.5", "99999999999999999999"}) {
    expect_refusal({"fuzz", "--count", count}, 2, "--count");
  }
  for (const std::string shard : {"0/2", "3/2", "1", "1/"}) expect_refusal({"fuzz", "--shard", shard}, 2, "--shard");
  expect_refusal({"fuzz", "--jobs", "0"}, 2, "--jobs");
  expect_refusal({"fuzz", "--colour"}, 2, "--colour");
  expect_refusal({"check"}, 2, "FILE");
  expect_refusal({"gen"}, 2, "--seed");
  expect_refusal({"fuzz", "--tool", "/bin/true"}, 2, "--tool");
  expect_refusal({"fuzz", "--target", "spirv-opt", "--plant", "phi-swap"}, 2, "--plant");
}

TEST_F(Commands, CallWhatIsNotBuiltUnsupported) {
  const std::string file = write("a.amber", triple_test());
  expect_refusal({"check", file, "--target", "spirv-opt", "--tool", path("absent")}, 3, "no such program");
}

TEST_F(Commands, NameFileLineAndCauseOfBadInput) {
  const std::string good = triple_test();
  std::string misspelt = good;
  misspelt.replace(misspelt.find("BIND"), 4, "BINT");
  const std::vector<std::pair<std::string, std::string>> cases{
      {write("empty.amber", ""), "empty.amber:1:"},
      {write("empty.spv", ""), "empty.spv:"},
      {write("cut.amber", good.substr(0, good.find("END"))), "cut.amber:6: the SHADER of line 2 has no END"},
      {write("misspelt.amber", misspelt), "misspelt.amber:11:"},
      {write("misspelt.comp", "#version 450\nvoid main() {\n  flaot x;\n}\n"), "misspelt.comp:3:"},
      {write("misspelt.ir", "%a = local_index\n%b = iad %a, 1\n"), "misspelt.ir:2:"},
      {path("absent.amber"), "absent.amber: cannot read"},
  };
  for (const auto& [file, message] : cases) {
    for (const std::string command : {"check", "run", "compile"}) expect_refusal({command, file}, 2, message);
    expect_refusal({"reduce", file, "-o", path("out.amber")}, 2, message);
  }
}

TEST_F(Commands, CheckReportsFilesInOrderAndTheLowestStatusWins) {
  const std::string unsupported = write("suite/a.amber", fragment_test);
  const std::string passing = write("suite/b/it's ünï.amber", triple_test());
  const std::string broken = write("suite/c.amber", "#!amber\nNONSENSE\n");
  write("suite/d.amber", triple_test("3 6 9 13"));
  write("suite/notes.txt", "not a test");

  const auto lines = json_of({"check", path("suite"), "--jobs", "3"}, 1);
  ASSERT_EQ(lines.size(), 4U);
  const Words verdicts{"unsupported", "pass", "error", "finding"};
  for (size_t i = 0; i < lines.size(); ++i) {
    EXPECT_EQ(lines[i]["verdict"], verdicts[i]);
    for (const char* field : {"file", "stages", "kind", "blame", "message"}) EXPECT_TRUE(lines[i].contains(field));
  }
  EXPECT_EQ(lines[1]["file"], passing);
  EXPECT_GT(lines[1]["stages"], 5);
  EXPECT_EQ(lines[3]["kind"], "wrong-result");

  EXPECT_EQ(lockstep({"check", passing}).exit_status, 0);
  EXPECT_EQ(lockstep({"check", passing, unsupported}).exit_status, 3);
  EXPECT_EQ(lockstep({"check", unsupported, broken, passing}).exit_status, 2);
  write("nothing/notes.txt", "");
  expect_refusal({"check", path("nothing")}, 2, "no tests or shaders");
}

TEST_F(Commands, RunChecksExpectedValuesOrPrintsBuffers) {
  const std::string bare = write("bare.amber", amber(triple_shader, "1 2 3 4"));
  for (const Words& executor :
       {Words{"--on", "ir"}, {"--on", "eu", "--simd", "8"}, {"--on", "eu", "--simd", "32"}, {"--on", "vulkan"}}) {
    const auto run = [&](const std::string& file, int status) {
      Words words{"run", file};
      words.insert(words.end(), executor.begin(), executor.end());
      return json_of(words, status).at(0);
    };
    EXPECT_FALSE(run(write("right.amber", triple_test()), 0).contains("buffers"));
    EXPECT_EQ(run(write("wrong.amber", triple_test("3 6 9 13")), 1)["verdict"], "finding");
    EXPECT_EQ(run(bare, 0)["buffers"][0]["values"], nlohmann::json({3, 6, 9, 12}));
  }
  EXPECT_TRUE(contains(lockstep({"run", bare}).out, " 12\n"));
}

TEST_F(Commands, RunTracesEachExecutor) {
  const std::string file = write("a.amber", triple_test());
  for (const char* executor : {"ir", "eu", "anv"}) {
    const ProcessResult result = lockstep({"run", file, "--on", executor, "--trace"});
    EXPECT_EQ(result.exit_status, 0) << executor;
    EXPECT_TRUE(contains(result.err, "-> 3 6 9 c")) << executor;
  }
  EXPECT_TRUE(contains(lockstep({"run", file, "--on", "anv", "--opcodes"}).err, "opcode\tsend: untyped write\t1\n"));
  expect_refusal({"run", file, "--on", "vulkan", "--trace"}, 2, "--trace");
}

TEST_F(Commands, ExecGivesAnyProgramTheSimulatedDevice) {
  const std::string file = write("a.amber", triple_test());
  const ProcessResult result = lockstep({"exec", "--", build_path("lockstep"), "run", file, "--on", "vulkan"});
  EXPECT_EQ(result.exit_status, 0) << result.err;
  EXPECT_TRUE(contains(result.out, "SKL GT2"));
  EXPECT_TRUE(contains(result.err, "1 dispatch ran"));
  EXPECT_EQ(lockstep({"exec", "--", "sh", "-c", "exit 7"}).exit_status, 7);
  expect_refusal({"exec", "--", path("absent")}, 2, "cannot run");
}

TEST_F(Commands, CompileWritesEachForm) {
  const std::string shader = write("triple.comp", triple_shader);
  EXPECT_TRUE(contains(lockstep({"compile", shader, "--simd", "32"}).out, "send"));
  EXPECT_TRUE(contains(lockstep({"compile", shader, "--emit", "ir"}).out, "store_at"));
  EXPECT_TRUE(contains(lockstep({"compile", shader, "--emit", "ir", "--passes", "none"}).out, "deref_array"));
  EXPECT_TRUE(contains(lockstep({"compile", shader, "--emit", "spirv"}).out, "OpIMul"));

  lockstep({"compile", shader, "--emit", "spirv", "-o", path("triple.spv")});
  EXPECT_TRUE(read_file(path("triple.spv"))->starts_with("\x03\x02\x23\x07"));
  EXPECT_EQ(lockstep({"check", path("triple.spv")}).exit_status, 0);

  const auto stats = json_of({"compile", shader, "--stats", "--no-compact"}, 0).at(0);
  const ProcessResult binary = lockstep({"compile", shader, "--emit", "bin", "--no-compact", "--print-after-all"});
  EXPECT_EQ(binary.out.size(), 16 * stats["instructions"].get<size_t>());
  EXPECT_TRUE(contains(binary.err, "*** after lower_io ***"));
  EXPECT_TRUE(contains(lockstep({"compile", shader, "--print-before-all"}).err, "*** before opt_cse ***"));
}

TEST_F(Commands, StatsCompareTwoRuns) {
  write("shaders/a.comp", triple_shader);
  write("shaders/b.comp", triple_shader);
  write("shaders/c.comp", triple_shader);
  lockstep({"compile", "--stats", "--json", path("shaders"), "-o", path("old.json")});
  std::string longer = triple_shader;
  longer.replace(longer.find("3u"), 2, "data[4] ^ data[5]");
  write("shaders/a.comp", longer);
  std::remove(path("shaders/c.comp").c_str());
  lockstep({"compile", "--stats", "--json", path("shaders"), "-o", path("new.json")});

  const auto change = json_of({"compile", "--stats", path("shaders"), "--baseline", path("old.json")}, 0).at(0);
  EXPECT_EQ(change["compared"], 2);
  EXPECT_EQ(change["instructions"]["hurt"].size(), 1U);
  EXPECT_EQ(change["instructions"]["helped"].size(), 0U);
  EXPECT_GT(change["instructions"]["after"], change["instructions"]["before"]);
  EXPECT_EQ(change["lost"].size(), 1U);
  const std::string reversed = lockstep({"compile", "--stats", path("old.json"), "--baseline", path("new.json")}).out;
  EXPECT_TRUE(contains(reversed, "instructions helped: " + path("shaders/a.comp")));
  EXPECT_TRUE(contains(reversed, "gained: " + path("shaders/c.comp")));
  expect_refusal({"compile", "--stats", path("shaders"), "--baseline", write("bad.json", "\n{}\n")}, 2, "bad.json:2:");
}

TEST_F(Commands, GenWritesAmberScriptForEverySeed) {
  for (int seed = 0; seed < 12; ++seed) {
    const std::string text = lockstep({"gen", "--seed", std::to_string(seed)}).out;
    EXPECT_TRUE(text.starts_with("#!amber")) << seed;
    EXPECT_TRUE(contains(text, "SPIRV-ASM") && contains(text, "\nEXPECT ")) << seed;
    write(fmt::format("generated/{}.amber", seed), text);
  }
  EXPECT_EQ(lockstep({"gen", "--seed", "3"}).out, read_file(path("generated/3.amber")).or_throw());
  EXPECT_EQ(json_of({"check", path("generated")}, 0).size(), 12U);
}

TEST_F(Commands, ReduceShrinksAUsersOwnShader) {
  const std::string file = write("mine.amber", amber(R"(#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Data { uint data[]; };
uint scramble(uint x) { return (x ^ (x >> 3)) * 5u; }
void main() {
  uint i = gl_LocalInvocationIndex, a = data[i], b = scramble(a), sum = 0;
  for (uint k = 0; k < data[4]; ++k) {
    uint t = a;
    a = b;
    b = t;
    if (k > 1u) sum += scramble(k);
  }
  data[i] = a - b;
  data[2 + i] = sum;
}
)",
                                                     "1 2 0 0 3"));
  const ProcessResult result = lockstep({"reduce", file, "--plant", "phi-swap", "-o", path("small.amber")});
  EXPECT_EQ(result.exit_status, 0) << result.err;
  EXPECT_FALSE(contains(read_file(path("small.amber")).or_throw(), "OpIMul"));
  EXPECT_EQ(json_of({"check", path("small.amber"), "--plant", "phi-swap"}, 1).at(0)["blame"], "out_of_ssa");
  EXPECT_EQ(lockstep({"check", path("small.amber")}).exit_status, 0);

  expect_refusal({"reduce", file, "-o", path("small.amber")}, 2, "no finding");
  const std::string mistaken = write("mistaken.amber", triple_test("3 6 9 13"));
  EXPECT_EQ(lockstep({"reduce", mistaken, "-o", path("small.amber")}).exit_status, 0);
  EXPECT_TRUE(contains(read_file(path("small.amber")).or_throw(), "OpIMul"));
  EXPECT_EQ(json_of({"check", path("small.amber")}, 1).at(0)["blame"], "reference");
}

TEST_F(Commands, ReduceLeavesAReproducerWhenKilled) {
  const std::string script = R"(
    "$0" reduce "$1" --plant phi-swap --jobs 2 -o "$2" &
    until [ -e "$2" ]; do sleep 0.01; done
    kill -9 $!)";
  run_process({"bash", "-c", script, build_path("lockstep"), source_path("corpus/witnesses/phi-swap.amber"),
               path("small.amber")},
              60)
      .or_throw();
  EXPECT_EQ(json_of({"check", path("small.amber"), "--plant", "phi-swap"}, 1).at(0)["blame"], "out_of_ssa");
}

TEST_F(Commands, CheckNamesTheRuleAtFault) {
  const std::string witness = source_path("corpus/witnesses/shift-merge-mask.ir");
  EXPECT_EQ(json_of({"check", witness, "--plant", "shift-merge-mask"}, 1).at(0)["rewrite"], "ishl_ishl");
}

TEST_F(Commands, CheckNamesWhatMisledARule) {
  const auto rewrite_of = [&](const std::string& bug) {
    return json_of({"check", source_path("corpus/witnesses/" + bug + ".ir"), "--plant", bug}, 1).at(0)["rewrite"];
  };
  EXPECT_EQ(rewrite_of("range-across-bitcast"), "range_of_bitcast");
  EXPECT_EQ(rewrite_of("range-mul-underflow"), "range_of_fmul");
  EXPECT_EQ(rewrite_of("exact-root-only"), "inexact_rules");
}

TEST_F(Commands, AnOutsideCompilerIsNamedAndGetsASecondOpinion) {
  const std::string script =
      write("adds.sh", R"(spirv-dis "$1" | sed s/OpIMul/OpIAdd/ | spirv-as --target-env spv1.3 - -o "$2")");
  const std::string target = fmt::format("cmd:sh '{}' {{in}} {{out}}", script);
  auto line = json_of({"check", write("a.amber", triple_test()), "--target", target}, 1).at(0);
  EXPECT_EQ(line["kind"], "wrong-result");
  EXPECT_TRUE(contains(line["target"], "xxh64"));
  EXPECT_TRUE(contains(line["opinions"].dump(), "agrees with lockstep: the input gives the expected result"));
}

TEST_F(Commands, DoctorSaysWhatWorksAndWhatIsMissing) {
  std::map<std::string, bool> works;
  for (const auto& line : json_of({"doctor"}, 0)) works[line["name"]] = line["works"];
  for (const char* name : {"self", "spirv-opt", "glslang", "spirv-cross", "cmd", "vulkan:0", "anv"})
    EXPECT_TRUE(works.at(name)) << name;

  const ProcessResult bare = run_process({"env", "PATH=" + path(""), "VK_ICD_FILENAMES=" + path("none.json"),
                                          "VK_DRIVER_FILES=" + path("none.json"), build_path("lockstep"), "doctor"},
                                         60)
                                 .or_throw();
  EXPECT_TRUE(contains(bare.out, "mesa-vulkan-drivers"));
  EXPECT_TRUE(contains(bare.out, "llvm-spirv"));
  EXPECT_TRUE(contains(bare.out, "intel-opencl-icd"));
}

TEST_F(Commands, DoctorFindsWhatOpenclNeeds) {
  needs_opencl_c();
  std::map<std::string, bool> works;
  for (const auto& line : json_of({"doctor"}, 0)) works[line["name"]] = line["works"];
  EXPECT_TRUE(works.at("opencl-c"));
  needs_ocloc();
  EXPECT_TRUE(works.at("igc"));
}

TEST_F(Commands, BugsListsTheCatalogue) {
  const auto lines = json_of({"bugs"}, 0);
  ASSERT_EQ(lines.size(), bug_catalogue().size());
  for (size_t i = 0; i < lines.size(); ++i) {
    EXPECT_EQ(lines[i]["id"], bug_catalogue()[i].id);
    EXPECT_EQ(lines[i]["pass"], bug_catalogue()[i].pass);
    EXPECT_EQ(lines[i]["held_out"], bug_catalogue()[i].held_out);
  }
}

}  // namespace
}  // namespace lockstep::testing
