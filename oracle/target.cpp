#include "oracle/target.h"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/target_kind.h"
#include "oracle/targets/newest.h"

namespace lockstep {

// The targets that come with lockstep. The folder of each defines its function.
#define LOCKSTEP_TARGETS(X) \
  X(anv_kind)               \
  X(command_kind)           \
  X(glslang_kind)           \
  X(igc_kind)               \
  X(legal_rewrites_kind)    \
  X(opencl_kind)            \
  X(self_kind)              \
  X(spirv_cross_kind)       \
  X(spirv_opt_kind)         \
  X(vulkan_kind)

#define LOCKSTEP_DECLARE(function) TargetKind function();
LOCKSTEP_TARGETS(LOCKSTEP_DECLARE)
#undef LOCKSTEP_DECLARE

namespace {

std::vector<TargetKind> sorted_by_name(std::vector<TargetKind> kinds) {
  std::ranges::sort(kinds, {}, &TargetKind::name);
  return kinds;
}

std::vector<TargetKind>& registry() {
#define LOCKSTEP_CALL(function) function(),
  static std::vector<TargetKind> kinds = sorted_by_name({LOCKSTEP_TARGETS(LOCKSTEP_CALL)});
#undef LOCKSTEP_CALL
  return kinds;
}

}  // namespace

void register_target(TargetKind kind) {
  std::erase_if(registry(), [&](const TargetKind& old) { return old.name == kind.name; });
  registry().push_back(std::move(kind));
  registry() = sorted_by_name(std::move(registry()));
}

void register_target(std::string name, TargetFactory factory) {
  register_target({std::move(name), std::move(factory)});
}

const std::vector<TargetKind>& target_kinds() { return registry(); }

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const TargetKind& kind : registry()) names.push_back(kind.name);
  return names;
}

std::string_view name_in_spec(std::string_view spec) { return spec.substr(0, spec.find(':')); }

std::string_view argument_in_spec(std::string_view spec) {
  return spec.substr(std::min(name_in_spec(spec).size() + 1, spec.size()));
}

const TargetKind& kind_of_target(std::string_view spec) {
  static const TargetKind unknown;
  const auto found = std::ranges::find(registry(), name_in_spec(spec), &TargetKind::name);
  return found == registry().end() ? unknown : *found;
}

StageKind kind_of_stage(const TargetKind& target, std::string_view stage) {
  return target.kind_of_stage ? target.kind_of_stage(stage) : StageKind::pass;
}

Result<std::unique_ptr<Target>> make_target(std::string_view spec, const Plants& plants, const std::string& tool,
                                            double timeout, const std::vector<std::string>& devices) {
  const TargetKind& kind = kind_of_target(spec);
  const Result<std::string> path = locate_tool(kind.name, tool);
  if (!path) return path.error();
  if (kind.make) return kind.make({std::string(argument_in_spec(spec)), plants, *path, timeout, devices});
  std::string known;
  for (const std::string& name : target_names()) known += (known.empty() ? "" : ", ") + name;
  return Error{ErrorKind::bad_input, fmt::format("there is no target '{}'; the targets are {}", spec, known)};
}

}  // namespace lockstep
