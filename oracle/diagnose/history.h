// Every value that a run on the interpreter computed, in every invocation, and what each was computed from.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <unordered_set>
#include <vector>

#include "interpreter/ir/machine.h"

namespace lockstep {

class History final : public interpreter::Observer {
 public:
  enum class EventId : uint32_t { none };  // None: a constant, or what memory held at the start.

  struct Input {
    EventId from = EventId::none;
    uint64_t value = 0;
  };
  struct Event {
    uint32_t line = 0;  // `Instr::line`, or 0 outside the watched module.
    ir::Op op = ir::Op::none;
    bool only_moves = false;  // Its first input: a copy, a store, or a load of what was stored.
    uint64_t value = 0;
    std::array<Input, 4> inputs{};
  };

  // For the dispatches that follow: the shader whose lines count, if any.
  void watch(std::optional<ir::ShaderStage> stage) { watched_ = stage; }

  const Event& operator[](EventId id) const { return events_[id]; }
  EventId last_writer(uint32_t buffer, uint32_t offset) const;
  // Whether this run made the same value in the same way.
  bool has(const Event& event) const { return computed_.contains(hash_of(event)); }

  void begin_workgroup(const interpreter::Machine& machine) override;
  void before(const interpreter::Machine& machine, const interpreter::Step& step) override;
  void after(const interpreter::Machine& machine, const interpreter::Step& step) override;

 private:
  static uint64_t hash_of(const Event& event);
  EventId& definition(interpreter::Slot slot, uint32_t lane) { return definitions_[index_of(slot) * lanes_ + lane]; }
  void access(const interpreter::Machine& machine, const interpreter::Step& step, uint32_t lane, EventId id);

  std::optional<ir::ShaderStage> watched_;
  size_t lanes_ = 0;
  Arena<EventId, Event> events_;
  std::vector<EventId> definitions_;
  std::vector<std::array<Input, 4>> pending_;  // The current step's inputs, by lane: its result may overwrite one.
  std::map<std::pair<uint32_t, uint32_t>, EventId> writers_;  // By region and byte.
  std::unordered_set<uint64_t> computed_;
};

}  // namespace lockstep
