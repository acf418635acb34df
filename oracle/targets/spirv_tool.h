// What the targets that take SPIR-V have in common.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "oracle/target.h"

namespace lockstep {

// An outside compiler of Vulkan SPIR-V.
class VulkanSpirvTarget : public Target {
 public:
  Rules rules() const final { return Rules::vulkan; }
  bool is_outside() const final { return true; }
  TargetLimits limits() const override { return {.needs_spirv = true}; }
  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const final;

 private:
  // The program has Vulkan SPIR-V. This may `reject` it or call it `unsupported`.
  virtual void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const = 0;
};

// A tool's output: checked by spirv-val, then read by our front end and run on the interpreter.
class SpirvStage final : public Stage {
 public:
  SpirvStage(std::vector<uint32_t> words, const Program& program, const Settings& settings);
  std::optional<std::string> validate() const override { return invalid_; }
  Outcome run(const Launch& launch, Memory& memory, const RunOptions& options) const override;
  std::string listing() const override;
  const ir::Module* module() const override { return module_ ? &*module_ : nullptr; }
  const spirv::Binary* spirv() const override { return &binary_; }

 private:
  spirv::Binary binary_;
  std::optional<std::string> invalid_;
  Result<ir::Module> module_;
};

// What came of running a tool once.
struct ToolOutput {
  std::vector<uint32_t> words;
  FindingKind fault = FindingKind::none;
  bool refused = false;  // It ended in good order with an error: it does not take this module.
  std::string message;
};

// Runs a program in whose arguments {in} and {out} stand for files of SPIR-V, within limits on time and memory.
ToolOutput run_tool(std::vector<std::string> arguments, const std::vector<uint32_t>& input, double timeout);

// Hands the output to the sink as the stage `name`. Returns whether more stages are wanted.
bool yield(const ToolOutput& output, std::string_view name, const Program& program, const Settings& settings,
           StageSink& sink);

// "PATH, xxh64 HASH", so that a report says which build was tested.
std::string identify_file(const std::string& path);

}  // namespace lockstep
