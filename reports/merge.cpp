#include "reports/merge.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/store.h"
#include "support/files.h"

namespace lockstep {
namespace {

bool has_source(const Finding& finding, const Source& source) {
  return std::any_of(finding.sources.begin(), finding.sources.end(),
                     [&](const Source& own) { return own.campaign == source.campaign && own.label == source.label; });
}

void require_campaign(const std::string& path) {
  for (const std::string& name : folder_entries(path)) {
    if (name.ends_with(campaign_suffix) || read_file(fmt::format("{}/{}/{}", path, name, finding_file))) return;
  }
  index_folder(path).or_throw();  // Says so if it is no folder at all.
  reject(path + ": holds neither a campaign nor a finding");
}

}  // namespace

Result<Folder> merge_folders(const std::vector<std::string>& inputs, const std::string& out) {
  return guarded([&] {
    for (const std::string& path : inputs) require_campaign(path);
    const bool out_is_used = !folder_entries(out).empty();
    const FolderIndex present = out_is_used ? index_folder(out).or_throw() : FolderIndex();
    std::vector<std::string> paths = inputs;
    if (out_is_used) paths.insert(paths.begin(), out);
    Folder merged = read_folders(paths).or_throw();
    if (!merged.damaged.empty()) reject(merged.damaged[0] + "; restore or remove that file, and merge again");

    const FindingStore store = FindingStore::open(out, {}).or_throw();
    for (const CampaignRecord& campaign : merged.campaigns) {
      if (!store.claim(campaign_id(campaign.provenance))) {
        reject(fmt::format("{}: the campaign {} is running there; merge into another folder", out, campaign.id));
      }
    }
    // Findings come first, as in a campaign: a record must not count hits that no folder stands for.
    for (StoredFinding& finding : merged.findings) {
      const auto earlier = std::find_if(present.findings.begin(), present.findings.end(),
                                        [&](const Finding& old) { return has_source(finding, old.sources[0]); });
      const bool is_new = earlier == present.findings.end();
      finding.id = is_new ? "" : earlier->id;
      finding.folder = is_new ? "" : earlier->folder;
      store.with(finding.provenance).save(finding).or_throw();
    }
    for (const CampaignRecord& campaign : merged.campaigns) store.save(campaign).or_throw();
    return merged;
  });
}

}  // namespace lockstep
