#include "fuzz/probe/probes.h"

#include <algorithm>
#include <utility>

#include "compiler/spirv/extensions.h"
#include "oracle/test/write_spirv.h"

namespace lockstep {
namespace {

constexpr uint64_t probe_seed = 0x70726f6265;

// A worker's answer about a probe.
struct Examined {
  uint64_t seed = 0;
  std::vector<std::string> ingredients;
  Verdict verdict;
};
auto fields(Examined& one) { return std::tie(one.seed, one.ingredients, one.verdict); }

GeneratorPolicy own_policy_of(const ProbeTest& probe) {
  GeneratorPolicy policy = *probe.policy;
  if (probe.size == 0) return policy;
  policy.size = probe.size;
  Random random(mix(probe_seed, probe.index));
  const auto percent = random.pick<uint32_t>({10, 25, 50, 100});
  thin_out(random, percent, policy);
  return policy;
}

// By the name of a variable, for whoever watches what a tool is given.
Test marked_as_a_trial(Test test) {
  for (Program& program : test.programs) {
    if (program.spirv.words.empty() || program.module.variables.items().empty()) continue;
    std::string& name = program.module.variables[*program.module.variables.ids().begin()].name;
    const std::string own_name = std::exchange(name, spirv::trial_mark);
    write_spirv(program, test.settings.spirv_style()).or_throw();
    name = own_name;
  }
  return test;
}

// A probe asks only whether the tool takes a test, so nothing is run.
class Unjudged final : public StageSink {
 public:
  bool approves(const Stage& /*stage*/) override { return true; }
  bool stage(std::string_view /*name*/, const Stage& /*stage*/) override { return true; }
  void failed(std::string_view name, FindingKind kind, std::string_view why) override {
    verdict = failure_of_compiler(kind, name, std::string(why));
  }

  Verdict verdict;
};

Verdict compile_only(const Test& test, const Target& target) {
  Unjudged sink;
  for (const Program& program : test.programs) {
    if (!is_compiled_by(target, program) || sink.verdict.judgement != Judgement::pass) continue;
    if (const Result<Done> done = target.compile(program, test.settings, sink); !done) return verdict_of(done.error());
  }
  return sink.verdict;
}

}  // namespace

bool ProbeTest::has(Ingredient ingredient) const { return std::ranges::binary_search(ingredients, ingredient); }

Prober::Prober(const Checker& checker, unsigned jobs)
    : checker_{.target = checker.target, .rules = checker.rules, .timeout = checker.timeout}, jobs_(jobs) {}

std::vector<ProbeTest> Prober::new_tests(size_t count, uint32_t size, const GeneratorPolicy& policy,
                                         const ToolProfile& profile) {
  const auto shared = std::make_shared<const GeneratorPolicy>(profile.narrowed(policy));
  const auto shared_profile = std::make_shared<const ToolProfile>(profile);
  std::vector<ProbeTest> tests;
  while (tests.size() < count) tests.push_back({next_index_++, size, shared, shared_profile});
  return tests;
}

ToolProfile::Draw Prober::test_for(const ProbeTest& probe, Activity& activity) const {
  activity.enter(HarnessStage::generator);
  const GeneratorPolicy policy = own_policy_of(probe);
  ToolProfile::Draw drawn = probe.seed ? ToolProfile::Draw{*probe.seed, generate(*probe.seed, probe.index, policy)}
                                       : probe.profile->draw(probe_seed, probe.index, policy);
  drawn.test.settings = checker_.target->settle(drawn.test);
  return drawn;
}

void Prober::find_ingredients(std::vector<ProbeTest>& tests, bool with_spellings) const {
  const auto find = [&](size_t i, Activity& activity) {
    auto [seed, test] = test_for(tests[i], activity);
    if (!with_spellings) test.settings.spellings = 0;
    return wire::pack(
        Examined{seed, ingredients_of(test, drawn_features(seed, tests[i].index, own_policy_of(tests[i])))});
  };
  map_in_workers(tests.size(), jobs_, default_timeout, find, [&](size_t i, const Reply& reply) {
    if (!reply.answered()) return;
    const auto examined = wire::unpack<Examined>(reply.text);
    tests[i].seed = examined.seed;
    for (const std::string& name : examined.ingredients) tests[i].ingredients.push_back(ingredient_named(name).value());
    std::ranges::sort(tests[i].ingredients);
  });
}

std::vector<Verdict> Prober::run(std::span<ProbeTest> tests) {
  std::vector<Verdict> verdicts;
  if (has_given_up_ || tests.empty()) return verdicts;
  const auto check = [&](size_t i, Activity& activity) {
    auto [seed, drawn] = test_for(tests[i], activity);
    const Test test = marked_as_a_trial(std::move(drawn));
    activity.enter(OwnStage{"probe"});
    return wire::pack(Examined{.seed = seed, .verdict = compile_only(test, *checker_.target)});
  };
  map_in_workers(tests.size(), jobs_, checker_.timeout, check, [&](size_t i, const Reply& reply) {
    if (!reply.answered()) return verdicts.push_back(verdict_of_death(reply));
    auto examined = wire::unpack<Examined>(reply.text);
    tests[i].seed = examined.seed;
    verdicts.push_back(std::move(examined.verdict));
  });
  runs_ += verdicts.size();
  const auto hung = static_cast<size_t>(std::ranges::count(verdicts, Promise::compiler_finishes, &Verdict::promise));
  has_given_up_ = (hung > 1 && 2 * hung >= tests.size()) || interrupted();
  return verdicts;
}

}  // namespace lockstep
