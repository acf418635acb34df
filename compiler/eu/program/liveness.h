// Which virtual registers hold values that will be read.
//
// A register is *live* for the lanes that are executing, by the usual data flow on one lane's graph. It is *parked* in
// a block if lanes that wait elsewhere while the block runs will read it: those in the other arm of an if, and those
// that have left a loop. A masked write spares them only if it goes to that same register, so nothing else may share
// its place.
#pragma once

#include "compiler/bugs.h"
#include "compiler/eu/program/blocks.h"
#include "compiler/eu/program/effects.h"

namespace lockstep::eu {

class Liveness {
 public:
  explicit Liveness(const MachineProgram& program, const Plants& plants = {});

  const std::vector<BasicBlock>& blocks() const { return blocks_; }
  void parked_in(uint32_t block, std::vector<uint32_t>& numbers) const;

  // The live registers, from the end of a block back to its start.
  void start_at_end(uint32_t block);
  void step_back_over(const Inst& inst);
  std::span<const uint32_t> live() const { return live_; }
  bool is_live(uint32_t number) const { return live_parts_[number] != 0; }
  // Whether it only adds to a value that an earlier write of this block began.
  bool continues_value(const Inst& inst) const;
  uint32_t live_size() const { return live_size_; }  // In hardware registers.

 private:
  static constexpr uint32_t local = ~0U;

  // Of the registers that cross blocks, 64 neighbours. A block lists only the groups with a member, so a long program
  // needs no table of all blocks by all registers.
  struct Group {
    uint32_t index;
    uint64_t members;
  };
  // A read of what the block has not written, or all its writes of one register.
  struct Access {
    uint32_t block, number;
    uint64_t parts;
  };
  class Solver;

  bool crosses_blocks(uint32_t number) const { return global_index_[number] != local; }

  // Several writes may make up one value, so within a block each register is followed in up to 64 parts.
  uint64_t parts_read(const Inst& inst, unsigned i) const;
  uint64_t parts_killed(const Inst& inst) const;
  void set_live_parts(uint32_t number, uint64_t parts);

  void summarize_blocks(std::vector<Access>& exposed, std::vector<Access>& writes);
  template <class Visit>
  void for_each_member(std::span<const Group> groups, Visit visit) const;

  const MachineProgram& program_;
  std::vector<BasicBlock> blocks_;
  std::vector<uint64_t> parts_ever_read_;
  std::vector<uint32_t> global_index_, globals_;  // Of the registers that cross blocks.
  analysis::Lists<uint32_t, Group> live_out_, parked_;

  std::vector<uint64_t> live_parts_;
  std::vector<uint32_t> live_, position_;
  uint32_t live_size_ = 0;
};

}  // namespace lockstep::eu
