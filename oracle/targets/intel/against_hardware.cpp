#include "oracle/targets/intel/against_hardware.h"

#include <fmt/format.h>

#include "oracle/check.h"
#include "oracle/reference/addresses.h"
#include "oracle/reference/compare.h"
#include "oracle/reference/reference.h"
#include "oracle/test/script.h"

namespace lockstep::intel {
namespace {

Verdict not_compared(Verdict verdict, std::string_view where) {
  verdict.message = fmt::format("on {}: {}", where, verdict.message);
  if (verdict.judgement != Judgement::finding) return verdict;
  return {.judgement = Judgement::inconclusive,
          .message = verdict.message};  // The driver's fault, which `check` reports.
}

struct Differences {
  uint32_t compared = 0, fixed = 0, rounded = 0;  // Words.
  std::string first;
};

void add_differences(const std::string& name, const interpreter::Expectation& legal, const Bytes& ours,
                     const Bytes& theirs, Differences& found) {
  std::vector<bool> is_rounded(ours.size());
  for (const auto& range : legal.ranges)
    std::fill_n(is_rounded.begin() + range.offset, range.bits / 8, !range.legal.integers);
  for (uint32_t at = 0; at < ours.size(); at += 4) {
    const auto size = static_cast<uint32_t>(std::min<size_t>(4, ours.size() - at));
    uint64_t open = 0;
    for (uint32_t i = 0; i < size; ++i) open |= uint64_t{is_rounded[at + i] ? 0xFFU : 0} << 8 * i;
    const uint64_t fixed = legal.exact_mask(at, size), a = read_bytes(&ours[at], size),
                   b = read_bytes(&theirs[at], size);
    found.compared += (fixed | open) != 0;
    if (((a ^ b) & (fixed | open)) == 0) continue;
    ++(((a ^ b) & fixed) != 0 ? found.fixed : found.rounded);
    if (found.first.empty())
      found.first =
          fmt::format("buffer {}: byte {} is 0x{:08x} on the GPU, and 0x{:08x} on the simulator", name, at, b, a);
  }
}

}  // namespace

Verdict compare_with_hardware(Test test, const Target& simulated, const Target& real) {
  std::erase_if(test.commands, [](const Command& command) { return std::holds_alternative<Expect>(command); });
  // The other options reach only the simulated driver.
  test.settings.compile = {.robustness = test.settings.compile.robustness};
  test.settings = simulated.settle(test);
  Reference reference = run_reference(test, {.rules = simulated.rules(), .dialect = simulated.limits().dialect});
  if (reference.outcome.status != Status::ok) {
    const bool is_lacking = reference.outcome.status == Status::unsupported;
    return {.judgement = is_lacking ? Judgement::unsupported : Judgement::inconclusive,
            .message = reference.outcome.message};
  }
  free_bytes_from_addresses(test, whole_script(test), reference);
  const Execution ours = execute(test, simulated);
  if (ours.verdict.judgement != Judgement::pass) return not_compared(ours.verdict, "the simulator");
  const Execution theirs = execute(test, real);
  if (theirs.verdict.judgement != Judgement::pass) return not_compared(theirs.verdict, "the GPU");

  Differences found;
  for (size_t i = 0; i < test.buffers.size(); ++i) {
    if (reference.is_written[i])
      add_differences(test.buffers[i].name, reference.expectations[i], ours.buffers[i], theirs.buffers[i], found);
  }
  if (found.compared == 0)
    return {.judgement = Judgement::inconclusive, .message = "it writes nothing that can be compared"};
  if (found.first.empty()) return {.stages = 1};
  return {
      .judgement = Judgement::finding,
      .stages = 1,
      .message = fmt::format("{} (words that differ: {} exact, {} rounded)", found.first, found.fixed, found.rounded),
      .kind = FindingKind::wrong_result,
      .blame = "simulator",
      .wrong_words = found.fixed + found.rounded};
}

}  // namespace lockstep::intel
