#include "fuzz/probe/suspects.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/arena.h"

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

// The tests that the tool took.
struct Taken {
  void add(const Observation& one) {
    ++tests;
    for (const Ingredient ingredient : one.ingredients) {
      Suspect& counts = with.grown_to(ingredient);
      ++counts.tests;
      counts.thin_tests += one.is_thin;
    }
  }

  size_t tests = 0;
  Arena<Ingredient, Suspect> with;
};

// Other refusals than these say nothing, since a tool stops at the first thing that it does not take.
void add_suspects(const std::vector<const Observation*>& refusals, Taken& taken, std::vector<Suspect>& suspects) {
  std::map<Ingredient, Suspect> each;
  for (const Observation* one : refusals) {
    for (const Ingredient ingredient : one->ingredients) {
      Suspect& suspect = each.try_emplace(ingredient, taken.with.grown_to(ingredient)).first->second;
      suspect.example = one;
      ++suspect.tests;
      ++suspect.refusals;
      suspect.thin_tests += one->is_thin;
      suspect.thin_refusals += one->is_thin;
    }
  }
  const Counts all{static_cast<double>(taken.tests + refusals.size()), static_cast<double>(refusals.size())};
  double best = 0;
  for (auto& [ingredient, suspect] : each) {
    suspect.ingredient = ingredient;
    suspect.evidence = evidence_in({static_cast<double>(suspect.tests), static_cast<double>(suspect.refusals)}, all);
    best = std::max(best, suspect.evidence);
  }
  // Much goes with a cause a little, and must not be left out in its place.
  constexpr double near_the_best = 0.6;
  for (const auto& [ingredient, suspect] : each) {
    if (suspect.evidence > near_the_best * best) suspects.push_back(suspect);
  }
}

}  // namespace

bool Observation::has(Ingredient ingredient) const { return std::ranges::binary_search(ingredients, ingredient); }

std::vector<Suspect> rank_suspects(const std::vector<const Observation*>& observations, bool together) {
  Taken taken;
  std::map<std::string_view, std::vector<const Observation*>> refusals;
  for (const Observation* one : observations) {
    if (one->is_refused) {
      refusals[together ? std::string_view() : one->pattern].push_back(one);
    } else {
      taken.add(*one);
    }
  }
  std::vector<Suspect> suspects;
  for (const auto& [pattern, alike] : refusals) add_suspects(alike, taken, suspects);
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::evidence);
  return suspects;
}

}  // namespace lockstep
