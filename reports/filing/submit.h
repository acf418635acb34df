// Posts an issue through the user's own `gh` or `glab`, which hold the credentials and know the host.
//
// The program and the repository come from the command line or from the table of projects, never from a finding.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reports/filing/issue.h"

namespace lockstep::filing {

enum class Client : uint8_t { gh, glab };

struct Destination {
  Client client = Client::gh;
  std::string repository;      // Empty: the project's own.
  bool not_duplicate = false;  // The user has read the similar issues.
};

struct Submission {
  enum class End : uint8_t {
    posted,
    posted_before,  // From this folder.
    duplicate,      // The tracker has an issue with the same marker.
    similar,        // It has open issues that may be this one, so a person must look.
  };
  End end = End::posted;
  std::vector<std::string> issues;  // The address of each, then its title if that is known.
};

// Why the finding must not go there; empty if it may.
std::string objection_to(const StoredFinding& finding, const Destination& destination);

// An objection is `bad_input`, and a client that is missing or fails is `unsupported`.
Result<Submission> submit(const StoredFinding& finding, const Issue& issue, const Destination& destination);

}  // namespace lockstep::filing
