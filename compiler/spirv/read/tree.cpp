// Structured control flow as the IR's tree. A walk follows the branches from the entry, and at each one asks whether
// the target is where the current arm falls to, a place that a jump reaches, or more of the same arm. Every block is
// read once; meeting one again means that the graph is no tree.
#include <algorithm>
#include <map>

#include "compiler/spirv/read/flow.h"

namespace lockstep::spirv::reading {
namespace {

constexpr uint32_t none = Graph::none;
constexpr unsigned max_depth = 500;

struct Scope {
  uint32_t end = none;  // Where the arm falls to.
  uint32_t break_to = none, continue_to = none, leave_to = none;
  unsigned depth = 0;

  Scope inner(uint32_t new_end) const { return {new_end, break_to, continue_to, leave_to, depth + 1}; }
  Op jump_to(uint32_t block) const {
    if (block == break_to) return Op::jump_break;
    if (block == continue_to) return Op::jump_continue;
    return block == leave_to ? Op::jump_leave : Op::none;
  }
};

struct Case {
  uint32_t block = none;
  std::vector<uint64_t> labels;
  bool is_default = false;
  uint32_t falls_to = none;  // Another case, by its position.
  bool fallen_into = false;
};

struct Cases : std::vector<Case> {
  std::map<uint32_t, uint32_t> positions;  // By block.
};

// The two lowest bits mean the same for a loop and a selection.
ir::Hint hint_of(uint32_t control) {
  return control & 2 ? ir::Hint::avoid : control & 1 ? ir::Hint::prefer : ir::Hint::none;
}

class TreeReader {
 public:
  TreeReader(Body& body, const Graph& graph)
      : body_(body), b_(body.b), graph_(graph), read_(graph.size()), searched_(graph.size()) {}

  bool run() {
    follow(0, {});
    return fits_;
  }

 private:
  // Takes an edge to `block` and reads on to the end of the arm.
  void follow(uint32_t block, const Scope& scope) {
    while (block != none && block != scope.end && fits_) {
      if (const Op jump = scope.jump_to(block); jump != Op::none) {
        b_.jump(jump);
        return;
      }
      fits_ = !std::exchange(read_[block], true) && scope.depth < max_depth;
      if (!fits_) return;
      block = graph_[block].merge.op() == spv::Op::OpLoopMerge ? read_loop(block, scope) : read_block(block, scope);
    }
  }

  // These return the block that comes next in the arm, or none at its end.
  uint32_t read_block(uint32_t block, const Scope& scope) {
    const BasicBlock& source = graph_[block];
    body_.read_block(source);
    const bool selects = source.merge.op() == spv::Op::OpSelectionMerge;
    const uint32_t merge = selects ? graph_.labelled(source.merge[1]) : none;
    switch (source.exit.op()) {
      case spv::Op::OpBranch: return graph_.successors(block)[0];
      case spv::Op::OpBranchConditional: return selects ? read_if(block, merge, scope) : read_exit_test(block, scope);
      case spv::Op::OpSwitch: return read_switch(block, merge, scope);
      default: read_function_exit(body_, source.exit); return none;
    }
  }

  uint32_t after(ir::Node node, uint32_t merge) {
    b_.end(node);
    if (graph_.is_reachable(merge)) return merge;
    b_.jump(Op::unreachable);
    return none;
  }

  uint32_t read_loop(uint32_t header, const Scope& scope) {
    const Instruction declaration = graph_[header].merge;
    const uint32_t merge = graph_.labelled(declaration[1]), latch = graph_.labelled(declaration[2]);
    const ir::Node loop = b_.begin_loop();
    body_.fn[loop].hint = hint_of(declaration[3]);
    const Scope inside{latch, merge, latch, none, scope.depth + 1};
    follow(read_block(header, inside), inside);
    b_.begin_continue(loop);
    if (graph_.is_reachable(latch)) follow(latch, {header, merge, none, none, scope.depth + 1});
    return after(loop, merge);
  }

  // Each arm follows its own target, or stays empty for none.
  ir::Node read_arms(uint32_t block, uint32_t if_true, uint32_t if_false, const Scope& scope) {
    const ir::Node node = b_.begin_if(body_.number(graph_[block].exit[1]));
    body_.continue_from(graph_[block]);
    follow(if_true, scope);
    b_.begin_else(node);
    body_.continue_from(graph_[block]);
    follow(if_false, scope);
    b_.end(node);
    return node;
  }

  uint32_t read_if(uint32_t block, uint32_t merge, const Scope& scope) {
    const auto targets = graph_.successors(block);
    const ir::Node node = read_arms(block, targets[0], targets[1], scope.inner(merge));
    body_.fn[node].hint = hint_of(graph_[block].merge[2]);
    return after(node, merge);
  }

  // A conditional branch without a merge block: at least one way leaves a construct.
  uint32_t read_exit_test(uint32_t block, const Scope& scope) {
    const auto targets = graph_.successors(block);
    if (targets[0] == targets[1]) return targets[0];
    for (const unsigned side : {0U, 1U}) {
      const uint32_t out = targets[side], on = targets[1 - side];
      // Where both ways could be jumps, the one that the arm falls to anyway needs none.
      if (scope.jump_to(out) == Op::none || (out == scope.end && scope.jump_to(on) != Op::none)) continue;
      read_arms(block, side == 0 ? out : none, side == 1 ? out : none, scope.inner(none));
      body_.continue_from(graph_[block]);
      return on;
    }
    read_arms(block, targets[0], targets[1], scope.inner(scope.end));
    if (scope.end == none) b_.jump(Op::unreachable);
    return none;
  }

  Cases cases_of(uint32_t block, uint32_t merge) {
    const auto targets = graph_.successors(block);
    Cases cases;
    for (uint32_t n = 1; n <= targets.size(); ++n) {
      const auto i = static_cast<uint32_t>(n % targets.size());  // The default comes last.
      if (targets[i] == merge && targets[0] == merge) continue;
      const auto [known, is_new] = cases.positions.emplace(targets[i], cases.size());
      Case* const found = is_new ? &cases.emplace_back(Case{targets[i]}) : &cases[known->second];
      if (i == 0) {
        found->is_default = true;
      } else {
        found->labels.push_back(graph_.case_label(block, i));
        if (body_.translation.plants.planted(Bug::case_label_32_bit)) found->labels.back() &= UINT32_MAX;
      }
    }
    return cases;
  }

  // Only the top level of a case can fall through, so the search steps over the constructs inside it.
  void find_fall_through(Cases& cases, Case& from, const Scope& scope) {
    std::vector<uint32_t> pending{from.block};
    while (!pending.empty()) {
      const uint32_t block = pending.back();
      pending.pop_back();
      if (scope.jump_to(block) != Op::none || !graph_.is_reachable(block)) continue;
      if (const auto to = cases.positions.find(block); to != cases.positions.end() && block != from.block) {
        if (!std::exchange(cases[to->second].fallen_into, true)) from.falls_to = to->second;
        return;
      }
      if (std::exchange(searched_[block], true)) continue;
      if (graph_[block].merge.op() != spv::Op::OpNop) {
        pending.push_back(graph_.labelled(graph_[block].merge[1]));
      } else {
        pending.insert(pending.end(), graph_.successors(block).begin(), graph_.successors(block).end());
      }
    }
  }

  uint32_t read_switch(uint32_t block, uint32_t merge, const Scope& scope) {
    if (merge == none) {
      fits_ = false;
      return none;
    }
    Scope inside = scope.inner(none);
    inside.leave_to = merge;
    Cases cases = cases_of(block, merge);
    if (cases.empty()) return merge;
    for (Case& one : cases) find_fall_through(cases, one, inside);

    const ir::Node node = b_.begin_switch(body_.number(graph_[block].exit[1]));
    body_.fn[node].hint = hint_of(graph_[block].merge[2]);
    size_t placed = 0;
    for (const Case& first : cases) {
      for (const Case* one = first.fallen_into ? nullptr : &first; one; ++placed) {
        const Case* next = one->falls_to == none ? nullptr : &cases[one->falls_to];
        b_.begin_case(node, one->labels, one->is_default);
        if (!one->fallen_into) body_.continue_from(graph_[block]);
        inside.end = next ? next->block : none;
        follow(one->block, inside);
        one = next;
      }
    }
    // Cases that fall through in a circle.
    if (placed != cases.size()) {
      fits_ = false;
      return none;
    }
    return after(node, merge);
  }

  Body& body_;
  ir::Builder& b_;
  const Graph& graph_;
  std::vector<uint8_t> read_, searched_;
  bool fits_ = true;
};

}  // namespace

bool read_as_tree(Body& body, const Graph& graph) { return TreeReader(body, graph).run(); }

}  // namespace lockstep::spirv::reading
