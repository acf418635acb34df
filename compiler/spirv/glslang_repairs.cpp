#include "compiler/spirv/glslang_repairs.h"

#include "compiler/spirv/read/index.h"
#include "compiler/spirv/words.h"

namespace lockstep::spirv {
namespace {

using spv::Op;

constexpr uint32_t bound_word = 3, first_index = 4;

constexpr uint32_t first_word(Op op, uint32_t size) { return size << spv::WordCountShift | static_cast<uint32_t>(op); }

bool is_unsigned(Instruction type) { return type.op() == Op::OpTypeInt && type[3] == 0; }

}  // namespace

void widen_unsigned_indices(Binary& binary) {
  uint32_t position = 0, uint_type = 0;
  const reading::Index index(binary.words, position);
  Binary mended{{binary.words.begin(), binary.words.begin() + header_words}, binary.path, {}, binary.included};
  bool has_widened = false;
  position = 0;
  for (const Instruction in : Instructions(binary.words)) {
    const uint32_t line = binary.lines.at(position++);
    const auto append = [&](const std::vector<uint32_t>& words) {
      mended.words.insert(mended.words.end(), words.begin(), words.end());
      mended.lines.push_back(line);
    };
    if (is_unsigned(in) && in[2] == 32) uint_type = in[1];
    if (in.op() == Op::OpFunction && uint_type == 0) {
      uint_type = mended.words[bound_word]++;
      append({first_word(Op::OpTypeInt, 4), uint_type, 32, 0});
    }
    std::vector<uint32_t> words(in.words().begin(), in.words().end());
    for (uint32_t i = first_index; in.op() == Op::OpAccessChain && i < in.size(); ++i) {
      const Instruction type = index.definition(index.type_of(in[i]));
      if (!is_unsigned(type) || type[2] >= 32) continue;
      words[i] = mended.words[bound_word]++;
      append({first_word(Op::OpUConvert, 4), uint_type, words[i], in[i]});
      has_widened = true;
    }
    append(words);
  }
  if (has_widened) binary = std::move(mended);
}

}  // namespace lockstep::spirv
