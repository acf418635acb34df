#include "reports/findings/record.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "oracle/target_kind.h"
#include "reports/findings/folder_files.h"

namespace lockstep {
namespace {

void add_reasons(std::vector<Totals::Reason>& to, const std::vector<Totals::Reason>& more) {
  constexpr size_t most_reasons = 100;
  for (const Totals::Reason& reason : more) {
    const std::string pattern = message_pattern(reason.message);
    const auto same =
        std::find_if(to.begin(), to.end(), [&](const auto& old) { return message_pattern(old.message) == pattern; });
    if (same == to.end()) {
      to.push_back(reason);
    } else {
      same->count += reason.count;
    }
  }
  std::stable_sort(to.begin(), to.end(), [](const auto& a, const auto& b) { return a.count > b.count; });
  to.resize(std::min(to.size(), most_reasons));
}

void add_reach(Totals::Reach& to, const Totals::Reach& more) {
  if (to.size == 0) to = more;
  if (more.size == 0) return;
  std::erase_if(to.unreached, [&](const std::string& name) {
    return std::find(more.unreached.begin(), more.unreached.end(), name) == more.unreached.end();
  });
}

// Equal if test N is the same test on the same compiler. How findings are treated does not matter here.
std::string tests_id(Provenance provenance) {
  provenance.shard = 0;
  provenance.shards = 1;
  provenance.reduce = true;
  provenance.timeout = 0;
  if (!kind_of_target(provenance.target).is_lockstep_itself) provenance.build.clear();
  return campaign_id(provenance);
}

bool share_a_test(const CampaignRecord& a, const CampaignRecord& b) {
  const Provenance &first = a.provenance, &second = b.provenance;
  const uint64_t common = std::gcd(first.shards, second.shards);
  if (first.shard % common != second.shard % common) return false;
  const uint64_t end = std::min(a.next_test, b.next_test);
  for (uint64_t test = first.shard; test < end; test += first.shards) {
    if (a.has_done(test) && b.has_done(test)) return true;
  }
  return false;
}

// The numbers below `size` that `present` lacks, counted from 1: "2, 5-9".
std::string gaps(const std::set<uint64_t>& present, uint64_t size) {
  std::string text;
  uint64_t from = 0;
  const auto gap_until = [&](uint64_t end) {
    if (from < end) text += fmt::format("{}{}", text.empty() ? "" : ", ", from + 1);
    if (from + 1 < end) text += fmt::format("-{}", end);
    from = end + 1;
  };
  for (const uint64_t number : present) gap_until(number);
  gap_until(size);
  return text;
}

}  // namespace

void Totals::add(const Totals& other) {
  tests += other.tests;
  inconclusive += other.inconclusive;
  unsupported += other.unsupported;
  failed += other.failed;
  forgotten += other.forgotten;
  unsettled += other.unsettled;
  internal_errors += other.internal_errors;
  seconds += other.seconds;
  add_reasons(inconclusive_reasons, other.inconclusive_reasons);
  add_reasons(unsupported_reasons, other.unsupported_reasons);
  add_reach(passes, other.passes);
  add_reach(rules, other.rules);
  add_reach(opcodes, other.opcodes);
  add_reach(instructions, other.instructions);
}

void add_sample(std::vector<Sample>& series, const Sample& sample) {
  // The last sample stays only if it is a full step after the one before it.
  const double step = sample.seconds / most_samples;
  if (series.size() >= 2 && series.back().seconds - series[series.size() - 2].seconds < step) series.pop_back();
  if (series.size() >= most_samples) {
    size_t crowded = 1;
    const auto gap_without = [&](size_t i) { return series[i + 1].seconds - series[i - 1].seconds; };
    for (size_t i = 2; i + 1 < series.size(); ++i) crowded = gap_without(i) < gap_without(crowded) ? i : crowded;
    series.erase(series.begin() + static_cast<ptrdiff_t>(crowded));
  }
  series.push_back(sample);
}

bool CampaignRecord::has_done_all_below(uint64_t end) const {
  return next_test >= end &&
         std::all_of(unfinished.begin(), unfinished.end(), [&](uint64_t test) { return test >= end; });
}

bool CampaignRecord::has_done(uint64_t test) const {
  return test < next_test && test % provenance.shards == provenance.shard &&
         std::find(unfinished.begin(), unfinished.end(), test) == unfinished.end();
}

std::string family_id(const Provenance& p) {
  std::vector<std::string> plants = p.plants;
  std::sort(plants.begin(), plants.end());
  plants.erase(std::unique(plants.begin(), plants.end()), plants.end());
  std::string identity = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n", p.target, p.tool, p.target_description,
                                     name_of(p.rules), p.timeout, p.reduce, p.corpus, p.lockstep, p.build);
  for (const std::string& plant : plants) identity += "plant " + plant + '\n';
  for (const std::string& cause : p.avoided) identity += "avoid " + cause + '\n';
  return file_name_part(name_in_spec(p.target)) + '-' + text_hash(identity).substr(0, 10);
}

std::string campaign_id(const Provenance& provenance) {
  const std::string id = fmt::format("{}-{}", family_id(provenance), provenance.seed);
  return provenance.shards == 1 ? id : fmt::format("{}-{}of{}", id, provenance.shard + 1, provenance.shards);
}

void discount_overlaps(std::vector<CampaignRecord>& campaigns) {
  std::map<std::string, std::vector<CampaignRecord*>> groups;
  for (CampaignRecord& campaign : campaigns) groups[tests_id(campaign.provenance)].push_back(&campaign);
  for (auto& entry : groups) {
    std::vector<CampaignRecord*>& group = entry.second;
    std::stable_sort(group.begin(), group.end(),
                     [](const auto* a, const auto* b) { return a->totals.tests > b->totals.tests; });
    for (auto next = group.begin(); next != group.end(); ++next) {
      const auto covers = [&](const CampaignRecord* larger) {
        return larger->counted && share_a_test(*larger, **next);
      };
      (*next)->counted = std::none_of(group.begin(), next, covers);
    }
  }
}

std::vector<std::string> missing_shards(const std::vector<CampaignRecord>& campaigns) {
  struct Group {
    const Provenance* provenance = nullptr;
    std::set<uint64_t> shards;
  };
  std::map<std::pair<std::string, uint64_t>, Group> groups;
  for (const CampaignRecord& campaign : campaigns) {
    const Provenance& provenance = campaign.provenance;
    if (provenance.shards == 1) continue;
    Group& group = groups[{tests_id(provenance), provenance.shards}];
    group.provenance = &provenance;
    group.shards.insert(provenance.shard);
  }
  std::vector<std::string> lines;
  for (const auto& [key, group] : groups) {
    const std::string name = fmt::format("seed {} on {}", group.provenance->seed, group.provenance->target_description);
    const std::string missing = gaps(group.shards, key.second);
    if (!missing.empty()) lines.push_back(fmt::format("{}: of {} shards, missing: {}", name, key.second, missing));
  }
  return lines;
}

}  // namespace lockstep
