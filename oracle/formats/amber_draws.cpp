// Reads AmberScript's samplers, the fixed state of a graphics pipeline, CLEAR and the draws.
#include <fmt/format.h>

#include <algorithm>

#include "interpreter/graphics/image.h"
#include "oracle/formats/amber_script.h"
#include "oracle/test/script.h"

namespace lockstep::formats::amber {
namespace {

using graphics::Usage;

float take_float(ScriptText& in, std::string_view what) { return static_cast<float>(take_real(in, what)); }

bool accept_field(ScriptText& in, const Fields& fields) {
  const auto found =
      std::find_if(fields.begin(), fields.end(), [&](const Field& field) { return in.accept(field.keyword()); });
  if (found == fields.end()) return false;
  if (const auto* real = std::get_if<float*>(&found->place)) {
    **real = take_float(in, "a number");
  } else if (const auto* number = std::get_if<uint32_t*>(&found->place)) {
    **number = in.take_u32("a number");
  } else if (found->set_word(in.peek())) {
    in.take("a value");
  } else {
    if (found->name.ends_with("factor") && !in.at_line_end()) in.refuse(fmt::format("the blend factor {}", in.peek()));
    in.fail_expected(found->choices());
  }
  return true;
}

// Amber's syntax has no way to switch on the bounds test or the bias.
bool accept_idle_depth_state(ScriptText& in) {
  if (!in.accept("BOUNDS") && !in.accept("BIAS")) return false;
  while (!in.at_line_end()) in.take("a value");
  return true;
}

void read_block(ScriptText& in, std::string_view name, const Fields& fields) {
  in.expect_line_end();
  for (const uint32_t line = in.line(); continues_block(in, name, line);) {
    if (accept_field(in, fields) || (name == "DEPTH" && accept_idle_depth_state(in))) continue;
    in.fail_expected(fmt::format("a setting such as {}, or END", fields[0].keyword()));
  }
}

void read_stencil(ScriptText& in, graphics::DrawState& state) {
  if (!is_among(in.peek(), "front back front_and_back")) in.fail_expected("front, back or front_and_back");
  const std::string_view faces = in.take("a face");
  graphics::Stencil stencil{.compare_mask = ~0U, .write_mask = ~0U};
  read_block(in, "STENCIL", fields_of(stencil));
  if (faces != "back") state.stencil[0] = stencil;
  if (faces != "front") state.stencil[1] = stencil;
  state.stencil[0].tests = state.stencil[1].tests = stencil.tests;
}

void read_viewport(ScriptText& in, graphics::Viewport& viewport) {
  viewport = {take_float(in, "a position"), take_float(in, "a position")};
  in.expect("SIZE");
  viewport.width = take_float(in, "a width");
  viewport.height = take_float(in, "a height");
  if (in.accept("MIN_DEPTH")) viewport.min_depth = take_float(in, "a depth");
  if (in.accept("MAX_DEPTH")) viewport.max_depth = take_float(in, "a depth");
}

Binding take_vertices(Script& script, Usage usage) {
  ScriptText& in = script.in;
  Binding binding{graphics::index_data, take_known_name(in, script.test.buffers, "buffer")};
  const DataType& type = script.buffer_types[binding.buffer];
  binding.view = {.usage = usage, .format = type.format};
  if (usage == Usage::vertices) {
    in.expect("LOCATION");
    binding.resource = graphics::vertex_data(in.take_u32("a location"));
    binding.view.stride = static_cast<uint32_t>(type.bytes());
  }
  while (usage == Usage::vertices && !in.at_line_end()) {
    if (in.accept("OFFSET")) {
      binding.offset = in.take_u32("an offset");
    } else if (in.accept("STRIDE")) {
      binding.view.stride = in.take_u32("a stride");
    } else if (in.accept("FORMAT")) {
      binding.view.format = graphics::format_named(in.take("a format")).value_or(0);
    } else {
      if (!in.accept("RATE")) in.fail_expected("OFFSET, STRIDE, FORMAT or RATE");
      binding.view.per_instance = in.accept("instance");
      if (!binding.view.per_instance) in.expect("vertex");
    }
  }
  if (binding.view.format == 0) in.refuse("vertices or indices of this data type");
  return binding;
}

Pipeline& take_pipeline(Script& script) {
  return script.pipelines[take_known_name(script.in, script.pipelines, "pipeline")];
}

Graphics& graphics_of(const Script& script, Pipeline& pipeline) {
  if (!pipeline.graphics) script.in.fail(fmt::format("{} is no graphics pipeline", pipeline.name));
  return *pipeline.graphics;
}

Graphics& take_graphics(Script& script) { return graphics_of(script, take_pipeline(script)); }

bool is_in_use(const Test& test, uint32_t buffer) {
  return std::any_of(test.commands.begin(), test.commands.end(), [&](const Command& command) {
    const std::vector<uint32_t> used = buffers_of(command);
    return std::find(used.begin(), used.end(), buffer) != used.end();
  });
}

void clear(Script& script, const Binding& binding, const graphics::Texel& value) {
  const graphics::Format& format = graphics::format_of(binding.view.format);
  const size_t start = graphics::level_offset(binding.view, binding.view.base_level);
  Bytes texel(format.bytes), bytes;
  graphics::write_texel(format, {texel.data()}, value);
  while (start + bytes.size() < graphics::level_offset(binding.view, binding.view.base_level + 1U)) {
    bytes.insert(bytes.end(), texel.begin(), texel.end());
  }
  if (script.is_in_repeat || is_in_use(script.test, binding.buffer)) {
    script.cleared_bytes += bytes.size();
    if (script.cleared_bytes > max_buffer_bytes) script.in.refuse(too_many_buffer_bytes);
    script.test.commands.emplace_back(WriteBuffer{binding.buffer, static_cast<uint32_t>(start), std::move(bytes)});
  } else {
    std::copy(bytes.begin(), bytes.end(), &script.test.buffers[binding.buffer].bytes[start]);
  }
}

// The corners that Amber computes, in its order and its precision.
void read_cells(Script& script, Launch& launch, graphics::DrawState& state, bool is_grid) {
  ScriptText& in = script.in;
  const auto is_attribute = [](const Binding& binding) { return binding.view.usage == Usage::vertices; };
  if (std::erase_if(launch.bindings, is_attribute) > 1)
    in.fail("this draw makes its own vertices, and the pipeline has several VERTEX_DATA");
  const std::array sides{static_cast<float>(state.width), static_cast<float>(state.height)};
  std::array<float, 2> start{}, size{};
  std::array<uint32_t, 2> cells{1, 1};
  in.expect("POS");
  for (size_t axis = 0; axis < 2; ++axis) start[axis] = take_float(in, "a position") / sides[axis] * 2 - 1;
  in.expect("SIZE");
  for (size_t axis = 0; axis < 2; ++axis) size[axis] = take_float(in, "a size") / sides[axis] * 2;
  if (is_grid) {
    in.expect("CELLS");
    for (uint32_t& count : cells) count = in.take_u32("a number of cells");
    if (uint64_t{cells[0]} * cells[1] > 10'000) in.refuse("a grid of more than 10000 cells");
  }
  using Corners = std::vector<std::array<uint32_t, 2>>;
  const Corners corners =
      is_grid ? Corners{{1, 1}, {0, 1}, {0, 0}, {1, 1}, {0, 0}, {1, 0}} : Corners{{0, 1}, {0, 0}, {1, 1}, {1, 0}};
  std::vector<uint64_t> scalars;
  for (uint32_t cell = 0; cell < cells[0] * cells[1]; ++cell) {
    for (const auto& corner : corners) {
      for (size_t axis = 0; axis < 2; ++axis) {
        const uint32_t line = corner[axis] + (axis == 0 ? cell % cells[0] : cell / cells[0]);
        scalars.push_back(std::bit_cast<uint32_t>(start[axis] + size[axis] / static_cast<float>(cells[axis]) *
                                                                    static_cast<float>(line)));
      }
    }
  }
  const DataType type = amber_type("R32G32_SFLOAT", false).value_or(DataType());
  const uint32_t buffer =
      add_typed_buffer(script, {fmt::format("(corners {})", in.line()), lay_out(type, scalars)}, type);
  launch.bindings.push_back({.resource = graphics::vertex_data(0),
                             .buffer = buffer,
                             .view = {.usage = Usage::vertices, .format = type.format, .stride = 8}});
  state.topology = is_grid ? graphics::Topology::triangle_list : graphics::Topology::triangle_strip;
  state.count = static_cast<uint32_t>(scalars.size() / 2);
}

void read_array(Script& script, const Launch& launch, graphics::DrawState& state) {
  ScriptText& in = script.in;
  in.expect("AS");
  constexpr std::array<std::string_view, 6> topologies{"POINT_LIST",  "", "", "TRIANGLE_LIST", "TRIANGLE_STRIP",
                                                       "TRIANGLE_FAN"};
  const std::string_view name = in.take("a topology");
  const auto* found = std::find(topologies.begin(), topologies.end(), name);
  if (found == topologies.end()) in.refuse(fmt::format("the topology {}", name));
  state.topology = static_cast<graphics::Topology>(found - topologies.begin());
  std::optional<uint32_t> count;
  while (!in.at_line_end()) {
    if (in.accept("INDEXED")) {
      state.is_indexed = true;
    } else if (in.accept("COUNT")) {
      count = in.take_u32("a count");
    } else {
      uint32_t* field = in.accept("START_IDX")        ? &state.first
                        : in.accept("START_INSTANCE") ? &state.first_instance
                        : in.accept("INSTANCE_COUNT") ? &state.instances
                                                      : nullptr;
      if (!field) in.fail_expected("INDEXED, START_IDX, COUNT, START_INSTANCE or INSTANCE_COUNT");
      *field = in.take_u32("a number");
    }
  }
  const auto source = std::find_if(launch.bindings.begin(), launch.bindings.end(), [&](const Binding& binding) {
    return binding.view.usage == (state.is_indexed ? Usage::indices : Usage::vertices);
  });
  if (source == launch.bindings.end() && (state.is_indexed || !count))
    in.fail(state.is_indexed ? "the pipeline has no INDEX_DATA" : "the pipeline has no VERTEX_DATA");
  if (!count) {
    const size_t elements =
        script.test.buffers[source->buffer].bytes.size() / script.buffer_types[source->buffer].bytes();
    count = static_cast<uint32_t>(elements - std::min<size_t>(elements, state.first));
  }
  state.count = *count;
}

}  // namespace

void read_sampler(Script& script) {
  ScriptText& in = script.in;
  NamedSampler sampler{take_new_name(in, script.samplers, "sampler")};
  for (const Fields fields = fields_of(sampler.state); !in.at_line_end();) {
    if (in.accept("UNNORMALIZED_COORDS")) {
      sampler.state.unnormalized = true;
      sampler.state.min_lod = sampler.state.max_lod = 0;
    } else if (!in.accept("NORMALIZED_COORDS") && !accept_field(in, fields)) {
      in.fail_expected("a setting such as MAG_FILTER or ADDRESS_MODE_U");
    }
  }
  if (!(sampler.state.min_lod <= sampler.state.max_lod)) in.fail("MIN_LOD lies above MAX_LOD");
  script.samplers.push_back(std::move(sampler));
}

bool accept_graphics_state(Script& script, Pipeline& pipeline) {
  ScriptText& in = script.in;
  if (!pipeline.graphics) return false;
  graphics::DrawState& state = pipeline.graphics->state;
  if (in.accept("VERTEX_DATA")) {
    amber::bind(pipeline.bindings, {take_vertices(script, Usage::vertices)});
  } else if (in.accept("INDEX_DATA")) {
    amber::bind(pipeline.bindings, {take_vertices(script, Usage::indices)});
  } else if (in.accept("VIEWPORT")) {
    read_viewport(in, state.viewport);
  } else if (in.accept("DEPTH")) {
    read_block(in, "DEPTH", fields_of(state.depth));
  } else if (in.accept("STENCIL")) {
    read_stencil(in, state);
  } else if (in.accept("BLEND")) {
    state.blend.is_on = true;
    read_block(in, "BLEND", fields_of(state.blend));
  } else if (in.accept("POLYGON_MODE")) {
    if (!in.accept("fill")) in.refuse(fmt::format("the polygon mode {}", in.take("a mode")));
  } else {
    return false;
  }
  return true;
}

void size_attachments(Script& script, Pipeline& pipeline) {
  const auto is_color = [](const Binding& binding) { return binding.view.usage == Usage::color; };
  if (std::none_of(pipeline.bindings.begin(), pipeline.bindings.end(), is_color)) {
    const std::optional<uint32_t> known = index_named(script.test.buffers, "framebuffer");
    const uint32_t buffer =
        known ? *known
              : add_typed_buffer(script, {"framebuffer"}, amber_type("B8G8R8A8_UNORM", false).value_or(DataType()));
    pipeline.bindings.push_back({.resource = place_in_draw(Usage::color, 0), .buffer = buffer, .view = {Usage::color}});
  }
  const graphics::DrawState& state = graphics_of(script, pipeline).state;
  for (const Binding& binding : pipeline.bindings) {
    if (binding.view.usage != Usage::color && binding.view.usage != Usage::depth_stencil) continue;
    const auto at_first_level = [&](uint32_t side) { return std::min(side, 1U << 16) << binding.view.base_level; };
    script.images[binding.buffer].dimensions = 2;
    resize_image(script, binding.buffer, {at_first_level(state.width), at_first_level(state.height), 1});
  }
}

void complete_views(Script& script, Launch& launch) {
  for (Binding& binding : launch.bindings) {
    graphics::View& view = binding.view;
    if (view.usage <= Usage::sampler || view.usage >= Usage::vertices) continue;
    view.format = script.buffer_types[binding.buffer].format;
    if (view.format == 0) script.in.refuse("an image of this data type");
    if (view.usage == Usage::uniform_texel_buffer || view.usage == Usage::storage_texel_buffer) continue;
    const graphics::View& image = script.images[binding.buffer];
    if (image.dimensions == 0)
      script.in.fail(fmt::format("{} is bound as an image, and has no size", script.test.buffers[binding.buffer].name));
    view.dimensions = image.dimensions;
    view.levels = image.levels;
    view.size = image.size;
    view.layers = image.layers;
    view.is_cube = image.is_cube;
  }
}

void read_clear(Script& script) {
  Pipeline& pipeline = take_pipeline(script);
  const Graphics& values = graphics_of(script, pipeline);
  Launch launch{.bindings = pipeline.bindings};
  std::erase_if(launch.bindings, [](const Binding& one) {
    return one.view.usage != Usage::color && one.view.usage != Usage::depth_stencil;
  });
  complete_views(script, launch);
  for (const Binding& binding : launch.bindings) {
    graphics::Texel value{graphics::Known::of(values.clear_depth), graphics::Known{values.clear_stencil}};
    // Amber gives an attachment of integers the same bits.
    for (size_t c = 0; c < 4 && binding.view.usage == Usage::color; ++c)
      value[c] = graphics::Known::of(values.clear_color[c]);
    clear(script, binding, value);
  }
}

void read_clear_color(Script& script) {
  for (float& value : take_graphics(script).clear_color) value = take_float(script.in, "a value from 0 to 255") / 255;
}

void read_clear_depth(Script& script) {
  Graphics& values = take_graphics(script);
  values.clear_depth = take_float(script.in, "a depth");
}

void read_clear_stencil(Script& script) {
  Graphics& values = take_graphics(script);
  values.clear_stencil = script.in.take_u32("a value");
}

void read_draw(Script& script, Launch& launch, graphics::DrawState& state) {
  ScriptText& in = script.in;
  if (in.accept("DRAW_ARRAY")) return read_array(script, launch, state);
  const bool is_grid = in.accept("DRAW_GRID");
  if (!is_grid && !in.accept("DRAW_RECT")) in.fail_expected("DRAW_RECT, DRAW_GRID or DRAW_ARRAY");
  read_cells(script, launch, state, is_grid);
}

}  // namespace lockstep::formats::amber
