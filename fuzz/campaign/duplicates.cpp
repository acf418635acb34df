#include "fuzz/campaign/duplicates.h"

#include <algorithm>
#include <optional>

#include "oracle/formats/formats.h"
#include "reports/findings/code_change.h"
#include "reports/findings/complaint.h"

namespace lockstep {
namespace {

// A finding as its reproducer shows it, which may not be as its first hit did.
struct Exhibit {
  const Finding& finding;
  Cause cause;
  CodeChange change;
  Test test;
  std::string plain_text;  // The test without what only says where it came from, or which passes it gets.
};

std::optional<Exhibit> exhibit_of(const Finding& finding) {
  if (!finding.minimal || finding.witness.replay != Replay::confirmed) return std::nullopt;
  Result<Test> test = parse_test(finding.witness.reproducer.text, finding.reproducer_path());
  if (!test) return std::nullopt;
  Cause cause = cause_of(finding.cause.target, finding.witness.verdict);
  cause.signature = finding.cause.signature;
  cause.edit = finding.cause.edit;
  Test plain = *test;
  plain.settings = {.compile = plain.settings.compile};
  return Exhibit{finding, std::move(cause), change_in(finding.witness.verdict), *std::move(test), write_ir_test(plain)};
}

bool have_same_symptom(const Verdict& a, const Verdict& b) {
  const auto is_equal = [](const WrongWord& x, const WrongWord& y) {
    return x.offset == y.offset && x.actual == y.actual;
  };
  return a.kind == b.kind && pattern_of(a) == pattern_of(b) && std::ranges::equal(a.words, b.words, is_equal);
}

// Whether the first reproducer fails as before when the last of its passes gives way to that of the second.
bool fails_under_pass_of(const Exhibit& a, const Exhibit& b, const Checker& checker, Deadline deadline) {
  const Verdict& own = a.finding.witness.verdict;
  if (a.test.settings.tool_passes.empty() || b.test.settings.tool_passes.empty() || deadline.passed()) return false;
  if (own.promise == Promise::compiler_finishes) return false;  // It would take a whole timeout.
  Worker worker([&](std::string_view /*request*/, Activity& activity) {
    Test test = a.test;
    test.settings.tool_passes.back() = b.test.settings.tool_passes.back();
    return wire::pack(checker.check(test, activity));
  });
  const std::optional<Reply> reply = worker.call("", checker.timeout, deadline);
  const Verdict verdict = reply ? verdict_of(*reply) : Verdict();
  return verdict.blame == b.cause.blame && have_same_symptom(verdict, own);
}

// A crash that depends on the heap may neither reduce nor replay, but its stack still tells.
bool crash_in_one_place(const Finding& a, const Finding& b) {
  const std::vector<std::string> frames = top_frames(a.witness.verdict);
  return !frames.empty() && frames == top_frames(b.witness.verdict);
}

bool are_invalid_alike(const Exhibit& a, const Exhibit& b) {
  if (a.cause.pattern == b.cause.pattern)
    return !a.cause.signature || !b.cause.signature || same_cause(a.cause, b.cause);
  const std::vector<std::string>&first = a.change.removed, &second = b.change.removed;
  const bool are_edits_related =
      (first.empty() && second.empty()) || std::ranges::find_first_of(first, second) != first.end();
  return are_edits_related && is_same_complaint(a.finding.witness.verdict, b.finding.witness.verdict);
}

// Branches are all that tells a back end's bugs apart. But where the reducer could not get below this size, a branch
// may only be what keeps registers and instructions in the right places.
bool may_have_idle_branches(const Exhibit& one) {
  constexpr uint32_t large = 10;
  return !sees_operations(one.cause) && one.cause.signature && has_branches(*one.cause.signature) &&
         one.finding.witness.reproducer.instructions >= large;
}

// A pass of ours does one job. If it goes wrong on plain loads and stores, what its other findings hold is left over.
bool needs_nothing(const Exhibit& one, const Target& target) {
  const std::optional<Signature>& signature = one.cause.signature;
  return !target.is_outside() && sees_operations(one.cause) && signature && to_string(*signature).empty();
}

bool are_one_bug(const Exhibit& a, const Exhibit& b, const Checker& checker, Deadline deadline) {
  // Skipping one of our own rules cures both, whichever stages apply it and whatever harm it does. Rules for kindred
  // operations are written as one, or fail by the matcher that they share.
  if (!checker.target->is_outside() && !a.cause.rewrite.empty() && are_kindred_rules(a.cause.rewrite, b.cause.rewrite))
    return true;
  // One rewrite of an instruction can give a wrong result here and invalid code there.
  if (a.cause.blame == b.cause.blame && !a.change.turned.empty() && a.change.turned == b.change.turned) return true;
  if (a.cause.kind != b.cause.kind) return false;
  if (!a.cause.frames.empty() && !b.cause.frames.empty()) return false;  // They crash in two places.
  const auto says_little = [&](const Exhibit& one) {
    return may_have_idle_branches(one) || needs_nothing(one, *checker.target);
  };
  if (same_key(a.cause, b.cause) && (says_little(a) || says_little(b))) return true;
  if (a.plain_text == b.plain_text && have_same_symptom(a.finding.witness.verdict, b.finding.witness.verdict))
    return true;

  // The other pass may have this bug too, and yet its finding be another one. So the two must also be alike.
  Cause moved = a.cause;
  moved.blame = b.cause.blame;
  const bool are_alike = a.cause.kind == FindingKind::invalid
                             ? are_invalid_alike(a, b)
                             : a.cause.signature && b.cause.signature && same_cause(moved, b.cause);
  if (!are_alike) return false;
  if (a.cause.blame == b.cause.blame) return true;
  // A pass that only moves instructions shares no mistake with one that makes or removes them.
  return a.cause.edit.empty() == b.cause.edit.empty() &&
         (fails_under_pass_of(a, b, checker, deadline) || fails_under_pass_of(b, a, checker, deadline));
}

// A finding that is like two others must not unite them where evidence tells them apart.
bool are_groups_told_apart(const std::vector<Finding>& findings, const std::vector<size_t>& originals, size_t first,
                           size_t second) {
  for (size_t i = 0; i < originals.size(); ++i) {
    for (size_t j = 0; originals[i] == first && j < originals.size(); ++j) {
      const std::optional<Signature>&a = findings[i].cause.signature, &b = findings[j].cause.signature;
      if (originals[j] == second && a && b && differ_in_signedness(*a, *b)) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<size_t> find_originals(const std::vector<Finding>& findings, const Checker& checker, Deadline deadline) {
  std::vector<std::optional<Exhibit>> exhibits;
  std::vector<size_t> originals;
  for (const Finding& finding : findings) {
    const size_t own = originals.emplace_back(originals.size());
    const std::optional<Exhibit>& later = exhibits.emplace_back(exhibit_of(finding));
    for (size_t i = 0; i < own; ++i) {
      if (originals[i] == originals[own] || findings[i].known.empty() != finding.known.empty()) continue;
      if (are_groups_told_apart(findings, originals, originals[i], originals[own])) continue;
      const std::optional<Exhibit>& earlier = exhibits[i];
      if (!crash_in_one_place(findings[i], finding) &&
          !(earlier && later && are_one_bug(*earlier, *later, checker, deadline)))
        continue;
      const size_t first = std::min(originals[i], originals[own]), second = std::max(originals[i], originals[own]);
      std::ranges::replace(originals, second, first);
    }
  }
  return originals;
}

void absorb(const Finding& duplicate, Finding& kept) {
  kept.hits += duplicate.hits;
  for (const uint64_t test : duplicate.hit_tests) kept.note_hit_test(test);
  kept.first_test = std::min(kept.first_test, duplicate.first_test);
  kept.first_seen = std::min(kept.first_seen, duplicate.first_seen);
  for (Source source : duplicate.sources) {
    if (source.campaign == kept.sources[0].campaign) source.hits = 0;  // The first source has all of this campaign's.
    kept.sources.push_back(std::move(source));
  }
  kept.add_cause(duplicate.cause);
  for (const Cause& cause : duplicate.also) kept.add_cause(cause);
}

}  // namespace lockstep
