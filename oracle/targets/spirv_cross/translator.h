// Runs SPIRV-Cross: the user's program, or the library that we link, in a process of its own.
#pragma once

#include "oracle/targets/side_worker.h"
#include "oracle/targets/spirv_tool.h"

namespace lockstep {

class Translator {
 public:
  Translator(const std::string& tool, double timeout);  // No tool: the library.

  std::string description() const;                                   // "SPIRV-Cross 0.54.0, built in"
  ToolOutput translate(const Program& program, bool to_hlsl) const;  // Into its `text`.

 private:
  std::string path_;
  double timeout_;
  mutable SideWorker worker_;
};

// What follows the program's name in a command that translates the shader from one file to the other.
std::vector<std::string> translator_arguments(const Program& program, bool to_hlsl, const std::string& from,
                                              const std::string& to);

// With the library, in this process. Without a name, it takes the first entry point.
Result<std::string> cross_compile(const std::vector<uint32_t>& words, const spirv::EntryPoint& entry = {},
                                  bool to_hlsl = false);

}  // namespace lockstep
