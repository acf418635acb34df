#include "reports/findings/folder.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>

#include "reports/findings/folder_files.h"
#include "reports/findings/standard.h"
#include "reports/findings/title.h"
#include "support/files.h"

namespace lockstep {
namespace {

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool is_folder(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::string without_last_slashes(std::string path) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

Result<std::string> read_part(const std::string& folder, std::string_view name) {
  Result<std::string> pending = read_file(fmt::format("{}/{}/{}", folder, pending_folder, name));
  return pending ? std::move(pending) : read_file(fmt::format("{}/{}", folder, name));
}

Result<StoredFinding> load_finding(const std::string& folder, bool with_texts) {
  std::function<std::string(const std::string&)> read;
  if (with_texts) {
    read = [&](const std::string& name) { return read_part(folder, name).or_throw(); };
  }
  // A campaign may replace the witness while we read it. finding.json then differs afterwards.
  for (Result<std::string> json = read_part(folder, finding_file);;) {
    if (!json) return json.error();
    Result<StoredFinding> finding = parse_finding(*json, fmt::format("{}/{}", folder, finding_file), read);
    Result<std::string> again = with_texts ? read_part(folder, finding_file) : json;
    if (again && *again == *json) {
      if (!finding) return finding;
      finding->folder = folder;
      const std::string name = folder.substr(folder.rfind('/') + 1);
      if (name != "." && name != "..") finding->id = name;
      return finding;
    }
    json = std::move(again);
  }
}

// Two drivers may fail alike, and so may two sets of plants.
bool same_subject(const Provenance& a, const Provenance& b) {
  return a.target == b.target && a.tool == b.tool &&
         std::set(a.plants.begin(), a.plants.end()) == std::set(b.plants.begin(), b.plants.end());
}

// The stored findings of one cause.
struct Group {
  std::vector<StoredFinding> members;
  Cause cause;  // Of the first member.
};

// A campaign has told its own findings apart with more to go on than their signatures.
bool are_siblings(const Finding& a, const Finding& b) {
  const auto is_of_it = [&](const Source& source) { return source.campaign == a.sources.at(0).campaign; };
  return !a.sources.at(0).campaign.empty() && std::ranges::all_of(a.sources, is_of_it) &&
         std::ranges::all_of(b.sources, is_of_it);
}

bool has_cause(const Finding& finding, const Cause& cause) {
  const auto is_it = [&](const Cause& own) {
    return own.is_old == cause.is_old &&
           (same_cause(own, cause) || (!own.frames.empty() && own.frames == cause.frames));
  };
  return is_it(finding.cause) || std::ranges::any_of(finding.also, is_it);
}

std::vector<Group> grouped(std::vector<StoredFinding> findings) {
  // Those with a signature first, since the others would fit any. The order of the paths decides nothing.
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return std::pair(!a.cause.signature, a.first_test) < std::pair(!b.cause.signature, b.first_test);
  });
  std::vector<Group> groups;
  std::map<std::pair<std::string, std::string>, size_t> by_source;
  for (StoredFinding& finding : findings) {
    const auto fits = [&](const Group& group) {
      return (has_cause(finding, group.cause) || has_cause(group.members[0], finding.cause)) &&
             same_subject(group.members[0].provenance, finding.provenance) &&
             std::none_of(group.members.begin(), group.members.end(),
                          [&](const Finding& member) { return are_siblings(member, finding); });
    };
    // Copies of one finding go together whatever they say, or its hits would count twice.
    const auto seen = std::find_if(finding.sources.begin(), finding.sources.end(),
                                   [&](const Source& s) { return by_source.contains({s.campaign, s.label}); });
    const size_t index = seen != finding.sources.end()
                             ? by_source[{seen->campaign, seen->label}]
                             : static_cast<size_t>(std::find_if(groups.begin(), groups.end(), fits) - groups.begin());
    if (index == groups.size()) groups.push_back({.cause = finding.cause});
    for (const Source& source : finding.sources) by_source.try_emplace({source.campaign, source.label}, index);
    groups[index].members.push_back(std::move(finding));
  }
  return groups;
}

using Campaigns = std::map<std::string, CampaignRecord*>;

// A campaign's file is the authority on its hits: findings are saved less often.
void count_hits(const Group& group, const Campaigns& campaigns, StoredFinding& united) {
  std::map<std::pair<std::string, std::string>, uint64_t> shares;
  for (const StoredFinding& member : group.members) {
    for (const Source& source : member.sources) {
      uint64_t& hits = shares[{source.campaign, source.label}];
      hits = std::max(hits, source.hits);
    }
  }
  united.sources.clear();
  uint64_t sum = 0, largest = 1;
  for (auto [name, hits] : shares) {
    const auto found = campaigns.find(name.first);
    const CampaignRecord* campaign = found == campaigns.end() ? nullptr : found->second;
    if (campaign) hits = campaign->hits.contains(name.second) ? campaign->hits.at(name.second) : 0;
    united.sources.push_back({name.first, name.second, hits});
    if (!campaign || campaign->counted) sum += hits;
    largest = std::max(largest, hits);
  }
  united.hits = std::max(sum, largest);
}

// Only the best witness is read whole, so a thousand shards take little memory.
void unite(Group& group, const Campaigns& campaigns, Folder& folder) {
  std::stable_sort(group.members.begin(), group.members.end(),
                   [](const auto& a, const auto& b) { return is_better(a.witness, b.witness); });
  for (const StoredFinding& best : group.members) {
    Result<StoredFinding> united = load_finding(best.folder, true);
    if (!united) {
      folder.damaged.push_back(united.error().message);
      continue;
    }
    united->cause = group.cause;
    for (const StoredFinding& member : group.members) {
      united->first_test = std::min(united->first_test, member.first_test);
      united->first_seen = std::min(united->first_seen, member.first_seen);
      if (member.provenance.seed == united->provenance.seed) {
        for (uint64_t test : member.hit_tests) united->note_hit_test(test);
      }
      united->add_cause(member.cause);
      for (const Cause& other : member.also) united->add_cause(other);
      united->intermittent |= member.intermittent;
      united->one_off &= member.one_off;
      if (united->known.empty()) united->known = member.known;
    }
    count_hits(group, campaigns, *united);
    folder.findings.push_back(*std::move(united));
    return;
  }
}

void add_up(Folder& folder, const std::vector<StoredFinding>& findings) {
  discount_overlaps(folder.campaigns);
  std::map<std::string, std::vector<Source>> sources;  // By campaign.
  for (const StoredFinding& finding : findings) {
    for (const Source& source : finding.sources) sources[source.campaign].push_back(source);
  }
  // The folder's own records stay as they are on disk, so that a finding which is put back counts again.
  std::vector<CampaignRecord> audited = folder.campaigns;
  for (CampaignRecord& campaign : audited) forget_deleted_findings(campaign, sources[campaign.id]);
  folder.gaps = gaps_in(audited);
  folder.notes = folder.gaps;
  for (const CampaignRecord& campaign : folder.campaigns) {
    if (campaign.counted) {
      folder.totals.add(campaign.totals);
    } else {
      folder.notes.push_back(
          fmt::format("{} shares tests with a larger campaign, so only its findings are taken, and "
                      "not its counts",
                      campaign.id));
    }
  }
}

}  // namespace

Result<FolderIndex> index_folder(const std::string& path) {
  if (!is_folder(path) || access(path.c_str(), R_OK | X_OK) != 0) {
    const bool is_file = exists(path) && !is_folder(path);
    return Error{
        .message = fmt::format("{}: cannot read a campaign there: {}", path, std::strerror(is_file ? ENOTDIR : errno))};
  }
  return guarded([&] {
    FolderIndex index;
    for (const std::string& name : folder_entries(path)) {
      const std::string entry = fmt::format("{}/{}", without_last_slashes(path), name);
      const auto take = [&](auto result, auto& into) {
        if (result) return into.push_back(*std::move(result));
        if (result.error().kind == ErrorKind::unsupported) reject(result.error().message);
        index.damaged[name] = result.error().message;
      };
      if (name.starts_with('.')) continue;
      if (name.ends_with(campaign_suffix)) {
        take(guarded([&] { return parse_campaign(read_file(entry).or_throw(), entry).or_throw(); }), index.campaigns);
      } else if (exists(fmt::format("{}/{}", entry, finding_file))) {
        take(load_finding(entry, false), index.findings);
      }
    }
    return index;
  });
}

Result<Folder> read_folders(const std::vector<std::string>& paths) {
  return guarded([&] {
    Folder folder;
    std::map<std::string, CampaignRecord> furthest;
    std::vector<StoredFinding> findings;
    for (const std::string& path : paths) {
      FolderIndex index = index_folder(path).or_throw();
      for (const auto& entry : index.damaged) folder.damaged.push_back(entry.second);
      for (CampaignRecord& campaign : index.campaigns) {
        CampaignRecord& kept = furthest[campaign.id];
        const auto progress = [](const CampaignRecord& r) { return std::pair(r.totals.tests, r.updated); };
        if (progress(kept) <= progress(campaign)) kept = std::move(campaign);
      }
      for (StoredFinding& finding : index.findings) findings.push_back(std::move(finding));
    }
    for (auto& entry : furthest) folder.campaigns.push_back(std::move(entry.second));
    add_up(folder, findings);

    std::vector<Group> groups = grouped(std::move(findings));
    Campaigns campaigns;
    for (CampaignRecord& campaign : folder.campaigns) campaigns[campaign.id] = &campaign;
    for (Group& group : groups) unite(group, campaigns, folder);
    std::stable_sort(folder.findings.begin(), folder.findings.end(), ranks_before);
    tell_titles_apart(folder.findings);
    return folder;
  });
}

Result<StoredFinding> read_finding(const std::string& path) {
  std::string folder = without_last_slashes(path);
  if (exists(folder) && !is_folder(folder)) {
    folder = folder.find('/') == std::string::npos ? "." : folder.substr(0, folder.rfind('/'));
  }
  if (!exists(fmt::format("{}/{}", folder, finding_file))) {
    return Error{.message = fmt::format("{}: not a finding: expected a folder with a {}", path, finding_file)};
  }
  Result<StoredFinding> finding = load_finding(folder, true);
  if (finding) return finding;
  return Error{.message = finding.error().message};
}

}  // namespace lockstep
