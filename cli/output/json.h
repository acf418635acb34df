// Everything that --json prints, one object a line. The fields are a contract (docs/reference/commands.md): add, never
// change.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/output/shader_stats.h"
#include "compiler/bugs.h"
#include "fuzz/campaign/campaign.h"
#include "reports/findings/folder.h"

namespace lockstep {
struct GateOutcome;
}

namespace lockstep::cli {

std::string verdict_json(const std::string& file, const std::string& target, const Verdict& verdict,
                         const std::vector<Buffer>& buffers);
std::string campaign_json(const CampaignState& state, const CampaignOptions& options, const Provenance& provenance,
                          const std::vector<std::string>& left_out);
std::string merged_json(const Folder& merged);
std::string gate_json(const GateOutcome& outcome);
std::string recheck_json(const Finding& finding);  // Of its latest recheck.
std::string bug_json(const BugInfo& bug);
std::string health_json(std::string_view name, bool works, const std::string& detail);

std::string stats_json(const std::vector<ShaderStats>& run);
std::vector<ShaderStats> parse_stats(std::string_view text, const std::string& path);  // What `stats_json` wrote.
std::string comparison_json(const Comparison& comparison);

}  // namespace lockstep::cli
