// lockstep's own command lines, as reports print them for a POSIX shell.
#pragma once

#include <string>
#include <vector>

#include "reports/findings/finding.h"

namespace lockstep {

// The program, `words`, and the options that choose the target.
std::string target_command(std::vector<std::string> words, const Provenance& provenance);

// The one that checks a file, with what it takes to show `finding` there.
std::string check_file_command(const std::string& path, const Verdict& finding, const Provenance& provenance,
                               const std::vector<std::string>& more = {});

}  // namespace lockstep
