// Runs ocloc, the program that drives Intel's OpenCL compiler, and tells a crash from a refusal.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "oracle/targets/intel/ocloc_input.h"
#include "oracle/targets/intel/resident_ocloc.h"
#include "oracle/targets/intel/zebin.h"
#include "oracle/targets/spirv_tool.h"
#include "support/files.h"
#include "support/process.h"

namespace lockstep::intel {

struct OclocOutput {
  ToolOutput failure;  // If it has a message.
  Zebin zebin;
};

class Ocloc {
 public:
  Ocloc(const std::string& tool, double timeout);  // No tool: the installed one. It may `reject` the tool.

  const std::string& path() const { return path_; }
  const std::string& version() const { return version_; }
  bool compiles_for(const Platform& platform) const;

  OclocOutput compile(const OclocInput& input);
  // IGC's own listings. For an input that crashes it, the last IR that it got to.
  std::vector<Attachment> dumps_of(const OclocInput& input, bool crashes) const;

 private:
  ProcessResult run(const TemporaryFolder& folder, std::vector<std::string> arguments,
                    const std::vector<std::string>& variables = {}) const;

  std::string path_, version_;
  double timeout_;
  std::string library_;                          // That keeps it in memory. Empty if it cannot stay.
  std::map<uint32_t, ResidentOcloc> residents_;  // By SIMD width, since IGC reads its variables only once.
};

}  // namespace lockstep::intel
