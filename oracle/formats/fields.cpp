#include "oracle/formats/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include "compiler/ir/text/numbers.h"
#include "interpreter/graphics/formats.h"

namespace lockstep::formats {
namespace {

using namespace graphics;
using Words = std::vector<std::string_view>;

constexpr std::array<std::string_view, 12> usages{"buffer",
                                                  "sampler",
                                                  "sampled_image",
                                                  "combined_image_sampler",
                                                  "input_attachment",
                                                  "storage_image",
                                                  "uniform_texel_buffer",
                                                  "storage_texel_buffer",
                                                  "color",
                                                  "depth_stencil",
                                                  "vertices",
                                                  "indices"};

template <class Byte>
Field choice(std::string name, Byte& value, Words words) {
  static_assert(sizeof value == 1);
  return {std::move(name), reinterpret_cast<uint8_t*>(&value), std::move(words)};
}

Field flag(std::string name, bool& value) { return choice(std::move(name), value, {"off", "on"}); }

Field comparison(Compare& value) {
  return choice("compare_op", value,
                {"never", "less", "equal", "less_or_equal", "greater", "not_equal", "greater_or_equal", "always"});
}

void append(Fields& all, std::string_view prefix, Fields more) {
  for (Field& field : more) {
    field.name.insert(0, prefix);
    all.push_back(std::move(field));
  }
}

}  // namespace

std::string Field::text() const {
  if (const auto* real = std::get_if<float*>(&place))
    return ir::text::format_float(std::bit_cast<uint32_t>(**real), 32);
  if (const auto* number = std::get_if<uint32_t*>(&place)) return std::to_string(**number);
  const uint8_t value = *std::get<uint8_t*>(place);
  return value < words.size() ? std::string(words[value]) : std::to_string(value);
}

std::string Field::keyword() const { return upper_case(name); }

bool Field::set_word(std::string_view word) const {
  const auto found = std::find(words.begin(), words.end(), word);
  if (word.empty() || found == words.end()) return false;
  *std::get<uint8_t*>(place) = static_cast<uint8_t>(found - words.begin());
  return true;
}

std::string Field::choices() const {
  if (name == "format") return "a format such as R8G8B8A8_UNORM";
  std::string all = "one of";
  for (const std::string_view word : words) all += word.empty() ? "" : fmt::format(" {}", word);
  return all;
}

Fields fields_of(Sampler& sampler) {
  const Words filters{"nearest", "linear"};
  const Words modes{"repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border", "mirror_clamp_to_edge"};
  return {choice("mag_filter", sampler.mag_filter, filters),
          choice("min_filter", sampler.min_filter, filters),
          choice("address_mode_u", sampler.address_modes[0], modes),
          choice("address_mode_v", sampler.address_modes[1], modes),
          choice("address_mode_w", sampler.address_modes[2], modes),
          choice("border_color", sampler.border,
                 {"float_transparent_black", "int_transparent_black", "float_opaque_black", "int_opaque_black",
                  "float_opaque_white", "int_opaque_white"}),
          flag("unnormalized_coords", sampler.unnormalized),
          flag("compare", sampler.compares),
          comparison(sampler.compare),
          {"min_lod", &sampler.min_lod},
          {"max_lod", &sampler.max_lod}};
}

Fields fields_of(Depth& depth) {
  return {flag("test", depth.tests), flag("write", depth.writes), flag("clamp", depth.clamps),
          comparison(depth.compare)};
}

Fields fields_of(Stencil& stencil) {
  const Words ops{"keep",
                  "zero",
                  "replace",
                  "increment_and_clamp",
                  "decrement_and_clamp",
                  "invert",
                  "increment_and_wrap",
                  "decrement_and_wrap"};
  return {flag("test", stencil.tests),          choice("fail_op", stencil.fail, ops),
          choice("pass_op", stencil.pass, ops), choice("depth_fail_op", stencil.depth_fail, ops),
          comparison(stencil.compare),          {"compare_mask", &stencil.compare_mask},
          {"write_mask", &stencil.write_mask},  {"reference", &stencil.reference}};
}

Fields fields_of(Blend& blend) {
  const Words factors{"zero",      "one",
                      "src_color", "one_minus_src_color",
                      "dst_color", "one_minus_dst_color",
                      "src_alpha", "one_minus_src_alpha",
                      "dst_alpha", "one_minus_dst_alpha"};
  const Words ops{"add", "subtract", "reverse_subtract", "min", "max"};
  return {choice("src_color_factor", blend.color.source, factors),
          choice("dst_color_factor", blend.color.destination, factors),
          choice("color_op", blend.color.op, ops),
          choice("src_alpha_factor", blend.alpha.source, factors),
          choice("dst_alpha_factor", blend.alpha.destination, factors),
          choice("alpha_op", blend.alpha.op, ops)};
}

Fields fields_of(View& view) {
  Words names(256);
  for (size_t i = 0; i < names.size(); ++i) names[i] = graphics::format_of(static_cast<uint8_t>(i)).name;
  return {choice("usage", view.usage, {usages.begin(), usages.end()}),
          choice("format", view.format, std::move(names)),
          choice("dimensions", view.dimensions, {"0", "1", "2", "3"}),
          {"width", view.size.data()},
          {"height", &view.size[1]},
          {"depth", &view.size[2]},
          {"layers", &view.layers},
          flag("cube", view.is_cube),
          {"levels", &view.levels},
          {"base_level", &view.base_level},
          {"stride", &view.stride},
          flag("per_instance", view.per_instance)};
}

Fields fields_of(DrawState& draw) {
  Viewport& port = draw.viewport;
  Fields all{
      {"width", &draw.width},
      {"height", &draw.height},
      choice("topology", draw.topology, {"point_list", "", "", "triangle_list", "triangle_strip", "triangle_fan"}),
      flag("indexed", draw.is_indexed),
      {"first", &draw.first},
      {"count", &draw.count},
      {"first_instance", &draw.first_instance},
      {"instances", &draw.instances},
      flag("blend", draw.blend.is_on)};
  append(all, "viewport_",
         {{"x", &port.x},
          {"y", &port.y},
          {"width", &port.width},
          {"height", &port.height},
          {"min_depth", &port.min_depth},
          {"max_depth", &port.max_depth}});
  append(all, "depth_", fields_of(draw.depth));
  append(all, "front_", fields_of(draw.stencil[0]));
  append(all, "back_", fields_of(draw.stencil[1]));
  append(all, "", fields_of(draw.blend));
  return all;
}

std::string_view name_of(Usage usage) { return usages[static_cast<size_t>(usage)]; }

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return upper;
}

}  // namespace lockstep::formats
