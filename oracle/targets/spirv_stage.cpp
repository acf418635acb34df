#include "oracle/targets/spirv_stage.h"

#include "compiler/spirv/tools.h"
#include "interpreter/ir/interpreter.h"
#include "oracle/subgroups.h"

namespace lockstep {
namespace {

std::optional<std::string> fault_in(const spirv::Binary& binary) {
  const Result<Done> valid = spirv::validate(binary);
  return valid ? std::nullopt : std::optional(valid.error().message);
}

}  // namespace

SpirvStage::SpirvStage(std::vector<uint32_t> words, const Program& program, const Settings& settings)
    : binary_{std::move(words), "the output"},
      invalid_(fault_in(binary_)),
      module_(invalid_ ? Error{ErrorKind::bad_input, *invalid_} : spirv::read(binary_, program.entry)) {
  if (module_) module_->subgroup_size = pinned_subgroup_size(program.module, settings);
}

Outcome SpirvStage::run(const Launch& launch, Memory& memory, const RunOptions& options) const {
  if (!module_) return {Status::unsupported, module_.error().message};
  return interpreter::run(*module_, launch, memory, options);
}

std::string SpirvStage::listing() const { return spirv::disassemble(binary_.words); }

}  // namespace lockstep
