// What differs between generations of Intel's execution units. The validator, the listing, the simulator and the launch
// code take a `Device`; each generation defines one in its own folder, as gen9/device.h does.
//
// Field and compaction tables are reached through functions, not held as data. Generations differ in which fields
// exist, not only in where they lie, and a table that is a compile-time constant costs a shift and a mask per field.
#pragma once

#include <cstdint>
#include <span>

#include "compiler/eu/isa/inst.h"
#include "compiler/eu/isa/level.h"
#include "compiler/eu/isa/message.h"
#include "support/result.h"

namespace lockstep::eu {

// Every device's register size is a power of two within these.
inline constexpr uint32_t min_register_bytes = 32, max_register_bytes = 64;

enum class Generation : uint8_t { gen9, gen12, xe_hpg, xe2, xe3 };

struct Device {
  Generation generation;
  uint32_t register_bytes;
  uint32_t registers;  // The general registers of one thread, unless its kernel asks for another number.
  uint32_t max_registers;
  uint32_t flag_registers = 2, accumulators = 2;
  uint32_t max_workgroup_threads;
  bool has_int64 = true, has_doubles = true;

  // Decodes the instruction at the start of `bytes` into a blank `inst`, and returns its size. Branch targets come out
  // as byte offsets from the instruction's start. It calls `reject` or `unsupported` if it cannot decode the bytes.
  uint32_t (*read_instruction)(std::span<const uint8_t> bytes, Inst& inst);
  // The code at the start of `memory`, up to its first end of thread; all of it if there is none.
  std::span<const uint8_t> (*up_to_end_of_thread)(std::span<const uint8_t> memory);

  // The first of the hardware's restrictions that the instruction breaks, or null. The instruction must be valid at
  // `Level::selected`, and `level` must be a later one.
  const char* (*broken_restriction)(const Inst& inst, Level level);

  // Lengths that do not fit the message are bad input; a message that `MessageKind` lacks is unsupported.
  Result<Message> (*unpack)(const Inst& send);
  MessageLayout (*layout)(const Message& message);
};

}  // namespace lockstep::eu
