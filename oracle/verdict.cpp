#include "oracle/verdict.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "support/stack.h"

namespace lockstep {

std::string_view name_of(Judgement judgement) {
  static constexpr std::array<std::string_view, 5> names{"pass", "finding", "inconclusive", "unsupported", "error"};
  return names[static_cast<size_t>(judgement)];
}

std::string_view name_of(FindingKind kind) {
  static constexpr std::array<std::string_view, 7> names{"",      "wrong-result", "undefined", "invalid",
                                                         "crash", "hang",         "refusal"};
  return names[static_cast<size_t>(kind)];
}

uint32_t percent(uint32_t part, uint32_t whole) {
  return whole == 0 ? 0 : static_cast<uint32_t>(uint64_t{100} * part / whole);
}

Verdict make_finding(FindingKind kind, Promise promise, std::string_view stage, std::string message, Rules rules) {
  return {.judgement = Judgement::finding,
          .message = std::move(message),
          .kind = kind,
          .blame = std::string(stage),
          .promise = promise,
          .rule = wording_of(promise, rules)};
}

Verdict failure_of_compiler(FindingKind kind, std::string_view stage, std::string message) {
  Promise promise = Promise::no_crash;
  if (kind == FindingKind::invalid) promise = Promise::valid_output;
  if (kind == FindingKind::hang) promise = Promise::compiler_finishes;
  const std::vector<std::string> stack = take_stack(message);
  Verdict verdict = make_finding(kind, promise, stage, std::move(message));
  if (stack.empty()) return verdict;
  verdict.message += fmt::format("{}in {}", between_lines, stack.front());
  verdict.explanation.attachments = {{std::string(stack_file), fmt::format("{}\n", fmt::join(stack, "\n"))}};
  return verdict;
}

}  // namespace lockstep
