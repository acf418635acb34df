// SPIRV-Tools' optimizer, wherever it is: the library that we link, or a program. What it has is asked of it.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "oracle/targets/side_worker.h"
#include "oracle/targets/spirv_tool.h"

namespace lockstep {

class Optimizer {
 public:
  using Flags = std::vector<std::string>;

  // An empty `tool` is the library. Every run gets the `options`.
  Optimizer(const std::string& tool, Flags options, double timeout);

  const std::string& path() const { return path_; }  // Empty for the library.
  std::string description() const;

  ToolOutput run(const std::vector<uint32_t>& words, const Flags& passes, double share_of_timeout = 1) const;

  Flags expand(const Flags& flags) const;  // One flag for each pass. Rejects a flag that the optimizer lacks.
  Flags those_it_has(Flags passes) const;

  bool reads_extension(std::string_view extension) const;
  // Some passes have a list of the extensions that they are safe with. They leave any other module as it is, and say
  // nothing.
  bool skips_modules_with(std::string_view extension, const Flags& passes) const;

 private:
  Result<Flags> pass_names(const Flags& flags) const;  // `unsupported` if the optimizer crashes or hangs over them.
  bool changes_probe(const std::string& pass, std::string_view extension) const;

  std::string path_;
  Starter starter_;
  Flags options_;
  double timeout_;
  mutable SideWorker worker_;
  mutable std::map<std::pair<std::string, std::string>, bool> changes_;  // By pass and extension.
};

}  // namespace lockstep
