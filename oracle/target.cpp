#include "oracle/target.h"

#include <fmt/core.h>

#include <map>

#include "oracle/targets/built_in.h"

namespace lockstep {
namespace {

std::map<std::string, TargetFactory, std::less<>>& registry() {
  static std::map<std::string, TargetFactory, std::less<>> factories{{"self", make_self_target},
                                                                     {"spirv-opt", make_spirv_opt_target},
                                                                     {"cmd", make_command_target},
                                                                     {"vulkan", make_vulkan_target},
                                                                     {"anv", make_anv_target},
                                                                     {"igc", make_igc_target},
                                                                     {"legal-rewrites", make_legal_rewrites_target}};
  return factories;
}

}  // namespace

void register_target(std::string name, TargetFactory factory) { registry()[std::move(name)] = std::move(factory); }

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const auto& entry : registry()) names.push_back(entry.first);
  return names;
}

Result<std::unique_ptr<Target>> make_target(std::string_view spec, const Plants& plants, const std::string& tool,
                                            double timeout) {
  const size_t colon = spec.find(':');
  const auto found = registry().find(spec.substr(0, colon));
  if (found != registry().end()) {
    return found->second({std::string(colon == spec.npos ? "" : spec.substr(colon + 1)), plants, tool, timeout});
  }
  std::string known;
  for (const std::string& name : target_names()) known += (known.empty() ? "" : ", ") + name;
  return Error{ErrorKind::bad_input, fmt::format("there is no target '{}'; the targets are {}", spec, known)};
}

}  // namespace lockstep
