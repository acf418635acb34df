// Code prepared for one run. Each instruction becomes one or more steps, whose handlers are chosen once: vector steps
// for the common shapes of ALU instructions, and otherwise a single step that interprets the instruction.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/eu/isa/device.h"
#include "support/bits.h"

namespace lockstep::simulator {

struct Thread;
struct Step;

// Returns the step to run next, or null if the thread has ended or waits.
using Handler = const Step* (*)(Thread&, const Step*);

// Where things lie in a thread's bytes. The executable's immediates follow the GRF.
struct Storage {
  static constexpr uint32_t slot_bytes = 256;  // 32 channels of 64 bits.
  static constexpr uint32_t address = 0, flags = 64, state = 80, control = 96, channel_enable = 108, notification = 112;
  static constexpr uint32_t message = 124, null = 128, temporaries = null + slot_bytes,
                            scalar = temporaries + 4 * slot_bytes;
  static constexpr uint32_t grf = scalar + eu::max_register_bytes;
  // In the order of `eu::File`.
  static constexpr std::array<uint32_t, 12> file_starts{null,           grf,   0,       address,      0,      flags,
                                                        channel_enable, state, control, notification, scalar, message};
};

// An instruction's channels and normal predicate, in a form that needs no branch. The signed fields are 0 or -1.
struct Channels {
  Channels() = default;
  explicit Channels(uint8_t channel_count)
      : all(static_cast<uint32_t>(low_mask(channel_count))), count(channel_count) {}
  explicit Channels(const eu::Inst& inst) : Channels(inst.exec_size) {
    first = inst.first_channel;
    flag_bytes = static_cast<uint8_t>(Storage::flags + inst.flag / 4 * 8);
    first_flag_bit = static_cast<uint8_t>((16 * inst.flag + first) % 64);
    no_mask = inst.no_mask ? -1 : 0;
    inverted = inst.invert_predicate ? -1 : 0;
    unpredicated = inst.predicate == eu::Predicate::none ? -1 : 0;
  }

  uint32_t all = 0;
  uint8_t count = 0, first = 0, first_flag_bit = 0;
  uint8_t flag_bytes = Storage::flags;  // Of the pair of flag registers that `first_flag_bit` counts in.
  int8_t no_mask = -1, inverted = 0, unpredicated = -1;
};

enum class Modifier : uint8_t { none, complement, negate_integer, negate_float, abs_float, negate_abs_float };

struct Slot {
  uint32_t offset = 0;  // In the thread's bytes.
  uint8_t stride = 0;   // In bytes; 0 for a scalar.
  Modifier modifier = Modifier::none;
};

struct Step {
  Handler run = nullptr;
  uint32_t site = 0;  // The instruction's index.
  // A send's entry in `messages`, the place where a branch parks channels or they wake, the bit of cr0 that keeps a
  // float step's denormals, bfn's truth table, or what is added to addresses.
  uint32_t index = 0;
  Channels channels;
  Slot dst;
  std::array<Slot, 3> src;
};

enum class Paths : uint8_t { general_only, fastest, traced };

// Runs one whole instruction of this opcode.
Handler general_handler(eu::Opcode op);

struct Executable {
  // The code must be valid at that level, and must outlive the executable.
  Executable(const eu::Device& its_device, std::span<const eu::Inst> instructions, eu::Level code_level,
             uint32_t registers, Paths paths);

  const Step* entry(uint32_t site) const { return &steps[entries[site]]; }
  uint32_t immediates_offset() const { return Storage::grf + grf_bytes; }
  // Where a direct operand lies in a thread's bytes. The accumulator is not among them.
  uint32_t storage_offset(const eu::Operand& operand) const {
    const uint32_t pitch = operand.file == eu::File::flag ? 4 : device.register_bytes;
    return Storage::file_starts[static_cast<size_t>(operand.file)] + operand.number * pitch + operand.offset;
  }
  // Whether the second half of an instruction of two registers sees what the first wrote. Mesa says that it may, so our
  // own code must be right if it does. Intel's compiler emits `shl (16) r36:d r36:uw 2`, and needs it not to.
  bool runs_in_halves(const eu::Inst& inst) const;
  bool has_scoreboard() const { return device.generation > eu::Generation::gen9; }
  std::string describe(uint32_t site) const;

  const eu::Device& device;
  std::span<const eu::Inst> code;
  eu::Level level;
  uint32_t grf_bytes;
  std::vector<Step> steps;
  std::vector<uint32_t> entries;  // Each instruction's first step, and then the step that catches running off the end.
  std::vector<uint32_t> places;   // For each instruction, its index in `Thread::parked`; 0 if no channel parks there.
  uint32_t place_count = 1;
  std::vector<eu::Message> messages;
  std::vector<uint64_t> immediates;
};

}  // namespace lockstep::simulator
