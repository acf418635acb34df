// Control flow that is valid, but as other tools leave it and no front end writes it: blocks that are split, dead or
// out of order, and branches in other forms.
#include <algorithm>
#include <deque>
#include <unordered_map>

#include "compiler/ir/query.h"
#include "compiler/spirv/words.h"
#include "compiler/spirv/write/function_writer.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Op;
using ir::Value;

struct WrittenBlock {
  std::span<const uint32_t> words;
  Words successors;
  bool is_placed = false;
};

Words successors_of(Instruction last, const Words& wide_selectors) {
  if (last.op() == spv::Op::OpBranch) return {last[1]};
  if (last.op() == spv::Op::OpBranchConditional) return {last[2], last[3]};
  if (last.op() != spv::Op::OpSwitch) return {};
  const uint32_t step = std::ranges::count(wide_selectors, last[1]) != 0 ? 3 : 2;
  Words labels;
  for (uint32_t i = 2; i < last.size(); i += step) labels.push_back(last[i]);
  return labels;
}

}  // namespace

void FunctionWriter::begin_block(Id label) {
  emit(spv::Op::OpLabel, {label});
  label_ = label;
}

// Maximal reconvergence lets only the blocks that a merge instruction names have several ways in.
Id FunctionWriter::perhaps_split(Value id, Id result) {
  const ir::Instr& instr = fn_[id];
  const auto uses = [&](Spelling spelling) { return style_.uses(spelling, word(instr.op)); };
  if (!splits_ || ir::is_deref(instr.op) || instr.op == Op::discard || !uses(Spelling::split_after)) return result;
  const bool is_structured = !assembly_.is_kernel(), may_join = !module_.has(ir::Mode::maximal_reconvergence);
  const Id first = label_, second = assembly_.fresh();
  const auto merge = [&] {
    if (is_structured) emit(spv::Op::OpSelectionMerge, {second, 0});
  };
  Id idle = 0;  // A block that never runs, and leads to the second too.
  if (uses(Spelling::dead_blocks)) {
    idle = assembly_.fresh();
    merge();
    emit(spv::Op::OpBranchConditional, {declarations_.literal(ir::b1, 1), second, idle});
  } else if (uses(Spelling::switches_without_cases)) {
    merge();
    emit(spv::Op::OpSwitch, {declarations_.unsigned_word(0), second});
  } else if (may_join && uses(Spelling::equal_targets)) {
    emit(spv::Op::OpBranchConditional, {declarations_.literal(ir::b1, 0), second, second});
  } else {
    emit(spv::Op::OpBranch, {second});
    if (may_join && uses(Spelling::unreachable_blocks)) idle = assembly_.fresh();
  }
  if (idle != 0) {
    begin_block(idle);
    emit(spv::Op::OpBranch, {second});
  }
  begin_block(second);

  // A conversion with a rounding mode may only be stored.
  const bool may_pass =
      instr.type.is_numeric() && instr.op != Op::f2f && declarations_.constness(result) == Constness::none;
  if (!may_pass || !uses(Spelling::single_input_phis)) return result;
  Words operands{type(instr.type), result, first};
  if (idle != 0) operands.insert(operands.end(), {declarations_.undef(instr.type), idle});
  return compute(spv::Op::OpPhi, operands);
}

// Within a switch, a way out of another one is not allowed, and lanes need not stay together.
bool FunctionWriter::is_written_as_switch(ir::Node node) const {
  if (!style_.uses(Spelling::ifs_as_switches) || module_.has(ir::Mode::maximal_reconvergence) ||
      ir::observes_subgroups(module_))
    return false;
  for (const ir::Block block : ir::blocks(fn_, node)) {
    if (fn_.op(fn_[block].last) == Op::jump_leave || plan_[block].shares_merge) return false;
  }
  return true;
}

void FunctionWriter::write_if(ir::Node node) {
  const ir::NodeData& data = fn_[node];
  const bool has_merge = !plan_[data.before].exits && !plan_[data.before].shares_merge;
  const bool is_switch = has_merge && is_written_as_switch(node);
  const Id condition = operand(ir::branch_of(fn_, node), 0);
  const Id if_true = target(fn_[data.first].first), if_false = target(fn_[data.last].first);
  Words operands{condition, if_true, if_false};
  if (is_switch) {
    const Id selector = compute(spv::Op::OpSelect, {type(ir::u32), condition, declarations_.literal(ir::u32, 1),
                                                    declarations_.literal(ir::u32, 0)});
    operands = {selector, if_false, 1, if_true};
  } else if (style_.uses(Spelling::negated_conditions)) {
    operands = {compute(spv::Op::OpLogicalNot, {type(ir::b1), condition}), if_false, if_true};
  }
  if (!is_switch && style_.uses(Spelling::branch_weights)) operands.insert(operands.end(), {1, 2000});
  write_merge(data.before);
  emit(is_switch ? spv::Op::OpSwitch : spv::Op::OpBranchConditional, operands);
}

// Any search from the entry finds a block after those that dominate it.
void FunctionWriter::reorder_blocks() {
  std::vector<WrittenBlock> blocks;
  std::unordered_map<Id, size_t> numbers;
  for (size_t at = 0, start = 0; at < body_.size();) {
    const Instruction in(&body_[at]);
    if (in.op() == spv::Op::OpLabel) {
      numbers[in[1]] = blocks.size();
      start = at;
    }
    at += in.size();
    if (at == body_.size() || in.next().op() == spv::Op::OpLabel)
      blocks.push_back({{&body_[start], at - start}, successors_of(in, wide_selectors_)});
  }
  Words ordered;
  const auto place = [&](WrittenBlock& block) {
    if (std::exchange(block.is_placed, true)) return false;
    ordered.insert(ordered.end(), block.words.begin(), block.words.end());
    return true;
  };
  const bool by_breadth = style_.uses(Spelling::breadth_first);
  for (std::deque<size_t> waiting{0}; !waiting.empty();) {
    WrittenBlock& block = blocks[waiting.back()];
    waiting.pop_back();
    if (!place(block)) continue;
    for (const Id label : block.successors)
      waiting.insert(by_breadth ? waiting.begin() : waiting.end(), numbers.at(label));
  }
  for (WrittenBlock& block : blocks) place(block);
  body_ = std::move(ordered);
}

}  // namespace lockstep::spirv::writing
