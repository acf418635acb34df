// Tests as a campaign makes them show whether the tool refuses anything. If it does, it gets small, thin tests until
// every ingredient has been tried. One that goes with refusals gets tests of its own, and is left out if they bear that
// out. At the end of such a round each of those is tried with nothing else that is left out, and may be let in again.
// The thin tests grow from round to round, since a small test seldom makes full use of a feature. What is refused only
// in some combinations is left for the end, when many tests of the usual kind show what is worth leaving out.
#include "fuzz/probe/learn.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <deque>
#include <map>

#include "fuzz/probe/probes.h"
#include "fuzz/probe/suspects.h"
#include "reports/findings/cause.h"

namespace lockstep {
namespace {

constexpr std::array<uint32_t, 2> sizes_by_round{20, 80};
// A tool that still refuses many tests gets the greater number.
constexpr uint64_t usual_most_probes = 2400, most_probes = 4800;
constexpr size_t tests_to_start_a_round = 32, tests_at_the_end = 200, bearable_percent = 4, poor_percent = 8;
constexpr size_t instructions_in_a_pool = 24'000;  // Only some of a pool's tests are run.
constexpr size_t probes_at_once = 12, probes_for_a_suspect = 4, probes_for_a_review = 6;
constexpr unsigned tries_of_each = 3;

// Among hundreds of ingredients, chance alone seldom gives the second of these.
constexpr double evidence_to_look = 3, evidence_to_leave_out = 8;
constexpr double least_share = 0.15;  // Of the tests with a partial cause that are refused.

// Leaving out an ingredient that the tool mostly takes would cost more than the refusals do.
bool are_many(size_t refusals, size_t tests) { return 4 * refusals >= tests; }

bool is_borne_out(const Suspect& suspect) {
  return suspect.thin_refusals >= 2 && are_many(suspect.thin_refusals, suspect.thin_tests);
}

// A message starts with the command and the way that it ended, which are the same each time. The cause may come only
// after some lines that say where. A line that starts with no letter quotes the source.
std::string pattern_in(std::string_view message) {
  constexpr unsigned most_lines = 4;
  if (const size_t colon = message.find(": "); colon != std::string_view::npos) message.remove_prefix(colon + 2);
  std::string pattern;
  for (unsigned lines = 0; lines < most_lines && !message.empty(); ++lines) {
    const std::string_view line = message.substr(0, message.find(between_lines));
    if (lines > 0 && std::isalpha(static_cast<unsigned char>(line[0])) == 0) break;
    pattern += message_pattern(line) + ' ';
    message.remove_prefix(std::min(message.size(), line.size() + between_lines.size()));
  }
  return pattern;
}

// What came of the tests that have one ingredient.
struct Record {
  explicit Record(const std::vector<const Observation*>& observations) : tests(observations.size()) {
    std::map<std::string_view, size_t> by_pattern;
    size_t most = 0;
    for (const Observation* one : observations) {
      if (!one->is_refused) continue;
      ++refusals;
      if (++by_pattern[one->pattern] > most) std::tie(most, commonest) = std::pair(most + 1, one->message);
    }
  }

  size_t tests, refusals = 0;
  std::string commonest;  // Among the messages.
};

class Learner {
 public:
  Learner(const Checker& checker, GeneratorPolicy policy, unsigned jobs)
      : prober_(checker, jobs), policy_(std::move(policy)) {}

  Learned learn() {
    for (const uint32_t size : sizes_by_round) {
      observations_.clear();
      if (refusals_of_usual_tests(tests_to_start_a_round, true) == 0) return result();
      const ToolProfile earlier = profile_;
      try_thin_tests(size);
      review(earlier);
      leave_out_sources_of_forms();
      if (profile_.left_out.empty()) break;
    }
    observations_.clear();
    most_probes_ = most_probes;
    if (refusals_of_usual_tests(tests_to_start_a_round, false) == 0) return result();
    const int most_idle_steps = profile_.left_out.empty() ? 1 : 2;
    for (int idle = 0; idle < most_idle_steps && may_go_on(); ++idle) {
      const size_t percent = 100 * refusals_of_usual_tests(tests_at_the_end, false) / tests_at_the_end;
      if (percent < bearable_percent) break;
      most_probes_ = percent < poor_percent ? usual_most_probes : most_probes;
      while (leave_out_a_partial_cause()) idle = -1;
    }
    review_partial_causes();
    leave_out_sources_of_forms();
    return result();
  }

 private:
  Learned result() { return {std::move(profile_), prober_.runs(), !prober_.has_given_up()}; }

  bool may_go_on() const { return !prober_.has_given_up() && prober_.runs() < most_probes_; }

  size_t count_left_out(const std::vector<Ingredient>& ingredients) const {
    return static_cast<size_t>(
        std::ranges::count_if(ingredients, [&](Ingredient one) { return profile_.left_out.contains(one); }));
  }

  // A crash is a finding for the campaign, and does not tell whether the tool would have refused.
  void observe(const ProbeTest& probe, const Verdict& verdict) {
    if (verdict.kind == FindingKind::crash || verdict.promise == Promise::compiler_finishes) return;
    const bool is_refused = verdict.judgement == Judgement::unsupported;
    observations_.push_back(
        {probe.ingredients, probe.size != 0, is_refused, verdict.message, pattern_in(verdict.message)});
  }

  // All but the refusals that are explained.
  std::vector<const Observation*> open_observations() const {
    std::vector<const Observation*> open;
    for (const Observation& one : observations_) {
      if (!one.is_refused || count_left_out(one.ingredients) == 0) open.push_back(&one);
    }
    return open;
  }

  size_t refusals_of_usual_tests(size_t count, bool with_spellings) {
    constexpr ptrdiff_t first_few = 2;  // A tool that always hangs takes a timeout for each.
    std::vector<ProbeTest> tests = prober_.new_tests(count, 0, policy_, profile_);
    std::vector<Verdict> verdicts = prober_.run({tests.begin(), tests.begin() + first_few});
    std::ranges::move(prober_.run({tests.begin() + first_few, tests.end()}), std::back_inserter(verdicts));

    const auto refusals =
        static_cast<size_t>(std::ranges::count(verdicts, Judgement::unsupported, &Verdict::judgement));
    if (refusals == 0) return 0;  // So the ingredients need not be found.
    prober_.find_ingredients(tests, with_spellings);
    for (size_t i = 0; i < verdicts.size(); ++i) observe(tests[i], verdicts[i]);
    return refusals;
  }

  void try_thin_tests(uint32_t size) {
    pool_ = prober_.new_tests(instructions_in_a_pool / size, size, policy_, profile_);
    prober_.find_ingredients(pool_, true);
    looks_.clear();
    while (may_go_on() && (examine_a_suspect(false) || try_rare_ingredients() || examine_a_suspect(true))) {
    }
  }

  // Runs up to `count` tests of the pool. Each is the one with the highest positive `worth`, and `chosen` is told of
  // it.
  bool run_best(size_t count, const std::function<double(const ProbeTest&)>& worth,
                const std::function<void(const ProbeTest&)>& chosen = {}) {
    std::vector<ProbeTest> tests;
    while (tests.size() < count && !pool_.empty()) {
      const auto best = std::ranges::max_element(pool_, {}, worth);
      if (worth(*best) <= 0) break;
      if (chosen) chosen(*best);
      tests.push_back(std::move(*best));
      pool_.erase(best);
    }
    const std::vector<Verdict> verdicts = prober_.run(tests);
    for (size_t i = 0; i < verdicts.size(); ++i) observe(tests[i], verdicts[i]);
    return !verdicts.empty();
  }

  // The tests that have it, nothing else that is left out, and as little else as possible.
  void aim_at(Ingredient ingredient, size_t count) {
    run_best(count, [&](const ProbeTest& probe) {
      const bool fits =
          probe.has(ingredient) && count_left_out(probe.ingredients) == profile_.left_out.count(ingredient);
      return fits ? 1.0 / static_cast<double>(probe.ingredients.size()) : 0;
    });
  }

  // The generator takes an operation off its menus, but some are part of how it says other things. Of several
  // drafts one must then be without it.
  bool can_do_without(Ingredient ingredient) {
    constexpr size_t samples = 32, most_with_it = 12;
    if (is_essential(ingredient)) return false;
    const auto [known, is_new] = is_dispensable_.try_emplace(ingredient);
    if (!is_new) return known->second;
    GeneratorPolicy policy = policy_;
    leave_out(ingredient, policy);
    policy.most_drafts = 1;
    std::vector<ProbeTest> tests = prober_.new_tests(samples, 0, policy, profile_);
    prober_.find_ingredients(tests, false);
    const auto with_it = std::ranges::count_if(tests, [&](const ProbeTest& test) { return test.has(ingredient); });
    return known->second = static_cast<size_t>(with_it) <= most_with_it;
  }

  // The one that loses the fewest tests for each refusal that it saves.
  bool leave_out_a_partial_cause() {
    constexpr unsigned least_refusals = 3;  // Two large tests have much in common by chance.
    const std::vector<const Observation*> open = open_observations();
    if (100 * static_cast<size_t>(std::ranges::count_if(open, &Observation::is_refused)) <
        bearable_percent * open.size())
      return false;
    const auto share_of = [](const Suspect& one) { return static_cast<double>(one.refusals) / one.tests; };
    std::vector<Suspect> suspects = rank_suspects(open, false);
    std::ranges::move(rank_suspects(open, true), std::back_inserter(suspects));
    std::ranges::stable_sort(suspects, std::greater(),
                             [&](const Suspect& one) { return one.evidence * share_of(one); });
    for (const Suspect& one : suspects) {
      const bool is_clear = one.evidence >= evidence_to_leave_out && one.refusals >= least_refusals;
      if (!is_clear || share_of(one) < least_share || !can_do_without(one.ingredient)) continue;
      profile_.left_out.emplace(one.ingredient,
                                fmt::format("in {} of {} tests, {}", one.refusals, one.tests, one.example->message));
      partial_causes_.push_back(one.ingredient);
      return true;
    }
    return false;
  }

  // Returns false if no suspect is left to look at.
  bool examine_a_suspect(bool takes_refusals_together) {
    constexpr unsigned most_looks = 2;
    for (const Suspect& suspect : rank_suspects(open_observations(), takes_refusals_together)) {
      if (suspect.evidence < evidence_to_look) return false;
      unsigned& looks = looks_[suspect.ingredient];
      if (looks > 0 && suspect.evidence >= evidence_to_leave_out && is_borne_out(suspect)) {
        if (!can_do_without(suspect.ingredient)) continue;
        profile_.left_out.try_emplace(suspect.ingredient);
        return true;
      }
      const bool is_cleared = suspect.thin_tests >= 2 * probes_for_a_suspect && !is_borne_out(suspect);
      if (looks == most_looks || is_cleared) continue;
      ++looks;
      aim_at(suspect.ingredient, probes_for_a_suspect);
      return true;
    }
    return false;
  }

  bool try_rare_ingredients() {
    std::map<Ingredient, unsigned> tries;
    const auto count = [&](const auto& test) {
      for (const Ingredient ingredient : test.ingredients) ++tries[ingredient];
    };
    for (const Observation* one : open_observations()) {
      if (one->is_thin) count(*one);
    }
    const auto rare_ones_in = [&](const ProbeTest& probe) {
      const auto is_rare = [&](Ingredient one) { return !is_form(one) && tries[one] < tries_of_each; };
      return count_left_out(probe.ingredients) != 0
                 ? 0
                 : static_cast<double>(std::ranges::count_if(probe.ingredients, is_rare));
    };
    return run_best(probes_at_once, rare_ones_in, count);
  }

  // Drawing a test again costs time. So if most tests with a feature, say, would be drawn again, it is left out too.
  void leave_out_sources_of_forms() {
    constexpr size_t samples = 120, least_tests = 4, least_percent = 80;
    if (std::ranges::none_of(profile_.left_out, [](const auto& entry) { return is_form(entry.first); })) return;
    std::vector<ProbeTest> tests = prober_.new_tests(samples, 0, profile_.narrowed(policy_), {});
    prober_.find_ingredients(tests, true);
    for (const auto& [form, reason] : std::map(profile_.left_out)) {
      std::map<Ingredient, size_t> with_form, in_all;
      size_t tests_with_form = 0;
      for (const ProbeTest& test : tests) {
        const bool has_form = is_form(form) && test.has(form);
        tests_with_form += has_form;
        for (const Ingredient one : test.ingredients) {
          if (is_form(one)) continue;
          ++in_all[one];
          with_form[one] += has_form;
        }
      }
      for (const auto& [one, count] : with_form) {
        const bool go_together = 100 * count >= least_percent * std::max(in_all[one], tests_with_form / 2);
        if (count >= least_tests && go_together && can_do_without(one)) profile_.left_out.emplace(one, reason);
      }
    }
  }

  // Of the thin tests, or of the others, in which nothing else is left out.
  Record record_alone(Ingredient ingredient, bool is_thin) const {
    std::vector<const Observation*> alone;
    for (const Observation& one : observations_) {
      if (one.is_thin == is_thin && one.has(ingredient) && count_left_out(one.ingredients) == 1) alone.push_back(&one);
    }
    return Record(alone);
  }

  // An ingredient can have been blamed for another that was found later. What stays gets its commonest message.
  void review(const ToolProfile& earlier) {
    for (const auto& [ingredient, no_reason_yet] : std::map(profile_.left_out)) {
      if (earlier.left_out.contains(ingredient)) continue;
      const size_t known = record_alone(ingredient, true).tests;
      if (known < probes_for_a_review) aim_at(ingredient, probes_for_a_review - known);
      const Record record = record_alone(ingredient, true);
      profile_.left_out[ingredient] = record.commonest;
      if (record.refusals == 0 || !are_many(record.refusals, record.tests)) profile_.left_out.erase(ingredient);
    }
  }

  // The same for what tests of the usual kind have shown. No more are run, since each has many ingredients.
  void review_partial_causes() {
    for (const Ingredient ingredient : partial_causes_) {
      const Record record = record_alone(ingredient, false);
      if (static_cast<double>(record.refusals) < least_share * static_cast<double>(record.tests)) {
        profile_.left_out.erase(ingredient);
      } else if (record.refusals != 0) {
        profile_.left_out[ingredient] =
            fmt::format("in {} of {} tests, {}", record.refusals, record.tests, record.commonest);
      }
    }
  }

  Prober prober_;
  GeneratorPolicy policy_;
  ToolProfile profile_;
  uint64_t most_probes_ = usual_most_probes;

  std::vector<ProbeTest> pool_;             // Thin tests that have not been run.
  std::deque<Observation> observations_;    // Of this round.
  std::vector<Ingredient> partial_causes_;  // In the order in which they were left out.
  std::map<Ingredient, bool> is_dispensable_;
  std::map<Ingredient, unsigned> looks_;  // How often in this round it has had tests of its own.
};

}  // namespace

Learned learn_profile(const Checker& checker, const GeneratorPolicy& policy, unsigned jobs) {
  return Learner(checker, policy, jobs).learn();
}

}  // namespace lockstep
