#include "interpreter/tracking/step_graph.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "compiler/analysis/lists.h"
#include "compiler/ir/walk.h"
#include "compiler/spirv/opencl_calls.h"

namespace lockstep::interpreter {
namespace {

bool is_constant(const Code& code, Slot slot) { return code.slots[slot].start == SlotData::Start::constant; }

// The condition of a branch, or the comparison before a switch's, if it is the same in every run.
std::optional<bool> fixed_condition(const Code& code, uint32_t index) {
  const Slot condition = code.steps[index].src[0];
  if (is_constant(code, condition)) return code.slots[condition].value != 0;
  if (index == 0) return std::nullopt;
  const Step& test = code.steps[index - 1];
  if (test.dst != condition || test.op != ir::Op::ieq || !is_constant(code, test.src[0]) ||
      !is_constant(code, test.src[1])) {
    return std::nullopt;
  }
  return code.slots[test.src[0]].value == code.slots[test.src[1]].value;
}

}  // namespace

std::vector<uint32_t> instruction_numbers(const Code& code) {
  const ir::Module& module = *code.module;
  Arena<ir::FunctionId, std::vector<uint32_t>> numbers(module.functions.size());
  uint32_t count = 0;
  for (const ir::FunctionId id : module.functions.ids()) {
    numbers[id].assign(module.functions[id].instrs.size(), no_instruction);
    for (const ir::Value value : ir::instrs(module.functions[id])) numbers[id][index_of(value)] = count++;
  }
  std::vector<uint32_t> of_steps;
  of_steps.reserve(code.origins.size());
  for (const Origin& origin : code.origins) of_steps.push_back(numbers[origin.function][index_of(origin.value)]);
  return of_steps;
}

StepGraph::StepGraph(const Code& code)
    : instructions_(instruction_numbers(code)), nodes_(code.steps.size()), slot_count_(code.slots.size()) {
  for (uint32_t i = 0; i < nodes_.size(); ++i) add_step(code, i);
  std::ranges::sort(definitions_);
  find_memories(code);
  find_enabled(code);
  find_own(code);
}

void StepGraph::add_step(const Code& code, uint32_t index) {
  const Step& step = code.steps[index];
  Node& node = nodes_[index];
  node.action = step.action;
  node.first_read = static_cast<uint32_t>(reads_.size());
  const auto append = [](std::vector<Slot>& to, const auto& slots) {
    std::ranges::copy_if(slots, std::back_inserter(to), [](Slot slot) { return slot != Slot::none; });
  };
  if (step.dst != Slot::none) definitions_.emplace_back(step.dst, index);
  if (step.action == Action::image) {
    const ImageAccess& access = code.image_accesses[step.offset];
    append(reads_, std::array{access.image, access.sampler, access.level, access.reference});
    for (const ImageAccess::Vector& vector : {access.coordinate, access.along_x, access.along_y})
      append(reads_, vector);
    if (step.op == ir::Op::image_store) append(node.sent, access.data);
    for (size_t c = 1; c < 4 && node.sent.empty() && access.data[c] != Slot::none; ++c)
      definitions_.emplace_back(access.data[c], index);
  } else if (step.action == Action::built_in) {
    append(reads_, code.built_in_calls[step.offset].operands);
  } else if (std::ranges::count(code.outputs, step.dst, &std::pair<uint32_t, Slot>::second) != 0) {
    node.sent = {step.src[0]};
  } else {
    append(reads_, step.src);
  }
  node.end_of_reads = static_cast<uint32_t>(reads_.size());
  if (step.action == Action::call) std::tie(node.from, node.to) = std::pair(step.target, step.limit);
  if (step.action == Action::jump || step.action == Action::jump_unless)
    std::tie(node.from, node.to) = std::minmax(index, step.target);
}

// Joins each pointer with those that it is made from, and each constant one with its area.
void StepGraph::find_memories(const Code& code) {
  const auto areas = static_cast<uint32_t>(code.areas.size());
  std::vector<uint32_t> parents(areas + slot_count_);
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](uint32_t at) {
    while (parents[at] != at) at = parents[at] = parents[parents[at]];
    return at;
  };
  const auto root_of = [&](Slot slot) {
    const uint64_t area = AreaPointer::area_of(code.slots[slot].value);
    return root(is_constant(code, slot) && area < areas ? static_cast<uint32_t>(area) : areas + index_of(slot));
  };
  for (const Step& step : code.steps) {
    if (step.action != Action::address && (step.action != Action::copy || code.slots[step.dst].bits != 64)) continue;
    const uint32_t a = root_of(step.dst), b = root_of(step.src[0]);
    parents[std::max(a, b)] = std::min(a, b);
  }
  memories_.resize(areas + 1);  // The last is all that is reached by a global address.
  for (uint32_t area = 0; area < areas; ++area)
    memories_[area].is_local = !code.areas[area].binding && !code.areas[area].unbound;
  for (uint32_t i = 0; i < nodes_.size(); ++i) {
    const Step& step = code.steps[i];
    if (!is_access(step)) continue;
    const uint64_t named = AreaPointer::area_of(step.offset);
    nodes_[i].memory = std::min(named < areas ? static_cast<uint32_t>(named) : root_of(step.src[0]), areas);
    if (step.action != Action::load) memories_[nodes_[i].memory].stores.push_back(i);
  }
}

void StepGraph::find_enabled(const Code& code) {
  std::vector<uint32_t> pending;
  const auto enable = [&](uint32_t index) {
    if (index < nodes_.size() && !std::exchange(nodes_[index].is_enabled, true)) pending.push_back(index);
  };
  enable(code.entry_begin);
  while (!pending.empty()) {
    const uint32_t index = pending.back();
    pending.pop_back();
    const Step& step = code.steps[index];
    const auto go_to = [&](uint32_t next) {
      if (next < nodes_.size() && code.origins[next].function == code.origins[index].function) enable(next);
    };
    if (step.action == Action::call && step.target != step.limit) enable(step.target);
    if (step.action == Action::jump_unless) {
      const std::optional<bool> condition = fixed_condition(code, index);
      if (!condition.value_or(false)) go_to(step.target);
      if (condition.value_or(true)) go_to(index + 1);
    } else {
      go_to(step.action == Action::jump ? step.target : index + 1);
    }
  }
}

// The functions that the entry point calls, other than by way of an OpenCL built-in.
void StepGraph::find_own(const Code& code) {
  const ir::Module& module = *code.module;
  Arena<ir::FunctionId, uint8_t> is_own(module.functions.size());
  is_own[module.entry] = true;
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (uint32_t i = 0; i < nodes_.size(); ++i) {
      nodes_[i].is_own = is_own[code.origins[i].function];
      if (!nodes_[i].is_own || nodes_[i].action != Action::call) continue;
      const auto callee = static_cast<ir::FunctionId>(code.steps[i].offset);
      if (!is_own[callee] && !spirv::opencl_call_of(module.functions[callee])) is_own[callee] = has_grown = true;
    }
  }
}

// The steps that some outputs depend on. Without `live`, those are all outputs, and a step that did not run may have
// done anything. With the slice that this gives, they are the decided outputs, and only what ran counts.
class StepGraph::Slice {
 public:
  Slice(const StepGraph& graph, const StepHistory& history, const Slice* live)
      : graph_(graph),
        history_(history),
        live_(live),
        steps_(graph.nodes_.size()),
        slots_(graph.slot_count_),
        memories_(graph.memories_.size()) {
    index_jumps();
    for (uint32_t i = 0; i < steps_.size(); ++i) {
      if (is_root(i)) add(i);
    }
    if (live) std::ranges::for_each(history.decided_sent, [&](Slot slot) { add(slot); });
    for (uint32_t i = 0; live && i < steps_.size(); ++i) {
      if (live->has(i) && !history.executed[i]) add_jumps_over(i);  // Skipping a live step is seen too.
    }
    while (!pending_.empty()) follow_next();
  }

  bool has(uint32_t step) const { return steps_[step] != 0; }

 private:
  enum class Stores : uint8_t { none, that_did_not_run, all };

  bool is_root(uint32_t step) const {
    const Node& node = graph_.nodes_[step];
    if (node.action == Action::barrier || node.action == Action::discard) return true;
    if (history_.executed[step] || live_)
      return history_.outputs[step] >= (live_ ? StepHistory::Output::decided : StepHistory::Output::undecided);
    const bool stores = node.action == Action::store || node.action == Action::atomic;
    return !node.sent.empty() || (stores && !graph_.memories_[node.memory].is_local);
  }

  void add(uint32_t step) {
    if ((!live_ || history_.executed[step]) && !std::exchange(steps_[step], 1)) pending_.push_back(step);
  }

  void add(Slot slot) {
    if (std::exchange(slots_[index_of(slot)], 1)) return;
    const auto& all = graph_.definitions_;
    for (auto at = std::ranges::lower_bound(all, std::pair(slot, 0U)); at != all.end() && at->first == slot; ++at)
      add(at->second);
  }

  void follow_next() {
    const uint32_t step = pending_.back();
    pending_.pop_back();
    add_jumps_over(step);
    const Node& node = graph_.nodes_[step];
    for (uint32_t i = node.first_read; i < node.end_of_reads; ++i) add(graph_.reads_[i]);
    for (const uint32_t store : history_.stores_read[step]) add(store);
    if (live_) return;
    for (const Slot slot : node.sent) add(slot);
    if (node.action != Action::load && node.action != Action::atomic) return;
    const Stores wanted = history_.executed[step] ? Stores::that_did_not_run : Stores::all;
    if (memories_[node.memory] >= wanted) return;
    memories_[node.memory] = wanted;
    for (const uint32_t store : graph_.memories_[node.memory].stores) {
      if (wanted == Stores::all || !history_.executed[store]) add(store);
    }
  }

  // The steps are the leaves of a binary tree, and each jump is listed at the few nodes that make up its range.
  void index_jumps() {
    const auto count = static_cast<uint32_t>(steps_.size());
    analysis::Lists<uint32_t, uint32_t>::Entries entries;
    for (uint32_t i = 0; i < count; ++i) {
      for (uint32_t from = count + graph_.nodes_[i].from, to = count + graph_.nodes_[i].to; from < to;
           from /= 2, to /= 2) {
        if (from % 2 != 0) entries.emplace_back(from++, i);
        if (to % 2 != 0) entries.emplace_back(--to, i);
      }
    }
    jumps_ = {2 * count, entries};
    has_added_jumps_.resize(size_t{2} * count);
  }

  // A jump or a call matters if a step that it passes over or runs does.
  void add_jumps_over(uint32_t step) {
    for (auto at = static_cast<uint32_t>(steps_.size()) + step; at != 0 && !std::exchange(has_added_jumps_[at], 1);
         at /= 2) {
      for (const uint32_t jump : jumps_[at]) add(jump);
    }
  }

  const StepGraph& graph_;
  const StepHistory& history_;
  const Slice* live_;
  std::vector<uint8_t> steps_, slots_;
  std::vector<Stores> memories_;
  analysis::Lists<uint32_t, uint32_t> jumps_;
  std::vector<uint8_t> has_added_jumps_;
  std::vector<uint32_t> pending_;
};

Footprint StepGraph::footprint(const StepHistory& history, bool has_ended_well) const {
  Footprint footprint;
  const auto mark = [&](uint8_t with, const auto& applies) {
    for (uint32_t step = 0; step < nodes_.size(); ++step) {
      const uint32_t instruction = instructions_[step];
      if (instruction == no_instruction || !applies(step)) continue;
      if (instruction >= footprint.marks.size()) footprint.marks.resize(size_t{instruction} + 1);
      footprint.marks[instruction] |= with;
    }
  };
  mark(Footprint::counted, [&](uint32_t step) { return nodes_[step].is_own; });
  mark(Footprint::enabled, [&](uint32_t step) { return nodes_[step].is_enabled; });
  mark(Footprint::executed, [&](uint32_t step) { return history.executed[step] != 0; });
  if (!has_ended_well) return footprint;

  const Slice live(*this, history, nullptr), observed(*this, history, &live);
  // An instruction is dead only if all its steps are.
  mark(Footprint::dead, [&](uint32_t step) { return live.has(step); });
  for (uint8_t& marks : footprint.marks) marks ^= marks & Footprint::counted ? Footprint::dead : 0;
  mark(Footprint::observed, [&](uint32_t step) { return observed.has(step); });
  return footprint;
}

}  // namespace lockstep::interpreter
