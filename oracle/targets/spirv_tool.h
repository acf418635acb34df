// What the targets that take SPIR-V have in common.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "oracle/target.h"
#include "oracle/targets/spirv_stage.h"
#include "oracle/targets/tool_process.h"
#include "oracle/targets/validator.h"

namespace lockstep {

// An outside compiler of Vulkan SPIR-V.
class VulkanSpirvTarget : public Target {
 public:
  Rules rules() const final { return Rules::vulkan; }
  bool is_outside() const final { return true; }
  bool compiles_in_this_process() const final { return false; }
  TargetLimits limits() const override {
    return {.needs_spirv = true, .takes_graphics = true, .dialect = {.negative_remainders = true}};
  }
  Result<Done> compile(const Program& program, const Settings& settings, StageSink& sink) const final;

 private:
  // The program has Vulkan SPIR-V. This may `reject` it or call it `unsupported`.
  virtual void compile_spirv(const Program& program, const Settings& settings, StageSink& sink) const = 0;
};

// One that writes SPIR-V, and so has a validator.
class SpirvTool : public VulkanSpirvTarget {
 public:
  std::string description() const final { return description_ + validator_.remark(); }
  TargetLimits limits() const override;
  bool takes_extension(std::string_view name) const override;
  void validate_with(const std::string& program);  // In place of the one beside the tool. Rejects one that is none.

 protected:
  enum class Trial : uint8_t { taken, refused, hung };

  void introduce(std::string description,
                 Validator::Choice choice);  // For the constructor, once it has found the tool.
  const Validator& validator() const { return validator_; }

 private:
  virtual Trial try_extension(std::string_view name) const = 0;  // Asked once, if there is a `probe_module`.

  std::string description_;
  Validator::Choice choice_;
  Validator validator_;
  mutable std::map<std::string, bool, std::less<>> extensions_;
  mutable bool hangs_on_trials_ = false;
};

// What came of running a tool once.
struct ToolOutput {
  std::vector<uint32_t> words;
  FindingKind fault = FindingKind::none;
  bool refused = false;  // It ended in good order with an error: it does not take this module.
  std::string message;
  std::string text;  // In place of words, from a tool that writes source.
};

inline auto fields(ToolOutput& output) {
  return std::tie(output.words, output.fault, output.refused, output.message, output.text);
}

struct Reply;
ToolOutput output_of(const Reply& reply);  // Of a worker that runs a tool's library, and answers with one.

struct ToolInput {
  std::string_view contents;
  std::string name;  // Of its file.
  bool becomes_text = false;
  std::string_view by_product;  // The text of the file `{out}` with this ending is wanted too.
};

std::string_view bytes_of(const std::vector<uint32_t>& words);

// Runs a program in whose arguments {in} and {out} stand for files of SPIR-V, within limits on time and memory.
ToolOutput run_tool(std::vector<std::string> arguments, const std::vector<uint32_t>& input, double timeout,
                    const Starter& starter);
ToolOutput run_tool(std::vector<std::string> arguments, const ToolInput& input, double timeout);  // For any files.

// The same for several programs with the same files, as long as each succeeds.
using Steps = std::vector<std::vector<std::string>>;
ToolOutput run_steps(Steps steps, const ToolInput& input, double timeout, const Starter& starter = {});

// /usr/bin/spirv-val is beside everything there, but of one release only with the other SPIR-V tools.
bool may_have_come_with_a_validator(const std::string& program);

// Hands the output to the sink as the stage `name`. Returns whether more stages are wanted.
bool yield(const ToolOutput& output, std::string_view name, const Program& program, const Settings& settings,
           StageSink& sink, const Validator& validator = {});

}  // namespace lockstep
