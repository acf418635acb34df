// The messages that a thread sends. Each generation packs them into descriptors in its own way.
//
// A payload is a header if the kind has one, then `simd` addresses, then blocks of `simd` data elements; each part
// starts a new register. A reply is blocks alone. The instruction's mask and predicate decide which lanes act.
#pragma once

#include <cstdint>
#include <string_view>

namespace lockstep::eu {

// Binding table indices with a fixed meaning.
inline constexpr uint8_t shared_surface = 254;      // Only the low 16 bits of an address count.
inline constexpr uint8_t stateless_surface = 255;   // 64-bit addresses, or 32-bit ones into scratch space.
inline constexpr uint8_t incoherent_surface = 253;  // The same, since the simulator has no caches.
inline constexpr uint8_t bindless_surface = 252;
inline constexpr unsigned max_bound_surfaces = 240;

enum class MessageKind : uint8_t {
  // Lanes with 32-bit offsets into `surface`.
  untyped_read,  // One block of dwords for each of `components`; component c is at address + 4c.
  untyped_write,
  atomic,     // 0, 1 or 2 blocks of operands (the expected value first); the reply is the old value.
  byte_read,  // One block of dwords, of which the low `element_bytes` (1, 2 or 4) count; the rest read as garbage.
  byte_write,
  dword_read,  // One block of dwords. On the stateless surfaces too, offsets count dwords.
  dword_write,
  // Lanes with 64-bit addresses.
  a64_untyped_read,
  a64_untyped_write,
  a64_atomic,  // SIMD8 only; `element_bytes` is 4 or 8.
  // `count` (1, 2, 4 or 8) consecutive elements of `element_bytes`. Bytes (1): up to 4, packed in one block of dwords.
  // Dwords (4) and qwords (8): one block for each element.
  a64_scattered_read,
  a64_scattered_write,
  // These have a header, which is a copy of r0 unless it says otherwise.
  scratch_read,   // `count` (1, 2, 4 or 8) registers at `scratch_offset`. Dword i moves only if channel i is enabled,
  scratch_write,  // counted modulo the execution size. With `simd` 0, all of them move.
  block_read,     // `count` (1, 2, 4 or 8) owords of `surface`; header dword 2 is the offset in owords.
  block_write,    // Blocks too move only the dwords of enabled channels.
  unaligned_block_read,  // The offset is in bytes, and a multiple of 4.
  constant_block_read,   // These two go through the constant cache.
  constant_unaligned_block_read,
  a64_block_read,  // The header's first qword is the address.
  a64_block_write,
  fence,          // With `reply`, one register of garbage comes back.
  barrier,        // Dword 2 is r0.2 & 0x8F000000. A `wait` follows.
  end_of_thread,  // After allocation, sent from r112 or above.
  // The sampler. The payload is `count` blocks, and the reply one block for each of `components`.
  sampler_load,  // u, v, level, r; trailing ones may be left off.
  sampler_size,  // Of a level: width, height, depth, and the number of levels.
  // These take the reference first if they compare, then a bias or a level, then u, v, r and the layer of a cube.
  sample,
  sample_bias,
  sample_lod,
  sample_compare,
  sample_bias_compare,
  sample_lod_compare,
  sample_grad,  // Each coordinate is followed by its two gradients.
  sample_grad_compare,
  gather,
  gather_compare,

  // SIMD8, on a storage image. The addresses are `count` blocks of coordinates.
  typed_read,
  typed_write,
  typed_atomic,

  // The reply is barycentrics, as `pln` takes them.
  interpolate_at_sample,  // Sample 0. The payload is one register, which is not read.
  interpolate_at_offset,  // Blocks of x and of y, in sixteenths of a pixel.

  // Four blocks of colour, and with a `count` of 5 the depth. A header is r0 and r1, whose last dword is then the mask.
  render_target_write,

  // SIMD8. A register with each lane's handle, and `count` blocks for the dwords from `urb_offset` on.
  urb_read,
  urb_write,

  // The load and store cache, from Xe-HPG. Each of `simd` lanes has an address of `address_bytes`, to which `offset` is
  // added, and elements of `element_bytes`. In registers an element takes at least a dword, and is zero-extended.
  load,  // A block for each of `count` consecutive elements, or else of `components`; see also `is_transposed`.
  store,
  lsc_atomic,
};

// What the addresses of a message count from.
enum class Addressing : uint8_t {
  table,     // An entry of the binding table.
  bindless,  // A surface state in the bindless heap, which the extended descriptor names,
  state,     // or in the heap of the binding tables' states.
  flat,      // The start of memory; for 32-bit addresses, the general state's base.
  shared,
};

// The integer operations have the values of Gen9's encodings, and its float ones those plus 16.
enum class AtomicOp : uint8_t {
  none,
  and_,
  or_,
  xor_,
  exchange,
  increment,
  decrement,
  add,
  subtract,
  reverse_subtract,
  imax,
  imin,
  umax,
  umin,
  compare_exchange,
  predecrement,
  fmax = 17,
  fmin,
  fcompare_exchange,
  fadd,
  fsubtract,
  load,
};

// Fields that a kind does not use keep these values.
struct Message {
  MessageKind kind = MessageKind::end_of_thread;
  uint8_t surface = 0;     // Kinds with 64-bit addresses ignore it.
  uint8_t simd = 8;        // 8 or 16; from Xe-HPG, any execution size.
  uint8_t components = 1;  // A mask, x lowest.
  uint8_t element_bytes = 4;
  uint8_t count = 1;
  AtomicOp atomic = AtomicOp::none;
  bool reply = false;  // Atomics and fences.
  // Before 32-bit offsets: a copy of r0. On the stateless surfaces the offsets then count from its scratch offset.
  bool header = false;
  uint8_t sampler = 0;
  bool upper_half = false;      // A typed message is for channels 8 to 15.
  bool is_linear = false;       // Interpolation without perspective.
  bool is_last = false;         // A render target write or a URB write that ends the thread.
  uint32_t scratch_offset = 0;  // In bytes: a multiple of 32 below 128 KiB.
  uint8_t urb_offset = 0;       // In units of four dwords, which is a location.
  Addressing addressing = Addressing::table;
  uint8_t address_bytes = 4;
  bool is_transposed = false;  // One lane's elements are packed in one block.
  bool at_level_0 = false;     // A sampler message has no level among its parameters.
  int32_t offset = 0;

  bool operator==(const Message&) const = default;
};

// In dword 2 of a sampler's header: the texel offsets of r, v and u from bit 0 up, and the component to gather.
inline constexpr unsigned gather_component_bit = 16;
// A descriptor counts samplers from the address in dword 3 of the header, which moves in steps of 16 samplers.
inline constexpr unsigned max_samplers = 16, sampler_state_bytes = 16, sampler_address_dword = 3;

constexpr bool filters(MessageKind kind) { return kind >= MessageKind::sample && kind <= MessageKind::gather_compare; }
constexpr bool is_load_or_store(MessageKind kind) { return kind >= MessageKind::load; }
std::string_view name(MessageKind kind);
bool has_wide_addresses(MessageKind kind);
unsigned operand_count(AtomicOp op);

// The lengths of the parts of a message, in registers.
struct MessageLayout {
  unsigned header = 0, addresses = 0, data = 0, reply = 0;
};

}  // namespace lockstep::eu
