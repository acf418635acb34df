// Any graph as a region. Lanes wait for the earliest arm, so the order of the arms decides where they meet again: it
// is a reverse postorder in which the blocks of each cycle are adjacent, so that a loop ends for all before any goes
// on. A block still follows its dominators there, and so a value is read after its definition.
#include <algorithm>

#include "compiler/spirv/read/flow.h"

namespace lockstep::spirv::reading {
namespace {

// Kosaraju's algorithm splits a range into strongly connected components, in topological order. The rest of each
// component, without its first block, is then split in turn.
std::vector<uint32_t> order_arms(const Graph& graph) {
  std::vector<uint32_t> order = graph.reverse_postorder();
  std::vector<std::vector<uint32_t>> predecessors(graph.size());
  for (const uint32_t block : order) {
    for (const uint32_t successor : graph.successors(block)) predecessors[successor].push_back(block);
  }
  std::vector<uint32_t> component(graph.size(), Graph::none), pending;
  std::vector<std::span<uint32_t>> ranges{order};
  while (!ranges.empty()) {
    const std::span<uint32_t> range = ranges.back();
    ranges.pop_back();
    for (const uint32_t block : range) component[block] = 0;
    uint32_t count = 0;
    for (const uint32_t head : range) {
      if (component[head] != 0) continue;
      component[head] = ++count;
      for (pending = {head}; !pending.empty();) {
        const uint32_t block = pending.back();
        pending.pop_back();
        for (const uint32_t pred : predecessors[block]) {
          if (component[pred] != 0) continue;
          component[pred] = count;
          pending.push_back(pred);
        }
      }
    }
    std::stable_sort(range.begin(), range.end(), [&](uint32_t a, uint32_t b) { return component[a] < component[b]; });
    for (size_t first = 0, end = 0; first < range.size(); first = end) {
      while (end < range.size() && component[range[end]] == component[range[first]]) ++end;
      if (end - first > 2) ranges.push_back(range.subspan(first + 1, end - first - 1));
    }
  }
  return order;
}

void read_branch(Body& body, const Graph& graph, uint32_t block, const std::vector<ir::Arm>& arms) {
  ir::Builder& b = body.b;
  const Instruction exit = graph[block].exit;
  const auto targets = graph.successors(block);
  const auto go_to = [&](uint32_t target) {
    body.continue_from(graph[block]);
    b.jump(Op::jump_goto, arms[target]);
  };
  if (targets.empty()) return read_function_exit(body, exit);
  if (exit.op() == spv::Op::OpBranchConditional) {
    const ir::Node node = b.begin_if(body.number(exit[1]));
    go_to(targets[0]);
    b.begin_else(node);
    return go_to(targets[1]);
  }
  // A goto cannot leave a switch node, so the cases are tested one by one.
  for (uint32_t i = 1; i < targets.size(); ++i) {
    const ir::Node node = b.begin_if(b.alu_imm(Op::ieq, body.number(exit[1]), graph.case_label(block, i)));
    go_to(targets[i]);
    b.end(node);
  }
  go_to(targets[0]);
}

}  // namespace

bool read_as_region(Body& body, const Graph& graph) {
  if (graph.successors(0).empty()) {
    body.read_block(graph[0]);
    read_function_exit(body, graph[0].exit);
    return true;
  }
  const std::vector<uint32_t> order = order_arms(graph);
  const ir::Node region = body.b.begin_region();
  std::vector<ir::Arm> arms(graph.size());
  for (const uint32_t block : order) arms[block] = ir::add_arm(body.fn, region);
  for (const uint32_t block : order) {
    body.b.enter(arms[block]);
    body.read_block(graph[block]);
    read_branch(body, graph, block, arms);
  }
  body.b.end(region);
  body.b.jump(Op::unreachable);
  return true;
}

}  // namespace lockstep::spirv::reading
