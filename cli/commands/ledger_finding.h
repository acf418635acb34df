// A test of the ledger of outside bugs, replayed so that it can be filed like a campaign's finding.
#pragma once

#include <string>

#include "cli/options/subject.h"
#include "reports/filing/ledger_header.h"
#include "reports/findings/finding.h"

namespace lockstep::cli {

// An empty target is the header's. An empty tool is the newest release if that has the bug and ci/newest has unpacked
// it, and else the installed one. A build that does not show the bug is `unsupported`.
StoredFinding replay_ledger_test(const std::string& path, const filing::LedgerHeader& header,
                                 SubjectArguments arguments);

}  // namespace lockstep::cli
