// Paths, for the parts of a report that name one file from another.
#pragma once

#include <string>

#include "support/result.h"

namespace lockstep {

bool path_exists(const std::string& path);
Result<Done> make_folders(const std::string& path);  // With those above it. It may exist.

std::string folder_of(const std::string& file);  // "." if the path has none.
// The one spelling of a path, whether or not it exists: absolute, and without links or dots.
std::string canonical_path(const std::string& path);
std::string relative_path(const std::string& path, const std::string& from_folder);

}  // namespace lockstep
