#include "compiler/spirv/read/flow.h"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep::spirv::reading {

Graph::Graph(const Index& index, Id function)
    : index_(index), first_(index.function(function).first_block), count_(index.function(function).block_count) {
  for (uint32_t block = 0; block < count_; ++block) {
    first_edge_.push_back(static_cast<uint32_t>(edges_.size()));
    const auto add_edge = [&](Id label) {
      edges_.push_back(labelled(label));
      if (edges_.back() == 0) reject("a branch goes to a function's first block");
    };
    const Instruction exit = (*this)[block].exit;
    if (exit.op() == spv::Op::OpBranch) add_edge(exit[1]);
    if (exit.op() == spv::Op::OpBranchConditional) {
      add_edge(exit[2]);
      add_edge(exit[3]);
    }
    if (exit.op() == spv::Op::OpSwitch) {
      const uint32_t step = words_per_label(exit) + 1;
      add_edge(exit[2]);
      for (uint32_t i = 2 + step; i < exit.size(); i += step) add_edge(exit[i]);
    }
  }
  first_edge_.push_back(static_cast<uint32_t>(edges_.size()));
  search();
}

uint32_t Graph::labelled(Id label) const {
  const uint32_t block = index_.block_number(label) - first_;
  if (block >= count_) reject(fmt::format("the block %{} is in another function", label));
  return block;
}

uint32_t Graph::words_per_label(Instruction branch) const {
  return index_.definition(index_.type_of(branch[1]), spv::Op::OpTypeInt)[2] > 32 ? 2 : 1;
}

uint64_t Graph::case_label(uint32_t block, uint32_t successor) const {
  const Instruction branch = (*this)[block].exit;
  const uint32_t words = words_per_label(branch), at = 3 + (successor - 1) * (words + 1);
  return branch[at] | (words == 2 ? uint64_t{branch[at + 1]} << 32 : 0);
}

// Successors are visited last to first, which leaves a `then` ahead of its `else`.
void Graph::search() {
  struct Visit {
    uint32_t block, remaining;
  };
  const auto visit = [&](uint32_t block) {
    visited_[block] = true;
    return Visit{block, static_cast<uint32_t>(successors(block).size())};
  };
  visited_.resize(count_);
  std::vector<Visit> path{visit(0)};
  while (!path.empty()) {
    if (path.back().remaining == 0) {
      order_.push_back(path.back().block);
      path.pop_back();
    } else if (const uint32_t next = successors(path.back().block)[--path.back().remaining]; !visited_[next]) {
      path.push_back(visit(next));
    }
  }
  std::reverse(order_.begin(), order_.end());
}

void read_function_exit(Body& body, Instruction in) {
  switch (in.op()) {
    case spv::Op::OpReturn: body.b.jump(Op::jump_return); return;
    case spv::Op::OpKill:
    case spv::Op::OpTerminateInvocation: body.b.emit(Op::discard, ir::no_type); [[fallthrough]];
    case spv::Op::OpUnreachable: body.b.jump(Op::unreachable); return;
    case spv::Op::OpReturnValue:
      body.b.emit(Op::jump_return, ir::no_type, {body.coerce(body.value(in[1]), body.fn.result)});
      return;
    default: unsupported(opcode_name(in.op()));
  }
}

}  // namespace lockstep::spirv::reading
