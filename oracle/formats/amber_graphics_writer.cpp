#include "oracle/formats/amber_graphics_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/floats.h"
#include "interpreter/graphics/image.h"
#include "oracle/formats/fields.h"

namespace lockstep::formats {
namespace {

using graphics::Usage;

bool is_zero(const Bytes& bytes) {
  return std::all_of(bytes.begin(), bytes.end(), [](uint8_t byte) { return byte == 0; });
}

// Amber wants a decimal point in a float, and takes no exponent.
std::string amber_float_text(double value) {
  std::string text = fmt::format("{}", value);
  if (text.find('e') != std::string::npos) text = fmt::format("{:.60f}", value);
  return text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string value_text(const Field& field) {
  const auto* real = std::get_if<float*>(&field.place);
  return real ? amber_float_text(**real) : field.text();
}

template <class State>
std::string block(std::string_view head, State state) {
  std::string text = fmt::format("  {}\n", head);
  for (const Field& field : fields_of(state)) text += fmt::format("    {} {}\n", field.keyword(), value_text(field));
  return text + "  END\n";
}

}  // namespace

AmberGraphics::AmberGraphics(const Test& test) : test_(test), views_(test.buffers.size()) {
  for (const Command& command : test.commands) {
    if (const auto* dispatch = std::get_if<Dispatch>(&command)) note(dispatch->launch);
  }
  for (uint32_t buffer = 0; buffer < views_.size(); ++buffer) check_contents(buffer);
}

void AmberGraphics::note(const Launch& launch) {
  bool has_color = false;
  for (const Binding& binding : launch.bindings) {
    const graphics::View& view = binding.view;
    graphics::View& known = views_[binding.buffer];
    has_color |= view.usage == Usage::color;
    if (view.usage == Usage::buffer) continue;
    if (view.has_slices()) obstacle_ = "a cube map or a layered image";
    if (view.usage == Usage::input_attachment) obstacle_ = "an input attachment";
    const bool has_sampler = view.usage == Usage::sampler || view.usage == Usage::combined_image_sampler;
    if (has_sampler && std::count(samplers_.begin(), samplers_.end(), binding.sampler) == 0)
      samplers_.push_back(binding.sampler);
    if (known.usage == Usage::buffer) known = view;
    const bool agrees = view.format == known.format && view.size == known.size && view.levels == known.levels;
    if (!agrees && view.usage != Usage::vertices) obstacle_ = "a buffer that is viewed as several images";
    if (view.usage != Usage::vertices && (binding.offset != 0 || binding.size != Binding::to_end))
      obstacle_ = "an image in a part of a buffer";
    const Binding* first = launch.find({binding.resource.set, binding.resource.binding});
    if (view.usage == Usage::combined_image_sampler && first && first->sampler != binding.sampler)
      obstacle_ = "an array of images with several samplers";
    const graphics::Extent size = graphics::level_size(view, view.base_level);
    const bool is_attachment = view.usage == Usage::color || view.usage == Usage::depth_stencil;
    if (is_attachment && launch.draw && (size[0] != launch.draw->width || size[1] != launch.draw->height))
      obstacle_ = "an attachment that is larger than the framebuffer";
  }
  if (launch.draw && !has_color) obstacle_ = "a draw without a color attachment";
}

void AmberGraphics::check_contents(uint32_t buffer) {
  const Bytes& bytes = test_.buffers[buffer].bytes;
  const std::optional<DataType> type = type_of(buffer);
  if (!type) return;
  const graphics::View& view = views_[buffer];
  if (bytes.size() % type->bytes() != 0 || (view.dimensions != 0 && bytes.size() != graphics::image_bytes(view))) {
    obstacle_ = "a buffer that its texels do not fill";
    return;
  }
  if (view.levels > 1 && !is_zero(bytes)) obstacle_ = "the contents of an image with several levels";
  for (size_t at = 0; at < bytes.size() && type->is_float(); at += type->scalar_bytes()) {
    const uint64_t bits = read_bytes(&bytes[at], type->scalar_bytes());
    if (!ir::is_finite(bits, type->scalar.bits) || ir::is_denormal(bits, type->scalar.bits))
      obstacle_ = "texels or vertices that are not ordinary floats";
  }
}

std::optional<DataType> AmberGraphics::type_of(uint32_t buffer) const {
  return views_[buffer].format == 0 ? std::nullopt : amber_type(graphics::format_of(views_[buffer].format).name, false);
}

bool AmberGraphics::is_only_a_sampler(uint32_t buffer) const {
  return views_[buffer].usage == Usage::sampler && test_.buffers[buffer].bytes.empty();
}

std::string AmberGraphics::declaration(uint32_t buffer, const std::string& name) const {
  const graphics::View& view = views_[buffer];
  const Bytes& bytes = test_.buffers[buffer].bytes;
  const DataType type = type_of(buffer).value_or(DataType());
  const std::string& format = graphics::format_of(view.format).name;
  std::string text = fmt::format("BUFFER {} DATA_TYPE {}", name, format);
  if (view.dimensions != 0) {
    text = fmt::format("IMAGE {} {} {}", name, is_zero(bytes) ? "FORMAT" : "DATA_TYPE", format);
    if (view.levels > 1) text += fmt::format(" MIP_LEVELS {}", view.levels);
    text += fmt::format(" DIM_{}D", view.dimensions);
    for (size_t axis = 0; axis < view.dimensions; ++axis)
      text += fmt::format(" {} {}", std::array{"WIDTH", "HEIGHT", "DEPTH"}[axis], view.size[axis]);
    if (is_zero(bytes)) return text + '\n';
  }
  text += " DATA";
  for (size_t i = 0; i * type.scalar_bytes() < bytes.size(); ++i) {
    const uint64_t bits = read_bytes(&bytes[i * type.scalar_bytes()], type.scalar_bytes());
    text += i % 8 == 0 ? "\n  " : " ";
    text += type.is_float() ? amber_float_text(ir::to_double(bits, type.scalar.bits))
            : type.scalar.kind == NumberFormat::Kind::signed_int ? std::to_string(sign_extend(bits, type.scalar.bits))
                                                                 : std::to_string(bits);
  }
  return text + "\nEND\n";
}

std::string AmberGraphics::sampler_name(const graphics::Sampler& sampler) const {
  return fmt::format("sampler{}", std::find(samplers_.begin(), samplers_.end(), sampler) - samplers_.begin() + 1);
}

std::string AmberGraphics::samplers() const {
  std::string text;
  for (const graphics::Sampler& sampler : samplers_) {
    text += "SAMPLER " + sampler_name(sampler);
    for_each_changed(sampler, [&](const Field& field) {
      text += ' ' + field.keyword() + (field.name == "unnormalized_coords" ? "" : ' ' + value_text(field));
    });
    text += '\n';
  }
  return text;
}

std::string AmberGraphics::bind_lines(const std::vector<Binding>& bindings,
                                      const std::vector<std::string>& buffers) const {
  const Binding& first = bindings[0];
  const Usage usage = first.view.usage;
  const auto level = [](const graphics::View& view) {
    return view.base_level == 0 ? "" : fmt::format(" BASE_MIP_LEVEL {}", view.base_level);
  };
  std::string text;
  for (const Binding& one : bindings) {
    const std::string& name = buffers[one.buffer];
    if (usage == Usage::color)
      text += fmt::format("  BIND BUFFER {} AS color LOCATION {}{}\n", name, one.resource.element, level(one.view));
    if (usage == Usage::depth_stencil) text += fmt::format("  BIND BUFFER {} AS depth_stencil\n", name);
    if (usage == Usage::indices) text += fmt::format("  INDEX_DATA {}\n", name);
    if (usage == Usage::vertices) {
      text += fmt::format("  VERTEX_DATA {} LOCATION {} OFFSET {} STRIDE {} FORMAT {}{}\n", name, one.resource.element,
                          one.offset, one.view.stride, graphics::format_of(one.view.format).name,
                          one.view.per_instance ? " RATE instance" : "");
    }
    if (usage < Usage::color) text += ' ' + (usage == Usage::sampler ? sampler_name(one.sampler) : name);
  }
  if (usage >= Usage::color) return text;
  if (usage != Usage::sampler) text += fmt::format(" AS {}", name_of(usage));
  if (usage == Usage::combined_image_sampler) text += " SAMPLER " + sampler_name(first.sampler);
  return fmt::format("  BIND {}{}{} DESCRIPTOR_SET {} BINDING {}{}\n", usage == Usage::sampler ? "SAMPLER" : "BUFFER",
                     bindings.size() > 1 ? "_ARRAY" : "", text, first.resource.set, first.resource.binding,
                     level(first.view));
}

std::string AmberGraphics::state_lines(const graphics::DrawState& state) {
  std::string text = fmt::format("  FRAMEBUFFER_SIZE {} {}\n", state.width, state.height);
  if (const graphics::Viewport& port = state.viewport; port != graphics::Viewport()) {
    text += fmt::format("  VIEWPORT {} {} SIZE {} {} MIN_DEPTH {} MAX_DEPTH {}\n", amber_float_text(port.x),
                        amber_float_text(port.y), amber_float_text(port.width), amber_float_text(port.height),
                        amber_float_text(port.min_depth), amber_float_text(port.max_depth));
  }
  if (state.depth != graphics::Depth()) text += block("DEPTH", state.depth);
  if (state.stencil[0].tests)
    text += block("STENCIL front", state.stencil[0]) + block("STENCIL back", state.stencil[1]);
  return state.blend.is_on ? text + block("BLEND", state.blend) : text;
}

std::string AmberGraphics::draw_text(const graphics::DrawState& state) {
  graphics::DrawState copy = state;
  std::string text = fmt::format("DRAW_ARRAY AS {}{} START_IDX {} COUNT {}", upper_case(fields_of(copy)[2].text()),
                                 state.is_indexed ? " INDEXED" : "", state.first, state.count);
  if (state.first_instance == 0 && state.instances == 1) return text;
  return text + fmt::format(" START_INSTANCE {} INSTANCE_COUNT {}", state.first_instance, state.instances);
}

}  // namespace lockstep::formats
