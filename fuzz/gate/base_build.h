// The build that a change is compared with: another binary or driver of the same target, or for `self` another
// lockstep.
#pragma once

#include <memory>
#include <string>

#include "fuzz/checker.h"
#include "fuzz/reduce/goal.h"
#include "reports/findings/finding.h"
#include "support/files.h"

namespace lockstep {

class BaseBuild {
 public:
  // `target` is as on the command line, and `changed` checks the build under test. A tool that does not run is rejected
  // or unsupported.
  BaseBuild(const std::string& target, const std::string& tool, const Checker& changed);

  const std::string& description() const { return description_; }
  const Target* target() const { return target_.get(); }  // Null for another lockstep.

  // For a worker's handler. Of another lockstep's verdict only the judgement and the message are known.
  Verdict check_file(const std::string& path, Activity& activity) const;
  // Likewise, for a test in memory that shows `finding` on the changed build.
  Judgement judge(const Test& test, const Verdict& finding, Activity& activity) const;
  TestFile file_for(Test test, const Verdict& finding) const;  // What `judge` gives the base.
  reduce::Condition passes() const;

 private:
  Verdict ask_other_lockstep(const std::string& path) const;

  std::string program_;  // The other lockstep, or else:
  std::unique_ptr<Target> target_;
  const Checker& changed_;
  Checker checker_;
  TemporaryFolder scratch_;
  std::string description_;
};

}  // namespace lockstep
