// A symbolic check of register allocation, after regalloc2's. It uses neither the allocator's liveness nor its
// assignment: it pairs each allocated instruction with the original, and follows where values are.
//
// A *unit* is 32 bytes of a virtual register, and a *location* a hardware register or a scratch slot. A *fact* is a
// pair of them that the code uses. A fact is *stale* if on some path the unit has been written and the location does
// not hold its latest value. No read may use a stale fact.
//
// Paths are those of one lane. While it waits on an edge the thread runs other blocks for other lanes, and whatever
// those write to a location, other than the same unit, makes its facts stale too.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/eu/alloc/allocation.h"
#include "compiler/eu/isa/listing.h"
#include "compiler/eu/isa/message.h"
#include "compiler/eu/program/bit_rows.h"
#include "compiler/eu/program/blocks.h"
#include "compiler/eu/program/effects.h"

namespace lockstep::eu {
namespace {

constexpr uint32_t none = ~0U, all_bytes = ~0U;

enum class Action : uint8_t {
  read,
  write,           // Under the mask.
  write_all,       // Without it.
  copy,            // A fill or a spill of all lanes.
  copy_own_dword,  // A spill under the mask.
};

struct Event {
  Action action;
  uint32_t fact;
  uint32_t operand;  // The bytes read or surely written; for a copy, the fact that it reads.
};

struct Fact {
  uint32_t unit, location;
  uint32_t next_of_unit;
  uint32_t bit = 0;  // The facts of one location have adjacent bits.
};

struct Unit {
  uint32_t first_fact = none;
  uint32_t bytes_read = 0, bytes_written = 0;  // Anywhere in the program. A byte matters only if it is in both.
  bool dword_lanes = true;
};

// Turns the two programs into events on facts.
struct Trace {
  Trace(const MachineProgram& original, const Allocated& allocated) {
    uint32_t count = 0;
    for (const VirtualRegister& reg : original.registers) first_unit.push_back(std::exchange(count, count + reg.size));
    units.resize(count);
    facts.reserve(count);
    events.reserve(size_t{5} * allocated.program.size());
    auto transfer = allocated.transfers.begin();
    auto expected = original.code.begin();
    for (const Inst& inst : allocated.program.code) {
      const bool moves = transfer != allocated.transfers.end() && transfer->position == first_event.size();
      first_event.push_back(static_cast<uint32_t>(events.size()));
      if (moves) {
        add_transfer(inst, *transfer++);
      } else {
        LOCKSTEP_CHECK(expected != original.code.end() && expected->op == inst.op);
        add_instruction(inst, *expected++);
      }
    }
    LOCKSTEP_CHECK(expected == original.code.end());
    first_event.push_back(static_cast<uint32_t>(events.size()));
    number_facts();
  }

  uint32_t fact(uint32_t unit, uint32_t location) {
    uint32_t found = units[unit].first_fact;
    while (found != none && facts[found].location != location) found = facts[found].next_of_unit;
    if (found != none) return found;
    facts.push_back({unit, location, units[unit].first_fact});
    locations = std::max(locations, location + 1);
    return units[unit].first_fact = static_cast<uint32_t>(facts.size() - 1);
  }

  void add_access(Action action, const Footprint& footprint, const Operand& placed, bool certain) {
    const auto location = static_cast<uint32_t>(placed.byte(register_bytes)) / register_bytes;
    for (uint32_t i = 0; i < footprint.registers(); ++i) {
      const uint32_t part = footprint.first_register() + i, unit = first_unit[footprint.number] + part;
      const auto bytes = static_cast<uint32_t>(footprint.mask(part * register_bytes, 0));
      (action == Action::read ? units[unit].bytes_read : units[unit].bytes_written) |= bytes;
      events.push_back({action, fact(unit, location + i), certain ? bytes : 0});
    }
  }

  void add_instruction(const Inst& placed, const Inst& inst) {
    for (unsigned i = 0; i < inst.src.size(); ++i) {
      if (is_register(inst.src[i])) add_access(Action::read, read_by(inst, i), placed.src[i], true);
    }
    if (!is_register(inst.dst)) return;
    const Footprint written = written_by(inst);
    add_access(inst.no_mask ? Action::write_all : Action::write, written, placed.dst, !writes_some_channels(inst));
    const uint32_t pitch = is_send(inst.op) ? (written.end - written.begin) / inst.exec_size : written.pitch;
    for (uint32_t i = 0; i < written.registers(); ++i) {
      units[first_unit[written.number] + written.first_register() + i].dword_lanes &= pitch == 4;
    }
  }

  // `claim` is the allocator's word on which unit a spill or fill moves. A false claim cannot hide an error: only the
  // claimed unit's fact becomes fresh, and only if the fact that it is copied from was fresh.
  void add_transfer(const Inst& send, const Transfer& claim) {
    const Message message = unpack(send.descriptor).or_throw();
    const bool fills = message.kind == MessageKind::scratch_read;
    for (uint32_t i = 0; i < message.count; ++i) {
      const uint32_t unit = first_unit[claim.number] + claim.first + i;
      const uint32_t in_slot = fact(unit, hardware_registers + message.scratch_offset / register_bytes + i);
      const uint32_t in_register = fact(unit, (fills ? send.dst : send.src[1]).number + i);
      const Action action = message.simd == 0 ? Action::copy : Action::copy_own_dword;
      events.push_back({action, fills ? in_register : in_slot, fills ? in_slot : in_register});
    }
  }

  void number_facts() {
    first_bit.assign(locations + 1, 0);
    for (Fact& each : facts) each.bit = first_bit[each.location + 1]++;
    for (uint32_t location = 0; location < locations; ++location) first_bit[location + 1] += first_bit[location];
    for (Fact& each : facts) each.bit += first_bit[each.location];
  }

  std::vector<uint32_t> first_unit;  // Of each virtual register.
  std::vector<Unit> units;
  std::vector<Fact> facts;
  std::vector<Event> events;
  std::vector<uint32_t> first_event;  // Of each allocated instruction.
  std::vector<uint32_t> first_bit;    // Of each location.
  uint32_t locations = hardware_registers;
};

class Checker {
 public:
  Checker(const MachineProgram& original, const Allocated& allocated)
      : code_(allocated.program.code),
        trace_(original, allocated),
        blocks_(find_blocks(allocated.program)),
        count_(static_cast<uint32_t>(blocks_.size())),
        written_(count_ + 1, static_cast<uint32_t>(trace_.facts.size())),
        stale_(written_),
        damage_(written_),
        recent_(trace_.locations) {
    // On entry the payload counts as written, and only the first hardware registers hold it.
    for (const Fact& fact : trace_.facts) {
      if (fact.unit >= original.registers[payload_register].size) continue;
      set_bit(written_[0], fact.bit);
      assign_bit(stale_[0], fact.bit, fact.location != fact.unit);
      trace_.units[fact.unit].bytes_written = all_bytes;
    }
  }

  std::optional<std::string> run() {
    for (uint32_t block = 0; block < count_; ++block) find_damage(block);
    std::vector<uint8_t> pending(count_);
    pending[0] = true;
    for (bool again = true; std::exchange(again, false);) {
      for (uint32_t block = 0; block < count_; ++block) {
        if (!std::exchange(pending[block], false)) continue;
        if (const uint32_t at = follow(block); at != none) {
          return fmt::format("a register may not hold the value that is read, at instruction {}: {}", at,
                             to_string(hardware, code_[at]));
        }
        for (uint32_t next : blocks_[block].successors()) {
          if (!flow(block, next)) continue;
          pending[next] = true;
          again |= next <= block;
        }
      }
    }
    return std::nullopt;
  }

 private:
  // The bytes of a location that were written for one fact since the block began or another fact took it.
  struct Recent {
    uint32_t visit = 0, fact = none, bytes = 0;
  };

  uint32_t recent_bytes(uint32_t fact) const {
    const Recent& recent = recent_[trace_.facts[fact].location];
    return recent.visit == visit_ && recent.fact == fact ? recent.bytes : 0;
  }
  void set_recent(uint32_t fact, uint32_t bytes) { recent_[trace_.facts[fact].location] = {visit_, fact, bytes}; }

  // Marks each fact in `among` that shares its location with `fact`. The mark of `fact` itself does not change.
  void mark_rivals(BitRow marks, ConstBitRow among, const Fact& fact) const {
    const bool own = has_bit(marks, fact.bit);
    const uint32_t begin = trace_.first_bit[fact.location], end = trace_.first_bit[fact.location + 1];
    for (uint32_t word = begin / 64; 64 * word < end; ++word) {
      marks[word] |= among[word] & low_mask(end - 64 * word) & ~low_mask(begin > 64 * word ? begin - 64 * word : 0);
    }
    assign_bit(marks, fact.bit, own);
  }

  // What running the block for other lanes does to a lane that waits. Here `recent_bytes` says that a location holds
  // the waiting lane's value too.
  void find_damage(uint32_t block) {
    const BitRow everything = damage_[count_];
    std::fill(everything.begin(), everything.end(), ~uint64_t{0});
    ++visit_;
    for (uint32_t e = trace_.first_event[blocks_[block].begin]; e < trace_.first_event[blocks_[block].end]; ++e) {
      const Event& event = trace_.events[e];
      if (event.action == Action::read) continue;
      const Fact& fact = trace_.facts[event.fact];
      mark_rivals(damage_[block], everything, fact);
      const bool fills = event.action == Action::copy && fact.location < hardware_registers;
      const bool spills_other_lanes = event.action == Action::copy && !fills && recent_bytes(event.operand) == 0;
      if (spills_other_lanes) set_bit(damage_[block], fact.bit);
      set_recent(event.fact, fills || event.action == Action::write_all ? all_bytes : recent_bytes(event.fact));
    }
  }

  uint32_t valid_bytes(uint32_t fact) const {
    const Fact& about = trace_.facts[fact];
    if (!has_bit(stale_[count_], about.bit)) return all_bytes;
    const Unit& unit = trace_.units[about.unit];
    return recent_bytes(fact) | ~(unit.bytes_read & unit.bytes_written);
  }

  void store(uint32_t fact, uint32_t valid) {
    mark_rivals(stale_[count_], written_[count_], trace_.facts[fact]);
    set_recent(fact, valid);
    assign_bit(stale_[count_], trace_.facts[fact].bit, valid != all_bytes);
  }

  void write(const Event& event) {
    const Unit& unit = trace_.units[trace_.facts[event.fact].unit];
    const uint32_t valid = valid_bytes(event.fact) | event.operand;
    for (uint32_t other = unit.first_fact; other != none; other = trace_.facts[other].next_of_unit) {
      if (recent_bytes(other) != 0) set_recent(other, 0);
      set_bit(written_[count_], trace_.facts[other].bit);
      set_bit(stale_[count_], trace_.facts[other].bit);
    }
    store(event.fact, valid);
  }

  // Runs the block for the lane, in the last row of the state. Returns the first instruction with a bad read, or none.
  uint32_t follow(uint32_t block) {
    std::copy(written_[block].begin(), written_[block].end(), written_[count_].begin());
    std::copy(stale_[block].begin(), stale_[block].end(), stale_[count_].begin());
    ++visit_;
    for (uint32_t at = blocks_[block].begin; at < blocks_[block].end; ++at) {
      for (uint32_t e = trace_.first_event[at]; e < trace_.first_event[at + 1]; ++e) {
        const Event& event = trace_.events[e];
        if (event.action == Action::read) {
          if ((event.operand & ~valid_bytes(event.fact)) != 0) return at;
        } else if (event.action == Action::write || event.action == Action::write_all) {
          write(event);
        } else {
          const bool moves = event.action == Action::copy || trace_.units[trace_.facts[event.fact].unit].dword_lanes;
          store(event.fact, moves ? valid_bytes(event.operand) : 0);
        }
      }
    }
    return none;
  }

  // Returns whether the state at `to` grew. The thread reaches a later block through those before it, and through the
  // targets of backward branches on the way.
  bool flow(uint32_t from, uint32_t to) {
    const ConstBitRow written = written_[count_];
    const BitRow stale = stale_[to];
    bool grew = !std::exchange(reached_[to], true);
    grew |= unite(written_[to], written);
    grew |= unite(stale, stale_[count_]);
    uint32_t earliest = from + 1;
    for (uint32_t block = to; block-- > std::min(earliest, from);) {
      for (uint32_t next : blocks_[block].successors()) earliest = next <= block ? std::min(earliest, next) : earliest;
      if (block < earliest) break;
      const ConstBitRow damage = damage_[block];
      uint64_t added = 0;
      for (size_t i = 0; i < stale.size(); ++i) {
        added |= damage[i] & written[i] & ~stale[i];
        stale[i] |= damage[i] & written[i];
      }
      grew |= added != 0;
    }
    return grew;
  }

  const std::vector<Inst>& code_;
  Trace trace_;
  std::vector<BasicBlock> blocks_;
  uint32_t count_;
  BitRows written_, stale_, damage_;  // By fact, for the start of each block.
  std::vector<Recent> recent_;
  std::vector<uint8_t> reached_ = std::vector<uint8_t>(count_);
  uint32_t visit_ = 0;
};

}  // namespace

std::optional<std::string> check_allocation(const MachineProgram& original, const Allocated& allocated) {
  return Checker(original, allocated).run();
}

}  // namespace lockstep::eu
