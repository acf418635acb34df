// Runs glslang: the user's program, or the library that we link, in a process of its own.
#pragma once

#include "compiler/spirv/glslang.h"
#include "oracle/targets/side_worker.h"
#include "oracle/targets/spirv_tool.h"

namespace lockstep {

class Glslang {
 public:
  Glslang(const std::string& tool, double timeout);  // No tool: the library.

  const std::string& path() const { return path_; }
  std::string description() const;  // "glslang 16.6.0, built in"
  ToolOutput compile(const spirv::ShaderText& shader) const;

 private:
  std::string path_;
  double timeout_;
  mutable SideWorker worker_;
};

// What follows the program's name in a command that compiles the shader from one file to the other.
std::vector<std::string> glslang_arguments(const spirv::ShaderText& shader, const std::string& from,
                                           const std::string& to);

}  // namespace lockstep
