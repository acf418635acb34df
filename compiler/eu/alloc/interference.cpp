#include "compiler/eu/alloc/interference.h"

#include <algorithm>

#include "compiler/eu/alloc/allocation.h"
#include "compiler/eu/program/liveness.h"

namespace lockstep::eu {
namespace {

// An instruction on two registers runs as two halves, and the first must not overwrite what the second reads. A send
// or a gather may write before it has read everything.
bool writes_before_reading(const Inst& inst, unsigned i, bool minds_halves) {
  if (reads_blocks(inst)) return true;
  return minds_halves && (written_by(inst).registers() > 1 || read_by(inst, i).registers() > 1);
}

class GraphBuilder {
 public:
  GraphBuilder(const MachineProgram& program, const PassContext& context)
      : program_(program),
        minds_halves_(program.simd() > 8 || !context.planted(Bug::ra_compressed_overlap)),
        liveness_(program, context.plants),
        rank_(program.register_count()) {}

  Interference build() {
    rank_and_weigh();
    edges_.reserve(size_t{16} * program_.size());
    for (uint32_t block = 0; block < liveness_.blocks().size(); ++block) add_edges(block);
    graph_.earlier_neighbours = {program_.register_count(), edges_};
    return std::move(graph_);
  }

 private:
  std::vector<int32_t> loop_depths() const {
    const std::vector<BasicBlock>& blocks = liveness_.blocks();
    std::vector<int32_t> depths(blocks.size() + 1);
    for (uint32_t block = 0; block < blocks.size(); ++block) {
      for (uint32_t next : blocks[block].successors()) {
        if (next > block) continue;
        ++depths[next];
        --depths[block + 1];
      }
    }
    for (size_t block = 1; block < depths.size(); ++block) depths[block] += depths[block - 1];
    return depths;
  }

  // A register's spill cost is its number of accesses, weighted by loop depth, divided by the length of its range.
  void rank_and_weigh() {
    const std::vector<int32_t> depths = loop_depths();
    std::vector<uint32_t> first(program_.register_count()), last(program_.register_count());
    graph_.spill_cost.resize(program_.register_count());
    for (uint32_t block = 0; block < liveness_.blocks().size(); ++block) {
      const auto weight = static_cast<float>(1 << 2 * std::min(depths[block], 8));
      for (uint32_t at = liveness_.blocks()[block].begin; at < liveness_.blocks()[block].end; ++at) {
        const Inst& inst = program_.code[at];
        for (const Operand* operand : {&inst.src[0], &inst.src[1], &inst.src[2], &inst.dst}) {
          const uint32_t number = operand->number;
          if (!is_register(*operand) || number == payload_register) continue;
          if (rank_[number] == 0) {
            graph_.order.push_back(number);
            rank_[number] = static_cast<uint32_t>(graph_.order.size());
            first[number] = at;
          }
          last[number] = at;
          graph_.spill_cost[number] += weight;
        }
      }
    }
    for (uint32_t number : graph_.order)
      graph_.spill_cost[number] /= static_cast<float>(last[number] - first[number] + 1);
  }

  void add_edge(uint32_t a, uint32_t b) {
    const bool later = rank_[a] > rank_[b];
    if (a != b) edges_.push_back({later ? a : b, later ? b : a});
  }

  void add_edges(uint32_t block) {
    liveness_.parked_in(block, parked_);
    liveness_.start_at_end(block);
    for (uint32_t at = liveness_.blocks()[block].end; at-- > liveness_.blocks()[block].begin;) {
      const Inst& inst = program_.code[at];
      // The graph grows with the square of what is live, so it is not built for a program that cannot fit.
      if (liveness_.live_size() > hardware_registers)
        require_room_for_spills(liveness_.live_size() - hardware_registers);
      if (is_register(inst.dst)) add_edges(inst);
      // The two payloads may never overlap. Liveness does not ensure that in code that no lane reaches.
      if (inst.op == Opcode::sends && inst.src[0].number != payload_register &&
          inst.src[1].number != payload_register) {
        add_edge(inst.src[0].number, inst.src[1].number);
      }
      liveness_.step_back_over(inst);
    }
  }

  void add_edges(const Inst& inst) {
    const uint32_t written = inst.dst.number;
    if (!liveness_.continues_value(inst)) {
      for (uint32_t other : liveness_.live()) add_edge(written, other);
      for (uint32_t other : parked_) {
        if (!liveness_.is_live(other)) add_edge(written, other);
      }
    }
    for (unsigned i = 0; i < inst.src.size(); ++i) {
      const Operand& operand = inst.src[i];
      if (is_register(operand) && operand.number != payload_register && writes_before_reading(inst, i, minds_halves_)) {
        add_edge(written, operand.number);
      }
    }
  }

  const MachineProgram& program_;
  bool minds_halves_;  // With eight lanes too, since 64-bit values take two registers.
  Liveness liveness_;
  std::vector<uint32_t> rank_;  // From 1, by first mention.
  std::vector<uint32_t> parked_;
  analysis::Lists<uint32_t, uint32_t>::Entries edges_;
  Interference graph_;
};

}  // namespace

Interference find_interference(const MachineProgram& program, const PassContext& context) {
  return GraphBuilder(program, context).build();
}

}  // namespace lockstep::eu
