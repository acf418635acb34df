#include "oracle/targets/stages.h"

#include "compiler/eu/isa/listing.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/tgsi/tgsi.h"
#include "interpreter/eu/decoder.h"
#include "oracle/test/subgroups.h"
#include "support/activity.h"

namespace lockstep {

std::optional<std::string> IrStage::validate() const {
  const std::optional<ir::Violation> violation = ir::validate(module_);
  return violation ? std::optional(violation->message) : std::nullopt;
}

Outcome IrStage::run(const Launch& launch, Memory& memory, const RunOptions& options) const {
  const OwnCode interpreting;
  RunOptions compiled = options;
  compiled.is_compiled = true;
  return decoded_.run(module_, launch, memory, compiled);
}

std::string IrStage::listing() const { return ir::print(module_); }

const Result<std::vector<eu::Inst>>& EuStage::loaded() const {
  if (!loaded_) loaded_ = simulator::load(*kernel_.device, kernel_.binary, eu::Level::allocated);
  return *loaded_;
}

std::optional<std::string> EuStage::validate() const {
  if (kernel_.binary.empty()) return std::nullopt;  // The back end shows only code that it has validated.
  return loaded() ? std::nullopt : std::optional(loaded().error().message);
}

Outcome EuStage::run(const Launch& launch, Memory& memory, const RunOptions& options) const {
  const OwnCode simulating;
  if (kernel_.binary.empty()) return planned_.run(kernel_, kernel_.code, launch, memory, options);
  if (!loaded()) return simulator::run(kernel_, launch, memory, options);
  return planned_.run(kernel_, *loaded(), launch, memory, options);
}

std::string EuStage::listing() const {
  if (kernel_.binary.empty()) return eu::listing(*kernel_.device, kernel_.code);
  const Result<std::vector<eu::Inst>> code = simulator::decode(*kernel_.device, kernel_.binary);
  return code ? eu::listing(*kernel_.device, *code) : code.error().message;
}

TgsiStage::TgsiStage(const tgsi::Written& written, uint32_t subgroup_size)
    : text_(written.text), module_(tgsi::read(written.text, "TGSI", written.interface)) {
  if (module_) module_->subgroup_size = subgroup_size;
}

std::optional<std::string> TgsiStage::validate() const {
  return module_ ? std::nullopt : std::optional(module_.error().message);
}

Outcome TgsiStage::run(const Launch& launch, Memory& memory, const RunOptions& options) const {
  const OwnCode interpreting;
  return decoded_.run(*module_, launch, memory, options);
}

std::optional<ir::Module> run_front_end(const Program& program, const Settings& settings, StageSink& sink,
                                        const Plants& plants) {
  const bool has_spirv = !program.spirv.words.empty();
  const std::string_view name = has_spirv ? "read_spirv" : "input";
  sink.entering(name);
  ir::Module module = has_spirv ? spirv::read(program.spirv, program.entry, plants).or_throw() : program.module;
  module.subgroup_size = pinned_subgroup_size(program.module, settings);
  if (!sink.stage(name, IrStage(module))) return std::nullopt;
  return module;
}

}  // namespace lockstep
