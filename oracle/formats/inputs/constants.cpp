#include "oracle/formats/inputs/constants.h"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/spirv/words.h"

namespace lockstep::inputs {
namespace {

using spirv::Instruction;
using spv::Op;

constexpr size_t most_values = 24;

class Scanner {
 public:
  explicit Scanner(const spirv::Binary& binary) {
    // A function may come before its callers, so a value takes a pass for each call that it goes through.
    constexpr int passes = 3;
    for (const Instruction in : spirv::Instructions(binary.words)) declare(in);
    for (int pass = 0; pass < passes && !constants_.empty(); ++pass) {
      for (const Instruction in : spirv::Instructions(binary.words)) follow(in);
    }
  }

  std::vector<Constant> finish() && {
    for (Constant& constant : constants_) std::erase(constant.values, constant.usual);
    return std::move(constants_);
  }

 private:
  void declare(Instruction in) {
    switch (in.op()) {
      case Op::OpDecorate:
        if (in.as<spv::Decoration>(2) == spv::Decoration::SpecId) spec_ids_[in[1]] = in[3];
        if (in.as<spv::Decoration>(2) == spv::Decoration::BuiltIn &&
            in.as<spv::BuiltIn>(3) == spv::BuiltIn::WorkgroupSize) {
          workgroup_size_ = in[1];
        }
        return;
      case Op::OpTypeBool: types_[in[1]] = ir::b1; return;
      case Op::OpTypeInt:
      case Op::OpTypeFloat:
        if (in[2] == 32) types_[in[1]] = in.op() == Op::OpTypeInt ? ir::u32 : ir::f32;
        return;
      case Op::OpConstant:
        if (types_.contains(in[1])) literals_[in[2]] = in[3];
        return;
      case Op::OpSpecConstantTrue:
      case Op::OpSpecConstantFalse: return add_constant(in, in.op() == Op::OpSpecConstantTrue);
      case Op::OpSpecConstant: return add_constant(in, in[3]);
      case Op::OpFunction: function_ = in[2]; return;
      case Op::OpFunctionParameter: return parameters_[function_].push_back(in[2]);
      default: return;
    }
  }

  void add_constant(Instruction in, uint64_t usual) {
    if (!spec_ids_.contains(in[2]) || !types_.contains(in[1])) return;
    auto constant = std::ranges::find(constants_, spec_ids_[in[2]], &Constant::id);
    if (constant == constants_.end())
      constant = constants_.insert(constant, {.id = spec_ids_[in[2]], .type = types_[in[1]], .usual = usual});
    constant->has_one_default &= constant->usual == usual;
    constant->usual = std::max(constant->usual, usual);
    if (constant->type.is_bool()) constant->values = {0, 1};
    holds_[in[2]].insert(static_cast<size_t>(constant - constants_.begin()));
  }

  void follow(Instruction in) {
    switch (in.op()) {
      case Op::OpStore: return pass_on(in[2], in[1]);
      case Op::OpLoad:
      case Op::OpCopyObject: return pass_on(in[3], in[2]);
      case Op::OpFunctionCall:
        for (uint32_t i = 0; i < parameters_[in[3]].size(); ++i) pass_on(in.word_or(4 + i, 0), parameters_[in[3]][i]);
        return;
      case Op::OpSwitch:
        for (uint32_t i = 3; i < in.size(); i += 2) suggest(in[1], in[i]);
        return;
      case Op::OpSpecConstantComposite:
        if (in[2] == workgroup_size_) suggest_workgroups(in);
        return;
      case Op::OpExecutionModeId:
        if (in.as<spv::ExecutionMode>(2) == spv::ExecutionMode::LocalSizeId) suggest_workgroups(in);
        return;
      case Op::OpSpecConstantOp: return operation(in.as<Op>(3), in[2], in.word_or(4, 0), in.word_or(5, 0));
      default: return operation(in.op(), in.word_or(2, 0), in.word_or(3, 0), in.word_or(4, 0));
    }
  }

  void operation(Op op, uint32_t result, uint32_t a, uint32_t b) {
    // Adding 0 is how glslang changes a constant's signedness.
    const bool is_cast = op == Op::OpBitcast || (op == Op::OpIAdd && literals_.contains(b) && literals_[b] == 0);
    if (is_cast) return pass_on(a, result);
    const bool tests_equality = op == Op::OpIEqual || op == Op::OpINotEqual || op == Op::OpFOrdEqual ||
                                op == Op::OpFOrdNotEqual || op == Op::OpFUnordNotEqual;
    const bool tests_order = op >= Op::OpUGreaterThan && op <= Op::OpSLessThanEqual;
    if (!tests_equality && !tests_order && op != Op::OpBitwiseAnd) return;
    if (literals_.contains(a)) std::swap(a, b);
    if (!literals_.contains(b)) return;
    suggest(a, literals_[b]);
    if (tests_order) suggest(a, literals_[b] + 1);
    if (tests_order && literals_[b] != 0) suggest(a, literals_[b] - 1);
  }

  void suggest_workgroups(Instruction in) {
    for (uint32_t axis = 3; axis-- > 0;) {
      for (const size_t constant : holds_[in[3 + axis]]) constants_[constant].axis = axis;
    }
    for (const uint32_t size : {4, 16}) suggest(in[3], size);
    suggest(in[4], 2);
    suggest(in[5], 2);
  }

  void pass_on(uint32_t from, uint32_t to) {
    if (const auto held = holds_.find(from); held != holds_.end() && from != to)
      holds_[to].insert(held->second.begin(), held->second.end());
  }

  void suggest(uint32_t id, uint32_t value) {
    const auto held = holds_.find(id);
    if (held == holds_.end()) return;
    for (const size_t constant : held->second) {
      std::vector<uint64_t>& values = constants_[constant].values;
      if (values.size() < most_values && std::ranges::count(values, value) == 0) values.push_back(value);
    }
  }

  std::vector<Constant> constants_;
  std::map<uint32_t, uint32_t> spec_ids_, literals_;
  std::map<uint32_t, ir::Type> types_;
  std::map<uint32_t, std::vector<uint32_t>> parameters_;  // By function.
  std::map<uint32_t, std::set<size_t>> holds_;            // The constants that a value or a variable may be.
  uint32_t function_ = 0, workgroup_size_ = 0;
};

}  // namespace

std::vector<Constant> constants_of(const spirv::Binary& binary) {
  return binary.words.empty() ? std::vector<Constant>() : Scanner(binary).finish();
}

spirv::EntryPoint with_workable_constants(const spirv::Binary& binary, const spirv::EntryPoint& entry) {
  std::vector<Constant> free = constants_of(binary);
  std::erase_if(free, [&](const Constant& constant) {
    return !constant.type.is_int() ||
           std::ranges::count(entry.specializations, constant.id, &spirv::Specialization::id);
  });
  // One constant is raised at a time, and then all together.
  for (size_t raised = 0; raised <= free.size() && !free.empty(); ++raised) {
    for (const uint64_t least : {4, 32, 256}) {
      spirv::EntryPoint changed = entry;
      for (size_t i = 0; i < free.size(); ++i) {
        const bool is_raised = (raised == i || raised == free.size()) && free[i].usual < least;
        if (is_raised || !free[i].has_one_default)
          changed.specializations.push_back({free[i].id, is_raised ? least : free[i].usual});
      }
      if (changed != entry && spirv::read(binary, changed)) return changed;
    }
  }
  return entry;
}

}  // namespace lockstep::inputs
