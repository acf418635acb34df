#include "cli/options/profiles.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "cli/output/output.h"
#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/tool_files.h"
#include "fuzz/probe/learn.h"
#include "oracle/target_kind.h"
#include "oracle/targets/newest.h"
#include "reports/findings/facts.h"
#include "reports/findings/folder_files.h"
#include "reports/findings/paths.h"
#include "support/files.h"

namespace lockstep::cli {
namespace {

constexpr std::string_view no_profile = "none";

// Another lockstep generates other tests, and reads other output.
std::string cache_key(const SubjectArguments& arguments, const std::string& tool, const Checker& checker) {
  return text_hash(fmt::format("{} {} {} {} {}", hash_of_lockstep(), hash_of_tool(arguments, tool),
                               checker.target->description(), name_of(policy_for(checker).rules),
                               checker.only_fragments));
}

}  // namespace

void declare_profile(Options& options, SubjectArguments& arguments) {
  options.text("--profile", "FILE", arguments.profile,
               "What generated tests leave out, or none (default: what probes show that the tool refuses)");
}

std::string hash_of_tool(const SubjectArguments& arguments, const std::string& tool) {
  static std::map<std::string, std::string> known;  // A driver's libraries take seconds to read.
  const auto [entry, is_new] = known.try_emplace(fmt::format("\"{}\" {}", tool, argument_in_spec(arguments.target)));
  if (is_new) entry->second = hash_of_tool_files(entry->first);
  return entry->second;
}

ToolProfile profile_of_tool(const SubjectArguments& arguments, const std::string& tool, const Checker& checker) {
  if (!kind_of_target(arguments.target).is_probed) return {};
  const std::string folder = cache_folder() + "/profiles";
  const std::string path = fmt::format("{}/{}.json", folder, cache_key(arguments, tool, checker));
  if (Result<ToolProfile> cached = read_profile(path)) return *std::move(cached);

  const double start = now();
  Learned learned = learn_profile(checker, policy_for(checker), arguments.jobs());
  if (!learned.profile.left_out.empty())
    print_note(fmt::format("Learned what the tool takes from {}, in {:.1f} s", counted(learned.probes, "probe"),
                           now() - start));
  // Without a cache, the next command only has to learn again.
  if (learned.is_complete && make_folders(folder)) (void)write_file(path, profile_text(learned.profile));
  return std::move(learned.profile);
}

ToolProfile chosen_profile(const SubjectArguments& arguments, const Checker& checker) {
  if (arguments.profile.empty()) return profile_of_tool(arguments, arguments.tool, checker);
  return arguments.profile == no_profile ? ToolProfile() : read_profile(arguments.profile).or_throw();
}

void announce(const ToolProfile& profile) {
  if (profile.left_out.empty()) return;
  print_note(fmt::format("Generated tests leave out {}; `lockstep probe` says why", fmt::join(profile.names(), ", ")));
}

}  // namespace lockstep::cli
