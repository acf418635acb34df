// A finding in one line, as its compiler's maintainers would put it: "ccp folds SMin of constants as unsigned".
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "reports/findings/finding.h"

namespace lockstep {

// It says only what the reproducer shows, and has no character that a tracker takes for markup.
std::string title_of(const Finding& finding);

// Numbers the findings that would share a title.
template <class AnyFinding>
void tell_titles_apart(std::vector<AnyFinding>& findings) {
  std::vector<std::string> titles;
  for (Finding& finding : findings) {
    finding.namesakes = 0;
    titles.push_back(title_of(finding));
    finding.namesakes = std::ranges::count(titles, titles.back()) - 1;
  }
}

}  // namespace lockstep
