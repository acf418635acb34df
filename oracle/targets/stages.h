// The kinds of stage that targets yield.
#pragma once

#include "compiler/eu/kernel.h"
#include "interpreter/eu/simulator.h"
#include "interpreter/ir/decoded_once.h"
#include "oracle/target.h"

namespace lockstep::tgsi {
struct Written;
}  // namespace lockstep::tgsi

namespace lockstep {

class IrStage final : public Stage {
 public:
  explicit IrStage(const ir::Module& module) : module_(module) {}
  std::optional<std::string> validate() const override;
  Outcome run(const Launch& launch, Memory& memory, const RunOptions& options) const override;
  std::string listing() const override;
  const ir::Module* module() const override { return &module_; }

 private:
  const ir::Module& module_;
  mutable interpreter::DecodedOnce decoded_;
};

class EuStage final : public Stage {
 public:
  explicit EuStage(const eu::Kernel& kernel) : kernel_(kernel) {}
  std::optional<std::string> validate() const override;
  Outcome run(const Launch& launch, Memory& memory, const RunOptions& options) const override;
  std::string listing() const override;

 private:
  const Result<std::vector<eu::Inst>>& loaded() const;

  const eu::Kernel& kernel_;
  mutable std::optional<Result<std::vector<eu::Inst>>> loaded_;  // The binary, if there is one.
  mutable simulator::PlannedOnce planned_;
};

// IR that has been written as TGSI and read again.
class TgsiStage final : public Stage {
 public:
  TgsiStage(const tgsi::Written& written, uint32_t subgroup_size);

  std::optional<std::string> validate() const override;
  Outcome run(const Launch& launch, Memory& memory, const RunOptions& options) const override;
  std::string listing() const override { return text_; }

 private:
  std::string text_;
  Result<ir::Module> module_;
  mutable interpreter::DecodedOnce decoded_;
};

// Reads the program's SPIR-V, or takes its IR if it has none, and hands that to the sink as the first stage. Gives
// nothing if no more stages are wanted.
std::optional<ir::Module> run_front_end(const Program& program, const Settings& settings, StageSink& sink,
                                        const Plants& plants = {});

}  // namespace lockstep
