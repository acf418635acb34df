// The files of a campaign folder: their names, their JSON, and how they reach the disk. For the reader and the store.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/findings/record.h"
#include "support/result.h"

namespace lockstep {

// Each rises when a field changes its meaning or goes.
inline constexpr int finding_format = 1, campaign_format = 1;

inline constexpr std::string_view same_bug_folder =
    "same-bug";  // In a finding: what it stands for besides its witness.
inline constexpr std::string_view finding_file = "finding.json", campaign_suffix = ".campaign.json";
inline constexpr std::string_view attachment_prefix = "attachment-";
// Within a finding's folder: a complete set of new files, which are moving into place.
inline constexpr std::string_view pending_folder = ".next";

// Targets name their own stages and attachments, and "../x" must not name a place.
std::string file_name_part(std::string_view text, std::string_view also_allowed = {});
std::string text_hash(std::string_view text);  // 16 hex digits.

std::vector<std::string> folder_entries(const std::string& folder);  // Names, sorted. None if it cannot be read.

// These two reject with the system's reason, and return once the data is on the disk.
void write_durably(const std::string& path, std::string_view contents);
void sync_folder(const std::string& folder);

// The files that hold a finding, finding.json last. report.md is not among them, since nothing is read from it.
std::vector<Attachment> finding_files(const Finding& finding, const Provenance& provenance);
std::string campaign_file(const CampaignRecord& record);

// A damaged file is `bad_input`, and one of a newer format `unsupported`. `read` gives another file of the finding by
// its name; without it the finding has no texts.
Result<StoredFinding> parse_finding(std::string_view json, const std::string& path,
                                    const std::function<std::string(const std::string& name)>& read = {});
Result<CampaignRecord> parse_campaign(std::string_view json, const std::string& path);

}  // namespace lockstep
