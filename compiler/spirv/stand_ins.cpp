#include "compiler/spirv/stand_ins.h"

#include <algorithm>
#include <array>

#include "compiler/spirv/words.h"
#include "support/characters.h"

namespace lockstep::spirv {

Binary with_nameless_notes(Binary binary) {
  constexpr std::string_view prefix = "NonSemantic.";
  (void)guarded([&] {  // What is wrong with a broken module is for the validator to say.
    for (const Instruction in : Instructions(binary.words)) {
      if (in.op() != spv::Op::OpExtInstImport || !in.string(2).starts_with(prefix) || in.string(2) == prefix) continue;
      reinterpret_cast<char*>(&binary.words[in.words().data() - binary.words.data() + 2])[prefix.size()] = '_';
    }
    return Done();
  });
  return binary;
}

Binary without_debug_lines(const Binary& binary) {
  constexpr uint32_t debug_line = 103, debug_no_line = 104, five_words = 5U << 16;
  Binary plain = binary;
  plain.words.resize(header_words);
  uint32_t debug_set = 0;
  for (const Instruction in : Instructions(binary.words)) {
    const std::span<const uint32_t> words = in.words();
    if (in.op() == spv::Op::OpExtInstImport && in.string(2).starts_with("NonSemantic.Shader.DebugInfo"))
      debug_set = words[1];
    if (in.op() == spv::Op::OpExtInst && words[3] == debug_set && words[4] == debug_line) {
      const uint32_t head = five_words | static_cast<uint32_t>(spv::Op::OpExtInst);
      plain.words.insert(plain.words.end(), {head, words[1], words[2], debug_set, debug_no_line});
    } else {
      plain.words.insert(plain.words.end(), words.begin(), words.end());
    }
  }
  return plain;
}

std::string with_known_source_language(std::string_view text) {
  constexpr std::string_view opcode = "OpSource ";
  constexpr std::array<std::string_view, 7> known{"Unknown", "ESSL", "GLSL", "OpenCL_C", "OpenCL_CPP", "HLSL", "SYCL"};
  std::string plain(text);
  for (size_t at = plain.find(opcode); at != std::string::npos; at = plain.find(opcode, at + 1)) {
    const size_t start = std::min(plain.find_first_not_of(' ', at + opcode.size()), plain.size());
    size_t end = start;
    while (end < plain.size() && is_word_character(plain[end])) ++end;
    if (end > start && std::ranges::count(known, plain.substr(start, end - start)) == 0)
      plain.replace(start, end - start, known[0]);
  }
  return plain;
}

}  // namespace lockstep::spirv
