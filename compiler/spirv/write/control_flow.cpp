// The tree of ifs, loops and switches as structured SPIR-V. Unreachable code is left out, except for the labels that a
// merge instruction must name.
#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/spirv/write/function_writer.h"
#include "compiler/spirv/write/legalize.h"

namespace lockstep::spirv::writing {
namespace {

using ir::Block;
using ir::Node;
using ir::NodeKind;
using ir::Op;
using ir::Value;

// The loop whose body starts with `block`, or none.
Node loop_headed_by(const ir::Function& fn, Block block) {
  const Node node = ir::parent(fn, block);
  return fn[node].kind == NodeKind::loop && ir::first_block(fn, node) == block ? node : Node::none;
}

// Whether an if with one empty arm is the last thing in an arm of another if, and no phi tells the ways apart.
bool can_share_merge(const ir::Function& fn, Node node) {
  const ir::NodeData& data = fn[node];
  const Node outer = ir::parent(fn, data.after);
  const bool is_last = fn[data.after].after == Node::none && fn[data.after].first == Value::none;
  return is_last && fn[outer].kind == NodeKind::if_ && fn.op(fn[fn[outer].after].first) != Op::phi &&
         is_empty(fn, data.first) != is_empty(fn, data.last) && data.hint == ir::Hint::none;
}

// Whether the body is one block that falls into the continue arm, and that has no branch but the latch.
bool can_be_one_block(const ir::Function& fn, Node loop) {
  const Block body = ir::first_block(fn, loop), rest = fn[fn[loop].last].first;
  return fn[body].after == Node::none && ir::terminator(fn, body) == Value::none && fn.op(fn[rest].first) != Op::phi &&
         is_latch(fn, fn[rest].after);
}

// The Unroll, Flatten and Inline bits are all 1, and their opposites 2.
uint32_t control_mask(ir::Hint hint) { return hint == ir::Hint::prefer ? 1 : hint == ir::Hint::avoid ? 2 : 0; }

}  // namespace

FunctionWriter::FunctionWriter(Declarations& declarations, ir::FunctionId function)
    : declarations_(declarations),
      assembly_(declarations.assembly),
      module_(declarations.module),
      function_(function),
      fn_(module_.functions[function]),
      style_(declarations.style),
      specializes_(style_.uses(Spelling::specialization)),
      merging_(fn_, style_, !assembly_.is_kernel()),
      ids_(fn_.instrs.size()),
      local_ids_(module_.variables.size()),
      plan_(fn_.blocks.size()) {
  body_.reserve(size_t{fn_.instrs.size()} * 6);
}

void FunctionWriter::write() {
  const Id id = declarations_.function(function_);
  assembly_.name(id, function_ == module_.entry ? "main" : fn_.name);
  allow_variable_pointer(fn_.result);
  Words signature{type(fn_.result)};
  for (Value param : fn_.params) signature.push_back(type(fn_.type(param)));

  ir::Hint hint = ir::Hint::none;
  for (ir::Hint each : {ir::Hint::prefer, ir::Hint::avoid}) {
    if (function_ != module_.entry && style_.uses(Spelling::function_hints, word(each))) hint = each;
  }
  Words head;
  append_result(head, spv::Op::OpFunction, id,
                {signature[0], control_mask(hint), assembly_.type(spv::Op::OpTypeFunction, signature)});
  for (Value param : fn_.params) {
    const ir::Type of = fn_.type(param);
    ids_[param] = assembly_.fresh();
    append_result(head, spv::Op::OpFunctionParameter, ids_[param], {type(of)});
    if (!of.is_pointer()) continue;
    if (of.space > ir::Space::private_) allow_variable_pointer(of);
    // Nothing in the IR keeps two arguments apart.
    assembly_.decorate(ids_[param], spv::Decoration::Aliased);
    if (module_.types.pointee(of).space == ir::Space::global) {
      assembly_.decorate(ids_[param], spv::Decoration::AliasedPointer);
    }
  }
  describe_function(id);
  plan_blocks();
  write_arm(fn_.body);
  finish_body();

  constexpr size_t label_words = 2;
  body_.insert(body_.begin() + label_words, locals_.begin(), locals_.end());
  assembly_.add_function(head, body_, style_.uses(Spelling::callees_first));
}

void FunctionWriter::finish_body() {
  for (const auto& [position, source] : pending_phis_) {
    body_[position] = value(source);
    if (const auto last = last_labels_.find(body_[position + 1]); last != last_labels_.end())
      body_[position + 1] = last->second;
  }
  if (style_.uses(Spelling::reordered_blocks)) reorder_blocks();
  emit(spv::Op::OpFunctionEnd, {});
}

void FunctionWriter::plan_blocks() {
  std::vector<Block> successors;
  plan_[ir::first_block(fn_)].reachable = true;
  for (Block block : ir::blocks(fn_)) {
    BlockPlan& plan = plan_[block];
    const Node next = fn_[block].after;
    if (!plan.skipped && !plan.is_joined) plan.entry = plan.exit = assembly_.fresh();
    if (!plan.reachable) continue;
    if (fn_[next].kind == NodeKind::region) unsupported("a goto graph in Vulkan SPIR-V");
    // Without regions every edge but a loop's back edge leads forward.
    successors.clear();
    ir::append_successors(fn_, block, successors);
    for (Block successor : successors) plan_[successor].reachable = true;

    plan.exits = fn_[next].kind == NodeKind::if_ && is_conditional_exit(fn_, next) &&
                 (is_latch(fn_, next) || (style_.uses(Spelling::direct_exits) && fn_[next].hint == ir::Hint::none));
    const Node loop = loop_headed_by(fn_, block);
    if (loop != Node::none && style_.uses(Spelling::single_block_loops) && can_be_one_block(fn_, loop)) {
      plan.joins_next = true;
      plan_[fn_[fn_[loop].last].first] = {.entry = plan.entry, .exit = plan.exit, .reachable = true, .is_joined = true};
    } else if (loop != Node::none) {
      // A header's own terminator follows its OpLoopMerge, so it must be a branch that needs no other merge.
      const Op last = fn_.op(ir::terminator(fn_, block));
      if (!(last == Op::none || plan.exits) || !style_.uses(Spelling::work_in_loop_header))
        plan.exit = assembly_.fresh();
    }
    if (fn_[next].kind == NodeKind::if_) plan_if(next);
    if (fn_[next].kind == NodeKind::switch_ && style_.uses(Spelling::no_empty_arms)) plan_switch(next);
  }
}

void FunctionWriter::skip(Block block, Block branching) {
  plan_[block].skipped = true;
  plan_[block].exit = plan_[branching].exit;
}

void FunctionWriter::plan_if(Node node) {
  const ir::NodeData& data = fn_[node];
  if (plan_[data.before].exits) {
    skip(fn_[data.first].first, data.before);
    skip(fn_[data.last].first, data.before);
    // Only the block with the back edge may leave a continue construct.
    if (is_latch(fn_, node)) skip(data.after, data.before);
  } else if (style_.uses(Spelling::shared_merges) && can_share_merge(fn_, node) &&
             !plan_[fn_[ir::parent(fn_, data.after)].before].shares_merge) {
    plan_[data.before].shares_merge = true;
    skip(fn_[is_empty(fn_, data.last) ? data.last : data.first].first, data.before);
    skip(data.after, data.before);
  } else if (style_.uses(Spelling::no_empty_arms)) {
    // At most one, or a phi could not tell the two edges apart.
    const ir::Arm arm = is_empty(fn_, data.last) ? data.last : data.first;
    if (is_empty(fn_, arm)) skip(fn_[arm].first, data.before);
  }
}

// A case that only leaves names the merge block. As in an if, only one edge may lead there from the header.
void FunctionWriter::plan_switch(Node node) {
  if (fn_[ir::branch_of(fn_, node)].arm() == ir::Arm::none) return;
  for (ir::Arm arm : ir::arms(fn_, node)) {
    const ir::ArmData& data = fn_[arm];
    const bool is_fallen_into = data.prev != ir::Arm::none && ir::terminator(fn_, fn_[data.prev].last) == Value::none;
    if (!is_fallen_into && fn_.op(fn_[data.first].first) == Op::jump_leave) return skip(data.first, fn_[node].before);
  }
}

Id FunctionWriter::target(Block block) const {
  while (plan_[block].skipped) block = ir::sole_successor(fn_, block);
  return plan_[block].entry;
}

void FunctionWriter::write_arm(ir::Arm arm) {
  for (Block block : ir::top_blocks(fn_, arm)) {
    if (!plan_[block].reachable) return write_unreachable(block);
    if (!plan_[block].skipped) write_block(block);
    const Node node = fn_[block].after;
    if (node == Node::none) return;
    for (ir::Arm inner : ir::arms(fn_, node)) {
      if (fn_[node].kind == NodeKind::loop || plan_[fn_[inner].first].reachable) write_arm(inner);
    }
  }
}

void FunctionWriter::write_unreachable(Block block) {
  emit(spv::Op::OpLabel, {plan_[block].entry});
  const Node node = ir::parent(fn_, block);
  if (fn_[node].kind == NodeKind::loop && fn_[node].last == fn_[block].arm) {
    emit(spv::Op::OpBranch, {target(ir::first_block(fn_, node))});
  } else {
    emit(spv::Op::OpUnreachable, {});
  }
}

void FunctionWriter::write_block(Block block) {
  const BlockPlan& plan = plan_[block];
  const Node loop = loop_headed_by(fn_, block);
  if (!plan.is_joined) begin_block(plan.entry);
  pairs_.clear();
  for (Value phi : ir::phis(fn_, block)) write_phi(phi);
  if (plan.exit != plan.entry) {
    write_loop_merge(loop);
    emit(spv::Op::OpBranch, {plan.exit});
    begin_block(plan.exit);
  }
  // A loop's merge instruction must stay in its first block.
  splits_ = style_.uses(Spelling::split_blocks) && !plan.is_joined && (loop == Node::none || plan.exit != plan.entry);
  annotate_block(block);
  for (Value id : ir::instrs(fn_, block)) {
    if (fn_.op(id) == Op::phi || ir::is_terminator(fn_.op(id)) || merging_.is_absorbed(id)) continue;
    annotate_instruction(id);
    choose_fast_math(id);
    const Id result = write_instruction(id);
    choose_fast_math(Value::none);
    ids_[id] = perhaps_split(id, perhaps_copied(id, perhaps_expected(id, result)));
  }
  if (label_ != plan.exit) last_labels_[plan.exit] = label_;
  if (!plan.joins_next) write_terminator(block);
}

// The caller must write the phi next.
Words FunctionWriter::phi_operands(Value phi) {
  allow_variable_pointer(fn_.type(phi));
  Words operands{type(fn_.type(phi))};
  // The IR's order depends on past edits, and its text does not keep it. A test that is stored as text must give the
  // same SPIR-V again, so the style decides.
  std::vector<ir::Src> inputs(fn_.srcs(phi).begin(), fn_.srcs(phi).end());
  std::ranges::stable_sort(inputs, {}, [&](ir::Src input) { return plan_[input.pred()].exit; });
  if (style_.uses(Spelling::reversed_phis, inputs.size())) std::ranges::reverse(inputs);
  for (ir::Src src : inputs) {
    if (!plan_[src.pred()].reachable) continue;
    pending_phis_.push_back({body_.size() + 2 + operands.size(), src.value});
    operands.insert(operands.end(), {0, plan_[src.pred()].exit});
  }
  return operands;
}

void FunctionWriter::write_phi(Value phi) {
  Words operands = phi_operands(phi);
  // A loop has a back edge even if nothing reaches it.
  if (const Node loop = loop_headed_by(fn_, fn_[phi].block); loop != Node::none) {
    for (Block block : ir::top_blocks(fn_, fn_[loop].last)) {
      if (plan_[block].reachable) continue;
      operands.insert(operands.end(), {declarations_.undef(fn_.type(phi)), plan_[block].entry});
      break;
    }
  }
  ids_[phi] = compute(spv::Op::OpPhi, operands);
}

void FunctionWriter::write_loop_merge(Node loop) {
  const ir::NodeData& data = fn_[loop];
  Words operands{plan_[data.after].entry, plan_[fn_[data.last].first].entry, control_mask(data.hint)};
  if (data.hint == ir::Hint::none && style_.uses(Spelling::later_version) && style_.uses(Spelling::loop_controls)) {
    operands.back() = word(spv::LoopControlMask::PeelCount | spv::LoopControlMask::PartialCount);
    operands.insert(operands.end(), {1, 2});
  }
  emit(spv::Op::OpLoopMerge, operands);
}

void FunctionWriter::write_merge(Block block) {
  if (assembly_.is_kernel()) return;
  const BlockPlan& plan = plan_[block];
  const ir::NodeData& next = fn_[fn_[block].after];
  if (plan.is_joined || (loop_headed_by(fn_, block) != Node::none && plan.exit == plan.entry)) {
    write_loop_merge(ir::parent(fn_, block));
  } else if (fn_.op(fn_[block].last) == Op::branch && !plan.exits && !plan.shares_merge) {
    emit(spv::Op::OpSelectionMerge, {plan_[next.after].entry, control_mask(next.hint)});
  }
}

void FunctionWriter::write_terminator(Block block) {
  const Value last = ir::terminator(fn_, block);
  const Node node = fn_[block].after;
  if (fn_.op(last) == Op::branch) return fn_[node].kind == NodeKind::switch_ ? write_switch(node) : write_if(node);
  write_merge(block);
  if (fn_.op(last) == Op::jump_return && !fn_.srcs(last).empty()) {
    emit(spv::Op::OpReturnValue, {operand(last, 0)});
  } else if (fn_.op(last) == Op::unreachable && fn_.op(fn_[last].prev) == Op::discard) {
    const bool terminates = style_.uses(Spelling::terminate_invocation);
    if (terminates) {
      assembly_.require_extension("SPV_KHR_terminate_invocation");
      assembly_.require_of_device("", "VK_KHR_shader_terminate_invocation");
    }
    emit(terminates ? spv::Op::OpTerminateInvocation : spv::Op::OpKill, {});
  } else if (const Block next = ir::sole_successor(fn_, block); next != Block::none) {
    emit(spv::Op::OpBranch, {target(next)});
  } else {
    emit(fn_.op(last) != Op::unreachable && fn_.result.is_none() ? spv::Op::OpReturn : spv::Op::OpUnreachable, {});
  }
}

// A case that another falls into must follow it in the operands, so they go in the order of the arms.
void FunctionWriter::write_switch(Node node) {
  const Value branch = ir::branch_of(fn_, node);
  const ir::Arm otherwise = fn_[branch].arm();
  Words operands{operand(branch, 0), target(otherwise == ir::Arm::none ? fn_[node].after : fn_[otherwise].first)};
  for (ir::Arm arm : ir::arms(fn_, node)) {
    for (ir::Src label : fn_.srcs(branch).subspan(1)) {
      if (label.target() != arm) continue;
      declarations_.append_literal(operands, fn_.type(label.value), fn_[label.value].imm);
      operands.push_back(target(fn_[arm].first));
    }
  }
  if (fn_.type(fn_.operand(branch, 0)).bits == 64) wide_selectors_.push_back(operands[0]);
  write_merge(fn_[node].before);
  emit(spv::Op::OpSwitch, operands);
}

}  // namespace lockstep::spirv::writing
