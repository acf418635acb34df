// The compiler as `compile` and `compile --stats` drive it: options from the arguments, and the printing of stages.
#pragma once

#include <string>
#include <string_view>

#include "cli/options/subject.h"
#include "compiler/eu/backend.h"
#include "compiler/passes/pipeline.h"

namespace lockstep::cli {

struct CompileArguments : WorkerArguments {
  std::vector<std::string> files;
  std::string output;  // Empty: standard output.
  std::string emit = "asm";
  std::string shader;
  LoadOptions load;
  std::vector<std::string> passes, lowerings, plants;
  std::optional<uint32_t> simd, registers;
  bool no_compact = false, print_before_all = false, print_after_all = false;

  bool stats = false, json = false;
  std::string baseline;
};

ExitStatus stats_command(const CompileArguments& arguments);  // compile --stats

// Rejects the names of passes, lowerings and bugs that do not exist.
void check_compile_arguments(const CompileArguments& arguments);

// The file's shaders, or the one that --shader names.
Test load_shaders(const std::string& path, const CompileArguments& arguments, Activity& activity);

// A stage that fails a validator throws an `InternalError`, which in a worker blames that stage.
class Compilation : private passes::Observer, private eu::Observer {
 public:
  // The arguments override the options that the test records.
  Compilation(const Test& test, const Program& program, const CompileArguments& arguments, Activity& activity);

  const ir::Module& run_named_passes();
  const ir::Module& run_pipeline();
  eu::Compiled compile();  // The pipeline and the back end.

 private:
  void entering(std::string_view pass, const ir::Module& module) override;
  bool changed(std::string_view pass, const ir::Module& module) override;
  void entering(std::string_view pass) override;
  bool changed(std::string_view pass, const eu::Kernel& kernel) override;
  void invalid(std::string_view pass, std::string_view why) override;

  const CompileArguments& arguments_;
  Activity& activity_;
  ir::Module module_;
  CompileOptions options_;
  Plants plants_;
  std::string kernel_listing_;  // After the latest back-end pass, if stages are printed.
};

}  // namespace lockstep::cli
