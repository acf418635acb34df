// What `check` and `reduce` do with the files of `lockstep capture`.
#pragma once

#include "cli/options/subject.h"

namespace lockstep::cli {

// Whether the file is to be judged by the result that it holds, since the user has named no target.
bool is_judged_as_recorded(const std::string& file, const SubjectArguments& arguments);

std::string recorded_target(const std::string& file);  // Its description; empty if the file cannot be read.

// For a worker's handler. `sample` is as in `InquiryOptions`.
Verdict check_recorded(const std::string& file, uint64_t sample, double timeout, Activity& activity);

// The arguments with the driver that made the recording as their target. It is `unsupported` if that is not here.
SubjectArguments with_recorded_driver(SubjectArguments arguments, const std::string& file);

struct Excerpt {
  Verdict verdict;
  Test test;  // If that is a finding.
};

// A small part of the dispatch in which the checker's target has a finding.
Excerpt find_failing_excerpt(const std::string& file, Checker checker, bool is_as_recorded);

}  // namespace lockstep::cli
