#include "compiler/eu/program/liveness.h"

#include <algorithm>
#include <queue>

namespace lockstep::eu {
namespace {

// A part is 2^scale bytes.
unsigned part_scale(const VirtualRegister& reg) { return std::bit_width((reg.size - 1U) / 2); }

}  // namespace

// Solves the data flow for one group at a time, and visits only the blocks where a member is live.
class Liveness::Solver {
 public:
  Solver(Liveness& owner, const Plants& plants)
      : owner_(owner), blocks_(owner.blocks_), back_(blocks_), rows_(blocks_.size()) {
    find_waits(plants);
  }

  void run(const std::vector<Access>& exposed, const std::vector<Access>& writes) {
    const auto groups = static_cast<uint32_t>((owner_.globals_.size() + 63) / 64);
    const auto reads_of = by_group(exposed, groups), writes_of = by_group(writes, groups);
    analysis::Lists<uint32_t, Group>::Entries live_out, parked;
    for (uint32_t group = 0; group < groups; ++group) {
      spread_reads(reads_of[group], note_writes(writes_of[group]));
      spread_writes(writes_of[group]);
      park();
      for (uint32_t block : touched_) {
        const Row row = std::exchange(rows_[block], {});
        if (const uint64_t out = row.out & (row.defined | row.written)) live_out.emplace_back(block, Group{group, out});
        if (row.parked != 0) parked.emplace_back(block, Group{group, row.parked});
      }
      touched_.clear();
    }
    owner_.live_out_ = {count(), live_out};
    owner_.parked_ = {count(), parked};
  }

 private:
  struct Row {
    uint64_t written = 0, killed = 0, in = 0, out = 0, parked = 0;
    uint64_t defined = 0;  // Those of `in` that some write reaches.
    bool is_touched = false, is_pending = false;
  };

  uint32_t count() const { return static_cast<uint32_t>(blocks_.size()); }
  uint64_t bit_of(const Access& access) const { return uint64_t{1} << owner_.global_index_[access.number] % 64; }

  Row& touch(uint32_t block) {
    if (!std::exchange(rows_[block].is_touched, true)) touched_.push_back(block);
    return rows_[block];
  }

  analysis::Lists<uint32_t, Access> by_group(const std::vector<Access>& accesses, uint32_t groups) const {
    analysis::Lists<uint32_t, Access>::Entries entries;
    for (const Access& access : accesses) {
      if (owner_.crosses_blocks(access.number)) entries.emplace_back(owner_.global_index_[access.number] / 64, access);
    }
    return {groups, entries};
  }

  // Returns the first block that any of them reaches.
  uint32_t note_writes(std::span<const Access> writes) {
    uint32_t horizon = count();
    for (const Access& write : writes) {
      Row& row = touch(write.block);
      row.written |= bit_of(write);
      if ((owner_.parts_ever_read_[write.number] & ~write.parts) == 0) row.killed |= bit_of(write);
      horizon = std::min(horizon, back_.earliest[write.block]);
    }
    return horizon;
  }

  void spread_reads(std::span<const Access> reads, uint32_t horizon) {
    std::priority_queue<uint32_t> pending;
    const auto enter = [&](uint32_t block, uint64_t members) {
      Row& row = touch(block);
      if ((members & ~row.in) != 0 && !std::exchange(row.is_pending, true)) pending.push(block);
      row.in |= members;
    };
    for (const Access& read : reads) enter(read.block, bit_of(read));
    while (!pending.empty()) {
      const uint32_t block = pending.top();
      pending.pop();
      rows_[block].is_pending = false;
      for (uint32_t pred : back_.predecessors[block]) {
        if (pred < horizon) continue;
        rows_[pred].out |= rows_[block].in;
        enter(pred, rows_[block].in & ~rows_[pred].killed);
      }
    }
  }

  // A variable that only some paths set would otherwise be live from the start of the kernel.
  void spread_writes(std::span<const Access> writes) {
    std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> pending;
    const auto enter = [&](uint32_t block) {
      if (!std::exchange(rows_[block].is_pending, true)) pending.push(block);
    };
    for (const Access& write : writes) enter(write.block);
    while (!pending.empty()) {
      const uint32_t block = pending.top();
      pending.pop();
      rows_[block].is_pending = false;
      for (uint32_t next : blocks_[block].successors()) {
        const uint64_t added = (rows_[block].defined | rows_[block].written) & rows_[next].in & ~rows_[next].defined;
        rows_[next].defined |= added;
        if (added != 0) enter(next);
      }
    }
  }

  // Lanes on their way to a later block wait while the thread runs the blocks before it, and all that a backward branch
  // among those leads to.
  void find_waits(const Plants& plants) {
    std::vector<uint32_t> lowest_exit(count(), local);
    for (uint32_t block = 0; block < count() && !plants.planted(Bug::live_range_loop_exit); ++block) {
      for (uint32_t next : blocks_[block].successors()) lowest_exit[block] = std::min(lowest_exit[block], next);
    }
    for (uint32_t target = 0; target < count(); ++target) {
      const std::span<const uint32_t> entries = back_.predecessors[target];  // The earliest first.
      uint32_t low = target;
      if (!entries.empty() && entries[0] < target) low = std::min(entries[0] + 1, lowest_exit[entries[0]]);
      for (uint32_t block = target; block-- > low;) low = std::min(low, lowest_exit[block]);
      waits_from_.push_back(low);
    }
  }

  void park() {
    for (size_t i = touched_.size(); i-- > 0;) {
      const uint32_t target = touched_[i];
      const uint64_t waiting = rows_[target].defined;
      for (uint32_t block = waits_from_[target]; waiting != 0 && block < target; ++block)
        touch(block).parked |= waiting;
    }
  }

  Liveness& owner_;
  const std::vector<BasicBlock>& blocks_;
  WaysBack back_;
  std::vector<uint32_t> waits_from_;  // For each block, the first that may run while lanes wait for it.
  std::vector<Row> rows_;             // For the current group. All are blank but the touched ones.
  std::vector<uint32_t> touched_;
};

Liveness::Liveness(const MachineProgram& program, const Plants& plants)
    : program_(program),
      blocks_(find_blocks(program)),
      parts_ever_read_(program.register_count()),
      global_index_(program.register_count(), local),
      live_parts_(program.register_count()),
      position_(program.register_count()) {
  std::vector<Access> exposed, writes;
  summarize_blocks(exposed, writes);
  Solver(*this, plants).run(exposed, writes);
}

uint64_t Liveness::parts_read(const Inst& inst, unsigned i) const {
  return read_by(inst, i).mask(0, part_scale(program_.registers[inst.src[i].number]));
}

uint64_t Liveness::parts_killed(const Inst& inst) const {
  const unsigned scale = part_scale(program_.registers[inst.dst.number]);
  const bool whole_parts = is_send(inst.op) || size_of(inst.dst) >> scale != 0;
  return whole_parts && !writes_some_channels(inst) ? written_by(inst).mask(0, scale) : 0;
}

void Liveness::summarize_blocks(std::vector<Access>& exposed, std::vector<Access>& writes) {
  std::vector<uint32_t> last_write(program_.register_count(), local);  // Into `writes`.
  writes.reserve(program_.size());
  for (uint32_t block = 0; block < blocks_.size(); ++block) {
    const auto written_here = [&](uint32_t n) {
      return last_write[n] != local && writes[last_write[n]].block == block;
    };
    for (uint32_t at = blocks_[block].begin; at < blocks_[block].end; ++at) {
      const Inst& inst = program_.code[at];
      for (unsigned i = 0; i < inst.src.size(); ++i) {
        const uint32_t number = inst.src[i].number;
        if (!is_register(inst.src[i]) || number == payload_register) continue;
        const uint64_t parts = parts_read(inst, i);
        parts_ever_read_[number] |= parts;
        if (written_here(number) && (parts & ~writes[last_write[number]].parts) == 0) continue;
        exposed.push_back({block, number, parts});
        if (crosses_blocks(number)) continue;
        global_index_[number] = static_cast<uint32_t>(globals_.size());
        globals_.push_back(number);
      }
      if (!is_register(inst.dst)) continue;
      if (!written_here(inst.dst.number)) {
        last_write[inst.dst.number] = static_cast<uint32_t>(writes.size());
        writes.push_back({block, inst.dst.number, 0});
      }
      writes[last_write[inst.dst.number]].parts |= parts_killed(inst);
    }
  }
}

template <class Visit>
void Liveness::for_each_member(std::span<const Group> groups, Visit visit) const {
  for (const Group& group : groups) {
    for (uint64_t rest = group.members; rest != 0; rest &= rest - 1)
      visit(globals_[64 * group.index + std::countr_zero(rest)]);
  }
}

void Liveness::parked_in(uint32_t block, std::vector<uint32_t>& numbers) const {
  numbers.clear();
  for_each_member(parked_[block], [&](uint32_t number) { numbers.push_back(number); });
}

void Liveness::set_live_parts(uint32_t number, uint64_t parts) {
  const bool was_live = std::exchange(live_parts_[number], parts) != 0;
  if (was_live == (parts != 0)) return;
  if (was_live) {
    position_[live_.back()] = position_[number];
    live_[position_[number]] = live_.back();
    live_.pop_back();
    live_size_ -= program_.registers[number].size;
  } else {
    position_[number] = static_cast<uint32_t>(live_.size());
    live_.push_back(number);
    live_size_ += program_.registers[number].size;
  }
}

void Liveness::start_at_end(uint32_t block) {
  for (uint32_t number : live_) live_parts_[number] = 0;
  live_.clear();
  live_size_ = 0;
  for_each_member(live_out_[block], [&](uint32_t number) { set_live_parts(number, parts_ever_read_[number]); });
}

bool Liveness::continues_value(const Inst& inst) const {
  return !crosses_blocks(inst.dst.number) && (live_parts_[inst.dst.number] & ~parts_killed(inst)) != 0;
}

void Liveness::step_back_over(const Inst& inst) {
  if (is_register(inst.dst)) set_live_parts(inst.dst.number, live_parts_[inst.dst.number] & ~parts_killed(inst));
  for (unsigned i = 0; i < inst.src.size(); ++i) {
    const uint32_t number = inst.src[i].number;
    if (is_register(inst.src[i]) && number != payload_register) {
      set_live_parts(number, live_parts_[number] | parts_read(inst, i));
    }
  }
}

}  // namespace lockstep::eu
