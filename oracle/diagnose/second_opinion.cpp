#include "oracle/diagnose/second_opinion.h"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/check.h"
#include "oracle/targets/vulkan/swiftshader.h"
#include "support/text.h"
#include "support/tool_time.h"

namespace lockstep {
namespace {

// "vulkan: NAME, DRIVER (PATH, HASH)" without the part in which two ways to reach one driver differ.
std::string device_of(const Target& target) {
  const std::string description = target.description();
  return description.substr(0, description.find(" from "));
}

bool is_mesa(const Target& target) {
  return contains_in_any_case(device_of(target), "Mesa") || contains_in_any_case(device_of(target), "rusticl");
}

bool has_same_wrong_words(const Verdict& a, const Verdict& b) {
  return !a.words.empty() && std::ranges::equal(a.words, b.words, [](const WrongWord& x, const WrongWord& y) {
    return x.buffer == y.buffer && x.offset == y.offset && x.actual == y.actual;
  });
}

// SwiftShader runs spirv-opt on every shader.
bool is_misled_by_spirv_opt(const Target& judge, const Failure& failure) {
  if (!vulkan::is_swiftshader(device_of(judge))) return false;
  if (failure.target.description().starts_with("spirv-opt")) return true;
  const Result<std::unique_ptr<Target>> optimizer = make_target("spirv-opt:-O");
  return optimizer &&
         check(failure.test, **optimizer, {.rules = failure.options.rules}).judgement == Judgement::finding;
}

// Two of Mesa's drivers that agree are one witness, not two.
std::string dissent_of(const Target& judge, const Failure& failure, const Verdict& own, const Verdict& finding) {
  const Target& target = failure.target;
  if (own.judgement != Judgement::finding) return "cannot run the test";
  if (own.kind != FindingKind::wrong_result) return "fails on the test itself, and so has no opinion";
  if (is_misled_by_spirv_opt(judge, failure)) return "runs spirv-opt itself, and so shares its bugs and has no opinion";
  if (is_mesa(judge) && is_mesa(target)) {
    return fmt::format("shares Mesa's SPIR-V reader and NIR with the target, and {}, so the bug is likely in that code",
                       has_same_wrong_words(own, finding) ? "gives the same wrong result" : "is wrong too");
  }
  if (judge.rules() == Rules::opencl && !is_mesa(judge) && !is_mesa(target) && has_same_wrong_words(own, finding))
    return "gives the same wrong result; both are built on LLVM and its SPIR-V translator, so either the bug is there, "
           "or lockstep is wrong";
  return has_same_wrong_words(own, finding)
             ? "gives the same result as the target: either it has the same bug, or lockstep is wrong"
             : "disagrees with lockstep on the input, and with the target too";
}

std::string opinion_of(const Target& judge, const Failure& failure, const Verdict& finding,
                       const spirv::Binary& output) {
  const CheckOptions options{.rules = failure.options.rules};
  const Verdict on_input = check(failure.test, judge, options);
  if (on_input.judgement != Judgement::pass) {
    return fmt::format("{}: {}", dissent_of(judge, failure, on_input, finding), on_input.message);
  }
  if (output.words.empty()) return "agrees with lockstep: it gives the expected result";
  Test transformed = failure.test;
  transformed.programs[failure.program].spirv = output;
  const Verdict on_output = check(transformed, judge, options);
  if (on_output.kind == FindingKind::wrong_result) {
    return "agrees with lockstep: the input gives the expected result, and the compiler's output does not";
  }
  if (on_output.judgement == Judgement::pass && finding.kind == FindingKind::undefined) {
    return "agrees with lockstep on the input, and happens to get the output right, as undefined behaviour allows";
  }
  if (on_output.judgement == Judgement::pass)
    return "agrees with lockstep on the input, but shows no fault in the compiler's output";
  return "agrees with lockstep on the input, but cannot run the compiler's output: " + on_output.message;
}

}  // namespace

void add_second_opinions(const Failure& failure, std::span<const Target* const> judges, Verdict& verdict) {
  // A crash or a rejection by spirv-val is no judgement of ours.
  if (verdict.kind != FindingKind::wrong_result && verdict.kind != FindingKind::undefined) return;
  const spirv::Binary output = spirv_of_failed_stage(failure);
  const InRole role(ToolRole::none);
  for (const Target* judge : judges) {
    if (device_of(*judge) == device_of(failure.target)) continue;
    verdict.explanation.opinions.push_back(
        fmt::format("{} {}", device_of(*judge), opinion_of(*judge, failure, verdict, output)));
  }
}

}  // namespace lockstep
