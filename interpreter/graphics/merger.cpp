#include "interpreter/graphics/merger.h"

#include "interpreter/graphics/sampling.h"

namespace lockstep::graphics {
namespace {

uint32_t updated(StencilOp op, uint32_t old, uint32_t reference) {
  switch (op) {
    case StencilOp::keep: return old;
    case StencilOp::zero: return 0;
    case StencilOp::replace: return reference;
    case StencilOp::increment_and_clamp: return std::min(old + 1, 255U);
    case StencilOp::decrement_and_clamp: return std::max(old, 1U) - 1;
    case StencilOp::invert: return ~old;
    case StencilOp::increment_and_wrap: return old + 1;
    default: return old - 1;
  }
}

Known clamped(const Known& value, double low, double high) {
  const auto limit = [&](double real) { return std::isnan(real) ? low : std::clamp(real, low, high); };
  const auto real = static_cast<float>(limit(value.real()));
  if (value.doubt != Doubt::bounded) return Known::of(real).with(value.doubt);
  return Known::within(real, limit(value.low), limit(value.high));
}

// The equation is linear in each of its four inputs, so its extremes lie where they have theirs.
struct BlendInputs {
  double source, destination, source_alpha, destination_alpha;

  double factor(BlendFactor which) const {
    const auto number = static_cast<size_t>(which);
    const double plain = std::array{0.0, source, destination, source_alpha, destination_alpha}[number / 2];
    return number % 2 != 0 ? 1 - plain : plain;
  }

  double blended(const Blend::Equation& equation) const {
    const double a = source * factor(equation.source), b = destination * factor(equation.destination);
    switch (equation.op) {
      case BlendOp::add: return a + b;
      case BlendOp::subtract: return a - b;
      case BlendOp::reverse_subtract: return b - a;
      case BlendOp::min: return std::min(source, destination);
      default: return std::max(source, destination);
    }
  }
};

Known blend(const Blend::Equation& equation, const std::array<Known, 4>& in, const Channel& channel, bool is_loose) {
  const auto value =
      static_cast<float>(BlendInputs{in[0].real(), in[1].real(), in[2].real(), in[3].real()}.blended(equation));
  const Doubt doubt = std::max({in[0].doubt, in[1].doubt, in[2].doubt, in[3].doubt});
  if (doubt >= Doubt::unknown || (doubt == Doubt::none && !is_loose)) return Known::of(value).with(doubt);
  double low = value, high = value, magnitude = 1, width = 0;
  for (unsigned n = 0; n < 16; ++n) {
    const auto end = [&](unsigned i) { return (n >> i & 1) != 0 ? in[i].most() : in[i].least(); };
    const double one = BlendInputs{end(0), end(1), end(2), end(3)}.blended(equation);
    low = std::min(low, one);
    high = std::max(high, one);
    magnitude = std::max(magnitude, std::fabs(end(n % 4)));
    width = std::max(width, in[n % 4].most() - in[n % 4].least());
  }
  // A device may blend in the format's own precision. A colour that is its own factor bends the equation a little.
  const double slack =
      (channel.is_float() ? magnitude * magnitude * 0x1p-8 : std::ldexp(4.0, -channel.bits)) + width * width;
  return Known::within(value, low - slack, high + slack);
}

}  // namespace

Merger::Merger(const Launch& launch, Memory& memory, Ledger* ledger) : state_(*launch.draw), ledger_(ledger) {
  for (const Binding& binding : launch.bindings) {
    if (binding.view.usage == Usage::color)
      colors_.push_back({Image(binding, memory, ledger), binding.resource.element});
    if (binding.view.usage == Usage::depth_stencil) depth_.emplace(binding, memory, ledger);
  }
}

inline TexelPlace Merger::place(const Image& image, uint32_t x, uint32_t y) const {
  const std::optional<TexelPlace> found = image.place({static_cast<int32_t>(x), static_cast<int32_t>(y), 0});
  if (!found) throw StopRun(Status::undefined, "an attachment is smaller than the framebuffer");
  return *found;
}

[[gnu::flatten]] Known Merger::test(uint32_t x, uint32_t y, Known depth, bool is_front) const {
  if (!depth_) return {1};
  const Format& format = depth_->format;
  const TexelPlace at = place(*depth_, x, y);
  const Stencil& stencil = state_.stencil[is_front ? 0 : 1];
  const bool tests_stencil = stencil.tests && format.has_stencil, tests_depth = state_.depth.tests && format.has_depth;
  const Known old = tests_stencil ? read_channel(format.channels.back(), at) : Known{};
  const auto masked = [&](uint32_t value) { return Known::of(static_cast<float>(value & stencil.compare_mask & 255)); };
  const Known in_stencil =
      tests_stencil ? compared(stencil.compare, masked(stencil.reference), masked(old.bits)).with(old.doubt) : Known{1};

  const auto [near, far] = std::minmax({state_.viewport.min_depth, state_.viewport.max_depth});
  depth = state_.depth.clamps ? clamped(depth, near, far) : clamped(depth, 0, 1);
  Known in_depth{1};
  if (tests_depth && in_stencil.bits != 0) {
    const Channel& channel = format.channels[0];
    in_depth = compared(state_.depth.compare, quantized(channel, depth, is_loose(ledger_)), read_channel(channel, at));
    if (in_depth.bits != 0 && state_.depth.writes) write_channel(channel, at, depth);
  }
  if (tests_stencil) {
    const StencilOp op = in_stencil.bits == 0 ? stencil.fail : in_depth.bits == 0 ? stencil.depth_fail : stencil.pass;
    const uint32_t changed = (old.bits ^ updated(op, old.bits, stencil.reference)) & stencil.write_mask;
    write_channel(format.channels.back(), at, {(old.bits ^ changed) & 255, old.doubt});
  }
  return {in_stencil.bits & in_depth.bits, std::max(in_stencil.doubt, in_depth.doubt)};
}

void Merger::write_color(const Target& target, const TexelPlace& at, const Outputs& outputs, uint32_t lane) const {
  const Format& format = target.image.format;
  Texel color;
  for (uint32_t c = 0; c < 4; ++c) color[c] = outputs.at(4 * target.location + c, lane);
  if (state_.blend.is_on && !format.is_integer()) {
    const Texel old = read_texel(format, at);
    Texel source = color;
    if (format.is_normalized()) {
      for (Known& one : source) one = clamped(one, format.channels[0].is_signed() ? -1 : 0, 1);
    }
    for (const Channel& channel : format.channels) {
      const unsigned c = channel.component;
      color[c] = blend(c == 3 ? state_.blend.alpha : state_.blend.color, {source[c], old[c], source[3], old[3]},
                       channel, is_loose(ledger_));
    }
  }
  write_texel(format, at, color);
}

// Whether each new texel is exact, and owes nothing to the old one.
bool Merger::takes_plain_bits(const Target& target, const Outputs& outputs) const {
  const Format& format = target.image.format;
  if ((state_.blend.is_on && !format.is_integer()) || format.has_depth || format.has_stencil) return false;
  const auto is_exact = [&](const Channel& channel) {
    return outputs.is_exact(4 * target.location + channel.component);
  };
  return !ledger_ || (!ledger_->is_loose() && std::ranges::all_of(format.channels, is_exact));
}

// For texels of four bytes. Most quads are whole.
void Merger::write_words(const Image& image, const FragmentBatch& batch, const Row& words, uint64_t lanes) const {
  const size_t row_bytes = size_t{4} * image.size()[0];
  for (uint32_t lane = 0; lane < batch.lanes; ++lane) {
    if ((lanes >> lane & 1) == 0) continue;
    if (lane % 4 == 0 && (lanes >> lane & 15) == 15) {
      uint8_t* const lower_row = place(image, batch.column(lane) + 1, batch.row(lane) + 1).bytes - 4;
      std::memcpy(lower_row - row_bytes, &words[lane], 8);
      std::memcpy(lower_row, &words[lane + 2], 8);
      lane += 3;
    } else {
      write_bytes(place(image, batch.column(lane), batch.row(lane)).bytes, 4, words[lane]);
    }
  }
}

void Merger::write_colors(const FragmentBatch& batch, const Outputs& outputs, uint64_t lanes) const {
  for (const Target& target : colors_) {
    const auto for_each_texel = [&](const auto& write) {
      for (uint64_t rest = lanes; rest != 0; rest &= rest - 1) {
        const auto lane = static_cast<uint32_t>(std::countr_zero(rest));
        write(lane, place(target.image, batch.column(lane), batch.row(lane)));
      }
    };
    if (!takes_plain_bits(target, outputs)) {
      for_each_texel([&](uint32_t lane, const TexelPlace& at) { write_color(target, at, outputs, lane); });
      continue;
    }
    const uint32_t slot = 4 * target.location, size = target.image.format.bytes;
    const std::array<Row, 4> words = pack_texels(
        target.image.format,
        {&outputs.bits(slot), &outputs.bits(slot + 1), &outputs.bits(slot + 2), &outputs.bits(slot + 3)}, batch.lanes);
    if (size == 4 && !ledger_) {
      write_words(target.image, batch, words[0], lanes);
      continue;
    }
    for_each_texel([&](uint32_t lane, const TexelPlace& at) {
      for (uint32_t done = 0; done < size; done += 4)
        write_bytes(at.bytes + done, std::min(size - done, 4U), words[done / 4][lane]);
      if (ledger_) ledger_->note(at.buffer, at.offset, size, false, {});
    });
  }
}

void Merger::lose_track(uint32_t x, uint32_t y) const {
  if (!ledger_) return;
  const auto forget = [&](const Image& image) {
    const TexelPlace at = place(image, x, y);
    for (uint32_t i = 0; i < image.format.bytes; ++i)
      ledger_->note(at.buffer, at.offset + i, 1, false, {0, Doubt::unknown});
  };
  for (const Target& target : colors_) forget(target.image);
  if (depth_) forget(*depth_);
}

}  // namespace lockstep::graphics
