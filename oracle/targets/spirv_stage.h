// The SPIR-V that a tool wrote, as a stage.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "interpreter/ir/decoded_once.h"
#include "oracle/target.h"
#include "oracle/targets/validator.h"

namespace lockstep {

// A tool's output: checked by its validator, then read by our front end and run on the interpreter. It is invalid if it
// breaks a rule of SPIR-V, or no longer fits the program's pipeline. If it only needs something that we lack, its runs
// are unsupported. Nothing is done before it is asked for, so the program and the validator must outlive it.
class SpirvStage final : public Stage {
 public:
  SpirvStage(std::vector<uint32_t> words, const Program& program, const Settings& settings, const Validator& validator);
  std::optional<std::string> validate() const override;
  Outcome run(const Launch& launch, Memory& memory, const RunOptions& options) const override;
  std::string listing() const override;
  const ir::Module* module() const override;
  const spirv::Binary* spirv() const override { return &binary_; }

 private:
  struct Reading {
    Result<ir::Module> module;          // An error that is not `unsupported` says why the output is invalid.
    std::optional<std::string> misfit;  // How a module that can be run has changed its interface.
  };

  const Reading& reading() const;
  Result<ir::Module> read() const;

  spirv::Binary binary_;
  const Program& program_;
  const Validator& validator_;
  uint32_t subgroup_size_;
  mutable std::optional<Reading> reading_;
  mutable interpreter::DecodedOnce decoded_;
};

}  // namespace lockstep
