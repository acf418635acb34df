// Joins campaign folders into one, which can itself be merged, reported on and resumed.
#pragma once

#include <string>
#include <vector>

#include "reports/findings/folder.h"

namespace lockstep {

// What `out` holds already is part of the result, so merging again changes nothing. The inputs are only read. If one of
// them is damaged, or holds neither a campaign nor a finding, nothing is written.
Result<Folder> merge_folders(const std::vector<std::string>& inputs, const std::string& out);

}  // namespace lockstep
