#include "interpreter/eu/images.h"

#include <fmt/format.h>

#include <utility>

#include "compiler/ir/graphics.h"
#include "interpreter/eu/alu.h"
#include "interpreter/graphics/sampling.h"

namespace lockstep::simulator {
namespace {

using enum eu::MessageKind;
using graphics::Known;
using graphics::Texel;

const Binding& bound_at(const Exchange& exchange, size_t index) {
  const std::vector<const Binding*>& bindings = exchange.thread.dispatch.bindings;
  if (index >= bindings.size() || !bindings[index] || bindings[index]->view.usage == graphics::Usage::buffer) {
    exchange.undefined(fmt::format("no image or sampler is bound at index {}", index));
  }
  return *bindings[index];
}

class ImageMessage {
 public:
  explicit ImageMessage(const Exchange& exchange)
      : ImageMessage(exchange, bound_at(exchange, exchange.message.surface), exchange.thread.dispatch.memory,
                     exchange.thread.dispatch.robustness) {}

  ImageMessage(const Exchange& exchange, const Binding& binding, Memory& memory, Robustness robustness)
      : exchange_(exchange),
        kind_(exchange.message.kind),
        binding_(binding),
        image_(binding_, memory, nullptr, robustness) {
    const ir::TexelOffsets offsets = ir::unpack_offsets(exchange.header(2));
    offsets_ = {offsets[2], offsets[1], offsets[0]};
  }

  Texel serve(unsigned lane) const {
    switch (kind_) {
      case sampler_size: {
        const auto [x, y, z] = image_.queried_size(parameter(0, lane).bits);
        return {{{x}, {y}, {z}, {image_.levels()}}};
      }
      case sampler_load:
        if (exchange_.message.at_level_0) return image_.fetch(position(lane), 0);
        return image_.fetch(position(lane, {0, 1, 3}), parameter(2, lane).bits);
      case typed_read: return image_.load(position(lane), exchange_.access);
      case typed_write: {
        Texel texel;
        unsigned block = exchange_.message.count;
        for (const unsigned c : SetBits{exchange_.message.components}) texel[c].bits = exchange_.dword(block++, lane);
        image_.store(position(lane), texel, exchange_.access);
        return {};
      }
      default: return filter(lane);
    }
  }

  std::optional<uint64_t> address(unsigned lane) const {
    const std::optional<graphics::TexelPlace> place = image_.place(position(lane));
    if (!place && image_.is_robust()) return std::nullopt;
    if (!place) exchange_.undefined("an atomic lies outside its image");
    return Memory::address_of(place->buffer, place->offset);
  }

 private:
  bool is_outside() const { return exchange_.thread.dispatch.device_memory != nullptr; }

  graphics::Sampler sampler_for(bool compares) const {
    const uint32_t skipped = exchange_.header(eu::sampler_address_dword) / eu::sampler_state_bytes;
    if (!is_outside()) return bound_at(exchange_, size_t{skipped} + exchange_.message.sampler).sampler;
    graphics::Sampler sampler = binding_.sampler;
    sampler.compares = compares;
    return sampler;
  }

  Known parameter(unsigned block, unsigned lane) const {
    return {block < exchange_.message.count ? exchange_.dword(block, lane) : 0};
  }

  graphics::Position position(unsigned lane, std::array<unsigned, 3> blocks = {0, 1, 2}) const {
    graphics::Position at{};
    for (size_t axis = 0; axis < 3; ++axis) {
      at[axis] = static_cast<int32_t>(parameter(blocks[axis], lane).bits + static_cast<uint32_t>(offsets_[axis]));
    }
    return at;
  }

  Texel filter(unsigned lane) const {
    const bool has_gradients = kind_ == sample_grad || kind_ == sample_grad_compare;
    const bool has_lod = kind_ == sample_lod || kind_ == sample_lod_compare;
    const bool has_bias = kind_ == sample_bias || kind_ == sample_bias_compare;
    const bool compares = (kind_ >= sample_compare && kind_ <= sample_lod_compare) || kind_ == sample_grad_compare ||
                          kind_ == gather_compare;
    const bool sends_level = (has_lod || has_bias) && !exchange_.message.at_level_0;
    const unsigned first = compares + sends_level, stride = has_gradients ? 3 : 1;
    const auto vector = [&](unsigned start, unsigned of) {
      return graphics::Vector{parameter(start, of), parameter(start + stride, of), parameter(start + 2 * stride, of),
                              parameter(start + 3 * stride, of)};
    };
    // Other compilers leave off the last parameters if they are 0.
    const unsigned dimensions =
        is_outside() ? binding_.view.dimensions : std::min((exchange_.message.count - first) / stride, 3U);
    graphics::Lookup lookup{dimensions, vector(first, lane), offsets_};
    if (compares) lookup.reference = parameter(0, lane);
    if (sends_level) lookup.lod = parameter(first - 1, lane);
    if (sends_level && binding_.view.is_cube && exchange_.thread.device().generation >= eu::Generation::xe2) {
      constexpr uint32_t layer_bits = 0x1FF;  // From Xe2 the level has the number of the cube in its lowest bits.
      lookup.coordinate[3] = Known::of(static_cast<float>(lookup.lod.bits & layer_bits));
      lookup.lod = {lookup.lod.bits & ~layer_bits};
    }
    const graphics::Sampler sampler = sampler_for(compares);
    if (kind_ >= eu::MessageKind::gather) {
      return graphics::gather(image_, sampler, lookup, exchange_.header(2) >> eu::gather_component_bit & 3);
    }
    if (has_gradients) {
      lookup.lod = level_of_detail(image_, lookup.coordinate, vector(first + 1, lane), vector(first + 2, lane));
    } else if (!has_lod && needs_level_of_detail(image_, sampler)) {
      if (std::exchange(last_quad_, lane / 4) != lane / 4) {
        std::array<graphics::Vector, 4> quad;
        for (unsigned i = 0; i < 4; ++i) quad[i] = vector(first, (lane & ~3U) + i);
        quad_lod_ = level_of_detail(image_, quad);
      }
      lookup.lod = biased(quad_lod_, lookup.lod);
    }
    return graphics::sample(image_, sampler, lookup);
  }

  const Exchange& exchange_;
  eu::MessageKind kind_;
  const Binding& binding_;
  graphics::Image image_;
  graphics::Position offsets_{};
  mutable unsigned last_quad_ = ~0U;
  mutable Known quad_lod_;  // Of that quad.
};

}  // namespace

void access_image(const Exchange& exchange) {
  const ImageMessage message(exchange);
  for (const unsigned lane : SetBits{exchange.enabled}) {
    const Texel texel = message.serve(lane);
    if (exchange.message.kind == typed_write) continue;
    unsigned block = 0;
    for (const unsigned c : SetBits{exchange.message.components}) exchange.answer(block++, lane, texel[c].bits);
  }
}

void sample_copy(const Exchange& exchange, const Binding& binding, Memory& memory,
                 const std::function<void(unsigned lane, const Texel&)>& answer) {
  const ImageMessage message(exchange, binding, memory, {.images = Robustness::Level::exact});
  for (const unsigned lane : SetBits{exchange.enabled}) answer(lane, message.serve(lane));
}

std::optional<uint64_t> texel_address(const Exchange& exchange, unsigned lane) {
  return ImageMessage(exchange).address(lane);
}

}  // namespace lockstep::simulator
