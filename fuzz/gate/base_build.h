// The build that a change is compared with: another binary or driver of the same target, or for `self` another
// lockstep.
#pragma once

#include <memory>
#include <string>

#include "fuzz/checker.h"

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

 private:
  Verdict ask_other_lockstep(const std::string& path) const;

  std::string program_;  // The other lockstep, or else:
  std::unique_ptr<Target> target_;
  Checker checker_;
  std::string description_;
};

}  // namespace lockstep
