#include "compiler/eu/isa/gen9/descriptors.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "compiler/eu/isa/gen9/device.h"
#include "support/bits.h"

namespace lockstep::eu::gen9 {
namespace {

using enum MessageKind;

enum Unit : uint8_t {
  sampler = 2,
  gateway = 3,
  render_cache = 5,
  urb = 6,
  spawner = 7,
  constant_cache = 9,
  data_port0 = 0xA,
  interpolator = 0xB,
  data_port1 = 0xC
};

// The meaning of a descriptor's control bits, 13:8.
enum class Family : uint8_t {
  untyped,
  atomics,
  bytes,
  dwords,
  scattered,
  scratch,
  block,
  fencing,
  fixed,
  sampling,
  typed,
  interpolation,
  rendering,
  vertex_data
};

struct KindInfo {
  MessageKind kind;
  Unit unit;
  // Bits 18:14, the sampler's 16:12, the interpolator's 13:12 or the URB's 3:0. For the fixed kinds, all of 18:0.
  uint8_t type;
  Family family;
  uint8_t address_bytes;
  bool writes;
};

constexpr std::array<KindInfo, 44> kinds{{
    {untyped_read, data_port1, 0x01, Family::untyped, 4, false},
    {untyped_write, data_port1, 0x09, Family::untyped, 4, true},
    {atomic, data_port1, 0x02, Family::atomics, 4, false},
    {byte_read, data_port0, 0x04, Family::bytes, 4, false},
    {byte_write, data_port0, 0x0C, Family::bytes, 4, true},
    {dword_read, data_port0, 0x03, Family::dwords, 4, false},
    {dword_write, data_port0, 0x0B, Family::dwords, 4, true},
    {a64_untyped_read, data_port1, 0x11, Family::untyped, 8, false},
    {a64_untyped_write, data_port1, 0x19, Family::untyped, 8, true},
    {a64_atomic, data_port1, 0x12, Family::atomics, 8, false},
    {a64_scattered_read, data_port1, 0x10, Family::scattered, 8, false},
    {a64_scattered_write, data_port1, 0x1A, Family::scattered, 8, true},
    {scratch_read, data_port0, 0x10, Family::scratch, 0, false},
    {scratch_write, data_port0, 0x18, Family::scratch, 0, true},
    {block_read, data_port0, 0x00, Family::block, 0, false},
    {block_write, data_port0, 0x08, Family::block, 0, true},
    {unaligned_block_read, data_port0, 0x01, Family::block, 0, false},
    {constant_block_read, constant_cache, 0x00, Family::block, 0, false},
    {constant_unaligned_block_read, constant_cache, 0x01, Family::block, 0, false},
    {a64_block_read, data_port1, 0x14, Family::block, 0, false},
    {a64_block_write, data_port1, 0x15, Family::block, 0, true},
    {fence, data_port0, 0x07, Family::fencing, 0, false},
    {barrier, gateway, 0x04, Family::fixed, 0, false},
    {end_of_thread, spawner, 0x10, Family::fixed, 0, false},
    {sampler_load, sampler, 0x07, Family::sampling, 4, false},
    {sampler_size, sampler, 0x0A, Family::sampling, 4, false},
    {sample, sampler, 0x00, Family::sampling, 4, false},
    {sample_bias, sampler, 0x01, Family::sampling, 4, false},
    {sample_lod, sampler, 0x02, Family::sampling, 4, false},
    {sample_compare, sampler, 0x03, Family::sampling, 4, false},
    {sample_bias_compare, sampler, 0x05, Family::sampling, 4, false},
    {sample_lod_compare, sampler, 0x06, Family::sampling, 4, false},
    {sample_grad, sampler, 0x04, Family::sampling, 4, false},
    {sample_grad_compare, sampler, 0x14, Family::sampling, 4, false},
    {gather, sampler, 0x08, Family::sampling, 4, false},
    {gather_compare, sampler, 0x10, Family::sampling, 4, false},
    {typed_read, data_port1, 0x05, Family::typed, 4, false},
    {typed_write, data_port1, 0x0D, Family::typed, 4, true},
    {typed_atomic, data_port1, 0x06, Family::typed, 4, false},
    {interpolate_at_sample, interpolator, 0x01, Family::interpolation, 0, false},
    {interpolate_at_offset, interpolator, 0x03, Family::interpolation, 0, false},
    {render_target_write, render_cache, 0x0C, Family::rendering, 0, true},
    {urb_read, urb, 0x08, Family::vertex_data, 0, false},
    {urb_write, urb, 0x07, Family::vertex_data, 0, true},
}};
static_assert(std::ranges::is_sorted(kinds, {}, &KindInfo::kind), "`info` indexes the rows by their kind");

constexpr std::array<uint8_t, 16> component_counts{0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
constexpr unsigned float_atomic_type = 0x1B, a64_float_atomic_type = 0x1D;
constexpr unsigned first_float_atomic = 16, end_of_thread_bit = 0x20;

// The sampler's type for the same message with a level among its parameters.
unsigned with_level(unsigned type) {
  constexpr unsigned first_at_level_0 = 24;
  constexpr std::array kinds_at_level_0{sample_lod, sample_lod_compare, sampler_load};
  const unsigned index = type - first_at_level_0;
  return index < kinds_at_level_0.size() ? kinds[static_cast<size_t>(kinds_at_level_0[index])].type : type;
}

const KindInfo& info(MessageKind kind) { return kinds[static_cast<size_t>(kind)]; }
unsigned log2(unsigned value) { return std::countr_zero(value); }
unsigned bit(bool value, unsigned position) { return unsigned{value} << position; }
uint8_t bits(uint32_t word, unsigned high, unsigned low) { return (word >> low) % (2U << (high - low)) & 0xFF; }

// Bits 18:0 of the descriptor.
uint32_t function_control(const Message& m) {
  const KindInfo& kind = info(m.kind);
  const bool wide = has_wide_addresses(m.kind), simd16 = m.simd == 16;
  unsigned type = kind.type, control = 0;
  switch (kind.family) {
    case Family::fixed: return type;
    case Family::vertex_data: return unsigned{m.urb_offset} << 4 | type;
    case Family::sampling: return (simd16 ? 2U : 1U) << 17 | type << 12 | unsigned{m.sampler} << 8 | m.surface;
    case Family::interpolation: return bit(simd16, 16) | bit(m.is_linear, 14) | type << 12;
    case Family::rendering: control = (simd16 ? 0 : 4) | bit(m.is_last, 4); break;
    case Family::typed:
      control = m.kind == typed_atomic ? static_cast<unsigned>(m.atomic) | bit(m.upper_half, 4) | bit(m.reply, 5)
                                       : (~m.components & 0xFU) | (m.upper_half ? 2 : 1) << 4;
      break;
    case Family::scratch:
      return type << 14 | bit(m.simd != 0, 16) | log2(m.count) << 12 | m.scratch_offset / register_bytes % 0x1000;
    case Family::untyped: control = (~m.components & 0xFU) | (simd16 ? 1 : 2) << 4; break;
    case Family::atomics:
      if (m.atomic >= AtomicOp::fmax) type = wide ? a64_float_atomic_type : float_atomic_type;
      control = static_cast<unsigned>(m.atomic) % first_float_atomic | bit(m.reply, 5) |
                bit(wide ? m.element_bytes == 8 : !simd16, 4);
      break;
    case Family::bytes: control = bit(simd16, 0) | log2(m.element_bytes) << 2; break;
    case Family::dwords: control = 2 | bit(simd16, 0); break;
    case Family::scattered: control = m.element_bytes / 4U | log2(m.count) << 2 | bit(simd16, 4); break;
    case Family::block: control = m.count == 1 ? 0 : log2(m.count) + 1; break;
    case Family::fencing: control = bit(m.reply, 5); break;
  }
  return type << 14 | control << 8 | (wide ? stateless_surface : m.surface);
}

// Clears what only concerns caches, or a sampler state that a load from a buffer does not use.
Descriptor without_hints(Descriptor descriptor) {
  uint32_t& word = descriptor.message;
  const unsigned unit = descriptor.extended & 0xF, type = bits(word, 18, 14);
  if (unit == sampler) {
    const unsigned lookup = bits(word, 16, 12);
    word ^= (lookup ^ with_level(lookup)) << 12;
    if (bits(word, 16, 12) == info(sampler_load).type || lookup == info(sampler_size).type) word &= ~0xF00U;
  } else if (unit != data_port0 || type < info(scratch_read).type) {
    if (bits(word, 7, 0) == incoherent_surface) word |= stateless_surface;
    if (unit == data_port0 && type == info(fence).type) word &= ~0x1F00U;
    if (unit == data_port1 && (type == info(a64_block_read).type || type == info(a64_block_write).type))
      word &= ~0x800U;
  }
  return descriptor;
}

std::optional<MessageKind> kind_of(Descriptor descriptor) {
  const unsigned unit = descriptor.extended & 0xF;
  unsigned type = bits(descriptor.message, 18, 14);
  if (unit == sampler) type = bits(descriptor.message, 16, 12);
  if (unit == urb) type = bits(descriptor.message, 3, 0);
  if (unit == interpolator) type = bits(descriptor.message, 13, 12);
  if (unit == data_port1 && type == float_atomic_type) return atomic;
  if (unit == data_port1 && type == a64_float_atomic_type) return a64_atomic;
  if (unit == data_port0 && type >= info(scratch_read).type) {
    return type >= info(scratch_write).type ? scratch_write : scratch_read;
  }
  for (const KindInfo& row : kinds) {
    const unsigned key = row.family == Family::fixed ? descriptor.message % (1U << 19) : type;
    if (row.unit == unit && row.type == key) return row.kind;
  }
  return std::nullopt;
}

// False if a field has a value with no meaning. `unpack` finds other stray bits by packing the result again.
bool read_fields(Descriptor descriptor, Message& m) {
  const uint32_t word = descriptor.message;
  const KindInfo& kind = info(m.kind);
  const bool wide = has_wide_addresses(m.kind);
  const auto power = [&](unsigned high, unsigned low) { return static_cast<uint8_t>(1U << bits(word, high, low)); };
  const auto set_simd = [&](bool simd16) { m.simd = simd16 ? 16 : 8; };
  if (kind.address_bytes == 4 || (kind.family == Family::block && !wide) || m.kind == fence ||
      m.kind == render_target_write) {
    m.surface = bits(word, 7, 0);
  }
  m.header = (kind.address_bytes == 4 || m.kind == render_target_write) && bits(word, 19, 19) != 0;
  const auto blocks_besides = [&](unsigned registers) {
    return static_cast<uint8_t>((descriptor.first_length() + descriptor.second_length() - registers) / (m.simd / 8U));
  };
  switch (kind.family) {
    case Family::fixed: return true;
    case Family::fencing: m.reply = bits(word, 13, 13) != 0; return true;
    case Family::scratch:
      m.simd = bits(word, 16, 16) != 0 ? 8 : 0;
      m.count = power(13, 12);
      m.scratch_offset = word % 0x1000 * register_bytes;
      return true;
    case Family::untyped:
      m.components = bits(~word, 11, 8);
      set_simd(bits(word, 13, 12) == 1);
      return m.components != 0;
    case Family::atomics: {
      const bool real = bits(word, 18, 14) != kind.type;
      m.atomic = static_cast<AtomicOp>(bits(word, 11, 8) + (real ? first_float_atomic : 0));
      m.reply = bits(word, 13, 13) != 0;
      if (wide && !real && bits(word, 12, 12) != 0) m.element_bytes = 8;
      set_simd(!wide && bits(word, 12, 12) == 0);
      return bits(word, 11, 8) != 0 && m.atomic <= AtomicOp::fcompare_exchange;
    }
    case Family::bytes:
      set_simd(bits(word, 8, 8) != 0);
      m.element_bytes = power(11, 10);
      return m.element_bytes <= 4;
    case Family::dwords: set_simd(bits(word, 8, 8) != 0); return true;
    case Family::sampling: {
      set_simd(bits(word, 18, 17) == 2);
      const unsigned replied = descriptor.reply_length() / (m.simd / 8U);
      m.sampler = bits(word, 11, 8);
      m.count = blocks_besides(m.header);
      m.components = static_cast<uint8_t>(low_mask(replied));
      return m.count != 0 && m.count <= 11 && replied <= 4;
    }
    case Family::typed:
      if (m.kind == typed_atomic) {
        m.upper_half = bits(word, 12, 12) != 0;
        m.atomic = static_cast<AtomicOp>(bits(word, 11, 8));
        m.reply = bits(word, 13, 13) != 0;
      } else {
        m.upper_half = bits(word, 13, 12) == 2;
        m.components = bits(~word, 11, 8);
      }
      m.count = blocks_besides(m.header + layout(m).data);
      return m.count >= 1 && m.count <= 4 && bits(word, 11, 8) != (m.kind == typed_atomic ? 0 : 0xF);
    case Family::interpolation:
      set_simd(bits(word, 16, 16) != 0);
      m.is_linear = bits(word, 14, 14) != 0;
      return true;
    case Family::rendering:
      set_simd(bits(word, 10, 8) == 0);
      m.is_last = bits(word, 12, 12) != 0;
      m.count = blocks_besides(2 * m.header);
      return m.count == 4 || m.count == 5;
    case Family::vertex_data:
      m.urb_offset = bits(word, 11, 4);
      m.is_last = kind.writes && descriptor.ends_thread();
      m.count = kind.writes ? blocks_besides(1) : static_cast<uint8_t>(descriptor.reply_length());
      return m.count >= 1 && m.count <= 8;
    case Family::scattered:
      set_simd(bits(word, 12, 12) != 0);
      m.element_bytes = std::max<uint8_t>(1, 4 * bits(word, 9, 8));
      m.count = power(11, 10);
      return m.element_bytes <= 8 && (m.element_bytes > 1 || m.count <= 4);
    case Family::block: m.count = std::max<uint8_t>(1, power(10, 8) / 2); return m.count <= 8;
  }
  return false;
}

}  // namespace

MessageLayout layout(const Message& m) {
  const KindInfo& kind = info(m.kind);
  const auto block = [&](unsigned element_bytes) { return m.simd * element_bytes / register_bytes; };
  MessageLayout parts{.header = kind.address_bytes == 0 || m.header, .addresses = block(kind.address_bytes)};
  unsigned& moved = kind.writes ? parts.data : parts.reply;
  switch (kind.family) {
    case Family::untyped: moved = component_counts[m.components % 16] * block(4); break;
    case Family::sampling:
      parts.data = (m.count - 1U) * block(4);
      parts.reply = component_counts[m.components % 16] * block(4);
      break;
    case Family::typed:
      parts.addresses = m.count;
      moved = m.kind == typed_atomic ? m.reply : component_counts[m.components % 16];
      if (m.kind == typed_atomic) parts.data = operand_count(m.atomic);
      break;
    case Family::interpolation:
      parts = {.addresses = m.kind == interpolate_at_offset ? 2 * block(4) : 1, .reply = 2 * block(4)};
      break;
    case Family::rendering: parts = {.header = 2U * m.header, .data = m.count * block(4)}; break;
    case Family::bytes:
    case Family::dwords: moved = block(4); break;
    case Family::scattered: moved = m.element_bytes == 1 ? block(4) : m.count * block(m.element_bytes); break;
    case Family::vertex_data:
    case Family::scratch: moved = m.count; break;
    case Family::block: moved = (m.count + 1U) / 2; break;
    case Family::atomics:
      parts.data = operand_count(m.atomic) * block(m.element_bytes);
      parts.reply = m.reply ? block(m.element_bytes) : 0;
      break;
    case Family::fencing: parts.reply = m.reply; break;
    case Family::fixed: break;
  }
  return parts;
}

Descriptor pack(const Message& message, Opcode op) {
  const KindInfo& kind = info(message.kind);
  const MessageLayout parts = layout(message);
  const unsigned second = op == Opcode::sends ? parts.data : 0;
  const unsigned first = parts.header + parts.addresses + parts.data - second;
  LOCKSTEP_CHECK(first <= 15 && second <= 15 && parts.reply <= 31);
  LOCKSTEP_CHECK(message.scratch_offset % register_bytes == 0 && message.scratch_offset / register_bytes < 0x1000);
  const bool header_bit = parts.header != 0 && kind.family != Family::fixed;
  return {first << 25 | parts.reply << 20 | bit(header_bit, 19) | function_control(message),
          kind.unit | second << 6 | (message.kind == end_of_thread || message.is_last ? end_of_thread_bit : 0)};
}

Result<Message> unpack(Descriptor given) {
  const Descriptor descriptor = without_hints(given);
  const auto failure = [&](ErrorKind error, std::string_view why) {
    return Error{error, fmt::format("message 0x{:X} 0x{:08X} {}", given.extended, given.message, why)};
  };
  const std::optional<MessageKind> kind = kind_of(descriptor);
  if (!kind) return failure(ErrorKind::unsupported, "is of an unsupported kind");
  Message message{.kind = *kind};
  message.at_level_0 = given.unit() == sampler && bits(given.message, 16, 12) != bits(descriptor.message, 16, 12);
  if (!read_fields(descriptor, message) || function_control(message) != descriptor.message % (1U << 19)) {
    return failure(ErrorKind::unsupported, fmt::format("is an unsupported form of {}", name(*kind)));
  }
  if (message.surface == bindless_surface) message.addressing = Addressing::bindless;
  const MessageLayout parts = layout(message);
  const bool header_bit = parts.header != 0 && info(*kind).family != Family::fixed;
  if ((bits(descriptor.message, 19, 19) != 0) != header_bit ||
      descriptor.ends_thread() != (*kind == end_of_thread || message.is_last)) {
    return failure(ErrorKind::unsupported, "has an unsupported header or end-of-thread bit");
  }
  if (descriptor.first_length() == 0 || descriptor.reply_length() != parts.reply ||
      descriptor.first_length() + descriptor.second_length() != parts.header + parts.addresses + parts.data) {
    return failure(ErrorKind::bad_input, fmt::format("has the wrong lengths for {}", name(*kind)));
  }
  return message;
}

}  // namespace lockstep::eu::gen9
