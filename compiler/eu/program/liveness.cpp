#include "compiler/eu/program/liveness.h"

#include <algorithm>

namespace lockstep::eu {
namespace {

// A part is 2^scale bytes.
unsigned part_scale(const VirtualRegister& reg) { return std::bit_width((reg.size - 1U) / 2); }

}  // namespace

Liveness::Liveness(const MachineProgram& program, const Plants& plants)
    : program_(program),
      blocks_(find_blocks(program)),
      parts_ever_read_(program.register_count()),
      global_index_(program.register_count(), local),
      live_parts_(program.register_count()),
      position_(program.register_count()) {
  summarize_blocks();
  solve();
  trim_undefined();
  find_parked(plants);
}

uint64_t Liveness::parts_read(const Inst& inst, unsigned i) const {
  return read_by(inst, i).mask(0, part_scale(program_.registers[inst.src[i].number]));
}

uint64_t Liveness::parts_killed(const Inst& inst) const {
  const unsigned scale = part_scale(program_.registers[inst.dst.number]);
  const bool whole_parts = is_send(inst.op) || size_of(inst.dst) >> scale != 0;
  return whole_parts && !writes_some_channels(inst) ? written_by(inst).mask(0, scale) : 0;
}

void Liveness::summarize_blocks() {
  struct Access {
    uint32_t block, number;
    uint64_t parts;
  };
  std::vector<Access> exposed, writes;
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

  killed_ = written_ = live_in_ = live_out_ = parked_ =
      BitRows(static_cast<uint32_t>(blocks_.size()), static_cast<uint32_t>(globals_.size()));
  for (const Access& read : exposed) set_bit(live_in_[read.block], global_index_[read.number]);
  for (const Access& write : writes) {
    if (!crosses_blocks(write.number)) continue;
    set_bit(written_[write.block], global_index_[write.number]);
    if ((parts_ever_read_[write.number] & ~write.parts) == 0)
      set_bit(killed_[write.block], global_index_[write.number]);
  }
}

void Liveness::solve() {
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto block = static_cast<uint32_t>(blocks_.size()); block-- > 0;) {
      const BitRow in = live_in_[block], out = live_out_[block], killed = killed_[block];
      for (uint32_t next : blocks_[block].successors()) changed |= unite(out, live_in_[next]);
      for (size_t i = 0; i < in.size(); ++i) in[i] |= out[i] & ~killed[i];
    }
  }
}

// A variable that only some paths set would otherwise be live from the start of the kernel.
void Liveness::trim_undefined() {
  BitRows defined(static_cast<uint32_t>(blocks_.size()), static_cast<uint32_t>(globals_.size()));
  for (bool changed = true; std::exchange(changed, false);) {
    for (uint32_t block = 0; block < blocks_.size(); ++block) {
      unite(written_[block], defined[block]);
      for (uint32_t next : blocks_[block].successors())
        changed |= unite(defined[next], written_[block]) && next <= block;
    }
  }
  for (uint32_t block = 0; block < blocks_.size(); ++block) {
    for (size_t i = 0; i < defined[block].size(); ++i) {
      live_in_[block][i] &= defined[block][i];
      live_out_[block][i] &= written_[block][i];
    }
  }
}

// Lanes on their way to a later block wait while the thread runs the blocks before it, and all that a backward branch
// among those leads to.
void Liveness::find_parked(const Plants& plants) {
  const auto count = static_cast<uint32_t>(blocks_.size());
  std::vector<uint32_t> earliest_entry(count, local), lowest_exit(count, local);
  for (uint32_t block = 0; block < count; ++block) {
    for (uint32_t next : blocks_[block].successors()) {
      if (next > block) earliest_entry[next] = std::min(earliest_entry[next], block);
      if (!plants.planted(Bug::live_range_loop_exit)) lowest_exit[block] = std::min(lowest_exit[block], next);
    }
  }
  for (uint32_t target = 0; target < count; ++target) {
    const uint32_t from = earliest_entry[target];
    if (from == local) continue;
    uint32_t low = std::min(from + 1, lowest_exit[from]);
    for (uint32_t block = target; block-- > low;) {
      low = std::min(low, lowest_exit[block]);
      unite(parked_[block], live_in_[target]);
    }
  }
}

void Liveness::parked_in(uint32_t block, std::vector<uint32_t>& numbers) const {
  numbers.clear();
  for_each_bit(parked_[block], [&](uint32_t index) { numbers.push_back(globals_[index]); });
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
  for_each_bit(live_out_[block],
               [&](uint32_t index) { set_live_parts(globals_[index], parts_ever_read_[globals_[index]]); });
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
