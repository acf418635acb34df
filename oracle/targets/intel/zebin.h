// Reads a zebin: the ELF file in which Intel's compiler delivers kernels, with YAML that says how to launch each.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/bits.h"
#include "support/result.h"

namespace lockstep::intel {

inline constexpr uint32_t most_shared_bytes = 64 << 10;

// A part of the payload that is common to all threads.
struct PayloadArgument {
  enum class Kind : uint8_t {
    value,           // The bytes of argument `index`, from `source_offset` on.
    address,         // Of that argument's buffer.
    shared_offset,   // Of that argument's local memory, which is aligned to `alignment`.
    surface_offset,  // Of that argument's pointer within its surface.
    surface,         // The offset of that argument's bindless surface state.
    global_offset,
    local_size,
    global_size,
    group_count,
    dimensions,
    private_address,
    constants_address,
    constants_surface,
    implicit_arguments,  // Their address, before Xe-HPG.
  };
  Kind kind = Kind::value;
  uint32_t offset = 0, size = 0;
  uint32_t index = 0, source_offset = 0, alignment = 1;
};

// `size` bytes of code that are to hold the address of a constant, shifted down by `shift` bits.
struct Relocation {
  // The last two are where the payload's common part and its local ids lie in the indirect data.
  enum class Kind : uint8_t { constant, common_payload, own_payload };
  uint64_t offset = 0, constant = 0;
  uint8_t size = 8, shift = 0;
  Kind kind = Kind::constant;
};

struct ZebinKernel {
  std::string name;
  Bytes code;                    // The functions that it calls follow it.
  bool has_stack_calls = false;  // Those functions read the sizes of the launch from the implicit arguments.
  uint32_t simd = 8;
  uint32_t shared_bytes = 0;
  uint32_t registers = 0;  // 0 for the device's usual number.
  // From Xe-HPG a kernel loads its payload from memory, but for this start of the common part, which is in r1.
  uint32_t inline_bytes = 0;
  // For each thread. The second is from Xe-HPG, and has a surface state after the first one's.
  std::array<uint32_t, 2> scratch_bytes{};
  uint32_t private_bytes = 0;   // For each work-item, in a buffer at `private_address`.
  uint32_t local_id_bytes = 0;  // Each thread's payload starts with the 16-bit ids: all x, all y, all z.
  std::vector<PayloadArgument> arguments;
  std::vector<std::pair<uint32_t, uint32_t>> surfaces;  // A binding table index, and the argument that is bound there.
  std::optional<uint32_t> constants_index;              // In the binding table.
  std::vector<Relocation> relocations;
  std::string lacks;  // What it needs that we cannot give it, if anything.
};

struct Zebin {
  std::vector<ZebinKernel> kernels;
  Bytes constants;
};

// Takes any bytes. Every offset and size of the result lies within what it refers to, the payload within the registers.
Result<Zebin> read_zebin(std::span<const uint8_t> file);

}  // namespace lockstep::intel
