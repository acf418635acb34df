// Before Xe2 the data ports still take Gen9's messages.
#include "compiler/eu/isa/xe/descriptors.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "compiler/eu/isa/gen9/descriptors.h"
#include "compiler/eu/isa/xe/fields.h"
#include "support/bits.h"

namespace lockstep::eu::xe {
namespace {

using enum MessageKind;

// The operations of the load and store cache.
constexpr unsigned load_vector = 0, load_components = 2, store_vector = 4, store_components = 6, first_atomic = 8,
                   store_all_samples = 0x32, fencing = 31;
constexpr std::array atomics{
    AtomicOp::increment,         AtomicOp::decrement, AtomicOp::load,      AtomicOp::exchange, AtomicOp::add,
    AtomicOp::subtract,          AtomicOp::imin,      AtomicOp::imax,      AtomicOp::umin,     AtomicOp::umax,
    AtomicOp::compare_exchange,  AtomicOp::fadd,      AtomicOp::fsubtract, AtomicOp::fmin,     AtomicOp::fmax,
    AtomicOp::fcompare_exchange, AtomicOp::and_,      AtomicOp::or_,       AtomicOp::xor_};

struct SamplerType {
  uint8_t number;
  MessageKind kind;
  bool at_level_0 = false;
};
constexpr auto sampler_types = std::to_array<SamplerType>({
    {0x00, sample},
    {0x02, sample_lod},
    {0x04, sample_grad},
    {0x06, sample_lod_compare},
    {0x07, sampler_load},
    {0x08, gather},
    {0x0A, sampler_size},
    {0x10, gather_compare},
    {0x14, sample_grad_compare},
    {0x18, sample_lod, true},
    {0x19, sample_lod_compare, true},
    {0x1A, sampler_load, true},
});

constexpr uint8_t part(uint32_t word, unsigned high, unsigned low) {
  return static_cast<uint8_t>(word >> low & low_mask(high - low + 1));
}

bool is_typed(MessageKind kind) { return kind >= typed_read && kind <= typed_atomic; }
bool is_for_sampler(MessageKind kind) { return kind >= sampler_load && kind <= gather_compare; }

class Unpacker {
 public:
  Unpacker(const Device& device, const Inst& send)
      : device_(device), send_(send), descriptor_(send.descriptor), word_(descriptor_.message) {}

  Message read() const {
    const unsigned unit = descriptor_.unit();
    if (unit == code::gateway || unit == code::spawner) return read_gateway();
    if (unit == code::sampler) return read_sampler();
    if (unit >= code::typed_memory && device_.generation > Generation::gen12) return read_cache();
    if (device_.generation >= Generation::xe2) lacks("is of an unsupported kind");
    return gen9::unpack(descriptor_).or_throw();
  }

 private:
  std::string said(std::string_view why) const {
    return fmt::format("message 0x{:X} 0x{:08X} {}", descriptor_.extended, word_, why);
  }
  [[noreturn]] void lacks(std::string_view why) const { unsupported(said(why)); }
  unsigned sent() const { return descriptor_.first_length() + descriptor_.second_length(); }

  Message read_gateway() const {
    constexpr uint8_t signals_barrier = 4;
    const unsigned function = part(word_, 3, 0);
    if (descriptor_.ends_thread() && function == 0) return {.kind = end_of_thread};
    if (descriptor_.ends_thread() || descriptor_.unit() != code::gateway || function != signals_barrier)
      lacks("is of an unsupported kind");
    return {.kind = barrier};
  }

  Message read_sampler() const {
    const auto* type = std::ranges::find(sampler_types, part(word_, 16, 12), &SamplerType::number);
    const unsigned width = part(word_, 18, 17);
    if (type == sampler_types.end() || part(word_, 31, 31) != 0) lacks("is an unsupported sampler message");
    if (part(word_, 30, 29) != 0) lacks("has 16-bit parameters or results for the sampler");
    if ((width != 1 && width != 2) || descriptor_.ends_thread()) lacks("is an unsupported form of a sampler message");
    Message message{.kind = type->kind,
                    .surface = part(word_, 7, 0),
                    .simd = static_cast<uint8_t>(width * device_.register_bytes / 4),
                    .header = part(word_, 19, 19) != 0,
                    .sampler = part(word_, 11, 8),
                    .at_level_0 = type->at_level_0};
    const unsigned replied = descriptor_.reply_length() / width;
    if (sent() <= message.header || replied > 4) reject(said("has the wrong lengths for the sampler"));
    message.count = static_cast<uint8_t>((sent() - message.header) / width);
    message.components = static_cast<uint8_t>(low_mask(replied));
    if (message.surface == bindless_surface) message.addressing = Addressing::bindless;
    return message;
  }

  Message read_cache() const {
    const unsigned operation = part(word_, 5, 0);
    const bool replies = descriptor_.reply_length() != 0;
    if (operation == fencing) return {.kind = fence, .reply = replies, .is_last = descriptor_.ends_thread()};
    Message message{.simd = send_.exec_size, .reply = replies, .is_last = descriptor_.ends_thread()};
    read_operation(operation, message);
    read_addressing(message);
    // Sizes 4 and 5 are a byte and a word, each in a dword.
    const unsigned size = part(word_, 11, 9);
    if (size < 2 || size > 5) lacks("has an unsupported size of data");
    message.element_bytes = static_cast<uint8_t>(1U << size % 4);
    if (descriptor_.unit() == code::typed_memory) read_typed(message);

    const MessageLayout parts = layout(device_, message);
    if (sent() < parts.addresses + parts.data || (replies && descriptor_.reply_length() < parts.reply))
      reject(said(fmt::format("has the wrong lengths for {}", name(message.kind))));
    return message;
  }

  void read_operation(unsigned operation, Message& message) const {
    if (operation == load_vector || operation == store_vector) {
      message.kind = operation == load_vector ? load : store;
      message.count = std::array<uint8_t, 8>{1, 2, 3, 4, 8, 16, 32, 64}[part(word_, 14, 12)];
      message.components = 0;
      message.is_transposed = part(word_, 15, 15) != 0;
      if (message.is_transposed && message.simd != 1) reject(said("is transposed, and has several lanes"));
    } else if (operation == load_components || operation == store_components || operation == store_all_samples) {
      message.kind = operation == load_components ? load : store;
      message.components = part(word_, 15, 12);
      message.count = static_cast<uint8_t>(std::popcount(message.components));
    } else if (operation - first_atomic < atomics.size()) {
      message.kind = lsc_atomic;
      message.atomic = atomics[operation - first_atomic];
    } else {
      lacks("is an unsupported operation of the load and store cache");
    }
  }

  void read_addressing(Message& message) const {
    using enum Addressing;
    if (part(word_, 8, 7) < 2) lacks("has 16-bit addresses");
    message.address_bytes = part(word_, 8, 7) == 2 ? 4 : 8;
    message.addressing = std::array{flat, bindless, state, table}[part(word_, 30, 29)];
    if (descriptor_.unit() == code::shared_memory) message.addressing = shared;
    const uint32_t extended = descriptor_.extended;
    if (message.addressing != bindless && message.addressing != state) return take_extended(extended, message);
    if (send_.extended_in_a0.form == ExtendedInA0::Form::offset)
      message.offset = static_cast<int32_t>(sign_extend(extended >> 19 << 4 | part(extended, 15, 12), 17));
  }

  // The coordinates take the place of addresses, and a block is never shorter than a register.
  void read_typed(Message& message) const {
    if (message.components == 0 || message.element_bytes != 4) lacks("is an unsupported typed message");
    message.kind = message.kind == load ? typed_read : message.kind == store ? typed_write : typed_atomic;
    message.simd = std::max(message.simd, static_cast<uint8_t>(device_.register_bytes / 4));
    message.count = 1;
    const MessageLayout parts = layout(device_, message);
    if (sent() <= parts.data) reject(said("has no coordinates"));
    message.count = static_cast<uint8_t>(std::max(1U, (sent() - parts.data) / parts.addresses));
  }

  const Device& device_;
  const Inst& send_;
  Descriptor descriptor_;
  uint32_t word_;
};

}  // namespace

void take_extended(uint32_t word, Message& message) {
  if (message.addressing == Addressing::table) {
    message.surface = part(word, 31, 24);
    message.offset = static_cast<int32_t>(sign_extend(word >> 12, 12));
  } else if (message.addressing == Addressing::flat || message.addressing == Addressing::shared) {
    message.offset = static_cast<int32_t>(sign_extend(word >> 12, 20));
  }
}

MessageLayout layout(const Device& device, const Message& m) {
  const auto registers = [&](unsigned bytes) { return align_up(bytes, device.register_bytes) / device.register_bytes; };
  const unsigned slot = std::max<unsigned>(m.element_bytes, 4), block = registers(m.simd * slot);
  const auto components = static_cast<unsigned>(std::popcount(m.components));
  if (is_for_sampler(m.kind)) return {m.header, block, (m.count - 1U) * block, components * block};
  if (!is_typed(m.kind) && !is_load_or_store(m.kind)) return gen9::layout(m);

  MessageLayout parts{.header = m.header, .addresses = registers(m.simd * m.address_bytes)};
  unsigned moved = m.is_transposed ? registers(m.count * slot) : m.count * block;
  if (is_typed(m.kind)) {
    parts.addresses *= m.count;
    moved = components * block;
  }
  if (m.atomic != AtomicOp::none) {
    parts.data = operand_count(m.atomic) * block;
    parts.reply = m.reply ? block : 0;
  } else {
    (m.kind == store || m.kind == typed_write ? parts.data : parts.reply) = moved;
  }
  return parts;
}

Result<Message> unpack(const Device& device, const Inst& send) {
  return guarded([&] { return Unpacker(device, send).read(); });
}

}  // namespace lockstep::eu::xe
