// The anv and igc targets, with Debian's Mesa and ocloc, and the readers of what those write.
#include <gtest/gtest.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/eu/isa/gen9/device.h"
#include "compiler/spirv/needs_testing.h"
#include "compiler/spirv/tools.h"
#include "fuzz/gen/generator.h"
#include "interpreter/trace.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "oracle/targets/intel/gpu.h"
#include "oracle/targets/intel/mesa_log.h"
#include "oracle/targets/intel/resident_ocloc.h"
#include "oracle/targets/intel/zebin.h"
#include "support/files.h"
#include "support/paths_testing.h"
#include "support/process.h"
#include "support/stack.h"
#include "support/worker.h"

namespace lockstep::intel {
namespace {

lockstep::Test test_from(const std::string& name, const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder.file(name), text).or_throw();
  return load_test(folder.file(name)).or_throw();
}

const std::string exchange_shader = R"(#version 450
layout(local_size_x = 40) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint others[40];
void main() {
  uint i = gl_LocalInvocationIndex;
  others[i] = data[i] * 3u;
  barrier();
  data[i] = others[39 - i] + data.length();
})";

const std::string table_kernel = R"(
constant int table[40] = {3, 1, 4, 1, 5, 9, 2, 6};
kernel void k(global double* x, local int* others, int n) {
  size_t i = get_local_id(0);
  others[i] = table[(i + n) % 40];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[i] = (others[i ^ 1] + 1) / 7.0;
})";

// Puts its SPIR-V into the folder, where ocloc is to write `out`.
std::vector<std::string> arguments_for_table_kernel(const TemporaryFolder& folder) {
  const std::vector<uint32_t> words = spirv::compile_opencl({table_kernel, "a.cl"})->words;
  write_file(folder.file("in.spv"), {reinterpret_cast<const char*>(words.data()), 4 * words.size()}).or_throw();
  return split_words("compile -file in.spv -spirv_input -device skl --format zebin -output out -output_no_suffix")
      .or_throw();
}

bool compiles_afresh(const TemporaryFolder& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"env", "-C", folder.path(), "ocloc"});
  return run_process(arguments, 60)->succeeded();
}

TEST(Anv, TheOptionsChangeTheCodeAndNotTheResult) {
  const auto target = make_target("anv").or_throw();
  lockstep::Test test = test_from("a.comp", exchange_shader);
  for (const auto& [simd, registers, threads] : {std::tuple(8U, 128U, 5), {16U, 40U, 3}, {32U, 128U, 2}}) {
    test.settings.compile = {.simd = simd, .registers = registers, .compact = simd != 32};
    const Verdict verdict = check(test, *target);
    EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message;
    int last_thread = -1;
    Trace trace{.print = [&](std::string_view line) {
      if (line.starts_with("thread ")) last_thread = std::max(last_thread, line[7] - '0');
    }};
    execute(test, *target, &trace);
    EXPECT_EQ(last_thread + 1, threads);
    EXPECT_EQ(trace.forms.contains("send: block write"), registers < 128) << "a spill";
  }
}

TEST(Anv, AFindingCarriesTheDriversListings) {
  lockstep::Test test = test_from("a.comp", exchange_shader);
  std::string other = exchange_shader;
  test.programs[0].spirv = spirv::compile_glsl({other.replace(other.find("3u"), 2, "5u"), "b.comp"}).or_throw();
  const Verdict verdict = check(test, *make_target("anv").or_throw(), {.explain = true});
  ASSERT_EQ(verdict.kind, FindingKind::wrong_result);
  ASSERT_EQ(verdict.explanation.attachments.size(), 2U);
  EXPECT_NE(verdict.explanation.attachments[0].text.find("store_ssbo"), std::string::npos);
  EXPECT_NE(verdict.explanation.attachments[1].text.find("EOT"), std::string::npos);
  EXPECT_EQ(verdict.rewrite, "") << "a release build cannot skip a pass";
}

void expect_generated_tests_to_pass(const std::string& name, uint32_t count) {
  const auto target = make_target(name).or_throw();
  const Features allowed = Features().with(Feature::ifs).with(Feature::shared_memory).with(Feature::opencl);
  for (uint32_t index = 0; index < count; ++index) {
    const Verdict verdict = check(generate(1, index, {target->rules(), allowed, target->limits()}), *target);
    EXPECT_EQ(verdict.judgement, Judgement::pass) << index << ": " << verdict.message;
  }
}

TEST(Anv, PassesGeneratedTests) { expect_generated_tests_to_pass("anv", 6); }

TEST(Igc, PassesGeneratedTests) {
  testing::needs_libclc();
  testing::needs_ocloc();
  expect_generated_tests_to_pass("igc", 1);
}

TEST(Igc, BindsConstantsLocalMemoryAndValues) {
  testing::needs_opencl_c();
  testing::needs_ocloc();
  const auto target = make_target("igc").or_throw();
  const Verdict verdict = check(test_from("a.cl", table_kernel), *target);
  EXPECT_EQ(verdict.judgement, Judgement::pass) << verdict.message;
  EXPECT_EQ(check(test_from("a.comp", exchange_shader), *target).judgement, Judgement::unsupported);
}

TEST(Igc, ACrashIsAFindingAndARefusalIsNot) {
  testing::needs_ocloc();
  const lockstep::Test test = load_test(testing::source_path("corpus/outside/igc-logical-not.spvasm")).or_throw();
  const Verdict crash = check(test, *make_target("igc").or_throw());
  EXPECT_EQ(crash.kind, FindingKind::crash);
  // ocloc catches the fault and aborts, which must not hide where the fault was.
  const auto stack = std::ranges::find(crash.explanation.attachments, stack_file, &Attachment::name);
  ASSERT_NE(stack, crash.explanation.attachments.end());
  EXPECT_NE(stack->text.find("libigc"), std::string::npos) << stack->text;

  const TemporaryFolder folder;
  write_file(folder.file("ocloc"), "#!/bin/sh\necho 1.0 >OCL_DRIVER_VERSION\necho 'error: not today'\nexit 1\n")
      .or_throw();
  chmod(folder.file("ocloc").c_str(), S_IRWXU);
  const Verdict refused = check(test, *make_target("igc", {}, folder.file("ocloc")).or_throw());
  EXPECT_EQ(refused.judgement, Judgement::unsupported);
  EXPECT_EQ(refused.message, "ocloc exited with status 1: error: not today");
}

TEST(Igc, AnOclocThatStaysWritesWhatAFreshOneDoes) {
  testing::needs_opencl_c();
  testing::needs_ocloc();
  const TemporaryFolder folder;
  const std::string library = testing::build_path("liblockstep_ocloc.so");
  ResidentOcloc staying(library, "ocloc", {});
  for (const char* options : {"-w", "-cl-opt-disable", "-w"}) {
    std::vector<std::string> arguments = arguments_for_table_kernel(folder);
    arguments.insert(arguments.end(), {"-options", options});
    ASSERT_TRUE(staying.succeeds(folder.path(), arguments, 60));
    const std::string written = read_file(folder.file("out")).or_throw();
    write_file(folder.file("out"), "").or_throw();
    ASSERT_TRUE(compiles_afresh(folder, arguments));
    EXPECT_TRUE(written == read_file(folder.file("out")).or_throw()) << options;
  }
  EXPECT_FALSE(staying.succeeds(folder.path(), {"compile", "-file", "missing.spv"}, 60));
  EXPECT_TRUE(staying.succeeds(folder.path(), arguments_for_table_kernel(folder), 60));
  EXPECT_FALSE(ResidentOcloc(library, "true", {}).succeeds(folder.path(), {}, 60));
}

TEST(Igc, AFindingHasIgcsOwnListings) {
  testing::needs_ocloc();
  CheckOptions options;
  options.explain = true;
  const lockstep::Test test = load_test(testing::source_path("corpus/outside/igc-negate-wraps.ir")).or_throw();
  std::string all;
  for (const Attachment& one : check(test, *make_target("igc").or_throw(), options).explanation.attachments)
    all += one.name + ": " + one.text;
  for (const char* part : {"optimized.ll: ", "kernel.visaasm: ", "kernel.asm: ", "spir_kernel"})
    EXPECT_NE(all.find(part), std::string::npos) << part;
}

TEST(Zebin, DamagedFilesAreRejectedOrStayInBounds) {
  testing::needs_opencl_c();
  testing::needs_ocloc();
  const TemporaryFolder folder;
  ASSERT_TRUE(compiles_afresh(folder, arguments_for_table_kernel(folder)));
  const std::string text = read_file(folder.file("out")).or_throw();
  const Bytes file(text.begin(), text.end());
  EXPECT_EQ(read_zebin(file)->kernels.at(0).name, "k");
  EXPECT_EQ(read_zebin(std::span(file).first(100)).error().message, "zebin: the table of sections is cut short");
  Bytes without_kernels = file;
  without_kernels.at(text.rfind(".ze_info")) = '_';
  EXPECT_TRUE(read_zebin(without_kernels).or_throw().kernels.empty());

  Random random(1);
  int rejected = 0;
  for (int round = 0; round < 300; ++round) {
    Bytes damaged = file;
    for (int i = 0; i < 4; ++i) damaged[random.below(file.size())] = static_cast<uint8_t>(random.next());
    const Result<Zebin> zebin = read_zebin(damaged);
    rejected += !zebin;
    for (const ZebinKernel& kernel : zebin ? zebin->kernels : std::vector<ZebinKernel>()) {
      for (const Relocation& patch : kernel.relocations) EXPECT_LE(patch.offset + patch.size, kernel.code.size());
      for (const PayloadArgument& argument : kernel.arguments) EXPECT_LE(argument.offset + argument.size, 4096U);
    }
  }
  EXPECT_GT(rejected, 30);
}

TEST(RenderNode, LeavesOtherFilesAlone) {
  Worker worker([](std::string_view, Activity&) {
    plug_in({}, [](int, const Submission&) { return false; });
    std::array<int, 2> ends{};
    int waiting = 0;
    if (pipe(ends.data()) != 0 || write(ends[1], "abc", 3) != 3 || ioctl(ends[0], FIONREAD, &waiting) != 0)
      return std::string();
    constexpr unsigned long destroy_context = 0x4008646E;  // The mock would accept it.
    return std::to_string(waiting) + (ioctl(ends[0], destroy_context, &ends) != 0 && errno == ENOTTY ? " refused" : "");
  });
  EXPECT_EQ(worker.call("", 10)->text, "3 refused");
}

TEST(Gpu, FollowsSecondLevelBatchesAndNamesWhatItLacks) {
  const int memory = memfd_create("test", 0);
  ASSERT_EQ(ftruncate(memory, 4096), 0);
  const auto submit = [&](const std::vector<uint32_t>& batch) {
    EXPECT_EQ(pwrite(memory, batch.data(), 4 * batch.size(), 0), 4 * std::ssize(batch));
    return Gpu(eu::gen9::device, memory).submit({.batch = 0x1000, .mappings = {{0x1000, 0, 4096}}}, {});
  };
  constexpr uint32_t call = 0x18C00001, end = 0x05000000, load_register = 0x11000001, store_register = 0x12000002;
  EXPECT_EQ(submit({call, 0x1020, 0, store_register, 0x2500, 0x1800, 0, end, load_register, 0x2500, 42, end}).status,
            Status::ok);
  uint32_t stored = 0;
  EXPECT_EQ(pread(memory, &stored, 4, 0x800), 4);
  EXPECT_EQ(stored, 42U);
  EXPECT_TRUE(submit({0x7B000000, 0, end}).message.starts_with("drawing"));
  EXPECT_EQ(submit({call, 0x9000, 0}).message, "the batch refers to the address 0x9000, which is in no buffer");
  close(memory);
}

TEST(MesaLog, FindsThePassesThatChangedTheShader) {
  const MesaLog log = read_mesa_log(
      "nir_lower_io\nshader: A\nnir_opt_dce\nshader: B\nnir_opt_if\nnir_lower_alu\nshader: "
      "B\nnir_opt_algebraic\nshader: C\n"
      "nir_lower_int64\nshader: D\nNIR (final form) for compute shader:\nshader: E\nNative code for it\nmov\n");
  ASSERT_EQ(log.changes.size(), 3U);
  EXPECT_EQ(log.changes[1].before + log.changes[1].after, "shader: B\nshader: C\n");
  EXPECT_EQ(suspects(log), (std::vector<std::string>{"nir_opt_algebraic", "nir_lower_int64", "nir_opt_dce"}));
  EXPECT_TRUE(log.final_nir.ends_with("shader: E\n"));
  EXPECT_EQ(log.assembly, "Native code for it\nmov\n");
}

}  // namespace
}  // namespace lockstep::intel
