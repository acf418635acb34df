#include "fuzz/campaign/duplicates.h"

#include <algorithm>
#include <optional>

#include "oracle/formats/formats.h"
#include "reports/findings/code_change.h"
#include "reports/findings/complaint.h"
#include "support/overlap.h"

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

// Runs changed reproducers, until the deadline.
struct Trials {
  const Checker& checker;
  Deadline deadline;

  Verdict verdict_on(const Test& test) const {
    if (deadline.passed()) return {.judgement = Judgement::inconclusive};
    Worker worker(
        [&](std::string_view /*request*/, Activity& activity) { return wire::pack(checker.check(test, activity)); });
    const std::optional<Reply> reply = worker.call("", checker.timeout, deadline);
    return reply ? verdict_of(*reply) : Verdict{.judgement = Judgement::inconclusive};
  }
};

// Whether the first reproducer fails as before when the last of its passes gives way to that of the second.
bool fails_under_pass_of(const Exhibit& a, const Exhibit& b, const Trials& trials) {
  const Verdict& own = a.finding.witness.verdict;
  if (a.test.settings.tool_passes.empty() || b.test.settings.tool_passes.empty()) return false;
  if (own.promise == Promise::compiler_finishes) return false;  // It would take a whole timeout.
  Test test = a.test;
  test.settings.tool_passes.back() = b.test.settings.tool_passes.back();
  const Verdict verdict = trials.verdict_on(test);
  return verdict.blame == b.cause.blame && have_same_symptom(verdict, own);
}

// A crash that depends on the heap may neither reduce nor replay, but its stack still tells. Not so where
// a pass left an analysis stale: the stack is then that of its victim, which may also crash there without that pass.
bool crash_in_one_place(const Finding& a, const Finding& b) {
  const auto lacks_culprit = [](const Witness& stale, const Witness& other) {
    return stale.verdict.message.find("leaves an analysis stale") != std::string::npos &&
           other.reproducer.text.find("--" + stale.verdict.blame) == std::string::npos;
  };
  if (lacks_culprit(a.witness, b.witness) || lacks_culprit(b.witness, a.witness)) return false;
  const std::vector<std::string> frames = top_frames(a.witness.verdict);
  return !frames.empty() && frames == top_frames(b.witness.verdict);
}

bool are_invalid_alike(const Exhibit& a, const Exhibit& b) {
  if (a.cause.pattern == b.cause.pattern)
    return !a.cause.signature || !b.cause.signature || same_cause(a.cause, b.cause);
  const CodeChange &first = a.change, &second = b.change;
  const bool are_edits_related = (first.removed.empty() && second.removed.empty()) ||
                                 overlap(first.removed, second.removed) || overlap(first.added, second.added);
  return are_edits_related && is_same_complaint(a.finding.witness.verdict, b.finding.witness.verdict);
}

// One rewrite of an instruction can give a wrong result here and invalid code there.
bool turn_same_instructions(const Exhibit& a, const Exhibit& b) {
  return a.cause.blame == b.cause.blame && !a.change.turned.empty() && a.change.turned == b.change.turned;
}

bool are_same_test(const Exhibit& a, const Exhibit& b) {
  return a.plain_text == b.plain_text && have_same_symptom(a.finding.witness.verdict, b.finding.witness.verdict);
}

// Branches are all that tells a back end's bugs apart. But lowering makes branches that the test does not have. And
// where the reducer could not get below this size, one may only keep registers and instructions in the right places.
bool differ_only_in_branches(const Exhibit& a, const Exhibit& b) {
  constexpr uint32_t large = 10;
  const auto may_have_idle_ones = [](const Exhibit& one) {
    return one.cause.signature && has_branches(*one.cause.signature) &&
           one.finding.witness.reproducer.instructions >= large;
  };
  const auto stage_saw_some = [](const Exhibit& one) {
    const std::string& listing = one.finding.witness.verdict.explanation.before;
    return listing.find(" endif") != std::string::npos || listing.find(" while") != std::string::npos;
  };
  return same_key(a.cause, b.cause) && !sees_operations(a.cause) &&
         (may_have_idle_ones(a) || may_have_idle_ones(b) || (stage_saw_some(a) && stage_saw_some(b)));
}

// The other pass may have this bug too, and yet its finding be another one. So the two must also be alike.
bool reach_same_code(const Exhibit& a, const Exhibit& b, const Trials& trials) {
  Cause moved = a.cause;
  moved.blame = b.cause.blame;
  const bool are_alike = a.cause.kind == FindingKind::invalid
                             ? are_invalid_alike(a, b)
                             : a.cause.signature && b.cause.signature && same_cause(moved, b.cause);
  if (!are_alike) return false;
  if (a.cause.blame == b.cause.blame) return true;
  // A pass that only moves instructions shares no mistake with one that makes or removes them.
  return a.cause.edit.empty() == b.cause.edit.empty() &&
         (fails_under_pass_of(a, b, trials) || fails_under_pass_of(b, a, trials));
}

// Whether the first reproducer passes without the rule that the second one blames, in the same pass of the back end.
bool is_cured_by_skip_of(const Exhibit& a, const Exhibit& b, const Trials& trials) {
  if (a.cause.blame != b.cause.blame || sees_operations(a.cause) || b.cause.rewrite.empty()) return false;
  const std::optional<Settings> skipping = trials.checker.target->without(b.finding.witness.verdict, a.test.settings);
  if (!skipping) return false;
  Test test = a.test;
  test.settings = *skipping;
  return trials.verdict_on(test).judgement == Judgement::pass;
}

// What only holds for our own compiler, whose rules are small and whose passes each do one job.
bool are_one_bug_of_ours(const Exhibit& a, const Exhibit& b, const Trials& trials) {
  // Skipping one rule cures both, whichever stages apply it and whatever harm it does. Rules for kindred operations are
  // written as one.
  if (!a.cause.rewrite.empty() && are_kindred_rules(a.cause.rewrite, b.cause.rewrite)) return true;
  if (is_cured_by_skip_of(a, b, trials) || is_cured_by_skip_of(b, a, trials)) return true;
  if (!same_key(a.cause, b.cause) || !sees_operations(a.cause)) return false;
  // If a pass goes wrong on plain loads and stores, what its other findings hold is left over.
  const auto needs_nothing = [](const Exhibit& one) {
    return one.cause.signature && to_string(*one.cause.signature).empty();
  };
  const std::vector<std::string> edit = edit_of_ir(a.finding.witness.verdict);
  return needs_nothing(a) || needs_nothing(b) || (!edit.empty() && edit == edit_of_ir(b.finding.witness.verdict));
}

bool are_one_bug(const Exhibit& a, const Exhibit& b, const Trials& trials) {
  if (!trials.checker.target->is_outside() && are_one_bug_of_ours(a, b, trials)) return true;
  if (turn_same_instructions(a, b)) return true;
  const bool crash_in_two_places = !a.cause.frames.empty() && !b.cause.frames.empty();
  if (a.cause.kind != b.cause.kind || crash_in_two_places) return false;
  return differ_only_in_branches(a, b) || are_same_test(a, b) || reach_same_code(a, b, trials);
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
          !(earlier && later && are_one_bug(*earlier, *later, {checker, deadline})))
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
