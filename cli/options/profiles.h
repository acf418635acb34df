// The profile that a command generates within: the user's, the one in the cache, or one that is learned now.
#pragma once

#include <string>

#include "cli/options/subject.h"
#include "fuzz/probe/tool_profile.h"

namespace lockstep::cli {

void declare_profile(Options& options, SubjectArguments& arguments);

// For the checker's target, which is the build that `tool` names. Empty if that kind of target is not probed.
ToolProfile profile_of_tool(const SubjectArguments& arguments, const std::string& tool, const Checker& checker);

ToolProfile chosen_profile(const SubjectArguments& arguments, const Checker& checker);  // Heeds --profile.

void announce(const ToolProfile& profile);  // On standard error, unless it leaves nothing out.

// A hash of the files that the target's command and `tool` lead to, as they were when it was first asked for.
std::string hash_of_tool(const SubjectArguments& arguments, const std::string& tool);

}  // namespace lockstep::cli
