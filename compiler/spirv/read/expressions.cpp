#include "compiler/spirv/read/expressions.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/bits.h"

namespace lockstep::spirv::reading {
namespace spelling {
namespace {

using enum spv::Op;

constexpr std::string_view unknown = "...";
constexpr unsigned most_operators = 2, most_steps = 200;

struct Operator {
  spv::Op first, last;
  std::string_view sign;
};

// clang-format off
constexpr Operator operators[] = {
    {OpIAdd, OpFAdd, "+"}, {OpISub, OpFSub, "-"}, {OpIMul, OpFMul, "*"}, {OpUDiv, OpFDiv, "/"}, {OpUMod, OpFMod, "%"},
    {OpVectorTimesScalar, OpMatrixTimesMatrix, "*"},
    {OpLogicalOr, OpLogicalOr, "||"}, {OpLogicalAnd, OpLogicalAnd, "&&"},
    {OpIEqual, OpIEqual, "=="}, {OpINotEqual, OpINotEqual, "!="},
    {OpUGreaterThan, OpSGreaterThan, ">"}, {OpUGreaterThanEqual, OpSGreaterThanEqual, ">="},
    {OpULessThan, OpSLessThan, "<"}, {OpULessThanEqual, OpSLessThanEqual, "<="},
    {OpFOrdEqual, OpFUnordEqual, "=="}, {OpFOrdNotEqual, OpFUnordNotEqual, "!="},
    {OpFOrdLessThan, OpFUnordLessThan, "<"}, {OpFOrdGreaterThan, OpFUnordGreaterThan, ">"},
    {OpFOrdLessThanEqual, OpFUnordLessThanEqual, "<="}, {OpFOrdGreaterThanEqual, OpFUnordGreaterThanEqual, ">="},
    {OpShiftRightLogical, OpShiftRightArithmetic, ">>"}, {OpShiftLeftLogical, OpShiftLeftLogical, "<<"},
    {OpBitwiseOr, OpBitwiseOr, "|"}, {OpBitwiseXor, OpBitwiseXor, "^"}, {OpBitwiseAnd, OpBitwiseAnd, "&"},
};
// clang-format on

// The source has no word for these, or one that a message can do without.
bool stands_for_first_operand(spv::Op op) {
  return op == OpLoad || op == OpCopyObject || op == OpImageTexelPointer || (op >= OpConvertFToU && op <= OpBitcast) ||
         (op >= OpSampledImage && op <= OpImageQuerySamples && op != OpImageWrite) ||
         (op >= OpAtomicLoad && op <= OpAtomicXor && op != OpAtomicStore) || op == OpAtomicFAddEXT;
}

class Speller {
 public:
  explicit Speller(const DebugInfo& debug) : debug_(debug), index_(debug.index()) {}

  // `depth` counts the operators around it.
  std::string spell(Id id, unsigned depth, bool is_operand = false) {
    const Instruction in = index_.definition(id);
    if (++steps_ > most_steps) return std::string(unknown);
    if (in.op() == OpConstant) return constant(in);
    // clang also names its temporaries, after their operations.
    const bool is_declaration = in.op() == OpVariable || in.op() == OpFunctionParameter;
    const std::string_view name = is_declaration || !index_.is_kernel ? debug_.name(id) : debug_.declared_name(id);
    if (name.empty()) return spell_result(in, depth, is_operand);
    has_name = true;
    return std::string(index_.is_kernel ? without_clangs_affixes(name) : name);
  }

  std::string spell_result(Instruction in, unsigned depth, bool is_operand = false) {
    const spv::Op op = in.op();
    if (stands_for_first_operand(op)) return spell(in[3], depth, is_operand);
    if ((op >= OpAccessChain && op <= OpPtrAccessChain) || op == OpInBoundsPtrAccessChain) return chain(in, depth);
    if (op == OpCompositeExtract) {
      std::string text = spell(in[3], depth, true);
      Id type = index_.type_of(in[3]);
      for (uint32_t i = 4; i < in.size(); ++i) append_part(text, type, in[i], std::to_string(in[i]));
      return text;
    }
    const auto* row = std::ranges::find_if(operators, [&](auto one) { return op >= one.first && op <= one.last; });
    if (row == std::end(operators) || depth == most_operators) return std::string(unknown);
    const std::string left = spell(in[3], depth + 1, true), right = spell(in[4], depth + 1, true);
    if (left == unknown && right == unknown) return left;
    return fmt::format("{}{} {} {}{}", is_operand ? "(" : "", left, row->sign, right, is_operand ? ")" : "");
  }

  bool has_name = false;

 private:
  std::string constant(Instruction in) const {
    const Instruction type = index_.definition(in[1]);
    if (type.op() == OpTypeFloat)
      return type[2] == 32 ? fmt::format("{}", std::bit_cast<float>(in[3])) : std::string(unknown);
    const uint64_t bits = in[3] | uint64_t{in.word_or(4, 0)} << 32;
    return type[3] != 0 || index_.is_kernel ? std::to_string(sign_extend(bits, type[2])) : std::to_string(bits);
  }

  std::string chain(Instruction in, unsigned depth) {
    std::string text = spell(in[3], depth, true);
    Id type = index_.pointee_type(in[3]);
    uint32_t at = 4;
    if (in.op() == OpPtrAccessChain || in.op() == OpInBoundsPtrAccessChain) {
      const std::string element = spell(in[at++], 0);
      if (element != "0" || at == in.size()) text += '[' + element + ']';
    }
    for (; at < in.size(); ++at) {
      const Instruction index = index_.definition(in[at]);
      append_part(text, type, index.op() == OpConstant ? index[3] : UINT32_MAX, spell(in[at], 0));
    }
    return text;
  }

  // Moves `type` on to the part. `number` is the index if it is constant.
  void append_part(std::string& text, Id& type, uint32_t number, const std::string& index) {
    const Instruction whole = index_.definition(type);
    if (whole.op() != OpTypeStruct) {
      const bool has_letter = whole.op() == OpTypeVector && number < 4;
      text += has_letter ? std::string{'.', "xyzw"[number]} : '[' + index + ']';
      type = whole[2];
      return;
    }
    const std::string_view name = debug_.member_name(type, number);
    has_name |= !name.empty();
    // A GLSL block needs no name of its own.
    text = (text == unknown ? "" : text + '.') + (name.empty() ? "member" + index : std::string(name));
    type = whole[2 + number];
  }

  const DebugInfo& debug_;
  const Index& index_;
  unsigned steps_ = 0;
};

}  // namespace
}  // namespace spelling

std::string subject_of(const DebugInfo& debug, Instruction in) {
  using enum spv::Op;
  spelling::Speller speller(debug);
  std::string text;
  switch (in.op()) {
    case OpStore:
    case OpAtomicStore:
    case OpCopyMemory:
    case OpCopyMemorySized:
    case OpImageWrite:
    case OpBranchConditional:
    case OpSwitch: text = speller.spell(in[1], 0); break;
    default: text = speller.spell_result(in, 0);
  }
  return speller.has_name ? text : "";
}

std::string_view without_clangs_affixes(std::string_view name) {
  for (const std::string_view prefix : {"__spirv_BuiltIn", "__const."}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  if (name.ends_with(".addr")) return name.substr(0, name.rfind('.'));
  return name.substr(name.find('.') + 1);
}

}  // namespace lockstep::spirv::reading
