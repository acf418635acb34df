#include "fuzz/campaign/resume.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/campaign/tool_files.h"
#include "oracle/target_kind.h"
#include "reports/findings/folder.h"
#include "reports/findings/standard.h"
#include "support/program_path.h"

namespace lockstep {
namespace {

Provenance identity_of(const FindingStore& store, const CampaignOptions& options) {
  const std::string& build = hash_of_lockstep();
  if (build.empty()) unsupported(program_path() + " cannot be read, so there is no telling which campaign this is");
  Provenance identity = store.provenance();
  identity.build = build + options.tool_files;
  identity.seed = options.seed;
  identity.shard = options.shard;
  identity.shards = options.shards;
  identity.reduce = options.reduce;
  identity.avoided.clear();
  for (const Finding& finding : options.avoided) {
    const Cause& cause = finding.cause;
    identity.avoided.push_back(fmt::format("{} in {} {} {}", name_of(cause.kind), cause.blame, cause.rewrite,
                                           to_string(cause.signature.value_or(Signature()))));
  }
  return identity;
}

bool is_part_of(const Finding& finding, const CampaignRecord& record) {
  return std::any_of(finding.sources.begin(), finding.sources.end(),
                     [&](const Source& source) { return source.campaign == record.id; });
}

uint64_t new_findings(const FolderIndex& index, const CampaignRecord& record, const CampaignOptions& options) {
  return std::count_if(index.findings.begin(), index.findings.end(), [&](const Finding& finding) {
    return is_part_of(finding, record) && !finding.one_off &&
           (options.known_as ? options.known_as(finding.cause) : finding.known).empty();
  });
}

bool is_beyond_limits(const FolderIndex& index, const CampaignRecord& record, const CampaignOptions& options) {
  return (record.totals.tests > 0 && record.next_test - options.shards >= options.count) ||
         new_findings(index, record, options) > options.max_findings;
}

void refuse_damaged_campaigns(const FolderIndex& index, const std::string& prefix) {
  for (const auto& [name, message] : index.damaged) {
    if (name.starts_with(prefix)) reject(message + "; restore or remove that file, or choose another --out");
  }
}

// A merged finding may unite several of one campaign. They go on as one.
StoredFinding own_share(StoredFinding finding, const CampaignRecord& record) {
  const auto others = std::stable_partition(finding.sources.begin(), finding.sources.end(),
                                            [&](const Source& source) { return source.campaign == record.id; });
  finding.hits = 0;
  finding.hit_tests.clear();
  for (auto source = finding.sources.begin(); source != others; ++source) {
    if (record.hits.contains(source->label)) finding.hits += record.hits.at(source->label);
    if (!record.hit_tests.contains(source->label)) continue;
    for (uint64_t test : record.hit_tests.at(source->label)) finding.note_hit_test(test);
  }
  return finding;
}

std::vector<StoredFinding> findings_of(const CampaignRecord& record, const FolderIndex& index,
                                       const FindingStore& store) {
  std::vector<StoredFinding> findings;
  std::vector<std::string> labels;
  // A finding that has taken in another comes first, in case a kill has left the other's folder behind.
  std::vector<StoredFinding> entries = index.findings;
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Finding& a, const Finding& b) { return a.sources.size() > b.sources.size(); });
  for (const StoredFinding& entry : entries) {
    if (!is_part_of(entry, record)) continue;
    StoredFinding finding = own_share(read_finding(entry.folder).or_throw(), record);
    if (std::find(labels.begin(), labels.end(), finding.sources[0].label) != labels.end()) continue;  // A copy.
    for (const Source& source : finding.sources) {
      if (source.campaign == record.id) labels.push_back(source.label);
    }
    store.settle(finding).or_throw();
    findings.push_back(std::move(finding));
  }
  // A folder that someone removed is counted as forgotten, but one that is damaged may be ours.
  if (labels.size() < record.hits.size()) {
    const std::string& target = record.provenance.target;
    for (const auto& [name, message] : index.damaged) {
      if (!name.starts_with(file_name_part(name_in_spec(target))) || name.ends_with(campaign_suffix)) continue;
      reject(message + "; restore or remove that finding, or choose another --out");
    }
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.first_test < b.first_test; });
  return findings;
}

}  // namespace

Result<Resumption> resume(const FindingStore& store, const CampaignOptions& options) {
  return guarded([&]() -> Resumption {
    const Provenance identity = identity_of(store, options);
    const std::string first_id = campaign_id(identity);
    if (!store.claim(first_id)) {
      reject(
          fmt::format("{}: another process is running the campaign of seed {} there; wait for it, or choose another "
                      "--seed, --shard or --out",
                      store.folder(), options.seed));
    }
    const FolderIndex index = index_folder(store.folder()).or_throw();
    refuse_damaged_campaigns(index, first_id + '.');
    const CampaignRecord* latest = nullptr;
    for (const CampaignRecord& record : index.campaigns) {
      if (options.fresh || campaign_id(record.provenance) != first_id) continue;
      if (!is_beyond_limits(index, record, options) && (!latest || record.updated > latest->updated)) latest = &record;
    }
    if (latest) {
      Resumption resumed{*latest, findings_of(*latest, index, store)};
      resumed.record.provenance = identity;
      std::vector<Source> sources;
      for (const Finding& finding : resumed.findings) {
        sources.insert(sources.end(), finding.sources.begin(), finding.sources.end());
      }
      forget_deleted_findings(resumed.record, sources);
      return resumed;
    }
    CampaignRecord blank{.id = first_id, .provenance = identity, .next_test = options.shard};
    const auto is_taken = [&] {
      return std::any_of(index.campaigns.begin(), index.campaigns.end(),
                         [&](const auto& r) { return r.id == blank.id; });
    };
    for (unsigned attempt = 2; is_taken(); ++attempt) blank.id = fmt::format("{}.{}", first_id, attempt);
    return {blank, findings_of(blank, index, store)};
  });
}

Result<std::optional<uint64_t>> seed_to_resume(const FindingStore& store, const CampaignOptions& options) {
  return guarded([&]() -> std::optional<uint64_t> {
    if (options.fresh) return std::nullopt;
    FolderIndex index = index_folder(store.folder()).or_throw();
    Provenance identity = identity_of(store, options);
    refuse_damaged_campaigns(index, family_id(identity));
    std::sort(index.campaigns.begin(), index.campaigns.end(),
              [](const auto& a, const auto& b) { return a.updated > b.updated; });
    for (const CampaignRecord& record : index.campaigns) {
      identity.seed = record.provenance.seed;
      if (campaign_id(record.provenance) != campaign_id(identity)) continue;
      const bool has_work = !record.has_done_all_below(options.count) && !is_beyond_limits(index, record, options) &&
                            new_findings(index, record, options) < options.max_findings;
      if (!has_work) break;
      if (store.claim(campaign_id(identity))) return identity.seed;
    }
    return std::nullopt;
  });
}

}  // namespace lockstep
