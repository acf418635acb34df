#include "reports/filing/project.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/quoting.h"
#include "support/text.h"

namespace lockstep::filing {
namespace {

// In a chain of tools, a stage may be another target as a whole, as glslang is behind SPIRV-Cross.
const TargetKind& kind_at_fault(const StoredFinding& finding) {
  const TargetKind &tested = kind_of_target(finding.provenance.target),
                   &blamed = kind_of_target(finding.witness.verdict.blame);
  return tested.project && blamed.project ? blamed : tested;
}

}  // namespace

const Project& project_for(const StoredFinding& finding) {
  static const Project unknown;
  const TargetKind& kind = kind_at_fault(finding);
  const Project* project = kind.project ? kind.project(finding.provenance.target_description) : nullptr;
  return project ? *project : unknown;
}

const Project* project_at(std::string_view repository) {
  const std::string address = '/' + std::string(repository) + '/';
  const auto is_in_address = [&](std::string_view mark) {
    return !mark.empty() && contains_in_any_case(address, mark);
  };
  const Project* found = nullptr;
  for (const TargetKind& kind : target_kinds()) {
    const Project* project = kind.project ? kind.project("") : nullptr;
    if (!project || (!is_in_address(project->repository) && std::ranges::none_of(project->marks, is_in_address)))
      continue;
    if (!found || project->forbids_tools) found = project;  // Where two fit, a ban holds.
  }
  return found;
}

std::string tool_name(const StoredFinding& finding) {
  const Provenance& provenance = finding.provenance;
  const TargetKind& kind = kind_at_fault(finding);
  const std::string_view usual = kind.usual_name ? kind.usual_name(provenance.target_description) : "";
  return plain_word(usual.empty() ? name_in_spec(kind.name.empty() ? provenance.target : kind.name) : usual);
}

Recipe recipe_for(const StoredFinding& finding, const Test& test) {
  const std::string& target = finding.provenance.target;
  const Result<Recipe> made = guarded([&] {
    const TargetKind& kind = kind_of_target(target);
    if (test.programs.empty()) unsupported("the reproducer has no shader");
    if (!kind.recipe) unsupported("the target is a part of lockstep");
    const bool is_amber = finding.witness.reproducer.extension == ".amber";
    return kind.recipe({std::string(argument_in_spec(target)), finding.witness.verdict, test, is_amber});
  });
  if (made) return *made;
  return {.remark = fmt::format("Only lockstep can replay this: {}.", markdown_text(made.error().message))};
}

}  // namespace lockstep::filing
