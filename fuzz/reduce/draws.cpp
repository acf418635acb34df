// Steps on draws: fewer pixels, and in the end a dispatch, if the bug does not need a fragment shader.
#include <algorithm>
#include <bit>

#include "compiler/ir/restrictions.h"
#include "compiler/ir/walk.h"
#include "fuzz/reduce/probes.h"
#include "interpreter/graphics/image.h"
#include "oracle/test/full_screen.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

struct Window {
  uint32_t x = 0, y = 0, width = 0, height = 0;
};

void crop_attachment(Bytes& bytes, graphics::View& view, const Window& window) {
  const size_t texel = graphics::image_bytes(view) / (size_t{view.size[0]} * view.size[1]);
  Bytes kept;
  for (size_t y = window.y; y < window.y + window.height; ++y) {
    const size_t begin = (y * view.size[0] + window.x) * texel, end = begin + window.width * texel;
    for (size_t at = begin; at < end; ++at) kept.push_back(at < bytes.size() ? bytes[at] : 0);
  }
  bytes = std::move(kept);
  view.size = {window.width, window.height, 1};
}

void offset_coordinates(const Site& site, const Window& window) {
  for (Value id : instrs_safe(site.fn)) {
    if (site.fn.op(id) != Op::frag_coord) continue;
    Builder builder = site.at(before(site.fn, id));
    const Value zero = builder.number(f32, 0);
    const Value offset = builder.vec({builder.number(f32, window.x), builder.number(f32, window.y), zero, zero});
    site.replace(id, builder.alu(Op::fadd, builder.emit(Op::frag_coord, f32.vector(4)), offset));
  }
}

// The window becomes the whole framebuffer, and is drawn as it was.
void crop(Test& test, size_t command, const Window& window) {
  auto& dispatch = std::get<Dispatch>(test.commands[command]);
  if (!dispatch.launch.draw) return;
  graphics::Draw& draw = *dispatch.launch.draw;
  if (draw.viewport.width == 0)
    draw.viewport = {.width = static_cast<float>(draw.width), .height = static_cast<float>(draw.height)};
  draw.viewport.x -= static_cast<float>(window.x);
  draw.viewport.y -= static_cast<float>(window.y);
  draw.width = window.width;
  draw.height = window.height;
  for (Binding& binding : dispatch.launch.bindings) {
    const bool is_attachment = binding.view.usage == graphics::Usage::color ||
                               binding.view.usage == graphics::Usage::depth_stencil ||
                               binding.view.usage == graphics::Usage::input_attachment;
    if (is_attachment && binding.view.levels == 1)
      crop_attachment(test.buffers[binding.buffer].bytes, binding.view, window);
  }
  if (window.x == 0 && window.y == 0) return;
  for_sites(test, dispatch.program, [&](const Site& site) { offset_coordinates(site, window); });
}

Edits for_windows(const Test& test, const std::function<std::vector<Window>(uint32_t width, uint32_t height)>& list) {
  Edits edits;
  for (size_t i = 0; i < test.commands.size(); ++i) {
    const auto* dispatch = std::get_if<Dispatch>(&test.commands[i]);
    if (!dispatch || !dispatch->launch.draw) continue;
    for (const Window& window : list(dispatch->launch.draw->width, dispatch->launch.draw->height)) {
      edits.push_back([=](Test& edited) { crop(edited, i, window); });
    }
  }
  return edits;
}

bool goes_through(const Function& fn, Value id, Op op, Space space) {
  return fn.op(id) == op && fn.type(fn.operand(id, 0)).space == space;
}

bool needs_fragment(const Function& fn, Value id) {
  return is_fragment_only(fn.op(id)) || goes_through(fn, id, Op::load, Space::input);
}

// Turns the draw into a dispatch. Values that only a fragment shader has are loaded from buffers instead, which hold
// what the first pixel saw. Outputs are stored to buffers.
void draw_to_dispatch(Test& test) {
  auto& dispatch = std::get<Dispatch>(test.commands.front());
  std::vector<Bytes> values;
  for_sites(test, dispatch.program, [&](const Site& site) {
    for (Value id : instrs(site.fn)) {
      if (needs_fragment(site.fn, id) && site.fn.type(id).is_numeric()) values.push_back(values_had(site, id));
    }
  });
  Module& module = test.programs[dispatch.program].module;
  module.stage = ShaderStage::compute;
  module.early_fragment_tests = false;
  dispatch.launch.draw.reset();
  auto next = values.begin();
  for_sites(test, dispatch.program, [&](const Site& site) {
    for (Value id : instrs_safe(site.fn)) {
      if (goes_through(site.fn, id, Op::store, Space::output) && site.fn.type(site.fn.operand(id, 1)).is_numeric()) {
        redirect_store(site, id);
      } else if (needs_fragment(site.fn, id) && site.fn.type(id).is_numeric()) {
        replace_by_input(site, id, std::move(*next++));
      }
    }
  });
}

}  // namespace

Edits shrink_draws(const Test& test) {
  return for_windows(test, [](uint32_t width, uint32_t height) {
    std::vector<Window> corners;
    for (const uint32_t side : {8U, 4U, 2U, 1U})
      corners.push_back({0, 0, std::min(width, side), std::min(height, side)});
    return corners;
  });
}

// Cuts at a power of two, which keeps each quad whole until only one is left.
Edits halve_draws(const Test& test) {
  return for_windows(test, [](uint32_t width, uint32_t height) {
    const uint32_t left = std::bit_floor(width - 1), top = std::bit_floor(height - 1);
    std::vector<Window> halves;
    if (left > 0) halves.insert(halves.end(), {{left, 0, width - left, height}, {0, 0, left, height}});
    if (top > 0) halves.insert(halves.end(), {{0, top, width, height - top}, {0, 0, width, top}});
    return halves;
  });
}

Edits halve_points(const Test& test) {
  Edits edits;
  for (size_t i = 0; i < test.commands.size(); ++i) {
    const auto* dispatch = std::get_if<Dispatch>(&test.commands[i]);
    if (!dispatch || !dispatch->launch.draw || dispatch->launch.draw->topology != graphics::Topology::point_list)
      continue;
    using State = graphics::DrawState;
    for (const auto& range :
         {std::pair(&State::first, &State::count), std::pair(&State::first_instance, &State::instances)}) {
      for (const bool keeps_second : {false, true}) {
        edits.push_back([=](Test& edited) {
          State& draw = *std::get<Dispatch>(edited.commands[i]).launch.draw;
          const uint32_t dropped = draw.*range.second / 2;
          draw.*range.second -= dropped;
          if (keeps_second) draw.*range.first += dropped;
        });
      }
    }
  }
  return edits;
}

Edits draws_to_dispatches(const Test& test) {
  const auto* dispatch = test.commands.size() == 1 ? std::get_if<Dispatch>(&test.commands.front()) : nullptr;
  if (!dispatch || !dispatch->launch.draw || dispatch->launch.draw->width * dispatch->launch.draw->height != 1)
    return {};
  return {draw_to_dispatch};
}

void forward_vertices(Test& test) {
  for (Command& command : test.commands) {
    auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch || !dispatch->launch.draw) continue;
    Program shader = forwarding_shader(test.programs[dispatch->program].module);
    dispatch->launch.draw->vertex_program = static_cast<uint32_t>(test.programs.size());
    test.programs.push_back(std::move(shader));
  }
}

}  // namespace lockstep::reduce
