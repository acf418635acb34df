#include "oracle/targets/spirv_stage.h"

#include <fmt/format.h>

#include "compiler/spirv/output_checks.h"
#include "compiler/spirv/tools.h"
#include "oracle/test/interface.h"
#include "oracle/test/subgroups.h"

namespace lockstep {
namespace {

spirv::Binary as_output(std::vector<uint32_t> words) {
  spirv::Binary binary{std::move(words), "the output"};
  spirv::forget_newer_source_language(binary);
  return binary;
}

// A validator's parser stops at a number that it has no name for, which a later release may have defined.
bool is_unknown_number(const std::string& why) {
  return why.find(": Invalid opcode") != std::string::npos ||
         (why.find(": Invalid ") != std::string::npos && why.find(" operand: ") != std::string::npos);
}

void require_valid(const spirv::Binary& output, const spirv::Binary& input, const Validator& validator) {
  const std::optional<std::string> why = validator.fault_in(output);
  if (!why) return;
  validator.require_valid_input(input);
  if (const auto extension = is_unknown_number(*why) ? spirv::find_new_extension(input, output) : std::nullopt)
    unsupported(fmt::format("the output declares {}, and is newer than the validator: {}", *extension, *why));
  reject(*why);
}

// Our reader cannot tell what is wrong from what is newer than itself.
void require_known_to_us(const spirv::Binary& output) {
  const Result<Done> valid = spirv::validate(output);
  if (!valid && is_unknown_number(valid.error().message))
    unsupported("the output is newer than our SPIRV-Tools: " + valid.error().message);
}

std::optional<std::string> misfit_of(const Program& program, const ir::Module& output) {
  if (!change_of_interface(program.module, output)) return std::nullopt;
  // The tool saw the SPIR-V, and not the IR that it may have been written from.
  const auto change = change_of_interface(spirv::read(program.spirv, program.entry).or_throw(), output);
  return change ? std::optional("the output " + *change) : std::nullopt;
}

}  // namespace

SpirvStage::SpirvStage(std::vector<uint32_t> words, const Program& program, const Settings& settings,
                       const Validator& validator)
    : binary_(as_output(std::move(words))),
      program_(program),
      validator_(validator),
      subgroup_size_(pinned_subgroup_size(program.module, settings)) {}

const SpirvStage::Reading& SpirvStage::reading() const {
  if (reading_) return *reading_;
  Result<ir::Module> module = read();
  if (module) module->subgroup_size = subgroup_size_;
  std::optional<std::string> misfit = module ? misfit_of(program_, *module) : std::nullopt;
  return reading_.emplace(Reading{std::move(module), std::move(misfit)});
}

Result<ir::Module> SpirvStage::read() const {
  return guarded([&] {
    require_valid(binary_, program_.spirv, validator_);
    spirv::EntryPoint entry = program_.entry;
    entry.stage = program_.module.stage;
    if (entry.name.empty()) entry.name = spirv::default_entry_point(program_.spirv.words);
    if (!spirv::has_entry_point(binary_, entry.name, entry.stage))
      reject(fmt::format("the output has lost the entry point '{}', or changed its stage", entry.name));
    const auto fault = spirv::find_overlooked_fault(binary_, program_.entry);
    if (fault && !spirv::find_overlooked_fault(program_.spirv, program_.entry)) reject(*fault);

    Result<ir::Module> module = spirv::read(binary_, entry);
    if (const auto place = module ? std::nullopt : spirv::find_new_place(program_.spirv, binary_))
      reject(fmt::format("the output declares {}, which the input does not", *place));
    if (!module && module.error().kind == ErrorKind::bad_input) require_known_to_us(binary_);
    return *std::move(module);
  });
}

std::optional<std::string> SpirvStage::validate() const {
  const auto& [module, misfit] = reading();
  if (module || module.error().kind == ErrorKind::unsupported) return misfit;
  return module.error().message;
}

const ir::Module* SpirvStage::module() const { return reading().module ? &*reading().module : nullptr; }

Outcome SpirvStage::run(const Launch& launch, Memory& memory, const RunOptions& options) const {
  if (!module()) return {Status::unsupported, reading().module.error().message};
  return decoded_.run(*module(), launch, memory, options);
}

std::string SpirvStage::listing() const { return spirv::disassemble(binary_.words); }

}  // namespace lockstep
