#include "oracle/formats/inputs/explorer.h"

#include <algorithm>
#include <unordered_map>

#include "oracle/formats/inputs/editor.h"

namespace lockstep::inputs {
namespace {

using interpreter::Footprint;

constexpr uint32_t most_trials = 1500, most_growths = 4, further_rounds_of_constants = 4;
constexpr uint32_t trials_without_robustness = 60;
constexpr uint32_t flips_for_tie = 2;  // Of one comparison.
constexpr uint64_t least_trial_limit = 8'000'000, greatest_trial_limit = 200'000'000;

class Explorer {
 public:
  Explorer(Subject& subject, Rules rules, uint64_t seed, uint64_t budget)
      : subject_(subject), rules_(rules), random_(seed), budget_(budget) {
    list_constants();
    found_.has_fixed_constants = subject.has_fixed_constants();
  }

  Exploration run() && {
    const Plan first = opening(subject_, openings_++, random_);
    pursue(note(try_plan(subject_, first, rules_, trial_limit_).or_throw()));
    while (!is_done()) pursue(attempt(next_plan()));
    found_.has_met_doubt |= found_.footprint.count(Footprint::executed, Footprint::observed | Footprint::dead) != 0;
    return std::move(found_);
  }

 private:
  void list_constants() {
    for (size_t i = 0; i < subject_.constants().size(); ++i) {
      for (const uint64_t value : subject_.constants()[i].values) untried_constants_.emplace_back(i, value);
    }
    random_.shuffle(untried_constants_);
  }

  bool has_result() const { return best_ && best_->worth != 0; }

  bool is_spent() const {
    const double share = observed_share_;
    const uint64_t multiple = share < 0.5 ? 12 : share < 0.8 ? 3 : 1;
    return work_ > multiple * budget_ || trials_ >= most_trials || is_unsupported_;
  }

  bool is_done() const {
    const uint32_t patience = observed_share_ == 1 ? 30 : observed_share_ >= 0.5 ? 120 : 300;
    return is_spent() || (trials_ - last_gain_ > patience && (untried_constants_.empty() || !best_));
  }

  const Trial& some_parent() {
    const uint32_t roll = random_.below(100);
    return roll < 55 ? *best_ : roll < 75 ? found_.kept.back() : random_.pick(found_.kept);
  }

  Plan next_plan() {
    if (!best_ || random_.percent(has_result() ? 8 : 35)) return opening(subject_, openings_++, random_);
    // Some code needs two constants together, or inputs that suit one.
    if (untried_constants_.empty() && found_.footprint.count(0, Footprint::enabled) != 0 &&
        constant_rounds_++ < further_rounds_of_constants)
      list_constants();
    if (!has_result() && !subject_.constants().empty() && random_.percent(30)) {
      Editor editor(subject_, some_parent(), random_);
      editor.change_constants();
      return editor.plan();
    }
    const uint32_t roll = random_.below(100);
    const bool has_much_unexecuted = 4 * found_.footprint.count(Footprint::enabled, Footprint::executed) >
                                     found_.footprint.count(Footprint::enabled);
    if (roll < (has_much_unexecuted ? 70 : 40)) {
      if (std::optional<Plan> plan = flip_a_comparison()) return *std::move(plan);
    }
    Editor editor(subject_, some_parent(), random_);
    const uint32_t unobserved = found_.footprint.count(Footprint::executed, Footprint::observed | Footprint::dead);
    const bool has_much_undecided = 8 * unobserved > found_.footprint.count(Footprint::executed);
    if (!untried_constants_.empty() && has_result() && random_.percent(70)) {
      editor.set_constant(untried_constants_.back().first, untried_constants_.back().second);
      untried_constants_.pop_back();
    } else if (!subject_.constants().empty() && random_.percent(15)) {
      editor.change_constants();
    } else if (has_much_undecided && random_.percent(55)) {
      editor.rescue();
    } else if (random_.percent(has_much_undecided ? 55 : 20)) {
      editor.change_contents();
    } else {
      editor.change_something();
    }
    return editor.plan();
  }

  // Takes the one with a missing outcome that has been tried least for the code that it keeps from running.
  std::optional<Plan> flip_a_comparison() {
    const Trial* parent = nullptr;
    const Clue* chosen = nullptr;
    uint64_t lowest = UINT64_MAX;
    for (const Trial* trial : {best_, &some_parent(), &std::as_const(found_.kept).back()}) {
      for (const Clue& clue : trial->evidence.clues) {
        if (!clue.compares() || found_.footprint.has(clue.site.instruction, Footprint::dead)) continue;
        const auto lacks = [&](Sight sight) { return !features_.contains(key_of(clue.site, sight)); };
        const bool lacks_outcome = lacks(Sight::yes) || lacks(Sight::no);
        const bool lacks_tie = clue.op >= ir::Op::ilt && clue.op <= ir::Op::uge && lacks(Sight::tie);
        const uint32_t flips = flips_[clue.site];
        const auto urgency = static_cast<uint32_t>(lacks_outcome ? 2 + std::bit_width(clue.stake) : 1);
        const uint32_t allowed = lacks_outcome ? (has_result() ? 2 * urgency : most_trials)
                                 : lacks_tie   ? flips_for_tie
                                               : 0;
        const uint64_t rank = uint64_t{1000 * (flips + 1) / (urgency * urgency)} << 32 | random_.below(~0U);
        if (flips >= allowed || rank >= lowest) continue;
        lowest = rank;
        parent = trial;
        chosen = &clue;
      }
    }
    if (!chosen) return std::nullopt;
    ++flips_[chosen->site];
    Editor editor(subject_, *parent, random_);
    editor.flip(*chosen);
    return editor.plan();
  }

  // A filter reads left of its first texel however large the image is. Few shaders need that, so it is a late resort.
  bool needs_robust_images(const Trial& trial) const {
    return trial.evidence.leaves_image && !trial.plan.has_robust_images && observed_share_ < 0.8 &&
           (work_ > budget_ / 4 || trials_ > trials_without_robustness) &&
           subject_.program().module.language == ir::Language::vulkan;
  }

  // Repairs a plan until it ends well without having gone less far.
  void pursue(std::optional<Trial> trial) {
    uint32_t repairs = !has_result() ? 12 : 5;
    for (uint32_t growths = 0; trial && !is_spent();) {
      const std::optional<Plan> larger = growths < most_growths ? with_room(*trial) : std::nullopt;
      if (larger) {
        ++growths;
        trial = attempt(*larger);
        continue;
      }
      if (needs_robust_images(*trial)) {
        Plan robust = trial->plan;
        robust.has_robust_images = true;
        trial = attempt(robust);
        continue;
      }
      if (!trial->trouble || repairs-- == 0) return;
      if (trial->is_ok() || (has_result() && trial->trouble->kind == Trouble::Kind::slow)) repairs /= 2;
      Editor editor(subject_, *trial, random_);
      editor.repair();
      std::optional<Trial> next = attempt(editor.plan());
      if (!next) continue;
      const bool is_further = next->executed > trial->executed;
      if (is_further && !has_result()) repairs += 3;
      if (is_further) growths = 0;
      // Making no invocation do anything cures every trouble.
      if (next->executed >= trial->executed || (next->is_ok() && 4 * next->executed >= 3 * trial->executed))
        trial = std::move(next);
    }
  }

  std::optional<Trial> attempt(const Plan& plan) {
    const size_t words_read = subject_.words_read();
    Result<Trial> trial = try_plan(subject_, plan, rules_, trial_limit_);
    if (trial) return note(*std::move(trial));
    ++trials_;
    work_ += work_of_word_read * (subject_.words_read() - words_read);
    return std::nullopt;
  }

  Trial note(Trial trial) {
    ++trials_;
    work_ += trial.work;
    if (trial.is_ok()) {
      note_success(trial);
    } else {
      note_failure(trial);
    }
    return trial;
  }

  void note_success(const Trial& trial) {
    if (found_.hides_race(trial)) return;
    bool is_new = false;
    for (const Feature& feature : trial.features) {
      const auto [known, is_first] = features_.try_emplace(feature.key, feature.weight);
      is_new |= is_first || feature.weight > known->second;
      known->second = std::max(known->second, feature.weight);
    }
    const uint32_t enabled = found_.footprint.count(Footprint::enabled);
    found_.footprint.merge(trial.footprint);
    is_new |= found_.footprint.count(Footprint::enabled) != enabled;
    if (is_new) last_gain_ = trials_;
    const auto rank = [](const Trial& one) { return std::tuple(one.worth, !one.trouble, one.executed); };
    const bool is_best =
        !best_ || rank(trial) > rank(*best_) || (rank(trial) == rank(*best_) && 2 * trial.work < best_->work);
    if (!is_new && !is_best) return;
    found_.kept.push_back(trial);
    if (is_best) best_ = &found_.kept.back();
    if (observed_share_ < 0.8) trial_limit_ = std::clamp(2 * trial.work, trial_limit_, greatest_trial_limit);
    observed_share_ = has_result() ? found_.observed_share() : 0;
  }

  // Runs that were thought to have a harmless race no longer count.
  void take_stock() {
    if (std::ranges::none_of(found_.kept, [&](const Trial& trial) { return found_.hides_race(trial); })) return;
    found_.footprint = {};
    best_ = nullptr;
    for (const Trial& trial : found_.kept) {
      if (found_.hides_race(trial)) continue;
      found_.footprint.merge(trial.footprint);
      if (!best_ || trial.worth > best_->worth) best_ = &trial;
    }
    observed_share_ = has_result() ? found_.observed_share() : 0;
  }

  void note_failure(const Trial& trial) {
    const bool is_slow = trial.outcome.status == Status::out_of_steps;
    found_.has_met_doubt |= trial.outcome.status == Status::undecided;
    is_unsupported_ = trial.outcome.status == Status::unsupported && trials_ == 1;
    // Some shaders are long on every input.
    if (is_slow && !has_result() && (++slow_trials_ % 3 == 0 || trial.evidence.branches.none()))
      trial_limit_ = std::min(3 * trial_limit_, greatest_trial_limit);
    const bool is_race = trial.trouble && trial.trouble->kind == Trouble::Kind::race;
    if (is_race && idle_axes(subject_, trial).empty() && found_.races.try_emplace(trial.trouble->site, trial).second)
      take_stock();
    // A race along an idle axis is our doing, and not the shader's.
    const auto rank = [&](const Trial& one) {
      const bool races = one.trouble && one.trouble->kind == Trouble::Kind::race;
      return std::tuple(one.outcome.status != Status::out_of_steps, one.executed, idle_axes(subject_, one).empty(),
                        races);
    };
    if (found_.failed && rank(trial) <= rank(*found_.failed)) return;
    if (!has_result()) last_gain_ = trials_;
    found_.failed = trial;
  }

  Subject& subject_;
  Rules rules_;
  Random random_;
  uint64_t budget_, work_ = 0, trial_limit_ = least_trial_limit;
  uint32_t trials_ = 0, last_gain_ = 0, openings_ = 0, slow_trials_ = 0, constant_rounds_ = 0;
  bool is_unsupported_ = false;

  Exploration found_;
  const Trial* best_ = nullptr;
  double observed_share_ = 0;
  std::unordered_map<uint64_t, uint8_t> features_;  // With the greatest weight that each has had.
  std::map<Site, uint32_t> flips_;
  std::vector<std::pair<size_t, uint64_t>> untried_constants_;
};

}  // namespace

bool Exploration::hides_race(const Trial& trial) const { return trial.trouble && races.contains(trial.trouble->site); }

double Exploration::observed_share() const {
  const uint32_t live = footprint.count_live(has_fixed_constants);
  return live == 0 ? 0 : 1.0 * footprint.count(Footprint::observed) / live;
}

Exploration explore(Subject& subject, Rules rules, uint64_t seed, uint64_t budget) {
  return Explorer(subject, rules, seed, budget).run();
}

}  // namespace lockstep::inputs
