// A symbolic check of register allocation, after regalloc2's. It uses neither the allocator's liveness nor its
// assignment: it pairs each allocated instruction with the original, and follows where values are.
//
// A fact (see trace.h) is *stale* if on some path the unit has been written and the location does not hold its latest
// value. No read may use a stale fact.
//
// Paths are those of one lane. While it waits on an edge the thread runs other blocks for other lanes, and whatever
// those write to a location, other than the same unit, makes its facts stale too.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/eu/alloc/trace.h"
#include "compiler/eu/isa/listing.h"

namespace lockstep::eu::checking {
namespace {

using Numbers = analysis::Lists<uint32_t, uint32_t>;

// For each block, the facts whose state on entry can change a verdict. Any other is of a unit that no path has written
// yet, or whose bytes are all written again before a read. Leaving those out keeps the check linear.
Numbers facts_that_matter(const Trace& trace, const std::vector<BasicBlock>& blocks, uint32_t payload_units) {
  struct Summary {
    uint32_t horizon = none;           // The first block that a write reaches.
    uint32_t block = none, bytes = 0;  // What the current block has surely written.
  };
  const auto count = static_cast<uint32_t>(blocks.size()), units = static_cast<uint32_t>(trace.units.size());
  const WaysBack back(blocks);
  std::vector<Summary> summaries(units);
  std::fill_n(summaries.begin(), payload_units, Summary{.horizon = 0});
  Numbers::Entries exposed, killed, found;
  for (uint32_t block = 0; block < count; ++block) {
    for (const Event& event : trace.events_of(blocks[block])) {
      const uint32_t unit = trace.facts[event.fact].unit;
      Summary& summary = summaries[unit];
      if (std::exchange(summary.block, block) != block) summary.bytes = 0;
      const uint32_t open = trace.units[unit].bytes_that_matter() & ~summary.bytes;
      if (event.action == Action::read) {
        if ((event.operand & open) != 0) exposed.emplace_back(unit, block);
        continue;
      }
      summary.horizon = std::min(summary.horizon, back.earliest[block]);
      if (event.action != Action::write && event.action != Action::write_all) continue;
      summary.bytes |= event.operand;
      if (open != 0 && (open & ~event.operand) == 0) killed.emplace_back(unit, block);
    }
  }
  const Numbers reads_of(units, exposed), kills_of(units, killed);
  std::vector<uint32_t> kills(count, none), needs(count, none), pending;  // The last unit for which each was so.
  for (uint32_t unit = 0; unit < units; ++unit) {
    if (reads_of[unit].empty()) continue;
    for (uint32_t block : kills_of[unit]) kills[block] = unit;
    pending.assign(reads_of[unit].begin(), reads_of[unit].end());
    while (!pending.empty()) {
      const uint32_t block = pending.back();
      pending.pop_back();
      if (block < summaries[unit].horizon || std::exchange(needs[block], unit) == unit) continue;
      for (uint32_t fact = trace.units[unit].first_fact; fact != none; fact = trace.facts[fact].next_of_unit)
        found.emplace_back(block, fact);
      for (uint32_t pred : back.predecessors[block]) {
        if (kills[pred] != unit) pending.push_back(pred);
      }
    }
  }
  return {count, found};
}

// What running blocks for other lanes does to a lane that waits.
class Damage {
 public:
  Damage(const Trace& trace, const std::vector<BasicBlock>& blocks) : trace_(trace) {
    struct Held {
      uint32_t block = none, fact = none;
      bool for_all = false;  // The location holds the waiting lane's value too.
    };
    std::vector<Held> held(trace.locations);
    analysis::Lists<uint32_t, Hit>::Entries entries;
    for (uint32_t block = 0; block < blocks.size(); ++block) {
      const auto is_held_for_all = [&](uint32_t fact) {
        const Held& last = held[trace.facts[fact].location];
        return last.block == block && last.fact == fact && last.for_all;
      };
      for (const Event& event : trace.events_of(blocks[block])) {
        if (event.action == Action::read) continue;
        const uint32_t location = trace.facts[event.fact].location;
        const bool fills = event.action == Action::copy && location < hardware_registers;
        const bool spills_other_lanes = event.action == Action::copy && !fills && !is_held_for_all(event.operand);
        entries.emplace_back(location, Hit{block, spills_other_lanes ? none : event.fact});
        held[location] = {block, event.fact, fills || event.action == Action::write_all || is_held_for_all(event.fact)};
      }
      for (uint32_t next : blocks[block].successors()) {
        if (next <= block) back_edges_.emplace_back(block, next);
      }
    }
    std::vector<Hit> later(trace.locations);
    for (size_t i = entries.size(); i-- > 0;) {
      auto& [location, hit] = entries[i];
      hit.next_change = later[location].spared == hit.spared ? later[location].next_change : later[location].block;
      later[location] = hit;
    }
    hits_ = {trace.locations, entries};
  }

  // The thread reaches a later block through those before it, and through the targets of backward branches on the way.
  // Gives the first of them; none that is below `to` if the lane does not wait.
  uint32_t first_block_run(uint32_t from, uint32_t to) const {
    uint32_t earliest = from + 1;
    auto edge = std::ranges::lower_bound(back_edges_, std::pair(to, 0U));
    while (to > from && edge != back_edges_.begin() && (--edge)->first >= std::min(earliest, from))
      earliest = std::min(earliest, edge->second);
    return earliest;
  }

  bool harms(uint32_t fact, uint32_t begin, uint32_t end) const {
    const std::span<const Hit> hits = hits_[trace_.facts[fact].location];
    const auto hit = std::ranges::lower_bound(hits, begin, {}, &Hit::block);
    return hit != hits.end() && (hit->spared == fact ? hit->next_change : hit->block) < end;
  }

 private:
  // A write to a location. It harms all the location's facts but one.
  struct Hit {
    uint32_t block = none, spared = none;
    uint32_t next_change = none;  // The block of the next hit that spares another.
  };

  const Trace& trace_;
  analysis::Lists<uint32_t, Hit> hits_;  // Of each location, in order.
  std::vector<std::pair<uint32_t, uint32_t>> back_edges_;
};

class Checker {
 public:
  Checker(const MachineProgram& original, const Allocated& allocated)
      : code_(allocated.program.code),
        trace_(original, allocated),
        blocks_(find_blocks(allocated.program)),
        count_(static_cast<uint32_t>(blocks_.size())),
        facts_on_entry_(facts_that_matter(trace_, blocks_, original.registers[payload_register].size)),
        damage_(trace_, blocks_),
        entry_states_(count_),
        states_(trace_.facts.size()),
        recent_(trace_.locations) {
    // On entry the payload counts as written, and only the first hardware registers hold it.
    for (uint32_t fact : facts_on_entry_[0]) {
      const Fact& about = trace_.facts[fact];
      const bool is_payload = about.unit < original.registers[payload_register].size;
      entry_states_[0].push_back({is_payload, is_payload && about.location != about.unit});
    }
  }

  std::optional<std::string> run() {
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
  struct State {
    bool written = false, stale = false;

    bool operator==(const State&) const = default;
  };

  // These two count only during the visit to a block that set them.
  struct Current : State {
    uint32_t visit = 0;
    uint32_t next_holder = none;
  };
  struct Recent {
    uint32_t visit = 0;
    uint32_t fact = none, bytes = 0;  // What was written for one fact since the block began or another fact took it.
    uint32_t holders = none;          // A list with all the location's facts that are written and not stale.
  };

  Current& state(uint32_t fact) {
    if (states_[fact].visit != visit_) states_[fact] = {{}, visit_};
    return states_[fact];
  }

  Recent& place_of(uint32_t fact) {
    Recent& recent = recent_[trace_.facts[fact].location];
    if (recent.visit != visit_) recent = {visit_};
    return recent;
  }

  uint32_t valid_bytes(uint32_t fact) {
    if (!state(fact).stale) return all_bytes;
    const Recent& recent = place_of(fact);
    return (recent.fact == fact ? recent.bytes : 0) | ~trace_.units[trace_.facts[fact].unit].bytes_that_matter();
  }

  void store(uint32_t fact, uint32_t valid) {
    Recent& recent = place_of(fact);
    for (uint32_t rival = recent.holders; rival != none; rival = states_[rival].next_holder)
      states_[rival].stale |= states_[rival].written;
    recent = {visit_, fact, valid, fact};
    state(fact).stale = valid != all_bytes;
    state(fact).next_holder = none;
  }

  void write(const Event& event) {
    const Unit& unit = trace_.units[trace_.facts[event.fact].unit];
    const uint32_t valid = valid_bytes(event.fact) | event.operand;
    for (uint32_t other = unit.first_fact; other != none; other = trace_.facts[other].next_of_unit) {
      if (Recent& recent = place_of(other); recent.fact == other) recent.bytes = 0;
      state(other).written = state(other).stale = true;
    }
    store(event.fact, valid);
  }

  // Runs the block for the lane. Returns the first instruction with a bad read, or none.
  uint32_t follow(uint32_t block) {
    ++visit_;
    const std::span<const uint32_t> facts = facts_on_entry_[block];
    for (size_t i = 0; i < facts.size(); ++i)
      states_[facts[i]] = {entry_states_[block][i], visit_, std::exchange(place_of(facts[i]).holders, facts[i])};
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

  // Returns whether the state at `to` grew.
  bool flow(uint32_t from, uint32_t to) {
    const std::span<const uint32_t> facts = facts_on_entry_[to];
    const uint32_t first_run = damage_.first_block_run(from, to);
    bool grew = !std::exchange(reached_[to], true);
    entry_states_[to].resize(facts.size());
    for (size_t i = 0; i < facts.size(); ++i) {
      const State now = state(facts[i]), before = entry_states_[to][i];
      State& joined = entry_states_[to][i];
      joined = {before.written || now.written, before.stale || now.stale};
      if (now.written && !joined.stale && first_run < to) joined.stale = damage_.harms(facts[i], first_run, to);
      grew |= joined != before;
    }
    return grew;
  }

  const std::vector<Inst>& code_;
  Trace trace_;
  std::vector<BasicBlock> blocks_;
  uint32_t count_;
  Numbers facts_on_entry_;
  Damage damage_;
  std::vector<std::vector<State>> entry_states_;  // Of those facts.
  std::vector<Current> states_;
  std::vector<Recent> recent_;
  std::vector<uint8_t> reached_ = std::vector<uint8_t>(count_);
  uint32_t visit_ = 0;
};

}  // namespace
}  // namespace lockstep::eu::checking

namespace lockstep::eu {

std::optional<std::string> check_allocation(const MachineProgram& original, const Allocated& allocated) {
  return checking::Checker(original, allocated).run();
}

}  // namespace lockstep::eu
