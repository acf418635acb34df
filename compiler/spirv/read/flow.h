// A function's control flow, and the two forms that it can take in the IR.
#pragma once

#include <span>
#include <vector>

#include "compiler/spirv/read/body.h"

namespace lockstep::spirv::reading {

// Blocks are numbered within their function; 0 is the entry.
class Graph {
 public:
  static constexpr uint32_t none = ~0U;

  Graph(const Index& index, Id function);

  uint32_t size() const { return count_; }
  const BasicBlock& operator[](uint32_t block) const { return index_.block(first_ + block); }
  uint32_t labelled(Id label) const;
  // In the order of the branch's operands, repeats included: for a switch, the default and then each case.
  std::span<const uint32_t> successors(uint32_t block) const {
    return std::span(edges_).subspan(first_edge_[block], first_edge_[block + 1] - first_edge_[block]);
  }
  uint64_t case_label(uint32_t block, uint32_t successor) const;
  bool is_reachable(uint32_t block) const { return visited_[block]; }
  const std::vector<uint32_t>& reverse_postorder() const { return order_; }

 private:
  uint32_t words_per_label(Instruction branch) const;
  void search();

  const Index& index_;
  uint32_t first_, count_;
  std::vector<uint32_t> edges_, first_edge_, order_;
  std::vector<uint8_t> visited_;
};

// Structured control flow as ifs, loops and switches. Returns false, leaving the body unusable, for the few legal
// shapes that a tree cannot hold, such as the arms of a selection that join ahead of its merge block.
bool read_as_tree(Body& body, const Graph& graph);

// Any control flow as one region, with an arm for each block. Always returns true.
bool read_as_region(Body& body, const Graph& graph);

// Translates a block's last instruction if that leaves the function.
void read_function_exit(Body& body, Instruction in);

}  // namespace lockstep::spirv::reading
