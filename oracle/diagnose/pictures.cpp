#include "oracle/diagnose/pictures.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "interpreter/graphics/formats.h"

namespace lockstep {
namespace {

constexpr uint32_t max_side = 64;  // A larger image is cropped round its first wrong pixel.
constexpr uint32_t wrong_colour = 0xd1242f, right_colour = 0xe6e6e6;

const Binding* image_holding(const Test& test, uint32_t buffer) {
  for (const Command& command : test.commands) {
    const auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch) continue;
    for (const Binding& binding : dispatch->launch.bindings) {
      if (binding.buffer == buffer && binding.view.dimensions != 0) return &binding;
    }
  }
  return nullptr;
}

// Numbers that are no colours get one by a hash, so that equal texels look equal.
uint32_t colour_of(const graphics::Format& format, Bytes texel) {
  const graphics::Texel channels = graphics::read_texel(format, {texel.data()});
  uint32_t colour = 0;
  bool is_colour = !format.is_integer();
  for (size_t c = 0; c < 3 && is_colour; ++c) {
    const auto value = std::bit_cast<float>(channels[format.has_depth ? 0 : c].bits);
    is_colour = value >= 0 && value <= 1;
    colour = colour << 8 | (is_colour ? static_cast<uint32_t>(value * 255) : 0);
  }
  if (is_colour) return colour;
  uint64_t hash = 0;
  for (const uint8_t byte : texel) hash = mix(hash, byte);
  return hash & 0xFFFFFF;
}

struct Crop {
  uint32_t row_length, left, top, width, height;

  template <class Colour>
  std::string draw(Colour colour_at) const {
    std::string text =
        fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="{} {} {} {}" shape-rendering="crispEdges">)",
                    left, top, width, height);
    for (uint32_t y = top; y < top + height; ++y) {
      for (uint32_t x = left, end = x; x < left + width; x = end) {
        const uint32_t colour = colour_at(y * row_length + x);
        while (end < left + width && colour_at(y * row_length + end) == colour) ++end;
        text += fmt::format("\n<path d=\"M{} {}H{}v1H{}z\" fill=\"#{:06x}\"/>", x, y, end, x, colour);
      }
    }
    return text + "\n</svg>\n";
  }
};

// A buffer holds an image's layers and levels one below the other.
Crop crop_around(uint32_t texel, uint32_t row_length, uint32_t rows) {
  const uint32_t width = std::min(row_length, max_side), height = std::min(rows, max_side);
  const auto start = [](uint32_t at, uint32_t side, uint32_t all) {
    return std::min(at - std::min(at, side / 2), all - side);
  };
  return {row_length, start(texel % row_length, width, row_length), start(texel / row_length, height, rows), width,
          height};
}

}  // namespace

std::vector<Attachment> pictures_of(const Test& test, const Reference& reference, const std::vector<Bytes>& buffers,
                                    const std::vector<Mismatch>& mismatches) {
  const auto first = std::find_if(mismatches.begin(), mismatches.end(),
                                  [&](const Mismatch& wrong) { return image_holding(test, wrong.buffer); });
  if (first == mismatches.end()) return {};
  const graphics::View& view = image_holding(test, first->buffer)->view;
  const graphics::Format& format = graphics::format_of(view.format);
  const Bytes &expected = reference.expectations[first->buffer].bytes, &actual = buffers[first->buffer];
  const auto rows = static_cast<uint32_t>(actual.size() / format.bytes / view.size[0]);
  const Crop crop = crop_around(first->offset / format.bytes, view.size[0], rows);

  std::set<uint32_t> wrong_texels;
  for (const Mismatch& wrong : mismatches) {
    for (uint32_t at = wrong.offset; wrong.buffer == first->buffer && at < wrong.offset + wrong.size; ++at) {
      if (expected[at] != actual[at]) wrong_texels.insert(at / format.bytes);
    }
  }
  const auto picture = [&](const Bytes& bytes) {
    return crop.draw([&](size_t texel) {
      const uint8_t* start = &bytes[texel * format.bytes];
      return colour_of(format, {start, start + format.bytes});
    });
  };
  return {{"expected.svg", picture(expected)},
          {"actual.svg", picture(actual)},
          {"difference.svg",
           crop.draw([&](uint32_t texel) { return wrong_texels.contains(texel) ? wrong_colour : right_colour; })}};
}

}  // namespace lockstep
