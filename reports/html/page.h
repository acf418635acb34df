// The HTML report of a campaign folder: one page that needs no other file. docs/reference/reports.md describes it.
#pragma once

#include <string>

#include "reports/findings/folder.h"
#include "support/result.h"

namespace lockstep {

// `path` is where the folder was read from. It forks workers, so the process must have a single thread.
std::string html_report(const Folder& folder, const std::string& path);

std::string html_report_path(const std::string& folder);

// Reads the folder, writes report.html into it, and returns the path of that.
Result<std::string> write_html_report(const std::string& folder);

}  // namespace lockstep
