// How the steps of decoded code depend on each other, and from that which of them could have changed a run's results.
// All executions of a step are taken together, so a function that is called from two places joins what both depend on.
#pragma once

#include <vector>

#include "interpreter/ir/code.h"
#include "interpreter/tracking/footprint.h"

namespace lockstep::interpreter {

inline constexpr uint32_t no_instruction = ~0U;

// For each step, its instruction's place in a `Footprint`.
std::vector<uint32_t> instruction_numbers(const Code& code);

// What a run adds to the graph. The first three are by step.
struct StepHistory {
  enum class Output : uint8_t { none, undecided, decided };

  std::vector<uint8_t> executed;
  std::vector<std::vector<uint32_t>> stores_read;
  std::vector<Output> outputs;     // What a store has left in a buffer, or a step has sent to an image or a stage.
  std::vector<Slot> decided_sent;  // Of `StepGraph::sent`.
};

class StepGraph {
 public:
  explicit StepGraph(const Code& code);  // It keeps no reference.

  // The values that a step sends to an image, or to the next stage of a draw.
  const std::vector<Slot>& sent(uint32_t step) const { return nodes_[step].sent; }

  // A run that has not ended well says only what it has executed.
  Footprint footprint(const StepHistory& history, bool has_ended_well) const;

 private:
  class Slice;

  struct Node {
    Action action = Action::alu;
    bool is_enabled = false, is_own = false;
    uint32_t from = 0, to = 0;  // The steps that a jump passes over, or that a call runs.
    uint32_t memory = 0;        // Of an access, its entry in `memories_`.
    uint32_t first_read = 0, end_of_reads = 0;
    std::vector<Slot> sent;
  };
  // Variables that one pointer may reach are one memory.
  struct Variables {
    bool is_local = false;
    std::vector<uint32_t> stores;
  };

  void add_step(const Code& code, uint32_t index);
  void find_memories(const Code& code);
  void find_enabled(const Code& code);
  void find_own(const Code& code);

  std::vector<uint32_t> instructions_;
  std::vector<Node> nodes_;
  std::vector<Slot> reads_;
  std::vector<std::pair<Slot, uint32_t>> definitions_;  // Sorted.
  std::vector<Variables> memories_;
  uint32_t slot_count_;
};

}  // namespace lockstep::interpreter
