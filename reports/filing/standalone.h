// How to see a finding without lockstep, with the tools that the target's maintainers have.
//
// Every program that the commands run is named here. Of a finding's own words only the names of passes get into them,
// and only if they look like that.
#pragma once

#include <string>
#include <vector>

#include "oracle/test/test.h"
#include "reports/findings/finding.h"

namespace lockstep::filing {

struct Standalone {
  std::vector<Attachment> inputs;  // Text, which the issue quotes.
  std::string commands;            // For a POSIX shell, in a folder with the inputs. Empty: there are none.
  std::string remark;              // Markdown: what they show and what they do not, or why there are none.
};

// `test` is the finding's reproducer.
Standalone standalone_for(const StoredFinding& finding, const Test& test);

}  // namespace lockstep::filing
