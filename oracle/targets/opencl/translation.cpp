#define SPV_ENABLE_UTILITY_CODE  // For spv::HasResultAndType.
#include "oracle/targets/opencl/translation.h"

#include <map>

#include "compiler/spirv/words.h"

namespace lockstep::opencl {
namespace {

class Respeller {
 public:
  explicit Respeller(std::span<const uint32_t> kernel) : words_(kernel.begin(), kernel.begin() + spirv::header_words) {
    for (const spirv::Instruction in : spirv::Instructions(kernel)) {
      bool has_result = false, has_type = false;
      spv::HasResultAndType(in.op(), &has_result, &has_type);
      if (has_result) definitions_[in[has_type ? 2 : 1]] = in;
    }
    for (const spirv::Instruction in : spirv::Instructions(kernel)) {
      if (!respell(in)) words_.insert(words_.end(), in.words().begin(), in.words().end());
    }
  }

  std::vector<uint32_t> take_words() { return std::move(words_); }

 private:
  using Ids = std::vector<uint32_t>;
  static constexpr size_t bound_word = 3;

  uint32_t new_id() { return words_[bound_word]++; }
  spirv::Instruction type_of(uint32_t value) const { return definitions_.at(definitions_.at(value)[1]); }

  void add(spv::Op op, const Ids& operands) {
    words_.push_back(static_cast<uint32_t>((operands.size() + 1) << spv::WordCountShift) | static_cast<uint32_t>(op));
    words_.insert(words_.end(), operands.begin(), operands.end());
  }

  // The components of these scalars and vectors, in order.
  Ids scalars_of(std::span<const uint32_t> values) {
    Ids scalars;
    for (const uint32_t value : values) {
      const spirv::Instruction type = type_of(value);
      if (type.op() != spv::Op::OpTypeVector) {
        scalars.push_back(value);
        continue;
      }
      for (uint32_t i = 0; i < type[3]; ++i)
        add(spv::Op::OpCompositeExtract, {type[2], scalars.emplace_back(new_id()), value, i});
    }
    return scalars;
  }

  // Gives `in`'s result these members, by one insertion for each.
  void build(spirv::Instruction in, const Ids& members) {
    uint32_t so_far = members.empty() ? in[2] : new_id();
    add(spv::Op::OpUndef, {in[1], so_far});
    for (uint32_t i = 0; i < members.size(); ++i) {
      const uint32_t next = i + 1 == members.size() ? in[2] : new_id();
      add(spv::Op::OpCompositeInsert, {in[1], next, members[i], so_far, i});
      so_far = next;
    }
  }

  bool respell_null(spirv::Instruction in) {
    const spirv::Instruction type = definitions_.at(in[1]);
    if (type.op() == spv::Op::OpTypeBool) {
      add(spv::Op::OpConstantFalse, {in[1], in[2]});
      return true;
    }
    if (type.op() != spv::Op::OpTypeInt && type.op() != spv::Op::OpTypeFloat) return false;
    add(spv::Op::OpConstant, type[2] == 64 ? Ids{in[1], in[2], 0, 0} : Ids{in[1], in[2], 0});
    return true;
  }

  bool respell_shuffle(spirv::Instruction in) {
    if (type_of(in[3]) == type_of(in[4])) return false;
    const Ids scalars = scalars_of(in.words().subspan(3, 2));
    Ids picked;
    // The index ~0 leaves a component undefined, so any will do.
    for (const uint32_t index : in.words().subspan(5)) picked.push_back(scalars[index < scalars.size() ? index : 0]);
    build(in, picked);
    return true;
  }

  bool respell(spirv::Instruction in) {
    if (in.op() == spv::Op::OpConstantNull) return respell_null(in);
    if (in.op() == spv::Op::OpVectorShuffle) return respell_shuffle(in);
    if (in.op() != spv::Op::OpCompositeConstruct) return false;
    const std::span<const uint32_t> parts = in.words().subspan(3);
    build(in,
          definitions_.at(in[1]).op() == spv::Op::OpTypeVector ? scalars_of(parts) : Ids(parts.begin(), parts.end()));
    return true;
  }

  Ids words_;
  std::map<uint32_t, spirv::Instruction> definitions_;
};

}  // namespace

std::vector<uint32_t> for_translator(std::span<const uint32_t> kernel) { return Respeller(kernel).take_words(); }

}  // namespace lockstep::opencl
