// Runs decoded code, one workgroup after another and each step for all of its active invocations.
//
// Every invocation has a resume point. Those with the earliest one run; the others wait until those arrive or pass.
// For structured code this makes lanes that parted meet again right after the node where they parted.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "interpreter/garbage.h"
#include "interpreter/graphics/batch.h"
#include "interpreter/ir/code.h"
#include "interpreter/ir/lanes.h"

namespace lockstep::graphics {
class Image;
}  // namespace lockstep::graphics

namespace lockstep::interpreter {

class Machine;

// What a tracked run knows of buffers and slots.
class SlotLedger : public graphics::Ledger {
 public:
  virtual graphics::Known doubt_in(Slot slot, uint32_t lane) const = 0;  // Without the bits.
  // Whether so few values are legal in each of the lanes that a wrong one would be noticed.
  virtual bool are_decided(Slot slot, std::span<const uint16_t> lanes) const = 0;
  virtual void note_slot(Slot slot, uint32_t lane, const graphics::Known& value) = 0;
};

class Observer {
 public:
  virtual ~Observer() = default;
  virtual void begin_workgroup(const Machine& machine) = 0;
  virtual void before(const Machine& machine, const Step& step) = 0;
  virtual void after(const Machine& machine, const Step& step) = 0;  // Not for a jump or a call.
  virtual SlotLedger* ledger() { return nullptr; }
};

// Where an invocation's access went.
struct Location {
  uint32_t region = 0;  // Of `Memory`, or `frames`, or `nowhere`.
  uint32_t offset = 0;  // In `frames`, as if they lay one after another.

  static constexpr uint32_t frames = ~0U, nowhere = ~1U;
};

// How a robust access lay to its binding.
struct Overrun {
  Window window;
  uint64_t offset = 0;
  bool is_cut = false;  // Some of its instruction's bytes are out of bounds.
};

class Machine {
 public:
  Machine(const Code& code, const Launch& launch, Memory& memory, const RunOptions& options,
          std::span<Observer* const> observers = {});
  Outcome run();  // A whole dispatch.

  // One batch of a draw. Throws `StopRun`.
  void run(const graphics::Batch& batch, graphics::Outputs& outputs);
  uint64_t steps() const { return steps_; }

  // For observers.
  const Code& code() const { return code_; }
  const Memory& memory() const { return memory_; }
  const SlotLedger* ledger() const { return ledger_; }  // Of a tracked run.
  uint32_t invocations() const { return invocations_; }
  const std::array<uint32_t, 3>& workgroup() const { return workgroup_; }
  std::span<const uint16_t> active() const { return {active_list_, active_count_}; }
  bool all_active() const { return active_count_ == invocations_; }
  uint64_t get(Slot slot, uint32_t lane) const {
    const uint32_t* lanes = slots_[slot];
    return is_wide(slot) ? read_bytes(reinterpret_cast<const uint8_t*>(lanes + size_t{2} * lane), 8) : lanes[lane];
  }
  Location location(uint32_t lane) const { return locations_[lane]; }      // After an access, or `names_texel`.
  const Overrun& overrun(uint32_t lane) const { return overruns_[lane]; }  // After one with `Step::bounds`.
  Robustness robustness() const { return launch_.robustness; }
  unsigned access_bytes(const Step& step) const;
  uint32_t index_of_step(const Step& step) const { return static_cast<uint32_t>(&step - code_.steps.data()); }
  std::string describe(uint32_t step) const;  // Its place, for a message.
  [[noreturn]] void stop(Status status, const Step& step, uint32_t lane, std::string_view what) const;

  // Calls `body` with the active lanes of each subgroup, or of each cluster of a clustered reduction.
  template <class Body>
  void for_each_subgroup(const Step& step, Body&& body) const {
    const bool clustered = step.op == ir::Op::reduce && step.offset != 0 && step.offset < code_.subgroup_size();
    const uint64_t size = clustered ? step.offset : code_.subgroup_size();
    const auto lanes = active();
    for (size_t begin = 0, end = 0; begin < lanes.size(); begin = end) {
      while (end < lanes.size() && lanes[end] / size == lanes[begin] / size) ++end;
      body(lanes.subspan(begin, end - begin));
    }
  }

 private:
  struct Waiting {
    uint32_t step;
    Lanes lanes;
  };

  // machine.cpp
  void begin();
  void allocate();
  void run_workgroup(uint32_t lanes);
  void run_range(uint32_t begin, uint32_t end);
  void wait(size_t first, uint32_t at, const Lanes& lanes);
  void observe(const Step& step);  // Executes it between the observers.
  void execute(const Step& step);
  void activate(const Lanes& lanes);
  Lanes lanes_where_false(Slot condition) const;
  void alu(const Step& step);
  void alu_with_modes(const Step& step, uint32_t* result, std::array<const void*, 4> sources);
  void flush_denormals(uint32_t* to, const uint32_t* from, unsigned bits) const;
  void write_active(uint32_t* to, const uint32_t* from, bool wide);
  void system_value(const Step& step);
  void barrier(const Step& step);
  bool is_wide(Slot slot) const { return code_.slots[slot].bits == 64; }
  void set(Slot slot, uint32_t lane, uint64_t value) {
    uint32_t* lanes = slots_[slot];
    if (is_wide(slot)) return write_bytes(reinterpret_cast<uint8_t*>(lanes + size_t{2} * lane), 8, value);
    lanes[lane] = static_cast<uint32_t>(value);
  }

  // built_ins.cpp
  void built_in(const Step& step);

  // machine_memory.cpp
  struct Target {
    bool is_private;
    Window window;
    uint64_t offset;
  };
  void address(const Step& step);
  bool address_nearby(const Step& step);
  void array_length(const Step& step);
  void spoil(const Window& variable);
  void access(const Step& step);
  bool misses(const Step& step, uint32_t lane, unsigned size);
  bool access_one_window(const Step& step, unsigned size);
  enum class Spread : uint8_t { one_place, one_window, scattered };
  Spread find_offsets(const Step& step, const Target& first, unsigned size);
  template <unsigned Size>
  void access_frames(const Step& step, Target target);
  void note_location(const Target& target, uint32_t lane);
  Target resolve(const Step& step, uint32_t lane, uint64_t pointer, unsigned size);
  uint64_t read(const Target& target, unsigned size, Access who);
  void write(const Target& target, unsigned size, uint64_t value, Access who);
  uint8_t* frame_byte(uint64_t offset, uint32_t lane);

  // machine_subgroups.cpp
  void subgroup(const Step& step, std::span<const uint16_t> lanes);

  // machine_graphics.cpp
  graphics::Known known(Slot slot, uint32_t lane) const {
    if (slot == Slot::none) return {};
    graphics::Known value = ledger_ ? ledger_->doubt_in(slot, lane) : graphics::Known{};
    value.bits = static_cast<uint32_t>(get(slot, lane));
    return value;
  }
  void set_known(Slot slot, uint32_t lane, const graphics::Known& value) {
    const bool is_garbage = value.doubt == graphics::Doubt::undefined && !ledger_;
    set(slot, lane, (is_garbage ? garbage_.next() : value.bits) & low_mask(code_.slots[slot].bits));
    if (ledger_) ledger_->note_slot(slot, lane, value);
  }
  bool is_quad_active(uint32_t lane) const { return (active_.first_64() >> (lane & ~3U) & 15) == 15; }
  void input(const Step& step);
  void quad(const Step& step);
  void either(const Step& step);
  void discard(const Step& step);

  // machine_images.cpp
  const Binding& bound_to(const Step& step, Slot handle, uint32_t lane) const;
  void image(const Step& step);
  graphics::Texel filter(const Step& step, const graphics::Image& image, uint32_t lane,
                         std::optional<graphics::Known>& quad_lod) const;
  graphics::Texel access_texel(const Step& step, const graphics::Image& image, uint32_t lane);

  const Code& code_;
  const Launch& launch_;
  Memory& memory_;
  RunOptions options_;
  std::span<Observer* const> observers_;
  uint32_t invocations_, padded_;  // The second is a multiple of `lane_chunk`.
  std::array<uint32_t, 3> workgroup_{};
  uint64_t steps_ = 0;
  Random garbage_;
  GarbageSource garbage_source_;

  Arena<Slot, uint32_t*> slots_;
  uint32_t* temporary_ = nullptr;  // Five wide slots: a result and its sources.
  uint32_t* frames_ = nullptr;     // Word N of every invocation's frame, then word N + 1.
  std::vector<Slot> garbage_slots_;
  std::vector<Location> locations_;
  std::vector<Overrun> overruns_;
  std::vector<uint32_t> offsets_;

  Lanes active_;
  const uint16_t* active_list_ = nullptr;
  uint32_t active_count_ = 0;
  const uint32_t* mask_ = nullptr;  // All ones for each active lane, and 0 for the others in their chunks.
  std::vector<uint16_t> partial_list_;
  std::vector<uint32_t> partial_mask_, whole_mask_;
  std::vector<Waiting> waiting_;  // For each call that is under way, with its earliest last.
  uint32_t chunks_begin_ = 0, chunks_end_ = 0;

  SlotLedger* ledger_ = nullptr;
  const graphics::Batch* batch_ = nullptr;
  uint64_t helpers_ = 0, discarded_ = 0;  // Demoted lanes are among the first.
};

// Decodes the module and runs it.
Outcome run_observed(const ir::Module& module, const Launch& launch, Memory& memory, const RunOptions& options,
                     std::span<Observer* const> observers);

}  // namespace lockstep::interpreter
