#include "oracle/targets/kernel_words.h"

#include "compiler/spirv/words.h"

namespace lockstep {
namespace {

bool is_float_control(const spirv::Instruction& in) {
  if (in.op() == spv::Op::OpExtension) return in.string(1) == "SPV_KHR_float_controls";
  if (in.op() == spv::Op::OpCapability) {
    const auto capability = in.as<spv::Capability>(1);
    return capability >= spv::Capability::DenormPreserve && capability <= spv::Capability::RoundingModeRTZ;
  }
  if (in.op() != spv::Op::OpExecutionMode) return false;
  const auto mode = in.as<spv::ExecutionMode>(2);
  return mode >= spv::ExecutionMode::DenormPreserve && mode <= spv::ExecutionMode::RoundingModeRTZ;
}

bool is_needed(const spirv::Instruction& control) {
  if (control.op() != spv::Op::OpExecutionMode) return false;
  const auto mode = control.as<spv::ExecutionMode>(2);
  return mode == spv::ExecutionMode::RoundingModeRTZ ||
         (mode == spv::ExecutionMode::DenormFlushToZero && control[3] != 32);
}

}  // namespace

std::optional<std::vector<uint32_t>> without_float_controls(std::span<const uint32_t> words) {
  std::vector<uint32_t> kept(words.begin(), words.begin() + spirv::header_words);
  for (const spirv::Instruction in : spirv::Instructions(words)) {
    if (!is_float_control(in)) {
      kept.insert(kept.end(), in.words().begin(), in.words().end());
    } else if (is_needed(in)) {
      return std::nullopt;
    }
  }
  return kept;
}

uint32_t local_argument_bytes(const spirv::KernelShape& shape, uint32_t argument, uint32_t invocations) {
  constexpr uint32_t largest_element = 128;
  return argument < shape.local_bytes.size() ? shape.local_bytes[argument] : invocations * largest_element;
}

bool optimizes(const Settings& settings) { return settings.compile.passes != std::vector<std::string>{"none"}; }

std::vector<std::string> build_options_for(const Program& program, const Settings& settings) {
  std::vector<std::string> options;
  if (!optimizes(settings)) options.emplace_back("-cl-opt-disable");
  if (program.module.controls(32).denormals == ir::Denormals::flush) options.emplace_back("-cl-denorms-are-zero");
  return options;
}

}  // namespace lockstep
