#include "fuzz/reduce/kept_expectation.h"

#include <algorithm>

#include "oracle/formats/parts.h"
#include "oracle/reference/reference.h"
#include "support/random.h"

namespace lockstep::reduce {

std::optional<KeptExpectation> KeptExpectation::take_from(Test& test, const Verdict& finding, const Checker& checker) {
  constexpr uint64_t variations = 4;
  if (finding.promise != Promise::own_expectation || finding.words.empty()) return std::nullopt;
  const WrongWord& wrong = finding.words[0];
  for (auto command = test.commands.begin(); command != test.commands.end(); ++command) {
    const Expect* expect = std::get_if<Expect>(&*command);
    if (!expect || test.buffers[expect->buffer].name != wrong.buffer) continue;
    const auto number = std::ranges::find(expect->numbers, wrong.offset, &Expect::Number::offset);
    if (number == expect->numbers.end()) continue;

    KeptExpectation kept;
    kept.expect_ = *expect;
    kept.expect_.numbers = {*number};
    kept.buffer_ = wrong.buffer;
    kept.rules_ = checker.rules_for(test);
    Test start = test;
    start.commands.assign(test.commands.begin(), command);
    std::erase_if(start.commands, [](const Command& other) { return std::holds_alternative<Expect>(other); });
    // The file may check that word several times.
    Worker worker([&](std::string_view /*request*/, Activity& activity) {
      return wire::pack(checker.check(kept.added_to(start).value_or(start), activity));
    });
    if (!same_finding(verdict_of(worker.call("", checker.timeout, {.after_interrupt = never}).value()), finding))
      continue;
    for (uint64_t i = 0; i < variations; ++i)
      kept.words_.push_back(kept.word_after(start, i, CheckOptions().step_limit));
    test = std::move(start);
    return kept;
  }
  return std::nullopt;
}

std::optional<Test> KeptExpectation::added_to(Test candidate) const {
  const std::optional<uint32_t> buffer = formats::index_named(candidate.buffers, buffer_);
  if (!buffer ||
      candidate.buffers[*buffer].bytes.size() < size_t{expect_.numbers[0].offset} + expect_.format.bits / 8) {
    return std::nullopt;
  }
  Expect expect = expect_;
  expect.buffer = *buffer;
  candidate.commands.emplace_back(std::move(expect));
  return candidate;
}

bool KeptExpectation::is_computed_by(const Test& candidate, uint64_t step_limit) const {
  for (uint64_t i = 0; i < words_.size(); ++i) {
    if (words_[i] && word_after(candidate, i, step_limit) != words_[i]) return false;
  }
  return true;
}

// Only low bits vary, so that counts and indices mostly stay in bounds.
std::optional<uint64_t> KeptExpectation::word_after(Test test, uint64_t variation, uint64_t step_limit) const {
  for (Buffer& buffer : test.buffers) {
    Random random(variation + std::hash<std::string>()(buffer.name));
    for (size_t at = 0; variation != 0 && at < buffer.bytes.size(); at += 4)
      buffer.bytes[at] ^= static_cast<uint8_t>(random.below(4));
  }
  const Reference reference = run_reference(test, {rules_, step_limit});
  const std::optional<uint32_t> buffer = formats::index_named(test.buffers, buffer_);
  const uint32_t offset = expect_.numbers[0].offset, size = expect_.format.bits / 8;
  if (reference.outcome.status != Status::ok || !buffer || reference.buffers[*buffer].size() < size_t{offset} + size) {
    return std::nullopt;
  }
  return read_bytes(&reference.buffers[*buffer][offset], size);
}

}  // namespace lockstep::reduce
