// One hardware thread. Each of its channels is active, parked at an instruction, or outside the dispatch mask.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "interpreter/eu/device.h"
#include "interpreter/eu/executable.h"
#include "interpreter/eu/unwritten.h"
#include "interpreter/garbage.h"
#include "interpreter/launch.h"
#include "interpreter/memory.h"
#include "support/random.h"

namespace lockstep::simulator {

class Scoreboard;
class Textures;
struct FragmentWork;
struct VertexWork;

// What the threads of a run share.
struct Dispatch {
  Memory& memory;
  std::vector<std::optional<Window>> surfaces;  // By binding table index.
  uint32_t scratch_bytes = 0;
  uint64_t steps = 0, step_limit = ~uint64_t{0};

  DeviceMemory* device_memory = nullptr;  // For outside code. `memory` then has only the shared memory.
  bool widens_first = false;              // See `DeviceDispatch`.
  uint64_t general_state_base = 0;        // Likewise.
  uint32_t simd = 8;                      // Likewise.
  std::unordered_map<uint64_t, Surface> decoded_surfaces;  // Those of `device_memory` that have been used.
  Journal* journal = nullptr;                              // Of stores to `device_memory`.
  Scoreboard* scoreboard = nullptr;
  Textures* textures = nullptr;  // For outside code.
  Disturbance disturbance;
  Model model = Model::usual;
  Trace* trace = nullptr;
  std::vector<const Binding*> bindings;  // For images and samplers, by binding table index.
  Robustness robustness;
  FragmentWork* fragments = nullptr;
  VertexWork* vertices = nullptr;
  std::vector<bool> reached;  // By instruction, if there is a trace.
  GarbageSource garbage_source;
};

struct Thread {
  Thread(const Executable& its_executable, Dispatch& its_dispatch);

  // Makes it a new thread at the first instruction, with garbage in all its registers and scratch space.
  void start(uint32_t index_in_workgroup, uint32_t dispatch_mask, uint64_t garbage_seed);
  void run();  // Until it ends or waits at a barrier.
  bool ended() const { return resume == nullptr; }

  template <class T>
  T get(uint32_t offset) const {
    T value;
    std::memcpy(&value, bytes + offset, sizeof value);
    return value;
  }
  template <class T>
  void set(uint32_t offset, T value) {
    std::memcpy(bytes + offset, &value, sizeof value);
  }

  const eu::Device& device() const { return executable.device; }
  uint32_t offset_of(const eu::Operand& operand) const { return executable.storage_offset(operand); }

  // Bit i of these masks is the instruction's channel i. Those that take `Channels` know only the normal predicate.
  uint32_t unmasked(const Channels& c) const { return (active >> c.first | c.no_mask) & c.all; }
  uint32_t predicate(const Channels& c) const {
    return (static_cast<uint32_t>(get<uint64_t>(c.flag_bytes) >> c.first_flag_bit) ^ c.inverted) | c.unpredicated;
  }
  uint32_t enabled(const Channels& c) const { return unmasked(c) & predicate(c); }
  uint32_t any_predicate(const Step& step) const {
    const bool is_normal = executable.code[step.site].predicate <= eu::Predicate::normal;
    return is_normal ? predicate(step.channels) : combined_predicate(step);
  }
  uint32_t combined_predicate(const Step& step) const;
  void write_flag(const Channels& c, uint32_t mask, uint32_t values) {
    const uint64_t kept = get<uint64_t>(c.flag_bytes) & ~(uint64_t{mask} << c.first_flag_bit);
    set(c.flag_bytes, kept | uint64_t{values & mask} << c.first_flag_bit);
  }

  // Instructions are counted when a straight run of them ends, at `site`, and the next starts at `target`.
  void count_steps(uint32_t site, uint32_t target);
  [[noreturn]] void stop(Status status, uint32_t site, std::string_view why) const;

  uint32_t scratch_base() const { return (index + 1) * align_up(dispatch.scratch_bytes, 1024); }

  struct alignas(64) CacheLine {
    std::array<uint8_t, 64> bytes;
  };

  const Executable& executable;
  Dispatch& dispatch;
  std::unique_ptr<CacheLine[]> storage;
  uint8_t* bytes;  // Laid out as `Storage` says.
  uint32_t index = 0;
  uint32_t active = 0;
  uint32_t callers = 0;          // The channels that have yet to return from the innermost call.
  std::vector<uint32_t> parked;  // By place.
  // One entry for each channel: a float's bits, or 64 bits of an integer of any type. See `accumulator_entry`.
  std::array<uint64_t, 8 * 32> accumulator{};
  Bytes scratch;
  Random garbage{0};
  const Step* resume = nullptr;
  uint32_t run_start = 0;
  uint32_t barrier_id = 0;
  std::optional<uint32_t> barrier_site;  // Of a barrier message that the other threads have not all answered.
};

}  // namespace lockstep::simulator
