#define SPV_ENABLE_UTILITY_CODE  // For spv::HasResultAndType.
#include "fuzz/probe/forms.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <spirv/unified1/spirv.hpp11>
#include <tuple>
#include <vector>

#include "compiler/spirv/words.h"
#include "support/characters.h"

namespace lockstep {
namespace {

using spv::Op;

// A pointer's type has the number of its storage class.
std::string name_of_type(spirv::Instruction type, const std::vector<std::string>& names) {
  switch (type.op()) {
    case Op::OpTypeBool: return "bool";
    case Op::OpTypeInt: return fmt::format("{}{}", type[3] != 0 ? 'i' : 'u', type[2]);
    case Op::OpTypeFloat: return fmt::format("f{}", type[2]);
    case Op::OpTypeVector: return "vec-" + names[type[2]];
    case Op::OpTypeMatrix: return "matrix";
    case Op::OpTypeStruct: return "struct";
    case Op::OpTypeArray:
    case Op::OpTypeRuntimeArray: return "array";
    case Op::OpTypePointer: return fmt::format("pointer{}-{}", type[2], names[type[3]]);
    case Op::OpTypeImage: return fmt::format("image{}", type[3]);
    case Op::OpTypeSampledImage: return "sampled-" + names[type[2]];
    default: return "other";
  }
}

// The word that holds its first operand, or 0 if that is no value.
uint32_t first_operand(spirv::Instruction in) {
  switch (in.op()) {
    case Op::OpExtInst: return 5;
    case Op::OpConstant:
    case Op::OpSpecConstant:
    case Op::OpSpecConstantOp:
    case Op::OpVariable:
    case Op::OpFunction:
    case Op::OpFunctionCall: return 0;
    default: return 3;
  }
}

// SPIRV-Tools parses a module for each name.
const std::string& remembered_name(Op op) {
  static std::map<Op, std::string> names;
  const auto [entry, is_new] = names.try_emplace(op);
  if (is_new) entry->second = spirv::opcode_name(op);
  return entry->second;
}

// Ours end in a number, after an underscore, one letter or a capitalized word: "inputs_4", "v12", "Block3".
bool is_our_name(std::string_view word) {
  const size_t stem = word.find_last_not_of("0123456789") + 1;
  return stem < word.size() && (stem <= 1 || word[stem - 1] == '_' || (word[0] <= 'Z' && !word.starts_with("GL_")));
}

}  // namespace

std::set<std::string> words_in(std::string_view glsl) {
  std::set<std::string_view> words;
  for (size_t at = 0, end = 0; at < glsl.size(); at = ++end) {
    while (end < glsl.size() && is_word_character(glsl[end])) ++end;
    const std::string_view word = glsl.substr(at, end - at);
    const bool is_swizzle_or_number = at == end || word[0] <= '9' || (at > 0 && glsl[at - 1] == '.');
    if (!is_swizzle_or_number && !is_our_name(word)) words.insert(word);
  }
  return {words.begin(), words.end()};
}

std::set<std::string> forms_in(std::span<const uint32_t> spirv_words) {
  if (spirv_words.empty()) return {};
  const uint32_t bound = spirv_words[3];
  std::vector<std::string> names(bound);  // Of types.
  std::vector<uint32_t> type_of(bound);
  std::map<uint32_t, uint32_t> built_ins;
  // The opcode; the number of an extended instruction or a built-in, plus one; and the two types.
  std::vector<std::tuple<Op, uint32_t, uint32_t, uint32_t>> found;
  for (const spirv::Instruction in : spirv::Instructions(spirv_words)) {
    if (in.op() == Op::OpDecorate && in.as<spv::Decoration>(2) == spv::Decoration::BuiltIn)
      built_ins[in[1]] = in[3] + 1;
    if (in.op() >= Op::OpTypeVoid && in.op() <= Op::OpTypePipe) names[in[1]] = name_of_type(in, names);
    bool has_result = false, has_type = false;
    spv::HasResultAndType(in.op(), &has_result, &has_type);
    if (!has_type) continue;
    type_of[in[2]] = in[1];
    const uint32_t operand = first_operand(in) == 0 ? 0 : in.word_or(first_operand(in), 0);
    const uint32_t number = in.op() == Op::OpExtInst ? in[4] + 1 : built_ins.contains(in[2]) ? built_ins[in[2]] : 0;
    found.emplace_back(in.op(), number, in[1], operand < bound ? type_of[operand] : 0);
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  std::set<std::string> forms;
  for (const auto& [op, number, result, operand] : found) {
    const bool says_more = operand != 0 && names[operand] != names[result];
    forms.insert(fmt::format("{}{}({}{})", remembered_name(op), number == 0 ? "" : fmt::format(".{}", number - 1),
                             names[result], says_more ? ',' + names[operand] : ""));
  }
  return forms;
}

}  // namespace lockstep
