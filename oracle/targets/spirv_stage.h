// The SPIR-V that a tool wrote, as a stage.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "oracle/target.h"

namespace lockstep {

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

}  // namespace lockstep
