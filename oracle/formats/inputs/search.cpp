// Chooses the sets that a test keeps, from those that the explorer has found.
#include "oracle/formats/inputs/search.h"

#include <algorithm>
#include <unordered_set>

#include "compiler/ir/query.h"
#include "oracle/formats/inputs/editor.h"
#include "oracle/formats/inputs/explorer.h"
#include "oracle/formats/inputs/maker.h"

namespace lockstep {
namespace inputs {
namespace {

// In the probe's units of work, for all shaders of a file. One of several gets a fair share, within a greater total.
constexpr uint64_t fair_search_budget = 12'000'000, greatest_search_budget = 96'000'000;
constexpr uint64_t search_budget = 45'000'000;
constexpr uint64_t test_budget = 12'000'000;  // Every stage of a compiler runs all the sets.
constexpr uint64_t work_of_compiling = 1500;  // For each instruction that a variant has switched on.
constexpr size_t most_sets = 32;
constexpr uint32_t commonest_subgroup_size = 32;

class Chooser {
 public:
  Chooser(Subject& subject, const Exploration& found) : subject_(subject), found_(found) {
    for (const Trial& trial : found.kept) {
      if (trial.worth != 0 && !found.hides_race(trial)) left_.push_back(&trial);
    }
  }

  std::vector<Test> choose(uint64_t budget) && {
    while (sets_.size() < most_sets) {
      const auto best = std::ranges::max_element(left_, {}, [&](const Trial* trial) { return merit(*trial, budget); });
      if (best == left_.end() || merit(**best, budget) == 0) break;
      const Trial& trial = **best;
      left_.erase(best);
      take(trial);
    }
    if (const Trial* bad = failure_to_show()) sets_.push_back(make_test(subject_, bad->plan));
    if (sets_.empty())
      sets_.push_back(make_test(subject_, std::ranges::max_element(found_.kept, {}, &Trial::executed)->plan));
    return std::move(sets_);
  }

 private:
  uint64_t cost_of(const Trial& trial) const {
    const auto is_alike = [&](const Trial* other) { return subject_.share_variant(trial.plan, other->plan); };
    const bool is_compiled = std::ranges::any_of(taken_, is_alike);
    return trial.evidence.work +
           (is_compiled ? 0 : work_of_compiling * trial.footprint.count(interpreter::Footprint::enabled));
  }

  // What it adds for what it costs. Over the budget, only a large gain counts.
  double merit(const Trial& trial, uint64_t budget) const {
    uint32_t gain = 0;
    for (const Feature& feature : trial.features) gain += covered_.contains(feature.key) ? 0 : feature.weight;
    const uint64_t cost = cost_of(trial);
    if (!taken_.empty() && spent_ + cost > budget &&
        1.0 * gain / worth_ < 0.02 * static_cast<double>(spent_ + cost) / static_cast<double>(budget))
      return 0;
    if (trial.trouble && 8 * gain < worth_) return 0;
    // A tool may freeze the constants at their defaults, and can then be judged only on a set that has those.
    const bool is_preferred = taken_.empty() && trial.plan.constants == usual_constants_;
    return (is_preferred ? 4.0 : 1.0) * gain / static_cast<double>(cost + budget);
  }

  void take(const Trial& trial) {
    spent_ += cost_of(trial);
    for (const Feature& feature : trial.features) {
      if (feature.weight != 0 && covered_.insert(feature.key).second) worth_ += feature.weight;
    }
    taken_.push_back(&trial);
    sets_.push_back(make_test(subject_, trimmed(trial)));
  }

  // A set that does not end well is kept too if it tells the user something: why the others show little, or that a
  // store races as soon as two invocations make it.
  const Trial* failure_to_show() const {
    for (const auto& [site, trial] : found_.races) {
      const auto is_there = [&, at = site](const Trial& one) { return one.trouble && one.trouble->site == at; };
      if (sets_.empty() && std::ranges::any_of(found_.kept, is_there)) return &trial;
      if (trial.trouble->is_store && covered_.contains(key_of({site.instruction}, Sight::run)) &&
          !covered_.contains(key_of(site, Sight::crowd))) {
        return &trial;
      }
    }
    if (!found_.failed ||
        (!sets_.empty() && (found_.observed_share() >= 0.5 || found_.failed->outcome.status == Status::out_of_steps)))
      return nullptr;
    const auto goes_as_far = [&](const Trial& trial) {
      return !trial.trouble && trial.executed >= found_.failed->executed;
    };
    return std::ranges::any_of(found_.kept, goes_as_far) ? nullptr : &*found_.failed;
  }

  Subject& subject_;
  const Exploration& found_;
  const std::vector<uint64_t> usual_constants_ = subject_.usual_plan().constants;
  std::vector<const Trial*> left_, taken_;
  std::vector<Test> sets_;
  std::unordered_set<uint64_t> covered_;
  uint64_t spent_ = 0;
  uint32_t worth_ = 0;
};

std::vector<Test> sets_for(Subject& subject, const KnownInputs& known) {
  const Test& bare = subject.bare();
  const size_t shaders = bare.programs.size();
  const uint64_t budget =
      std::max(search_budget / shaders, std::min(fair_search_budget, greatest_search_budget / shaders));
  const ir::Module& module = subject.program().module;
  const Rules rules =
      bare.settings.rules.value_or(module.language == ir::Language::opencl ? Rules::opencl : Rules::vulkan);
  Exploration found = explore(subject, rules, known.seed, budget);
  // Many shaders are written for the commonest size of a subgroup. A test has one size for all its shaders.
  if (found.observed_share() < 0.5 && shaders == 1 && subject.is_compute() && module.subgroup_size == 0 &&
      bare.settings.subgroup_size == 0 && ir::observes_subgroups(module)) {
    Test wide = bare;
    wide.settings.subgroup_size = commonest_subgroup_size;
    Subject other(wide, 0, known);
    const Exploration more = explore(other, rules, known.seed, budget / 2);
    if (more.observed_share() >= 0.5) return Chooser(other, more).choose(test_budget);
  }
  // Inputs that are decided under the rules of the shader's API serve every target. If those leave too much open, ours
  // still let our own compiler be judged.
  if (found.observed_share() < 0.5 && !bare.settings.rules && found.has_met_doubt) {
    Exploration strict = explore(subject, Rules::ieee, known.seed, budget / 4);
    if (strict.observed_share() >= 0.5) found = std::move(strict);
  }
  return Chooser(subject, found).choose(test_budget / shaders);
}

}  // namespace
}  // namespace inputs

Test find_inputs(const Test& bare, const KnownInputs& known) {
  Test test = bare;
  test.programs.clear();
  test.made_up = MadeUp::inputs;
  for (uint32_t i = 0; i < bare.programs.size(); ++i) {
    inputs::Subject subject(bare, i, known);
    if (!subject.has_fixed_constants()) test.made_up = MadeUp::inputs_and_constants;
    const std::string prefix = bare.programs.size() > 1 ? bare.programs[i].name + '_' : "";
    for (Test& set : inputs::sets_for(subject, known)) inputs::append_set(test, std::move(set), prefix);
  }
  return test;
}

}  // namespace lockstep
