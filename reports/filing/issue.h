// A finding as an issue for its project's tracker, with the files that go with it.
#pragma once

#include <string>
#include <vector>

#include "reports/filing/ledger_header.h"
#include "reports/findings/finding.h"
#include "support/result.h"

namespace lockstep::filing {

struct Issue {
  std::string title, body;  // The body is Markdown, and quotes every file that is needed to see the bug.
  std::string marker;       // A word of the body that is the same for every finding of this cause.
  std::string keyword;      // What the title of someone else's report of it would likely have.
};

struct Bundle {
  std::string folder;
  Issue issue;                     // As issue.md has it now.
  bool edited = false;             // A person had changed issue.md, so it was left as it was.
  std::vector<std::string> files;  // Their names, issue.md first.
};

// Writes issue.md and the attachments into `folder`, which is created. A finding that was made from a test of the
// ledger comes with that test's header.
Result<Bundle> write_bundle(const StoredFinding& finding, const std::string& folder,
                            const LedgerHeader* header = nullptr);

}  // namespace lockstep::filing
