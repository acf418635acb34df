#include "compiler/eu/program/blocks.h"

#include "compiler/analysis/reach.h"

namespace lockstep::eu {

std::vector<BasicBlock> find_blocks(const MachineProgram& program) {
  std::vector<BasicBlock> blocks;
  std::vector<uint32_t> block_of_label(program.labels);
  for (uint32_t i = 0; i < program.size(); ++i) {
    const uint32_t label = program.code[i].jip;
    if (i == 0 || label != 0 || program.code[i - 1].uip != 0) {
      block_of_label[label] = static_cast<uint32_t>(blocks.size());
      blocks.push_back({.begin = i});
    }
    blocks.back().end = i + 1;
  }
  for (uint32_t index = 0; index + 1 < blocks.size(); ++index) {
    BasicBlock& block = blocks[index];
    const Inst& last = program.code[block.end - 1];
    if (last.uip == 0 || is_predicated(last)) block.exits[block.exit_count++] = index + 1;
    if (last.uip != 0) block.exits[block.exit_count++] = block_of_label[last.uip];
  }
  return blocks;
}

WaysBack::WaysBack(const std::vector<BasicBlock>& blocks) {
  const auto count = static_cast<uint32_t>(blocks.size());
  analysis::Lists<uint32_t, uint32_t>::Entries edges;
  edges.reserve(2 * blocks.size());
  for (uint32_t block = 0; block < count; ++block) {
    for (uint32_t next : blocks[block].successors()) edges.emplace_back(next, block);
  }
  predecessors = {count, edges};
  earliest = analysis::earliest_reachable(count, [&](uint32_t block, const auto& visit) {
    for (uint32_t pred : predecessors[block]) visit(pred);
  });
}

}  // namespace lockstep::eu
