#include "oracle/diagnose/second_opinion.h"

#include <fmt/format.h>

#include "oracle/check.h"

namespace lockstep {
namespace {

// "vulkan: NAME, DRIVER (PATH, HASH)" without the part in which two ways to reach one driver differ.
std::string device_of(const Target& target) {
  const std::string description = target.description();
  return description.substr(0, description.find(" from "));
}

std::string opinion_of(const Target& judge, const Failure& failure, const spirv::Binary& output) {
  const CheckOptions options{.rules = failure.options.rules};
  const Verdict on_input = check(failure.test, judge, options);
  if (on_input.judgement != Judgement::pass) {
    const bool disagrees = on_input.kind == FindingKind::wrong_result;
    return fmt::format("{}: {}", disagrees ? "disagrees with lockstep on the input" : "cannot run the test",
                       on_input.message);
  }
  if (output.words.empty()) return "agrees with lockstep: it gives the expected result";
  Test transformed = failure.test;
  transformed.programs[failure.program].spirv = output;
  const Verdict on_output = check(transformed, judge, options);
  if (on_output.kind == FindingKind::wrong_result) {
    return "agrees with lockstep: the input gives the expected result, and the compiler's output does not";
  }
  return fmt::format("agrees with lockstep on the input, but {} the compiler's output",
                     on_output.judgement == Judgement::pass ? "shows no fault in" : "cannot run");
}

}  // namespace

void add_second_opinions(const Failure& failure, std::span<const Target* const> judges, Verdict& verdict) {
  // A crash or a rejection by spirv-val is no judgement of ours.
  if (verdict.kind != FindingKind::wrong_result && verdict.kind != FindingKind::undefined) return;
  const spirv::Binary output = spirv_of_failed_stage(failure);
  for (const Target* judge : judges) {
    if (device_of(*judge) == device_of(failure.target)) continue;
    verdict.explanation.opinions.push_back(
        fmt::format("{} {}", device_of(*judge), opinion_of(*judge, failure, output)));
  }
}

}  // namespace lockstep
