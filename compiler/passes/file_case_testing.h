// The files of pass tests; docs/internals/pipeline.md describes the format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/ir.h"
#include "compiler/options.h"

namespace lockstep::testing {

struct FileCase {
  std::string path, title;
  uint32_t line = 0;  // Of the first line after the comments.
  std::vector<std::string> comments, code;
  std::vector<std::string> passes, runs;
  CompileOptions options;

  // These throw an ErrorException if the text is no valid IR.
  ir::Module before() const;
  ir::Module after() const;
};

std::vector<FileCase> read_cases(const std::string& path);
void write_cases(const std::string& path, const std::vector<FileCase>& cases);

// Executes each `run:` line on the module. Says what went wrong, if anything did.
std::optional<std::string> check_runs(const FileCase& test, const ir::Module& module);

// Makes the case's `-` and `+` lines lead to `result`, keeping the names of values where it can.
void bless(FileCase& test, const ir::Module& result);

}  // namespace lockstep::testing
