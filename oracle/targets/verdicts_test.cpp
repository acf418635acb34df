// Whole verdicts on floats, built-ins and remainders: a legal result is never a finding, and an illegal one is.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

#include "compiler/ir/text.h"
#include "compiler/spirv/needs_testing.h"
#include "compiler/spirv/opencl_calls.h"
#include "compiler/spirv/tools.h"
#include "fuzz/gen/generator.h"
#include "oracle/check.h"
#include "oracle/formats/formats.h"
#include "oracle/reference/compare.h"
#include "oracle/targets/opencl/runtime.h"
#include "oracle/targets/spirv_stage.h"
#include "oracle/targets/spirv_tool.h"
#include "oracle/test/snippet_testing.h"
#include "oracle/test/write_spirv.h"
#include "support/files.h"
#include "support/impatience.h"
#include "support/paths_testing.h"

namespace lockstep {
namespace {

std::string sample(const std::string& name) { return testing::source_path("oracle/targets/verdicts/" + name); }

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != text.npos; at += to.size()) text.replace(at, from.size(), to);
  return text;
}

// A SPIR-V tool whose output is given.
class FixedOutput final : public VulkanSpirvTarget {
 public:
  explicit FixedOutput(const spirv::Binary& output) : output_{output.words} {}
  std::string description() const override { return "fixed output"; }

 private:
  void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const override {
    yield(output_, "tool", program, settings, sink);
  }
  ToolOutput output_;
};

Verdict after_editing(const std::string& name, const std::string& from, const std::string& to) {
  const Test test = load_test(sample(name)).or_throw();
  const std::string text = replaced(spirv::disassemble(test.programs[0].spirv.words), from, to);
  return check(test, FixedOutput(spirv::assemble({text, name}).or_throw()));
}

// One work-item, on a buffer of floats.
Test kernel(const std::string& body, const std::string& floats, const std::string& options = "") {
  const auto count = std::count(floats.begin(), floats.end(), ' ') + 1;
  return parse_test(fmt::format("/*!\n[config]\nname: k\nbuild_options: {}\n[test]\nname: k\nkernel_name: k\n"
                                "global_size: 1 0 0\narg_in: 0 buffer float[{}] {}\n!*/\n"
                                "kernel void k(global float* x) {{\n{}\n}}\n",
                                options.empty() ? "-w" : options, count, floats, body),
                    "kernel.cl")
      .or_throw();
}

bool is_fixed_by(Rules rules, const Test& test) {
  const Reference reference = run_reference(test, {.rules = rules});
  EXPECT_EQ(reference.outcome.status, Status::ok) << reference.outcome.message;
  return reference.checked_words != 0 && reference.expectations[0].ranges.empty();
}

TEST(Verdicts, IntelsBuiltInsNeedNotGiveTheBitsOfLibclc) {
  testing::needs_opencl_c();
  testing::needs_ocloc();
  const auto igc = make_target("igc").or_throw();
  for (const char* name : {"cl-sin.cl", "cl-mix.cl", "cl-mad.cl"}) {
    const Verdict verdict = check(load_test(sample(name)).or_throw(), *igc);
    EXPECT_EQ(verdict.judgement, Judgement::pass) << name << ": " << verdict.message;
  }
  EXPECT_EQ(check(load_test(sample("cl-float-to-int.cl")).or_throw(), *igc).judgement, Judgement::inconclusive);
  // OpenCL prescribes the sign, which this compiler loses.
  if (igc->description().find("22.43") == std::string::npos) return;
  EXPECT_EQ(check(kernel("x[0] = round(x[0]);", "-0.0"), *igc).kind, FindingKind::wrong_result);
}

TEST(Verdicts, WhatOpenclLeavesOpenIsFixedOnlyForOurOwnCompiler) {
  testing::needs_opencl_c();
  for (const char* result :
       {"(int)x[0]", "(uchar)-x[1]", "clamp(x[1], 3.0f, 2.0f)", "clamp((int)x[1], 3, 2)", "max(x[2], x[1])",
        "fmin(1.0f, 2.0f) + min(x[2], x[1])", "mul24(1 << 24, (int)x[1])", "x[3] * x[3] - x[1]", "sin(x[1])"}) {
    const lockstep::Test test = kernel(fmt::format("x[0] = {};", result), "3e9 1 nan 1.0001");
    EXPECT_TRUE(is_fixed_by(Rules::ieee, test)) << result;
    EXPECT_FALSE(is_fixed_by(Rules::opencl, test)) << result;
  }
  for (const char* result :
       {"convert_int_sat(x[0])", "fmax(x[2], x[1])", "fma(x[3], x[3], -x[1])", "fmax(x[2], 1.0f) +\nmax(x[1], 2.0f)"}) {
    EXPECT_TRUE(is_fixed_by(Rules::opencl, kernel(fmt::format("x[0] = {};", result), "3e9 1 nan 1.0001"))) << result;
  }
}

// OpenCL C says that it is 1, but only later releases of llvm-spirv write that into the SPIR-V.
TEST(Verdicts, TheSizeOfAFourthDimensionIsOneOrOpen) {
  testing::needs_opencl_c();
  const lockstep::Test test = kernel("x[0] = get_global_size(2 + (int)x[1]);", "7 1");
  EXPECT_TRUE(is_fixed_by(Rules::ieee, test));
  EXPECT_EQ(read_bytes(execute(test, Executor::ir).buffers.at(0).data(), 4), std::bit_cast<uint32_t>(1.0F));
  const bool is_guarded = spirv::disassemble(test.programs[0].spirv.words).find("OpSelect") != std::string::npos;
  EXPECT_EQ(is_fixed_by(Rules::opencl, test), is_guarded);
}

TEST(Verdicts, OpenclsBuildOptionsGiveTheirLiberties) {
  testing::needs_opencl_c();
  EXPECT_TRUE(is_fixed_by(Rules::opencl, kernel("x[0] += x[1];", "inf 1")));
  EXPECT_FALSE(is_fixed_by(Rules::opencl, kernel("x[0] += x[1];", "inf 1", "-cl-finite-math-only")));
  EXPECT_FALSE(is_fixed_by(Rules::opencl, kernel("x[0] *= x[1];", "0 -1", "-cl-no-signed-zeros")));
  const Reference flushing =
      run_reference(kernel("x[0] *= x[1];", "1e-30 1e-10", "-cl-denorms-are-zero"), {.rules = Rules::opencl});
  EXPECT_TRUE(flushing.expectations[0].ranges.at(0).legal.contains(std::bit_cast<uint32_t>(1e-30F * 1e-10F), 32));
}

TEST(Verdicts, IgcsBuildOptionsGiveTheirLibertiesToo) {
  testing::needs_ocloc();
  EXPECT_TRUE((make_target("igc:-cl-fast-relaxed-math").or_throw())->limits().dialect.fast_math);
}

// libclc is a third implementation, so this finds a built-in that is read, written or bounded as another.
TEST(Verdicts, AFailedBuildQuotesItsErrorsWithoutTheOptimizersRemarks) {
  EXPECT_EQ(opencl::errors_in_log("Cannot find symbol f in kernel library\n"
                                  "<unknown>:0:0: loop not vectorized: loop contains a switch statement\n"
                                  "<unknown>:0:0: 540 instructions in function\n"
                                  "<unknown>:0:0: in function k void (): unsupported call\n"),
            "Cannot find symbol f in kernel library | <unknown>:0:0: in function k void (): unsupported call");
}

TEST(Verdicts, EveryBuiltInKeepsItsNameAndMeaningThroughTheIr) {
  testing::needs_opencl_c();
  std::string body = "float a = x[0], b = x[1], t; int n; float3 v = (float3)(a, b, 2); global float* o = x + 2;\n";
  for (const spirv::OpenclCall& call : spirv::opencl_calls()) {
    if (call.set == spirv::OpenclCall::Set::core || call.is_stored || call.signature[2] != 'f') continue;
    const bool is_geometric = call.signature[0] == 's' || call.name.ends_with("normalize") || call.name == "cross";
    std::string name = replaced(replaced(std::string(call.name), "fclamp", "clamp"), "_common", "");
    if (call.name.ends_with("_common")) name.erase(0, 1);
    std::string arguments = is_geometric ? "v" : call.name == "acosh" ? "b" : "a";
    if (call.arity() > 1) arguments += is_geometric ? ", v.yzx" : call.signature[3] == 'w' ? ", 3" : ", b";
    if (call.arity() > 2) arguments += call.name == "fclamp" ? ", 2.0f" : ", 0.75f";
    if (call.stores) arguments += call.stores == 'w' ? ", &n" : ", &t";
    body += fmt::format("*o++ = {}({}){};\n", name, arguments, is_geometric && call.signature[0] == 'f' ? ".y" : "");
    if (call.stores) body += call.stores == 'w' ? "*o++ = n;\n" : "*o++ = t;\n";
  }
  std::string floats = "0.6875 1.375";
  for (int i = 0; i < 128; ++i) floats += " 0";
  lockstep::Test test = kernel(body, floats);
  const Reference legal = run_reference(test, {.rules = Rules::opencl});
  EXPECT_GT(legal.checked_words, 80U);
  const Execution library = execute(test, Executor::ir);
  for (const Mismatch& wrong : find_mismatches(legal, library.buffers)) ADD_FAILURE() << "word " << wrong.offset / 4;

  for (const ir::FunctionId id : test.programs[0].module.functions.ids()) {
    ir::Function& fn = test.programs[0].module.functions[id];
    if (spirv::opencl_call_of(fn) || fn.name == "main" || id == static_cast<ir::FunctionId>(2)) continue;
    fn = ir::Function();  // A function of libclc, which the SPIR-V must not need.
  }
  ASSERT_TRUE(write_spirv(test.programs[0], 0));
  ASSERT_TRUE(spirv::validate(test.programs[0].spirv));
  test.programs[0].module = spirv::read(test.programs[0].spirv, test.programs[0].entry).or_throw();
  EXPECT_EQ(execute(test, Executor::ir).buffers, library.buffers);
}

TEST(Verdicts, AMisalignedAccessIsTheKernelsFault) {
  testing::needs_opencl_c();
  const auto self = make_target("self").or_throw();
  EXPECT_NE(check(load_test(sample("misaligned.cl")).or_throw(), *self).judgement, Judgement::finding);
  const std::pair<const char*, const char*> cases[] = {
      {"*(global float*)((global char*)x + 2) = 1;", "not aligned to 4"},
      {"x[0] = ((global float4*)(x + 1))->y;", "not aligned to 16"},
      {"atomic_inc((global int*)((global char*)x + 1));", "not aligned to 4"},
  };
  for (const auto& [body, message] : cases) {
    const Verdict verdict = check(kernel(body, "0 0 0 0 0"), *self);
    EXPECT_EQ(verdict.judgement, Judgement::inconclusive) << body;
    EXPECT_NE(verdict.message.find(message), std::string::npos) << verdict.message;
  }
  EXPECT_EQ(check(kernel("x[0] = vload4(0, x + 1).y;", "0 0 0 0 0"), *self).judgement, Judgement::pass);
}

TEST(Verdicts, PreservedInfinitiesMayCancelAndStepPreservesNothing) {
  for (const std::string name : {"vk-preserve-cancel.amber", "vk-preserve-step.amber"}) {
    // With a second word that is fixed, so that there is something to check.
    const lockstep::Test test =
        parse_test(replaced(read_file(sample(name)).or_throw(), "w[2] =", "w[1] = w[1]; w[2] ="), name).or_throw();
    std::string source = read_file(sample("vk-preserve-step-legal.comp")).or_throw();
    if (name == "vk-preserve-cancel.amber") source = replaced(source, " >= w[0] ? 1.0 : 0.0", "");
    const FixedOutput tool(spirv::compile_glsl({source, name}).or_throw());
    EXPECT_EQ(check(test, tool).judgement, Judgement::pass) << name;
    EXPECT_EQ(check(test, tool, {.rules = Rules::ieee}).judgement, Judgement::finding) << name;
  }
}

TEST(Verdicts, LargeDoublesKeepTheirBound) {
  EXPECT_EQ(check(load_test(sample("vk-double-div-large.amber")).or_throw(), *make_target("anv").or_throw()).judgement,
            Judgement::pass);
  EXPECT_EQ(after_editing("vk-double-div-large.amber", "OpFDiv", "OpFMul").kind, FindingKind::wrong_result);
}

TEST(Verdicts, DriversMayRoundDoublesAsIfTheyWereFloats) {
  EXPECT_NE(check(load_test(sample("anv-double-to-half.amber")).or_throw(), *make_target("anv").or_throw()).judgement,
            Judgement::finding);
  const auto lavapipe = make_target("vulkan:lavapipe").or_throw();
  EXPECT_NE(check(load_test(sample("lvp-trunc-double.amber")).or_throw(), *lavapipe).judgement, Judgement::finding);
}

TEST(Verdicts, LavapipeGetsFiveTimesTheTimeout) {
  constexpr std::string_view endless = R"(#!amber
SHADER compute count GLSL
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) buffer B { uint n; };
void main() { atomicAdd(n, 1); }
END
BUFFER n DATA_TYPE uint32 SIZE 1 FILL 0
PIPELINE compute p
  ATTACH count
  BIND BUFFER n AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 4096 4096 1
)";
  const auto lavapipe = make_target("vulkan:lavapipe", {}, {}, 2).or_throw();
  const Impatience a_tenth;
  const std::string message = execute(parse_test(endless, "endless.amber").or_throw(), *lavapipe).verdict.message;
  EXPECT_NE(message.find("within 1 s"), message.npos) << message;
}

// The input is -1 at every vertex, and SwiftShader gives -0.83.
TEST(Verdicts, InterpolationAtAnOffsetMayKeepTheWOfTheCentre) {
  const auto test = load_test(sample("offset-keeps-centre-w.amber")).or_throw();
  const Reference reference = run_reference(test, {.rules = Rules::vulkan});
  const auto& legal = reference.expectations.at(0).ranges.at(0).legal;
  for (const float value : {-1.0F, -0.84F}) EXPECT_TRUE(legal.contains(std::bit_cast<uint32_t>(value), 32)) << value;
  for (const float value : {-1.1F, -0.7F}) EXPECT_FALSE(legal.contains(std::bit_cast<uint32_t>(value), 32)) << value;
}

TEST(Verdicts, ADeviceNeedNotMatchAScalarInputToAVectorOutput) {
  std::string text = read_file(sample("offset-keeps-centre-w.amber")).or_throw();
  text = replaced(text, "%4 = OpVariable %_ptr_Output_float", "%4 = OpVariable %_ptr_Output_v4float");
  text = replaced(text, "OpStore %4 %float_n1", "OpStore %4 %14");
  const Verdict verdict = check(parse_test(text, "wide.amber").or_throw(), *make_target("vulkan:lavapipe").or_throw());
  EXPECT_EQ(verdict.judgement, Judgement::unsupported);
  EXPECT_NE(verdict.message.find("must match an output"), std::string::npos) << verdict.message;
}

TEST(Verdicts, ADeclaredRoundingModeBindsWithoutNoContraction) {
  EXPECT_EQ(after_editing("loose-rtz.amber", "RoundingModeRTZ", "RoundingModeRTZ").judgement, Judgement::pass);
  EXPECT_EQ(after_editing("loose-rtz.amber", "RoundingModeRTZ", "RoundingModeRTE").wrong_words, 2U);
}

TEST(Verdicts, AToolMustKeepNegativeRemaindersAndAPlainDeviceNeedNot) {
  EXPECT_EQ(after_editing("loose-smod.amber", "OpSMod", "OpSMod").judgement, Judgement::pass);
  EXPECT_EQ(after_editing("loose-smod.amber", "OpSMod", "OpSRem").kind, FindingKind::wrong_result);
  EXPECT_TRUE((make_target("spirv-opt").or_throw())->limits().dialect.negative_remainders);
  EXPECT_EQ(run_reference(load_test(sample("loose-smod.amber")).or_throw(), {.rules = Rules::vulkan}).checked_words,
            1U);
}

TEST(Verdicts, AFileThatExpectsAFreeValueBlamesNobody) {
  const Verdict verdict = after_editing("expects-undefined-value.amber", "Atan2", "Pow");
  EXPECT_EQ(verdict.kind, FindingKind::wrong_result);  // For the second word, which has a bound.
  const lockstep::Test test =
      parse_test(replaced(read_file(sample("expects-undefined-value.amber")).or_throw(), "EQ 0 1 0", "EQ 0 1 7"),
                 "a.amber")
          .or_throw();
  const Verdict free = check(test, *make_target("spirv-opt").or_throw());
  EXPECT_EQ(free.judgement, Judgement::inconclusive);
  EXPECT_NE(free.message.find("expects a value that is undefined"), std::string::npos) << free.message;
}

TEST(Verdicts, AnIndexOutsideAVectorIsTheShadersFault) {
  const lockstep::Test test =
      testing::snippet("%v = vec 1, 2\n%n = insert_dynamic %v, 7, 2\n%x = mov %n.x\nstore @words[0], %x", {0});
  EXPECT_EQ(run_reference(test).outcome.status, Status::ok);
  EXPECT_EQ(run_reference(test, {.rules = Rules::vulkan}).outcome.status, Status::undefined);
}

// Outside code on a simulator that gives the right word under some models.
class Modelled final : public Target, Stage {
 public:
  explicit Modelled(std::set<Model> right_under, Status otherwise = Status::ok)
      : right_under_(std::move(right_under)), otherwise_(otherwise) {}
  std::string description() const override { return "modelled"; }
  Rules rules() const override { return Rules::opencl; }
  bool is_outside() const override { return true; }
  Result<Done> compile(const Program& /*program*/, const Settings& /*settings*/, StageSink& sink) const override {
    sink.stage("code", *this);
    return Done{};
  }

 private:
  std::optional<std::string> validate() const override { return std::nullopt; }
  std::string listing() const override { return ""; }
  Outcome run(const Launch& /*launch*/, Memory& memory, const RunOptions& options) const override {
    memory.buffer(0)[0] = right_under_.contains(options.model) ? 1 : 2;
    return {.status = right_under_.contains(options.model) ? Status::ok : otherwise_, .steps = 1};
  }
  std::set<Model> right_under_;
  Status otherwise_;
};

TEST(Verdicts, TheSimulatorsModelAloneBlamesNobody) {
  const lockstep::Test test = testing::snippet("store @words[0], 1", {0});
  EXPECT_EQ(check(test, Modelled({})).judgement, Judgement::finding);
  EXPECT_EQ(check(test, Modelled({Model::higher})).judgement, Judgement::inconclusive);
  EXPECT_EQ(check(test, Modelled({Model::usual})).judgement, Judgement::pass);
  EXPECT_EQ(check(test, Modelled({}, Status::undefined)).kind, FindingKind::undefined);
  EXPECT_EQ(check(test, Modelled({Model::lower}, Status::undefined)).judgement, Judgement::inconclusive);
}

// Each liberty must change a result that the ieee rules fix, or it would test nothing.
void expect_liberty(const std::string& liberty, Test test) {
  const auto target = make_target("legal-rewrites").or_throw();
  std::set<std::string> blamed;
  for (test.settings.garbage_seed = 0; test.settings.garbage_seed < 12; ++test.settings.garbage_seed) {
    const Verdict verdict = check(test, *target);
    EXPECT_EQ(verdict.judgement, Judgement::pass) << liberty << ": " << verdict.blame << ' ' << verdict.message;
    blamed.insert(check(test, *target, {.rules = Rules::ieee, .only_stage = liberty}).blame);
  }
  EXPECT_TRUE(blamed.contains(liberty)) << liberty;
}

TEST(LegalRewrites, TakeVulkansLibertiesWithFloats) {
  const std::pair<std::string, std::string> cases[] = {
      {"other_formulas", "%f = fstep preserve 1.0, nan"},
      {"other_formulas",
       "%a = vec 1.0, 2.0\n%b = vec 3.0, 5.0\n%m = construct.matrix<2 x f32x2> %a, %b\n"
       "%f = determinant.f32 %m"},
      {"cancel", "%x = load @floats[1]\n%s = fadd preserve %x, 1.0\n%f = fsub preserve %s, %x"},
      {"skip_narrowing", "%h = f2f.f16 0.1\n%f = f2f.f32 %h"},
      {"other_roots", "%f = fsqrt 0.0"},
      {"coarse_doubles", "%d = fsub.f64 exact 16777217.0, 16777216.0\n%f = f2f.f32 exact %d"},
      {"mirror_error", "%f = ffma exact 4097.0, 4097.0, -16785400.0"},
      {"other_zeros", "%f = i2f.f32 exact preserve 0"},
  };
  for (const auto& [liberty, body] : cases) {
    expect_liberty(liberty, testing::snippet(body + "\nstore @floats[0], %f\nstore @words[2], 1", {0, 0x7f800000, 0}));
  }
}

TEST(LegalRewrites, TakeOpenclsLiberties) {
  testing::needs_opencl_c();
  const std::pair<std::string, std::string> cases[] = {
      {"correct_built_ins", "clamp(7, 3, 2)"},
      {"fuse_or_split", "mad(x[1], x[1], -1.0f)"},
      {"other_built_ins", "sin(x[2])"},
      {"other_conversions", "(int)x[0]"},
      {"flush", "x[1] * 1e-40f"},
      {"truncate_halves", "(half)x[2] + (half)0.0015f"},
  };
  for (const auto& [liberty, result] : cases) {
    const std::string body = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nx[0] = " + result + "; x[3] = 1;";
    expect_liberty(liberty, kernel(body, "3e9 1.0001 2 0"));
  }
}

TEST(LegalRewrites, DrawNoFindingOnKernels) {
  testing::needs_libclc();
  const auto target = make_target("legal-rewrites:opencl").or_throw();
  unsigned with_built_ins = 0;
  for (uint64_t index = 0; index < 100; ++index) {
    const lockstep::Test test = generate(1, index, {.rules = target->rules(), .limits = target->limits()});
    const Verdict verdict = check(test, *target);
    EXPECT_EQ(verdict.judgement, Judgement::pass) << index << ' ' << verdict.blame << ": " << verdict.message;
    with_built_ins += ir::print(test.programs[0].module).find("@__opencl_") != std::string::npos;
  }
  EXPECT_GT(with_built_ins, 5U);
}

}  // namespace
}  // namespace lockstep
