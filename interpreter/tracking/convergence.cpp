#include "interpreter/tracking/convergence.h"

#include <algorithm>

#include "compiler/ir/query.h"

namespace lockstep::interpreter {
namespace {

using ir::Op;

bool is_uniform(const Machine& machine, Slot slot) {
  const auto lanes = machine.active();
  const uint64_t first = machine.get(slot, lanes.front());
  return std::all_of(lanes.begin(), lanes.end(), [&](uint32_t lane) { return machine.get(slot, lane) == first; });
}

}  // namespace

void Convergence::before(const Machine& machine, const Step& step) {
  const ir::Module& module = *machine.code().module;
  const Origin& here = machine.code().origins[machine.index_of_step(step)];
  has_met_ &= step.action == Action::subgroup || step.action == Action::alu || step.action == Action::copy;
  has_met_ |= step.op == Op::subgroup_barrier && step.offset == 0 && module.language == ir::Language::opencl;
  if (here.value == ir::Value::none) return;
  while (!calls_.empty() && calls_.back().callee != here.function) calls_.pop_back();
  if (machine.all_active()) {
    std::erase_if(unsettled_, [&](Construct construct) { return !is_inside(module, here, construct); });
  }

  const ir::Function& fn = module.functions[here.function];
  const ir::Instr& instr = fn[here.value];
  const bool chooses_case = instr.op == Op::branch && step.action == Action::alu;
  std::erase_if(switches_, [&](const Switch& one) { return !is_inside(module, here, one.construct); });
  if (step.action == Action::call) {
    calls_.push_back({here, instr.callee()});
  } else if (module.has(ir::Mode::maximal_reconvergence) && instr.op != Op::jump_goto) {
    if (chooses_case) enter_switch(machine, {here.function, fn[instr.block].after}, step.src[0]);
  } else if (chooses_case) {
    // A switch compares its selector with a label. Even lanes that go to one case need not go there together.
    if (!is_uniform(machine, step.src[0])) unsettle(module, {here.function, fn[instr.block].after});
  } else if ((instr.op == Op::jump_continue || instr.op == Op::jump_goto) && !are_all_together(machine)) {
    unsettle(module, {here.function, ir::jump_scope(fn, instr.block)});
  } else if (instr.op == Op::jump_return && !are_all_together(machine)) {
    unsettle(module, {here.function, ir::Node::none});
  }
}

bool Convergence::is_promised(const Machine& machine, std::span<const uint16_t> lanes) const {
  if (has_met_) return true;
  if (!machine.code().module->has(ir::Mode::maximal_reconvergence)) return are_all_together(machine);
  for (const Switch& one : switches_) {
    const auto differs = [&](uint32_t lane) { return one.selectors[lane] != one.selectors[lanes.front()]; };
    if (std::any_of(lanes.begin(), lanes.end(), differs)) return false;
  }
  return unsettled_.empty();
}

// There is a step for each label, and the first has all the lanes.
void Convergence::enter_switch(const Machine& machine, Construct construct, Slot selector) {
  if (switches_.empty() || switches_.back().construct != construct)
    switches_.push_back({construct, std::vector<uint64_t>(machine.invocations())});
  for (const uint32_t lane : machine.active()) switches_.back().selectors[lane] = machine.get(selector, lane);
}

// A function's body has no merge block, so the node around its call stands for it.
void Convergence::unsettle(const ir::Module& module, Construct construct) {
  for (auto call = calls_.rbegin(); construct.node == ir::Node::none && call != calls_.rend(); ++call) {
    const ir::Function& caller = module.functions[call->site.function];
    construct = {call->site.function, ir::parent(caller, caller[call->site.value].block)};
  }
  if (std::find(unsettled_.begin(), unsettled_.end(), construct) == unsettled_.end()) unsettled_.push_back(construct);
}

bool Convergence::is_inside(const ir::Module& module, const Origin& here, Construct construct) const {
  if (construct.node == ir::Node::none) return true;
  const auto is_made_there = [&](const Call& call) { return call.site.function == construct.function; };
  const auto call = std::find_if(calls_.begin(), calls_.end(), is_made_there);
  const Origin& place = call == calls_.end() ? here : call->site;
  if (place.function != construct.function) return false;
  const ir::Function& fn = module.functions[place.function];
  const ir::Block block = fn[place.value].block;
  // A switch's later comparisons are still in the block before it.
  const bool is_choosing = fn.op(place.value) == Op::branch && fn[block].after == construct.node;
  return is_choosing || ir::contains(fn, construct.node, block);
}

}  // namespace lockstep::interpreter
