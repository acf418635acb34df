// The projects that findings go to, and what the maintainers of each ask for. A finding can only select one of these.
#pragma once

#include <string_view>
#include <vector>

#include "reports/findings/finding.h"

namespace lockstep::filing {

struct Project {
  struct Section {
    std::string_view heading, text;
  };

  std::string_view name;        // Empty: the compiler is the user's own, or one that we do not know.
  std::string_view tracker;     // For people.
  std::string_view repository;  // As `gh` takes it, without a host. Empty: nothing is posted there.
  bool forbids_tools = false;

  std::string_view description_heading = "Description", versions_heading = "Versions";
  std::vector<Section> questions;           // Parts of its form that only a person can fill in.
  std::vector<std::string_view> checklist;  // What to do before filing.
};

const Project& project_for(const Provenance& provenance);

// The project that a repository on the command line belongs to; null if it is none of those that we know.
const Project* project_at(std::string_view repository);

}  // namespace lockstep::filing
