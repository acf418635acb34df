// Gives the two sides of a copy one register, if neither is written while the other is live, and drops the copy.
//
// Only registers laid out by lane take part. A lane then sees its own writes alone, so its own liveness is all that
// counts, however the lanes diverge.
#include <numeric>

#include "compiler/eu/passes/passes.h"
#include "compiler/eu/program/liveness.h"

namespace lockstep::eu {
namespace {

class Sets {
 public:
  explicit Sets(uint32_t size) : parent_(size) { std::iota(parent_.begin(), parent_.end(), 0); }
  uint32_t find(uint32_t item) {
    while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
    return item;
  }
  void merge(uint32_t item, uint32_t into) { parent_[find(item)] = find(into); }

 private:
  std::vector<uint32_t> parent_;
};

bool is_coalescible(const PassContext& context, const MachineProgram& program, const Inst& inst) {
  const Operand &to = inst.dst, &from = inst.src[0];
  if (!is_plain_move(inst) || !is_raw_move(inst) || !is_register(to) || !is_register(from)) return false;
  if (writes_flag(inst) && !context.planted(Bug::coalesce_drops_cmod)) return false;
  // A register that is written without the mask changes in lanes that have left a loop, where its copy does not.
  const uint8_t pitch = program.registers[to.number].pitch;
  return pitch != 0 && pitch == program.registers[from.number].pitch && to.offset == from.offset &&
         pitch_of(to) == pitch_of(from);
}

class Coalescing {
 public:
  Coalescing(MachineProgram& program, const PassContext& context)
      : program_(program), context_(context), web_(program.register_count()), merged_(program.register_count()) {}

  bool run() {
    for (uint32_t at = 0; at < program_.size(); ++at) {
      if (is_coalescible(context_, program_, program_.code[at])) copies_.push_back(at);
    }
    if (copies_.empty()) return false;
    find_webs();
    find_conflicts();
    // Later copies first: those that end a loop's body cost the most.
    for (size_t i = copies_.size(); i-- > 0;) try_to_merge(program_.code[copies_[i]]);
    for (Inst& inst : program_.code) {
      rename(inst.dst);
      for (Operand& operand : inst.src) rename(operand);
    }
    return sweep(program_);
  }

 private:
  // Only registers that a chain of copies connects could ever be merged.
  void find_webs() {
    Sets connected(program_.register_count());
    for (uint32_t at : copies_) connected.merge(program_.code[at].dst.number, program_.code[at].src[0].number);
    for (uint32_t at : copies_) {
      const Inst& copy = program_.code[at];
      web_[copy.dst.number] = web_[copy.src[0].number] = connected.find(copy.dst.number);
    }
  }

  void find_conflicts() {
    Liveness liveness(program_);
    conflicts_.resize(program_.register_count());
    for (uint32_t block = 0; block < liveness.blocks().size(); ++block) {
      liveness.start_at_end(block);
      for (uint32_t at = liveness.blocks()[block].end; at-- > liveness.blocks()[block].begin;) {
        const Inst& inst = program_.code[at];
        if (is_register(inst.dst) && web_[inst.dst.number] != 0) add_conflicts(inst, liveness);
        liveness.step_back_over(inst);
      }
    }
  }

  void add_conflicts(const Inst& inst, const Liveness& liveness) {
    const uint32_t written = inst.dst.number, web = web_[written];
    const uint32_t equal = is_coalescible(context_, program_, inst) ? inst.src[0].number : written;
    const auto conflict = [&](uint32_t other) {
      if (web_[other] != web || other == written || other == equal) return;
      conflicts_[written].push_back(other);
      conflicts_[other].push_back(written);
    };
    for (uint32_t other : liveness.live()) conflict(other);
    if (!reads_blocks(inst)) return;
    for (const Operand& operand : inst.src) {
      if (is_register(operand)) conflict(operand.number);
    }
  }

  void try_to_merge(Inst& copy) {
    uint32_t kept = merged_.find(copy.dst.number), gone = merged_.find(copy.src[0].number);
    if (kept != gone) {
      if (conflicts_[gone].size() > conflicts_[kept].size()) std::swap(kept, gone);
      for (uint32_t other : conflicts_[gone]) {
        if (merged_.find(other) == kept) return;
      }
      conflicts_[kept].insert(conflicts_[kept].end(), conflicts_[gone].begin(), conflicts_[gone].end());
      merged_.merge(gone, kept);
      program_.registers[kept].variable = true;
    }
    copy = {};
  }

  void rename(Operand& operand) {
    if (is_register(operand)) operand.number = merged_.find(operand.number);
  }

  MachineProgram& program_;
  const PassContext& context_;
  std::vector<uint32_t> copies_;
  std::vector<uint32_t> web_;  // For each register, one that stands for its web; 0 if it is in no copy.
  std::vector<std::vector<uint32_t>> conflicts_;
  Sets merged_;
};

}  // namespace

bool coalesce_registers(MachineProgram& program, const PassContext& context) {
  return Coalescing(program, context).run();
}

}  // namespace lockstep::eu
