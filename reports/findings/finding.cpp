#include "reports/findings/finding.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "reports/findings/command_lines.h"

namespace lockstep {

void Finding::note_hit_test(uint64_t test) {
  constexpr size_t most_hit_tests = 1000;
  const auto place = std::lower_bound(hit_tests.begin(), hit_tests.end(), test);
  if (place == hit_tests.end() || *place != test) hit_tests.insert(place, test);
  if (hit_tests.size() > most_hit_tests) hit_tests.pop_back();
}

void Finding::add_cause(const Cause& other) {
  const auto is_it = [&](const Cause& own) { return same_key(own, other); };
  if (!is_it(cause) && std::ranges::none_of(also, is_it)) also.push_back(other);
}

std::vector<std::string> Finding::other_stages() const {
  std::set<std::string> stages{cause.blame};
  for (const Cause& other : also) stages.insert(other.blame);
  stages.erase(witness.verdict.blame);
  stages.erase("");
  return {stages.begin(), stages.end()};
}

std::string Finding::reproducer_path() const {
  return witness.reproducer.text.empty() ? "" : fmt::format("{}/reproducer{}", folder, witness.reproducer.extension);
}

std::string_view name_of(Replay replay) {
  constexpr std::array<std::string_view, 4> names{"not-tried", "lost", "unfinished", "confirmed"};
  return names[static_cast<size_t>(replay)];
}

std::string_view name_of(Cure cure) {
  constexpr std::array<std::string_view, 4> names{"fixed", "fails", "changed", "unjudged"};
  return names[static_cast<size_t>(cure)];
}

bool is_better(const Witness& a, const Witness& b) {
  if (a.replay != b.replay) return a.replay > b.replay;
  const auto cost = [](const Witness& w) {
    return std::tuple(!w.reduced, w.verdict.kind == FindingKind::hang, w.reproducer.instructions);
  };
  return cost(a) < cost(b);
}

bool ranks_before(const Finding& a, const Finding& b) {
  const auto rank = [](const Finding& f) {
    return std::tuple(f.is_fixed(), !f.known.empty(), f.witness.replay != Replay::confirmed, f.off_default,
                      f.witness.verdict.kind, f.first_test);
  };
  return rank(a) < rank(b);
}

std::string replay_command(const Finding& finding, const Provenance& provenance) {
  return check_file_command(finding.reproducer_path(), finding.witness.verdict, provenance);
}

std::string generate_command(const Finding& finding, const Provenance& provenance) {
  const Steering& steering = finding.steering;
  if (!steering.behind.empty() || steering.regenerated() || !provenance.avoided.empty() || !provenance.corpus.empty()) {
    return "";
  }
  return target_command({"gen", "--seed", std::to_string(provenance.seed), "--index",
                         std::to_string(finding.witness.test), "--rules", std::string(name_of(provenance.rules))},
                        provenance);
}

}  // namespace lockstep
