#include "oracle/test/full_screen.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/ir/builder.h"
#include "compiler/ir/graphics.h"
#include "interpreter/graphics/image.h"
#include "oracle/test/write_spirv.h"

namespace lockstep {
namespace {

using graphics::Usage;
using Texels = ir::ImageType::Texels;

// The scalar type at each location of the user's.
std::map<uint32_t, ir::Type> locations_in(const ir::Module& module, ir::Space space) {
  std::map<uint32_t, ir::Type> locations;
  for (const ir::VariableData& variable : module.variables.items()) {
    if (variable.space != space || variable.type.is_none() || variable.slot >= ir::Slots::user) continue;
    for (const ir::Varying& part : ir::varyings_of(module.types, variable))
      locations[part.slot / 4] = part.type.scalar();
  }
  return locations;
}

Texels numbers_of(ir::Type scalar) { return scalar.is_float() ? Texels::floats : Texels::unsigned_ints; }

// Without a colour, only the depth shows which fragments a shader has dropped, as in a shadow pass.
bool needs_depth(const ir::Module& module) {
  const auto has_output = [&](uint32_t slot) {
    return std::ranges::any_of(module.variables.items(), [&](const ir::VariableData& variable) {
      return variable.space == ir::Space::output && variable.slot == slot;
    });
  };
  if (has_output(ir::Slots::depth)) return true;
  if (!locations_in(module, ir::Space::output).empty() || module.early_fragment_tests) return false;
  const auto drops = [](const ir::Instr& instr) { return instr.op == ir::Op::discard || instr.op == ir::Op::demote; };
  return has_output(ir::Slots::sample_mask) || std::ranges::any_of(module.functions.items(), [&](const auto& fn) {
           return std::ranges::any_of(fn.instrs.items(), drops);
         });
}

void attach(Test& test, Launch& launch, std::string name, ir::Resource place, Usage usage, uint8_t format) {
  const graphics::Extent size{launch.draw->width, launch.draw->height, 1};
  add_image(test, launch, std::move(name),
            {.resource = place, .view = {.usage = usage, .format = format, .dimensions = 2, .size = size}});
}

}  // namespace

// A point's centre lies off the pixel's, which the diagonal between its two triangles would cross.
float point_coordinate(unsigned axis, uint32_t pixel) {
  const auto at = static_cast<float>(pixel);
  return (axis == 0 ? (at + 0.75F) / point_columns : (at + 0.5F) / point_rows) * 2 - 1;
}

void add_vertex_data(Test& test, Launch& launch, const VertexData& data,
                     const std::function<uint32_t(unsigned vertex, unsigned component)>& value) {
  const graphics::View view{
      .usage = Usage::vertices, .format = wide_format(data.numbers), .per_instance = data.per_instance, .stride = 16};
  Bytes& bytes =
      add_image(test, launch, data.name, {.resource = graphics::vertex_data(data.location), .view = view}).bytes;
  bytes.resize(size_t{data.count} * view.stride);
  for (unsigned i = 0; i < 4 * data.count; ++i) write_bytes(&bytes[size_t{4} * i], 4, value(i / 4, i % 4));
}

void add_color_attachments(Test& test, Launch& launch, const ir::Module& fragment_shader, const std::string& suffix) {
  for (const auto& [location, type] : locations_in(fragment_shader, ir::Space::output)) {
    attach(test, launch, fmt::format("color{}{}", location, suffix), ir::color_attachment(location), Usage::color,
           wide_format(numbers_of(type)));
  }
}

Program forwarding_shader(const ir::Module& fragment_shader, spirv::Style style) {
  Program shader{.name = "vertex1"};
  ir::Module& module = shader.module;
  module.stage = ir::ShaderStage::vertex;
  module.types = fragment_shader.types;
  module.entry = module.functions.add({});
  module.main().name = "main";
  ir::Builder b(module, module.main());
  const auto variable = [&](ir::Space space, ir::Type type, uint32_t slot) {
    return b.deref_var(module.variables.add({.type = type, .space = space, .slot = slot}));
  };
  const ir::Value position = b.load(variable(ir::Space::input, ir::f32.vector(4), 0));
  b.store(variable(ir::Space::output, ir::f32.vector(4), ir::Slots::position), position);
  for (const ir::VariableData& input : fragment_shader.variables.items()) {
    if (input.space != ir::Space::input || input.type.is_none()) continue;
    const ir::Value whole = variable(ir::Space::output, input.type, input.slot);
    for (const ir::Varying& part : ir::varyings_of(module.types, input)) {
      if (part.slot + 4 >= ir::Slots::user) unsupported("an input at the last location, without a vertex shader");
      ir::Value pointer = whole;
      for (const uint32_t index : part.path) pointer = b.deref_element(pointer, index);
      b.store(pointer, b.load(variable(ir::Space::input, part.type, part.slot + 4)));
    }
  }
  write_spirv(shader, style).or_throw();
  return shader;
}

void add_full_screen_draw(Test& test, Launch& launch, const ir::Module& fragment_shader, const FullScreen& shape) {
  launch.groups = {1, 1, 1};
  graphics::Draw& draw =
      launch.draw.emplace(graphics::Draw{{.width = shape.width, .height = shape.height, .count = 3}});
  if (!shape.is_clipped)
    draw.viewport = {.width = 2 * static_cast<float>(shape.width), .height = 2 * static_cast<float>(shape.height)};
  const float far = shape.is_clipped ? 3 : 1;
  add_vertex_data(test, launch, {"positions" + shape.suffix}, [&](unsigned vertex, unsigned component) {
    const unsigned long_axis = vertex == 0 ? 2 : (vertex == 1) == shape.is_front;
    const float ndc = component == 3 ? 1 : component == 2 ? shape.z[vertex] : component == long_axis ? far : -1.0F;
    return std::bit_cast<uint32_t>(ndc * shape.w[vertex]);
  });
  for (const auto& [location, type] : locations_in(fragment_shader, ir::Space::input)) {
    add_vertex_data(test, launch,
                    {fmt::format("attribute{}{}", location, shape.suffix), location + 1, numbers_of(type)},
                    [&, scalar = type](unsigned, unsigned) { return shape.value(scalar); });
  }
  add_color_attachments(test, launch, fragment_shader, shape.suffix);
  if (needs_depth(fragment_shader)) {
    attach(test, launch, "depth" + shape.suffix, graphics::depth_attachment, Usage::depth_stencil,
           graphics::format_named("D32_SFLOAT").value_or(0));
    draw.depth = {.tests = true, .writes = true};
  }
  Program shader = forwarding_shader(fragment_shader, test.settings.spirv_style());
  const auto is_it = [&](const Program& other) { return other.spirv.words == shader.spirv.words; };
  draw.vertex_program = static_cast<uint32_t>(std::ranges::find_if(test.programs, is_it) - test.programs.begin());
  if (draw.vertex_program == test.programs.size()) test.programs.push_back(std::move(shader));
}

Buffer& add_image(Test& test, Launch& launch, std::string name, Binding binding) {
  binding.buffer = static_cast<uint32_t>(test.buffers.size());
  launch.bindings.push_back(binding);
  const bool is_image = binding.view.dimensions != 0;
  return test.buffers.emplace_back(Buffer{std::move(name), Bytes(is_image ? graphics::image_bytes(binding.view) : 0)});
}

uint8_t wide_format(Texels texels) {
  constexpr std::array names{"R32G32B32A32_SFLOAT", "R32G32B32A32_SINT", "R32G32B32A32_UINT"};
  return graphics::format_named(names[static_cast<size_t>(texels)]).value_or(0);
}

Usage usage_of(ir::ImageType image) {
  using Kind = ir::ImageType::Kind;
  if (image.kind == Kind::sampler) return Usage::sampler;
  if (image.kind == Kind::attachment) return Usage::input_attachment;
  if (image.dimensions == 0)
    return image.kind == Kind::storage ? Usage::storage_texel_buffer : Usage::uniform_texel_buffer;
  if (image.kind == Kind::storage) return Usage::storage_image;
  return image.kind == Kind::combined ? Usage::combined_image_sampler : Usage::sampled_image;
}

}  // namespace lockstep
