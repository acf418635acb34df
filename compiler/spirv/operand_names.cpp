// SPIRV-Tools has no call for these, so each is disassembled in an instruction of its own.
#include "compiler/spirv/operand_names.h"

#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include "compiler/spirv/words.h"

namespace lockstep::spirv {
namespace {

// The enumerant is the last of the operands. It may want up to three of its own.
std::string last_operand_as_text(spv::Op op, std::vector<uint32_t> operands) {
  constexpr uint32_t bound = 2;
  const size_t given = operands.size();
  for (; operands.size() <= given + 3; operands.push_back(1)) {
    std::vector<uint32_t> words{spv::MagicNumber, spv::Version, 0, bound, 0};
    words.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | static_cast<uint32_t>(op));
    words.insert(words.end(), operands.begin(), operands.end());
    std::string text;
    if (!spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6).Disassemble(words, &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER))
      continue;
    std::istringstream parts(text);
    for (size_t i = 0; i <= given; ++i) parts >> text;
    return text;
  }
  return std::to_string(operands[given - 1]);
}

}  // namespace

std::string name_of_built_in(uint32_t number) {
  return last_operand_as_text(spv::Op::OpDecorate, {1, static_cast<uint32_t>(spv::Decoration::BuiltIn), number});
}

std::string name_of_execution_mode(uint32_t number) {
  return last_operand_as_text(spv::Op::OpExecutionMode, {1, number});
}

std::string name_of_storage_class(uint32_t number) {
  return last_operand_as_text(spv::Op::OpTypeForwardPointer, {1, number});
}

}  // namespace lockstep::spirv
