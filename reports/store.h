// A campaign's folder, with a folder in it for each finding; docs/campaigns.md describes the files.
//
// A store writes only into folders that it created itself. So nothing that an earlier campaign left is ever changed,
// and several campaigns can share one folder.
#pragma once

#include <string>

#include "reports/finding.h"
#include "support/result.h"

namespace lockstep {

inline constexpr int finding_format = 1;  // Of finding.json. It rises when a field changes its meaning or goes.

class FindingStore {
 public:
  // Creates the folder, and fails unless it can be written.
  static Result<FindingStore> open(std::string folder, Provenance provenance);

  // The first call gives the finding its id and its folder. Each file is replaced in one step, finding.json last.
  Result<Done> save(Finding& finding) const;

  const Provenance& provenance() const { return provenance_; }

 private:
  FindingStore(std::string folder, Provenance provenance)
      : folder_(std::move(folder)), provenance_(std::move(provenance)) {}
  void claim_folder(Finding& finding) const;

  std::string folder_;
  Provenance provenance_;
};

}  // namespace lockstep
