#include "interpreter/eu/textures.h"

#include <algorithm>
#include <limits>

#include "interpreter/eu/alu.h"
#include "interpreter/eu/images.h"
#include "interpreter/eu/port.h"

namespace lockstep::simulator {
namespace {

using enum eu::MessageKind;
using graphics::Texel;

bool is_null(const Surface& surface) { return surface.bytes.empty() && surface.elements == 0; }

const graphics::Format& format_of(const Surface& surface) {
  const graphics::Format& format = graphics::format_of(surface.view.format);
  if (format.bytes == 0) unsupported("texels of a format that the simulator lacks");
  return format;
}

Texel swizzled(const Surface& surface, const Texel& texel) {
  const graphics::Known one = format_of(surface).is_integer() ? graphics::Known{1} : graphics::Known::of(1);
  Texel result;
  for (size_t i = 0; i < result.size(); ++i) {
    const Swizzle from = surface.swizzle[i];
    if (from == Swizzle::one) result[i] = one;
    if (from >= Swizzle::red) result[i] = texel[static_cast<size_t>(from) % 4];
  }
  return result;
}

Texel read(const Surface& surface, uint8_t* bytes) {
  if (is_null(surface)) return {};
  const graphics::Format& format = format_of(surface);
  return swizzled(surface, bytes ? read_texel(format, {bytes}) : blank_texel(format, false));
}

// Older data ports can write more formats than they can read. Of those they return the bits, which Mesa then unpacks.
Texel read_typed(eu::Generation generation, const Surface& surface, uint8_t* bytes) {
  if (is_null(surface) || generation >= eu::Generation::xe_hpg) return read(surface, bytes);
  const graphics::Format& format = format_of(surface);
  if (format.channels[0].is_whole_bytes() && (generation > eu::Generation::gen9 || !format.is_normalized()))
    return read(surface, bytes);
  Texel raw{};
  for (unsigned at = 0; bytes && at < format.bytes; at += 4)
    raw[at / 4] = {static_cast<uint32_t>(read_bytes(bytes + at, std::min(format.bytes - at, 4U)))};
  return raw;
}

// The components that a message leaves out keep their values.
void write(const Exchange& exchange, const Surface& surface, unsigned lane, uint8_t* bytes) {
  const graphics::Format& format = format_of(surface);
  unsigned block = exchange.message.count;
  for (const unsigned component : SetBits{exchange.message.components}) {
    const graphics::Known value{exchange.dword(block++, lane)};
    for (const graphics::Channel& channel : format.channels) {
      if (static_cast<unsigned>(surface.swizzle[component]) == static_cast<unsigned>(Swizzle::red) + channel.component)
        write_channel(channel, {bytes}, value);
    }
  }
}

void update(const Exchange& exchange, unsigned lane, uint8_t* bytes) {
  const eu::Message& message = exchange.message;
  const auto operand = [&](unsigned i) {
    return i < operand_count(message.atomic) ? exchange.dword(message.count + i, lane) : 0;
  };
  const uint64_t old = bytes ? read_bytes(bytes, 4) : 0;
  if (bytes) write_bytes(bytes, 4, atomic_result(message.atomic, 32, old, operand(0), operand(1)));
  if (message.reply) exchange.answer(0, lane, static_cast<uint32_t>(old));
}

void answer(const Exchange& exchange, unsigned lane, uint32_t components, const Texel& texel) {
  unsigned block = 0;
  for (const unsigned component : SetBits{components}) {
    if (block < static_cast<unsigned>(std::popcount(exchange.message.components)))
      exchange.answer(block++, lane, texel[component].bits);
  }
}

void access_typed(const Exchange& exchange, const Surface& surface) {
  const eu::Message& message = exchange.message;
  const unsigned size = is_null(surface) ? 0 : format_of(surface).bytes;
  if (message.kind == typed_atomic && size != 0 && size != 4) unsupported("an atomic on texels that are not dwords");
  Journal* journal = message.kind == typed_read ? nullptr : exchange.thread.dispatch.journal;
  for (const unsigned lane : SetBits{exchange.enabled}) {
    const auto coordinate = [&](unsigned axis) {
      return static_cast<int32_t>(axis < message.count ? exchange.dword(axis, lane) : 0);
    };
    uint8_t* bytes =
        surface.texel({coordinate(0), coordinate(1), coordinate(2)}, surface.view.base_level + coordinate(3));
    for (unsigned at = 0; journal && bytes && at < size; at += 4) journal->note(bytes + at, std::min(size - at, 4U));
    if (message.kind == typed_read)
      answer(exchange, lane, message.components, read_typed(exchange.thread.device().generation, surface, bytes));
    if (message.kind == typed_write && bytes) write(exchange, surface, lane, bytes);
    if (message.kind == typed_atomic) update(exchange, lane, bytes);
  }
}

}  // namespace

void Textures::serve(const Exchange& exchange, const Surface& surface) {
  if (exchange.message.kind >= typed_read) return access_typed(exchange, surface);
  ask_sampler(exchange, surface);
}

void Textures::ask_sampler(const Exchange& exchange, const Surface& surface) {
  constexpr unsigned left_out_components_bit = 12, wants_residency_bit = 23;
  const eu::Message& message = exchange.message;
  if ((exchange.header(2) >> wants_residency_bit & 1) != 0) unsupported("a sparse image");
  const uint32_t components = ~exchange.header(2) >> left_out_components_bit & 0xF;
  if (surface.view.dimensions == 0) {
    if (filters(message.kind) && !surface.bytes.empty()) unsupported("filtering a buffer");
    for (const unsigned lane : SetBits{exchange.enabled}) {
      const graphics::Position position{static_cast<int32_t>(exchange.dword(0, lane))};
      const bool is_size = message.kind == sampler_size;
      answer(exchange, lane, components,
             is_size ? Texel{{{surface.elements}}} : read(surface, surface.texel(position, 0)));
    }
    return;
  }
  Binding binding{.view = surface.view};
  const uint32_t states = message.header ? exchange.header(eu::sampler_address_dword) : sampler_states_;
  if (filters(message.kind)) binding.sampler = memory_.sampler_at(states + message.sampler * eu::sampler_state_bytes);
  const bool gathers = message.kind >= eu::MessageKind::gather;
  if (gathers && surface.swizzle != Surface().swizzle && format_of(surface).channels.size() == 4)
    unsupported("a gather through a swizzle");
  sample_copy(exchange, binding, copy_of(surface), [&](unsigned lane, const Texel& texel) {
    answer(exchange, lane, components, gathers || message.kind == sampler_size ? texel : swizzled(surface, texel));
  });
}

Memory& Textures::copy_of(const Surface& surface) {
  for (Copy& copy : copies_) {
    const Surface& of = copy.of;
    if (of.bytes.data() == surface.bytes.data() && of.view == surface.view && of.pitch == surface.pitch &&
        of.layout == surface.layout)
      return copy.memory;
  }
  const uint32_t size = format_of(surface).bytes;
  if (graphics::image_bytes(surface.view) > std::numeric_limits<int32_t>::max())
    unsupported("an image of 2 GiB or more");
  std::vector<Bytes> buffers(1, Bytes(graphics::image_bytes(surface.view)));
  uint8_t* to = buffers[0].data();
  for (uint32_t level = 0; level < surface.view.levels; ++level) {
    const auto [width, height, depth] = graphics::level_size(surface.view, level);
    for (uint32_t i = 0; i < width * height * depth; ++i, to += size) {
      const graphics::Position position{static_cast<int32_t>(i % width), static_cast<int32_t>(i / width % height),
                                        static_cast<int32_t>(i / width / height)};
      if (const uint8_t* from = surface.texel(position, level)) std::copy_n(from, size, to);
    }
  }
  return copies_.emplace_back(Copy{surface, Memory(std::move(buffers), RacePolicy::ignore)}).memory;
}

}  // namespace lockstep::simulator
