// Takes a finding's reproducer into a corpus or a baseline, where the gate replays it. No file is ever overwritten.
#pragma once

#include <string>

#include "reports/findings/baseline.h"
#include "reports/findings/finding.h"

namespace lockstep {

// Copies the reproducer to `folder` as `name`, or as the finding's id if that is empty, and returns the path. If the
// folder has that test already, under any name, it is the path of that.
Result<std::string> keep_test(const Finding& finding, const std::string& folder, const std::string& name = {});

// As `read_baseline`, but a file that does not exist is an empty baseline.
Result<Baseline> open_baseline(const std::string& path, std::string_view target);

// Where the tests of a baseline go unless the user says otherwise: known/ for known.json.
std::string tests_folder(const Baseline& baseline);

// Adds an entry whose test is the file at `test_path`, unless there is one for that cause and test.
void add_known_bug(Baseline& baseline, const Cause& cause, const std::string& test_path, std::string note = {});

}  // namespace lockstep
