#include "fuzz/probe/suspects.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

namespace lockstep {
namespace {

struct Counts {
  double tests = 0, refusals = 0;

  // If each test is refused with the same chance.
  double log_likelihood() const {
    const auto term = [&](double part) { return part == 0 ? 0 : part * std::log(part / tests); };
    return term(refusals) + term(tests - refusals);
  }
};

double evidence_in(Counts with, Counts all) {
  const Counts without{all.tests - with.tests, all.refusals - with.refusals};
  if (with.refusals * without.tests <= without.refusals * with.tests) return 0;
  return with.log_likelihood() + without.log_likelihood() - all.log_likelihood();
}

// A refusal with another pattern says nothing, since a tool stops at the first thing that it does not take.
void add_suspects(const std::vector<Observation>& observations, const std::optional<std::string>& pattern,
                  std::vector<Suspect>& suspects) {
  Counts all;
  std::map<Ingredient, Suspect> each;
  for (const Observation& one : observations) {
    if (one.is_refused && pattern && one.pattern != *pattern) continue;
    all = {all.tests + 1, all.refusals + one.is_refused};
    for (const Ingredient ingredient : one.ingredients) {
      Suspect& suspect = each[ingredient];
      ++suspect.tests;
      if (one.is_refused && suspect.refusals++ == 0) suspect.message = one.message;
      if (!one.is_thin) continue;
      ++suspect.thin_tests;
      suspect.thin_refusals += one.is_refused;
    }
  }
  double best = 0;
  for (auto& [ingredient, suspect] : each) {
    suspect.ingredient = ingredient;
    suspect.evidence = evidence_in({static_cast<double>(suspect.tests), static_cast<double>(suspect.refusals)}, all);
    best = std::max(best, suspect.evidence);
  }
  // Much goes with a cause a little, and must not be left out in its place.
  constexpr double near_the_best = 0.6;
  for (auto& [ingredient, suspect] : each) {
    if (suspect.evidence > near_the_best * best) suspects.push_back(std::move(suspect));
  }
}

}  // namespace

bool Observation::has(Ingredient ingredient) const { return std::ranges::binary_search(ingredients, ingredient); }

std::vector<Suspect> rank_suspects(const std::vector<Observation>& observations, bool together) {
  std::set<std::string> patterns;
  for (const Observation& one : observations) {
    if (one.is_refused) patterns.insert(one.pattern);
  }
  std::vector<Suspect> suspects;
  if (together) {
    add_suspects(observations, std::nullopt, suspects);
  } else {
    for (const std::string& pattern : patterns) add_suspects(observations, pattern, suspects);
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::evidence);
  return suspects;
}

}  // namespace lockstep
