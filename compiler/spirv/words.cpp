#include "compiler/spirv/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "compiler/spirv/tools.h"

namespace lockstep::spirv {

std::string_view Instruction::string(uint32_t i) const {
  if (i >= size()) too_short();
  const char* text = reinterpret_cast<const char*>(words_ + i);
  const size_t room = size_t{size() - i} * 4, length = strnlen(text, room);
  if (length == room) reject(fmt::format("a string in {} does not end", opcode_name(op())));
  return {text, length};
}

void Instruction::too_short() const { reject(fmt::format("{} lacks an operand", opcode_name(op()))); }

Instructions::Instructions(std::span<const uint32_t> module) {
  if (module.empty() || module[0] != spv::MagicNumber) reject("not a SPIR-V module: the magic number is missing");
  if (module.size() < header_words) reject("the module ends inside its header");
  rest_ = module.subspan(header_words);
}

void Instructions::bad_length() const {
  const Instruction first(rest_.data());
  if (first.size() == 0) reject("an instruction has a length of 0 words");
  reject(fmt::format("the module ends inside {}", opcode_name(first.op())));
}

SourceLine source_line(const Binary& binary, uint32_t instruction) {
  const uint32_t packed = instruction < binary.lines.size() ? binary.lines[instruction] : 0;
  const uint32_t file = packed >> Binary::line_bits;
  if (file > binary.included.size()) return {binary.path};
  return {file == 0 ? binary.path : binary.included[file - 1], packed & ((1U << Binary::line_bits) - 1)};
}

std::string location(const Binary& binary, uint32_t instruction) {
  if (const SourceLine line = source_line(binary, instruction); line.number != 0)
    return fmt::format("{}:{}", line.file, line.number);
  return binary.lines.empty() ? fmt::format("{}: instruction {}", binary.path, instruction + 1) : binary.path;
}

Binary without_debug_info(std::span<const uint32_t> words, const std::string& path, uint32_t line_offset,
                          std::string_view main_file) {
  const Instructions all(words);
  Binary binary{{words.begin(), words.begin() + header_words}, path, {}};
  uint32_t debugger_set = 0, line = 0;
  bool strings_used = false;  // As the format of a debugPrintfEXT.
  std::map<uint32_t, std::string_view> strings;
  const auto packed_line = [&](std::string_view file, uint32_t number) -> uint32_t {
    if (number + line_offset >= 1U << Binary::line_bits) return 0;
    if (file.ends_with(main_file)) return number + line_offset;
    const auto known = static_cast<uint32_t>(std::ranges::find(binary.included, file) - binary.included.begin());
    if (known + 1 >= 1U << (32 - Binary::line_bits)) return 0;
    if (known == binary.included.size()) binary.included.emplace_back(file);
    return (known + 1) << Binary::line_bits | number;
  };
  // The names of files go even where other strings stay.
  const auto is_in_use = [&](uint32_t string) {
    if (!strings_used) return false;
    for (const Instruction in : all) {
      if ((in.op() == spv::Op::OpLine && in[1] == string) ||
          (in.op() == spv::Op::OpSource && in.word_or(3, 0) == string))
        return false;
    }
    return true;
  };
  const auto keep = [&](Instruction in) {
    switch (in.op()) {
      case spv::Op::OpExtInstImport:
        strings_used |= in.string(2).starts_with("NonSemantic.");
        if (in.string(2).find("DebugInfo") != std::string_view::npos) debugger_set = in[1];
        return in[1] != debugger_set;
      case spv::Op::OpExtInst: return in[3] != debugger_set;
      case spv::Op::OpString: strings[in[1]] = in.string(2); return is_in_use(in[1]);
      case spv::Op::OpLine:
        if (in[2] != 0) line = packed_line(strings[in[1]], in[2]);
        return false;
      case spv::Op::OpNoLine:
      case spv::Op::OpSource:
      case spv::Op::OpSourceContinued:
      case spv::Op::OpModuleProcessed: return false;
      default: return true;
    }
  };
  size_t unplaced = 0;  // The start of a function that has had no line yet.
  for (Instruction in : all) {
    if (!keep(in)) continue;
    binary.words.insert(binary.words.end(), in.words().begin(), in.words().end());
    if (in.op() == spv::Op::OpFunction) unplaced = binary.lines.size();
    binary.lines.push_back(line);
    // clang gives no line until a function's first statement.
    if (line != 0 && unplaced != 0)
      std::fill(binary.lines.begin() + std::exchange(unplaced, 0), binary.lines.end(), line);
    if (in.op() == spv::Op::OpFunctionEnd) line = 0;
  }
  return binary;
}

uint32_t count_body_instructions(std::span<const uint32_t> words) {
  uint32_t count = 0;
  bool inside = false;
  for (Instruction in : Instructions(words)) {
    if (in.op() == spv::Op::OpFunctionEnd) inside = false;
    count += inside && in.op() != spv::Op::OpLine && in.op() != spv::Op::OpNoLine;
    if (in.op() == spv::Op::OpFunction) inside = true;
  }
  return count;
}

}  // namespace lockstep::spirv
